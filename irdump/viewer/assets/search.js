"use strict";
// The search box and its results. A line matches if it has every word; `op:` and `in:` narrow the search.

const TYPING_PAUSE = 120;
// `in:0` is the name of a tensor.
const TERM = /(?<filter>op|in):(?!\d)\s*(?<value>@"(?:[^"\\]|\\.)*"|\S+)|\S+/gi;

/** The `ops` in lower case, the `bodies` as "graph" or "@name", and the other `words`. */
function parseQuery(query) {
  const terms = [...query.matchAll(TERM)];
  const values = (filter) =>
    terms.filter(({ groups }) => groups.filter?.toLowerCase() === filter).map(({ groups }) => groups.value);
  return {
    ops: values("op").map((op) => op.toLowerCase()),
    bodies: values("in"),
    words: terms.filter(({ groups }) => !groups.filter).map(([word]) => word),
  };
}

class Search extends JumpList {
  #words = [];
  #anyWord = null;
  /** Lines, and in a folder the events of nodes that only other dumps have. */
  #found = [];
  #timer;
  /** Whether the arrows chose the current match, which Enter then accepts. */
  #isTrying = false;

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
      const accepts = event.key === "Enter" && this.#isTrying;
      this.cycle(accepts ? 0 : step);
      this.#isTrying = event.key !== "Enter";
      if (event.key === "Enter" && this.count) this.app.mainList.element.focus();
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
    const { ops, bodies, words } = parseQuery(this.query ?? "");
    const phrase = words.join(" ");
    const source = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const toMark = [...words, parseTensorName(phrase)?.name].filter(Boolean);
    this.#words = words.map((word) => new RegExp(source(word), "i"));
    this.#anyWord = words.length ? new RegExp(toMark.map(source).join("|"), "gi") : null;
    this.#found = this.query?.trim() ? this.#matches(ops, bodies, phrase) : [];
    this.#isTrying = false;
    byId("result-count").textContent = grouped(this.#found.length);
    this.cursor = -1;
    this.element.scrollTop = 0;
    this.reset(this.#found.length);
  }

  #hasWords(text) {
    return this.#words.every((word) => word.test(text));
  }

  /** The matching lines: first the nodes that the phrase names, then those that match by name, then the rest. */
  #matches(ops, bodies, phrase) {
    const { graph } = this;
    const [exact, byName, byText] = [[], [], []];
    const isWanted = graph.kinds.map((kind) => ops.includes(kind.op.toLowerCase()));
    const isSearched = graph.bodies.map(
      ({ symbol, name }) => bodies.includes(symbol ?? "graph") || bodies.includes(name),
    );
    const tensor = parseTensorName(phrase);
    for (let line = 0, next = 0; line < graph.lines.length; line++) {
      while (next < graph.present && graph.line(next) < line) next++;
      const node = next < graph.present && graph.line(next) === line ? next : null;
      if (ops.length && !isWanted[graph.nodes.kind[node]]) continue;
      if (bodies.length && !isSearched[graph.bodyAt(line)]) continue;
      const name = node === null ? "" : graph.name(node);
      const endpoints = graph.endpoints.get(node) ?? [];
      const defines = node !== null && phrase.startsWith("%") && graph.valueNames(node).includes(phrase);
      const yields = name === tensor?.name && graph.hasPort(node, tensor.port);
      const isNamed = phrase && (name === phrase || endpoints.some(({ key }) => key === phrase));
      const aliases = endpoints.map((endpoint) => ` ${endpoint.signature} ${endpoint.key} ${endpoint.tensor}`);
      if (defines || yields || isNamed) exact.push(line);
      else if (this.#hasWords(name + aliases.join(""))) byName.push(line);
      else if (this.#hasWords(graph.lines[line])) byText.push(line);
    }
    const elsewhere = [...(this.app.timeline?.namesElsewhere() ?? [])].filter(
      (event) =>
        (!ops.length || ops.includes(event.op.toLowerCase())) &&
        !bodies.length &&
        (event.node === tensor?.name || (phrase && this.#hasWords(event.node))),
    );
    const isExact = (event) => event.node === (tensor?.name ?? phrase);
    const others = elsewhere.filter((event) => !isExact(event));
    return exact.concat(elsewhere.filter(isExact), byName, others, byText);
  }

  #buildElsewhere({ node, op, step }) {
    const when = step > this.app.timeline.step ? "in a later dump" : "in an earlier dump";
    return html(
      "div.two-lines.elsewhere",
      { title: node },
      html("div", {}, tail(marked(node, 0, this.rangesIn(node)))),
      html("div.second", {}, html("span.label", {}, op), html("span.aside", {}, when)),
    );
  }

  build(index) {
    const { graph } = this;
    const line = this.#found[index];
    if (typeof line !== "number") return this.#buildElsewhere(line);
    const [node, body] = [graph.nodeAt(line), graph.bodyAt(line)];
    let [label, kind] = ["module", ""];
    if (node !== null) [label, kind] = [graph.label(node), graph.opLabel(node)];
    else if (body !== null) [label, kind] = [graph.bodyName(body), graph.bodies[body].symbol ? "function" : ""];
    const keys = graph.endpoints.get(node)?.map(({ key }) => key);
    const place = node !== null && (graph.bodies[body].symbol ?? keys?.join(", "));
    return html(
      "div.two-lines",
      { title: label },
      html("div", {}, tail(marked(label, 0, this.rangesIn(label)))),
      html("div.second", {}, html("span", {}, kind), place && tail(place), html("span.aside", {}, String(line + 1))),
    );
  }

  activate(index) {
    const line = this.#found[index];
    if (typeof line !== "number") {
      this.app.timeline.select(line);
      return this.app.record(true);
    }
    this.app.selectLine(line);
    if (this.app.listing.revealMatch() || !this.#anyWord) return;
    const text = this.graph.lines[line];
    const at = text.search(this.#anyWord);
    if (at < 0) return;
    const excerpt = text.slice(Math.max(0, at - 40), at + 80);
    this.app.notify(`The match is past the part of the line that is shown: …${excerpt}…`);
  }
}
