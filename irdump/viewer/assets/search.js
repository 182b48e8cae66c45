"use strict";
// The search box and its results. A line matches if it has every word; `op:NAME` asks for an op type.

const TYPING_PAUSE = 120;

class Search extends JumpList {
  #words = [];
  #anyWord = null;
  #found = [];
  #timer;

  constructor(app) {
    super(byId("results"), 44);
    this.app = app;
    this.input = byId("search");
    this.input.addEventListener("input", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.run(), TYPING_PAUSE);
    });
    this.input.addEventListener("keydown", (event) => {
      const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      if (this.input.value !== this.query) this.run();
      this.cycle(step);
      if (event.key === "Enter" && this.count) this.app.listing.element.focus();
    });
  }

  load(graph) {
    this.graph = graph;
    this.#find();
  }

  run(query = this.input.value) {
    clearTimeout(this.#timer);
    this.input.value = this.query = query;
    this.#find();
    const tabs = this.app.sideTabs;
    tabs.buttons.get("results").hidden = !query.trim();
    if (query.trim()) tabs.show("results");
    else if (tabs.current === "results") tabs.show(this.app.timeline ? "passes" : "outline");
    this.app.listing.reset();
  }

  /** Where the words are in a text, as `[start, end]`. */
  rangesIn(text) {
    const matches = this.#anyWord ? text.slice(0, LONGEST_LINE).matchAll(this.#anyWord) : [];
    return [...matches].map((match) => [match.index, match.index + match[0].length]);
  }

  #find() {
    const terms = (this.query ?? "").split(/\s+/).filter(Boolean);
    const ops = terms.filter((term) => /^op:./.test(term)).map((term) => term.slice(3).toLowerCase());
    const words = terms.filter((term) => !/^op:./.test(term));
    const sources = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.#words = sources.map((source) => new RegExp(source, "i"));
    this.#anyWord = words.length ? new RegExp(sources.join("|"), "gi") : null;
    this.#found = terms.length ? this.#matches(ops, words.join(" ")) : [];
    byId("result-count").textContent = grouped(this.#found.length);
    this.cursor = -1;
    this.element.scrollTop = 0;
    this.reset(this.#found.length);
  }

  /** The matching lines: first the nodes of that very name or value, then those that match by name, then the rest. */
  #matches(ops, phrase) {
    const { graph } = this;
    const [exact, byName, byText] = [[], [], []];
    const isWanted = graph.kinds.map((kind) => ops.includes(kind.op.toLowerCase()));
    for (let line = 0, next = 0; line < graph.lines.length; line++) {
      while (next < graph.present && graph.line(next) < line) next++;
      const node = next < graph.present && graph.line(next) === line ? next : null;
      if (ops.length && !isWanted[graph.nodes.kind[node]]) continue;
      const name = node === null ? "" : graph.name(node);
      const defines = node !== null && phrase.startsWith("%") && graph.valueNames(node).includes(phrase);
      if (defines || (phrase && name === phrase)) exact.push(line);
      else if (this.#words.every((word) => word.test(name))) byName.push(line);
      else if (this.#words.every((word) => word.test(graph.lines[line]))) byText.push(line);
    }
    return exact.concat(byName, byText);
  }

  build(index) {
    const { graph } = this;
    const line = this.#found[index];
    const [node, body] = [graph.nodeAt(line), graph.bodyAt(line)];
    let [label, kind] = ["module", ""];
    if (node !== null) [label, kind] = [graph.label(node), graph.opLabel(node)];
    else if (body !== null) [label, kind] = [graph.bodyName(body), graph.bodies[body].symbol ? "function" : ""];
    const place = node !== null && graph.bodies[body].symbol;
    return html(
      "div.two-lines",
      { title: label },
      html("div", {}, tail(marked(label, 0, this.rangesIn(label)))),
      html("div.second", {}, html("span", {}, kind), place && tail(place), html("span.aside", {}, String(line + 1))),
    );
  }

  activate(index) {
    this.app.selectLine(this.#found[index]);
  }
}
