"""The sets of nodes that must share a device, with the reason for each link."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import NamedTuple

from irdump.ir import Operation
from irdump.passes.rewrites.place.constraints import Constraint


class Link(NamedTuple):
    """Read as a sentence: `user` `reason` `source`."""

    user: Operation
    reason: str
    source: Operation


class Demand(NamedTuple):
    """What one node adds to its group's constraint."""

    op: Operation
    constraint: Constraint
    reason: str = ""
    """Set if that is not plain from the node's own op and device."""


class Groups:
    """A union-find structure. Each group's constraint is kept at its root."""

    def __init__(self, own: dict[Operation, Constraint], *, soft: bool) -> None:
        self.links: list[Link] = []
        """One for each union, so they form a tree in each group."""
        self._own = own
        self._limits: list[Demand] = []
        self._constraints = dict(own)
        self._parents: dict[Operation, Operation] = {}
        self._merged = functools.cache(lambda a, b: None if a.clash(b, soft=soft) else a.merge(b))

    def root(self, op: Operation) -> Operation:
        parents = self._parents
        while op in parents:
            parents[op] = parents.get(parents[op], parents[op])  # Path halving.
            op = parents[op]
        return op

    def constraint(self, op: Operation) -> Constraint:
        return self._constraints[self.root(op)]

    def demands(self) -> Iterable[Demand]:
        return [*(Demand(op, constraint) for op, constraint in self._own.items()), *self._limits]

    def join(self, link: Link, *, source_wins: bool = False) -> bool:
        """False, with nothing changed, if the two groups clash."""
        user, source = self.root(link.user), self.root(link.source)
        if user is source:
            return True
        ours, theirs = self._constraints[user], self._constraints[source]
        merged = self._merged(theirs, ours.following(theirs) if source_wins else ours)
        if merged:
            self._parents[user], self._constraints[source] = source, merged
            self.links.append(link)
        return merged is not None

    def limit(self, demand: Demand) -> bool:
        """False, with nothing changed, if the demand clashes with its node's group."""
        root = self.root(demand.op)
        merged = self._merged(self._constraints[root], demand.constraint)
        if merged:
            self._constraints[root] = merged
            self._limits.append(demand)
        return merged is not None
