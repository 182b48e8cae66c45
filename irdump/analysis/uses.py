"""Who uses what. The IR stores no use lists, so these are computed, and go stale when it is edited."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from irdump.analysis.order import topological_order
from irdump.analysis.traversal import reachable
from irdump.ir import Operation, Region, Value


class Use(NamedTuple):
    """`user.inputs[position]`."""

    user: Operation
    position: int


class Uses:
    """The uses within a region, by its terminator and its nested regions too."""

    def __init__(self, region: Region) -> None:
        self._data: dict[Value, list[Use]] = defaultdict(list)
        self._control: dict[Operation, list[Operation]] = defaultdict(list)
        for op in region.walk():
            for position, value in enumerate(op.inputs):
                self._data[value].append(Use(op, position))
            for source in op.controls:
                self._control[source].append(op)

    def of_value(self, value: Value) -> Sequence[Use]:
        return self._data.get(value, ())

    def of_control(self, op: Operation) -> Sequence[Operation]:
        return self._control.get(op, ())

    def users(self, op: Operation) -> list[Operation]:
        """Those that use any of its results or wait for it, each once."""
        data_users = [use.user for value in op.results for use in self.of_value(value)]
        return list(dict.fromkeys([*data_users, *self.of_control(op)]))


def needed_by(roots: Iterable[Operation], fed: Container[Value] = ()) -> set[Operation]:
    """The roots, and all that they depend on through data and control edges, but for what gives only `fed` values."""
    needed = set(roots)
    pending = list(needed)
    while pending:
        op = pending.pop()
        for source in (*(value.op for value in op.inputs if value not in fed), *op.controls):
            if source not in needed:
                needed.add(source)
                pending.append(source)
    return needed


def needed_through_regions(roots: Iterable[Operation], fed: Container[Operation] = ()) -> set[Operation]:
    """As `needed_by`, and with what the regions of a needed node use. A `fed` node needs nothing."""

    def sources(op: Operation) -> list[Operation]:
        inner = [source for region in op.regions for nested in region.walk() for source in nested.sources()]
        return [] if op in fed else op.sources() + inner

    return set(reachable(roots, sources))


def depending_on(roots: Iterable[Operation], region: Region) -> set[Operation]:
    """The roots, and the operations of the region that cannot run unless one of them does."""
    found = set(roots)
    for op in topological_order(region) if found else ():
        if not found.isdisjoint(op.sources()):
            found.add(op)
    return found


def unread(region: Region) -> list[Operation]:
    """The operations none of whose results is an input."""
    read = {value.op for op in region.walk() for value in op.inputs}
    return [op for op in region if op not in read]
