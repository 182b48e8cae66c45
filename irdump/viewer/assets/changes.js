"use strict";
// What one pass changed, in the words of `irdump diff`.

const MARKS = { added: "+", removed: "−", changed: "~" };

const headingOf = (change) => (change.function === null ? "graph" : `@${change.function}`);

class Changes extends VirtualList {
  /** A row has a `heading`, a `note`, a `change`, or a `detail` of its change. */
  #rows = [];

  constructor(app) {
    super(byId("changes"), 23);
    this.app = app;
  }

  load({ changes, notes }, whyEmpty) {
    this.#rows = [];
    changes.forEach((change, index) => {
      const opensGroup = change.node !== null && changes[index - 1]?.function !== change.function;
      if (opensGroup) this.#rows.push({ heading: headingOf(change) });
      this.#rows.push({ change }, ...change.details.map((detail) => ({ change, detail })));
    });
    this.#rows.push(...notes.map((note) => ({ note })));
    this.element.dataset.empty = whyEmpty;
    this.element.scrollTop = 0;
    this.cursor = -1;
    this.reset(this.#rows.length);
  }

  /** Puts the cursor on a node's change, if it has one. */
  point(functionName, name) {
    const index = this.#rows.findIndex(({ change }) => change?.function === functionName && change.node === name);
    this.setCursor(index, { centre: true });
  }

  build(index) {
    const { heading, note, change, detail } = this.#rows[index];
    const gutter = (mark) => html("span.gutter", {}, mark);
    if (heading) return html("div.heading", {}, gutter(), html("span.keyword", {}, heading));
    if (note) return html("div", {}, gutter(), note);
    if (detail) return html("div.detail", {}, gutter(), "    ", detailElements(detail));
    const subject =
      change.node === null
        ? html("span.keyword", {}, headingOf(change))
        : ["  ", html("span.op", {}, change.op), " ", html("span.name", {}, change.node)];
    const open = html(
      "button.open",
      { tabindex: -1 },
      change.kind === "removed" ? "show before this pass" : "show in the IR",
    );
    return html(`div.${change.kind}`, {}, gutter(MARKS[change.kind]), subject, open);
  }

  /** Moves from change to change, past headings and details. */
  move(step) {
    let index = clamp(this.cursor + step, 0, this.count - 1);
    while (this.#rows[index]?.heading || this.#rows[index]?.detail) index += Math.sign(step);
    this.setCursor(clamp(index, 0, this.count - 1));
    this.#preview(this.#rows[this.cursor]?.change);
  }

  click(index, event) {
    const { change, heading } = this.#rows[index];
    if (heading && !event) return this.click(index + 1);
    this.setCursor(index);
    if (change && (!event || event.target.matches(".open"))) this.app.timeline.openChange(change);
    else this.#preview(change, { isJump: true });
  }

  #preview(change, { isJump = false } = {}) {
    const { app } = this;
    if (change?.node && app.timeline.select(change)) app.record(isJump);
    else app.select(NOTHING, { isJump });
  }
}

/** Colours the two sides of `what: old -> new`. */
function detailElements(detail) {
  const [, what, before, after] = detail.match(/^([^:'"]+: )(.*?) -> (.*)$/) ?? [];
  const side = (tag, text) => html(text === "(none)" ? "span.hint" : tag, {}, text);
  return what ? [what, side("del", before), " → ", side("ins", after)] : detail;
}
