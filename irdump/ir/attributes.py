"""Attribute values. All are immutable and hashable, so operations share them freely.

A 64-bit integer is an `int`, a flag a `bool`, a list a `tuple`, and a string a `str`, in which bytes that are not
UTF-8 are held by `surrogateescape`. The other kinds have a class here.
"""

from __future__ import annotations

import enum
from collections.abc import Hashable, Iterator, Mapping
from typing import TypeAlias

import attrs

from irdump.ir.tensors import Tensor, float_from_bits, float_to_bits
from irdump.ir.types import FLOAT32, Dims, DType, HandleType, TensorType


def string_from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def string_to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Unit(enum.Enum):
    """An attribute that is present and has no value."""

    UNIT = "unit"


UNIT = Unit.UNIT


class Dictionary(dict[str, "Attribute"]):
    """Named attributes as one attribute value. Never changed once made."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@attrs.frozen
class Float:
    """A float, held as its bit pattern so that NaN payloads and -0 survive and compare."""

    bits: int
    dtype: DType = FLOAT32

    @classmethod
    def of(cls, value: float, dtype: DType = FLOAT32) -> Float:
        return cls(float_to_bits(value, dtype), dtype)

    @property
    def value(self) -> float:
        return float_from_bits(self.bits, self.dtype)


@attrs.frozen
class Integer:
    """An integer of another type than i64."""

    value: int
    dtype: DType


@attrs.frozen
class Shape:
    """A shape, with `dims` None for an unknown rank."""

    dims: Dims | None
    names: tuple[str, ...] = ()
    """The dimensions' names, if any has one. The text has no place for them."""


@attrs.frozen
class FuncRef:
    """A function by name, with values for its attributes."""

    name: str
    attributes: Dictionary = attrs.Factory(Dictionary)


@attrs.frozen
class Symbol:
    """`@name`."""

    name: str


@attrs.frozen
class Placeholder:
    """In a generic function, the value of the function's attribute of this name."""

    name: str


@attrs.frozen
class FullType:
    """A `FullTypeDef`."""

    type_id: int
    args: tuple[FullType, ...] = ()
    payload: str | int | None = None


@attrs.frozen
class Versions:
    """A graph's `VersionDef`."""

    producer: int = 0
    min_consumer: int = 0
    bad_consumers: tuple[int, ...] = ()


@attrs.frozen
class RegionAttributes:
    """What a region keeps of the function that it was made from."""

    function: Dictionary
    arguments: tuple[Attribute, ...]
    results: tuple[Attribute, ...]


@attrs.frozen
class Undecodable:
    """Stands for a value that could not be read, such as a tensor whose bytes do not fit its shape."""

    reason: str


Attribute: TypeAlias = (
    "bool | int | str | Float | Integer | DType | TensorType | HandleType | Shape | Tensor | FuncRef | Symbol"
    " | Placeholder | FullType | Versions | RegionAttributes | Unit | Undecodable | Dictionary | tuple[Attribute, ...]"
)

Attributes: TypeAlias = Mapping[str, Attribute]
"""Shared between operations, so never changed in place: `op.attributes = {**op.attributes, "N": 2}`."""


def walk_attribute(attribute: Attribute) -> Iterator[Attribute]:
    """The attribute and all that is nested in it."""
    pending = [attribute]
    while pending:
        current = pending.pop()
        yield current
        if isinstance(current, tuple):
            pending.extend(reversed(current))
        elif isinstance(current, FuncRef):
            pending.extend(reversed(current.attributes.values()))
        elif isinstance(current, Dictionary):
            pending.extend(reversed(current.values()))


def attribute_key(attribute: Attribute | Attributes) -> Hashable:
    """A key that is equal just for equal attributes. `==` alone would take `true` for `1`."""
    if isinstance(attribute, bool):
        return (bool, attribute)
    if isinstance(attribute, tuple):
        return tuple(map(attribute_key, attribute))
    if isinstance(attribute, FuncRef):
        return (FuncRef, attribute.name, attribute_key(attribute.attributes))
    if isinstance(attribute, Mapping):
        return frozenset((name, attribute_key(value)) for name, value in attribute.items())
    return attribute
