"use strict";
// Lays out the boxes that are open, each by itself and the innermost first, and draws them as SVG.

const FRAME = { side: 12, header: 24, foot: 7 };
const GATE = { width: 6, height: 0, isGate: true };

class MapDrawing {
  /** Each drawn box with its `element`, and its `x`, `y`, `width` and `height` on the whole map. */
  places = new Map();

  constructor(root, isOpen, marks) {
    Object.assign(this, { root, isOpen, marks });
    ({ width: this.width, height: this.height } = this.#layout(root));
  }

  draw() {
    return svg("g", {}, this.#level(this.root, 0, 0));
  }

  #size(box) {
    const { width, height } = captionOf(box, this.marks);
    if (!this.isOpen(box)) return { width, height };
    const inside = this.#layout(box);
    return {
      width: Math.max(inside.width + 2 * FRAME.side, this.#headerWidth(box)),
      height: inside.height + FRAME.header + FRAME.foot + 6,
    };
  }

  #headerWidth(box) {
    return textWidth(captionOf(box, this.marks).title, "title") + textWidth(this.#figures(box), "note") + 46;
  }

  #figures(box) {
    const { parameters, cost } = captionOf(box, this.marks);
    return [parameters, cost].filter(Boolean).join(" · ");
  }

  /** Of a box's children, between a gate for what comes in and one for what goes out. Kept until a size changes. */
  #layout(box) {
    const { boxes, links } = box.level;
    const sizes = boxes.map((child) => this.#size(child));
    const key = JSON.stringify(sizes);
    if (box.layout?.key !== key) {
      const first = links.some(({ from }) => from < 0) ? 1 : 0;
      const last = links.some(({ to }) => to === boxes.length) ? [GATE] : [];
      const shifted = links.map(({ from, to }) => ({ from: from + first, to: to + first }));
      box.layout = { key, first, ...layOut([...(first ? [GATE] : []), ...sizes, ...last], shifted) };
    }
    return box.layout;
  }

  #level(parent, left, top) {
    const { boxes, links } = parent.level;
    const { places, routes, first } = parent.layout;
    const moved = places.map((place) => ({ ...place, x: place.x + left, y: place.y + top }));
    const gates = moved.filter((place) => !place.height);
    const shapes = Map.groupBy(
      links.filter(({ from }) => from >= 0),
      ({ from }) => from,
    );
    return [
      svg(
        "g",
        { transform: `translate(${left} ${top})` },
        links.map((link, index) => this.#link(parent, link, routes[index])),
      ),
      gates.map(({ x, y, width }) => svg("circle", { class: "gate", cx: x + width / 2, cy: y, r: width / 2 })),
      boxes.map((box, index) => this.#box(box, moved[index + first])),
      [...shapes].map(([from, own]) => this.#shapes(boxes[from], own, moved[from + first])),
    ];
  }

  #link(parent, { from, to, edges }, route) {
    const { graph } = parent.model;
    const isOutward = to === parent.children.length;
    const d = route.map(({ x, top, bottom }, index) => {
      if (!index) return `M${x},${top}V${bottom}`;
      const before = route[index - 1];
      const middle = (before.bottom + top) / 2;
      return `C${before.x},${middle} ${x},${middle - 3} ${x},${top - 3}V${bottom}`;
    });
    const { x, top } = from > to ? route[0] : route.at(-1);
    const head = from > to ? `M${x},${top}l3,6h-6z` : `M${x},${top}l3,-6h-6z`;
    const isControl = edges.length > 0 && edges.every(({ port }) => port === CONTROL_PORT);
    const { model, invocation } = parent.children[0];
    const carried = edges.slice(0, 10).map((edge) => `${graph.label(edge.node)} ${model.shapeOf(invocation, edge)}`);
    return [
      svg(
        "path",
        { d: d.join(""), class: isControl ? "edge control" : "edge" },
        edges.length > 0 && svg("title", {}, [...new Set(carried)].join("\n")),
      ),
      !isOutward && svg("path", { d: head, class: "head" }),
    ];
  }

  /** Under a box, the shapes of what it gives its siblings. */
  #shapes({ model, invocation }, links, { x, y, width, height }) {
    const all = new Set(links.flatMap(({ edges }) => edges.map((edge) => model.shapeOf(invocation, edge))));
    const shapes = [...all].filter(Boolean).sort((a, b) => b.length - a.length);
    const text = shapes.length > 1 ? `${shapes[0]}, …` : shapes[0];
    return text && svg("text", { class: "shape", x: x + width / 2 + 7, y: y + height + 12 }, text);
  }

  #box(box, place) {
    const { x, y, width, height } = place;
    const caption = captionOf(box, this.marks);
    const isOpen = this.isOpen(box);
    const text = (kind, left, line, content) =>
      content && svg("text", { class: kind, x: x + left, y: y + 15 + 13 * line }, content);
    const indent = box.canOpen ? 24 : 9;
    const sign = `M${x + 8},${y + 11}h8${isOpen ? "" : "m-4,-4v8"}`;
    const element = svg(
      "g",
      {
        class: `map-box ${caption.marks[0]?.[0] ?? "unmarked"} ${isOpen ? "is-open" : "is-closed"}`,
        id: `map-box-${this.places.size}`,
        role: "treeitem",
        "aria-label": box.label || caption.title,
        "aria-level": box.ancestors.length,
        "aria-expanded": box.canOpen ? isOpen : undefined,
        "data-tone": caption.tone,
      },
      svg("title", {}, [box.name || box.label, ...caption.marks.map(markTitle)].join("\n")),
      box.kind === "repeat" && !isOpen && svg("rect", { class: "body", x: x + 3, y: y + 3, width, height, rx: 6 }),
      svg("rect", { class: "body", x, y, width, height, rx: 6 }),
      text("title", indent, 0, caption.title),
      text("figure", width - 9, 0, isOpen ? this.#figures(box) : caption.parameters),
      !isOpen && [text("note", indent, 1, caption.note), text("figure", width - 9, 1, caption.cost)],
      box.canOpen && svg("path", { class: "sign", d: sign }),
      box.canOpen && svg("rect", { class: "toggle", x, y, width: indent, height: Math.min(height, 34) }),
      this.#marks(caption.marks, x + width, y),
    );
    this.places.set(box, { ...place, element });
    return [element, isOpen && this.#level(box, x + (width - box.layout.width) / 2, y + FRAME.header + 3)];
  }

  /** Badges on the top edge of a box, from its right corner leftwards. */
  #marks(counts, right, y) {
    return counts.toReversed().map((count) => {
      const width = textWidth(markText(count), "note") + 9;
      right -= width + 2;
      return svg(
        "g",
        { class: `mark ${count[0]}` },
        svg("rect", { x: right, y: y - 9, width, height: 13, rx: 6.5 }),
        svg("text", { x: right + width / 2, y: y + 1 }, markText(count)),
      );
    });
  }
}
