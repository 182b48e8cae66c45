"use strict";
// Holds the graph and the selection, and keeps every pane in step with them.

const NOTHING = { line: null, node: null, body: null };

class App {
  selection = NOTHING;
  timeline = null;

  async start() {
    const manifest = await readBlock("manifest");
    this.sideTabs = new Tabs(byId("side-tabs"));
    this.mainTabs = new Tabs(byId("main-tabs"), (panel) => (this.showMain(panel), this.mainList.element.focus()));
    this.listing = new Listing(this);
    this.outline = new Outline(this);
    this.problems = new Problems(this);
    this.search = new Search(this);
    this.drawing = new Drawing(this);
    this.map = new MapPane(this);
    this.address = new Address(() => this.#follow());
    if (manifest.folder) this.timeline = new Timeline(this, manifest.folder);
    else this.load(await readBlock(manifest.snapshot));
    if (this.timeline) this.sideTabs.show("passes");
    else this.sideTabs.show(this.graph.diagnostics.some(isError) ? "problems" : "outline");
    this.mainTabs.show("listing");
    makeSplitter(byId("side-splitter"), byId("side"), "--side");
    makeSplitter(byId("map-splitter"), byId("map"), "--map");
    makeSplitter(byId("dock-splitter"), byId("dock"), "--dock");
    byId("theme").addEventListener("click", toggleTheme);
    byId("show-map").addEventListener("click", () => this.showMap(byId("map").hidden));
    byId("home").addEventListener("click", () => this.select(NOTHING));
    await this.#follow();
    installKeys(this);
    this.mainList.element.focus();
  }

  load(snapshot, changes = []) {
    const graph = (this.graph = new Graph(snapshot));
    this.selection = NOTHING;
    for (const pane of [this.search, this.listing, this.outline, this.problems]) pane.load(graph);
    this.map.load(graph, changes);
    byId("totals").textContent = totalsOf(graph);
  }

  get mainList() {
    return this.mainTabs.current === "changes" ? this.timeline.changes : this.listing;
  }

  selectNode(node, options) {
    this.select({ line: this.graph.line(node), node }, options);
  }
  selectLine(line, options) {
    this.select({ line, node: this.graph.nodeAt(line) }, options);
  }
  selectBody(body, options) {
    this.selectLine(this.graph.bodies[body].first, options);
  }

  /** `box` is one of the map that is no node. `isJump` lets Back return. `keepsView` stays on a pass's changes. */
  select({ line, node, box }, { isJump = true, centre = isJump, keepsView = false } = {}) {
    if (line !== null && !keepsView) this.mainTabs.show("listing");
    this.#show(line, node, centre, box);
    this.record(isJump);
    this.notify("");
  }

  /** Writes what is shown into the address. */
  record(isJump) {
    this.address.write({ ...this.timeline?.fields(), ...fieldsOf(this.graph, this.selection) }, isJump);
  }

  showMain(panel) {
    this.mainTabs.show(panel);
    this.listing.show(this.selection, true);
    this.record(false);
  }

  showMap(isShown) {
    byId("map").hidden = byId("map-splitter").hidden = !isShown;
    byId("show-map").ariaPressed = isShown;
    (isShown ? this.map : this.mainList).element.focus();
  }

  toggleChanges() {
    this.showMain(this.mainTabs.current === "changes" ? "listing" : "changes");
    this.mainList.element.focus();
  }

  notify(message) {
    Object.assign(byId("notice"), { textContent: message, hidden: !message });
  }

  enterCallee() {
    const [callee] = this.selection.node === null ? [] : this.graph.kind(this.selection.node).callees;
    if (callee !== undefined) this.selectBody(callee);
  }

  revealInOutline(name = this.selection.node === null ? "" : this.graph.name(this.selection.node)) {
    this.sideTabs.focus("outline");
    if (this.selection.body !== null) this.outline.reveal(this.selection.body, name);
  }

  dismiss() {
    if (this.search.input.value || document.activeElement === this.search.input) this.search.run("");
    else this.select(NOTHING);
    this.mainList.element.focus();
  }

  /** Shows what the address names. */
  async #follow() {
    const fields = this.address.read();
    if (this.timeline) await this.timeline.follow(fields);
    else {
      this.notify(this.showFields(fields));
      if (fields.size) return;
      this.#scrollToMapStart();
      this.showFirstError();
    }
  }

