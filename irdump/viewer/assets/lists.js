"use strict";
// Lists of any length, of which only the visible rows exist as elements.

// Browsers cut off elements that are taller than about 17 million pixels. Past this height, a pixel of scrolling
// moves the rows by more than a pixel.
const TALLEST_ELEMENT = 8_000_000;
const SPARE_ROWS = 10;

class VirtualList {
  /** The row that the keyboard is on, or -1. */
  cursor = -1;
  count = 0;
  #rows = new Map();

  /** A subclass has `build(index)`, which makes a row, and may have `restyle(row, index)` and `activate(index)`. */
  constructor(element, rowHeight) {
    this.element = element;
    this.rowHeight = rowHeight;
    this.sheet = html("div.sheet");
    this.spacer = html("div.spacer", {}, this.sheet);
    element.tabIndex = 0;
    element.style.setProperty("--row", `${rowHeight}px`);
    element.append(this.spacer);
    element.addEventListener("scroll", () => this.#draw());
    element.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key)) event.preventDefault();
    });
    element.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) this.click(Number(row.dataset.index), event);
    });
    new ResizeObserver(() => this.#draw()).observe(element);
  }

  /** Builds the rows anew. */
  reset(count = this.count) {
    this.count = count;
    this.cursor = Math.min(this.cursor, count - 1);
    this.element.classList.toggle("empty", !count);
    this.spacer.style.height = `${Math.min(count * this.rowHeight, TALLEST_ELEMENT)}px`;
    this.#rows.clear();
    this.sheet.replaceChildren();
    this.#draw();
  }

  /** Puts the cursor on a row, and scrolls to it if it is out of sight: just far enough, or to the centre. */
  setCursor(index, { centre = false } = {}) {
    this.cursor = index;
    const [top, height, offset] = [index * this.rowHeight, this.element.clientHeight, this.#offset];
    const margin = Math.min(2 * this.rowHeight, height / 4);
    const wanted = clamp(offset, top + this.rowHeight + margin - height, top - margin);
    const isInSight = top >= offset && top + this.rowHeight <= offset + height;
    if (index >= 0 && !isInSight) this.element.scrollTop = (centre ? top - height / 2.5 : wanted) / this.#scale;
    this.#draw();
    this.restyleAll();
    this.element.setAttribute("aria-activedescendant", index < 0 ? "" : `${this.element.id}-${index}`);
  }

  restyleAll() {
    for (const [index, row] of this.#rows) this.#style(row, index);
  }

  /** Handles a key, and says whether it was one of the list's. */
  press(key) {
    const page = Math.max(1, Math.floor(this.element.clientHeight / this.rowHeight) - 1);
    const steps = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    if (!this.count) return false;
    if (key in steps) this.move(steps[key]);
    else if (key === "Enter") this.click(Math.max(this.cursor, 0));
    else return false;
    return true;
  }

  move(step) {
    this.setCursor(clamp(this.cursor + step, 0, this.count - 1));
  }

  click(index) {
    this.setCursor(index);
    this.activate?.(index);
  }

  get #scale() {
    const [full, height] = [this.count * this.rowHeight, this.element.clientHeight];
    return full > TALLEST_ELEMENT ? (full - height) / (TALLEST_ELEMENT - height) : 1;
  }

  get #offset() {
    return this.element.scrollTop * this.#scale;
  }

  #draw() {
    const offset = this.#offset;
    const first = Math.max(0, Math.floor(offset / this.rowHeight) - SPARE_ROWS);
    const end = Math.min(this.count, Math.ceil((offset + this.element.clientHeight) / this.rowHeight) + SPARE_ROWS);
    this.sheet.style.top = `${Math.round(this.element.scrollTop - offset) + first * this.rowHeight}px`;
    for (const [index, row] of this.#rows) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#rows.delete(index);
    }
    // Rows that stay are not touched, so that text selected in them stays selected.
    for (let index = end - 1; index >= first; index--) {
      if (this.#rows.has(index)) continue;
      const row = this.build(index);
      row.classList.add("row");
      row.id = `${this.element.id}-${index}`;
      row.dataset.index = index;
      row.role ??= "option";
      this.#style(row, index);
      this.sheet.insertBefore(row, this.#rows.get(index + 1) ?? null);
      this.#rows.set(index, row);
    }
    // The sheet never narrows while scrolled sideways, or the view would jump back at a run of short lines.
    this.sheet.style.minWidth = this.element.scrollLeft
      ? `${this.element.scrollLeft + this.element.clientWidth}px`
      : "";
  }

  #style(row, index) {
    row.ariaSelected = index === this.cursor;
    this.restyle?.(row, index);
  }
}

/** A list whose rows lead somewhere, and which is stepped through with next and previous. */
class JumpList extends VirtualList {
  move(step) {
    super.move(step);
    this.activate(this.cursor);
  }

  cycle(step) {
    if (this.count)
      this.click(this.cursor < 0 && step < 0 ? this.count - 1 : (this.cursor + step + this.count) % this.count);
  }
}
