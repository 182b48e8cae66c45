"""The graph along which handles flow. It is built once for all handles, so what they share is followed once.

Calls are matched with their returns by summary edges, as in interprocedural slicing. A handle that came in as an
argument does not leave through the function's return. Each call gets an edge from that input straight to the results
which the argument reaches. So recursion ends, and two handles that go through one function stay apart.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from typing import Literal, NamedTuple, TypeAlias

from irdump.analysis.bit_sets import bit_set, members_of
from irdump.analysis.calls import Call, CallGraph
from irdump.analysis.resources.ops import (
    Access,
    handed_on,
    handle_access,
    handles_made,
    kind_of,
    ref_access,
    treats_inputs_alike,
)
from irdump.ir import Function, Integer, Module, Operation, Value
from irdump.ir.operations import GET_RESULT, RETURN
from irdump.ir.types import RESOURCE
from irdump.tfg.dialect import REF_VARIABLE_OPS
from irdump.tfg.registry import Registry

_Context: TypeAlias = Literal["made", "ref", "argument"]
"""How a handle came into a body: made there or in a callee, likewise but as a ref variable, or as an argument."""


class _Point(NamedTuple):
    """A place where a handle can be."""

    kind: Literal["result", "call input", "return", "results", "next iteration"]
    op: Operation
    position: int
    """For `results` and `next iteration`, a bit set of the node's results."""
    context: _Context


