"""The slices in which a partitioned or sharded variable is stored: their keys and their geometry."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from irdump.ir.attributes import string_to_bytes

Extents: TypeAlias = Sequence[tuple[int, int] | None]
"""A start and a length for each axis, or None for all of it."""
Box: TypeAlias = tuple[range, ...]
"""The indices along each axis."""

MAX_SIDE_BY_SIDE = 256
"""The limit on slices that share an index of the most divided axis. It keeps the search for overlaps linear."""

RESLICEABLE = frozenset(
    {"float", "double", "bfloat16", "complex64", "complex128", "bool", "qint8", "quint8", "qint32"}
    | {"int4", "uint4", "int8", "uint8", "int16", "int32", "int64"}
)
"""The types whose slices TensorFlow can join and cut. Of any other, it restores only a slice just as it is stored."""

_SPEC = re.compile(r"((?:[0-9]{1,18} )+)((?:-|[0-9]{1,18},[0-9]{1,18})(?::(?:-|[0-9]{1,18},[0-9]{1,18}))*)")


def parse_spec(spec: str) -> tuple[tuple[int, ...] | None, Extents]:
    """The whole shape and the extents in a restore op's `6 4 0,3:-`. The shape is None if the spec is malformed."""
    found = _SPEC.fullmatch(spec)
    if not found:
        return None, []
    shape = tuple(map(int, found[1].split()))
    pairs = [part.split(",") for part in found[2].split(":")]
    extents = [None if pair == ["-"] else (int(pair[0]), int(pair[1])) for pair in pairs]
    is_sound = len(shape) == len(extents) and all(length for _, length in filter(None, extents))
    return shape if is_sound else None, extents


def _unsigned(value: int) -> bytes:
    length = (value.bit_length() + 7) // 8
    return bytes([length]) + value.to_bytes(length)


def _signed(value: int) -> bytes:
    """Two's complement, with a leading bit flipped for each byte of its length."""
    length = max(value, ~value).bit_length() // 7 + 1
    return (value % (1 << 8 * length) ^ ((1 << length) - 1) << 7 * length).to_bytes(length)


def slice_key(key: str, extents: Extents) -> bytes:
    """The key of a slice's own entry, in TensorFlow's order-preserving code."""
    escaped = b"\0\xff".join(run.replace(b"\xff", b"\xff\0") for run in string_to_bytes(key).split(b"\0"))
    numbers = [_signed(number) for extent in extents for number in extent or (0, -1)]
    return b"".join([_unsigned(0), escaped, b"\0\1", _unsigned(len(extents)), *numbers])


def is_slice_key(key: bytes) -> bool:
    return key.startswith(b"\0") and b"\0\1" in key


def whole(shape: Sequence[int]) -> Box:
    return tuple([range(size) for size in shape])


def box_of(extents: Extents, shape: Sequence[int]) -> Box | None:
    """None if the extents do not lie within the shape."""
    if len(extents) != len(shape):
        return None
    spans = [extent or (0, size) for extent, size in zip(extents, shape, strict=True)]
    box = tuple([range(start, start + length) for start, length in spans])
    return box if all(0 <= axis.start <= axis.stop <= size for axis, size in zip(box, shape, strict=True)) else None


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(map(len, box))


def volume(box: Box) -> int:
    return math.prod(map(len, box))


def intersection(first: Box, second: Box) -> Box:
    return tuple([range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)])


def fill(boxes: Iterable[Box], wanted: Box) -> bool:
    """Whether boxes that do not overlap hold all of `wanted`."""
    return sum(volume(intersection(box, wanted)) for box in boxes) == volume(wanted)


def why_not_disjoint(boxes: Sequence[Box]) -> str:
    """Why the boxes cannot be the slices of one tensor, or ""."""
    boxes = [box for box in boxes if volume(box)]
    if len(boxes) < 2:
        return ""
    if not boxes[0]:
        return "its slices overlap"
    axis = max(range(len(boxes[0])), key=lambda axis: len({box[axis].start for box in boxes}))
    neighbours: list[Box] = []
    for box in sorted(boxes, key=lambda box: box[axis].start):
        neighbours = [other for other in neighbours if other[axis].stop > box[axis].start]
        if any(volume(intersection(box, other)) for other in neighbours):
            return "its slices overlap"
        neighbours.append(box)
        if len(neighbours) > MAX_SIDE_BY_SIDE:
            return f"over {MAX_SIDE_BY_SIDE} of its slices lie side by side, which is the limit"
    return ""
