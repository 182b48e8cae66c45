"""The values that a user gives for an input, as arrays of its type and shape. Importing this imports numpy."""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from irdump.errors import FileAccessError, InputError, UsageError, quote
from irdump.ir import DType
from irdump.ir.arrays import Array, numpy_dtype
from irdump.ir.attributes import string_to_bytes
from irdump.ir.dims import compatible, shape_text
from irdump.ir.types import BFLOAT16, STRING, Dims

_TO_JSON = {"True": "true", "False": "false", "nan": "NaN", "inf": "Infinity", r"(?<!\d)\.": "0.", r"\.(?!\d)": ".0"}
"""Python's spellings, which JSON lacks."""


def array_dtype(dtype: DType) -> np.dtype[Any] | None:
    """The numpy type in which tensors of this type go to TensorFlow and come back. None for a handle."""
    if dtype.kind == "quantized":
        return np.dtype(dtype.base.name.removeprefix("q"))
    if dtype.kind == "narrow" or dtype.base is BFLOAT16:
        return np.dtype(np.float32 if "float" in dtype.name else np.int8)
    return np.dtype(object) if dtype.base is STRING else numpy_dtype(dtype)


def given_array(given: Any, name: str, dtype: DType, shape: Dims | None) -> Array:
    """From a Python value, or from text: `false`, `0.5`, `[1,2]`, a string, or the name of an `.npy` file."""
    if isinstance(given, str):
        given = _parsed(given, name, dtype, shape)
    try:
        array = np.asarray(given)
    except ValueError:
        raise UsageError(f"the lists given for {quote(name)} are of unequal lengths") from None
    if dtype is STRING:  # numpy's own string types drop trailing zero bytes, and take numbers for text.
        array = np.asarray(given, object)
    converted = fitted(array, name, dtype, shape)
    if converted.dtype.kind in "fc" and np.any(np.isinf(converted) & np.isfinite(array)):
        raise UsageError(f"{quote(name)} is {dtype.name}, which cannot hold a value that large")
    return converted


def fitted(array: Array, name: str, dtype: DType, shape: Dims | None) -> Array:
    """The array as a value of this input. Raises UsageError if it is none."""
    converted = _converted(array, dtype)
    if converted is None:
        raise UsageError(f"{quote(name)} is {dtype.name}, which cannot hold the given values of type {array.dtype}")
    if not compatible(shape, array.shape):
        raise UsageError(f"{quote(name)} is {shape_text(shape)}, but the given array is {shape_text(array.shape)}")
    return converted


def _parsed(text: str, name: str, dtype: DType, shape: Dims | None) -> Any:
    if dtype is STRING and not shape and (shape == () or not text.startswith("[")):
        return text
    if text.endswith(".npy"):
        return _read_array(text)
    spelled = text
    for pattern, replacement in () if dtype is STRING else _TO_JSON.items():
        spelled = re.sub(pattern, replacement, spelled)
    try:
        return json.loads(spelled)
    except (ValueError, RecursionError):
        example = {"bool": "true or false", "string": '["a","b"]'}.get(dtype.kind, "1, [1,2] or FILE.npy")
        cause = f"{quote(text)} is no value for {quote(name)}, which is {dtype.name}"
        raise UsageError(f"{cause}; write one such as {example}") from None


def _read_array(file: str) -> Array:
    """Mapped, so that a header that claims too much takes no memory. Pickles are refused, since they run code."""
    try:
        return np.array(np.lib.format.open_memmap(file, mode="r"))
    except OSError as error:
        raise FileAccessError.of("open", file, error) from None
    except (ValueError, EOFError, OverflowError) as error:
        raise InputError(f"its array cannot be read: {error}", file=file, help="write it with numpy.save") from None


def _converted(array: Array, dtype: DType) -> Array | None:
    """The array as an input of this type, if nothing but a float's precision is lost."""
    target = array_dtype(dtype)
    assert target is not None, "the callers refuse handles"
    kind = array.dtype.kind
    if target.kind == "O":
        items = array.ravel().tolist()
        if not all(isinstance(item, str | bytes) for item in items):
            return None
        encoded = [string_to_bytes(item) if isinstance(item, str) else item for item in items]
        return np.array(encoded, object).reshape(array.shape)
    if kind not in ("biufc" if target.kind == "c" else "biuf"):
        return None
    with np.errstate(all="ignore"):
        converted = array.astype(target)
    return converted if target.kind in "fc" or np.array_equal(converted, array) else None
