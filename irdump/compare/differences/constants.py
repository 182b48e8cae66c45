"""Counts the elements in which two tensors differ, without expanding a splat."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from irdump.compare.differences.changes import Elements
from irdump.ir import Tensor
from irdump.ir.arrays import Array, stored_array

_BLOCK = 1 << 18
"""Elements at a time, so that the temporaries stay small beside the weights."""


def _stored(tensor: Tensor) -> Array:
    """Numbers where numpy has their type, and else opaque elements."""
    dtype = tensor.dtype
    if dtype.kind in ("int", "uint", "float", "complex", "quantized") and not dtype.is_ref:
        return stored_array(tensor)
    return np.frombuffer(tensor.data, f"V{dtype.size}") if dtype.size else np.array(tensor.strings, dtype=object)


def _bits(elements: Array) -> Array:
    return elements.view(f"u{elements.itemsize}" if elements.itemsize <= 8 else f"V{elements.itemsize}")


def _block(stored: Array, start: int, end: int) -> Array:
    """The last stored element repeats."""
    return stored[start:end] if end <= len(stored) else stored.take(np.arange(start, end), mode="clip")


def _largest_gap(old: Array, new: Array) -> float | None:
    if old.dtype.kind in "iu":  # Exact where floats are not, and unsigned so that it cannot overflow.
        gaps = np.maximum(old, new).astype(np.uint64) - np.minimum(old, new).astype(np.uint64)
    else:
        with np.errstate(all="ignore"):
            gaps = np.abs(old.astype(np.result_type(old, np.float64)) - new)
        gaps = gaps[np.isfinite(gaps)]
    return float(gaps.max()) if len(gaps) else None


def _compare_block(old: Array, new: Array) -> Elements:
    if old.dtype == object:
        return Elements(int(np.count_nonzero(old != new)), len(old))
    differs = _bits(old) != _bits(new)
    gap = _largest_gap(old[differs], new[differs]) if old.dtype.kind in "iufc" else None
    return Elements(int(np.count_nonzero(differs)), len(old), gap)


def compare_blocks(blocks: Iterable[tuple[Array, Array]]) -> Elements:
    """Of two tensors, given as flat pieces that are alike in type and length. Elements differ if their bits do."""
    parts = [
        _compare_block(old[start : start + _BLOCK], new[start : start + _BLOCK])
        for old, new in blocks
        for start in range(0, len(old), _BLOCK)
    ]
    gaps = (part.largest_difference for part in parts if part.largest_difference is not None)
    return Elements(sum(part.differing for part in parts), sum(part.total for part in parts), max(gaps, default=None))


def compare_elements(old: Tensor, new: Tensor) -> Elements:
    """Of two constants of one type and shape, neither elided."""
    first, second = _stored(old), _stored(new)
    stored = max(len(first), len(second))
    spans = ((start, min(start + _BLOCK, stored)) for start in range(0, stored, _BLOCK))
    found = compare_blocks((_block(first, *span), _block(second, *span)) for span in spans)
    in_tail = compare_blocks([(first[-1:], second[-1:])]).differing * (old.count - stored)
    return Elements(found.differing + in_tail, old.count, found.largest_difference)
