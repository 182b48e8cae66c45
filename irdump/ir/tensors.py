"""Constant tensors, kept as bytes until someone needs their values."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from irdump.ir.types import BFLOAT16, COMPLEX64, FLOAT32, FLOAT64, DType, TensorType

_SIGNED_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}
_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}


def unpack_bits(data: bytes, size: int, *, signed: bool = False) -> tuple[int, ...]:
    """Little-endian integers of `size` bytes each."""
    code = _SIGNED_CODES[size]
    return struct.unpack(f"<{len(data) // size}{code if signed else code.upper()}", data)


def pack_bits(values: Sequence[int], size: int) -> bytes:
    """Integers as `size` little-endian bytes each. They wrap, as in TensorFlow."""
    mask = (1 << 8 * size) - 1
    return struct.pack(f"<{len(values)}{_SIGNED_CODES[size].upper()}", *[value & mask for value in values])


def float_from_bits(bits: int, dtype: DType) -> float:
    if dtype is BFLOAT16:
        bits, dtype = bits << 16, FLOAT32
    value: float = struct.unpack(f"<{_FLOAT_CODES[dtype.size]}", bits.to_bytes(dtype.size, "little"))[0]
    return value


def float_to_bits(value: float, dtype: DType) -> int:
    """The bit pattern of the nearest value of a float type."""
    if dtype is BFLOAT16:
        if value and math.isfinite(value):
            quantum = 2.0 ** max(math.frexp(value)[1] - 8, -133)
            value = math.copysign(round(value / quantum) * quantum, value)
        return float_to_bits(value, FLOAT32) >> 16
    code = f"<{_FLOAT_CODES[dtype.size]}"
    try:
        packed = struct.pack(code, value)
    except OverflowError:
        packed = struct.pack(code, math.copysign(math.inf, value))
    return int.from_bytes(packed, "little")


def component_type(dtype: DType) -> DType:
    """The float type of a complex type's two parts; any other type is its own."""
    if dtype.kind == "complex":
        return FLOAT32 if dtype is COMPLEX64 else FLOAT64
    return dtype


@attrs.frozen(repr=False, cache_hash=True)
class Tensor:
    """A constant. Build one with `of_bytes`, `of_strings` or `of_values`.

    The last stored element repeats to fill the shape, and is stored once. So a splat is never expanded, and equal
    tensors have equal fields however they were encoded.
    """

    dtype: DType
    shape: tuple[int, ...]
    data: bytes = b""
    """The stored elements, little-endian, for the types of fixed size."""
    strings: tuple[bytes, ...] = ()
    """The stored elements of a string tensor, or the serialised ones of a resource or variant tensor."""
    is_elided: bool = False
    """Whether the text that this came from left the elements out."""

    @classmethod
    def of_bytes(cls, dtype: DType, shape: tuple[int, ...], data: bytes) -> Tensor:
        """From whole little-endian elements. None at all means zeros, and surplus ones are dropped."""
        size = dtype.size
        end = min(len(data), math.prod(shape) * size)
        if not end:
            return cls(dtype, shape, b"" if 0 in shape else bytes(size))
        last = data[end - size : end]
        for step in (4096, 64, 1):
            if end > step * size and data.endswith(last * 2, 0, end):
                run = last * (step + 1)
                while data.endswith(run, 0, end):
                    end -= step * size
        return cls(dtype, shape, data[:end])

    @classmethod
    def of_strings(cls, dtype: DType, shape: tuple[int, ...], strings: Sequence[bytes]) -> Tensor:
        """As `of_bytes`, for the types whose elements vary in length."""
        stored = list(strings or [b""])[: math.prod(shape)]
        while len(stored) > 1 and stored[-1] == stored[-2]:
            stored.pop()
        return cls(dtype, shape, strings=tuple(stored))

    @classmethod
    def of_values(cls, dtype: DType, shape: tuple[int, ...], values: Iterable[Any]) -> Tensor:
        """From Python numbers or strings, in row-major order."""
        if not dtype.size:
            return cls.of_strings(dtype, shape, [v.encode() if isinstance(v, str) else bytes(v) for v in values])
        part = component_type(dtype)
        if dtype.kind == "complex":
            values = [component for value in values for component in (value.real, value.imag)]
        if part.kind == "float":
            bits = [float_to_bits(float(value), part) for value in values]
        else:
            bits = [int(bool(value) if part.kind == "bool" else value) for value in values]
        return cls.of_bytes(dtype, shape, pack_bits(bits, part.size))

    @property
    def type(self) -> TensorType:
        return TensorType(self.dtype, self.shape)

    @property
    def count(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def stored_count(self) -> int:
        return len(self.data) // self.dtype.size if self.dtype.size else len(self.strings)

    @property
    def is_splat(self) -> bool:
        return self.stored_count == 1

    @property
    def byte_count(self) -> int:
        """The size of all the elements, were they expanded."""
        if self.dtype.size or not self.strings:
            return self.count * self.dtype.size
        return sum(map(len, self.strings)) + (self.count - len(self.strings)) * len(self.strings[-1])

    def blocks(self, count: int) -> Iterator[bytes]:
        """The bytes of all elements of a fixed-size type, at most `count` elements at a time."""
        size = self.dtype.size
        for start in range(0, len(self.data), count * size):
            yield self.data[start : start + count * size]
        for done in range(self.stored_count, self.count, count):
            yield self.data[-size:] * min(count, self.count - done)

    def expanded(self) -> bytes:
        """The bytes of all elements of a fixed-size type. Look at `byte_count` first."""
        return self.data + self.data[-self.dtype.size :] * (self.count - self.stored_count)

    def stored_values(self) -> list[Any]:
        """The stored elements as Python values. Quantized and narrow types give their bit patterns."""
        dtype, part = self.dtype, component_type(self.dtype)
        if not dtype.size:
            return list(self.strings)
        bits = unpack_bits(self.data, part.size, signed=dtype.kind == "int" or dtype.name.startswith(("qint", "int")))
        if part.kind != "float":
            return [bool(bit) for bit in bits] if dtype.kind == "bool" else list(bits)
        floats = [float_from_bits(pattern, part) for pattern in bits]
        return floats if part is dtype else list(map(complex, floats[::2], floats[1::2]))

    def values(self) -> list[Any]:
        """All elements as Python values, in row-major order. Look at `count` first."""
        stored = self.stored_values()
        return stored + stored[-1:] * (self.count - len(stored))

    def __repr__(self) -> str:
        if self.is_elided:
            return f"<Tensor {self.type} elided>"
        return f"<Tensor {self.type} {self.stored_values() if self.stored_count <= 8 else '...'}>"
