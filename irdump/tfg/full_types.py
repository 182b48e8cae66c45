"""The names of full types, and the full type that an op's signature implies for a node."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.errors import quote
from irdump.ir import Attributes, DType, FullType

TYPE_IDS = {
    "unset": 0,
    "var": 1,
    "any": 2,
    "product": 3,
    "named": 4,
    "for_each": 20,
    "callable": 100,
    "bool": 200,
    "uint8": 201,
    "uint16": 202,
    "uint32": 203,
    "uint64": 204,
    "int8": 205,
    "int16": 206,
    "int32": 207,
    "int64": 208,
    "half": 209,
    "float": 210,
    "double": 211,
    "complex64": 212,
    "complex128": 213,
    "string": 214,
    "bfloat16": 215,
    "tensor": 1000,
    "array": 1001,
    "optional": 1002,
    "literal": 1003,
    "encoded": 1004,
    "shape_tensor": 1005,
    "dataset": 10102,
    "ragged": 10103,
    "iterator": 10104,
    "mutex_lock": 10202,
    "legacy_variant": 10203,
}
TYPE_NAMES = {type_id: name for name, type_id in TYPE_IDS.items()}

# TensorFlow leaves bfloat16 unset here, although it has an id.
_ELEMENT_IDS = {**TYPE_IDS, "variant": TYPE_IDS["legacy_variant"], "bfloat16": TYPE_IDS["unset"]}
_VARIANT_TENSOR = FullType(TYPE_IDS["tensor"], (FullType(TYPE_IDS["legacy_variant"]),))


class FullTypeError(ValueError):
    """An attribute that the full type depends on is missing or holds no types."""

    def __init__(self, attribute: str, cause: str) -> None:
        super().__init__(f"attribute {quote(attribute)} {cause}")
        self.attribute = attribute


def _dtypes(variable: FullType, attributes: Attributes) -> list[DType]:
    value = attributes.get(str(variable.payload))
    dtypes = [item for item in (value if isinstance(value, tuple) else (value,)) if isinstance(item, DType)]
    if not dtypes:
        raise FullTypeError(str(variable.payload), "is missing or holds no type")
    return dtypes


def _substitute(template: FullType, attributes: Attributes) -> FullType:
    if template.type_id == TYPE_IDS["var"]:
        dtype, *others = _dtypes(template, attributes)
        if others:
            raise FullTypeError(str(template.payload), "holds several types")
        return FullType(_ELEMENT_IDS.get(dtype.name, TYPE_IDS["unset"]))
    if template.type_id == TYPE_IDS["for_each"]:
        container, item, variable = template.args
        items = [_substitute(item, {str(variable.payload): dtype}) for dtype in _dtypes(variable, attributes)]
        return FullType(container.type_id, tuple(items))
    args = tuple(_substitute(arg, attributes) for arg in template.args)
    return FullType(template.type_id, () if _VARIANT_TENSOR in args else args, template.payload)


def specialize(outputs: Iterable[FullType | None], attributes: Attributes) -> FullType:
    """The full type of a node, from those that its op's outputs declare."""
    unset = FullType(TYPE_IDS["unset"])
    return FullType(TYPE_IDS["product"], tuple(_substitute(output or unset, attributes) for output in outputs))
