"use strict";
// The mouse, the keys and the bars of the map.

const FOLD_TITLES = {
  constants: "Constants, variables, shapes and what is computed from them alone",
  setup: "Initialisers, savers and summaries",
  gradients: "Gradients and the optimiser's updates",
  unused: "What a function computes and no result or effect needs",
};
/** For the list of keys. */
const MAP_KEYS = [
  ["In the map: go to the next box; with Shift, pan", ["ArrowDown", "ArrowUp", "ArrowLeft", "ArrowRight"]],
  ["In the map: open or close the box; close the one around it; close all", ["Enter", "Backspace", "c"]],
  ["In the map: zoom in or out; fit; save as SVG", ["+", "-", "0", "s"]],
];
const PAN_STEP = 80;
const ZOOM_STEP = 1.25;
const DIRECTIONS = { ArrowDown: [0, 1], ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

class MapControls {
  constructor(map) {
    this.map = map;
    const { element, camera } = map;
    this.actions = {
      "+": () => camera.zoomBy(ZOOM_STEP),
      "=": () => camera.zoomBy(ZOOM_STEP),
      "-": () => camera.zoomBy(1 / ZOOM_STEP),
      0: () => map.fit(),
      c: () => map.closeAll(),
      s: () => saveSvg(map.stage.firstChild, document.querySelector("h1").textContent),
      Enter: () => map.toggle(map.current),
      Backspace: () => map.current?.parent !== map.root && map.toggle(map.current?.parent),
    };
    element.addEventListener("click", (event) => this.#click(event));
    element.addEventListener("keydown", (event) => this.#press(event));
    for (const button of byId("map").querySelectorAll("[data-key]")) {
      button.addEventListener("click", () => map.drawing && this.actions[button.dataset.key]());
    }
    byId("map-start").addEventListener("change", (event) => map.startAt(event.target.value));
    byId("map-folds").addEventListener("click", ({ target }) => {
      const fold = target.closest("button")?.value;
      if (!fold) return;
      map.toggleFold(fold);
      byId("map-folds").querySelector(`[value=${fold}]`).focus();
    });
  }

  #click({ target, detail }) {
    const { map } = this;
    const drawn = target.closest(".map-box");
    const [box] = [...(map.drawing?.places ?? [])].find(([, { element }]) => element === drawn) ?? [];
    if (target.matches(".toggle")) {
      if (detail < 2) map.toggle(box);
    } else if (detail === 2 && box === map.current) map.toggle(box);
    else if (box) map.select(box);
  }

  #press(event) {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    const direction = DIRECTIONS[key];
    if (ctrlKey || metaKey || altKey || !this.map.drawing || !(direction || Object.hasOwn(this.actions, key))) return;
    event.preventDefault();
    if (!direction) this.actions[key]();
    else if (shiftKey) this.map.camera.panBy(...direction.map((step) => -step * PAN_STEP));
    else this.#move(direction);
  }

  /** Goes to the nearest box in a direction. An open box is where its heading is. */
  #move([right, down]) {
    const { current, drawing } = this.map;
    const pointOf = ({ x, y, width }) => ({ x: x + width / 2, y });
    const from = current ? pointOf(drawing.places.get(current)) : { x: drawing.width / 2, y: -1 };
    const distanceTo = (box) => {
      const { x, y } = pointOf(drawing.places.get(box));
      const isAhead = right ? right * (x - from.x) > 1 && box.parent === current?.parent : down * (y - from.y) > 0;
      return isAhead ? Math.abs(x - from.x) / 4 + Math.abs(y - from.y) : Infinity;
    };
    const [nearest] = [...drawing.places.keys()]
      .filter((box) => distanceTo(box) < Infinity)
      .sort((a, b) => distanceTo(a) - distanceTo(b));
    if (nearest) this.map.select(nearest, { isJump: false });
  }
}

/** Fills the bars above and below the map: the starts, the folds with the marks that they hide, and the totals. */
function showMapBars({ model, marks, root }) {
  const chips = (counts) =>
    counts.map((count) => html(`span.chip.${count[0]}`, { title: markTitle(count) }, markText(count)));
  const start = model.starts.find(({ invocation }) => invocation === root.invocation);
  const options = model.starts.map(({ label }) => html("option", { value: label }, label));
  fill(byId("map-start"), options, !start && html("option", { value: "", disabled: "" }, root.label));
  byId("map-start").value = start?.label ?? "";
  const foldButton = ([fold, bit]) =>
    html(
      "button.quiet",
      { value: fold, title: FOLD_TITLES[fold], "aria-pressed": Boolean(model.unfolded & bit) },
      fold,
      chips(marks.countsBehind(bit)),
    );
  const folds = Object.entries(FOLDS).filter(([, bit]) => model.folds.some((bits) => bits & bit));
  fill(byId("map-folds"), folds.map(foldButton));
  const { parameters, cost } = captionOf(root, marks);
  const totals = [parameters, cost, model.assumesBatchOfOne && "for a batch of 1"].filter(Boolean).join(" · ");
  fill(byId("map-foot"), html("span.label", { title: "MACs are multiply-adds" }, totals), chips(countsOf(marks.all)));
}