  /** The IR opens where the map does, if that is in a function. */
  #scrollToMapStart() {
    const { graph } = this;
    const first = this.map.root?.nodes.find((node) => graph.isProper(node));
    const isInFunction = first !== undefined && graph.bodies[graph.bodyAt(graph.line(first))].name !== null;
    if (isInFunction) this.listing.scrollToLine(graph.line(first));
  }

  /** Selects what these fields of an address name. If that is not here, returns a message that says so. */
  showFields(fields) {
    const { graph } = this;
    const [name, functionName, number] = ["node", "function", "line"].map((key) => fields.get(key) ?? null);
    const node = name === null ? null : graph.resolve(name, functionName);
    const body = functionName === null ? null : graph.findBody(functionName);
    const line = /^[1-9]\d*$/.test(number) && number <= graph.lines.length ? number - 1 : null;
    const boxName = fields.get("box") ?? null;
    const folds = fields.get("show")?.split(",") ?? [];
    const box = boxName === null ? null : this.map.find(boxName, graph.findBody(functionName), folds);
    if (node !== null) this.#show(graph.line(node), node, true);
    else if (box) this.#show(box.line, null, true, box);
    else if (body !== null) this.#show(graph.bodies[body].first, null, true);
    else this.#show(line, line === null ? null : graph.nodeAt(line), true);
    if (functionName !== null && body === null) return `There is no function “${functionName}” here.`;
    if (boxName !== null && !box) return `There is no box “${boxName}” on the map.`;
    return name !== null && node === null ? `There is no node “${name}” here.` : "";
  }

  /** Leaves the address as it is, so that Back leaves a page that has just opened. */
  showFirstError() {
    const [first] = this.problems.diagnostics;
    if (!first || !isError(first)) return;
    this.problems.setCursor(0);
    this.#show(first.line, first.node, true);
  }

  /** Selects a node of another dump. */
  showAbsent(absent) {
    this.#show(null, null, false);
    this.timeline.absent = absent;
    byId("overview").hidden = true;
    Object.assign(fill(byId("details"), absentDetails(this, absent)), { hidden: false, scrollTop: 0 });
  }

  #show(line, node, centre, box = null) {
    if (this.timeline) this.timeline.absent = null;
    const body = line === null ? null : this.graph.bodyAt(line);
    this.selection = { line, node, body, box };
    this.map.show(this.selection);
    const dock = byId("dock");
    const hadFocus = dock.contains(document.activeElement);
    byId("overview").hidden = node !== null;
    byId("drawing").hidden = byId("details").hidden = node === null;
    if (node === null) fill(byId("overview"), box ? boxDetails(this, box) : overview(this, body));
    else fill(byId("details"), nodeDetails(this, node)).scrollTop = 0;
    this.drawing.show(this.graph, node);
    this.listing.show(this.selection, centre);
    this.outline.restyleAll();
    this.#showCrumbs();
    if (hadFocus) (node === null ? this.mainList : this.drawing).element.focus();
  }

  #showCrumbs() {
    const {
      graph,
      selection: { line, node, body },
    } = this;
    const crumb = (label, name) =>
      html("button.quiet", { click: () => this.revealInOutline(name), tabindex: -1 }, tail(label));
    const name = node === null ? "" : graph.name(node);
    const parts = [...name.matchAll(/[^/]+\/?/g)].slice(-8);
    const scopes = parts.map((part) => crumb(part[0].replace("/", ""), name.slice(0, part.index + part[0].length)));
    const hint = html("span.hint", {}, "Click a line to see its node and the neighbourhood. Press ? for the keys.");
    fill(byId("crumbs"), body === null ? hint : [crumb(graph.bodies[body].symbol ?? "graph", ""), scopes]);
    const lines = graph.lines.length;
    byId("position").textContent =
      line === null ? counted(lines, "line") : `line ${grouped(line + 1)} of ${grouped(lines)}`;
  }
}

/** The graph's nodes are counted apart from its functions', as in the outline and the list of passes. */
function totalsOf(graph) {
  const functions = [...graph.bodies.keys()].filter((body) => graph.bodies[body].symbol);
  const inFunctions = functions.reduce((sum, body) => sum + graph.countIn(body), 0);
  const library = functions.length && `${counted(functions.length, "function")} with ${counted(inFunctions, "node")}`;
  const top = graph.findBody(null);
  return [top !== null && counted(graph.countIn(top), "node"), library].filter(Boolean).join(" · ");
}

new App().start().catch((error) => {
  Object.assign(byId("notice"), { textContent: `This page cannot be shown: ${error}`, hidden: false });
  throw error;
});
