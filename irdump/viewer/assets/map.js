"use strict";
// The map's pane: where the map starts, what is folded, and keeping it in step with the selection.

const MOST_NESTED_CALLS = 8;

class MapPane {
  /** The box that stands for the selection, or null. */
  current = null;
  open = new OpenBoxes();
  #unfolded = 0;
  /** The label of the start that the user chose. */
  #start = null;
  #selection = null;
  #filled = [];

  constructor(app) {
    this.app = app;
    this.element = byId("map-view");
    this.stage = svg("g");
    this.element.append(svg("svg", {}, this.stage));
    this.camera = new MapCamera(this.element, this.stage);
    new MapControls(this);
    new ResizeObserver(() => this.#resized()).observe(this.element);
  }

  /** `changes` are those that led to this graph. */
  load(graph, changes = []) {
    Object.assign(this, { graph, changes, root: null, model: null, current: null, drawing: null });
    this.#selection = NOTHING;
    this.element.classList.toggle("empty", !graph.map?.starts.length);
    if (graph.map?.starts.length) this.#build();
    else for (const part of [this.stage, byId("map-start"), byId("map-folds"), byId("map-foot")]) fill(part);
  }

  /** Opens the boxes around the selection, and points at it. */
  show(selection) {
    this.#selection = selection;
    if (!this.model) return;
    const before = this.root;
    this.current = this.#locate(selection);
    const around = this.current?.ancestors.slice(0, -1) ?? [];
    if (this.open.reveal(around) || this.root !== before || !this.drawing) this.#draw(this.root !== before);
    this.#point();
  }

  /** The invocation in which a node is shown. */
  invocationAt(node) {
    const region = this.model.regionOf[node];
    const shown = (this.current ?? this.root).invocation;
    return this.model.invocations[shown].region === region ? shown : this.model.invocationOf(region);
  }

  /** The box of this name in a body, or null. It first opens just the `folds` that are named. */
  find(name, body, folds) {
    if (!this.model || body === null) return null;
    const unfolded = Object.keys(FOLDS).reduce((bits, fold) => bits | (folds.includes(fold) ? FOLDS[fold] : 0), 0);
    if (unfolded !== this.#unfolded) {
      this.#unfolded = unfolded;
      this.#build();
    }
    const start = name.split(RANGE)[0].replace(/[*/]$/, "");
    const nodes = new Set(this.graph.nodesIn(body).filter((node) => this.graph.label(node).startsWith(start)));
    if (!nodes.size) return null;
    const [first] = nodes;
    const pending = [this.#holderOf(this.model.regionOf[first], this.root) ?? this.#rootFor(first)];
    for (const box of pending) {
      if (box.name === name && box.kind !== "node") return box;
      const holds = (child) => child.kind !== "node" && child.nodes.some((node) => nodes.has(node));
      pending.push(...box.children.filter(holds));
    }
    return null;
  }

  select(box, options) {
    this.open.keepRevealed();
    this.current = box;
    const { line } = box;
    const selection = box.kind === "node" ? { line, node: box.nodes[0] } : { line, node: null, box };
    const keepsView = this.app.mainTabs.current === "changes";
    this.app.select(selection, { centre: true, keepsView, ...options });
    if (keepsView) this.app.timeline.pointAtChange(box.nodes);
  }

  toggle(box) {
    if (!box?.canOpen) return;
    const { camera } = this;
    const [point, scale] = [camera.pointOf(this.drawing.places.get(box)), camera.scale];
    this.open.toggle(box);
    if (this.current?.ancestors.includes(box)) this.select(box);
    this.#draw(false);
    if (camera.isMoved || camera.scaleFor(this.drawing) < ZOOM.legible) {
      camera.scale = scale;
      camera.follow(point, this.drawing.places.get(box));
    }
    this.#point(box);
  }

  closeAll() {
    this.app.select(NOTHING, { isJump: false, keepsView: true });
    this.open.closeAll();
    this.#draw(true);
  }

  toggleFold(fold) {
    this.#unfolded ^= FOLDS[fold];
    const { line, node, box } = this.#selection;
    this.#build();
    this.app.select(box ? NOTHING : { line, node }, { isJump: false, keepsView: true });
  }

  startAt(label) {
    this.#start = label;
    this.app.select(NOTHING, { keepsView: true });
  }

  fit() {
    if (!this.drawing) return;
    this.camera.fit();
    this.camera.isMoved = this.camera.scale < ZOOM.legible;
  }

  #build() {
    this.model = new MapModel(this.graph, this.#unfolded);
    this.marks = new MapMarks(this.model, this.changes);
    this.roots = new Map();
    this.root = this.#home;
    this.current = this.drawing = null;
  }

  get #home() {
    const { starts } = this.model;
    return this.#rootOf((starts.find(({ label }) => label === this.#start) ?? starts[0]).invocation);
  }

  #rootOf(invocation) {
    if (!this.roots.has(invocation)) this.roots.set(invocation, Box.ofRegion(this.model, invocation));
    return this.roots.get(invocation);
  }

