"""The values of the one-byte types that numpy lacks: the small floats, and the integers of 4 and 2 bits."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from irdump.ir.types import DType


class _Format(NamedTuple):
    exponent_bits: int
    mantissa_bits: int
    bias: int
    nans: tuple[int, ...] = ()
    infinities: tuple[int, ...] = ()


_FLOATS = {
    "float8_e5m2": _Format(5, 2, 15, nans=(0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF), infinities=(0x7C, 0xFC)),
    "float8_e4m3fn": _Format(4, 3, 7, nans=(0x7F, 0xFF)),
    "float8_e4m3fnuz": _Format(4, 3, 8, nans=(0x80,)),
    "float8_e4m3b11fnuz": _Format(4, 3, 11, nans=(0x80,)),
    "float8_e5m2fnuz": _Format(5, 2, 16, nans=(0x80,)),
    "float4_e2m1fn": _Format(2, 1, 1),
}


def is_narrow_float(dtype: DType) -> bool:
    return dtype.name in _FLOATS


def _float(byte: int, form: _Format) -> float:
    negative, magnitude = divmod(byte, 1 << form.exponent_bits + form.mantissa_bits)
    exponent, mantissa = divmod(magnitude, 1 << form.mantissa_bits)
    if byte in form.nans:
        value = math.nan
    elif byte in form.infinities:
        value = math.inf
    else:
        leading_one = 1 << form.mantissa_bits if exponent else 0
        value = math.ldexp(leading_one + mantissa, max(exponent, 1) - form.bias - form.mantissa_bits)
    return -value if negative else value


@functools.cache
def values_by_byte(dtype: DType) -> list[float]:
    """What each of the 256 bytes stands for."""
    if is_narrow_float(dtype):
        return [_float(byte, _FLOATS[dtype.name]) for byte in range(256)]
    span = 1 << int(dtype.name[-1])
    lowest = 0 if dtype.name.startswith("u") else -span // 2
    return [(byte - lowest) % span + lowest for byte in range(256)]
