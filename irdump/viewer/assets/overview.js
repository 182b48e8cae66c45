"use strict";
// What the lower pane says while no node is selected.

/** The overview of one body, or for null of the module. */
function overview(app, body) {
  const { graph } = app;
  const nodes = body === null ? graph.nodesBetween(0, graph.lines.length) : graph.nodesIn(body);
  const counts = graph.opCounts(nodes);
  const bar = ([op, count]) =>
    html(
      "button.link.op-count",
      { click: () => app.search.run(`op:${op}`), title: `Find each ${op}` },
      html("span.label", {}, op),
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
  const returned = nodes
    .filter((node) => graph.op(node) === "tfg.return")
    .flatMap((node) => graph.neighbours(node, "inputs"));
  const unused = nodes.filter((node) => graph.isProper(node) && !graph.hasEdges(node, "users"));
  return [
    section("Inputs", inputs, (node) => nodeLink(app, node, { aside: graph.kind(node).types[0] })),
    section("Returns", returned, (node) => nodeLink(app, node)),
    section("Without users", unused, (node) => nodeLink(app, node)),
  ];
}

function moduleColumns(app) {
  const { graph } = app;
  const endpoint = ({ role, key, node: name, type }) => {
    const node = graph.findNode(name, null);
    const attributes = { click: () => app.selectNode(node), title: name, disabled: node === null ? "" : undefined };
    return html(
      "button.link",
      attributes,
      html("span.tag", {}, role),
      html("span.label", {}, key),
      html("span.aside", {}, type),
    );
  };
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
  const caller = (node) => nodeLink(app, node, { aside: graph.bodyName(graph.bodyAt(graph.line(node))) });
  return [
    [
      html("h2", {}, graph.bodies[body].symbol ?? "graph"),
      section("Called by", graph.callersOf(body), caller),
      section("Calls", callees, (callee) => bodyLink(app, callee)),
      attributeSection(graph, graph.bodies[body].attributes),
    ],
    endSections(app, nodes),
  ];
}
