"""Prints attributes."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping

from irdump.ir import (
    UNIT,
    Attribute,
    Attributes,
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
from irdump.ir.types import FLOAT64, dims_text
from irdump.text.flags import PrintFlags
from irdump.text.literals import float_literal, key_literal, string_literal
from irdump.text.printing.tensors import HexDigits, prints_as_proto, tensor_pieces
from irdump.tfg.full_types import TYPE_NAMES

_LARGE_BYTES = 1 << 12


def _is_large(value: Attribute) -> bool:
    """Whether its text is worth streaming, and not worth keeping."""
    if type(value) is tuple:
        return any(map(_is_large, value))
    if type(value) is not Tensor:
        return False
    if value.is_splat and not prints_as_proto(value.dtype):
        return not value.dtype.size and len(value.strings[0]) > _LARGE_BYTES
    return max(value.byte_count, value.count) > _LARGE_BYTES


def _full_type(full_type: FullType) -> str:
    args = f"<{', '.join(map(_full_type, full_type.args))}>" if full_type.args else ""
    head, payload = f"{TYPE_NAMES.get(full_type.type_id, full_type.type_id)}{args}", full_type.payload
    if payload is None:
        return head
    return f"{head} {string_literal(payload)}" if isinstance(payload, str) else f"{head} {payload} : i64"


def _versions(versions: Versions) -> str:
    bad = f", bad_consumers = {list(versions.bad_consumers)}" if versions.bad_consumers else ""
    return f"#tf_type.version<producer = {versions.producer}, min_consumer = {versions.min_consumer}{bad}>"


class AttributePrinter:
    """Prints attributes under one set of flags, each distinct entry of a dictionary once."""

    def __init__(self, flags: PrintFlags) -> None:
        self._flags = flags
        self._hex_digits = HexDigits()
        self._key_literal = functools.cache(key_literal)
        # By identity, which is quick and tells 1 from true. Holding the value keeps its id from being reused.
        self._entries: dict[tuple[str, int], tuple[str, Attribute]] = {}

    def text(self, value: Attribute, *, in_list: bool = False) -> str:
        match value:
            case str():
                return string_literal(value)
            case tuple():
                return f"[{', '.join([self.text(item, in_list=True) for item in value])}]"
            case DType() | TensorType():
                return value.spelling
            case Shape():
                return f"#tf_type.shape<{'*' if value.dims is None else dims_text(value.dims)}>"
            case bool():
                return "true" if value else "false"
            case int():
                return str(value) if in_list else f"{value} : i64"
            case Tensor():
                return "".join(tensor_pieces(value, self._flags, self._hex_digits))
            case Float():
                literal = float_literal(value.bits, value.dtype)
                is_implied = in_list and value.dtype is FLOAT64 and not literal.startswith("0x")
                return literal if is_implied else f"{literal} : {value.dtype}"
            case Integer():
                return f"{value.value} : {value.dtype}"
            case FuncRef():
                name = f"@{key_literal(value.name)}" if value.name else '""'
                return f"#tf_type.func<{name}, {self.dictionary(value.attributes)}>"
            case FullType():
                return f"#tf_type.full_type<{_full_type(value)}>"
            case Placeholder():
                return f"#tf_type.placeholder<{string_literal(value.name)}>"
            case Symbol():
                return f"@{key_literal(value.name)}"
            case Mapping():
                return self.dictionary(value)
            case Versions():
                return _versions(value)
            case RegionAttributes():
                parts = f"{self.text(value.function)} {self.text(value.arguments)} {self.text(value.results)}"
                return f"#tfg.region_attrs<{parts}>"
            case Undecodable():
                return f"#tfg.undecodable<{string_literal(value.reason)}>"
        return "unit" if value is UNIT else str(value)

    def entry(self, key: str, value: Attribute) -> str:
        if type(value) is str:  # Most are names, which do not come again.
            return f"{self._key_literal(key)} = {string_literal(value)}"
        known = self._entries.get((key, id(value)))
        if known is None:
            text = self._key_literal(key) if value is UNIT else f"{self._key_literal(key)} = {self.text(value)}"
            known = self._entries[key, id(value)] = text, value
        return known[0]

    def dictionary(self, attributes: Attributes) -> str:
        return f"{{{', '.join([self.entry(key, attributes[key]) for key in sorted(attributes)])}}}"

    def small_dictionary(self, attributes: Attributes) -> str | None:
        """As `optional_dictionary`, or None if it holds a large tensor and so should be streamed."""
        known, texts = self._entries, []
        for key in sorted(attributes):
            value = attributes[key]
            if entry := known.get((key, id(value))):
                texts.append(entry[0])
            elif type(value) is not str and _is_large(value):
                return None
            else:
                texts.append(self.entry(key, value))
        return f" {{{', '.join(texts)}}}" if texts else ""

    def optional_dictionary(self, attributes: Attributes) -> str:
        """With a space in front, or nothing at all if it is empty."""
        return f" {self.dictionary(attributes)}" if attributes else ""

    def streamed_dictionary(self, attributes: Attributes) -> Iterator[str]:
        """The same text as `optional_dictionary`, for attributes that hold a large tensor."""
        for position, key in enumerate(sorted(attributes)):
            yield f"{', ' if position else ' {'}{key_literal(key)}"
            if attributes[key] is not UNIT:
                yield " = "
                yield from self._pieces(attributes[key])
        yield "}"

    def _pieces(self, value: Attribute, *, in_list: bool = False) -> Iterator[str]:
        if isinstance(value, Tensor):
            yield from tensor_pieces(value, self._flags, self._hex_digits)
        elif isinstance(value, tuple) and value:
            for position, item in enumerate(value):
                yield ", " if position else "["
                yield from self._pieces(item, in_list=True)
            yield "]"
        else:
            yield self.text(value, in_list=in_list)
