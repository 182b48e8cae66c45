"use strict";
// Puts siblings together where scopes leave too many: by the start of their names, by the shape of the graph, and at
// last by mere position. So no level is ever large, and that is what keeps the layout quick.

const FEW_BOXES = 6;
const SCREENFUL = 14;
const MOST_BOXES = 80;
const MOST_SEARCHED = 5000;
const PARTS = 10;
const LONGEST_PERIOD = 8;
/** A value with more users than this, such as a mask, says nothing of where a block ends. */
const WIDEST_BRANCHING = 6;
/** A word and its underscore. A number belongs to the word before it, unless that ends in one. */
const NAME_PREFIX = /^(?:[^_]*[^_\d]_\d+|[^_]+)_(?!\d+$)(?=.)/;

/** The level that some boxes make inside `parent`. Each step gives groups, as lists of positions with their fields. */
function arranged(boxes, parent) {
  const steps = [
    [byPrefix, FEW_BOXES],
    [intoBlocks, SCREENFUL],
    [byRepetition, FEW_BOXES],
    [betweenBlocks, SCREENFUL],
    [intoParts, MOST_BOXES],
  ];
  // Looking for blocks among many thousands would delay the page, so those are first cut into parts.
  if (boxes.length > MOST_SEARCHED) return levelOf(withGroups(boxes, intoParts({ boxes }), parent));
  let level = levelOf(boxes);
  for (const [step, most] of steps) {
    if (level.boxes.length <= most) continue;
    const groups = step(level, parent).filter(({ positions }) => positions.length < level.boxes.length);
    if (groups.length) level = levelOf(withGroups(level.boxes, groups, parent));
  }
  return level;
}

function withGroups(boxes, groups, parent) {
  const result = [...boxes];
  for (const { positions, ...fields } of groups) {
    const members = positions.map((position) => boxes[position]);
    const nodes = members.flatMap((member) => member.nodes);
    const name = [nodes[0], nodes.at(-1)].map((node) => parent.model.graph.label(node)).join(RANGE);
    const label = members[0].label.split(RANGE)[0] + RANGE + members.at(-1).label.split(RANGE).at(-1);
    const isRepeated = parent.kind === "repeat" || parent.isRepeated;
    for (const position of positions) result[position] = null;
    result[positions[0]] = members[0].beside({ kind: "group", members, nodes, name, label, isRepeated, ...fields });
  }
  return result.filter(Boolean);
}

const between = (start, end) => Array.from({ length: end - start }, (_, offset) => start + offset);
const isPort = (box) => box.kind === "node" && /port|missing/.test(box.model.graph.family(box.nodes[0]));
const withoutNumber = (label) => label.replace(/_?\d+$/, "");

/** Keras names its layers flatly: `conv2_block1_1_conv`. A number alone, as in `dense_3`, is no sign of kinship. */
function byPrefix(level, parent) {
  const known = parent.prefix ?? "";
  const prefixOf = (label, start) => label.slice(start.length).match(NAME_PREFIX)?.[0];
  const byName = new Map();
  level.boxes.forEach((box, position) => {
    const word = box.kind !== "group" && !isPort(box) && box.label.startsWith(known) && prefixOf(box.label, known);
    if (word) addTo(byName, known + word, position);
  });
  const groups = [...byName].flatMap(([prefix, positions]) => {
    const labels = positions.map((position) => level.boxes[position].label);
    if (new Set(labels.map(withoutNumber)).size < 2) return [];
    const words = new Set(labels.map((label) => prefixOf(label, prefix)?.slice(0, -1) ?? ""));
    const [stem, ...others] = new Set([...words].map(withoutNumber));
    const summary = stem && !others.length && words.size > 1 ? `${words.size} × ${stem}` : undefined;
    const name = `${level.boxes[positions[0]].scope}${prefix}*`;
    return { positions, prefix, name, label: prefix.slice(0, -1), summary };
  });
  return withoutCycles(groups, level);
}

