"""Reads many serialised NodeDefs at once, as one list for each field.

Asking protobuf for each field of each node costs twice as much. Here the nodes are joined into one message in which
every field repeats, with a mark in every field between one node and the next, and each field is then cut at its marks.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from irdump.protos.messages import raw_class

_Text = TypeVar("_Text", str, bytes)

_BATCH_BYTES = 1 << 17
"""Enough to spread the cost of a batch, and little enough to stay in the processor's cache."""
_MARK, _BYTES_MARK = "\0", b"\0"


class NodeColumns(NamedTuple):
    """Each list has one item a node."""

    names: list[str]
    op_types: list[str]
    inputs: list[tuple[str, ...]]
    devices: list[str]
    entries: list[tuple[bytes, ...]]
    """The serialised entries of `attr`."""
    debug_info: list[bytes]
    full_types: list[tuple[bytes, ...]]
    """The parts of `experimental_type`, of which an absent one has none."""


class _AmbiguousMarkError(Exception):
    """A node has the mark as one of its own values."""


def read_nodes(nodes: Iterable[bytes]) -> Iterator[NodeColumns]:
    """The nodes in order, a batch at a time. Each must be a whole message, as `sample` checks."""
    for batch in _batches(nodes):
        try:
            yield _read_batch(batch)
        except _AmbiguousMarkError:
            yield from (_read_batch([node]) for node in batch)


def _batches(nodes: Iterable[bytes]) -> Iterator[list[bytes]]:
    """A large node is alone in its batch, which spares copying it."""
    batch: list[bytes] = []
    size = 0
    for node in nodes:
        size += len(node)
        if size > _BATCH_BYTES and batch:
            yield batch
            batch, size = [], len(node)
        batch.append(node)
    if batch:
        yield batch


@functools.cache
def _marks() -> bytes:
    columns = raw_class("NodeColumns")
    marks = {one.name: [_MARK if one.type == one.TYPE_STRING else _BYTES_MARK] for one in columns.DESCRIPTOR.fields}
    data: bytes = columns(**marks).SerializeToString()
    return data


def _read_batch(nodes: list[bytes]) -> NodeColumns:
    columns, count = raw_class("NodeColumns").FromString(_marks().join(nodes)), len(nodes)
    return NodeColumns(
        _last_values(columns.name, _MARK, count),
        _last_values(columns.op, _MARK, count),
        _groups(columns.input, _MARK, count),
        _last_values(columns.device, _MARK, count),
        _groups(columns.attr, _BYTES_MARK, count),
        _last_values(columns.experimental_debug_info, _BYTES_MARK, count),
        _groups(columns.experimental_type, _BYTES_MARK, count),
    )


def _groups(column: Sequence[_Text], mark: _Text, count: int) -> list[tuple[_Text, ...]]:
    """The values that each of `count` nodes has in a repeated field."""
    if len(column) == count - 1:
        return [()] * count
    if count == 1:
        return [tuple(column[:])]
    groups: list[tuple[_Text, ...]] = []
    group: list[_Text] = []
    for value in column[:]:
        if value == mark:
            groups.append(tuple(group))
            group = []
        else:
            group.append(value)
    groups.append(tuple(group))
    if len(groups) != count:
        raise _AmbiguousMarkError
    return groups


def _last_values(column: Sequence[_Text], mark: _Text, count: int) -> list[_Text]:
    """The value that each of `count` nodes has in a singular field: its last, or else an empty one."""
    empty = mark[:0]
    if len(column) == count - 1:
        return [empty] * count
    values = column[:]
    if len(values) == 2 * count - 1 and mark not in (own := list(values[::2])):
        return own
    return [group[-1] if group else empty for group in _groups(values, mark, count)]
