"use strict";
// What the map knows of a module, as map_data.py writes it, with some of the folds open.
// A region is the graph, a function, or what an op such as IfRegion holds. An invocation is a region as one node runs
// it, with the shapes and the weights that it gets there.

const FOLDS = { constants: 1, setup: 2, gradients: 4, unused: 8 };

class MapModel {
  #shown = new Map();
  #hosts = new Map();
  #tallies = null;

  constructor(graph, unfolded) {
    this.graph = graph;
    this.unfolded = unfolded;
    Object.assign(this, graph.map);
    this.members = this.regions.map(() => []);
    /** Each node's place among its region's members. */
    this.place = Int32Array.from(this.regionOf, (region, node) => this.members[region].push(node) - 1);
    this.faulty = new Set(graph.diagnostics.filter(isError).map((diagnostic) => diagnostic.node));
    this.userCounts = new Int32Array(graph.size);
    this.inputs = new Array(graph.size);
  }

  get openFolds() {
    return Object.keys(FOLDS).filter((fold) => this.unfolded & FOLDS[fold]);
  }

  isShown(node) {
    return !(this.folds[node] & ~this.unfolded) || this.faulty.has(node);
  }

  /** The nodes of a region that are not folded away, in the order of the data. It also fills their `inputs`. */
  shownIn(region) {
    if (!this.#shown.has(region)) {
      const nodes = this.graph.inFlowOrder(this.members[region].filter((node) => this.isShown(node)));
      for (const node of nodes) {
        this.inputs[node] = this.#shownInputs(node);
        for (const edge of this.inputs[node]) if (this.regionOf[edge.node] === region) this.userCounts[edge.node]++;
      }
      const isIdleEnd = (node) => this.isTerminator(node) && !this.inputs[node].length;
      this.#shown.set(
        region,
        nodes.filter((node) => !isIdleEnd(node)),
      );
    }
    return this.#shown.get(region);
  }

  isTerminator(node) {
    return /^tfg\.(return|yield|condition)$/.test(this.graph.op(node));
  }

  #shownInputs(node) {
    const { graph } = this;
    const edges = this.isTerminator(node) ? graph.inputsOf(node).data : graph.edgesOf(node, "inputs");
    for (const [source, port] of this.captured[node] ?? []) edges.push({ node: source, port });
    const isBypassed = (edge) => !this.isShown(edge.node) && graph.op(edge.node) === "Identity" && edge.port === 0;
    return edges
      .map((edge) => (isBypassed(edge) && graph.edgesOf(edge.node, "inputs")[0]) || edge)
      .filter((edge) => this.isShown(edge.node));
  }

  /** The node that stands for one on the map: itself, or for a folded constant the nearest user. Otherwise null. */
  hostOf(node) {
    if (this.isShown(node)) return node;
    const region = this.regionOf[node];
    if (!this.#hosts.has(region)) {
      const hosts = new Map(this.shownIn(region).map((shown) => [shown, shown]));
      for (const [user, host] of hosts) {
        for (const source of this.graph.neighbours(user, "inputs")) {
          if (this.folds[source] === FOLDS.constants && !hosts.has(source)) hosts.set(source, host);
        }
      }
      this.#hosts.set(region, hosts);
    }
    return this.#hosts.get(region).get(node) ?? null;
  }

  /** The regions that a node holds or names. */
  regionsIn(node) {
    return this.held[node] ?? [];
  }

  regionsCalledBy(region) {
    return (this.regions[region].called ??= this.members[region].flatMap((node) => this.regionsIn(node)));
  }

  /** The invocations that a node makes. The first invocations are the regions by themselves, with nothing known. */
  calleesOf(invocation, node) {
    return this.invocations[invocation].callees[node] ?? this.regionsIn(node);
  }

  /** The shape of a result, or "" if its rank is unknown. */
  shapeOf(invocation, { node, port }) {
    const { region, shapes } = this.invocations[invocation];
    const shape = this.regionOf[node] === region && this.shapes[shapes[this.place[node]]]?.[port];
    return shape ? shape.replaceAll("x", "×") : "";
  }

  /** The multiply-adds of some nodes, and the reasons why there may be more. */
  costOf(invocation, nodes) {
    const costs = nodes.map((node) => this.invocations[invocation].costs[node]).filter(Boolean);
    return {
      count: costs.reduce((sum, [count]) => sum + count, 0),
      gaps: [...new Set(costs.flatMap(([, gaps]) => gaps))],
    };
  }

  /** The weights that some nodes read, directly or through nodes that compute on constants. */
  weightsOf(invocation, nodes) {
    const { weights } = this.invocations[invocation];
    const [seen, found] = [new Set(this.weights.length ? nodes : []), new Set()];
    for (const node of seen) {
      for (const weight of weights[node] ?? []) found.add(weight);
      if (this.folds[node] & ~FOLDS.constants) continue;
      for (const { node: source, port } of this.graph.edgesOf(node, "inputs")) {
        if (port !== CONTROL_PORT && this.folds[source] === FOLDS.constants) seen.add(source);
      }
    }
    return [...found].map((weight) => this.weights[weight]);
  }

  /** How often each op is among some nodes and in what they call. */
  tally(nodes) {
    if (!this.#tallies) {
      this.#tallies = [];
      // Callees come first, so only a recursive call finds no tally.
      for (const region of [...new Set(Object.values(this.held).flat())].sort((a, b) => a - b)) {
        this.#tallies[region] = this.tally(this.members[region].filter((node) => this.isShown(node)));
      }
    }
    const counts = new Map();
    const add = (op, count) => counts.set(op, (counts.get(op) ?? 0) + count);
    for (const node of nodes) {
      if (this.graph.isProper(node)) add(this.graph.op(node), 1);
      for (const region of this.regionsIn(node)) this.#tallies[region]?.forEach((count, op) => add(op, count));
    }
    return counts;
  }

  /** The calls that lead from an invocation to a region, each as a node and what it runs; null if none do. */
  callsTo(start, wanted) {
    const ways = new Map([[start, null]]);
    for (const invocation of ways.keys()) {
      const { region } = this.invocations[invocation];
      if (region === wanted) {
        const calls = [];
        for (let way = ways.get(invocation); way; way = ways.get(way.caller)) calls.push(way);
        return calls.reverse();
      }
      for (const node of this.members[region].filter((node) => node in this.held && this.isShown(node))) {
        for (const callee of this.calleesOf(invocation, node)) {
          if (!ways.has(callee)) ways.set(callee, { caller: invocation, node, callee });
        }
      }
    }
    return null;
  }

  /** The invocation that best stands for a region when no caller is chosen. */
  invocationOf(region) {
    const known = this.invocations.findIndex((one, number) => one.region === region && number >= this.regions.length);
    return known < 0 ? region : known;
  }
}
