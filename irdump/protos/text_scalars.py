"""Encodes the usual spellings of a text proto's numbers and strings: those that C++ and Python read alike."""

from __future__ import annotations

import codecs
import re
import struct
from collections.abc import Callable
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from irdump.protos import wire

GAP = r"\s*+(?:#.*+\s*+)*+"
"""Spaces and comments."""
STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
COMMENT_OR_UNCLOSED = r"""[#"'].*+"""
"""A search that lacks this after STRING starts again at each quote in an unclosed string, and takes quadratic time."""

_ESCAPE = r"""\\[0-3abfnrtv"'\\x]"""
_LITERAL = re.compile(rf"""(?:"([^"\\\n]*+(?:{_ESCAPE}[^"\\\n]*+)*+)"|'([^'\\\n]*+(?:{_ESCAPE}[^'\\\n]*+)*+)'){GAP}""")
_is_integer = re.compile(r"0|-?[1-9][0-9]{0,19}").fullmatch
_is_float = re.compile(r"-?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?+|inf)|nan").fullmatch

_RANGES = {
    FieldDescriptor.TYPE_ENUM: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_INT64: range(-(2**63), 2**63),
    FieldDescriptor.TYPE_UINT32: range(2**32),
    FieldDescriptor.TYPE_UINT64: range(2**64),
    FieldDescriptor.TYPE_FIXED64: range(2**64),
}


class UnusualError(ValueError):
    """The text has an error here, or a spelling that is left to the library."""


def read_string(text: str, position: int) -> tuple[bytes, int]:
    """The bytes of the adjacent literals at `position`, and where they end. Raises ValueError."""
    parts = []
    while literal := _LITERAL.match(text, position):
        parts.append(codecs.escape_decode(literal[literal.lastindex or 0].encode())[0])
        position = literal.end()
    if not parts or text.startswith(('"', "'"), position):
        raise UnusualError
    return b"".join(parts), position


def word_encoder(field: Any) -> tuple[int, Callable[[str], bytes]]:
    """A field's wire type, and what encodes a number or a name as its value, or raises ValueError or OverflowError."""
    kind = field.type
    allowed = _RANGES.get(kind, range(0))
    pack_float = struct.Struct("<f" if kind == FieldDescriptor.TYPE_FLOAT else "<d").pack

    def integer(word: str) -> bytes:
        if not _is_integer(word) or (value := int(word)) not in allowed:
            raise UnusualError
        return struct.pack("<Q", value) if kind == FieldDescriptor.TYPE_FIXED64 else wire.encode_varint(value)

    def real(word: str) -> bytes:
        if not _is_float(word):
            raise UnusualError
        return pack_float(float(word))

    if kind in (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE):
        return wire.FIXED32 if kind == FieldDescriptor.TYPE_FLOAT else wire.FIXED64, real
    if kind in (FieldDescriptor.TYPE_ENUM, FieldDescriptor.TYPE_BOOL):
        named = {"true": b"\1", "false": b"\0"}
        if field.enum_type:
            named = {value.name: wire.encode_varint(value.number) for value in field.enum_type.values}
        return wire.VARINT, lambda word: named.get(word) or integer(word)
    if kind in (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES, FieldDescriptor.TYPE_MESSAGE):
        return wire.LENGTH_DELIMITED, integer
    return wire.FIXED64 if kind == FieldDescriptor.TYPE_FIXED64 else wire.VARINT, integer