/** Leaves out the groups that data would leave and enter again, and any that lie between such. */
function withoutCycles(groups, { boxes, links }) {
  const merged = [...boxes.keys()];
  for (const { positions } of groups) for (const position of positions) merged[position] = positions[0];
  const pairs = links
    .filter(({ from, to }) => from >= 0 && from < to && to < boxes.length && merged[from] !== merged[to])
    .map(({ from, to }) => [merged[from], merged[to]]);
  const peeled = (arrows) => {
    const [waiting, targets] = [new Int32Array(boxes.length), boxes.map(() => [])];
    for (const [from, to] of arrows) {
      waiting[to]++;
      targets[from].push(to);
    }
    const free = new Set([...boxes.keys()].filter((position) => !waiting[position]));
    for (const position of free) for (const target of targets[position]) if (!--waiting[target]) free.add(target);
    return free;
  };
  const sides = [peeled(pairs), peeled(pairs.map((pair) => pair.toReversed()))];
  return groups.filter(({ positions }) => sides.some((free) => free.has(positions[0])));
}

/** A block is what lies between two boxes that all data passes through: a residual block, or an Inception module. */
function intoBlocks({ boxes, links }) {
  const targets = new Map();
  for (const { from, to } of links) if (from < to && to < boxes.length) addTo(targets, from, to);
  const reachOf = (from) => {
    const all = targets.get(from) ?? [];
    return all.length > WIDEST_BRANCHING || (from >= 0 && isPort(boxes[from])) ? from : Math.max(from, ...all);
  };
  const groups = [];
  for (let position = 0, start = 0, reach = reachOf(-1); position < boxes.length; position++) {
    if (reach <= position) {
      const positions = between(start, position + 1).filter((inside) => !isPort(boxes[inside]));
      const isBlock = positions.length > 1 && positions.length <= MOST_BOXES;
      if (isBlock) groups.push({ positions, isBlock, ...blockLabel(boxes[positions.at(-1)]) });
      start = position + 1;
    }
    reach = Math.max(reach, reachOf(position));
  }
  return groups;
}

/** A block goes by its last box, if someone chose that one's name. */
function blockLabel(last) {
  const op = last.model.graph.op(last.nodes.at(-1)).toLowerCase();
  const isChosen = last.kind === "node" && !op.startsWith(last.label.toLowerCase().slice(0, 3));
  return isChosen ? { label: last.label } : {};
}

/** Of a run of three or more units with the same ops, each feeding the next, all but the first. */
function byRepetition({ boxes, inputs }, parent) {
  if (parent.kind === "repeat" || parent.isRepeated) return [];
  const { model } = parent;
  const signatures = boxes.map((box) =>
    box.canOpen ? [...model.tally(box.nodes)].sort().join() : model.graph.op(box.nodes[0]),
  );
  const unitsFrom = (start, period) => {
    let units = 1;
    for (let next = start + period; next + period <= boxes.length; next += period, units++) {
      let same = 0;
      while (same < period && signatures[next + same] === signatures[next + same - period]) same++;
      if (same < period || !inputs[next].some((from) => from >= next - period && from < next)) break;
    }
    return units;
  };
  const groups = [];
  for (let start = 0; start < boxes.length; start++) {
    let [period, units] = [0, 0];
    for (let tried = 1; tried <= LONGEST_PERIOD; tried++) {
      const found = unitsFrom(start, tried);
      if (found >= 3 && found * tried > units * period) [period, units] = [tried, found];
    }
    if (!units || (boxes.length <= SCREENFUL && !boxes[start].canOpen)) continue;
    if (period === 1) boxes[start].isPattern = true;
    else groups.push({ positions: between(start, start + period), isPattern: true });
    groups.push({ kind: "repeat", positions: between(start + period, start + units * period), times: units - 1 });
    start += units * period - 1;
  }
  return groups;
}

/** The plain runs before, between and after blocks, such as a stem and a head. */
function betweenBlocks({ boxes }) {
  if (!boxes.some((box) => box.isBlock)) return [];
  const runs = [[]];
  boxes.forEach((box, position) => {
    if (box.isBlock || isPort(box)) runs.push([]);
    else if ((box.kind === "repeat" || box.isPattern) && box.members?.some((member) => member.isBlock)) runs.push([]);
    else runs.at(-1).push(position);
  });
  return runs.filter((positions) => positions.length > 2).map((positions) => ({ positions }));
}

function intoParts({ boxes }) {
  const size = Math.ceil(boxes.length / PARTS);
  const starts = between(0, Math.ceil(boxes.length / size)).map((part) => part * size);
  return starts
    .map((start) => ({ positions: between(start, Math.min(start + size, boxes.length)) }))
    .filter(({ positions }) => positions.length > 1);
}
