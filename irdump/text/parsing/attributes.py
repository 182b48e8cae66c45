"""The actions of the grammar's rules for types and attributes. Each method is named for its rule."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

from irdump.errors import quote
from irdump.ir import (
    OPAQUE,
    UNIT,
    Attribute,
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
from irdump.ir.attributes import string_from_bytes
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.dims import MAX_RANK
from irdump.ir.types import BOOL, CONTROL, DTYPES, FLOAT64, INT64, Dims, HandleType
from irdump.text.parsing import tensors
from irdump.text.parsing.syntax import MAX_NESTING, FunctionType, TfgSyntaxError
from irdump.text.parsing.tensors import Elements, integer, string_bytes
from irdump.tfg.full_types import TYPE_IDS

Children: TypeAlias = list[Any]
T = TypeVar("T")

MAX_PARTS = 1_000_000
"""The most that one attribute may have with its aliases written out. Each line of aliases can double its size."""

_TYPES: dict[str, DType | TensorType] = {str(known): known for known in (OPAQUE, CONTROL)}
_TYPES |= {dtype.spelling: dtype for dtype in DTYPES.values()}
_INT32 = (-(2**31), 2**31, "a 32-bit integer")


class DenseArray(tuple[object, ...]):
    """A dense array. The generic form has one for `operandSegmentSizes`, which the IR does not store."""


GENERIC_ONLY = frozenset({FunctionType, DenseArray})


def text_of(token: str) -> str:
    """The text of a string, a symbol or a bare name."""
    spelling = token.removeprefix("@")
    if not spelling.startswith('"'):
        return str(spelling)
    if "\\" not in spelling:
        return spelling[1:-1]
    return string_from_bytes(string_bytes(token if spelling == token else spelling))  # A token knows its place.


def _weight(leaf: object) -> int:
    """How many parts a leaf counts as. Long ones count more, up to a cap, so that a few large constants still pass."""
    if isinstance(leaf, Tensor):
        return 1 + min((len(leaf.data) + sum(map(len, leaf.strings))) // 64, 1000)
    text = leaf if isinstance(leaf, str) else getattr(leaf, "name", "")
    return 1 + min(len(text) // 64, 1000)


class Extents:
    """Refuses what nests too deeply, or grows too large through aliases."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[int, int, object]] = {}

    def checked(self, whole: T, parts: Iterable[object], near: str) -> T:
        measured = [self._known.get(id(part)) or (0, _weight(part), None) for part in parts]
        depth, size = 1 + max((m[0] for m in measured), default=0), 1 + sum(m[1] for m in measured)
        if depth > MAX_NESTING:
            raise TfgSyntaxError(f"this nests more than {MAX_NESTING} deep, which is the limit", near)
        if size > MAX_PARTS:
            raise TfgSyntaxError(f"written out, this has more than {MAX_PARTS:,} parts, which is the limit", near)
        self._known[id(whole)] = depth, size, whole
        return whole


