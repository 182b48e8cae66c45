"""Places one graph or function: first it groups the nodes that must share a device, and then it picks each group's."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import NamedTuple

from irdump.errors import quote
from irdump.ir import Function, Graph, Operation, Value
from irdump.passes.interface import RefusalError
from irdump.passes.rewrites.place.conflicts import Conflicts, described
from irdump.passes.rewrites.place.constraints import Constraint, Devices, Kernels
from irdump.passes.rewrites.place.groups import Demand, Groups, Link
from irdump.passes.rewrites.place.host_values import host_only
from irdump.passes.rewrites.place.layout import Layout
from irdump.passes.rewrites.place.traits import IDENTITY_OPS, Traits, is_lowered, is_resource
from irdump.tfg import dialect
from irdump.tfg.colocation import COLOCATION, colocated_with
from irdump.tfg.devices import DeviceName, parse_device

_METADATA_OPS = frozenset({"Shape", "Size", "Rank"})


class Boundary(NamedTuple):
    """One group of a function's arguments and results."""

    arguments: list[int]
    results: list[int]
    constraint: Constraint


class BodyPlacer:
    """Raises RefusalError if the nodes cannot be grouped.

    `pinned` nodes keep those devices. `boundaries` has each function that returns a resource to this body.
    """

    def __init__(
        self,
        body: Graph | Function,
        devices: Devices,
        traits: Traits,
        boundaries: Mapping[Function, list[Boundary]],
        pinned: Mapping[Operation, DeviceName],
    ) -> None:
        self._body, self._devices, self._traits = body, devices, traits
        self._function = body if isinstance(body, Function) else None
        self._layout = Layout(body, traits)
        self._placed = dict(pinned)
        own = {op: self._own_constraint(op) for op in self._layout.nodes}
        self._groups = Groups(own, soft=devices.soft)
        self._conflicts = Conflicts(self._groups, devices, traits, self._function)
        self._join_along_edges()
        for call in self._layout.resource_calls:
            self._join_through(call, boundaries)
        self._join_colocated()
        for op, held in host_only(self._layout, traits):  # A group that only a GPU can run is left there.
            self._groups.limit(Demand(op, Constraint((("CPU", 0),)), f"as it takes {held}"))

    def boundaries(self) -> list[Boundary]:
        """What this function demands of the nodes around a call of it."""
        groups = self._groups
        found: dict[Operation, Boundary] = {}
        for side, ends in enumerate([self._body.arguments, self._layout.results]):
            for index, op in enumerate(ends):
                boundary = found.setdefault(groups.root(op), Boundary([], [], groups.constraint(op)))
                (boundary.results if side else boundary.arguments).append(index)
        return list(found.values())

    def place(self, default: DeviceName | None = None) -> dict[Operation, DeviceName]:
        """The device of each node. Raises RefusalError if a group has none."""
        placed = self._placed
        chosen: dict[Operation, DeviceName] = {}
        settled: set[Operation] = set()
        # Such nodes as constants go last, so that they can follow their users.
        for op in sorted(self._layout.nodes, key=lambda op: op not in placed and self._is_generator(op)):
            root = self._groups.root(op)
            if op in placed:
                settled.add(root)
                continue
            if root not in chosen:
                chosen[root] = self._choose(op, default, is_settled=root in settled)
            placed[op] = chosen[root]
        return placed

    def _choose(self, op: Operation, default: DeviceName | None, *, is_settled: bool) -> DeviceName:
        """As in TensorFlow, a new resource's request counts until the walk has met a pinned node of the group."""
        constraint = self._groups.constraint(op)
        constraint = constraint.settled() if is_settled else constraint
        candidates = self._devices.candidates(constraint)
        liked = self._neighbours_device(op), default
        device = next((one for one in (*liked, *candidates[:1]) if one and one in candidates), None)
        if device and constraint.assigned.matches(device):
            return device
        if constraint.assigned.conflicts(constraint.requested):
            raise self._conflicts.of_pinned_group(op)
        raise self._conflicts.of_group(op, constraint)

    def home_of(self, resource: Value) -> DeviceName:
        """Where a resource is, once the body is placed."""
        origin = self._makers.get(resource, resource)
        receivers = self._layout.receivers.get(origin)
        return self._placed[receivers[0] if receivers else origin.op]

    @functools.cached_property
    def _makers(self) -> dict[Value, Value]:
        return self._layout.origins(lambda op: op.op_type in ("Identity", "IdentityN") or _is_lowered_loop(op))

    def _own_constraint(self, op: Operation) -> Constraint:
        if dialect.ASSIGNED_DEVICE in op.attributes and (text := str(op.attributes[dialect.ASSIGNED_DEVICE])):
            self._placed.setdefault(op, self._parsed(op, text))
        assigned = self._placed.get(op)
        requested = assigned or self._parsed(op, op.device)
        kernels = self._traits.kernels(op) or self._assumed_kernels(op, requested)
        if assigned:
            constraint = Constraint(kernels, assigned, assigned=assigned)
            if assigned not in self._devices.candidates(constraint):
                fault = "which has no kernel for it" if assigned in self._devices.names else "which is not a device"
                cause = f"{described(op, self._traits)} is already on {quote(str(assigned))}, {fault}"
                raise RefusalError(cause, op, self._function)
            return constraint
        if op.device and _is_source(op) and (is_resource(Value(op)) or self._traits.gives_ref(op)):
            return Constraint(kernels, requested, resource=requested)
        return Constraint(kernels, requested)

    def _parsed(self, op: Operation, text: str) -> DeviceName:
        name = parse_device(text)
        if name is None:
            raise RefusalError(f"{op.label} has the device {quote(text)}, which cannot be parsed", op, self._function)
        return name

    def _assumed_kernels(self, op: Operation, requested: DeviceName) -> Kernels:
        """A custom op is taken to run on a CPU, and on the type of device that it asks for."""
        kinds = self._devices.types
        if self._traits.is_custom(op) and (assumed := [kind for kind in kinds if kind in ("CPU", requested.type)]):
            return tuple((kind, 0) for kind in assumed)
        cause = f"{described(op, self._traits)} has no kernel for a {' or a '.join(kinds)} in {self._traits.release}"
        raise RefusalError(cause, op, self._function)

    def _join(self, link: Link, *, source_wins: bool) -> None:
        if not self._groups.join(link, source_wins=source_wins):
            raise self._conflicts.of_link(link, source_wins=source_wins)

    def _join_along_edges(self) -> None:
        calls, origins = self._layout.resource_calls, self._layout.origins(_is_lowered_loop)
        for value, user, position in self._layout.edges:
            if (tie := self._traits.tie(value, user, position)) and value.op not in calls:
                self._join(Link(user, f"takes a {tie} from", origins.get(value, value).op), source_wins=True)

    def _join_through(self, call: Operation, boundaries: Mapping[Function, list[Boundary]]) -> None:
        callee = self._traits.calls.direct_callee(call)
        if callee is None or callee not in boundaries:
            raise RefusalError(f"{call.label} is a recursive call that returns a resource", call, self._function)
        inputs, receivers = self._layout.inputs[call], self._layout.receivers
        where = f"function {quote(callee.name)}"
        for arguments, results, constraint in boundaries[callee]:
            taking = [op for port in results for op in receivers[Value(call, port)]]
            first, *others = [inputs[position].op for position in arguments] + taking
            for index, op in enumerate(others, 1):
                takes_resource = index >= len(arguments) and is_resource(Value(op))
                self._join(Link(op, f"is tied by {where} to", first), source_wins=takes_resource)
            demand = Demand(first, constraint, f"because of {where}")
            if not self._groups.limit(demand):
                raise self._conflicts.of_demand(demand)

    def _join_colocated(self) -> None:
        """A name in `_class` names a group, so in a function no node need have it."""
        nodes = self._layout.nodes
        wanted = {op: colocated_with(op.attributes) for op in nodes if COLOCATION in op.attributes}
        names = {name for listed in wanted.values() for name in listed}
        first: dict[str, Operation] = {}
        for op in nodes:
            for name in (*wanted.get(op, ()), op.name):
                if name in names and (other := first.setdefault(name, op)) is not op:
                    link = Link(other, "is colocated with", op) if name == op.name else _colocation(op, name, other)
                    if not self._groups.join(link) and not self._devices.soft:
                        refusal = self._conflicts.of_link(link, source_wins=False)
                        refusal.help = "soft placement would let the requests or the colocation give way"
                        raise refusal

    def _is_generator(self, op: Operation) -> bool:
        return _is_source(op) and not self._traits.gives_ref(op)

    def _neighbours_device(self, op: Operation) -> DeviceName | None:
        """The device on which the node would save a copy."""
        users = self._layout.users[op]
        if self._is_generator(op):
            devices = set(map(self._placed.get, users))
            return devices.pop() if len(devices) == 1 else None
        if not op.inputs:
            return None
        source = self._layout.inputs[op][0].op
        if op.op_type in IDENTITY_OPS and not op.device and not op.controls and len(users) == 1:
            follows = source.device == users[0].device
        else:
            follows = op.op_type in _METADATA_OPS
        return self._placed.get(source) if follows else None


def _is_source(op: Operation) -> bool:
    return not op.inputs and len(op.result_types) == 1


def _is_lowered_loop(op: Operation) -> bool:
    return op.op_type in dialect.WHILE_OPS and is_lowered(op)


def _colocation(op: Operation, name: str, other: Operation) -> Link:
    return Link(op, "is colocated with" if other.name == name else f"is colocated with {quote(name)}, as is", other)
