"use strict";
// A dump folder: which dump is shown, the chart above the IR, and the way from pass to pass.

const NO_SNAPSHOT = {
  facts: [],
  signatures: [],
  lines: [],
  bodies: [],
  kinds: [],
  stacks: [],
  diagnostics: [],
  nodes: { name: [], line: [], kind: [] },
  edges: { count: [], back: [], port: [] },
};

class Timeline {
  /** The numbers of the graph and of the step that are shown. */
  graph = null;
  step = null;
  #diffs = [];
  #changeKinds = new Map();
  /** Moves wait for each other, so that a key pressed twice goes two steps however slowly they load. */
  #queue = Promise.resolve();

  constructor(app, folder) {
    Object.assign(this, folder);
    this.app = app;
    this.changes = new Changes(app);
    this.passes = new Passes(this);
    byId("timeline").hidden = byId("main-tabs").hidden = false;
    byId("listing").dataset.empty = "To keep the page small, this dump's IR is left out. Run irdump view on its file.";
  }

  get steps() {
    return this.graphs[this.graph].steps;
  }

  fields() {
    return {
      graph: this.graph + 1,
      step: this.step + 1,
      view: this.app.mainTabs.current === "changes" ? "changes" : null,
    };
  }

  facts() {
    const source = this.#source(this.graph, this.step);
    const borrowed = source === this.step ? [] : [["IR", `of dump ${source + 1}, which is the same graph`]];
    const warnings = this.warnings.map((warning) => ["Warning", warning]);
    return [["Dump", this.steps[this.step].file], ...borrowed, ["Order", `by ${this.order}`], ...warnings];
  }

