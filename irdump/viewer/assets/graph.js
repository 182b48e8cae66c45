"use strict";
// One module, as snapshot.py writes it. A node is a number, and so are a line and a body (the graph or a function).

const CONTROL_PORT = -1;
const UNRESOLVED = "tfg.unresolved";
const DEFINITION = /^\s*(%[\w$.-]+)(?::\d+)?(?:, (%[\w$.-]+))? = /;
/** `node:1`, `node:output:1` as in a function, or `^node`. */
const TENSOR_NAME = /^\^(?<control>.+)$|^(?<name>.+?)(?::[A-Za-z_]\w*)?:(?<port>\d+)$/;

const FAMILIES = [
  ["missing", /^tfg\.unresolved$/],
  ["port", /^(tfg\.(argument|return|yield|condition)|Placeholder\w*|_Arg|_Retval)$/],
  ["constant", /^(Host)?Const$/],
  [
    "flow",
    /^((Stateless|Stateful)?(If|Case|While|For)(Region)?|(Ref)?(Switch|Merge|Enter|Exit|NextIteration)|LoopCond)$/,
  ],
  ["state", /Variable|^VarHandleOp$|^Resource|^Assign/],
];

class Graph {
  #callers = null;
  #endpoints = null;

  constructor(data) {
    Object.assign(this, data);
    this.size = data.nodes.name.length;
    this.#link(data.edges);
    // Nodes are in the order of their lines, apart from the missing ones, which come last.
    this.present = bisect(this.size, (node) => this.op(node) === UNRESOLVED);
    this.bodyOfSymbol = new Map(data.bodies.map((body, index) => [body.symbol, index]).reverse());
    this.diagnosticsOnLine = new Map();
    for (const diagnostic of data.diagnostics) addTo(this.diagnosticsOnLine, diagnostic.line, diagnostic);
  }

