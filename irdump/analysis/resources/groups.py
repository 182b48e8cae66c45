"""The users of all resources in linear space: those that several resources share are held once, in groups."""

from __future__ import annotations

import typing
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import attrs

from irdump.analysis.resources.flow import HandleFlow
from irdump.analysis.resources.ops import Access
from irdump.analysis.traversal import reachable
from irdump.ir import Module, Operation
from irdump.tfg.outlining import without_regions

MOST_REPEATS = 100_000
"""How many entries the resources' full lists may repeat, before what they share is left in groups."""

_STRENGTH = {access: rank for rank, access in enumerate(typing.get_args(Access))}
_SEVERAL = -1


@attrs.frozen
class ResourceUser:
    """A node that gets a resource's handle. `function` is None in the graph."""

    function: str | None
    node: str
    op: str
    access: Access
    """`write` if it may change the resource, `read`, `pass` if it hands the handle on, or `unknown`."""


@attrs.define(eq=False)
class UserGroup:
    """Some users, and the groups whose users count too. Groups may include each other."""

    users: dict[int, ResourceUser] = attrs.Factory(dict)
    """By their position in the module."""
    includes: dict[UserGroup, None] = attrs.field(factory=dict, repr=False)

    def add(self, users: Iterable[tuple[int, ResourceUser]]) -> None:
        """A node that gets a handle twice counts with the most that it does."""
        for position, user in users:
            if position not in self.users or _STRENGTH[user.access] > _STRENGTH[self.users[position].access]:
                self.users[position] = user

    def in_order(self) -> tuple[ResourceUser, ...]:
        return tuple([self.users[position] for position in sorted(self.users)])

    @property
    def size(self) -> int:
        return len(self.users) + len(self.includes)


@attrs.frozen(eq=False)
class ResourceSource:
    """A node that makes a resource."""

    function: str | None
    node: str
    op: str
    position: int
    group: UserGroup
    """The users that no other resource has, and the shared groups."""


def with_included(groups: Iterable[UserGroup]) -> list[UserGroup]:
    """The groups, and all that they include at any depth."""
    return reachable(groups, lambda group: group.includes)


class GroupedUsage:
    """The stacks and tensor arrays of a well-formed module, or with `all_kinds` every resource."""

    def __init__(self, module: Module, *, all_kinds: bool) -> None:
        flow = HandleFlow(without_regions(module), all_kinds=all_kinds)
        groups = _groups_by_vertex(flow)
        self.sources = [
            ResourceSource(*_label(flow, op), flow.places[op][0], groups[vertex])
            for vertex, (op, _) in enumerate(flow.sources)
        ]
        self.shared = with_included(group for source in self.sources for group in source.group.includes)

    def is_too_repetitive(self) -> bool:
        """Whether to list each resource's users in full would repeat more than `MOST_REPEATS` entries of groups."""
        repeats = -sum(group.size for group in self.shared)
        for source in self.sources:
            repeats += sum(group.size for group in with_included(source.group.includes))
            if repeats > MOST_REPEATS:
                return True
        return False

    def sources_with(self, is_meant: Callable[[ResourceUser], bool]) -> set[ResourceSource]:
        """Those that have such a user."""
        groups = [*(source.group for source in self.sources), *self.shared]
        including: dict[UserGroup, list[UserGroup]] = defaultdict(list)
        for group in groups:
            for included in group.includes:
                including[included].append(group)
        holding = [group for group in groups if any(map(is_meant, group.users.values()))]
        found = set(reachable(holding, including.__getitem__))
        return {source for source in self.sources if source.group in found}


def _label(flow: HandleFlow, op: Operation) -> tuple[str | None, str, str]:
    function = flow.places[op][1]
    return function.name if function else None, op.name, op.op_type


def _groups_by_vertex(flow: HandleFlow) -> dict[int, UserGroup]:
    """A source's group has the vertices that it alone reaches. A shared group starts wherever paths meet."""
    predecessors: dict[int, set[int]] = defaultdict(set)
    for vertex, successors in enumerate(flow.successors):
        for successor in successors:
            predecessors[successor].add(vertex)
    leading_to_users = set(reachable(flow.users, predecessors.__getitem__))
    owners = _owners(flow.successors, len(flow.sources))
    groups = {vertex: UserGroup() for vertex in range(len(flow.sources))}
    for vertex, successor in _edges_breadth_first(flow.successors, groups):
        if successor in leading_to_users:
            if successor not in groups:
                paths_meet = owners[successor] == _SEVERAL and len(predecessors[successor]) > 1
                groups[successor] = UserGroup() if paths_meet else groups[vertex]
            if groups[successor] is not groups[vertex]:
                groups[vertex].includes[groups[successor]] = None
    for vertex, users in flow.users.items():
        groups[vertex].add((flow.places[op][0], ResourceUser(*_label(flow, op), access)) for op, access in users)
    return groups


def _edges_breadth_first(successors: Sequence[Sequence[int]], roots: Iterable[int]) -> Iterator[tuple[int, int]]:
    return ((tail, head) for tail in reachable(roots, successors.__getitem__) for head in successors[tail])


def _owners(successors: Sequence[Sequence[int]], source_count: int) -> Mapping[int, int]:
    """For each vertex, the one source that reaches it, or `_SEVERAL`. None changes more than twice."""
    owners = {vertex: vertex for vertex in range(source_count)}
    changed = list(owners)
    for vertex in changed:
        for successor in successors[vertex]:
            if owners.get(successor) not in (owners[vertex], _SEVERAL):
                owners[successor] = _SEVERAL if successor in owners else owners[vertex]
                changed.append(successor)
    return owners
