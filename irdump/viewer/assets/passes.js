"use strict";
// The side bar's list of a folder's graphs and passes, in which a run of passes that changed nothing is one row.

class Passes extends VirtualList {
  /** A row is a graph's `isTitle`, a fold of `folded` steps from `step` on, one `step`, or a `gap` next to one. */
  #rows = [];
  #unfolded = new Set();

  constructor(timeline) {
    super(byId("passes"), 42);
    this.timeline = timeline;
  }

  /** Lists the current graph's passes, and puts the cursor on the current one. */
  update() {
    const { graphs, graph: current, step: currentStep } = this.timeline;
    this.#rows = graphs.flatMap((_, graph) => [
      ...(this.timeline.isPair ? [] : [{ graph, isTitle: true }]),
      ...(graph === current ? this.#stepRows(graph) : []),
    ]);
    this.reset(this.#rows.length);
    this.setCursor(this.#rows.findIndex((row) => row.step === currentStep && !row.gap));
  }

  #stepRows(graph) {
    const rows = [];
    const { steps, gap } = this.timeline.graphs[graph];
    steps.forEach((entry, step) => {
      if (entry.gap) rows.push({ graph, step, gap: entry.gap });
      const folds = entry.isUnchanged && step !== this.timeline.step && !this.#unfolded.has(entry);
      if (folds && rows.at(-1)?.folded) rows.at(-1).folded++;
      else rows.push({ graph, step, folded: folds ? 1 : 0 });
    });
    if (gap) rows.push({ graph, step: steps.length - 1, gap });
    return rows;
  }

  build(index) {
    const { graph, step, folded, gap, isTitle } = this.#rows[index];
    const { name, steps } = this.timeline.graphs[graph];
    if (isTitle) {
      const size = `${counted(steps.length, "dump")}, ${grouped(steps[0].nodes)} → ${counted(steps.at(-1).nodes, "node")}`;
      const breaks = steps.some((entry) => entry.breaks) && html("b.error", {}, "breaks");
      return html(
        "div.two-lines.title",
        { title: name, "aria-expanded": graph === this.timeline.graph },
        html("span.twisty"),
        html("div", {}, html("span.label", {}, name)),
        html("div.second", {}, size, breaks),
      );
    }
    if (gap) return html("div.pass.fold.gap", { title: gap }, html("span.label", {}, gap));
    if (folded) {
      const title = steps
        .slice(step, step + folded)
        .map(stepLabel)
        .join("\n");
      return html("div.pass.fold", { title }, `${grouped(folded)} ${folded === 1 ? "pass" : "passes"} changed nothing`);
    }
    const entry = steps[step];
    return html(
      `div.two-lines.pass.${stepTone(entry)}`,
      { title: [stepLabel(entry), entry.stage, entry.summary].filter(Boolean).join("\n") },
      html(
        "div",
        {},
        html("span.label", {}, entry.name),
        repeatTag(entry),
        html("span.aside", {}, grouped(entry.nodes)),
      ),
      html("div.second", {}, entry.breaks && html("b", {}, "breaks"), html("span.label", {}, entry.summary)),
    );
  }

  activate(index) {
    const { graph, step = 0, folded = 0 } = this.#rows[index];
    for (const entry of this.timeline.graphs[graph].steps.slice(step, step + folded)) this.#unfolded.add(entry);
    this.timeline.go(graph, step);
  }
}

/** Gives each step its `repeat`: which of the steps of its name it is, from 1. */
function numberRepeats(steps) {
  const counts = new Map();
  for (const step of steps) {
    step.repeat = (counts.get(step.name) ?? 0) + 1;
    counts.set(step.name, step.repeat);
  }
}

const stepLabel = ({ name, repeat }) => (repeat === 1 ? name : `${name} #${repeat}`);
const repeatTag = ({ repeat }) => repeat > 1 && html("span.tag.repeat", {}, `#${repeat}`);

function stepTone(step) {
  if (step.errors) return "error";
  return step.isUnchanged ? "idle" : "plain";
}
