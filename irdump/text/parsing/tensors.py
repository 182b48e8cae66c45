"""Makes numbers and constants from their tokens."""

from __future__ import annotations

import binascii
import contextlib
import io
import math
import struct
from typing import Any, NamedTuple

from irdump.errors import InputError, counted, quote
from irdump.ir import DType, Tensor, TensorType
from irdump.ir.tensors import component_type, float_to_bits, pack_bits
from irdump.ir.types import BOOL, STRING
from irdump.protos.messages import raw_class
from irdump.protos.tensors import MalformedError, check_tensor_shape, decode_tensor
from irdump.text.literals import unquote
from irdump.text.parsing.syntax import TfgSyntaxError
from irdump.text.printing.tensors import MANGLED_PREFIX, prints_as_proto

_BLOCK_DIGITS = 1 << 16
_STRUCT_CODES = {"f16": "e", "f32": "f", "f64": "d", "i8": "b", "i16": "h", "i32": "i", "i64": "q", "ui8": "B"}


class Elements(NamedTuple):
    """A nested list of element tokens, flattened. A complex element is a pair of tokens."""

    shape: tuple[int, ...]
    flat: list[Any]


def string_bytes(token: str) -> bytes:
    try:
        return unquote(token)
    except ValueError as error:
        raise TfgSyntaxError(str(error), token) from None


def integer(token: str, low: int = -(2**63), high: int = 2**63, what: str = "a 64-bit integer") -> int:
    """The value of a token that must be an integer from `low` up to just below `high`."""
    try:
        value = int(token, 16 if "x" in token else 10)
    except ValueError:
        raise TfgSyntaxError(f"expected an integer, found {quote(token)}", token) from None
    if not low <= value < high:
        raise TfgSyntaxError(f"{quote(token)} does not fit {what}", token)
    return value


def scalar_bits(token: Any, dtype: DType) -> int:
    """One element of a real type, as an integer or a bit pattern."""
    if not isinstance(token, str) or token.startswith('"') or (token in ("true", "false") and dtype is not BOOL):
        near = token if isinstance(token, str) else token[0]
        raise TfgSyntaxError(f"expected an element of type {dtype}", near)
    if token in ("true", "false"):
        return int(token == "true")
    width = 1 if dtype is BOOL else 8 * dtype.size
    if dtype.kind == "float" and "x" not in token:
        return float_to_bits(float(token), dtype)
    low = -(1 << width - 1) if dtype.kind in ("int", "bool") else 0
    return integer(token, low, 1 << width, str(dtype)) % (1 << width)


def static_shape(tensor_type: Any, near: str) -> tuple[int, ...]:
    if not isinstance(tensor_type, TensorType) or tensor_type.shape is None or None in tensor_type.shape:
        raise TfgSyntaxError(f"a constant needs a tensor type with a known shape, not {tensor_type}", near)
    if tensor_type.dtype.is_ref:
        raise TfgSyntaxError(f"a constant cannot have the ref type {tensor_type.dtype}", near)
    shape = tuple(size or 0 for size in tensor_type.shape)
    try:
        check_tensor_shape(shape)
    except MalformedError as error:
        raise TfgSyntaxError(str(error), near) from None
    return shape


def elided_tensor(tensor_type: Any, near: str) -> Tensor:
    shape = static_shape(tensor_type, near)
    return Tensor(tensor_type.dtype, shape, is_elided=True)


def from_hex(text: str, start: int, end: int, near: str) -> bytes:
    """In blocks, so that the digits of a large constant are never copied whole."""
    data = io.BytesIO()
    try:
        for block in range(start, end, _BLOCK_DIGITS):
            data.write(binascii.a2b_hex(text[block : min(block + _BLOCK_DIGITS, end)]))
    except ValueError:
        raise TfgSyntaxError('expected "0x" and then pairs of hex digits', near) from None
    return data.getvalue()


