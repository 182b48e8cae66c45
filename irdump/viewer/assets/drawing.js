"use strict";
// The selected node between its inputs and its users, in columns. A column shows a page of what does not fit.

const BOX = { height: 40, pitch: 48, narrowest: 120, widest: 210, gap: 34 };
const MARGIN = { side: 18, top: 36, bottom: 34 };
const OPPOSITE = { inputs: "users", users: "inputs" };

class Drawing {
  /** The last step of a walk: from which node, and to which side of it. */
  #trail = null;
  #pages = {};

  constructor(app) {
    this.app = app;
    this.element = byId("drawing");
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  show(graph, node) {
    if (graph !== this.graph || this.#trail?.to !== node) this.#trail = null;
    [this.graph, this.node, this.#pages] = [graph, node, {}];
    this.#draw();
  }

  /** Steps to an input or a user. Turning round leads back to where the last step came from. */
  walk(side) {
    if (this.node === null) return;
    const isReturn = this.#trail?.side === OPPOSITE[side];
    this.#step(this.node, side, isReturn ? this.#trail.from : this.graph.neighbours(this.node, side)[0]);
  }

  get isWalking() {
    return this.#trail !== null && document.activeElement === this.element;
  }

  /** Takes the last step again, to the next or the previous neighbour. */
  sidestep(step) {
    if (!this.#trail) return;
    const { from, side } = this.#trail;
    const choices = this.graph.neighbours(from, side);
    this.#step(from, side, choices.at((choices.indexOf(this.node) + step) % choices.length));
  }

  #step(from, side, to) {
    if (to === undefined) return;
    this.#trail = { from, side, to };
    this.app.selectNode(to);
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (this.node == null || !width) return;
    const room = width - 2 * MARGIN.side + BOX.gap;
    const reach = room >= 5 * (BOX.narrowest + BOX.gap) ? 2 : 1;
    this.capacity = Math.max(1, Math.floor((height - MARGIN.top - MARGIN.bottom) / BOX.pitch));
    const centre = { nodes: [this.node] };
    const [left, right] = ["inputs", "users"].map((side) => this.#columns(side, reach));
    const columns = [...left.toReversed(), centre, ...right];
    const pitch = Math.min(room / columns.length, BOX.widest + 2 * BOX.gap);
    this.boxWidth = Math.min(pitch - BOX.gap, BOX.widest);
    columns.forEach((column, index) => {
      column.x = width / 2 + (index - reach) * pitch - this.boxWidth / 2;
      const top = (height - (column.nodes.length - 1) * BOX.pitch) / 2;
      column.y = new Map(column.nodes.map((node, position) => [node, top + position * BOX.pitch]));
    });
    const hadFocus = this.element.contains(document.activeElement);
    fill(
      this.element,
      svg(
        "svg",
        { "aria-hidden": true },
        columns.slice(1).map((column, index) => this.#edges(columns[index], column)),
      ),
      columns.map((column) => [this.#captions(column), column.nodes.map((node) => this.#box(node, column))]),
    );
    if (hadFocus) this.element.focus();
  }

  /** The columns on one side, the nearest first. */
  #columns(side, reach) {
    const all = this.graph.neighbours(this.node, side);
    const cameFrom = Math.max(0, all.indexOf(this.#trail?.from));
    const start = (this.#pages[side] ?? Math.floor(cameFrom / this.capacity)) * this.capacity;
    const near = { side, isNear: true, start, total: all.length, nodes: all.slice(start, start + this.capacity) };
    if (reach === 1) return [{ ...near, isOutermost: true }];
    const groups = near.nodes.map((node) => this.graph.neighbours(node, side));
    const beyond = [...new Set(groups.flat())];
    // The near nodes take turns, so that the first one's neighbours do not fill the column.
    const turns = Array.from({ length: this.capacity }, (_, turn) => groups.flatMap((group) => group[turn] ?? []));
    const shown = new Set([...new Set(turns.flat())].slice(0, this.capacity));
    return [near, { side, isOutermost: true, total: beyond.length, nodes: beyond.filter((node) => shown.has(node)) }];
  }

  #edges(sources, targets) {
    const [from, to] = [sources.x + this.boxWidth, targets.x - 5];
    const middle = (from + to) / 2;
    const strength = sources.side && targets.side ? "far" : "near";
    return targets.nodes.map((target) => {
      const edges = this.graph.edgesOf(target, "inputs").filter((edge) => sources.y.has(edge.node));
      const end = targets.y.get(target);
      const paths = [...new Set(edges.map((edge) => edge.node))].map((source) => {
        const isControl = edges.every((edge) => edge.node !== source || edge.port === CONTROL_PORT);
        const start = sources.y.get(source);
        const d = `M${from},${start} C${middle},${start} ${middle},${end} ${to},${end}`;
        return svg("path", { d, class: `edge ${strength} ${isControl ? "control" : "data"}` });
      });
      return [
        paths,
        edges.length > 0 && svg("path", { d: `M${to - 1},${end - 3.5} l6,3.5 -6,3.5z`, class: `head ${strength}` }),
      ];
    });
  }

  #box(node, column) {
    const { graph } = this;
    const style = {
      left: `${column.x}px`,
      top: `${column.y.get(node) - BOX.height / 2}px`,
      width: `${this.boxWidth}px`,
    };
    const click = () => (column.isNear ? this.#step(this.node, column.side, node) : this.app.selectNode(node));
    const attributes = {
      style,
      click,
      tabindex: -1,
      title: graph.description(node),
      "data-side": column.side ?? "centre",
    };
    const texts = [
      html("b", {}, graph.opLabel(node)),
      tail(column.side ? graph.labelBeside(node, this.node) : graph.label(node)),
    ];
    const box = html(`button.box.${graph.family(node)}`, attributes, texts);
    box.classList.toggle("near", Boolean(column.isNear));
    box.classList.toggle("goes-on", Boolean(column.isOutermost) && graph.hasEdges(node, column.side));
    box.classList.toggle("came-from", node === this.#trail?.from);
    box.classList.toggle("faulty", Boolean(graph.diagnosticsOnLine.get(graph.line(node))?.some(isError)));
    return box;
  }

  #captions({ x, side, isNear, start, total, nodes }) {
    const style = { left: `${x - BOX.gap / 2}px`, width: `${this.boxWidth + BOX.gap}px` };
    if (!side) return html("div.foot", { style }, this.#hint());
    if (!isNear)
      return total > nodes.length && html("div.foot", { style }, `and ${grouped(total - nodes.length)} more`);
    const pages = Math.ceil(total / this.capacity);
    const turn = (step, label, sign) => {
      const click = () => {
        this.#pages[side] = (start / this.capacity + step + pages) % pages;
        this.#draw();
      };
      return html("button.quiet", { click, "aria-label": `${label} ${side}` }, sign);
    };
    const range = `${grouped(start + 1)}–${grouped(start + nodes.length)}`;
    return [
      html("h3", { style }, this.#heading(side, total)),
      pages > 1 && html("div.foot", { style }, turn(-1, "Previous", "‹"), range, turn(1, "Next", "›")),
    ];
  }

  /** Inputs are counted by edge, so that `Mul(x, x)` has two, and users by node. */
  #heading(side, total) {
    if (!total) return `no ${side}`;
    if (side === "users") return counted(total, "user");
    const { data, control } = this.graph.inputsOf(this.node);
    const counts = [data.length && counted(data.length, "input"), control.length && counted(control.length, "control")];
    return counts.filter(Boolean).join(", ");
  }

  #hint() {
    const choices = this.#trail ? this.graph.neighbours(this.#trail.from, this.#trail.side) : [];
    const keys = (...names) => names.map((name) => html("kbd", {}, name));
    if (choices.length < 2) return [keys("←", "→"), "walk"];
    return [keys("K", "J"), `${grouped(choices.indexOf(this.node) + 1)} of ${grouped(choices.length)}`];
  }
}
