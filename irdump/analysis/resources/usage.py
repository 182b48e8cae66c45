"""Who uses each stack, tensor array, variable or other resource, as a list for each."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import attrs

from irdump.analysis.resources.groups import GroupedUsage, ResourceSource, ResourceUser, UserGroup, with_included
from irdump.analysis.resources.ops import kind_of
from irdump.ir import Module

_Users: TypeAlias = tuple[ResourceUser, ...]
_RECENT_LISTS = 8


@attrs.frozen
class Resource:
    """A node that makes a resource, with its users in the order of the module."""

    function: str | None
    node: str
    op: str
    kind: str
    """`stack`, `tensor array`, `variable`, `table`, `queue`, `iterator` or `resource`."""
    users: Sequence[ResourceUser]
    """A tuple, unless very many resources share very many users. Then it acts as one, and is made when it is read."""


def resource_usage(module: Module, *, all_kinds: bool = False) -> list[Resource]:
    """The stacks and tensor arrays of a well-formed module, or with `all_kinds` every resource, and their users."""
    usage = GroupedUsage(module, all_kinds=all_kinds)
    return full_lists(usage, lazy=usage.is_too_repetitive())


def full_lists(usage: GroupedUsage, *, lazy: bool) -> list[Resource]:
    """Each resource with all its users, shared or not."""
    lists = _UserLists()
    return [
        resource_of(source, _LazyUsers(source, lists) if lazy and source.group.includes else lists.users(source))
        for source in usage.sources
    ]


def resource_of(source: ResourceSource, users: Sequence[ResourceUser]) -> Resource:
    return Resource(source.function, source.node, source.op, kind_of(source.op), users)


def _merged(groups: Iterable[UserGroup]) -> UserGroup:
    merged = UserGroup()
    for group in with_included(groups):
        merged.add(group.users.items())
    return merged


class _UserLists:
    """Makes full lists. It keeps only the latest, so that reading them all takes linear memory."""

    def __init__(self) -> None:
        self._shared: Callable[[frozenset[UserGroup]], UserGroup] = functools.lru_cache(_RECENT_LISTS)(_merged)
        self.users: Callable[[ResourceSource], _Users] = functools.lru_cache(_RECENT_LISTS)(self._users)

    def _users(self, source: ResourceSource) -> _Users:
        merged = UserGroup(dict(self._shared(frozenset(source.group.includes)).users))
        merged.add(source.group.users.items())
        merged.users.pop(source.position, None)
        return merged.in_order()

    def count(self, source: ResourceSource) -> int:
        """The length of its list, without making it."""
        own, shared = source.group.users, self._shared(frozenset(source.group.includes)).users
        uses_itself = source.position in own or source.position in shared
        return len(shared) + sum(position not in shared for position in own) - uses_itself


class _LazyUsers(Sequence[ResourceUser]):
    """Stands for the tuple of a resource that has shared users."""

    def __init__(self, source: ResourceSource, lists: _UserLists) -> None:
        self._source = source
        self._lists = lists

    def _tuple(self) -> _Users:
        return self._lists.users(self._source)

    @functools.cached_property
    def _length(self) -> int:
        return self._lists.count(self._source)

    def __len__(self) -> int:
        return self._length

    def __bool__(self) -> bool:
        return True  # Only a group that leads to users is ever included.

    def __getitem__(self, index: Any) -> Any:
        return self._tuple()[index]

    def __iter__(self) -> Iterator[ResourceUser]:
        return iter(self._tuple())

    def __eq__(self, other: object) -> bool:
        return self._tuple() == other

    def __hash__(self) -> int:
        return hash(self._tuple())

    def __add__(self, other: Sequence[ResourceUser]) -> _Users:
        return (*self, *other)

    def __radd__(self, other: Sequence[ResourceUser]) -> _Users:
        return (*other, *self)

    def __repr__(self) -> str:
        return repr(self._tuple())

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._tuple(),)