  /** Shows what an address names; by default where a graph breaks, or else the start of the largest graph. */
  follow(fields) {
    const weight = ({ steps }) =>
      steps.some((step) => step.breaks) ? Infinity : steps.reduce((sum, step) => sum + step.nodes, 0);
    const number = (key, items) => (items[fields.get(key) - 1] ? fields.get(key) - 1 : null);
    const graph =
      number("graph", this.graphs) ??
      this.graphs.indexOf(this.graphs.reduce((a, b) => (weight(b) > weight(a) ? b : a)));
    const { steps } = this.graphs[graph];
    const step =
      number("step", steps) ??
      Math.max(
        0,
        steps.findIndex((entry) => entry.breaks),
      );
    return this.#enqueue(async () => {
      const absence = await this.#show(graph, step, fields);
      const more = this.warnings.length > 3 ? [`and ${grouped(this.warnings.length - 3)} more`] : [];
      this.app.notify(fields.size ? absence : [...this.warnings.slice(0, 3), ...more].join(" · "));
    });
  }

  /** Goes to a step, and keeps the selected node if it is there too. */
  go(graph, step) {
    this.#enqueue(() => this.#move(graph, step));
  }

  /** Goes to the next or previous step that changed something. */
  advance(direction) {
    this.#enqueue(() => {
      let step = this.step + direction;
      while (this.steps[step]?.isUnchanged) step += direction;
      return this.steps[step] && this.#move(this.graph, step);
    });
  }

  /** Shows the subject of one of the current step's changes in the IR: for what was removed, as it last was. */
  openChange(change) {
    const step = change.kind === "removed" ? this.step - 1 : this.step;
    this.#enqueue(async () => {
      await this.#move(this.graph, step, { function: change.function, node: change.node });
      this.app.listing.element.focus();
    });
  }

  changeOf(node) {
    return node === null ? undefined : this.#changeKinds.get(this.#keyOf(node));
  }

  /** The passes that touched a node of this name. */
  historyOf(node) {
    const { node: name, function: functionName } = this.#namesOf(node);
    const events = this.#diffs.flatMap(({ changes }, step) =>
      changes
        .filter((change) => change.node === name && change.function === functionName)
        .map((change) => ({ change, step })),
    );
    const link = ({ change, step }) => {
      const click = () =>
        this.#enqueue(() => this.#move(this.graph, step, { ...this.#namesOf(node), view: "changes" }));
      const what = html("span.aside", {}, change.details[0] ?? change.kind);
      const attributes = { click, title: change.details.join("\n") };
      return html(
        "button.link",
        attributes,
        html(`span.dot.${change.kind}`),
        html("span.label", {}, this.steps[step].name),
        what,
      );
    };
    return section("History", events, link);
  }

  #namesOf(node) {
    const { graph } = this.app;
    return { function: graph.bodies[graph.bodyAt(graph.line(node))].name, node: graph.name(node) };
  }

  #keyOf(node) {
    return JSON.stringify(Object.values(this.#namesOf(node)));
  }

  #enqueue(move) {
    return (this.#queue = this.#queue.then(move).catch((error) => {
      this.app.notify(`This dump cannot be shown: ${error}`);
      reportError(error);
    }));
  }

  async #move(graph, step, wanted) {
    const { app } = this;
    const kept = graph === this.graph && app.selection.node !== null ? this.#namesOf(app.selection.node) : {};
    const keepsIr = kept.node && app.mainTabs.current === "listing";
    wanted ??= { ...kept, view: step && !keepsIr ? "changes" : null };
    const hadFocus = document.activeElement === app.mainList.element;
    const absence = await this.#show(graph, step, new Map(Object.entries(wanted)));
    app.record(true);
    app.notify(absence);
    if (hadFocus) app.mainList.element.focus();
  }

  /** The step whose IR stands for this one: a pass that changed nothing has none of its own. */
  #source(graph, step) {
    while (this.graphs[graph].steps[step].isUnchanged) step--;
    return step;
  }

  async #show(graph, step, fields) {
    const { app } = this;
    if (graph !== this.graph || step !== this.step) {
      const { steps, diffs } = this.graphs[graph];
      const block = steps[this.#source(graph, step)].snapshot;
      const snapshot = block === null ? NO_SNAPSHOT : await readBlock(block);
      if (graph !== this.graph) this.#diffs = await readBlock(diffs);
      [this.graph, this.step] = [graph, step];
      const diff = this.#diffs[step];
      this.#changeKinds = new Map(
        diff.changes.map((change) => [JSON.stringify([change.function, change.node]), change.kind]),
      );
      app.load(snapshot);
      const unchanged = steps[step].gap ? "Nothing differs across the gap." : "This pass changed nothing.";
      this.changes.load(diff, step ? unchanged : "This is the first dump, so there is nothing to compare it with.");
      this.passes.update();
      this.#draw();
    }
    app.mainTabs.show(fields.get("view") === "changes" ? "changes" : "listing");
    this.changes.point(fields.get("function") ?? null, fields.get("node") ?? undefined);
    const absence = app.showFields(fields);
    return app.graph.lines.length ? absence : "";
  }

  #draw() {
    const { steps } = this;
    const { name, stage, summary, breaks, gap } = steps[this.step];
    const button = (direction, label, sign) =>
      html("button.quiet", { click: () => this.advance(direction), title: label, "aria-label": label }, sign);
    const place = [`Dump ${this.step + 1} of ${steps.length}`, stage].filter(Boolean).join(" · ");
    fill(
      byId("step"),
      button(-1, "Previous change", "‹"),
      button(1, "Next change", "›"),
      html(
        "div",
        {},
        html("h3", {}, place),
        html("h2", { title: name }, name),
        html(
          "p",
          { title: summary },
          gap && html("b.error", { title: gap }, "After an unreadable dump. "),
          breaks && html("b.error", {}, "Stops verifying here. "),
          summary,
        ),
      ),
    );
    const most = steps.reduce((high, step) => Math.max(high, step.nodes), 1);
    const bar = (step, index) => {
      const title = `${step.name}\n${counted(step.nodes, "node")}\n${step.summary}`;
      const attributes = {
        click: () => this.go(this.graph, index),
        title,
        tabindex: -1,
        "aria-current": index === this.step,
      };
      return html(
        `button.${stepTone(step)}`,
        attributes,
        html("span", { style: { height: `${(100 * step.nodes) / most}%` } }),
      );
    };
    fill(byId("chart"), steps.map(bar));
  }
}
