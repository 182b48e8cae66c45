"""Compares one output of two runs."""

from __future__ import annotations

from typing import Any, NamedTuple

import attrs
import numpy as np

from irdump.ir.arrays import Array


class Output(NamedTuple):
    """A fetched tensor. A type that numpy lacks comes widened, so its name is kept beside it."""

    dtype: str
    values: Array


@attrs.frozen
class Element:
    """The same place in both outputs."""

    index: tuple[int, ...]
    first: Any
    second: Any


@attrs.frozen
class OutputComparison:
    """How one output differs between the two runs, if it does."""

    name: str
    dtypes: tuple[str, str]
    shapes: tuple[tuple[int, ...], tuple[int, ...]]
    differing: int = 0
    """How many elements differ by more than is allowed."""
    worst: Element | None = None
    """The element that differs most."""
    largest_difference: float | None = None
    """The largest absolute difference between finite elements."""
    is_all_nan: bool = False

    @property
    def matches(self) -> bool:
        return self.dtypes[0] == self.dtypes[1] and self.shapes[0] == self.shapes[1] and not self.differing


def compare(name: str, first: Output, second: Output, tolerance: float) -> OutputComparison:
    """Floats may differ by `tolerance`, times the first's magnitude where that is over 1; all else must be equal.

    A NaN matches only a NaN, and an infinity only itself.
    """
    result = OutputComparison(name, (first.dtype, second.dtype), (first.values.shape, second.values.shape))
    if not result.matches or not first.values.size:
        return result
    left, right = first.values.ravel(), second.values.ravel()
    if left.dtype.kind in "fc":
        wide = np.result_type(left.dtype, np.float64)
        with np.errstate(all="ignore"):
            distance = np.abs(left.astype(wide) - right)
            error = distance / np.maximum(1, np.abs(left.astype(wide)))
        is_finite = np.isfinite(left) & np.isfinite(right)
        is_same = (left == right) | (np.isnan(left) & np.isnan(right))
        error = np.where(is_finite, error, np.where(is_same, 0, np.inf))
        is_off = error > tolerance
        largest = float(distance[is_finite].max()) if is_finite.any() else None
        result = attrs.evolve(result, largest_difference=largest, is_all_nan=bool(np.isnan(left).all()))
    else:
        error = is_off = left != right
        if left.dtype.kind in "iu":  # Exact as an unsigned number, even where the subtraction wraps.
            error = (np.maximum(left, right) - np.minimum(left, right)).view(f"u{left.dtype.itemsize}")
    if not is_off.any():
        return result
    position = int(error.argmax())
    index = tuple(map(int, np.unravel_index(position, first.values.shape)))
    return attrs.evolve(result, differing=int(is_off.sum()), worst=Element(index, left[position], right[position]))
