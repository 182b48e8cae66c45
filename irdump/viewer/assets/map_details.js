"use strict";
// What the lower pane says of a box of the map, and of the variables that a box or a node reads.

const NAME_ORDER = new Intl.Collator("en-US", { numeric: true });

function weightSection(app, weights) {
  const item = ({ node, name, type, values }) => [
    nodeLink(app, node, { label: name, aside: html("code.type", {}, type) }),
    values &&
      html(
        "p.statistics",
        {},
        values.map(([title, value]) => html("span", {}, `${title} `, html("b", {}, value), " ")),
      ),
  ];
  const isConstant = ({ node }) => app.graph.family(node) === "constant";
  const sorted = weights.toSorted((a, b) => NAME_ORDER.compare(a.name, b.name));
  return section(weights.every(isConstant) ? "Weights" : "Variables", sorted, item, { atFirst: 20 });
}

function costPairs({ parameters, cost }) {
  const bound = cost.gaps.length ? `at least ${grouped(cost.count)}, for ${cost.gaps.join(" and ")}` : null;
  return [
    parameters > 0 && ["Parameters", grouped(parameters)],
    (bound || cost.count > 0) && ["Multiply-adds", bound ?? grouped(cost.count)],
  ].filter(Boolean);
}

const pairSection = (title, pairs) => section(title, pairs, (entry) => pair(...entry), { isCounted: false });

/** The sections for a node's details. */
function nodeFigures(app, node) {
  const figures = figuresOf({ model: app.map.model, invocation: app.map.invocationAt(node), nodes: [node] });
  return [pairSection("Size", costPairs(figures)), weightSection(app, figures.weights)];
}

/** The columns that stand in for the overview. */
function boxDetails(app, box) {
  const figures = figuresOf(box);
  const counts = [...box.model.tally(box.nodes)].sort((a, b) => b[1] - a[1]);
  const facts = [["Nodes drawn", grouped(box.nodes.length)], ...costPairs(figures)];
  const marks = box.caption?.marks.map((count) => html(`span.chip.${count[0]}`, {}, markTitle(count)));
  const columns = [
    [
      html("h2", {}, breakable(box.name || box.label)),
      copyButton("Copy link", () => app.address.url()),
      html("p", {}, marks),
      pairSection("Size", facts),
      section("Op types", counts, ([op, count]) => pair(op, grouped(count))),
    ],
    weightSection(app, figures.weights),
  ];
  return columns.filter(Boolean).map((column) => html("div.column", {}, column));
}
