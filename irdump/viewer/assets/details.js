"use strict";
// What the lower pane says of a node, and the lists that the overview shares with it.

const ITEMS_AT_ONCE = 50;

/** A titled list that builds its items a batch at a time, since a node may have thousands. Nothing if it is empty. */
function section(title, items, build, { isCounted = true } = {}) {
  if (!items.length) return null;
  const list = html("ul");
  const more = html("button.quiet.more", { click: extend });
  function extend() {
    const start = list.children.length;
    list.append(...items.slice(start, start + ITEMS_AT_ONCE).map((item) => html("li", {}, build(item))));
    more.textContent = `Show more (${grouped(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  extend();
  const count = isCounted && html("span.count", {}, grouped(items.length));
  return html("section", { "aria-label": title }, html("h3", {}, title, count), list, more);
}

const pair = (key, ...value) => html("div.pair", {}, html("span", {}, key), html("span", {}, value));

function attributeSection(graph, numbers) {
  const attribute = ([key, text]) => pair(key, html("code", {}, highlighted(text)));
  return section("Attributes", numbers, (number) => attribute(graph.attributes[number]));
}

function nodeLink(app, node, { label = app.graph.label(node), aside = app.graph.opLabel(node) } = {}) {
  const { graph } = app;
  const attributes = { click: () => app.selectNode(node), title: graph.description(node) };
  return html(
    "button.link",
    attributes,
    html(`span.dot.${graph.family(node)}`),
    tail(label),
    html("span.aside", {}, aside),
  );
}

function bodyLink(app, body) {
  const size = html("span.aside", {}, counted(app.graph.countIn(body), "node"));
  return html(
    "button.link",
    { click: () => app.selectBody(body) },
    html("span.sigil", {}, "@"),
    tail(app.graph.bodyName(body)),
    size,
  );
}

function copyButton(label, text) {
  const click = async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 1200);
    } catch {
      prompt("The browser keeps the clipboard from this page, so copy this:", text());
    }
  };
  const button = html("button.quiet", { click }, label);
  return button;
}

function nodeDetails(app, node) {
  const { graph } = app;
  const { types, device, attributes, callees } = graph.kind(node);
  const portText = (source, port) =>
    port === CONTROL_PORT ? "control" : port || graph.kind(source).types.length > 1 ? `#${port}` : "";
  const edges = (title, side) =>
    section(title, graph.edgesOf(node, side), (edge) => {
      const port = portText(side === "inputs" ? edge.node : node, edge.port);
      const aside = [port && html("span.tag", {}, port), graph.opLabel(edge.node)];
      return nodeLink(app, edge.node, { label: graph.labelBeside(edge.node, node), aside });
    });
  const problem = (diagnostic) =>
    html(
      `div.problem.${diagnostic.severity}`,
      {},
      remarksOf(diagnostic).map(({ lead, text }) => html("p", {}, html("b", {}, lead), " ", text)),
    );
  const diagnostics = (graph.diagnosticsOnLine.get(graph.line(node)) ?? []).filter(
    (diagnostic) => diagnostic.node === node,
  );
  const result = ([port, type]) => pair(types.length > 1 ? `result #${port}` : "result", html("code.type", {}, type));
  return [
    html(
      "header",
      {},
      html(
        "div",
        {},
        html(`span.badge.${graph.family(node)}`, {}, graph.opLabel(node)),
        copyButton("Copy name", () => graph.label(node)),
        copyButton("Copy link", () => app.address.url()),
      ),
      html(
        "h2",
        {},
        graph
          .label(node)
          .split(/(?<=\/)/)
          .map((part) => [html("span", {}, part), html("wbr")]),
      ),
      types.length === 1 && html("code.type", {}, types[0]),
      device && html("code", {}, device),
    ),
    section("Problems", diagnostics, problem),
    section("Calls", callees, (body) => bodyLink(app, body)),
    edges("Inputs", "inputs"),
    edges("Users", "users"),
    attributeSection(graph, attributes),
    types.length > 1 && section("Results", [...types.entries()], result),
    section("Source", graph.frames(node), (frame) => html("code", {}, frame), { isCounted: false }),
    app.timeline?.historyOf(node),
  ];
}
