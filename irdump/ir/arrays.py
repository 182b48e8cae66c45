"""Tensors to and from numpy arrays. Importing this imports numpy, so do it only on the path that needs it."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from irdump.ir.tensors import Tensor
from irdump.ir.types import BFLOAT16, DTYPES, STRING, DType

Array: TypeAlias = npt.NDArray[Any]

_KIND_CODES = {"bool": "b", "int": "i", "uint": "u", "float": "f", "complex": "c"}
_NUMPY_DTYPES: dict[DType, np.dtype[Any]] = {
    dtype: np.dtype(f"<{_KIND_CODES[dtype.kind]}{dtype.size}")
    for dtype in DTYPES.values()
    if dtype.kind in _KIND_CODES and dtype is not BFLOAT16 and not dtype.is_ref
}
_DTYPES = {numpy_dtype.str[1:]: dtype for dtype, numpy_dtype in _NUMPY_DTYPES.items()}


def numpy_dtype(dtype: DType) -> np.dtype[Any] | None:
    """The same type in numpy, if it has one: bools, integers, and floats and complex numbers other than bfloat16."""
    return _NUMPY_DTYPES.get(dtype.base)


def stored_array(tensor: Tensor) -> Array:
    """The stored elements, flat, with the dtype that `to_array` gives. Never larger than what the file held."""
    dtype = tensor.dtype
    if tensor.is_elided:
        raise ValueError("its elements were elided from the text")
    if dtype is STRING:
        return np.array(tensor.strings, dtype=object)
    if dtype is BFLOAT16:
        return (np.frombuffer(tensor.data, "<u2").astype(np.uint32) << 16).view(np.float32)
    if dtype.kind == "quantized":
        return np.frombuffer(tensor.data, f"<{'u' if dtype.name.startswith('qu') else 'i'}{dtype.size}")
    if dtype not in _NUMPY_DTYPES:
        raise ValueError(f"numpy has no type for {dtype.name}")
    return np.frombuffer(tensor.data, _NUMPY_DTYPES[dtype])


def to_array(tensor: Tensor) -> Array:
    """The elements, not to be written to. A splat takes no memory; for any other tensor, look at `byte_count` first.

    bfloat16 widens to float32, a quantized type gives its integers, and strings are `bytes` objects.
    Raises ValueError for an elided tensor, a narrow or handle type, or a shape that numpy cannot hold.
    """
    stored = stored_array(tensor)
    if len(stored) == tensor.count:
        return stored.reshape(tensor.shape)
    if len(stored) == 1:
        return np.broadcast_to(stored.reshape(()), tensor.shape)
    return np.concatenate([stored, np.repeat(stored[-1:], tensor.count - len(stored))]).reshape(tensor.shape)


def from_array(values: npt.ArrayLike, dtype: DType | None = None) -> Tensor:
    """A constant of these values, cast to `dtype` if one is given. Raises ValueError if TensorFlow has no such type."""
    array = np.asarray(values)
    if dtype is None:
        dtype = STRING if array.dtype.kind in "OSU" else _DTYPES.get(array.dtype.str[1:])
        dtype = dtype or (BFLOAT16 if array.dtype.name == "bfloat16" else None)
    if dtype is None:
        raise ValueError(f"there is no tensor type for numpy's {array.dtype}")
    if dtype not in _NUMPY_DTYPES:
        return Tensor.of_values(dtype, array.shape, array.ravel().tolist())
    return Tensor.of_bytes(dtype, array.shape, array.astype(_NUMPY_DTYPES[dtype], copy=False).tobytes())
