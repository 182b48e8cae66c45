"""TensorFlow's arithmetic on single elements, for the small tensors from which shapes are computed.

Python's doubles round a single operation on floats to the same result as TensorFlow. Where the two could differ, the
element is None.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from irdump.ir import DType, Float
from irdump.ir.types import FLOAT32, FLOAT64

_LEAST_NORMAL = {FLOAT32: 2.0**-126, FLOAT64: 2.0**-1022}
_EXACT_IN_DOUBLE = 2**53
"""A double holds every whole number up to this."""


def tracked_float(value: float, dtype: DType) -> float | None:
    """None for NaN, infinity, a subnormal number, which kernels flush to zero, and -0, which compares equal to 0."""
    if value == 0:
        return value if math.copysign(1, value) > 0 else None
    return value if _LEAST_NORMAL[dtype] < abs(value) < math.inf else None


def converted(value: Any, dtype: DType) -> Any:
    """As an element of this type. None where it would overflow, and for the types and floats that are not tracked."""
    if value is None or not -(2.0**63) < value < 2.0**63:
        return None
    if dtype.kind == "bool":
        return bool(value)
    if dtype.kind == "int":
        return int(value) if abs(value) < 2 ** (8 * dtype.size - 1) else None
    if dtype is FLOAT64:
        return tracked_float(float(value), dtype)
    if dtype is not FLOAT32 or (type(value) is int and abs(value) > _EXACT_IN_DOUBLE):  # It would be rounded twice.
        return None
    return tracked_float(Float.of(value).value, dtype)


def _to_whole(rounding: Callable[[float], int]) -> Callable[[Any], float | None]:
    """Python's rounding gives an int, which has no -0."""
    return lambda value: math.copysign(rounding(value), value) if type(value) is float else None


def _on_integers(compute: Callable[[int, int], int]) -> Callable[[Any, Any], int | None]:
    return lambda a, b: compute(a, b) if type(a) is int and type(b) is int and b else None


def _truncated(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


UNARY: dict[str, Callable[[Any], Any]] = {
    "Abs": abs,
    "Cast": lambda value: value,
    "Ceil": _to_whole(math.ceil),
    "Floor": _to_whole(math.floor),
    "LogicalNot": operator.not_,
    "Neg": operator.neg,
    "Round": _to_whole(round),
    "Square": lambda value: value * value,
}

BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "RealDiv": lambda a, b: a / b if type(a) is float and b else None,
    "Div": _on_integers(_truncated),
    "TruncateDiv": _on_integers(_truncated),
    "FloorDiv": _on_integers(operator.floordiv),
    "FloorMod": _on_integers(operator.mod),
    "Maximum": max,
    "Minimum": min,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "LogicalAnd": lambda a, b: a and b,
    "LogicalOr": lambda a, b: a or b,
}
