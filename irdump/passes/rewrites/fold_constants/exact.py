"""Float arithmetic, for the operands on which every way to compute it gives the same bits.

TensorFlow's CPU kernels round +, -, *, / and the square root as IEEE 754 does. But they flush subnormal numbers to
zero, reduce in an order that depends on the vector width and the threads, and approximate the other functions, in one
way for whole vectors and in another for the elements left over. A function here raises ValueError if that could show.

The reductions work along the last axis, and also take integers, which wrap to the same result in any order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from irdump.ir.arrays import Array


def require(condition: Any) -> None:
    if not condition:
        raise ValueError("not folded")


def normal(values: Any) -> Array:
    """Refuses NaN, infinity, subnormal numbers, and the least normal one, to which a subnormal result may round."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        require((np.isfinite(array) & ((array == 0) | (abs(array) > np.finfo(array.dtype).tiny))).all())
    return array


def total(terms: Array) -> Any:
    """Takes floats if every partial sum is exact, or if there is only one addition to round."""
    if terms.dtype.kind == "f":
        limits, sizes = np.finfo(terms.dtype), abs(terms).astype(np.float64)
        # Each partial sum is a multiple of `step`, and no larger than `bound`.
        step = _lowest_bit(sizes).min(axis=-1, where=sizes != 0, initial=limits.max)
        bound = sizes.sum(axis=-1)
        is_exact = (bound / step < 2.0 ** (limits.nmant + 1)) & (step >= limits.tiny) & (bound <= limits.max)
        require((is_exact | (np.count_nonzero(terms, axis=-1) <= 2)).all())
        # Minus zeros add up to -0, unless the kernel starts from +0.
        require(not ((terms == 0) & np.signbit(terms)).all(axis=-1).any())
    return terms.sum(axis=-1, dtype=terms.dtype)


def mean(terms: Array) -> Any:
    count = terms.dtype.type(terms.shape[-1])
    require(int(count) == terms.shape[-1])
    return normal(total(terms)) / count


def product(factors: Array) -> Any:
    """Takes floats if every partial product is exact, or if there is only one multiplication to round."""
    if factors.dtype.kind == "f" and factors.shape[-1] > 2:
        limits, sizes = np.finfo(factors.dtype), np.where(factors == 0, 1, abs(factors)).astype(np.float64)
        odd_parts = sizes / _lowest_bit(sizes)
        require((odd_parts.prod(axis=-1) < 2.0 ** (limits.nmant + 1)).all())
        require((np.maximum(sizes, 1).prod(axis=-1) <= limits.max).all())
        require((np.minimum(sizes, 1).prod(axis=-1) >= limits.tiny).all())
    return factors.prod(axis=-1, dtype=factors.dtype)


def _lowest_bit(sizes: Array) -> Array:
    """The largest power of two of which each double is a whole multiple."""
    fractions, exponents = np.frexp(sizes)
    significands = np.ldexp(fractions, 53).astype(np.int64)
    return np.asarray(np.ldexp((significands & -significands).astype(np.float64), exponents - 53))


def greatest(values: Array) -> Any:
    return _without_a_tie_of_zeros(values, values.max(axis=-1))


def least(values: Array) -> Any:
    return _without_a_tie_of_zeros(values, values.min(axis=-1))


def _without_a_tie_of_zeros(values: Array, extreme: Any) -> Any:
    """Of +0 and -0, a kernel may pick either."""
    winner = np.expand_dims(extreme, -1)
    require(not ((values == winner) & (np.signbit(values) != np.signbit(winner))).any())
    return extreme


def power(base: Array, exponent: Array) -> Any:
    """Of floats, only the whole powers of a power of two: the vector kernel has 15 squared as 224.99998."""
    if base.dtype.kind != "f":
        return np.power(base, exponent)
    fraction, shift = np.frexp(base)
    require((fraction == 0.5).all() and ((exponent >= 0) & (exponent <= 1024) & (exponent % 1 == 0)).all())
    return np.ldexp(base.dtype.type(1), (shift - 1) * exponent.astype(np.int32))


def to_half(x: Array) -> Array:
    """A kernel may go by way of float, and so round twice."""
    result = x.astype(np.float16)
    require((result == x.astype(np.float32).astype(np.float16)).all())
    return result


def of_one_element(function: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """For an op that divides on a single element, but refines the processor's own estimate on a vector."""

    def compute(x: Array) -> Any:
        require(x.size <= 1)
        return function(x)

    return compute


def only_at(argument: int, result: int) -> Callable[[Array], Array]:
    """An approximated function, at the one point where its value is exact."""

    def compute(x: Array) -> Array:
        require(((x == argument) & ~np.signbit(x)).all())
        return np.full_like(x, result)

    return compute
