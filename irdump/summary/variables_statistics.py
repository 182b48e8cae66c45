"""The range, the mean and the odd values of a tensor, worked out block by block."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from irdump.ir.arrays import Array

_SCALE = 2**64


@attrs.frozen
class Statistics:
    """The first three are over the finite elements, and None if there is none. A complex number counts by magnitude."""

    min: float | None
    max: float | None
    mean: float | None
    zero_count: int
    nan_count: int
    infinity_count: int


def statistics_of(blocks: Iterable[Array]) -> Statistics:
    import numpy as np

    extremes = []
    total = Fraction()
    count = zeros = nans = infinities = 0
    for block in blocks:
        with np.errstate(all="ignore"):
            values = block.astype(np.uint8) if block.dtype == bool else block
            is_finite = np.isfinite(values)
            if not is_finite.all():
                is_nan = np.isnan(values)
                nans += int(np.count_nonzero(is_nan))
                infinities += int(np.count_nonzero(~is_finite & ~is_nan))
                values = values[is_finite]
            if values.dtype.kind == "c":
                values = np.minimum(np.abs(values.astype(np.complex128)), np.finfo(np.float64).max)
            if not len(values):
                continue
            count += len(values)
            zeros += len(values) - int(np.count_nonzero(values))
            extremes += [values.min().item(), values.max().item()]
            subtotal = values.sum(dtype=np.float64)
            # Doubles can have a mean although their sum overflows.
            total += Fraction(subtotal) if np.isfinite(subtotal) else Fraction((values / float(_SCALE)).sum()) * _SCALE
    if not count:
        return Statistics(None, None, None, zeros, nans, infinities)
    least, greatest = min(extremes), max(extremes)
    return Statistics(least, greatest, float(min(max(total / count, least), greatest)), zeros, nans, infinities)
