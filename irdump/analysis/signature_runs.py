"""Many runs of one graph, such as a model's signatures, in about the time that one run of all their nodes takes.

A set of runs is a bit set. Each node gets the set of the runs that need it, and is then looked at once for all of them.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from irdump.analysis.bit_sets import has_member, members_of
from irdump.analysis.running import Runs
from irdump.ir import Operation, Value
from irdump.tfg import dialect


class Request(NamedTuple):
    """What a client asks of a session. No value is in both sets."""

    fetched: Set[Value]
    fed: Set[Value]


class SignatureRuns:
    """What each of the `requests` needs, reads and fills. They are known by their positions."""

    def __init__(self, runs: Runs, requests: list[Request]) -> None:
        self._needing: dict[Operation, int] = defaultdict(int)
        self._feeding: dict[Value, int] = defaultdict(int)
        self._reading: dict[Operation, int] = defaultdict(int)
        self._surely_reading: dict[Operation, int] = defaultdict(int)
        self._filling: dict[Operation, int] = defaultdict(int)
        # A node does the same in all runs, unless their feeds hide different things from it.
        groups: dict[frozenset[Value], dict[int, Request]] = defaultdict(dict)
        for position, request in enumerate(requests):
            groups[frozenset(value for value in request.fed if not _is_plain_input(value.op))][position] = request
            for value in request.fed:
                self._feeding[value] |= 1 << position
        for group in groups.values():
            self._follow(runs, group)

    @property
    def operations(self) -> Set[Operation]:
        """The nodes of the graph that any run needs."""
        return self._needing.keys()

    @property
    def read(self) -> list[Operation]:
        """The storage that any run reads, with that of the earlier runs first."""
        return sorted(self._reading, key=lambda source: next(members_of(self._reading[source])))

    @property
    def filled(self) -> Set[Operation]:
        """The storage that any run gives a value."""
        return self._filling.keys()

    def needs(self, position: int, op: Operation) -> bool:
        return has_member(self._needing.get(op, 0), position)

    def fills(self, position: int, source: Operation) -> bool:
        return has_member(self._filling.get(source, 0), position)

    def lacking(self, placeholder: Operation) -> Iterator[int]:
        """The runs that need it and do not feed it."""
        return members_of(self._needing.get(placeholder, 0) & ~self._feeding.get(Value(placeholder), 0))

    def readers(self, source: Operation) -> dict[int, bool]:
        """The runs that read it, each with whether it does so whatever the inputs."""
        surely = self._surely_reading.get(source, 0)
        return {position: has_member(surely, position) for position in members_of(self._reading.get(source, 0))}

    def _follow(self, runs: Runs, requests: Mapping[int, Request]) -> None:
        needing = self._needed_by_each(requests, runs.ranks)
        for op, members in needing.items():
            self._needing[op] |= members
        for members, run in runs.of_parts(needing).items():
            for source, is_certain in run.reads.items():
                self._note_read(source, members, is_certain)
            for source in *run.fills, *run.assignments:
                self._filling[source] |= members
        for position, request in requests.items():
            for value in sorted(request.fetched, key=lambda value: runs.ranks[value.op]):
                if variable := _variable_behind(value, request.fed):  # To fetch a ref is to read it.
                    self._note_read(variable, 1 << position, True)

    def _note_read(self, source: Operation, members: int, is_certain: bool) -> None:
        self._reading[source] |= members
        if is_certain:
            self._surely_reading[source] |= members

    def _needed_by_each(self, requests: Mapping[int, Request], ranks: Mapping[Operation, int]) -> dict[Operation, int]:
        """Users go before their inputs, so only a node in a v1 loop is taken up again."""
        needing: dict[Operation, int] = {}
        waiting: dict[int, Operation] = {}
        worklist: list[int] = []

        def add(op: Operation, members: int) -> None:
            known = needing.get(op, 0)
            if members & ~known:
                needing[op] = known | members
                if ranks[op] not in waiting:
                    waiting[ranks[op]] = op
                    heapq.heappush(worklist, -ranks[op])

        for position, request in requests.items():
            for value in request.fetched:
                add(value.op, 1 << position)
        while worklist:
            op = waiting.pop(-heapq.heappop(worklist))
            for value in op.inputs:
                add(value.op, needing[op] & ~self._feeding.get(value, 0))
            for source in op.controls:
                add(source, needing[op])
        return needing


def _is_plain_input(op: Operation) -> bool:
    """Whether it is a placeholder with nothing but constants behind it."""
    is_over_constants = all(source.op_type == "Const" and not source.controls for source in op.sources())
    return op.op_type in dialect.INPUT_OPS and is_over_constants


def _variable_behind(value: Value, fed: Set[Value]) -> Operation | None:
    """The ref variable that the value is."""
    while value not in fed and value.op.op_type == "RefIdentity":
        value = value.op.inputs[0]
    return value.op if value not in fed and value.op.op_type in ("Variable", "VariableV2") else None