class AttributeActions:
    """Holds the aliases of the text that is being parsed."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.extents = Extents()
        self.aliases: dict[str, Attribute] = {}
        self._tensor_types: dict[TensorType, TensorType] = {}

    def _define(self, name: str, value: Attribute) -> None:
        if name in self.aliases or name in _TYPES:
            raise TfgSyntaxError(f"the alias {name} is defined twice", name)
        self.aliases[str(name)] = value

    def _look_up(self, name: str, noun: str) -> Any:
        found = _TYPES.get(name) or self.aliases.get(name)
        if found is None:
            names = [known for known in (*_TYPES, *self.aliases) if (known[0] == "#") == (name[0] == "#")]
            spelled = next(
                (dtype.spelling for dtype in DTYPES.values() if name in (dtype.name, f"{dtype.name}32")), None
            )
            advice = f"did you mean {quote(spelled)}?" if spelled else did_you_mean(name, names)
            raise TfgSyntaxError(f"unknown {noun} {quote(name)}", name, help=advice)
        return found

    def attribute_alias(self, children: Children) -> None:
        self._define(*children)

    type_alias = attribute_alias

    def read_attribute(self, children: Children) -> Any:
        return children[0].value

    def alias_use(self, children: Children) -> Any:
        return self._look_up(children[0], "attribute or alias")

    def named_type(self, children: Children) -> Any:
        return self._look_up(children[0], "type")

    def complex_type(self, children: Children) -> Any:
        if found := _TYPES.get(f"complex<{children[0]}>"):
            return found
        raise TfgSyntaxError("a complex type has f32 or f64 parts", children[0])

    def dialect_type(self, children: Children) -> Any:
        name, subtypes = children
        found = self._look_up(name, "type")
        if subtypes is None:
            return found
        if not (
            isinstance(found, DType) and found.kind == "handle" and all(isinstance(t, TensorType) for t in subtypes)
        ):
            raise TfgSyntaxError("only a resource or variant type has subtypes, and those are tensor types", name)
        return self.extents.checked(HandleType(found, tuple(subtypes)), subtypes, name)

    def dimensions(self, children: Children) -> Children:
        return children

    def _dims(self, tokens: list[str]) -> Dims | None:
        sizes = [token.rstrip("x").strip() for token in tokens]
        if sizes == ["*"]:
            return None
        for token, size in zip(tokens, sizes, strict=True):
            if size == "*" or (size != "?" and not (len(size) < 21 and -(2**63) <= int(size) < 2**63)):
                raise TfgSyntaxError("a dimension is a 64-bit integer or `?`, and `*` stands alone", token)
        return tuple(None if size == "?" else int(size) for size in sizes)

    def tensor_type(self, children: Children) -> TensorType:
        keyword, dimensions, element = children
        if isinstance(element, HandleType):
            made = TensorType(element.dtype, self._dims(dimensions), element.subtypes)
            return self.extents.checked(made, [element], keyword)
        if not isinstance(element, DType):
            raise TfgSyntaxError(f"a tensor cannot have elements of type {element}", keyword)
        made = TensorType(element, self._dims(dimensions))
        return element.tensor if made.shape is None else self._tensor_types.setdefault(made, made)

    def types(self, children: Children) -> Children:
        return children

    single_type = full_types = types

    def type_group(self, children: Children) -> Children:
        return children[0] or []

    def function_type(self, children: Children) -> FunctionType:
        return FunctionType(*children)

    def dictionary(self, children: Children) -> Dictionary:
        brace, *entries = children
        made = Dictionary()
        for token, value in entries:
            if (key := text_of(token)) in made:
                raise TfgSyntaxError(f"the attribute {quote(key)} is given twice", token)
            made[key] = value
        return self.nesting(made, made.values(), brace)

    def nesting(self, whole: T, parts: Iterable[object], near: str) -> T:
        parts = list(parts)
        for part in parts:
            if isinstance(part, Dictionary) and not GENERIC_ONLY.isdisjoint(map(type, part.values())):
                raise TfgSyntaxError("a function type or a dense array cannot stand inside an attribute", near)
        return self.extents.checked(whole, parts, near)

    def entry(self, children: Children) -> tuple[str, Any]:
        return children[0], UNIT if children[1] is None else children[1]

    def dense_array(self, children: Children) -> DenseArray:
        return DenseArray(children)

    def array(self, children: Children) -> tuple[Attribute, ...]:
        return self.nesting(tuple(children[1:]), children[1:], children[0])

    def string(self, children: Children) -> str:
        return text_of(children[0])

    def boolean(self, children: Children) -> bool:
        return bool(children[0] == "true")

    def unit(self, _: Children) -> Attribute:
        return UNIT

    def number(self, children: Children) -> Attribute:
        token, type_name = children
        dtype = INT64 if "x" in token or token.lstrip("-").isdigit() else FLOAT64
        dtype = self._look_up(type_name, "type") if type_name else dtype
        if dtype.kind not in ("bool", "int", "uint", "float"):
            raise TfgSyntaxError(f"a number cannot have the type {dtype}", type_name)
        bits = tensors.scalar_bits(token, dtype)
        if dtype.kind == "float":
            return Float(bits, dtype)
        value = bits - 2 ** (8 * dtype.size) if dtype.kind == "int" and bits >> 8 * dtype.size - 1 else bits
        if dtype is BOOL:
            return bool(value)
        return value if dtype is INT64 else Integer(value, dtype)

    def symbol(self, children: Children) -> Symbol:
        return Symbol(text_of(children[0]))

    def shape(self, children: Children) -> Shape:
        dimensions, last = children
        if dimensions and not last:
            raise TfgSyntaxError("expected a size after this `x`", dimensions[-1])
        return Shape(self._dims([*dimensions, last] if last else []))

    def function_reference(self, children: Children) -> FuncRef:
        return self.nesting(FuncRef(text_of(children[0]), children[1]), [children[1]], children[0])

    def placeholder(self, children: Children) -> Placeholder:
        return Placeholder(children[0])

    def undecodable(self, children: Children) -> Undecodable:
        return Undecodable(children[0])

    def version(self, children: Children) -> Versions:
        producer, min_consumer, bad_consumers = children
        if not all(type(consumer) is int and -(2**31) <= consumer < 2**31 for consumer in bad_consumers or ()):
            raise TfgSyntaxError("bad_consumers must be a list of 32-bit integers", min_consumer)
        return Versions(integer(producer, *_INT32), integer(min_consumer, *_INT32), bad_consumers or ())

    def region_attributes(self, children: Children) -> RegionAttributes:
        return self.nesting(RegionAttributes(*children), children, "#tfg.region_attrs")

    def full_type(self, children: Children) -> FullType:
        name, args, payload = children
        if name not in TYPE_IDS and name.type == "NAME":
            raise TfgSyntaxError(f"unknown full type {quote(name)}", name, help=did_you_mean(name, TYPE_IDS))
        type_id = TYPE_IDS[name] if name in TYPE_IDS else integer(name, *_INT32)
        made = FullType(type_id, tuple(args or ()), text_of(payload) if isinstance(payload, str) else payload)
        return self.extents.checked(made, made.args, name)

    def full_type_integer(self, children: Children) -> int:
        return integer(children[0])

    def complex_element(self, children: Children) -> Children:
        return children

    def element_list(self, children: Children) -> Elements:
        bracket, *items = children
        shapes = {item.shape if isinstance(item, Elements) else () for item in items}
        if len(shapes) > 1:
            raise TfgSyntaxError("the rows of the dense constant differ in shape", bracket)
        inner = shapes.pop() if shapes else ()
        if len(inner) >= MAX_RANK:
            raise TfgSyntaxError(f"the dense constant nests more than {MAX_RANK} deep, which is the limit", bracket)
        return Elements((len(items), *inner), [leaf for item in items for leaf in item.flat] if inner else items)

    def dense(self, children: Children) -> Tensor:
        return tensors.dense_tensor(children[1], children[2], children[0])

    def elided(self, children: Children) -> Tensor:
        return tensors.elided_tensor(children[1], children[0])

    def tensor_proto(self, children: Children) -> Tensor:
        return tensors.proto_tensor(*children)
