"""Tensors and shapes to and from their messages, in the raw schema."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence

from irdump.errors import counted
from irdump.ir import DType, Shape, Tensor
from irdump.ir.dims import MAX_RANK
from irdump.ir.tensors import component_type, pack_bits, unpack_bits
from irdump.ir.types import BOOL, DTYPES, RESOURCE, STRING, Dims
from irdump.protos import wire
from irdump.protos.messages import MAX_BYTES, DecodeError, Message

_FIELDS = {
    "float": "float_val",
    "double": "double_val",
    "half": "half_val",
    "bfloat16": "half_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    "bool": "bool_val",
}
_SMALL_BYTES = 1 << 20
_name_of, _size_of = operator.attrgetter("name"), operator.attrgetter("size")


class MalformedError(ValueError):
    """A value that TensorFlow cannot read, or that a message cannot hold. The text says why."""


def decode_dtype(number: int) -> DType:
    if dtype := DTYPES.get(number):
        return dtype
    raise MalformedError(
        f"{number} is not a data type of TensorFlow 2.22" if number else "its data type is missing (DT_INVALID)"
    )


def decode_shape(proto: Message) -> Shape:
    if proto.unknown_rank:
        return Shape(None)
    dims = proto.dim[:]
    names = tuple(map(_name_of, dims))
    return Shape(tuple(map(_size_of, dims)), names if any(names) else ())


def encode_shape(dims: Dims | None, proto: Message, names: Sequence[str] = ()) -> None:
    proto.SetInParent()
    proto.unknown_rank = dims is None
    for axis, size in enumerate(dims or ()):
        proto.dim.add(size=-1 if size is None else size, name=names[axis] if names else "")


def check_tensor_shape(shape: Sequence[int]) -> None:
    if len(shape) > MAX_RANK:
        raise MalformedError(f"the tensor has {len(shape)} dimensions, and the limit is {MAX_RANK}")
    if any(size < 0 for size in shape):
        raise MalformedError(f"the tensor's shape {list(shape)} has an unknown dimension")
    if math.prod(shape) >= 2**63:
        raise MalformedError(f"the tensor's shape {list(shape)} has too many elements to count in 64 bits")


def _join_strings(strings: Sequence[bytes]) -> bytes:
    """The `tensor_content` of elements that vary in length: all lengths, then all bytes."""
    return b"".join([*(wire.encode_varint(len(string)) for string in strings), *strings])


def _split_strings(content: bytes, count: int) -> list[bytes]:
    lengths, offset = [], 0
    try:
        for _ in range(count):
            length, offset = wire.decode_varint(content, offset)
            lengths.append(length)
    except wire.WireError:
        offset = len(content) + 1
    if offset + sum(lengths) != len(content):
        raise MalformedError(f"its tensor_content does not hold the {counted(count, 'element')} of its shape")
    return [content[offset : (offset := offset + length)] for length in lengths]


def _handles(dtype: DType, proto: Message) -> list[bytes]:
    """Serialised as TensorFlow would after reading them, which gives every shape a message."""
    handles = proto.resource_handle_val if dtype is RESOURCE else proto.variant_val
    for handle in handles:
        for part in handle.dtypes_and_shapes if dtype is RESOURCE else handle.tensors:
            (part.shape if dtype is RESOURCE else part.tensor_shape).SetInParent()
    # Unlike other elements, the last handle does not repeat: the rest are blank.
    return [*(handle.SerializeToString() for handle in handles), b""]


def _is_float8(dtype: DType) -> bool:
    return dtype.name.startswith(("float8", "float4"))


def _fixed_size_data(dtype: DType, shape: tuple[int, ...], proto: Message, content: bytes) -> bytes:
    count = math.prod(shape)
    if content:
        if count and len(content) != count * dtype.size:
            wanted = f"{dtype.name} of shape {list(shape)} takes {count * dtype.size:,}"
            raise MalformedError(f"its tensor_content has {counted(len(content), 'byte')}, but {wanted}")
        if count and dtype is BOOL and content.translate(None, b"\0\1"):
            raise MalformedError("its tensor_content has a bool that is neither 0 nor 1")
        return content
    if _is_float8(dtype):
        return bytes(proto.float8_val)
    data = pack_bits(getattr(proto, _FIELDS.get(dtype.name, "int_val"))[:], component_type(dtype).size)
    return data[: len(data) - len(data) % dtype.size]


def decode_tensor(proto: Message, content: bytes = b"") -> Tensor:
    """`content` is its `tensor_content`, if that has been lifted out."""
    content = content or proto.tensor_content
    dtype = decode_dtype(proto.dtype)
    if dtype.is_ref:
        raise MalformedError(f"a tensor cannot have the ref type {dtype.name}")
    shape = tuple([dim.size for dim in proto.tensor_shape.dim[:]])
    check_tensor_shape(shape)
    if dtype.size:
        tensor = Tensor.of_bytes(dtype, shape, _fixed_size_data(dtype, shape, proto, content))
    elif content and 0 not in shape:
        tensor = Tensor.of_strings(dtype, shape, _split_strings(content, math.prod(shape)))
    else:
        tensor = Tensor.of_strings(dtype, shape, proto.string_val[:] if dtype is STRING else _handles(dtype, proto))
    prints_as_one = tensor.is_splat and dtype.kind not in ("quantized", "narrow", "handle")
    if not prints_as_one and max(tensor.byte_count, tensor.count) > MAX_BYTES:
        raise MalformedError(f"written out, its {tensor.count:,} elements would pass the limit of 2 GiB")
    return tensor


def _is_best_listed(tensor: Tensor) -> bool:
    """Whether to list the stored elements, in place of writing all as `tensor_content`."""
    if tensor.count > 1 and tensor.stored_count * 4 > tensor.count:
        return False
    # A text proto spells every listed NaN alike, and would lose its sign and payload.
    is_float = component_type(tensor.dtype).kind == "float"
    return not is_float or tensor.byte_count > _SMALL_BYTES or all(value == value for value in tensor.stored_values())


def _encode_handles(tensor: Tensor, proto: Message) -> None:
    if any(tensor.strings) and (tensor.strings[-1] or tensor.count < _SMALL_BYTES):
        proto.tensor_content = _join_strings(tensor.values())
        return
    handles = proto.resource_handle_val if tensor.dtype is RESOURCE else proto.variant_val
    try:
        for handle in tensor.strings[:-1]:  # The blank ones at the end are implied.
            handles.add().MergeFromString(handle)
    except DecodeError:
        raise MalformedError(f"an element is not a serialised {tensor.dtype.name}") from None


def encode_tensor(tensor: Tensor, proto: Message) -> None:
    if tensor.is_elided:
        raise MalformedError("its elements were elided from the text")
    dtype = tensor.dtype
    proto.dtype = dtype.number
    encode_shape(tensor.shape, proto.tensor_shape)
    if dtype is STRING:
        # Some readers of string constants do not repeat the last value, so only a large tail is left out.
        proto.string_val.extend(tensor.values() if tensor.count < 1000 and not tensor.is_splat else tensor.strings)
    elif not dtype.size:
        _encode_handles(tensor, proto)
    elif not _is_best_listed(tensor):
        proto.tensor_content = tensor.expanded()
    elif _is_float8(dtype):
        proto.float8_val = tensor.data
    elif (part := component_type(dtype)).kind == "float":
        getattr(proto, _FIELDS[dtype.name]).extend(unpack_bits(tensor.data, part.size))
    else:
        getattr(proto, _FIELDS.get(dtype.name, "int_val")).extend(tensor.stored_values())
