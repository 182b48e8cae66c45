"""Reads the fields of a FunctionDef out of the attributes in which the dialect keeps them.

Text can put anything there, so each raises MalformedError for what its field cannot hold.
"""

from __future__ import annotations

from irdump.errors import quote
from irdump.ir import OPAQUE, Attributes, Dictionary, Tensor, TensorType
from irdump.protos.tensors import MalformedError
from irdump.tfg import dialect

_MOST_RESOURCE_IDS = 1 << 20


def own_attributes(attributes: Attributes) -> Attributes:
    """What goes in `attr`: all but the dialect's attributes, with no prefix."""
    return {
        key.removeprefix(dialect.USER_PREFIX): value
        for key, value in attributes.items()
        if not key.startswith("tfg.") and key not in dialect.FUNCTION_PROPERTIES
    }


def argument_attributes(attributes: Attributes) -> Attributes:
    """What goes in `arg_attr`. A generic function nests these."""
    nested = attributes.get("tfg.arg_attrs")
    return {**own_attributes(attributes), **(nested if isinstance(nested, Dictionary) else {})}


def handle_data(name: str, attributes: Attributes) -> list[TensorType]:
    """What the resource argument or result `name` holds."""
    given = attributes.get(dialect.HANDLE_DATA, ())
    listed = given if isinstance(given, tuple) else (given,)
    types = [held for held in listed if isinstance(held, TensorType) and held is not OPAQUE]
    if len(types) < len(listed):
        raise MalformedError(f"the handle data of {quote(name)} must be a list of tensor types, each with a dtype")
    return types


def attribute_defs(attributes: Attributes) -> dict[str, Dictionary]:
    """The attributes that a generic function declares."""
    declared, checked = attributes.get(dialect.ATTRIBUTE_DEFS), {}
    for name, fields in declared.items() if isinstance(declared, Dictionary) else ():
        if not isinstance(fields, Dictionary):
            raise MalformedError(f"{quote(name)} in {dialect.ATTRIBUTE_DEFS} must be a dictionary")
        checked[name] = fields
    return checked


def resource_ids(attributes: Attributes) -> tuple[Tensor, Tensor] | None:
    """The keys and the values of `resource_arg_unique_id`. They may be elided."""
    keys, values = attributes.get(dialect.RESOURCE_ID_KEYS), attributes.get(dialect.RESOURCE_ID_VALUES)
    if not (isinstance(keys, Tensor) and isinstance(values, Tensor)):
        return None
    if not (keys.dtype.kind == values.dtype.kind == "int" and keys.count == values.count <= _MOST_RESOURCE_IDS):
        raise MalformedError("its resource ids must be two lists of integers, of one length")
    return keys, values
