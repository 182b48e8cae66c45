"""Counts the elements in which two constants differ, without expanding a splat."""

from __future__ import annotations

import numpy as np

from irdump.compare.differences.changes import Elements
from irdump.ir import Tensor
from irdump.ir.arrays import Array, stored_array

_BLOCK = 1 << 18
"""Elements at a time, so that the temporaries stay small beside the weights."""


def _bit_patterns(tensor: Tensor) -> Array:
    size = tensor.dtype.size
    if not size:
        return np.array(tensor.strings, dtype=object)
    return np.frombuffer(tensor.data, f"<u{size}" if size <= 8 else f"V{size}")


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


def compare_elements(old: Tensor, new: Tensor) -> Elements:
    """Of two tensors of one type and shape, neither elided. Elements differ if their bits do."""
    bits = _bit_patterns(old), _bit_patterns(new)
    is_numeric = old.dtype.kind in ("int", "uint", "float", "complex", "quantized") and not old.dtype.is_ref
    numbers = (stored_array(old), stored_array(new)) if is_numeric else ()
    stored = max(map(len, bits))
    differing, gaps = 0, []
    for start in range(0, stored, _BLOCK):
        end = min(start + _BLOCK, stored)
        differs = _block(bits[0], start, end) != _block(bits[1], start, end)
        differing += int(np.count_nonzero(differs))
        if end == stored and differs[-1]:
            differing += old.count - stored
        if numbers:
            gaps.append(_largest_gap(*(_block(side, start, end)[differs] for side in numbers)))
    return Elements(differing, old.count, max((gap for gap in gaps if gap is not None), default=None))