class HandleFlow:
    """Of a module with no regions. Vertices are numbered from 0, and the first ones are the `sources`."""

    def __init__(self, module: Module, *, all_kinds: bool) -> None:
        self.places: dict[Operation, tuple[int, Function | None]] = {}
        """Each node's position in the module, and its function."""
        self._registry = Registry.of(module)
        self._uses: dict[Value, list[tuple[Operation, int]]] = defaultdict(list)
        self._calls: dict[Operation, list[Call]] = {}
        self._callers: dict[Function | None, list[tuple[Operation, Call]]] = defaultdict(list)
        self._index(module)

        self.sources = self._sources(all_kinds=all_kinds)
        """The nodes that make resources, with the results that are the handles."""
        self.successors: list[list[int]] = [[] for _ in self.sources]
        self.users: dict[int, list[tuple[Operation, Access]]] = defaultdict(list)
        """The nodes that take the handle at each vertex."""
        self._vertices: dict[_Point, int] = {}
        self._unvisited: list[_Point] = []
        self._effects: dict[tuple[Operation, int], tuple[Access, int]] = {}

        # The summaries. `_returned` has, for a vertex that an argument reaches, a bit set of its function's results.
        self._returned: dict[int, int] = defaultdict(int)
        self._unpropagated: dict[int, int] = {}
        self._worklist: list[int] = []
        self._predecessors: dict[int, list[int]] = defaultdict(list)
        self._call_inputs: dict[int, list[tuple[_Point, Call]]] = defaultdict(list)
        self._build()

    def _index(self, module: Module) -> None:
        calls = CallGraph(module)
        for body in module.bodies():
            function = body if isinstance(body, Function) else None
            for op in body.walk():
                if op.op_type == GET_RESULT:
                    continue
                self.places[op] = len(self.places), function
                for position, value in enumerate(op.inputs):
                    used = self._picked(value.op) if value.op.op_type == GET_RESULT else value
                    self._uses[used].append((op, position))
                for call in calls.calls(op):
                    self._calls.setdefault(op, []).append(call)
                    self._callers[call.callee].append((op, call))

    def _picked(self, op: Operation) -> Value:
        """The result that a generic function picks by its output's name."""
        node, name, number = op.inputs[0].op, op.attributes.get("name"), op.attributes.get("number")
        signature = self._registry.find(node.op_type)
        first = next((n for n, arg in enumerate(signature.outputs if signature else ()) if arg.name == name), 0)
        return Value(node, first + (number.value if isinstance(number, Integer) else 0))

    def _sources(self, *, all_kinds: bool) -> list[tuple[Operation, list[int]]]:
        op_types = {op.op_type for op in self.places}
        wanted = {name for name in op_types if all_kinds or kind_of(name) in ("stack", "tensor array")}
        declaring = {
            name
            for name in wanted
            if (signature := self._registry.find(name))
            and (kind_of(name) != "resource" or any(arg.is_ref or arg.dtype is RESOURCE for arg in signature.outputs))
        }
        return [
            (op, ports)
            for op in self.places
            if op.op_type in wanted and op not in self._calls
            if op.op_type in declaring or any(result.dtype is RESOURCE for result in op.result_types)
            if (ports := handles_made(op, self._registry.find(op.op_type)))
        ]

    def _build(self) -> None:
        for vertex, (op, ports) in enumerate(self.sources):
            context: _Context = "ref" if op.op_type in REF_VARIABLE_OPS else "made"
            self.successors[vertex] = [self._vertex(_Point("result", op, port, context)) for port in ports]
        while self._unvisited or self._worklist:
            if self._unvisited:
                self._visit(self._unvisited.pop())
            else:
                self._propagate(-heapq.heappop(self._worklist))

    def _vertex(self, point: _Point) -> int:
        if point not in self._vertices:
            self._vertices[point] = len(self.successors)
            self.successors.append([])
            self._unvisited.append(point)
        return self._vertices[point]

    def _add_edge(self, start: _Point, end: _Point) -> None:
        """Any edge but one from a call's input to its callee."""
        tail, head = self._vertices[start], self._vertex(end)
        self.successors[tail].append(head)
        if start.context == "argument":
            self._predecessors[head].append(tail)
            self._mark_returned(tail, self._returned[head])

    def _visit(self, point: _Point) -> None:
        kind, op, position, context = point
        if kind == "result":
            for user, input_position in self._uses.get(Value(op, position), ()):
                self._use(point, user, input_position)
        elif kind == "call input":
            self._enter(point)
        elif kind == "results":
            for port in members_of(position):
                self._add_edge(point, _Point("result", op, port, context))
        elif kind == "next iteration":
            for port in members_of(position):
                self._add_edge(point, _Point("call input", op, port + self._calls[op][0].first_carried, context))
        elif context == "argument":
            self._mark_returned(self._vertices[point], 1 << position)
        else:
            for caller, call in self._callers[self.places[op][1]]:
                self._leave(point, caller, call, 1 << position)

    def _use(self, point: _Point, user: Operation, position: int) -> None:
        if user.op_type == RETURN:
            self._add_edge(point, _Point("return", user, position, point.context))
            return
        access: Access
        if point.context == "ref":
            access, ports = ref_access(user, position, self._registry)
            results = bit_set(ports)
        elif user in self._calls:
            access, results = "pass", 0
            self._add_edge(point, _Point("call input", user, position, point.context))
        else:
            access, results = self._effect(user, position)
        self.users[self._vertices[point]].append((user, access))
        if results:
            self._add_edge(point, _Point("results", user, results, point.context))

    def _effect(self, user: Operation, position: int) -> tuple[Access, int]:
        """What a node that is no call does with a handle, and a bit set of the results that are that handle."""
        key = user, 0 if treats_inputs_alike(user.op_type) else position
        if key not in self._effects:
            ports = handed_on(user, position, self._registry.find(user.op_type))
            self._effects[key] = "pass" if ports else handle_access(user.op_type), bit_set(ports)
        return self._effects[key]

    def _enter(self, point: _Point) -> None:
        """The handle is this input of a call, or takes its place in a loop's next iteration."""
        for call in self._calls[point.op]:
            if call.gives == "next iteration":  # The body may not run at all.
                self._add_edge(point, _Point("result", point.op, point.position - call.first_carried, point.context))
            if argument := call.arguments.get(point.position):
                entry = self._vertex(_Point("result", argument, 0, "argument"))
                self.successors[self._vertices[point]].append(entry)
                self._call_inputs[entry].append((point, call))
                self._leave(point, point.op, call, self._returned[entry] & ~self._unpropagated.get(entry, 0))

    def _leave(self, point: _Point, caller: Operation, call: Call, results: int) -> None:
        if results and call.gives != "nothing":
            self._add_edge(point, _Point(call.gives, caller, results, point.context))

    def _mark_returned(self, vertex: int, results: int) -> None:
        if new := results & ~self._returned[vertex]:
            self._returned[vertex] |= new
            if vertex not in self._unpropagated:
                # The latest vertex goes first, so that a chain is walked backwards once, and not once a result.
                heapq.heappush(self._worklist, -vertex)
            self._unpropagated[vertex] = self._unpropagated.get(vertex, 0) | new

    def _propagate(self, vertex: int) -> None:
        results = self._unpropagated.pop(vertex)
        for predecessor in self._predecessors.get(vertex, ()):
            self._mark_returned(predecessor, results)
        for point, call in self._call_inputs.get(vertex, ()):
            self._leave(point, point.op, call, results)
