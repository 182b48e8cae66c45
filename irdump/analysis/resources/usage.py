"""Who uses each stack, tensor array, variable or other resource.

A handle is followed within one body at a time, from its *origin*: the node that makes it, or a function's argument.
What an argument reaches is worked out once for all calls, and a handle that a function returns goes back only to the
calls that passed it in. So recursion ends, and two handles that go through one function stay apart.
"""

from __future__ import annotations

import typing
from collections import defaultdict

import attrs

from irdump.analysis.calls import Call, CallGraph
from irdump.analysis.resources.ops import (
    Access,
    handed_on,
    handle_access,
    handles_made,
    kind_of,
    ref_access,
)
from irdump.ir import Function, Integer, Module, Operation, Value
from irdump.ir.operations import ARGUMENT, GET_RESULT, RETURN
from irdump.ir.types import RESOURCE
from irdump.tfg.dialect import REF_VARIABLE_OPS
from irdump.tfg.outlining import without_regions
from irdump.tfg.registry import Registry

_STRENGTH = {access: rank for rank, access in enumerate(typing.get_args(Access))}


@attrs.frozen
class ResourceUser:
    """A node that gets a resource's handle. `function` is None in the graph."""

    function: str | None
    node: str
    op: str
    access: Access
    """`write` if it may change the resource, `read`, `pass` if it hands the handle on, or `unknown`."""


@attrs.frozen
class Resource:
    """A node that makes a resource, with its users in the order of the module."""

    function: str | None
    node: str
    op: str
    kind: str
    """`stack`, `tensor array`, `variable`, `table`, `queue`, `iterator` or `resource`."""
    users: tuple[ResourceUser, ...]


def resource_usage(module: Module, *, all_kinds: bool = False) -> list[Resource]:
    """The stacks and tensor arrays of a well-formed module, or with `all_kinds` every resource, and their users."""
    tracer = _Tracer(without_regions(module))
    return [tracer.resource(op, ports) for op, ports in tracer.sources(all_kinds=all_kinds)]


