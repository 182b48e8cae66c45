"use strict";
// The tree of boxes. A box finds its children when it is first opened, so a closed one costs next to nothing.

const DEEPEST_SCOPE = 32;
const RANGE = " … ";

/**
 * A `kind` is one of: node; region, for all of an invocation; scope; group, for siblings that map_grouping.js puts
 * together; and repeat, for a group that does `times` times what the boxes before it do.
 * The `name` tells a box from the others of its region, and the `label` from its siblings.
 */
class Box {
  constructor(fields) {
    Object.assign(this, fields);
  }

  static ofRegion(model, invocation, parent = null) {
    const { region } = model.invocations[invocation];
    const label = model.regions[region].label;
    const site = `${parent?.key ?? ""}\n${label}`;
    return new Box({ kind: "region", model, invocation, site, parent, name: "", label, nodes: model.shownIn(region) });
  }

  /** Another box of the same invocation. */
  beside(fields) {
    const { model, invocation, site } = this;
    return Object.assign(new Box(fields), { model, invocation, site });
  }

  /** Stays the same when the tree is built anew, for other folds or for the next dump. */
  get key() {
    return `${this.site}\n${this.name}`;
  }

  /** Of the IR, where the box begins. */
  get line() {
    const { graph, members, invocations } = this.model;
    const first = this.nodes[0] ?? members[invocations[this.invocation].region][0];
    return first === undefined ? null : graph.line(first);
  }

  get canOpen() {
    return this.kind !== "node" || this.model.regionsIn(this.nodes[0]).length > 0;
  }

  /** The innermost first. */
  get ancestors() {
    const found = [];
    for (let box = this.parent; box; box = box.parent) found.push(box);
    return found;
  }

  get children() {
    return this.level.boxes;
  }

  /** The children, with the links between them. */
  get level() {
    if (!this.cachedLevel) {
      this.cachedLevel = this.kind === "node" ? this.#callees() : arranged(this.members ?? this.#scopes(), this);
      for (const child of this.cachedLevel.boxes) child.parent = this;
    }
    return this.cachedLevel;
  }

  /** The boxes from a child of this one down to a node's own. Empty if the node is not here. */
  pathTo(node) {
    const path = [];
    let box = this;
    while ((box = box.children.find((child) => child.kind !== "region" && child.nodes.includes(node)))) {
      path.push(box);
      if (box.kind === "node") break;
    }
    return path;
  }

  /** One function is drawn straight in its call's box, and several get a box each. */
  #callees() {
    const invocations = this.model.calleesOf(this.invocation, this.nodes[0]);
    const boxes = invocations.map((invocation) => Box.ofRegion(this.model, invocation, this));
    return boxes.length === 1 ? boxes[0].level : { boxes, inputs: boxes.map(() => []), links: [] };
  }

  #scopes() {
    if (this.kind === "scope") return this.#split(this.nodes, this.name, this.depth);
    // A scope around nearly all of a function says nothing, and would hide which input goes where.
    const boxes = this.#split(this.nodes, "", 0);
    const scopes = boxes.filter((box) => box.kind === "scope");
    if (scopes.length !== 1 || 2 * scopes[0].nodes.length <= this.nodes.length) return boxes;
    return boxes.flatMap((box) => (box === scopes[0] ? this.#split(box.nodes, box.name, 1) : box));
  }

  /** A box for each scope and node just inside `scope`. A node that is named as a scope is goes into it. */
  #split(nodes, scope, depth) {
    const { graph } = this.model;
    const parts = new Map();
    for (const node of nodes) {
      const name = graph.name(node);
      const end = name.indexOf("/", scope.length);
      const isLoose = name.length <= scope.length || depth >= DEEPEST_SCOPE || !graph.isProper(node);
      addTo(parts, isLoose ? node : name.slice(scope.length, end < 0 ? undefined : end), node);
    }
    return [...parts.values()].map((inside) => {
      if (inside.length > 1) {
        const name = sharedScope(inside.map((node) => `${graph.name(node)}/`));
        const label = firstPart(name.slice(scope.length, -1));
        return this.beside({ kind: "scope", nodes: inside, scope, name, label, depth: depth + 1 });
      }
      const name = graph.name(inside[0]) || `line ${graph.line(inside[0]) + 1}`;
      return this.beside({ kind: "node", nodes: inside, scope, name, label: this.#labelOf(inside[0], scope) });
    });
  }

  #labelOf(node, scope) {
    const { graph, regions, regionOf } = this.model;
    const name = graph.name(node);
    if (graph.isProper(node)) return firstPart(name.slice(scope.length) || name.split("/").at(-1));
    // The arguments of a loop's or a branch's function start with most of the function's long name.
    const words = [name, regions[regionOf[node]].label.slice(1)].map((text) => text.replaceAll("_", "/"));
    return name.slice(sharedScope(words).length) || name;
  }
}

const firstPart = (path) => path.replace(/(?<=.)\/.*/, "");

/**
 * Sibling boxes in the order of the data, with the `links` between them, and for each the positions of its `inputs`.
 * A link has the `edges` that it stands for. It goes `from` one position `to` another, where -1 is the way in from
 * outside, and the number of boxes the way out.
 */
function levelOf(unordered) {
  const found = linksBetween(unordered);
  const boxes = inOrder(unordered, found);
  const links = boxes.every((box, position) => box === unordered[position]) ? found : linksBetween(boxes);
  const inputs = boxes.map(() => []);
  for (const { from, to } of links) inputs[to]?.push(from);
  return { boxes, links, inputs };
}

function linksBetween(boxes) {
  if (!boxes.length) return [];
  const { model } = boxes[0];
  const [owners, usesInside] = [new Int32Array(model.graph.size).fill(-1), new Int32Array(model.graph.size)];
  boxes.forEach((box, position) => box.nodes.forEach((node) => (owners[node] = position)));
  const links = [];
  boxes.forEach((box, to) => {
    const bySource = new Map();
    for (const node of box.nodes) {
      for (const edge of model.inputs[node]) {
        usesInside[edge.node]++;
        addTo(bySource, owners[edge.node], edge);
      }
    }
    for (const [from, edges] of bySource) if (from !== to) links.push({ from, to, edges });
  });
  boxes.forEach((box, from) => {
    const isUsedOutside = box.nodes.some((node) => model.userCounts[node] > usesInside[node]);
    if (isUsedOutside) links.push({ from, to: boxes.length, edges: [] });
  });
  return links;
}

/** Each box after its inputs, and otherwise as given. A cycle is entered at its earliest box. */
function inOrder(boxes, links) {
  const waiting = new Int32Array(boxes.length);
  const users = boxes.map(() => []);
  for (const { from, to } of links.filter(({ from, to }) => from >= 0 && to < boxes.length)) {
    waiting[to]++;
    users[from].push(to);
  }
  const order = new Set();
  const place = (first, reached) => {
    for (const ready = [first]; ready.length;) {
      const position = ready.pop();
      if (order.has(position)) continue;
      order.add(position);
      ready.push(...users[position].filter((user) => --waiting[user] === 0 && user < reached).reverse());
    }
  };
  for (const position of boxes.keys()) if (!waiting[position]) place(position, position);
  for (const position of boxes.keys()) place(position, boxes.length);
  return [...order].map((position) => boxes[position]);
}
