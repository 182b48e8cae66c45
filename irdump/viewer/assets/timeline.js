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
  tracks = null;
  /** The `track` and the `place` of a node that stays selected though this dump's IR lacks it, or null. */
  absent = null;
  #diffs = [];
  #changeKinds = new Map();
  /** Moves wait for each other, so that a key pressed twice goes two steps however slowly they load. */
  #queue = Promise.resolve();

  constructor(app, folder) {
    Object.assign(this, folder);
    this.app = app;
    for (const graph of this.graphs) numberRepeats(graph.steps);
    this.changes = new Changes(app);
    this.passes = new Passes(this);
    byId("timeline").hidden = byId("main-tabs").hidden = false;
    if (this.isPair) app.sideTabs.buttons.get("passes").textContent = "Models";
    byId("position").before(copyLinkButton(app));
    byId("listing").dataset.empty = "To keep the page small, this dump's IR is left out. Run irdump view on its file.";
  }

  get steps() {
    return this.graphs[this.graph].steps;
  }

  fields() {
    const { name, repeat } = this.steps[this.step];
    return {
      graph: this.graphs[this.graph].name,
      pass: name,
      repeat: repeat > 1 ? repeat : null,
      view: this.app.mainTabs.current === "changes" ? "changes" : null,
      ...this.absent?.place,
    };
  }

  facts() {
    const source = this.#source(this.graph, this.step);
    const borrowed = source === this.step ? [] : [["IR", `of dump ${source + 1}, which is the same graph`]];
    const warnings = this.warnings.map((warning) => ["Warning", warning]);
    if (this.isPair) return [["Model", this.steps[this.step].file], ...warnings];
    return [["Dump", this.steps[this.step].file], ...borrowed, ["Order", `by ${this.order}`], ...warnings];
  }

  /** Shows what an address names. A dump that breaks opens at its first error, unless the address says more. */
  follow(fields) {
    const { graph, step, missing } = this.#dumpIn(fields);
    return this.#enqueue(async () => {
      const opensAtChanges = this.isPair && !fields.size && !this.graphs[graph].steps[step].breaks;
      const absence = await this.#show(graph, step, opensAtChanges ? new Map([["view", "changes"]]) : fields);
      const opensAtError = !["view", "function", "node", "box", "line"].some((key) => fields.has(key));
      if (opensAtError && this.steps[step].breaks) this.app.showFirstError();
      const more = this.warnings.length > 3 ? [`and ${grouped(this.warnings.length - 3)} more`] : [];
      const messages = fields.size ? [missing, absence] : [...this.warnings.slice(0, 3), ...more];
      this.app.notify(messages.filter(Boolean).join(" · "));
    });
  }

  /**
   * The dump that an address names, by `graph`, `pass` and `repeat`, or by the numbers `graph` and `step`. For what it
   * leaves out or is `missing`: where a graph breaks, or else the start of the largest graph.
   */
  #dumpIn(fields) {
    const [graphText, pass, number] = ["graph", "pass", "step"].map((key) => fields.get(key));
    const repeat = Number(fields.get("repeat") ?? 1);
    const weight = ({ steps }) =>
      steps.some((step) => step.breaks) ? Infinity : steps.reduce((sum, step) => sum + step.nodes, 0);
    const named = this.graphs.find(({ name }) => name === graphText);
    const numbered = pass === null ? this.graphs[graphText - 1] : undefined;
    const wanted = number === null ? (named ?? numbered) : (numbered ?? named);
    const graph = wanted ?? this.graphs.reduce((a, b) => (weight(b) > weight(a) ? b : a));
    const { steps } = graph;
    const isLost = graphText !== null && !wanted;
    const asked = pass === null ? steps[number - 1] : steps.find((one) => one.name === pass && one.repeat === repeat);
    const step = (!isLost && asked) || (steps.find((one) => one.breaks) ?? steps[this.isPair ? 1 : 0]);
    let lacking = null;
    if (isLost) lacking = `graph “${graphText}”`;
    else if (!asked && pass !== null) lacking = `pass “${stepLabel({ name: pass, repeat })}”`;
    else if (!asked && number !== null) lacking = `dump ${number}`;
    const missing = lacking && `There is no ${lacking} here, so this is ${stepLabel(step)} of ${graph.name}.`;
    return { graph: this.graphs.indexOf(graph), step: steps.indexOf(step), missing };
  }

  /** Goes to a step, and follows the selected node there. */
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

  /** Shows one event of a node's history among its pass's changes. */
  openEvent({ step, function: functionName, node }) {
    const view = step ? "changes" : null;
    this.#enqueue(() => this.#move(this.graph, step, { function: functionName, node, view }));
  }

  /** Shows a track's node in the IR of a step that has it. */
  openNode(track, step) {
    this.#enqueue(() => this.#move(this.graph, step, placeOf(eventAt(track, step))));
  }

  /** Selects the node that is, was or will be in a place. Says whether any dump of this graph has one there. */
  select(place) {
    const track = this.tracks.find(place, this.step);
    if (!track) return false;
    const current = placeOf(eventAt(track, this.step) ?? track[0]);
    const node = isAliveAt(track, this.step) ? this.app.graph.findNode(current.node, current.function) : null;
    if (node === null) this.app.showAbsent({ track, place: current });
    else this.app.showFields(new Map(Object.entries(current)));
    return true;
  }

  /** For each name that another dump has and this one lacks, an event of its node. */
  *namesElsewhere() {
    const isHere = (track) => isAliveAt(track, this.step);
    const seen = new Set(this.tracks.all.filter(isHere).map((track) => placeKey(eventAt(track, this.step))));
    for (const track of this.tracks.all) {
      for (const event of track) {
        if (seen.has(placeKey(event))) continue;
        seen.add(placeKey(event));
        yield event;
      }
    }
  }

  changeOf(node) {
    return node === null ? undefined : this.#changeKinds.get(placeKey(this.#placeOf(node)));
  }

  /** Puts the cursor of the changes on the first of some nodes that has one. */
  pointAtChange(nodes) {
    const changed = nodes.find((node) => this.changeOf(node));
    const place = changed === undefined ? { function: null } : this.#placeOf(changed);
    this.changes.point(place.function, place.node);
  }

  historyOf(node) {
    const place = this.#placeOf(node);
    const track = this.app.graph.isProper(node) && this.tracks.find(place, this.step);
    return track && historySection(this, track, place);
  }

  #placeOf(node) {
    const { graph } = this.app;
    return { function: graph.bodies[graph.bodyAt(graph.line(node))].name, node: graph.name(node) };
  }

  /** Where the selected node is at another step, or where it was last or will be first. */
  #selectedAt(step) {
    const { node } = this.app.selection;
    const place = node === null ? this.absent?.place : this.#placeOf(node);
    if (!place?.node) return {};
    const track = this.absent?.track ?? this.tracks.find(place, this.step);
    return track ? placeOf(eventAt(track, step) ?? track[0]) : place;
  }

  #enqueue(move) {
    return (this.#queue = this.#queue.then(move).catch((error) => {
      this.app.notify(`This dump cannot be shown: ${error}`);
      reportError(error);
    }));
  }

  async #move(graph, step, wanted) {
    const { app } = this;
    const kept = graph === this.graph ? this.#selectedAt(step) : {};
    const keepsIr = kept.node && app.mainTabs.current === "listing";
    wanted ??= { ...kept, view: step && !keepsIr ? "changes" : null };
    // What has the focus in the main pane is about to be hidden or built anew.
    const hadFocus = document.querySelector("main").contains(document.activeElement);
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
      const { steps, diffs, tracks } = this.graphs[graph];
      const block = steps[this.#source(graph, step)].snapshot;
      const snapshot = block === null ? NO_SNAPSHOT : await readBlock(block);
      if (graph !== this.graph) {
        [this.#diffs, this.tracks] = [await readBlock(diffs), new Tracks(await readBlock(tracks))];
      }
      [this.graph, this.step] = [graph, step];
      const diff = this.#diffs[step];
      this.#changeKinds = new Map(diff.changes.map((change) => [placeKey(change), change.kind]));
      app.load(snapshot, [...diff.changes, ...diff.unlisted]);
      this.changes.load(diff, this.#whyUnchanged());
      this.passes.update();
      this.#draw();
    }
    app.mainTabs.show(fields.get("view") === "changes" ? "changes" : "listing");
    this.changes.point(fields.get("function") ?? null, fields.get("node") ?? undefined);
    const absence = app.showFields(fields);
    const place = { function: fields.get("function"), node: fields.get("node") };
    if (absence && place.node && this.select(place)) return "";
    return app.graph.lines.length ? absence : "";
  }

  #whyUnchanged() {
    if (this.isPair) return this.step ? "No differences." : "This is the old model. The new one lists the changes.";
    if (!this.step) return "This is the first dump, so there is nothing to compare it with.";
    return this.steps[this.step].gap ? "Nothing differs across the gap." : "This pass changed nothing.";
  }

  #draw() {
    const { steps } = this;
    const { name, stage, summary, breaks, gap, file } = steps[this.step];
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
        html("h3", {}, this.isPair ? file : place),
        html("h2", { title: name }, html("span.label", {}, name), repeatTag(steps[this.step])),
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
      const title = `${stepLabel(step)}\n${counted(step.nodes, "node")}\n${step.summary}`;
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
