"use strict";
// What the lower pane says of a node, and the lists that the overview shares with it.

const ITEMS_AT_ONCE = 100;
const EDGES_AT_FIRST = 8;

/** A titled list that builds its items a batch at a time, since a node may have thousands. Nothing if it is empty. */
function section(title, items, build, { isCounted = true, atFirst = ITEMS_AT_ONCE } = {}) {
  if (!items.length) return null;
  const list = html("ul");
  const more = html("button.quiet.more", { click: extend });
  function extend() {
    const start = list.children.length;
    list.append(
      ...items.slice(start, start ? start + ITEMS_AT_ONCE : atFirst).map((item) => html("li", {}, build(item))),
    );
    more.textContent = `Show more (${grouped(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  extend();
  const count = isCounted && html("span.count", {}, grouped(items.length));
  return html("section", { "aria-label": title }, html("h3", {}, title, count), list, more);
}

/** A name that wraps after its slashes. */
const breakable = (name) => name.split(/(?<=\/)/).map((part) => [html("span", {}, part), html("wbr")]);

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

function edgeSection(app, node, side) {
  const { graph } = app;
  const link = ({ node: other, port }) => {
    const hasPorts = port > 0 || graph.kind(side === "inputs" ? other : node).types.length > 1;
    const tag = port === CONTROL_PORT ? "control" : hasPorts && `#${port}`;
    const aside = [tag && html("span.tag", {}, tag), graph.opLabel(other)];
    return nodeLink(app, other, { label: graph.labelBeside(other, node), aside });
  };
  return section(side === "inputs" ? "Inputs" : "Users", graph.edgesOf(node, side), link, { atFirst: EDGES_AT_FIRST });
}

function problemCard(diagnostic) {
  const lines = remarksOf(diagnostic).map(({ lead, text }) => html("p", {}, html("b", {}, lead), " ", text));
  return html(`div.problem.${diagnostic.severity}`, {}, lines);
}

function nodeHeader(app, node) {
  const { graph } = app;
  const { types, device } = graph.kind(node);
  const badge = html(`span.badge.${graph.family(node)}`, {}, graph.opLabel(node));
  const buttons = [copyButton("Copy name", () => graph.label(node)), copyButton("Copy link", () => app.address.url())];
  return html(
    "header",
    {},
    html("div", {}, badge, buttons),
    html("h2", {}, breakable(graph.label(node))),
    types.length === 1 && html("code.type", {}, types[0]),
    device && html("code", {}, breakable(device)),
  );
}

function nodeDetails(app, node) {
  const { graph } = app;
  const { types, attributes, callees } = graph.kind(node);
  const diagnostics = (graph.diagnosticsOnLine.get(graph.line(node)) ?? []).filter((found) => found.node === node);
  const result = ([port, type]) => pair(`#${port}`, html("code.type", {}, type));
  return [
    nodeHeader(app, node),
    section("Problems", diagnostics, problemCard),
    section("Calls", callees, (body) => bodyLink(app, body)),
    edgeSection(app, node, "inputs"),
    edgeSection(app, node, "users"),
    attributeSection(graph, attributes),
    types.length > 1 && section("Results", [...types.entries()], result),
    section("Source", graph.frames(node), (frame) => html("code", {}, frame), { isCounted: false }),
    app.timeline?.historyOf(node),
  ];
}
