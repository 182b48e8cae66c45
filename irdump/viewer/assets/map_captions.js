"use strict";
// What a box says of itself, and the room that this takes.

const CONVOLUTIONS = /Conv(\dD|2d|$)/;
const PRODUCTS = /MatMul|Einsum|LSTM|GRU|RNN/;
/** The ops that say most about a layer come first, each kind with its colour. */
const TELLING_OPS = [
  ["flow", /^(Stateless|Stateful)?(While|If|Case|For)(Region)?$|^LoopCond$/],
  ["plain", CONVOLUTIONS],
  ["call", PRODUCTS],
  ["state", /Pool/],
  ["constant", /Softmax/],
  ["constant", /^(Relu6?|LeakyRelu|Elu|Selu|Sigmoid|Tanh|Softplus|Erfc?)$/],
  ["constant", /BatchNorm|^(Rsqrt|LRN)$/],
  ["state", /^(ResourceGather|GatherV2|LookupTableFindV2)$/],
  ["constant", /^(ConcatV2|Mean)$/],
];
const FONTS = { title: "600 12px", note: "10.5px" };
const LONGEST_TITLE = 250;
const LONGEST_NOTE = 190;

const ruler = document.createElement("canvas").getContext("2d");
const fontFamily = getComputedStyle(document.documentElement).getPropertyValue("--sans");

function textWidth(text, font) {
  ruler.font = `${FONTS[font]} ${fontFamily}`;
  return ruler.measureText(text).width;
}

/** Text that fits a width, without its middle if need be. */
function fitted(text, font, width) {
  const letters = [...text];
  const cut = (kept) => [...letters.slice(0, kept >> 1), "…", ...letters.slice(-((kept + 1) >> 1))].join("");
  if (letters.length < 200 && textWidth(text, font) <= width) return text;
  return cut(bisect(Math.min(letters.length, 200), (kept) => textWidth(cut(kept + 1), font) > width));
}

const abbreviated = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const shortNumber = (number) => abbreviated.format(number).replace("B", "G");

/** The parameters and the multiply-adds of a box. */
function figuresOf({ model, invocation, nodes }) {
  const weights = model.weightsOf(invocation, nodes);
  const parameters = weights.reduce((sum, weight) => sum + weight.elements, 0);
  return { weights, parameters, cost: model.costOf(invocation, nodes) };
}

/** The ops of a box with their counts, the most telling first, and its colour. */
function opsOf(box) {
  const rankOf = (op) => TELLING_OPS.findIndex(([, ops]) => ops.test(op));
  const all = [...box.model.tally(box.nodes)].sort((a, b) => b[1] - a[1]);
  const telling = all.filter(([op]) => rankOf(op) >= 0).sort(([a], [b]) => rankOf(a) - rankOf(b));
  return telling.length
    ? { ops: telling, tone: TELLING_OPS[rankOf(telling[0][0])][0] }
    : { ops: all, tone: "constant" };
}

/** The two lines of a box, each with a figure at its right; its `tone`, `marks` and `width`. */
function captionOf(box, marks) {
  if (box.caption) return box.caption;
  const { graph } = box.model;
  const { parameters, cost } = figuresOf(box);
  const { ops, tone } = opsOf(box);
  const caption = {
    tone,
    title: box.kind === "repeat" ? `${grouped(box.times)} more like the above` : box.label,
    note: box.kind === "repeat" ? box.label : listed([box.summary, ...ops.map(opCount)]),
    parameters: parameters ? `${shortNumber(parameters)} ${parameters === 1 ? "param" : "params"}` : "",
    cost: cost.count ? `${cost.gaps.length ? "≥ " : ""}${shortNumber(cost.count)} MACs` : "",
    marks: marks.countsIn(box),
  };
  if (box.kind === "node") {
    const [node] = box.nodes;
    const [op, family] = [graph.opLabel(node), graph.family(node)];
    const isNamedByOp =
      !box.label || withoutNumber(box.label).replaceAll("_", "").toLowerCase() === op.replace(/V\d$/, "").toLowerCase();
    const inside = box.canOpen ? ops.filter(([other]) => other !== op).map(opCount) : [];
    caption.title = isNamedByOp || box.label === op ? op : box.label;
    caption.note = listed([caption.title !== op && !(family === "call" && inside.length) && op, ...inside]);
    if (box.model.isTerminator(node)) caption.parameters = ""; // A loop only hands its variables on.
    if (family === "port" || family === "missing") caption.tone = family;
  }
  const isInnerPort = caption.tone === "port" && box.ancestors.length > 1;
  caption.title = fitted(caption.title, "title", isInnerPort ? LONGEST_TITLE / 2 : LONGEST_TITLE);
  caption.note = fitted(caption.note, "note", LONGEST_TITLE);
  const figure = (text) => (text ? textWidth(text, "note") + 12 : 0);
  const lines = [
    textWidth(caption.title, "title") + figure(caption.parameters),
    textWidth(caption.note, "note") + figure(caption.cost),
  ];
  caption.width = Math.ceil(Math.max(40, ...lines)) + (box.canOpen ? 34 : 18);
  caption.height = caption.note || caption.cost ? 34 : 22;
  return (box.caption = caption);
}

const opCount = ([op, count]) => (count > 1 ? `${grouped(count)} ${op}` : op);

/** As many of the parts as fit a note. */
function listed(parts) {
  const kept = parts.filter(Boolean).slice(0, 3);
  while (kept.length > 1 && textWidth(kept.join(" · "), "note") > LONGEST_NOTE) kept.pop();
  return kept.join(" · ");
}