def hex_tensor(data: bytes, tensor_type: Any, near: str) -> Tensor:
    """From the bytes of a dense constant that is written in hex."""
    shape, dtype = static_shape(tensor_type, near), tensor_type.dtype
    if prints_as_proto(dtype) or dtype is STRING:
        raise TfgSyntaxError(f"a constant of {dtype} has no dense form in hex", near)
    if len(data) not in (dtype.size, math.prod(shape) * dtype.size):
        wanted = f"{tensor_type} takes {math.prod(shape) * dtype.size:,}"
        raise TfgSyntaxError(f"the dense constant has {counted(len(data), 'byte')}, but {wanted}", near)
    if dtype is BOOL and data.translate(None, b"\0\1"):
        raise TfgSyntaxError("the dense constant has a bool that is neither 00 nor 01", near)
    return Tensor.of_bytes(dtype, shape, data)


def dense_tensor(elements: Any, tensor_type: Any, near: str) -> Tensor:
    """From `dense<elements> : type`, where the elements are nothing, one for all, hex, or a nested list."""
    shape = static_shape(tensor_type, near)
    dtype = tensor_type.dtype
    if prints_as_proto(dtype):
        raise TfgSyntaxError(
            f"a constant of {dtype} has no dense form; it is written as #tf_type<tensor_proto : ...>", near
        )
    if isinstance(elements, str) and elements.startswith('"0x') and dtype is not STRING:
        return hex_tensor(from_hex(elements, 3, len(elements) - 1, near), tensor_type, near)
    if isinstance(elements, Elements):
        if elements.shape != shape:
            cause = f"the dense constant lists elements of shape {list(elements.shape)}, but its type is {tensor_type}"
            raise TfgSyntaxError(cause, near)
        flat = elements.flat
    elif elements is None and 0 not in shape:
        raise TfgSyntaxError(f"the dense constant has no elements, but its type is {tensor_type}", near)
    else:
        flat = [] if elements is None else [elements]
    if dtype is STRING or dtype.kind == "complex":
        for element in flat:
            if isinstance(element, str) != (dtype is STRING) or (dtype is STRING and not element.startswith('"')):
                raise TfgSyntaxError(
                    f"expected an element of type {dtype}", element if isinstance(element, str) else near
                )
    if dtype is STRING:
        return Tensor.of_strings(dtype, shape, list(map(string_bytes, flat)))
    part = component_type(dtype)
    tokens = flat if part is dtype else [token for pair in flat for token in pair]
    return Tensor.of_bytes(dtype, shape, _packed(tokens, part))


def _packed(tokens: list[Any], dtype: DType) -> bytes:
    if code := _STRUCT_CODES.get(dtype.spelling):
        with contextlib.suppress(ValueError, TypeError, OverflowError, struct.error):  # Most are decimals that fit.
            return struct.pack(f"<{len(tokens)}{code}", *map(float if dtype.kind == "float" else int, tokens))
    return pack_bits([scalar_bits(token, dtype) for token in tokens], dtype.size)


def proto_tensor(token: str, tensor_type: Any) -> Tensor:
    """From the hex of a text proto."""
    from irdump.protos.text_proto import parse_text_proto

    shape = static_shape(tensor_type, token)
    text = from_hex(token, 3 if token.startswith('"0x') else 1, len(token) - 1, token).decode("utf-8", "replace")
    if not text.startswith(MANGLED_PREFIX):
        raise TfgSyntaxError(f"a tensor_proto must be the hex of `{MANGLED_PREFIX}` and a TensorProto in text", token)
    try:
        data = parse_text_proto("TensorProto", text.removeprefix(MANGLED_PREFIX))
        tensor = decode_tensor(raw_class("TensorProto").FromString(data))
    except (InputError, MalformedError) as error:
        raise TfgSyntaxError(f"the tensor_proto cannot be read: {error.args[0]}", token) from None
    if (tensor.dtype, tensor.shape) != (tensor_type.dtype, shape):
        raise TfgSyntaxError(f"the tensor_proto holds {tensor.type}, but its type is {tensor_type}", token)
    return tensor
