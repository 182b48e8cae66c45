"use strict";
// Which boxes of the map are open: those that the first screen has room for, the user's, and the selection's.

const MOST_TRIES = 24;
const LEAST_SHARE = 0.15;

class OpenBoxes {
  /** All by the boxes' keys, so that they outlive the tree. */
  #atFirst = new Set();
  #chosen = new Map();
  #revealed = new Set();
  #wasClosed = false;

  has(box) {
    return box.canOpen && (this.#revealed.has(box.key) || (this.#chosen.get(box.key) ?? this.#atFirst.has(box.key)));
  }

  /** Opens boxes for as long as the selection stays in them. Says whether that changes anything. */
  reveal(boxes) {
    const before = [...this.#revealed].join();
    this.#revealed.clear();
    this.#revealed = new Set(boxes.filter((box) => !this.has(box)).map((box) => box.key));
    return before !== [...this.#revealed].join();
  }

  /** Once the user works in the map, what is open there stays open. */
  keepRevealed() {
    for (const key of this.#revealed) this.#chosen.set(key, true);
    this.#revealed.clear();
  }

  toggle(box) {
    this.keepRevealed();
    const opens = !this.has(box);
    this.#chosen.set(box.key, opens);
    // A loop's body is what one opens a loop for.
    const regions = opens ? box.children.filter((child) => child.kind === "region") : [];
    const largest = regions.toSorted((a, b) => b.nodes.length - a.nodes.length)[0];
    if (largest && !this.#chosen.has(largest.key)) this.#chosen.set(largest.key, true);
  }

  closeAll() {
    this.#revealed.clear();
    this.#chosen.clear();
    this.#atFirst.clear();
    this.#wasClosed = true;
  }

  /** Opens the boxes that hold much, in the order of the data and from the outside in, while `fits` holds. */
  fillScreen(root, fits) {
    if (this.#wasClosed) return;
    const open = (this.#atFirst = new Set());
    const pending = worthOpening(root).reverse();
    for (let tries = 0; tries < MOST_TRIES && pending.length; tries++) {
      const box = pending.pop();
      open.add(box.key);
      if (fits((one) => open.has(one.key))) pending.push(...worthOpening(box).reverse());
      else open.delete(box.key);
    }
  }
}

/** The children with several layers in them, or with most of the nodes. A single layer's caption says enough. */
function worthOpening(parent) {
  const sizeOf = (box) => {
    const counts = [...box.model.tally(box.nodes)];
    const sum = (entries) => entries.reduce((total, [, count]) => total + count, 0);
    return { nodes: sum(counts), layers: sum(counts.filter(([op]) => CONVOLUTIONS.test(op) || PRODUCTS.test(op))) };
  };
  const whole = sizeOf(parent);
  return parent.children.filter((box) => {
    if (!box.canOpen || box.kind === "repeat" || box.members?.length > MOST_BOXES) return false;
    const { nodes, layers } = sizeOf(box);
    if (layers > 1) return box.isPattern || layers >= LEAST_SHARE * whole.layers;
    return nodes >= (whole.layers ? 0.6 : LEAST_SHARE) * whole.nodes;
  });
}