  /** Builds the edge lists of both directions: those of a node lie between its start and the next node's. */
  #link({ count, back, port }) {
    const inputs = { start: new Int32Array(this.size + 1), node: new Int32Array(back.length), port };
    const users = { start: new Int32Array(this.size + 1), node: new Int32Array(back.length), port: [...port] };
    for (let node = 0, edge = 0; node < this.size; node++) {
      inputs.start[node + 1] = edge + count[node];
      for (; edge < inputs.start[node + 1]; edge++) {
        inputs.node[edge] = node - back[edge];
        users.start[inputs.node[edge] + 1]++;
      }
    }
    for (let node = 0; node < this.size; node++) users.start[node + 1] += users.start[node];
    const next = users.start.slice();
    for (let node = 0, edge = 0; node < this.size; node++) {
      for (; edge < inputs.start[node + 1]; edge++) {
        const slot = next[inputs.node[edge]]++;
        users.node[slot] = node;
        users.port[slot] = port[edge];
      }
    }
    this.sides = { inputs, users };
  }

  name(node) {
    return this.nodes.name[node];
  }
  line(node) {
    return this.nodes.line[node];
  }
  kind(node) {
    return this.kinds[this.nodes.kind[node]];
  }
  op(node) {
    return this.kind(node).op;
  }
  frames(node) {
    return this.stacks[this.nodes.stack[node]];
  }
  bodyName(body) {
    return this.bodies[body].name ?? "graph";
  }

  /** Whether it is a node of the graph, and not an argument, a terminator or the like. */
  isProper(node) {
    return !this.op(node).startsWith("tfg.");
  }

  opLabel(node) {
    return this.op(node) === UNRESOLVED ? "missing" : this.op(node).replace(/^tfg\./, "");
  }
  label(node) {
    return this.name(node) || this.valueNames(node)[0] || this.opLabel(node);
  }

  /** A short label for beside another node: without the scopes that they share, or an end that repeats the op. */
  labelBeside(node, other) {
    const [label, op] = [this.label(node), this.opLabel(node)];
    const scope = sharedScope([label, this.label(other)]);
    const rest = label.slice(scope.length);
    const short = rest.endsWith(`/${op}`) ? rest.slice(0, -op.length) : rest;
    return scope && rest ? `…/${short}` : short || label;
  }

  /** How the text spells the node's results and its control. */
  valueNames(node) {
    return this.spellings[node] ?? this.lines[this.line(node)].match(DEFINITION)?.slice(1).filter(Boolean) ?? [];
  }

  description(node) {
    return [this.label(node), this.opLabel(node), ...this.kind(node).types.slice(0, 4)].join("\n");
  }

  /** Picks the node's colour. */
  family(node) {
    const kind = this.kind(node);
    return (kind.family ??=
      FAMILIES.find(([, ops]) => ops.test(kind.op))?.[0] ?? (kind.callees.length ? "call" : "plain"));
  }

  /** The edges on the side "inputs" or "users". `port` is the result that the edge carries. */
  edgesOf(node, side) {
    const list = this.sides[side];
    const edges = [];
    for (let edge = list.start[node]; edge < list.start[node + 1]; edge++) {
      edges.push({ node: list.node[edge], port: list.port[edge] });
    }
    return edges;
  }

  /** A node's input edges, as those that carry `data` and those that are `control`. */
  inputsOf(node) {
    const isControl = (edge) => edge.port === CONTROL_PORT;
    const edges = this.edgesOf(node, "inputs");
    return { data: edges.filter((edge) => !isControl(edge)), control: edges.filter(isControl) };
  }

  hasEdges(node, side) {
    return this.sides[side].start[node] < this.sides[side].start[node + 1];
  }

  neighbours(node, side) {
    const list = this.sides[side];
    return [...new Set(list.node.subarray(list.start[node], list.start[node + 1]))];
  }

  /** The nodes from the start of one line to the end of another. */
  nodesBetween(first, last) {
    const from = (line) => bisect(this.present, (node) => this.line(node) >= line);
    const start = from(first);
    return [...new Int32Array(from(last + 1) - start).map((_, index) => start + index)];
  }

  nodesIn(body) {
    return this.nodesBetween(this.bodies[body].first, this.bodies[body].last);
  }
  countIn(body) {
    return this.nodesIn(body).filter((node) => this.isProper(node)).length;
  }

  /** The node that a line stands for, or null. A function's first line stands for the function. */
  nodeAt(line) {
    if (this.bodies[this.bodyAt(line)]?.first === line) return null;
    return this.nodesBetween(line, line)[0] ?? null;
  }

  bodyAt(line) {
    const body = bisect(this.bodies.length, (index) => this.bodies[index].last >= line);
    return this.bodies[body]?.first <= line ? body : null;
  }

  /** The function of this name, or for null the graph. */
  findBody(name) {
    const body = this.bodies.findIndex((candidate) => candidate.name === name);
    return body < 0 ? null : body;
  }

  findNode(name, functionName) {
    const body = this.findBody(functionName);
    if (body === null) return null;
    const named = this.nodesIn(body).filter((node) => this.name(node) === name);
    return named.find((node) => this.isProper(node)) ?? named[0] ?? null;
  }

  /** The node that a user means by a node's name, a tensor's name or a signature's key. */
  resolve(text, functionName) {
    const named = this.findNode(text, functionName);
    if (named !== null) return named;
    const tensor = parseTensorName(text);
    const source = tensor && this.findNode(tensor.name, functionName);
    if (source !== null && this.hasPort(source, tensor.port)) return source;
    const keyed = [...this.endpoints.values()].flat().filter(({ key }) => functionName === null && key === text);
    return (keyed.find(({ signature }) => signature === "serving_default") ?? keyed[0])?.node ?? null;
  }

  hasPort(node, port) {
    return port < this.kind(node).types.length;
  }

  /** The inputs and outputs of the signatures, by the node that each names. */
  get endpoints() {
    if (this.#endpoints) return this.#endpoints;
    const byName = new Map();
    for (const { name: signature, endpoints } of this.signatures) {
      for (const endpoint of endpoints) addTo(byName, endpoint.node, { ...endpoint, signature });
    }
    const top = byName.size ? this.findBody(null) : null;
    const named = top === null ? [] : this.nodesIn(top).filter((node) => byName.has(this.name(node)));
    const at = (node) => byName.get(this.name(node)).map((endpoint) => ({ ...endpoint, node }));
    return (this.#endpoints = new Map(named.map((node) => [node, at(node)])));
  }

  callersOf(body) {
    if (!this.#callers) {
      this.#callers = new Map();
      for (let node = 0; node < this.size; node++) {
        for (const callee of this.kind(node).callees) addTo(this.#callers, callee, node);
      }
    }
    return this.#callers.get(body) ?? [];
  }

  /** The nodes, each after those that it reads, and otherwise in the order given. A loop's back edges are ignored. */
  inFlowOrder(nodes) {
    const [UNSEEN, OPEN] = [1, 2];
    const states = new Map(nodes.map((node) => [node, UNSEEN]));
    const { start, node: sources } = this.sides.inputs;
    const [ordered, pending] = [[], nodes.toReversed()];
    while (pending.length) {
      const node = pending.pop();
      if (states.get(node) === UNSEEN) {
        states.set(node, OPEN);
        pending.push(node);
        for (let edge = start[node + 1] - 1; edge >= start[node]; edge--) {
          const source = sources[edge];
          if (states.get(source) === UNSEEN && !this.op(source).endsWith("NextIteration")) pending.push(source);
        }
      } else if (states.delete(node)) ordered.push(node);
    }
    return ordered;
  }

  /** Each op type with the number of its nodes, the most frequent first. */
  opCounts(nodes) {
    const counts = new Map();
    for (const node of nodes) if (this.isProper(node)) counts.set(this.op(node), (counts.get(this.op(node)) ?? 0) + 1);
    return [...counts].sort((a, b) => b[1] - a[1]);
  }

  /** What the values on a line stand for, by their spelling. */
  valuesOn(line) {
    const values = new Map();
    for (const owner of this.nodesBetween(line, line)) {
      for (const node of [...this.neighbours(owner, "inputs"), owner]) {
        for (const name of this.valueNames(node)) values.set(name, node);
      }
    }
    return values;
  }
}

/** The `name` and the `port` in a tensor's name, or null for other text. */
function parseTensorName(text) {
  const { control, name, port } = text.match(TENSOR_NAME)?.groups ?? {};
  if (control) return { name: control, port: CONTROL_PORT };
  return name ? { name, port: Number(port) } : null;
}

/** The longest scope, with its closing slash, that all the names lie in. */
function sharedScope(names) {
  let length = names[0].length;
  for (const name of names) {
    let same = 0;
    while (same < length && name[same] === names[0][same]) same++;
    length = same;
  }
  return names[0].slice(0, names[0].slice(0, length).lastIndexOf("/") + 1);
}
