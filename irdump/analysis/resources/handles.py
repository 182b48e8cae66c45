"""Where handles and refs go, through calls and control flow, and what is done with them there.

All calls of a function are taken together. That loses nothing, since a graph is frozen whole or not at all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeAlias

from irdump.analysis.calls import Call, CallGraph, functions_named_in
from irdump.analysis.effects import Effects
from irdump.analysis.resources.ops import handed_on, handle_access, ref_access
from irdump.analysis.rewritable import is_rewritable
from irdump.analysis.traversal import reachable
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.types import RESOURCE
from irdump.tfg import dialect
from irdump.tfg.signatures import slots

INITIALIZATION_TESTS = frozenset({"VarIsInitializedOp", "IsVariableInitialized"})
REF_FORWARDERS = dialect.REF_FLOW_OPS | {"RefIdentity"}
_FORWARDERS = dialect.V1_CONTROL_FLOW | {"Identity", "IdentityN"}
_READS = frozenset({"ReadVariableOp", "_ReadVariablesOp", "ResourceGather", "ResourceGatherNd", "VariableShape"})

Role: TypeAlias = Literal["read", "needs no value", "write", "other"]


class HandleUse(NamedTuple):
    """A node that takes a handle or a ref, and does not just hand it on."""

    user: Operation
    value: Value
    role: Role


class Group(NamedTuple):
    """Values that must change their type together, since one becomes another."""

    variables: list[Operation]
    values: list[Value]
    uses: list[HandleUse]


class Handles:
    """Of a module as it is when this is made. `is_stand_in` tells which inputs are values in place of handles."""

    def __init__(self, module: Module, is_stand_in: Callable[[Operation, int], bool] = lambda *_: False) -> None:
        self.stand_ins: dict[Value, None] = {}
        self._is_stand_in = is_stand_in
        self.calls = CallGraph(module)
        self.effects = Effects(module)
        self.variables: list[Operation] = []
        self.bodies: dict[Operation, Graph | Function] = {}
        """Of every node and argument."""
        self.uses: dict[Value, list[HandleUse]] = defaultdict(list)
        self.passers: dict[Value, list[Operation]] = defaultdict(list)
        """The calls and forwarders that each value enters."""
        self.origins: dict[Value, list[Value]] = defaultdict(list)
        """The values that become each value."""
        self._successors: dict[Value, list[Value]] = defaultdict(list)
        self._module = module
        for body in module.bodies():
            self.bodies.update(dict.fromkeys([*body.arguments, *body], body))
            for op in body:
                self._visit(op)

    def upstream(self, values: Iterable[Value]) -> list[Value]:
        """These, and all that may become one of them, the nearest first."""
        return reachable(values, lambda value: self.origins.get(value, ()))

    def is_source(self, value: Value) -> bool:
        return value not in self.origins

    def variables_behind(self, values: Iterable[Value]) -> list[Operation]:
        return [value.op for value in self.upstream(values) if value.op.op_type in dialect.VARIABLE_OPS]

    def uses_as(self, *roles: Role) -> list[HandleUse]:
        return [use for uses in self.uses.values() for use in uses if use.role in roles]

    def groups(self) -> list[Group]:
        """Those that hold a variable or a stand-in."""
        found = []
        seen: set[Value] = set()
        for start in (*map(Value, self.variables), *self.stand_ins):
            if start not in seen:
                values = reachable([start], self._neighbours)
                seen.update(values)
                variables = [value.op for value in values if value.op.op_type in dialect.VARIABLE_OPS]
                found.append(Group(variables, values, [use for value in values for use in self.uses.get(value, ())]))
        return found

    def _neighbours(self, value: Value) -> list[Value]:
        return [*self.origins.get(value, ()), *self._successors.get(value, ())]

    def _visit(self, op: Operation) -> None:
        if op.op_type in dialect.VARIABLE_OPS:
            self.variables.append(op)
        handles = {}
        for position, value in enumerate(op.inputs):
            if value.dtype is RESOURCE:
                handles[position] = value
            elif self._is_stand_in(op, position):
                handles[position], self.stand_ins[value] = value, None
            elif self.effects.is_ref(value):
                self._take_ref(op, position)
        gives_handle = any(result.dtype is RESOURCE for result in op.result_types)
        if (handles or gives_handle) and (calls := self.calls.calls(op)):
            self._call(op, calls, handles)
            return
        for position, value in handles.items():
            if op.op_type in _FORWARDERS:
                self._pass(op, value, [Value(op, port) for port in handed_on(op, position, None)])
            elif op.op_type in _READS:
                self._use(op, value, "read")
            elif op.op_type in INITIALIZATION_TESTS or op.op_type == "DisableCopyOnRead":
                self._use(op, value, "needs no value")
            else:
                self._use(op, value, "write" if handle_access(op.op_type) == "write" else "other")

    def _take_ref(self, op: Operation, position: int) -> None:
        value = op.inputs[position]
        access, ports = ref_access(op, position, self.effects.registry)
        if ports:
            self._pass(op, value, [Value(op, port) for port in ports])
        if op.op_type in INITIALIZATION_TESTS:
            self._use(op, value, "needs no value")
        elif access in ("read", "write"):
            self._use(op, value, "read" if access == "read" else "write")
        elif op.op_type not in REF_FORWARDERS:
            self._use(op, value, "other")

    def _call(self, op: Operation, calls: list[Call], handles: dict[int, Value]) -> None:
        signature = self.effects.signature(op)
        is_followed = len(calls) >= len(functions_named_in(op.attributes))
        is_followed = is_followed and all(is_rewritable(call.callee, self._module) for call in calls)
        is_by_name = self.effects.registry.is_function(op.op_type)
        declared = slots(signature.inputs, op.attributes) if signature and not is_by_name else ()
        must_be_handles = {position for position, arg in enumerate(declared) if arg.dtype is RESOURCE}
        for position, value in handles.items():
            if not is_followed or position in must_be_handles or any(position not in c.arguments for c in calls):
                self._use(op, value, "other")
            self._pass(op, value, [Value(call.arguments[position]) for call in calls if position in call.arguments])
        for call in calls:
            assert call.callee.terminator, "the verifier checks this"
            for port, returned in enumerate(call.callee.terminator.inputs):
                if returned.dtype is not RESOURCE:
                    continue
                if call.gives == "nothing":
                    self._use(op, returned, "other")
                    continue
                self._pass(op, returned, [Value(op, port)])
                if call.gives == "next iteration" and (position := port + call.first_carried) in handles:
                    self._pass(op, returned, [Value(each.arguments[position]) for each in calls])
                    self._pass(op, handles[position], [Value(op, port)])  # The body may not run at all.

    def _pass(self, op: Operation, value: Value, successors: list[Value]) -> None:
        self.passers[value].append(op)
        self._successors[value] += successors
        for successor in successors:
            self.origins[successor].append(value)

    def _use(self, op: Operation, value: Value, role: Role) -> None:
        self.uses[value].append(HandleUse(op, value, role))
