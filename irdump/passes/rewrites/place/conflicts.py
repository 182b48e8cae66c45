"""Says why a group has no device: which nodes demand what, and the chain of nodes that ties them together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from irdump.errors import counted, quote
from irdump.ir import DType, Function, Operation
from irdump.ir.types import dtype_text
from irdump.passes.interface import RefusalError
from irdump.passes.rewrites.place.constraints import ANYWHERE, Constraint, Devices, common_kernels
from irdump.passes.rewrites.place.groups import Demand, Groups, Link
from irdump.passes.rewrites.place.traits import Traits
from irdump.tfg.devices import DeviceName

_LONGEST_CHAIN = 20
_MOST_DEVICES = 8


def described(op: Operation, traits: Traits) -> str:
    """The node, with its op and the dtypes that choose its kernel."""
    values = ((name, op.attributes.get(name)) for name in traits.minded(op.op_type))
    dtypes = [f"{name} = {dtype_text(value)}" for name, value in values if isinstance(value, DType)]
    return f"{op.label} ({', '.join([op.op_type.removeprefix('tfg.'), *dtypes])})"


class Conflicts:
    """Words the refusals for one body."""

    def __init__(self, groups: Groups, devices: Devices, traits: Traits, function: Function | None) -> None:
        self._groups, self._devices, self._traits, self._function = groups, devices, traits, function

    def of_link(self, link: Link, *, source_wins: bool) -> RefusalError:
        """Of two groups that cannot be joined."""
        ours, theirs = map(self._groups.constraint, (link.user, link.source))
        field = (ours.following(theirs) if source_wins else ours).clash(theirs, soft=self._devices.soft)
        culprits = [self._against(link.user, theirs, field), self._against(link.source, ours, field)]
        return self._refusal(culprits, field, [link])

    def of_demand(self, demand: Demand) -> RefusalError:
        """Of a demand that its node's group cannot meet."""
        field = self._groups.constraint(demand.op).clash(demand.constraint, soft=self._devices.soft)
        return self._refusal([demand, self._against(demand.op, demand.constraint, field)], field)

    def of_pinned_group(self, op: Operation) -> RefusalError:
        """Of a group in which one node is already on another device than a resource asks for."""
        assigned = self._groups.constraint(op).assigned
        demands = self._nearest_first(op)
        asking = next(demand for demand in demands if demand.constraint.resource.conflicts(assigned))
        pinned = next(demand for demand in demands if demand.constraint.assigned == assigned)
        return self._refusal([asking, pinned], "requested")

    def of_group(self, op: Operation, group: Constraint) -> RefusalError:
        """Of a group that no device suits."""
        wish = ANYWHERE
        culprits = []
        for demand in self._nearest_first(op):
            requested = demand.constraint.requested
            if requested.matches(group.requested) and not requested.matches(wish):
                culprits.append(demand)
                wish = wish.merge(requested)
        matching = list(filter(group.requested.matches, self._devices.names))
        facts = [self._fact(demand, "requested") for demand in culprits]
        if matching:
            offered = tuple((kind, 0) for kind in self._devices.types if any(name.type == kind for name in matching))
            culprits.append(self._against(op, Constraint(offered), "kernels"))
            facts.append(self._fact(culprits[-1], "kernels"))
        else:
            facts.append("there is no such device" if culprits else f"there is no device {quote(str(group.requested))}")
        names = self._devices.names
        listed = ", ".join(map(str, names[:_MOST_DEVICES])) + (", ..." if names[_MOST_DEVICES:] else "")
        would_give = not self._devices.soft and Devices(map(str, names), soft=True).candidates(group)
        advice = "soft placement would choose another device" if would_give else ""
        refusal = self._with_chain(facts, culprits or [Demand(op, group)], (), advice)
        refusal.details += () if matching else (f"  note: the devices are {listed}",)
        return refusal

    def _refusal(self, culprits: list[Demand], field: str, pending: Sequence[Link] = ()) -> RefusalError:
        return self._with_chain([self._fact(demand, field) for demand in culprits], culprits, pending)

    def _with_chain(
        self, facts: list[str], culprits: list[Demand], pending: Sequence[Link], advice: str = ""
    ) -> RefusalError:
        reached = self._tree(culprits[0].op, pending)
        chain: dict[Link, None] = {}
        for op, *_ in culprits[1:]:
            path = []
            while link := reached[op]:
                path.append(link)
                op = link.source if link.user is op else link.user
            chain.update(dict.fromkeys(reversed(path)))
        notes = [f"{link.user.label} {link.reason} {link.source.label}" for link in chain]
        if len(notes) > _LONGEST_CHAIN:
            half = _LONGEST_CHAIN // 2
            notes[half:-half] = [f"... {counted(len(notes) - 2 * half, 'more link')} ..."]
        cause = " and ".join(facts[:-1]) + (", but " if facts[1:] else "") + facts[-1]
        cause += ", and they must share a device" if chain else ""
        refusal = RefusalError(cause, culprits[0].op, self._function, help=advice)
        refusal.details = tuple(f"  note: {note}" for note in notes)
        return refusal

    def _fact(self, demand: Demand, field: str) -> str:
        op, constraint, reason = demand
        why = f" {reason}" if reason else ""
        if field == "kernels":
            kinds = " or ".join(kind for kind, _ in constraint.kernels)
            return f"{op.label if reason else described(op, self._traits)} runs only on a {kinds}{why}"
        verb = "asks for" if constraint.assigned == ANYWHERE else "is already on"
        return f"{op.label} {verb} {quote(str(constraint.requested))}{why}"

    def _against(self, op: Operation, other: Constraint, field: str) -> Demand:
        """The nearest demand in the node's group that still holds, and that clashes with `other` in that field."""
        group = self._groups.constraint(op)
        for demand in self._nearest_first(op):
            own = demand.constraint
            if field == "kernels":
                if not common_kernels(own.kernels, other.kernels):
                    return demand
                continue
            mine, ours, theirs = (getattr(constraint, field) for constraint in (own, group, other))
            holding = DeviceName._make(part if part == kept else None for part, kept in zip(mine, ours, strict=True))
            if (holding.task_only() if field == "requested" and self._devices.soft else holding).conflicts(theirs):
                return demand
        return Demand(op, group, "with its group")

    def _nearest_first(self, op: Operation) -> list[Demand]:
        rank = {member: index for index, member in enumerate(self._tree(op))}
        return sorted((one for one in self._groups.demands() if one.op in rank), key=lambda one: rank[one.op])

    def _tree(self, start: Operation, pending: Sequence[Link] = ()) -> dict[Operation, Link | None]:
        """The nodes of a group, breadth first, each with the link by which it is reached."""
        neighbours = defaultdict(list)
        for link in (*self._groups.links, *pending):
            neighbours[link.user].append((link.source, link))
            neighbours[link.source].append((link.user, link))
        reached: dict[Operation, Link | None] = {start: None}
        queue = [start]
        for op in queue:
            for neighbour, link in neighbours[op]:
                if neighbour not in reached:
                    reached[neighbour] = link
                    queue.append(neighbour)
        return reached
