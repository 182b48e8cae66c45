"use strict";
// Faults and changes, counted for the boxes that hold them.

const MARK_SIGNS = { error: "✕", warning: "!", added: "+", removed: "−", changed: "~" };

class MapMarks {
  /** A mark has a `kind`, its `region`, and the `nodes` that a box must hold to show it. */
  all = [];
  #byNode = new Map();
  #inRegion = new Map();

  /** `changes` are those that led to this graph, as folder_page.py writes them. */
  constructor(model, changes) {
    this.model = model;
    const { graph } = model;
    for (const { severity, node } of graph.diagnostics) if (node !== null) this.#addAt(severity, node);
    const byFunction = Map.groupBy(
      changes.filter((change) => change.node !== null || change.kind === "added"),
      (change) => change.function,
    );
    for (const [name, own] of byFunction) {
      const body = graph.findBody(name);
      if (body !== null) this.#addChanges(graph.nodesIn(body), own);
    }
  }

  /** How many marks of each kind a box holds, in its own nodes and in all that they call. */
  countsIn({ nodes, kind, invocation }) {
    if (!this.all.length) return [];
    const { model } = this;
    const inside = new Set(nodes);
    const regions = new Set(nodes.flatMap((node) => model.regionsIn(node)));
    if (kind === "region") regions.add(model.invocations[invocation].region);
    for (const region of regions) for (const callee of model.regionsCalledBy(region)) regions.add(callee);
    const own = nodes.flatMap((node) => this.#byNode.get(node) ?? []).filter((mark) => inside.has(mark.nodes.at(-1)));
    const held = own.filter((mark) => mark.kind !== "removed" || kind !== "node" || mark.isExact);
    return countsOf(new Set([...held, ...[...regions].flatMap((region) => this.#inRegion.get(region) ?? [])]));
  }

  /** Of the nodes that are out of sight in a fold. One that is in several counts for the last. */
  countsBehind(fold) {
    return countsOf(this.all.filter((mark) => mark.folds & fold && mark.folds < 2 * fold));
  }

  #add(mark) {
    this.all.push(mark);
    addTo(this.#inRegion, mark.region, mark);
    if (mark.nodes.length) addTo(this.#byNode, mark.nodes[0], mark);
  }

  #addAt(kind, node) {
    const host = this.model.hostOf(node);
    const place = host === null ? { nodes: [], folds: this.model.folds[node] } : { nodes: [host] };
    this.#add({ kind, region: this.model.regionOf[node], ...place });
  }

  /** A change with no node is a whole function that is new. */
  #addChanges(nodes, changes) {
    const { model } = this;
    const { graph } = model;
    if (!nodes.length) return;
    const region = model.regionOf[nodes.at(-1)];
    const named = new Map(nodes.map((node) => [graph.name(node), node]));
    const shown = model.shownIn(region).toSorted((a, b) => (graph.name(a) < graph.name(b) ? -1 : 1));
    for (const { kind, node: name } of changes) {
      if (kind === "removed") this.#add({ kind, region, ...this.#namesakes(shown, name) });
      else if (name === null) for (const node of nodes.filter((one) => graph.isProper(one))) this.#addAt(kind, node);
      else if (named.has(name)) this.#addAt(kind, named.get(name));
    }
  }

  /** A removed node has no place, so it counts for the box that holds the nodes whose names start most like its own. */
  #namesakes(sorted, name) {
    const nameAt = (index) => this.model.graph.name(sorted[index]);
    for (const { index, 0: separator } of [...name.matchAll(/\/|_(?!\d+(?:\/|$))/g)].reverse()) {
      const prefix = name.slice(0, index + 1);
      const first = bisect(sorted.length, (at) => nameAt(at) >= prefix);
      const end = bisect(sorted.length, (at) => nameAt(at) >= prefix && !nameAt(at).startsWith(prefix));
      if (first < end) return { nodes: [sorted[first], sorted[end - 1]], isExact: separator === "/" };
    }
    return { nodes: [] };
  }
}

/** Pairs of a kind and its count, the gravest first. */
function countsOf(marks) {
  const byKind = Map.groupBy(marks, (mark) => mark.kind);
  return Object.keys(MARK_SIGNS).flatMap((kind) => (byKind.has(kind) ? [[kind, byKind.get(kind).length]] : []));
}

const markText = ([kind, count]) => `${MARK_SIGNS[kind]}${grouped(count)}`;
const markTitle = ([kind, count]) => counted(count, kind === "error" || kind === "warning" ? kind : `${kind} node`);