  #rootFor(node) {
    return this.#rootOf(this.model.invocationOf(this.model.regionOf[node]));
  }

  /** The box for a selection. If the start does not lead there, the map starts at the selection's own region. */
  #locate({ node, body, box }) {
    const { model, current } = this;
    const isCurrent = node !== null && current?.kind === "node" && current.nodes[0] === model.hostOf(node);
    if (box || isCurrent) {
      this.root = (box ?? current).ancestors.at(-1);
      return box ?? current;
    }
    const inside = node ?? (body === null ? undefined : this.graph.nodesIn(body).at(-1));
    if (inside === undefined) {
      this.root = this.#home;
      return null;
    }
    const region = model.regionOf[inside];
    const near = [current, ...(current?.ancestors ?? [])].find((one) => one && this.#regionInside(one) === region);
    const holder = near ?? this.#holderOf(region, this.#home) ?? this.#holderOf(region, this.root);
    this.root = holder ? (holder.ancestors.at(-1) ?? holder) : this.#rootFor(inside);
    if (node === null) return holder === this.root ? null : holder;
    return (holder ?? this.root).pathTo(model.hostOf(node)).at(-1) ?? null;
  }

  /** The region whose nodes are a box's children, if it is a call's or a region's own. */
  #regionInside(box) {
    const called = box.kind === "node" ? this.model.regionsIn(box.nodes[0]) : [];
    if (box.kind === "region") return this.model.invocations[box.invocation].region;
    return called.length === 1 ? called[0] : null;
  }

  /** The box in which a region is drawn, by the shortest way from a root; or null. */
  #holderOf(region, root) {
    const calls = this.model.callsTo(root.invocation, region);
    if (!calls || calls.length > MOST_NESTED_CALLS) return null;
    return calls.reduce((holder, { node, callee }) => {
      const call = holder.pathTo(node).at(-1);
      return call.children.find((child) => child.kind === "region" && child.invocation === callee) ?? call;
    }, root);
  }

  #resized() {
    if (!this.drawing || this.camera.isMoved) return;
    this.#draw(false);
    this.#point();
  }

  /** Decides what is open at first, once for each root and size of the pane. */
  #fillScreen() {
    const { root, marks, camera } = this;
    const screen = [root, this.element.clientWidth, this.element.clientHeight];
    if (screen.every((part, index) => part === this.#filled[index])) return;
    this.#filled = screen;
    this.open.fillScreen(root, (isOpen) => camera.scaleFor(new MapDrawing(root, isOpen, marks)) >= ZOOM.legible);
    this.open.reveal(this.current?.ancestors.slice(0, -1) ?? []);
  }

  #draw(isNewRoot) {
    const { root, marks, camera } = this;
    if (isNewRoot) camera.isMoved = false;
    if (!camera.isMoved || root !== this.#filled[0]) this.#fillScreen();
    this.drawing = new MapDrawing(root, (box) => this.open.has(box), marks);
    fill(this.stage, this.drawing.draw());
    camera.show(this.drawing);
    showMapBars(this);
  }

  #point(shown = this.current) {
    const { node } = this.#selection;
    for (const [box, { element }] of this.drawing.places) element.ariaSelected = box === this.current;
    this.element.setAttribute("aria-activedescendant", this.drawing.places.get(this.current)?.element.id ?? "");
    const behind = node !== null && !this.current ? this.model.folds[node] : 0;
    for (const button of byId("map-folds").children) {
      button.classList.toggle("holds-selection", Boolean(behind & FOLDS[button.value]));
    }
    if (this.drawing.places.has(shown)) this.camera.bringIntoView(this.drawing.places.get(shown));
  }
}
