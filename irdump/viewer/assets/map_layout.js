"use strict";
// A layered drawing of one level, from the top down: ranks, an order within each, then straight columns.

const RANK_GAP = 24;
const BOX_GAP = 16;
const LANE_GAP = 12;
const ORDERING_SWEEPS = 4;
const CENTRING_SWEEPS = 24;

/**
 * `sizes` are in an order in which only the links of cycles go backwards. Gives the `width` and `height`, the `places`
 * of the boxes, and for each link its route from the upper end to the lower, as the upright stretches that it passes.
 */
function layOut(sizes, links) {
  const vertices = sizes.map((size) => ({ ...size, rank: 0, above: [], below: [] }));
  const spans = links.map(({ from, to }) => [vertices[Math.min(from, to)], vertices[Math.max(from, to)]]);
  assignRanks(vertices, spans);
  const ranks = [];
  for (const vertex of vertices) (ranks[vertex.rank] ??= []).push(vertex);
  const chains = spans.map(([upper, lower]) => chainBetween(upper, lower, ranks));
  orderRanks(ranks);
  const width = placeColumns(ranks, alignedColumns(ranks));
  let y = 0;
  for (const rank of ranks) {
    const height = Math.max(...rank.map((vertex) => vertex.height));
    for (const vertex of rank) Object.assign(vertex, { x: vertex.column.x, y, rankEnd: y + height });
    y += height + RANK_GAP;
  }
  return {
    width,
    height: Math.max(0, y - RANK_GAP),
    places: vertices.map(({ x, y, width, height }) => ({ x: x - width / 2, y, width, height })),
    routes: chains.map(routeAlong),
  };
}

/** By the longest path, after which a box with more users than inputs sinks to just above its first user. */
function assignRanks(vertices, spans) {
  const [inputs, users] = [new Map(), new Map()];
  for (const [upper, lower] of spans) {
    addTo(inputs, lower, upper);
    addTo(users, upper, lower);
  }
  const ranksOf = (others = []) => others.map((other) => other.rank);
  const top = vertices[0]?.isGate ? 1 : 0;
  vertices.forEach((vertex, position) => {
    const others = vertex.isGate ? vertices.slice(0, position) : inputs.get(vertex);
    if (position) vertex.rank = Math.max(top - 1, ...ranksOf(others)) + 1;
  });
  for (const vertex of vertices.toReversed()) {
    const sinks = !vertex.isGate && users.get(vertex)?.length > (inputs.get(vertex)?.length ?? 0);
    if (sinks) vertex.rank = Math.min(...ranksOf(users.get(vertex))) - 1;
  }
  const used = [...new Set(ranksOf(vertices))].sort((a, b) => a - b);
  for (const vertex of vertices) vertex.rank = used.indexOf(vertex.rank);
}

/** A long link has a lane in each rank that it passes. The links from one box share their lanes. */
function chainBetween(upper, lower, ranks) {
  const chain = [upper];
  for (let rank = upper.rank + 1; rank < lower.rank; rank++) {
    const last = chain.at(-1);
    if (!last.lane) {
      last.lane = { width: 0, height: 0, rank, above: [], below: [], isLane: true };
      ranks[rank].unshift(last.lane); // It starts on the left, since shapes are written on the right.
    }
    chain.push(last.lane);
  }
  chain.push(lower);
  chain.slice(1).forEach((vertex, index) => {
    if (vertex.above.includes(chain[index])) return;
    vertex.above.push(chain[index]);
    chain[index].below.push(vertex);
  });
  return chain;
}

const meanOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

/** Sweeps down and up, and sorts each rank by the mean position of its neighbours in the rank before. */
function orderRanks(ranks) {
  const number = (rank) => rank.forEach((vertex, index) => (vertex.order = (index + 0.5) / rank.length));
  ranks.forEach(number);
  for (let sweep = 0; sweep <= ORDERING_SWEEPS; sweep++) {
    const side = sweep % 2 ? "below" : "above";
    for (const rank of sweep % 2 ? ranks.toReversed() : ranks) {
      for (const vertex of rank) if (vertex[side].length) vertex.order = meanOf(vertex[side].map(({ order }) => order));
      number(rank.sort((a, b) => a.order - b.order));
    }
  }
}

