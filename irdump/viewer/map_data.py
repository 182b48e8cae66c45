"""What the page's `MapModel` reads: the regions, what is folded away, and the shapes and costs of each call."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.analysis.costs import FREE, Costs, Invocation
from irdump.errors import printable
from irdump.ir import Function, Module, Operation, Region, Value
from irdump.ir.dims import shape_text
from irdump.ir.model import ModelSignature
from irdump.ir.types import Dims
from irdump.tfg import dialect
from irdump.tfg.names import parse_input
from irdump.viewer.map_folds import CONSTANTS, Folds
from irdump.viewer.map_weights import Weights

_NODES_FOR_REPEATED_CALLS = 50_000
"""Calls can multiply exponentially. Past this, a function that is called again is drawn without shapes and costs."""


def map_data(module: Module, numbers: dict[Operation, int], *, is_sound: bool) -> dict[str, Any]:
    """`numbers` are the nodes' in the snapshot. The module may be broken."""
    regions = _Regions(module)
    weights = Weights(module, numbers)
    invocations = _Invocations(module, regions, numbers, weights)
    return {
        "regions": [{"label": printable(label)} for label in regions.labels.values()],
        "regionOf": regions.numbers_of(numbers),
        "folds": [regions.folds.get(op, 0) for op in numbers],
        "held": {numbers[op]: [regions.numbers[one] for one in held] for op, held in regions.held.items()},
        "captured": {
            numbers[op]: [(numbers[source], port) for source, port in _captured(op)] for op in numbers if op.regions
        },
        "invocations": invocations.table,
        "shapes": [[shape_text(dims, unknown="") for dims in shapes] for shapes in invocations.shapes],
        "starts": list(invocations.starts()),
        "assumesBatchOfOne": invocations.costs.assumes_batch_of_one,
        "weights": weights.table(is_sound=is_sound),
    }


def _members(region: Region) -> list[Operation]:
    """In the order of the text."""
    return [*region.arguments, *region.operations, *filter(None, [region.terminator])]


def _captured(op: Operation) -> list[Value]:
    """What the node's regions read from around it."""
    inside = [member for held in op.regions for region in held.regions() for member in _members(region)]
    own = set(inside)
    return list(dict.fromkeys(value for member in inside for value in member.inputs if value.op not in own))


def _ends(signature: ModelSignature) -> list[str]:
    return [parse_input(end.tensor).node for end in signature.outputs.values()]


class _Regions:
    """The graph, the functions and the regions in them, numbered with each after those that it calls or holds."""

    def __init__(self, module: Module) -> None:
        self.calls = CallGraph(module)
        self.labels: dict[Region, str] = {}
        self.held: dict[Operation, list[Region]] = {}
        self.folds: dict[Operation, int] = {}
        signatures = module.model.callable_signatures if module.model else {}
        nodes = {op.name: op for op in module.graph or ()} if signatures else {}
        self.outputs = {
            key: {nodes[name] for name in _ends(signature) if name in nodes} for key, signature in signatures.items()
        }
        """By signature."""
        self._named: dict[tuple[str, int], list[Region]] = {}
        folds = Folds(module)
        for body in [*self.calls.reachable(module.functions), *filter(None, [module.graph])]:
            labels = {held: f"region {at}" for op in body.walk() for at, held in enumerate(op.regions)}
            for region in reversed(body.regions()):
                self._add(region, f"@{region.name}" if isinstance(region, Function) else labels.get(region, "graph"))
                self.folds |= folds.of(region, set().union(*self.outputs.values()) if region is module.graph else ())
        self.numbers = {region: number for number, region in enumerate(self.labels)}

    def _add(self, region: Region, label: str) -> None:
        self.labels[region] = label
        for op in region:
            if op.regions:
                self.held[op] = [*op.regions]
            elif self.calls.functions and (named := self._named_by(op)):
                self.held[op] = named

    def numbers_of(self, nodes: Collection[Operation]) -> list[int]:
        """Of each node's region. A missing input is in that of a user."""
        found = {op: number for region, number in self.numbers.items() for op in _members(region)}
        if len(found) < len(nodes):
            found = {source: number for op, number in found.items() for source in op.sources()} | found
        return [found[op] for op in nodes]

    def _named_by(self, op: Operation) -> list[Region]:
        key = op.op_type, id(op.attributes)
        if key not in self._named:
            named = [*self.calls.named_by(op), *map(self.calls.functions.get, functions_named_in(op.attributes))]
            self._named[key] = list(dict.fromkeys(filter(None, named)))
        return self._named[key]

    def only_call(self, region: Region) -> Operation | None:
        """The ordinary call that is all that a function does."""
        shown = [op for op in region if op not in self.folds]
        return shown[0] if len(shown) == 1 and self.calls.direct_callee(shown[0]) else None


