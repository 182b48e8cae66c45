"use strict";
// The IR, a line a row, with each diagnostic in rows of its own under its line.

class Listing extends VirtualList {
  /** For each row, its line; and for the rows of diagnostics, what they say. */
  #lineOfRow = [];
  #remarks = new Map();
  #related = new Map();

  constructor(app) {
    super(byId("listing"), 21);
    this.app = app;
  }

  load(graph) {
    this.graph = graph;
    this.#lineOfRow = [];
    this.#remarks.clear();
    for (let line = 0; line < graph.lines.length; line++) {
      this.#lineOfRow.push(line);
      for (const remark of graph.diagnosticsOnLine.get(line)?.flatMap(remarksOf) ?? []) {
        this.#remarks.set(this.#lineOfRow.push(line) - 1, remark);
      }
    }
    this.element.style.setProperty("--digits", Math.max(3, String(graph.lines.length).length));
    this.reset(this.#lineOfRow.length);
  }

  show({ line, node }, centre) {
    this.#related.clear();
    for (const side of node === null ? [] : ["inputs", "users"]) {
      for (const other of this.graph.neighbours(node, side)) this.#related.set(this.graph.line(other), side);
    }
    this.#related.delete(line);
    if (centre) this.element.scrollLeft = 0;
    const rowOf = (wanted) => bisect(this.count, (row) => this.#lineOfRow[row] >= wanted);
    if (line !== null && this.graph.diagnosticsOnLine.has(line)) this.setCursor(rowOf(line + 1) - 1, { centre });
    this.setCursor(line === null ? -1 : rowOf(line), { centre });
  }

  /** Scrolls sideways to the search's match in the selected line, and says whether there is one to see. */
  revealMatch() {
    const row = this.element.querySelector('[aria-selected="true"]');
    const mark = row?.querySelector(".name mark") ?? row?.querySelector("mark");
    if (!mark) return false;
    const [box, frame] = [mark, this.element].map((element) => element.getBoundingClientRect());
    const width = this.element.clientWidth;
    if (box.right > frame.left + width) this.element.scrollLeft += box.left - frame.left - width / 3;
    return true;
  }

  /** Puts a line at the top, and selects nothing. */
  scrollToLine(line) {
    this.setCursor(this.count - 1);
    this.setCursor(this.#lineOfRow.indexOf(line));
    this.setCursor(-1);
  }

  build(index) {
    const line = this.#lineOfRow[index];
    const remark = this.#remarks.get(index);
    if (remark) {
      const indent = " ".repeat(this.graph.lines[line].search(/\S/));
      const lead = html(`b${remark.isDetail ? ".detail" : ""}`, {}, remark.lead);
      return html(`div.remark.${remark.severity}`, {}, html("span.gutter"), indent, lead, " ", remark.text);
    }
    const diagnostics = this.graph.diagnosticsOnLine.get(line) ?? [];
    const row = html("div", {}, html("span.gutter", {}, String(line + 1)), this.#code(line, diagnostics));
    if (diagnostics.length) row.classList.add(diagnostics.some(isError) ? "error" : "warning");
    const change = this.app.timeline?.changeOf(this.graph.nodeAt(line));
    if (change) row.dataset.change = change;
    return row;
  }

  #code(line, diagnostics) {
    const { graph } = this;
    const values = graph.valuesOn(line);
    const ranges = this.app.search.rangesIn(graph.lines[line]);
    const tokens = tokenize(graph.lines[line]);
    const opAt = tokens.findIndex((token) => token.kind === "op");
    let operand = -1;
    return tokens.map((token, position) => {
      const element = tokenElement(token, ranges);
      let fault;
      if (token.kind === "value") {
        this.#linkValue(element, values.get(token.text.replace(/[#:]\d+$/, "")));
        if (position > opAt) operand++;
        fault = diagnostics.find((diagnostic) => diagnostic.operand === operand);
      } else if (token.kind === "key") {
        fault = diagnostics.find((diagnostic) => diagnostic.attribute === token.text);
      } else if (token.kind === "symbol" || token.kind === "op") {
        const body = graph.bodyOfSymbol.get(token.kind === "op" ? `@${token.text}` : token.text);
        if (body !== undefined) element.dataset.body = body;
      }
      if (fault) element.classList.add("fault");
      return element;
    });
  }

  #linkValue(element, node) {
    if (node === undefined) return;
    element.dataset.node = node;
    element.title = this.graph.description(node);
  }

  restyle(row, index) {
    row.dataset.related = (!this.#remarks.has(index) && this.#related.get(this.#lineOfRow[index])) || "";
    for (const value of row.querySelectorAll("[data-node]")) {
      value.classList.toggle("chosen", Number(value.dataset.node) === this.app.selection.node);
    }
  }

  move(step) {
    const from = this.app.selection.line ?? -1;
    this.app.selectLine(clamp(from + step, 0, this.graph.lines.length - 1), { isJump: false });
  }

  click(index, event) {
    if (!event) return byId("drawing").focus();
    if (!getSelection().isCollapsed) return;
    const { node, body } = event.target.closest("[data-node], [data-body]")?.dataset ?? {};
    const line = this.#lineOfRow[index];
    this.app.selectLine(line, { centre: false }); // Before a jump too, so that Back returns to the use.
    if (node !== undefined) this.app.selectNode(Number(node));
    if (body !== undefined) this.app.selectBody(Number(body));
  }
}

const isError = (diagnostic) => diagnostic.severity === "error";

/** A diagnostic as lines: what is wrong, then its notes and its help. */
function remarksOf({ severity, code, message, label, notes, help }) {
  const detail = (lead, text) => ({ severity, lead, text, isDetail: true });
  return [
    { severity, lead: `${severity}[${code}]:`, text: label ? `${message} (${label})` : message },
    ...notes.map((note) => detail("note:", note)),
    ...(help ? [detail("help:", help)] : []),
  ];
}
