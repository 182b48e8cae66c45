"use strict";
// The tree of the graph, the functions and their name scopes. A scope is worked out when it is first opened.

class Outline extends VirtualList {
  /** The visible entries. A body or a scope has `nodes` and the `prefix` that their names share; a leaf has `node`. */
  #entries = [];

  constructor(app) {
    super(byId("outline"), 24);
    this.app = app;
  }

  load(graph) {
    this.graph = graph;
    this.roots = graph.bodies.map((_, body) => {
      const nodes = graph.nodesIn(body).filter((node) => graph.isProper(node));
      return {
        body,
        depth: 0,
        label: graph.bodyName(body),
        prefix: "",
        nodes,
        isOpen: graph.bodies[body].name === null,
      };
    });
    this.#flatten();
  }

  /** Opens the way to a name or a scope (which ends in a slash), and puts the cursor on it. */
  reveal(body, name) {
    const isOnTheWay = (entry) => {
      const path = entry.prefix ?? this.graph.name(entry.node);
      return path === name || (entry.nodes && name.startsWith(path)) || (name.endsWith("/") && path.startsWith(name));
    };
    let entry = this.roots[body];
    while (entry.nodes && entry.prefix.length < name.length) {
      entry.isOpen = true;
      const next = this.#children(entry).find(isOnTheWay);
      if (!next) break;
      entry = next;
    }
    this.#flatten();
    this.setCursor(this.#entries.indexOf(entry), { centre: true });
  }

  #children(parent) {
    if (parent.children) return parent.children;
    const ordered = parent.depth ? parent.nodes : this.graph.inFlowOrder(parent.nodes);
    const groups = new Map();
    for (const node of ordered) {
      const name = this.graph.name(node);
      const slash = name.indexOf("/", parent.prefix.length);
      addTo(groups, slash < 0 ? node : name.slice(0, slash + 1), node);
    }
    const byEntry = new Map([...groups.values()].map((nodes) => [this.#entryOf(nodes), nodes]));
    const inOrder = ordered.filter((node) => byEntry.has(node)).map((node) => byEntry.get(node));
    parent.children = inOrder.map((nodes) => {
      const common = { parent, body: parent.body, depth: parent.depth + 1 };
      if (nodes.length === 1) {
        return { ...common, node: nodes[0], label: this.graph.label(nodes[0]).slice(parent.prefix.length) };
      }
      const prefix = sharedScope(nodes.map((node) => this.graph.name(node)));
      return { ...common, nodes, prefix, label: prefix.slice(parent.prefix.length, -1) };
    });
    return parent.children;
  }

  /** Where data enters a scope. That decides its place, since its weights may come long before. */
  #entryOf(nodes) {
    if (nodes.length === 1) return nodes[0];
    const inside = new Set(nodes);
    const readsOutside = (node) => this.graph.inputsOf(node).data.some((edge) => !inside.has(edge.node));
    return nodes.find(readsOutside) ?? nodes[0];
  }

  #flatten() {
    this.#entries = [];
    const pending = this.roots.toReversed();
    while (pending.length) {
      const entry = pending.pop();
      this.#entries.push(entry);
      for (const child of entry.isOpen ? this.#children(entry).toReversed() : []) pending.push(child);
    }
    this.reset(this.#entries.length);
  }

  build(index) {
    const { depth, label, node, nodes, isOpen, body } = this.#entries[index];
    const style = { paddingLeft: `${6 + Math.min(depth, 12) * 12}px` };
    const attributes = { role: "treeitem", "aria-level": depth + 1, title: label, style };
    if (!nodes) {
      const op = !label.startsWith(this.graph.opLabel(node)) && html("span.aside", {}, this.graph.opLabel(node));
      return html("div", attributes, html(`span.dot.${this.graph.family(node)}`), html("span.label", {}, label), op);
    }
    const isFunction = !depth && this.graph.bodies[body].name !== null;
    return html(
      depth ? "div" : "div.root",
      { ...attributes, "aria-expanded": Boolean(isOpen) },
      html("span.twisty"),
      isFunction && html("span.sigil", {}, "@"),
      isFunction ? tail(label) : html("span.label", {}, label),
      html("span.aside", {}, grouped(nodes.length)),
    );
  }

  /** Marks the innermost visible entry that holds the selection. */
  restyle(row, index) {
    const entry = this.#entries[index];
    const { node, body } = this.app.selection;
    const name = node === null ? "" : this.graph.name(node);
    const holds = entry.nodes && !entry.isOpen && entry.body === body && name.startsWith(entry.prefix);
    row.classList.toggle("current", Boolean(holds) || entry.node === node);
  }

  press(key) {
    const entry = this.#entries[this.cursor];
    if (!entry || (key !== "ArrowLeft" && key !== "ArrowRight")) return super.press(key);
    const opens = key === "ArrowRight";
    if (entry.nodes && Boolean(entry.isOpen) !== opens) this.#toggle(entry);
    else if (opens && entry.nodes) this.move(1);
    else if (!opens && entry.parent) this.setCursor(this.#entries.indexOf(entry.parent));
    return true;
  }

  click(index, event) {
    const entry = this.#entries[index];
    this.setCursor(index);
    if (event?.target.matches(".twisty") || (entry.isOpen && entry.depth)) return this.#toggle(entry);
    if (entry.nodes && !entry.isOpen) this.#toggle(entry);
    if (entry.depth) this.app.selectNode(entry.node ?? entry.nodes[0]);
    else this.app.selectBody(entry.body);
  }

  #toggle(entry) {
    entry.isOpen = !entry.isOpen;
    this.#flatten();
  }
}
