"""Turns the plain Python values that the builder takes into data types, tensors and attributes."""

from __future__ import annotations

from typing import Any

from irdump.errors import UsageError, quote
from irdump.ir import Attribute, DType, Float, FuncRef, Shape, Tensor, dtype_named
from irdump.ir.attributes import string_from_bytes
from irdump.ir.dims import proto_dims
from irdump.ir.types import BOOL, COMPLEX64, FLOAT32, INT32, STRING

_NUMPY_NAMES = {"float16": "half", "float32": "float", "float64": "double"}
_DEFAULT_DTYPES = {bool: BOOL, int: INT32, float: FLOAT32, complex: COMPLEX64, str: STRING, bytes: STRING}
"""The narrowest first."""
_HELD: dict[str, set[type]] = {
    "bool": {bool},
    "float": {bool, int, float},
    "complex": {bool, int, float, complex},
    "string": {str, bytes},
    "handle": set(),
}
"""The Python types that each kind of data type holds. The other kinds are integers."""


def as_dtype(given: str | DType) -> DType:
    """From its name in op signatures or in numpy."""
    try:
        return given if isinstance(given, DType) else dtype_named(_NUMPY_NAMES.get(given, given))
    except KeyError:
        raise UsageError(f"{given!r} is not a data type, such as 'float', 'int32' or 'bool'") from None


def as_tensor(given: Any, dtype: DType | None = None) -> Tensor:
    """From a number, a string, nested lists of them, or a numpy array."""
    if isinstance(given, Tensor):
        return given
    if hasattr(given, "tolist"):
        dtype = dtype or (as_dtype(given.dtype.name) if given.dtype.kind in "biufc" else None)
        shape, items = tuple(given.shape), given.reshape(-1).tolist()
    else:
        shape, items = (), [given]
        while items and all(isinstance(item, list | tuple) and len(item) == len(items[0]) for item in items):
            shape, items = (*shape, len(items[0])), [inner for item in items for inner in item]
    found = {next((plain for plain in _DEFAULT_DTYPES if isinstance(item, plain)), None) for item in items}
    if None in found:
        raise UsageError("a constant is made of numbers or strings, in lists of equal lengths")
    dtype = dtype or next((dtype for plain, dtype in reversed(_DEFAULT_DTYPES.items()) if plain in found), FLOAT32)
    fits = found <= _HELD.get(dtype.kind, {bool, int})
    if fits and dtype.kind in ("int", "uint"):
        lowest = -(256**dtype.size // 2) if dtype.kind == "int" else 0
        fits = all(0 <= item - lowest < 256**dtype.size for item in items)
    if not fits:
        raise UsageError(f"{quote(str(given))} does not fit the type {dtype.name}")
    return Tensor.of_values(dtype, shape, items)


def as_attribute(given: Any, declared: str) -> Attribute:
    """`declared` is the attribute's type in the op's signature, such as `list(shape)`, or "" if it has none."""
    if declared == "type":
        return as_dtype(given)
    if declared == "tensor":
        return as_tensor(given)
    if declared == "shape" and not isinstance(given, Shape):
        return Shape(proto_dims(given))
    if declared == "func" and isinstance(given, str):
        return FuncRef(given)
    if isinstance(given, list | tuple):
        return tuple(as_attribute(item, declared.removeprefix("list(").removesuffix(")")) for item in given)
    if isinstance(given, float) or (declared == "float" and isinstance(given, int)):
        return Float.of(given)
    attribute: Attribute = string_from_bytes(given) if isinstance(given, bytes) else given
    return attribute
