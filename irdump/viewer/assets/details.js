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

/** A name that wraps between its words. */
const wrappable = (name) => name.split(/(?<=[/_])|(?<=[a-z])(?=[A-Z])/).map((word) => [word, html("wbr")]);

const pair = (key, ...value) => html("div.pair", {}, html("span", {}, key), html("span", {}, value));

function attributeSection(graph, numbers) {
  const attribute = ([key, text]) => pair(key, html("code", {}, highlighted(text)));
  return section("Attributes", numbers, (number) => attribute(graph.attributes[number]));
}

/** A button with a name and a remark. Neither is cut: the name wraps, and the remark drops to a line of its own. */
function wrappingLink(attributes, lead, name, aside) {
  const subject = html("span.subject", {}, lead, html("span.whole", {}, wrappable(name)));
  return html("button.link.wraps", attributes, subject, html("span.aside", {}, aside));
}

function nodeLink(app, node, { label = app.graph.label(node), aside = app.graph.opLabel(node), index } = {}) {
  const { graph } = app;
  const attributes = { click: () => app.selectNode(node), title: graph.description(node) };
  const lead = [index !== undefined && html("span.index", {}, String(index)), html(`span.dot.${graph.family(node)}`)];
  return wrappingLink(attributes, lead, label, aside);
}

/** The source of a data edge, with the edge's position and type. */
function operandLink(app, [index, { node, port }], label = app.graph.label(node)) {
  const { types } = app.graph.kind(node);
  const aside = [app.graph.opLabel(node), types[port] && [" ", html("code.type", {}, types[port])]];
  return nodeLink(app, node, { index, label: port || types.length > 1 ? `${label}:${port}` : label, aside });
}

function bodyLink(app, body) {
  const { graph } = app;
  const [click, size] = [() => app.selectBody(body), counted(graph.countIn(body), "node")];
  return wrappingLink({ click }, html("span.sigil", {}, "@"), graph.bodyName(body), size);
}

function callerSection(app, title, body, options) {
  const { graph } = app;
  const caller = (node) => nodeLink(app, node, { aside: graph.bodyName(graph.bodyAt(graph.line(node))) });
  return section(title, graph.callersOf(body), caller, options);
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

const copyLinkButton = (app) => copyButton("Copy link", () => (app.record(false), app.address.url()));

function edgeSections(app, node) {
  const { graph } = app;
  const beside = (other) => graph.labelBeside(other, node);
  const { data, control } = graph.inputsOf(node);
  const portsOfUsers = new Map();
  for (const edge of graph.edgesOf(node, "users")) addTo(portsOfUsers, edge.node, edge.port);
  const tag = (port) => {
    if (port === CONTROL_PORT) return html("span.tag", {}, "control");
    return (port > 0 || graph.kind(node).types.length > 1) && html("span.tag", {}, `#${port}`);
  };
  const user = ([other, ports]) =>
    nodeLink(app, other, { label: beside(other), aside: [[...new Set(ports)].map(tag), graph.opLabel(other)] });
  const options = { atFirst: EDGES_AT_FIRST };
  return [
    section("Inputs", [...data.entries()], (input) => operandLink(app, input, beside(input[1].node)), options),
    section("Control inputs", control, (edge) => nodeLink(app, edge.node, { label: beside(edge.node) }), options),
    section("Users", [...portsOfUsers], user, options),
  ];
}

/** A signature's input or output. Without a node, it names one that the graph lacks. */
function endpointLink(app, { role, key, tensor, type }, node, signature) {
  const attributes = { click: () => app.selectNode(node), disabled: node === null ? "" : undefined };
  const aside = [signature && `${signature} `, html("code", {}, tensor), " ", html("code.type", {}, type)];
  return wrappingLink(attributes, html("span.tag", {}, role), key, aside);
}

function problemCard(diagnostic) {
  const lines = remarksOf(diagnostic).map(({ lead, text }) => html("p", {}, html("b", {}, lead), " ", text));
  return html(`div.problem.${diagnostic.severity}`, {}, lines);
}

function nodeHeader(app, node) {
  const { graph } = app;
  const { types, device } = graph.kind(node);
  const badge = html(`span.badge.${graph.family(node)}`, {}, graph.opLabel(node));
  const buttons = [copyButton("Copy name", () => graph.label(node)), copyLinkButton(app)];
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
  const body = graph.bodyAt(graph.line(node));
  const isInFunction = graph.bodies[body].name !== null;
  // In a function, a tensor's name has the name of the op's output in it, and is of no use to a caller.
  const tensorName = (port) => (isInFunction || !graph.name(node) ? `#${port}` : `${graph.name(node)}:${port}`);
  const result = ([port, type]) => pair(breakable(tensorName(port)), html("code.type", {}, type));
  const endpoint = (end) => endpointLink(app, end, node, end.signature);
  return [
    nodeHeader(app, node),
    section("Problems", diagnostics, problemCard),
    app.timeline?.historyOf(node),
    section("Signatures", graph.endpoints.get(node) ?? [], endpoint, { atFirst: EDGES_AT_FIRST }),
    section("Calls", callees, (callee) => bodyLink(app, callee)),
    edgeSections(app, node),
    nodeFigures(app, node),
    isInFunction && section("In function", [body], () => bodyLink(app, body), { isCounted: false }),
    callerSection(app, "Function called by", body, { atFirst: EDGES_AT_FIRST }),
    attributeSection(graph, attributes),
    (types.length > 1 || !isInFunction) && section("Results", [...types.entries()], result),
    section("Source", graph.frames(node), (frame) => html("code", {}, frame), { isCounted: false }),
  ];
}
