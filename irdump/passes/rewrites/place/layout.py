"""A body's nodes and edges as TensorFlow's placer sees them. Its choices depend on their order."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from irdump.ir import Operation, Region, Value
from irdump.passes.rewrites.place.traits import Traits, is_resource
from irdump.tfg import dialect

_SINK = Operation("NoOp")
"""Waits for each node that nothing uses, and has no device."""


class Edge(NamedTuple):
    value: Value
    user: Operation
    position: int


class Layout:
    """Adds stand-ins, which are in no body: a node for each result, and an Identity on each edge of some calls."""

    def __init__(self, body: Region, traits: Traits) -> None:
        returned = body.terminator.inputs if body.terminator else ()
        self.results = [_stand_in("_Retval", f"result {index}", value) for index, value in enumerate(returned)]
        self.nodes = _import_order([*body.arguments, *body.operations, *self.results])
        self.edges = _edges(self.nodes)
        self.inputs = {op: op.inputs for op in self.nodes}
        self.resource_calls = dict.fromkeys(filter(traits.returns_resource, self.nodes))
        self.receivers: dict[Value, list[Operation]] = defaultdict(list)
        """The Identities that take each result of those calls."""
        used = {edge.value.op for edge in self.edges}.union(*(op.controls for op in self.nodes if op.controls))
        self.users = defaultdict(list, {op: [_SINK] for op in self.nodes if op not in used})
        """Once for each edge, control edges too."""
        if self.resource_calls:
            self._isolate_calls()
        for value, user, _ in self.edges:
            self.users[value.op].append(user)
        for op in self.nodes:
            for source in op.controls:
                self.users[source].append(op)

    def origins(self, passes_on: Callable[[Operation], bool]) -> dict[Value, Value]:
        """Where each resource comes from, if it comes through nodes that give each input back as a result."""
        found: dict[Value, Value] = {}
        for op in filter(passes_on, self.nodes):
            for result, value in zip(op.results, self.inputs[op], strict=False):
                if is_resource(value):
                    found[result] = found.get(value, value)
        return found

    def _isolate_calls(self) -> None:
        """What a function demands of an argument or a result then binds the Identity, and only through it a node."""
        inputs = {op: list(values) for op, values in self.inputs.items()}
        edges = dict.fromkeys(self.edges)
        outgoing: dict[Operation, list[Edge]] = {call: [] for call in self.resource_calls}
        for edge in self.edges:
            outgoing.get(edge.value.op, []).append(edge)

        def add_identity(value: Value, name: str) -> Value:
            identity = _stand_in("Identity", name, value)
            self.nodes.append(identity)
            inputs[identity], edges[Edge(value, identity, 0)] = [value], None
            if value.op in self.resource_calls:
                self.receivers[value].append(identity)
            return Value(identity)

        def split(edge: Edge, name: str) -> None:
            del edges[edge]
            inputs[edge.user][edge.position] = value = add_identity(edge.value, name)
            edges[edge._replace(value=value)] = None

        for call in self.resource_calls:
            for position, value in enumerate(list(inputs[call])):
                split(Edge(value, call, position), f"{call.name} (input {position})")
            for edge in filter(edges.__contains__, outgoing[call]):
                split(edge, f"{call.name}:{edge.value.port}")
            for value in call.results:
                if value not in self.receivers:
                    add_identity(value, f"{call.name}:{value.port}")
        self.inputs, self.edges = dict(inputs), list(edges)


def _stand_in(op_type: str, name: str, value: Value) -> Operation:
    dtype = value.dtype.base
    return Operation(op_type, name, [value], (), (dtype.tensor,) if op_type == "Identity" else (), {"T": dtype})


def _import_order(nodes: list[Operation]) -> list[Operation]:
    """Of the nodes whose inputs are there, TensorFlow's importer always takes the one that is listed first."""
    waiting: dict[Operation, list[int]] = defaultdict(list)
    missing = []
    for index, op in enumerate(nodes):
        sources = op.sources()
        for source in sources:
            waiting[source].append(index)
        is_loop_head = op.op_type in dialect.MERGE_OPS and any(s.op_type in dialect.NEXT_ITERATION_OPS for s in sources)
        missing.append(len(op.controls) + 1 if is_loop_head else len(sources))
    ready = [index for index, count in enumerate(missing) if not count]
    order = []
    while ready:
        order.append(op := nodes[heapq.heappop(ready)])
        for index in waiting.get(op, ()):
            missing[index] -= 1
            if not missing[index]:
                heapq.heappush(ready, index)
    return order + [op for op, count in zip(nodes, missing, strict=True) if count > 0]  # These are behind a cycle.


def _edges(order: Iterable[Operation]) -> list[Edge]:
    """The data edges, with those that close a loop at the end."""
    forward: list[Edge] = []
    back: list[Edge] = []
    seen = set()
    for op in order:
        seen.add(op)
        for position, value in enumerate(op.inputs):
            (forward if value.op in seen else back).append(Edge(value, op, position))
    return forward + back
