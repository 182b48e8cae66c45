"use strict";
// What the lower pane says while no node is selected.

/** The overview of one body, or for null of the module. */
function overview(app, body) {
  const { graph } = app;
  const nodes = body === null ? graph.nodesBetween(0, graph.lines.length) : graph.nodesIn(body);
  const counts = graph.opCounts(nodes);
  const within = body === null ? "" : ` in:${graph.bodies[body].symbol ?? "graph"}`;
  const bar = ([op, count]) =>
    html(
      "button.link.op-count",
      { click: () => app.search.run(`op:${op}${within}`), title: `Find each ${op}` },
      html("span.whole", {}, wrappable(op)),
      html("span.track", {}, html("span", { style: { width: `${(100 * count) / counts[0][1]}%` } })),
      html("span.aside", {}, grouped(count)),
    );
  const columns = [
    ...(body === null ? moduleColumns(app) : bodyColumns(app, body, nodes)),
    section("Op types", counts, bar),
  ];
  return columns.filter((column) => [column].flat().some(Boolean)).map((column) => html("div.column", {}, column));
}

/** Where data enters and leaves some nodes. */
function endSections(app, nodes) {
  const { graph } = app;
  const inputs = nodes.filter(
    (node) => graph.family(node) === "port" && !graph.hasEdges(node, "inputs") && graph.kind(node).types.length,
  );
  const returns = nodes.filter((node) => graph.op(node) === "tfg.return").map((node) => graph.inputsOf(node));
  const returned = returns.flatMap(({ data }) => [...data.entries()]);
  const awaited = returns.flatMap(({ control }) => control);
  const input = (node) => nodeLink(app, node, { aside: html("code.type", {}, graph.kind(node).types[0]) });
  const unused = nodes.filter((node) => graph.isProper(node) && !graph.hasEdges(node, "users"));
  return [
    section("Inputs", inputs, input),
    section("Returns", returned, (result) => operandLink(app, result)),
    section("Control returns", awaited, (edge) => nodeLink(app, edge.node), { atFirst: EDGES_AT_FIRST }),
    section("Without users", unused, (node) => nodeLink(app, node)),
  ];
}

function moduleColumns(app) {
  const { graph } = app;
  const endpoint = (end) => endpointLink(app, end, graph.findNode(end.node, null));
  const signatures = graph.signatures.map(({ name, endpoints }) =>
    section(`Signature ${name}`, endpoints, endpoint, { isCounted: false }),
  );
  const facts = [...(app.timeline?.facts() ?? []), ...graph.facts];
  const top = graph.findBody(null) ?? 0;
  return [
    [section("File", facts, ([title, fact]) => pair(title, fact), { isCounted: false }), ...signatures],
    graph.bodies.length ? endSections(app, graph.nodesIn(top)) : [],
  ];
}

function bodyColumns(app, body, nodes) {
  const { graph } = app;
  const callees = [...new Set(nodes.flatMap((node) => graph.kind(node).callees))];
  return [
    [
      html("h2", {}, graph.bodies[body].symbol ?? "graph"),
      copyLinkButton(app),
      callerSection(app, "Called by", body),
      section("Calls", callees, (callee) => bodyLink(app, callee)),
      attributeSection(graph, graph.bodies[body].attributes),
    ],
    endSections(app, nodes),
  ];
}
