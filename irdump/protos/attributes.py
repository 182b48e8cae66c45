"""Attributes to and from `AttrValue` and `FullTypeDef`, in the raw schema."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from google.protobuf.message import EncodeError

from irdump.ir import (
    UNIT,
    Attribute,
    Attributes,
    Dictionary,
    DType,
    Float,
    FullType,
    FuncRef,
    Integer,
    Placeholder,
    RegionAttributes,
    Shape,
    Symbol,
    Tensor,
    TensorType,
    Undecodable,
    Versions,
)
from irdump.ir.attributes import string_from_bytes, string_to_bytes, walk_attribute
from irdump.ir.types import FLOAT32, HandleType
from irdump.protos.messages import DecodeError, Message, raw_class
from irdump.protos.tensors import MalformedError, decode_dtype, decode_shape, decode_tensor, encode_shape, encode_tensor


def _decode_function(proto: Message) -> FuncRef:
    attributes = Dictionary({entry.key: _decode(entry.value) for entry in proto.attr})
    if "" in attributes:
        raise MalformedError("the function reference has an attribute with an empty name")
    return FuncRef(proto.name, attributes)


def _decode_float(bits: int) -> Float:
    """TensorFlow reads a float attribute through a double, which makes a signalling NaN quiet."""
    return Float(bits | 0x400000 if bits & 0x7FFFFFFF > 0x7F800000 else bits)


# In the order in which TensorFlow flattens a list that holds several kinds.
_DECODERS: dict[str, Callable[[Any], Attribute]] = {
    "i": int,
    "s": string_from_bytes,
    "f": _decode_float,
    "b": bool,
    "type": decode_dtype,
    "shape": decode_shape,
    "tensor": decode_tensor,
    "func": _decode_function,
}
_ALWAYS_ENCODABLE = frozenset({str, int, bool, Float, Shape, Tensor})
_NOUNS = {tuple: "list", FullType: "full type", Versions: "version", RegionAttributes: "#tfg.region_attrs"}
_LIST_ORDER = {field: position for position, field in enumerate(_DECODERS)}


def _decode_list(proto: Message) -> Attribute:
    filled = proto.ListFields()
    if len(filled) > 1:
        filled.sort(key=lambda pair: _LIST_ORDER[pair[0].name])
    decoded: tuple[Attribute, ...] = ()
    for field, items in filled:
        decoded += tuple(map(_DECODERS[field.name], items[:]))
    return decoded


_VALUE_DECODERS = _DECODERS | {"list": _decode_list, "placeholder": Placeholder}


def _decode(proto: Message) -> Attribute:
    for field, value in proto.ListFields():  # One at most.
        return _VALUE_DECODERS[field.name](value)
    return UNIT


def decode_attribute(proto: Message) -> Attribute:
    """An AttrValue's value, which is `Undecodable` where TensorFlow could not read it."""
    try:
        return _decode(proto)
    except MalformedError as error:
        return Undecodable(str(error))


def decode_entries(entries: Iterable[Message], prefix: str = "") -> dict[str, Attribute]:
    """A map of AttrValues."""
    return {prefix + entry.key: decode_attribute(entry.value) for entry in entries}


def decode_node_entry(data: bytes) -> tuple[str, Attribute]:
    """One of the `attr` entries of a raw NodeDef."""
    entry = raw_class("NodeDef.AttrEntry").FromString(data)
    return entry.key, decode_attribute(entry.value)


def _scalar_field(value: Attribute) -> tuple[str, object] | None:
    """The field of an AttrValue that holds this value, if that is a plain one, and what goes in it."""
    if isinstance(value, DType | HandleType | TensorType):
        return "type", (value if isinstance(value, DType) else value.dtype).number
    if isinstance(value, int):
        return "b" if isinstance(value, bool) else "i", value
    if isinstance(value, str):
        return "s", string_to_bytes(value)
    if isinstance(value, Float):
        return "f", (value if value.dtype is FLOAT32 else Float.of(value.value)).bits
    if isinstance(value, Integer):
        return "i", value.value - (value.value >> 63 > 0) * 2**64
    return None


def _encode_message(value: Attribute, field_named: Callable[[str], Message]) -> None:
    if isinstance(value, Shape):
        encode_shape(value.dims, field_named("shape"), value.names)
    elif isinstance(value, Tensor):
        encode_tensor(value, field_named("tensor"))
    elif isinstance(value, FuncRef | Symbol):
        function = field_named("func")
        function.SetInParent()
        function.name = value.name
        if isinstance(value, FuncRef):
            encode_entries(value.attributes, function.attr)
    elif isinstance(value, Undecodable):
        raise MalformedError(value.reason)
    else:
        kind = _NOUNS.get(type(value), type(value).__name__.lower())
        raise MalformedError(f"a GraphDef has no place for a {kind} there")


def encode_attribute(value: Attribute, proto: Message) -> None:
    """Fill an AttrValue. Raises MalformedError for what it cannot hold, such as a list of lists."""
    proto.SetInParent()
    if scalar := _scalar_field(value):
        setattr(proto, *scalar)
    elif isinstance(value, Placeholder):
        proto.placeholder = value.name
    elif isinstance(value, tuple):
        proto.list.SetInParent()
        for item in value:
            if scalar := _scalar_field(item):
                getattr(proto.list, scalar[0]).append(scalar[1])
            else:
                _encode_message(item, lambda field: getattr(proto.list, field).add())
    elif value is not UNIT:
        _encode_message(value, lambda field: getattr(proto, field))


def why_not_encodable(value: Attribute) -> str:
    """Why an AttrValue cannot hold the value so that it reads back, or "". An elided constant is let through."""
    if type(value) in _ALWAYS_ENCODABLE or any(isinstance(p, Tensor) and p.is_elided for p in walk_attribute(value)):
        return ""
    proto = raw_class("AttrValue")()
    try:
        encode_attribute(value, proto)
        _decode(raw_class("AttrValue").FromString(proto.SerializeToString()))
    except MalformedError as error:
        return str(error)
    except ValueError:
        return "a name in it is not UTF-8, or a number too large"
    except (EncodeError, DecodeError):
        return "it nests deeper than protobuf's limit"
    return ""


def encode_entries(attributes: Attributes, entries: Message) -> None:
    """Fill a map of AttrValues, in the order of the keys."""
    for key in sorted(attributes):
        encode_attribute(attributes[key], entries.add(key=key).value)


def encode_node_entry(key: str, value: Attribute) -> bytes:
    """One of the `attr` entries of a raw NodeDef."""
    entry = raw_class("NodeDef.AttrEntry")(key=key)
    encode_attribute(value, entry.value)
    data: bytes = entry.SerializeToString()
    return data


def decode_full_type(proto: Message) -> FullType:
    kind = proto.WhichOneof("attr")
    return FullType(proto.type_id, tuple(map(decode_full_type, proto.args)), getattr(proto, kind) if kind else None)


def encode_full_type(full_type: FullType, proto: Message) -> None:
    proto.SetInParent()
    proto.type_id = full_type.type_id
    for arg in full_type.args:
        encode_full_type(arg, proto.args.add())
    if full_type.payload is not None:
        setattr(proto, "s" if isinstance(full_type.payload, str) else "i", full_type.payload)