/** Joins vertices into columns that do not cross: first lanes, then chains of boxes. A fork is left to be centred. */
function alignedColumns(ranks) {
  const columns = [];
  const boxesAmong = (vertices) => vertices.filter((vertex) => !vertex.isLane);
  const isOnly = (vertices, vertex) => (vertex.isLane ? vertices : boxesAmong(vertices)).length === 1;
  for (const rank of ranks) {
    const pairs = rank.flatMap((lower) => lower.above.map((upper) => [upper, lower]));
    const wanted = [
      ...pairs.filter(([upper, lower]) => upper.isLane && lower.isLane),
      ...pairs.filter(([upper, lower]) => isOnly(upper.below, lower) && isOnly(lower.above, upper)),
    ];
    const joined = [];
    for (const [upper, lower] of wanted) {
      if (!joined.every(([a, b]) => (a.order - upper.order) * (b.order - lower.order) > 0)) continue;
      joined.push([upper, lower]);
      lower.column = upper.column;
    }
    for (const vertex of rank) if (!vertex.column) columns.push((vertex.column = { left: [], right: [], pulls: [] }));
  }
  return columns;
}

/** Starts halfway between packing to the left and to the right, and lets each column drift to its neighbours. */
function placeColumns(ranks, columns) {
  for (const rank of ranks) {
    rank.forEach((vertex, index) => {
      for (const other of [...vertex.above, ...vertex.below].filter(({ column }) => column !== vertex.column)) {
        vertex.column.pulls.push({ column: other.column, weight: other.isLane ? 0.01 : 1 });
      }
      const before = rank[index - 1];
      if (!before) return;
      const gap = (before.width + vertex.width) / 2 + (before.isLane || vertex.isLane ? LANE_GAP : BOX_GAP);
      vertex.column.left.push({ column: before.column, gap });
      before.column.right.push({ column: vertex.column, gap });
    });
  }
  const sorted = columns.filter((column) => !(column.waiting = column.left.length));
  for (const { right } of sorted) for (const { column } of right) if (!--column.waiting) sorted.push(column);
  const least = (one, field) => Math.max(...one.left.map(({ column, gap }) => column[field] + gap));
  const most = (one, field) => Math.min(...one.right.map(({ column, gap }) => column[field] - gap));
  for (const column of sorted) column.low = Math.max(0, least(column, "low"));
  for (const column of sorted.toReversed()) column.high = Math.min(0, most(column, "high"));
  for (const column of sorted) column.x = (column.low + column.high) / 2;
  for (let sweep = 0; sweep < CENTRING_SWEEPS; sweep++) {
    for (const one of sorted.reverse().filter(({ pulls }) => pulls.length)) {
      const pull = meanOf(one.pulls.map(({ column, weight }) => column.x * weight));
      one.x = clamp(pull / meanOf(one.pulls.map(({ weight }) => weight)), least(one, "x"), most(one, "x"));
    }
  }
  if (!ranks.length) return 0;
  const left = Math.min(...ranks.map(([first]) => first.column.x - first.width / 2));
  for (const column of columns) column.x -= left;
  return Math.max(...ranks.map((rank) => rank.at(-1).column.x + rank.at(-1).width / 2));
}

/** Links leave a box at its middle, and arrive side by side. */
function routeAlong(chain) {
  const [last, previous] = [chain.at(-1), chain.at(-2)];
  const arrivals = last.above.toSorted((a, b) => a.x - b.x);
  const pitch = Math.min(14, last.width / arrivals.length);
  const straight = arrivals.findIndex((vertex) => vertex.column === last.column);
  const offset = (arrivals.indexOf(previous) - (straight < 0 ? (arrivals.length - 1) / 2 : straight)) * pitch;
  return [
    ...chain.slice(0, -1).map(({ x, y, height, rankEnd }) => ({ x, top: y + height, bottom: rankEnd })),
    { x: last.x + clamp(offset, -last.width / 2, last.width / 2), top: last.y, bottom: last.y },
  ];
}
