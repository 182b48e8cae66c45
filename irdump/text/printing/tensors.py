"""Prints a constant a piece at a time, so that no large one is ever held whole as text."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

from irdump.ir import DType, Tensor
from irdump.ir.tensors import component_type, unpack_bits
from irdump.protos.wire import encode_varint
from irdump.text.flags import PrintFlags
from irdump.text.literals import bytes_literal, bytes_literal_pieces, float_literal

MANGLED_PREFIX = "tftensor$"
_BLOCK = 1 << 15
"""Elements a piece."""
_WORTH_NUMPY = 1 << 23


@functools.cache
def _c_escapes() -> dict[int, str]:
    escapes = {byte: f"\\{byte:03o}" for byte in range(256) if not 0x20 <= byte < 0x7F}
    return escapes | {ord(char): f"\\{letter}" for char, letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)}


def prints_as_proto(dtype: DType) -> bool:
    """Whether MLIR has no dense form for this type, so that TensorFlow prints a text proto in hex."""
    return dtype.kind in ("quantized", "narrow", "handle")


def _hex(data: bytes) -> str:
    return data.hex().upper()


@functools.cache
def _digits_of_byte_pairs() -> Any:
    """For each two bytes their four digits, with both read as one little-endian number."""
    import numpy

    of_byte = numpy.frombuffer(_hex(bytes(range(256))).encode(), "<u2").astype("<u4")
    return (of_byte[:, None] << 16 | of_byte).astype("<u4").ravel()


class HexDigits:
    """Turns one dump's constants into hex. numpy does that five times as fast, but takes 0.1 s to import."""

    def __init__(self) -> None:
        self._bytes_done = 0

    def __call__(self, data: bytes) -> str:
        self._bytes_done += len(data)
        if self._bytes_done < _WORTH_NUMPY or len(data) % 2:
            return _hex(data)
        import numpy

        # No index is out of range, and "wrap" is the quickest way not to check.
        return str(_digits_of_byte_pairs().take(numpy.frombuffer(data, "<u2"), mode="wrap").data, "ascii")


def _string_blocks(tensor: Tensor) -> Iterator[tuple[bytes, ...]]:
    for start in range(0, tensor.count, _BLOCK):
        stored = tensor.strings[start : start + _BLOCK]
        yield stored + tensor.strings[-1:] * (min(_BLOCK, tensor.count - start) - len(stored))


def _content_blocks(tensor: Tensor) -> Iterator[bytes]:
    if tensor.dtype.size:
        yield from tensor.blocks(_BLOCK)
    else:
        yield from (b"".join(map(encode_varint, map(len, block))) for block in _string_blocks(tensor))
        yield from map(b"".join, _string_blocks(tensor))


def _proto_pieces(tensor: Tensor) -> Iterator[str]:
    dims = "".join(f"dim {{ size: {size} }} " if size else "dim { } " for size in tensor.shape)
    head = f"{MANGLED_PREFIX}dtype: DT_{tensor.dtype.name.upper()} tensor_shape {{ {dims}}}"
    yield f'#tf_type<tensor_proto : "0x{_hex(head.encode())}'
    if tensor.count:
        yield _hex(b' tensor_content: "')
        for block in _content_blocks(tensor):
            yield _hex(block.decode("latin-1").translate(_c_escapes()).encode())
        yield _hex(b'"')
    yield '">'


def _literals(data: bytes, dtype: DType) -> list[str]:
    part = component_type(dtype)
    bits = unpack_bits(data, part.size, signed=dtype.kind == "int")
    if part.kind == "bool":
        return ["true" if bit else "false" for bit in bits]
    if part.kind != "float":
        return list(map(str, bits))
    spellings = {pattern: float_literal(pattern, part) for pattern in set(bits)}
    floats = [spellings[pattern] for pattern in bits]
    return floats if part is dtype else [f"({re},{im})" for re, im in zip(floats[::2], floats[1::2], strict=True)]


def _nested(blocks: Iterable[list[str]], shape: tuple[int, ...]) -> Iterator[str]:
    """Put the elements in brackets, one level a dimension."""
    strides = [math.prod(shape[axis:]) for axis in range(1, len(shape))]
    positions = itertools.count()
    yield "[" * len(shape)
    for block in blocks:
        parts = []
        for literal, position in zip(block, positions, strict=False):
            if not position:
                parts.append(literal)
            elif position % shape[-1]:
                parts.append(f", {literal}")
            else:
                depth = sum(position % stride == 0 for stride in strides)
                parts.append(f"{']' * depth}, {'[' * depth}{literal}")
        yield "".join(parts)
    yield "]" * len(shape)


def _dense_pieces(tensor: Tensor, flags: PrintFlags, hex_digits: HexDigits) -> Iterator[str]:
    dtype = tensor.dtype
    if tensor.is_splat:
        yield from _literals(tensor.data, dtype)[:1] if dtype.size else bytes_literal_pieces(tensor.strings[0])
    elif not tensor.count:
        return
    elif not dtype.size:
        yield from _nested((list(map(bytes_literal, block)) for block in _string_blocks(tensor)), tensor.shape)
    elif flags.hex_larger_than != -1 and tensor.count > flags.hex_larger_than:
        yield '"0x'
        yield from map(hex_digits, tensor.blocks(_BLOCK))
        yield '"'
    else:
        yield from _nested((_literals(block, dtype) for block in tensor.blocks(_BLOCK)), tensor.shape)


def tensor_pieces(tensor: Tensor, flags: PrintFlags, hex_digits: HexDigits) -> Iterator[str]:
    """The text of a constant, with its type."""
    limit = flags.elide_larger_than
    if prints_as_proto(tensor.dtype) and not tensor.is_elided:
        yield from _proto_pieces(tensor)
    elif tensor.is_elided or (limit is not None and tensor.count > limit and not tensor.is_splat):
        yield "dense_resource<__elided__>"
    else:
        yield "dense<"
        yield from _dense_pieces(tensor, flags, hex_digits)
        yield ">"
    yield f" : {tensor.type}"
