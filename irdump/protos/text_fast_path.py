"""A fast path for text protos in the layout that TensorFlow writes: a field a line, indented by two spaces.

protobuf's own reader takes 3 s for 10,000 nodes, and TensorFlow's dump folders are text. This path encodes each
distinct block once. It leaves any other layout, every error, and every spelling that C++ refuses to the library.
"""

from __future__ import annotations

import codecs
import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from irdump.protos import wire

_LINE = re.compile(r"( *+)(?:(\w++)(?: \{|: (.++))|#[^\n\0]*+|)\n", re.ASCII)
_is_integer = re.compile(r"0|-?[1-9][0-9]{0,19}").fullmatch
_is_float = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?|inf)|nan").fullmatch
_is_string = re.compile(r'"(?:[^"\\\r\0]++|\\[0-3][0-7][0-7]|\\[nrt"\'\\])*+"').fullmatch
_DEEPEST = 60
_LONGEST_REMEMBERED = 4096

_RANGES = {
    FieldDescriptor.TYPE_ENUM: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_INT64: range(-(2**63), 2**63),
    FieldDescriptor.TYPE_UINT32: range(2**32),
    FieldDescriptor.TYPE_UINT64: range(2**64),
    FieldDescriptor.TYPE_FIXED64: range(2**64),
}


class _OtherLayoutError(Exception):
    pass


class _Field(NamedTuple):
    tag: bytes
    once: str | None
    """What may appear only once in a message: the field or its oneof. None if it repeats."""
    message: Any
    encode: Callable[[str], bytes]


def _check(condition: object) -> None:
    if not condition:
        raise _OtherLayoutError


def _scalar_encoder(field: Any) -> tuple[int, Callable[[str], bytes]]:
    kind = field.type

    def string(text: str) -> bytes:
        if not _is_string(text):
            raise _OtherLayoutError
        data = text[1:-1].encode()
        if "\\" in text:
            data = codecs.escape_decode(data)[0]
            if kind == FieldDescriptor.TYPE_STRING:
                data.decode()
        return wire.encode_varint(len(data)) + data

    def integer(text: str) -> bytes:
        _check(_is_integer(text) and int(text) in _RANGES[kind])
        return struct.pack("<Q", int(text)) if kind == FieldDescriptor.TYPE_FIXED64 else wire.encode_varint(int(text))

    def real(text: str) -> bytes:
        _check(_is_float(text))
        return struct.pack("<f" if kind == FieldDescriptor.TYPE_FLOAT else "<d", float(text))

    if kind in (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES, FieldDescriptor.TYPE_MESSAGE):
        return wire.LENGTH_DELIMITED, string
    if kind in (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE):
        return wire.FIXED32 if kind == FieldDescriptor.TYPE_FLOAT else wire.FIXED64, real
    if kind == FieldDescriptor.TYPE_ENUM:
        named = {value.name: wire.encode_varint(value.number) for value in field.enum_type.values}
        return wire.VARINT, lambda text: named.get(text) or integer(text)
    if kind == FieldDescriptor.TYPE_BOOL:
        return wire.VARINT, {"true": b"\1", "false": b"\0"}.__getitem__
    return wire.FIXED64 if kind == FieldDescriptor.TYPE_FIXED64 else wire.VARINT, integer


def _describe(field: Any) -> _Field:
    wire_type, encode = _scalar_encoder(field)
    repeats = field.is_repeated if hasattr(field, "is_repeated") else field.label == FieldDescriptor.LABEL_REPEATED
    once = None if repeats else (field.containing_oneof or field).full_name
    return _Field(wire.encode_varint(field.number << 3 | wire_type), once, field.message_type, encode)


class _Encoder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._fields: dict[Any, dict[str, _Field]] = {}
        self._blocks: dict[tuple[bytes, Any, str], bytes] = {}

    def message(self, descriptor: Any, position: int, end: int, indent: str) -> bytes:
        text, blocks = self._text, self._blocks
        fields = self._fields.get(descriptor)
        if fields is None:
            fields = self._fields[descriptor] = {field.name: _describe(field) for field in descriptor.fields}
        closer = f"\n{indent}}}\n"
        parts: list[bytes] = []
        seen: list[str] = []
        while position < end:
            line = _LINE.match(text, position, end)
            if line is None:
                raise _OtherLayoutError
            position = line.end()
            lead, name, value = line.groups()
            if name is None:
                continue
            tag, once, nested, encode = fields[name]
            if lead != indent or (value is None) == (nested is None) or once in seen:
                raise _OtherLayoutError
            if once:
                seen.append(once)
            if value is not None:
                parts.append(tag + encode(value))
                continue
            stop = text.index(closer, position - 1, end) + 1
            key = (tag, nested, text[position:stop]) if indent and stop - position < _LONGEST_REMEMBERED else None
            encoded = blocks.get(key) if key else None
            if encoded is None:
                _check(len(indent) < 2 * _DEEPEST)
                body = self.message(nested, position, stop, indent + "  ")
                encoded = tag + wire.encode_varint(len(body)) + body
                if key:
                    blocks[key] = encoded
            parts.append(encoded)
            position = stop + len(closer) - 1
        return b"".join(parts)


def encode_quickly(text: str, descriptor: Any) -> bytes | None:
    """The serialised message, or None if the text has an error or another layout."""
    text = text if text.endswith("\n") else text + "\n"
    try:
        return _Encoder(text).message(descriptor, 0, len(text), "")
    except (_OtherLayoutError, KeyError, ValueError, OverflowError):
        return None