class _Tracer:
    def __init__(self, module: Module) -> None:
        self._registry = Registry.of(module)
        self._places: dict[Operation, tuple[int, Function | None]] = {}
        self._uses: dict[Value, list[tuple[Operation, int]]] = defaultdict(list)
        self._calls: dict[Operation, list[Call]] = {}
        self._callers: dict[Function, list[tuple[Operation, Call]]] = defaultdict(list)
        calls = CallGraph(module)
        for body in module.bodies():
            function = body if isinstance(body, Function) else None
            for op in body.walk():
                if op.op_type != GET_RESULT:
                    self._index(op, function, calls)
        # All that follows is by origin.
        self._reached: set[tuple[Operation, Value]] = set()
        self._pending: list[tuple[Operation, Value]] = []
        self._users: dict[Operation, dict[Operation, Access]] = defaultdict(dict)
        self._passed_as: dict[Operation, set[Operation]] = defaultdict(set)
        self._returned_at: dict[Operation, list[int]] = defaultdict(list)
        self._passed_by: dict[Operation, list[tuple[Operation, Operation, Call]]] = defaultdict(list)
        self._entered: set[tuple[Operation, Operation, int]] = set()
        self._iterations: list[tuple[Operation, Operation, int]] = []

    def _index(self, op: Operation, function: Function | None, calls: CallGraph) -> None:
        self._places[op] = len(self._places), function
        for position, value in enumerate(op.inputs):
            self._uses[self._picked(value.op) if value.op.op_type == GET_RESULT else value].append((op, position))
        for call in calls.calls(op):
            self._calls.setdefault(op, []).append(call)
            self._callers[call.callee].append((op, call))

    def _picked(self, op: Operation) -> Value:
        """The result that a generic function picks by its output's name."""
        node, name, number = op.inputs[0].op, op.attributes.get("name"), op.attributes.get("number")
        signature = self._registry.find(node.op_type)
        first = next((n for n, arg in enumerate(signature.outputs if signature else ()) if arg.name == name), 0)
        return Value(node, first + (number.value if isinstance(number, Integer) else 0))

    def sources(self, *, all_kinds: bool) -> list[tuple[Operation, list[int]]]:
        """The nodes that make resources, with the results that are the handles."""
        op_types = {op.op_type for op in self._places}
        wanted = {name for name in op_types if all_kinds or kind_of(name) in ("stack", "tensor array")}
        declaring = {
            name
            for name in wanted
            if (signature := self._registry.find(name))
            and (kind_of(name) != "resource" or any(arg.is_ref or arg.dtype is RESOURCE for arg in signature.outputs))
        }
        return [
            (op, ports)
            for op in self._places
            if op.op_type in wanted and op not in self._calls
            if op.op_type in declaring or any(result.dtype is RESOURCE for result in op.result_types)
            if (ports := handles_made(op, self._registry.find(op.op_type)))
        ]

    def resource(self, source: Operation, ports: list[int]) -> Resource:
        for port in ports:
            self._reach(source, Value(source, port))
        self._settle()
        users: dict[Operation, Access] = {}
        origins, seen = [source], {source}
        for origin in origins:
            for user, access in self._users[origin].items():
                _note(users, user, access)
            origins += self._passed_as[origin] - seen
            seen |= self._passed_as[origin]
        users.pop(source, None)
        ordered = sorted(users, key=lambda op: self._places[op][0])
        listed = tuple(ResourceUser(*self._label(op), users[op]) for op in ordered)
        return Resource(*self._label(source), kind_of(source.op_type), listed)

    def _label(self, op: Operation) -> tuple[str | None, str, str]:
        function = self._places[op][1]
        return function.name if function else None, op.name, op.op_type

    def _reach(self, origin: Operation, value: Value) -> None:
        if (origin, value) not in self._reached:
            self._reached.add((origin, value))
            self._pending.append((origin, value))

    def _settle(self) -> None:
        while self._pending or self._iterations:
            if self._iterations:
                self._enter(*self._iterations.pop())
                continue
            origin, value = self._pending.pop()
            for user, position in self._uses.get(value, ()):
                if user.op_type == RETURN:
                    self._return(origin, user, position)
                else:
                    _note(self._users[origin], user, self._use(origin, user, position))

    def _use(self, origin: Operation, user: Operation, position: int) -> Access:
        if origin.op_type in REF_VARIABLE_OPS:
            access, ports = ref_access(user, position, self._registry)
        elif user in self._calls:
            self._enter(origin, user, position)
            return "pass"
        else:
            ports = handed_on(user, position, self._registry.find(user.op_type))
            access = "pass" if ports else handle_access(user.op_type)
        for port in ports:
            self._reach(origin, Value(user, port))
        return access

    def _enter(self, origin: Operation, caller: Operation, position: int) -> None:
        """The handle is this input of a call, or takes its place in a loop's next iteration."""
        if (origin, caller, position) in self._entered:
            return
        self._entered.add((origin, caller, position))
        for call in self._calls[caller]:
            if call.gives == "next iteration":  # The body may not run at all.
                self._reach(origin, Value(caller, position - call.first_carried))
            if argument := call.arguments.get(position):
                self._passed_as[origin].add(argument)
                self._passed_by[argument].append((origin, caller, call))
                self._reach(argument, Value(argument))
                for result in self._returned_at[argument]:
                    self._leave(origin, caller, call, result)

    def _return(self, origin: Operation, terminator: Operation, result: int) -> None:
        function = self._places[terminator][1]
        if origin.op_type == ARGUMENT:
            self._returned_at[origin].append(result)
            for outer, caller, call in self._passed_by[origin]:
                self._leave(outer, caller, call, result)
        elif function:
            for caller, call in self._callers[function]:
                self._leave(origin, caller, call, result)

    def _leave(self, origin: Operation, caller: Operation, call: Call, result: int) -> None:
        if call.gives == "results":
            self._reach(origin, Value(caller, result))
        elif call.gives == "next iteration":
            self._iterations.append((origin, caller, result + call.first_carried))


def _note(users: dict[Operation, Access], user: Operation, access: Access) -> None:
    """A node that gets a handle twice counts with the most that it does."""
    if user not in users or _STRENGTH[access] > _STRENGTH[users[user]]:
        users[user] = access
