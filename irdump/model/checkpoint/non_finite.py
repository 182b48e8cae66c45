"""Finds NaN and infinity in stored bytes. Importing numpy would take longer than this does on most models."""

from __future__ import annotations

import functools
import math

from irdump.ir.tensors import component_type
from irdump.ir.types import DType
from irdump.model.checkpoint.narrow import is_narrow_float, values_by_byte

# Where the exponent lies in the two most significant bytes. A value is not finite if all of those bits are set.
_EXPONENT_MASKS = {"half": (0x7C, 0), "bfloat16": (0x7F, 0x80), "float": (0x7F, 0x80), "double": (0x7F, 0xF0)}


@functools.cache
def _bytes_with(mask: int) -> bytes:
    return bytes(byte for byte in range(256) if byte & mask == mask)


@functools.cache
def _non_finite_bytes(dtype: DType) -> bytes:
    return bytes(byte for byte, value in enumerate(values_by_byte(dtype)) if not math.isfinite(value))


def _flags(data: bytes, mask: int) -> int:
    """A bit for each byte, set if the byte has all of the mask."""
    return int.from_bytes(data.translate(bytes(byte & mask == mask for byte in range(256))))


def has_non_finite(data: bytes, dtype: DType, is_big_endian: bool) -> bool:
    if is_narrow_float(dtype):
        return any(byte in data for byte in _non_finite_bytes(dtype))
    if dtype.kind not in ("float", "complex"):
        return False
    real = component_type(dtype)
    top_mask, next_mask = _EXPONENT_MASKS[real.name]
    top_index, next_index = (0, 1) if is_big_endian else (real.size - 1, real.size - 2)
    tops = data[top_index :: real.size]
    if not any(byte in tops for byte in _bytes_with(top_mask)):
        return False
    return bool(_flags(tops, top_mask) & _flags(data[next_index :: real.size], next_mask))
