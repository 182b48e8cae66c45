"""TensorFlow's arithmetic on single elements, for the small tensors from which shapes are computed."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from irdump.ir import DType, Float
from irdump.ir.types import FLOAT32, FLOAT64


def converted(value: Any, dtype: DType) -> Any:
    """As an element of this type. None where it would overflow, and for the types that are not followed."""
    if value is None or not -(2.0**63) < value < 2.0**63:
        return None
    if dtype.kind == "bool":
        return bool(value)
    if dtype.kind == "int":
        return int(value) if abs(value) < 2 ** (8 * dtype.size - 1) else None
    return float(value) if dtype is FLOAT64 else Float.of(value).value if dtype is FLOAT32 else None


def _on_integers(compute: Callable[[int, int], int]) -> Callable[[Any, Any], int | None]:
    return lambda a, b: compute(a, b) if type(a) is int and type(b) is int and b else None


def _truncated(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


UNARY: dict[str, Callable[[Any], Any]] = {
    "Abs": abs,
    "Cast": lambda value: value,
    "Ceil": math.ceil,
    "Floor": math.floor,
    "LogicalNot": operator.not_,
    "Neg": operator.neg,
    "Round": round,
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
