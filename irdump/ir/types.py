"""Element types and the types of values. All are immutable, and `str` gives their spelling in the text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

import attrs

Kind: TypeAlias = Literal[
    "bool", "int", "uint", "float", "complex", "quantized", "narrow", "string", "handle", "unknown"
]

Dims: TypeAlias = tuple[int | None, ...]
"""An unknown dimension is -1 where it came from a proto, and None where the text says `?`."""

_REF_OFFSET = 100


@attrs.frozen(eq=False, repr=False)
class DType:
    """A TensorFlow data type. There is one object for each, so they compare by identity."""

    number: int
    """Its value in TensorFlow's `DataType`."""
    name: str
    """As op signatures spell it: `float`, `int32`, `half_ref`."""
    spelling: str
    kind: Kind
    size: int
    """Bytes an element; 0 where elements vary in length."""

    @property
    def is_ref(self) -> bool:
        return self.number > _REF_OFFSET

    @property
    def base(self) -> DType:
        """The type without its ref-ness."""
        return DTYPES[self.number - _REF_OFFSET] if self.is_ref else self

    @property
    def ref(self) -> DType:
        """The ref type of this type."""
        return DTYPES.get(self.number + _REF_OFFSET, self) if self.number else self

    @property
    def tensor(self) -> TensorType:
        """The unranked tensor of this type."""
        return _UNRANKED[self]

    def __str__(self) -> str:
        return self.spelling

    def __repr__(self) -> str:
        return f"<DType {self.name}>"

    def __reduce__(self) -> tuple[Callable[[str], DType], tuple[str]]:
        return dtype_named, (self.name,)


DTYPES: dict[int, DType] = {}
"""Every data type, ref types too, by its number."""


def _define(number: int, name: str, spelling: str, kind: Kind, size: int) -> DType:
    ref_stem = spelling if spelling in ("f32", "f64") else name.replace("_", "")
    DTYPES[number] = DType(number, name, spelling, kind, size)
    DTYPES[number + _REF_OFFSET] = DType(number + _REF_OFFSET, f"{name}_ref", f"!tf_type.{ref_stem}ref", kind, size)
    return DTYPES[number]


FLOAT32 = _define(1, "float", "f32", "float", 4)
FLOAT64 = _define(2, "double", "f64", "float", 8)
INT32 = _define(3, "int32", "i32", "int", 4)
_define(4, "uint8", "ui8", "uint", 1)
_define(5, "int16", "i16", "int", 2)
_define(6, "int8", "i8", "int", 1)
STRING = _define(7, "string", "!tf_type.string", "string", 0)
COMPLEX64 = _define(8, "complex64", "complex<f32>", "complex", 8)
INT64 = _define(9, "int64", "i64", "int", 8)
BOOL = _define(10, "bool", "i1", "bool", 1)
_define(11, "qint8", "!tf_type.qint8", "quantized", 1)
_define(12, "quint8", "!tf_type.quint8", "quantized", 1)
_define(13, "qint32", "!tf_type.qint32", "quantized", 4)
BFLOAT16 = _define(14, "bfloat16", "bf16", "float", 2)
_define(15, "qint16", "!tf_type.qint16", "quantized", 2)
_define(16, "quint16", "!tf_type.quint16", "quantized", 2)
_define(17, "uint16", "ui16", "uint", 2)
_define(18, "complex128", "complex<f64>", "complex", 16)
_define(19, "half", "f16", "float", 2)
RESOURCE = _define(20, "resource", "!tf_type.resource", "handle", 0)
VARIANT = _define(21, "variant", "!tf_type.variant", "handle", 0)
_define(22, "uint32", "ui32", "uint", 4)
_define(23, "uint64", "ui64", "uint", 8)
_define(24, "float8_e5m2", "f8E5M2", "narrow", 1)
_define(25, "float8_e4m3fn", "f8E4M3FN", "narrow", 1)
_define(26, "float8_e4m3fnuz", "f8E4M3FNUZ", "narrow", 1)
_define(27, "float8_e4m3b11fnuz", "f8E4M3B11FNUZ", "narrow", 1)
_define(28, "float8_e5m2fnuz", "f8E5M2FNUZ", "narrow", 1)
_define(29, "int4", "si4", "narrow", 1)
_define(30, "uint4", "ui4", "narrow", 1)
_define(31, "int2", "si2", "narrow", 1)
_define(32, "uint2", "ui2", "narrow", 1)
_define(33, "float4_e2m1fn", "f4E2M1FN", "narrow", 1)

UNKNOWN_DTYPE = DType(0, "unknown", "!tf_type.tensor", "unknown", 0)
"""The element type of `OPAQUE`."""

_BY_NAME = {dtype.name: dtype for dtype in (*DTYPES.values(), UNKNOWN_DTYPE)}


def dtype_named(name: str) -> DType:
    """The type that op signatures call `name`. Raises KeyError if there is none."""
    return _BY_NAME[name]


def dtype_text(dtype: DType) -> str:
    """For a message, without the dialect's prefix: `f32`, `resource`."""
    return dtype.spelling.removeprefix("!tf_type.")


def dims_text(dims: Dims) -> str:
    """`2x?x3`."""
    return "x".join(map(str, dims)).replace("None", "?")


def _with_subtypes(dtype: DType, subtypes: Iterable[TensorType]) -> str:
    inner = ", ".join(subtype.spelling for subtype in subtypes)
    return f"{dtype.spelling}<{inner}>" if inner else dtype.spelling


@attrs.frozen(repr=False)
class TensorType:
    """The type of a data value. `shape` is None for an unknown rank."""

    dtype: DType = attrs.field(eq=False)
    shape: Dims | None = attrs.field(default=None, eq=False)
    subtypes: tuple[TensorType, ...] = attrs.field(default=(), eq=False)
    """What a resource or variant holds."""
    spelling: str = attrs.field(init=False)

    @spelling.default
    def _spell(self) -> str:
        if self.dtype.kind == "unknown":
            return self.dtype.spelling
        element = _with_subtypes(self.dtype, self.subtypes)
        if self.shape is None:
            return f"tensor<*x{element}>"
        return f"tensor<{dims_text(self.shape)}x{element}>" if self.shape else f"tensor<{element}>"

    def __str__(self) -> str:
        return self.spelling

    def __repr__(self) -> str:
        return f"<TensorType {self.spelling}>"


_UNRANKED = {dtype: TensorType(dtype) for dtype in _BY_NAME.values()}

OPAQUE = UNKNOWN_DTYPE.tensor
"""`!tf_type.tensor`: any value in a generic function, and a result whose dtype is not known."""

CONTROL = TensorType(DType(0, "control", "!tf_type.control", "unknown", 0))
"""How the text types a control value. The IR keeps control edges apart, so no `Value` has this type."""


@attrs.frozen
class HandleType:
    """A resource or variant type with subtypes, where it stands alone as an attribute."""

    dtype: DType
    subtypes: tuple[TensorType, ...]

    def __str__(self) -> str:
        return _with_subtypes(self.dtype, self.subtypes)