class _Invocations:
    """First each region with nothing known of it, under the region's own number; then as each call runs it."""

    def __init__(self, module: Module, regions: _Regions, numbers: dict[Operation, int], weights: Weights) -> None:
        self._module, self._regions, self._numbers, self._weights = module, regions, numbers, weights
        self.costs = Costs(module)
        self.shapes: dict[tuple[Dims | None, ...], int] = {}
        """Of a node's results, each distinct list with its number."""
        self.table = [_entry(number) for number in regions.numbers.values()]
        self._invoked = list(regions.numbers)
        self._budget = _NODES_FOR_REPEATED_CALLS
        self._seen: set[Region] = set()
        self._pending: list[tuple[Invocation, dict[str, Any]]] = []
        called = {region for held in regions.held.values() for region in held}
        self._roots: dict[Region, int] = {body: self._add_root(body) for body in module.bodies() if body not in called}

    def starts(self) -> Iterator[dict[str, Any]]:
        """Where the map can start, the best first: each signature behind its wrappers, then what nothing calls."""
        graph = self._module.graph
        for key, outputs in sorted(self._regions.outputs.items(), key=lambda item: item[0] != "serving_default"):
            call = next(iter(outputs), None)
            if graph and call and len(outputs) == 1 and self._is_whole_signature(call):
                yield {"label": printable(key), "invocation": self._behind_wrappers(self._roots[graph], call)}
        if graph:
            yield {"label": "graph", "invocation": self._roots[graph]}
        elif self._module.functions:
            roots = self._roots or self._regions.numbers  # Every function has a caller if they recurse.
            largest = max(roots, key=lambda body: len(body.operations))
            yield {"label": printable(self._regions.labels[largest]), "invocation": roots[largest]}

    def _is_whole_signature(self, call: Operation) -> bool:
        data = [value.op for value in call.inputs if value.dtype.kind != "handle"]  # A table is a part of the model.
        sources = [source for source in data if source not in self._regions.folds]
        return bool(self._regions.calls.direct_callee(call)) and all(op.op_type in dialect.INPUT_OPS for op in sources)

    def _behind_wrappers(self, number: int, call: Operation | None) -> int:
        passed = set()
        while call and call not in passed and (callees := self.table[number]["callees"].get(self._numbers[call])):
            passed.add(call)
            number = callees[0]
            call = self._regions.only_call(self._invoked[number])
        return number

    def _add_root(self, body: Region) -> int:
        if isinstance(body, Function) and body.is_generic:
            return self._regions.numbers[body]
        number = self._add(self.costs.of(body))
        while self._pending:
            self._fill(*self._pending.pop())
        return number

    def _add(self, invocation: Invocation) -> int:
        region = invocation.region
        if region in self._seen:
            self._budget -= len(region.operations) + len(region.arguments) + 1
            if self._budget < 0:
                return self._regions.numbers[region]
        self._seen.add(region)
        self._invoked.append(region)
        self.table.append(_entry(self._regions.numbers[region]))
        self._pending.append((invocation, self.table[-1]))
        return len(self.table) - 1

    def _fill(self, invocation: Invocation, entry: dict[str, Any]) -> None:
        for op in _members(invocation.region):
            number, results = self._numbers[op], op.results
            shapes = tuple([None if value.dtype.kind == "handle" else invocation.shape(value) for value in results])
            entry["shapes"].append(self.shapes.setdefault(shapes, len(self.shapes)))
            if (cost := invocation.cost(op)) != FREE:
                entry["costs"][number] = cost.multiply_adds, sorted(cost.gaps)
            if self._regions.folds.get(op, 0) & ~CONSTANTS or op is invocation.region.terminator:
                continue
            own = filter(None, map(invocation.weight, results[:1] if not op.inputs else ()))
            if weights := {*own, *invocation.weights(op)}:
                entry["weights"][number] = self._weights.numbers_of(weights)
            if op in self._regions.held and (callees := invocation.callees(op)):
                entry["callees"][number] = [self._add(callee) for callee in callees]


def _entry(region: int) -> dict[str, Any]:
    """`shapes` has a number for each member in turn. The others are by node, and leave out those that have none."""
    return {"region": region, "shapes": [], "costs": {}, "weights": {}, "callees": {}}
