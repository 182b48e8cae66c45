"""Shapes as tuples of sizes, with None for an unknown rank. An unknown size is -1 in a proto and None elsewhere."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.ir.types import Dims, dims_text

MAX_RANK = 254
"""TensorFlow's limit."""
_DIM_LIMIT = 2**63


def known_dims(dims: Iterable[int | None] | None) -> Dims | None:
    """With None for each size that TensorFlow takes for unknown or could not hold."""
    if dims is None:
        return None
    sizes = tuple([size if type(size) is int and 0 <= size < _DIM_LIMIT else None for size in dims])
    return sizes if len(sizes) <= MAX_RANK else None


def proto_dims(dims: Iterable[int | None] | None) -> Dims | None:
    """With -1 for each None, as a GraphDef holds them."""
    if dims is None:
        return None
    return tuple([-1 if size is None else size for size in dims])


def fixed_dims(dims: Dims | None) -> tuple[int, ...] | None:
    """The sizes, if all are known."""
    sizes = tuple([size for size in dims or () if size is not None and size >= 0])
    return sizes if sizes == dims else None


def compatible(first: Dims | None, second: Dims | None) -> bool:
    """Whether one tensor could have both shapes. Only None counts as unknown."""
    if first is None or second is None or first == second:
        return True
    return len(first) == len(second) and all(
        a == b or a is None or b is None for a, b in zip(first, second, strict=True)
    )


def merge_dims(first: Dims | None, second: Dims | None) -> Dims | None:
    """All that either knows. Where they are not compatible, the first counts."""
    if first is None:
        return second
    if second is None or None not in first or not compatible(first, second):
        return first
    return tuple([b if a is None else a for a, b in zip(first, second, strict=True)])


def shape_text(dims: Dims | None, unknown: str = "unknown") -> str:
    """For a message: `2x?`, `scalar`, or the words for an `unknown` rank."""
    return unknown if dims is None else dims_text(dims) or "scalar"
