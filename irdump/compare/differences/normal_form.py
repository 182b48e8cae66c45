"""Strips from nodes all that is only a way of writing them down, so that what is left can be compared."""

from __future__ import annotations

import fnmatch
import functools
import re
from collections.abc import Callable, Collection, Hashable
from typing import NamedTuple

import attrs

from irdump.ir import (
    Attribute,
    Attributes,
    Dictionary,
    Float,
    FuncRef,
    Function,
    Graph,
    Integer,
    Module,
    Operation,
    Result,
    Shape,
    Symbol,
    Tensor,
    TensorType,
    Value,
)
from irdump.ir.attributes import attribute_key
from irdump.ir.dims import proto_dims
from irdump.ir.operations import GET_RESULT
from irdump.ir.types import FLOAT32
from irdump.protos.messages import DecodeError, message_class
from irdump.tfg import dialect
from irdump.tfg.full_types import FullTypeError, specialize
from irdump.tfg.registry import Registry

_TRACE_NUMBER = re.compile(r"_[0-9]+")
_NUMBERED_TEXTS = {
    "_gradient_op_type": re.compile(r"-[0-9]+$"),
    "_user_specified_name": re.compile(r"^[0-9]+$"),
    "_original_func_name": _TRACE_NUMBER,
    "forward_function_name": _TRACE_NUMBER,
    "backward_function_name": _TRACE_NUMBER,
}
"""The string attributes into which TensorFlow writes the counter that also numbers its functions."""

_TABLE_NAME = re.compile(r"^(hash_table_|table_|)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]+)(?=_load_|\Z)")
"""The shared name that TensorFlow gives a table: random in graph mode, and else from its counter."""
_LOAD_NUMBERS = re.compile(r"(?<=_load_)[0-9]+(?:_[0-9]+)?(?=_load_|\Z)")
"""What each load of a model adds to the shared names in its functions."""
_INITIALIZER_NUMBER = re.compile(r"(?<=key_value_init)[0-9]+")
"""The counter in the name scope of a table's initializer."""

UNORDERED_LIST = "_all_variables"
"""The child of a model's root in which Keras lists the variables, in the order of their addresses in memory."""


def without_numbers(name: str) -> str:
    """`__inference_step` for `__inference_step_69`: what stays of a name when TensorFlow traces again."""
    return _TRACE_NUMBER.sub("", without_initializer_number(name))


def without_initializer_number(name: str) -> str:
    """What stays of a node's name. Its other numbers are the same on each trace."""
    return _INITIALIZER_NUMBER.sub("", name)


def origin_of(value: Value) -> tuple[Operation, int | str]:
    """The node behind a value, and its port: in a generic function, an output's name and number."""
    op = value.op
    if op.op_type != GET_RESULT or not op.inputs:
        return value
    number = _normal(op.attributes.get("number", 0))
    return op.inputs[0].op, f"{op.attributes.get('name', '')}:{number}"


def _normal(value: Attribute) -> Attribute:
    """The value as a GraphDef would hold it."""
    match value:
        case tuple():
            return tuple(map(_normal, value))
        case Integer():
            return value.value
        case Float():
            return value if value.dtype is FLOAT32 else Float.of(value.value)
        case Shape():
            return Shape(proto_dims(value.dims))
        case TensorType():
            return TensorType(value.dtype, proto_dims(value.shape), value.subtypes)
        case Symbol():
            return FuncRef(value.name)
        case FuncRef():
            return FuncRef(value.name, Dictionary({key: _normal(item) for key, item in value.attributes.items()}))
        case Dictionary():
            return Dictionary({key: _normal(item) for key, item in value.items()})
    return value


def _with_variables_in_order(text: bytes) -> bytes:
    """A string constant, with `UNORDERED_LIST` sorted if it is the object graph that a save function writes."""
    if UNORDERED_LIST.encode() not in text:
        return text
    try:
        graph = message_class("TrackableObjectGraph").FromString(text)
        (position,) = (child.node_id for child in graph.nodes[0].children if child.local_name == UNORDERED_LIST)
        items = graph.nodes[position].children
    except (DecodeError, IndexError, ValueError):
        return text
    for item, node_id in zip(items, sorted(item.node_id for item in items), strict=True):
        item.node_id = node_id
    return bytes(graph.SerializeToString())


def with_function_names(value: Attribute, rename: Callable[[str], str]) -> Attribute:
    """A normal value with each function's name replaced, in an order that is the same for equal values."""

    def entries(attributes: Dictionary) -> Dictionary:
        return Dictionary({key: with_function_names(attributes[key], rename) for key in sorted(attributes)})

    if isinstance(value, tuple):
        return tuple(with_function_names(item, rename) for item in value)
    if isinstance(value, FuncRef):
        return FuncRef(rename(value.name), entries(value.attributes))
    return entries(value) if isinstance(value, Dictionary) else value


class _Entry(NamedTuple):
    value: Attribute
    number: int
    """Equal for the entries that have one name and, function names aside, equal values."""
    callees: tuple[str, ...]


class Form(NamedTuple):
    """An op type with attributes in normal form."""

    key: int
    """Equal, on either side, for the forms that are equal apart from their `callees`."""
    attributes: Attributes
    """Without those that are ignored or implied, or have their default."""
    defaults: Attributes
    callees: tuple[str, ...]


class Forms:
    """The forms met in one comparison, each worked out once."""

    def __init__(self, old: Module, new: Module, ignore: Collection[str]) -> None:
        self._patterns = list(ignore)
        self.ignores = functools.cache(self._ignores)
        self.has_elided = False
        """Whether a constant came from text that left its elements out."""
        self._numbers: dict[Hashable, int] = {}
        # By identity. Holding the value keeps its id from being reused.
        self._entries: dict[tuple[str, int], tuple[_Entry | None, Attribute]] = {}
        registries = Registry.of(old), Registry.of(new)
        self.old, self.new = Side(self, old, *registries), Side(self, new, *reversed(registries))

    def _ignores(self, name: str) -> bool:
        aliases = {name, name.removeprefix(dialect.USER_PREFIX), "device" if name == dialect.ASSIGNED_DEVICE else name}
        return any(fnmatch.fnmatchcase(alias, pattern) for alias in aliases for pattern in self._patterns)

    def number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def entry(self, name: str, value: Attribute) -> _Entry | None:
        """None for an attribute that does not count."""
        known = self._entries.get((name, id(value)))
        if known is None:
            counts = name != dialect.OUTPUT_NAMES and not self.ignores(name)
            known = self._entries[name, id(value)] = (self._make_entry(name, value) if counts else None), value
        return known[0]

    def _make_entry(self, name: str, value: Attribute) -> _Entry:
        callees: list[str] = []

        def blank(callee: str) -> str:
            callees.append(callee)
            return ""

        value = _normal(value)
        self.has_elided |= isinstance(value, Tensor) and value.is_elided
        if isinstance(value, str) and (numbered := _NUMBERED_TEXTS.get(name.removeprefix(dialect.USER_PREFIX))):
            value = numbered.sub("#", value)
        if isinstance(value, Tensor) and len(value.strings) == 1:
            value = attrs.evolve(value, strings=(_with_variables_in_order(value.strings[0]),))
        number = self.number((name, attribute_key(with_function_names(value, blank))))
        return _Entry(value, number, tuple(callees))


class Side:
    """One of the two modules."""

    def __init__(self, forms: Forms, module: Module, registry: Registry, other_registry: Registry) -> None:
        self.module = module
        self._forms = forms
        self._registry = registry
        self._other_registry = other_registry
        self._known: dict[tuple[str, int], Form] = {}
        self._defaults: dict[str, tuple[Attributes, set[int]]] = {}

    def form(self, op: Operation) -> Form:
        return self._known.get((op.op_type, id(op.attributes))) or self._make_form(op.op_type, op.attributes)

    def own_form(self, owner: Graph | Function | Result) -> Form:
        """Of attributes that are not a node's."""
        return self._known.get(("", id(owner.attributes))) or self._make_form("", owner.attributes)

    def _make_form(self, op_type: str, attributes: Attributes) -> Form:
        defaults, default_numbers = self._defaults.get(op_type) or self._find_defaults(op_type)
        is_call = self._registry.is_function(op_type)
        kept, numbers, callees = {}, [], [op_type] if is_call else []
        for name in sorted(attributes):
            value = attributes[name]
            entry = self._forms.entry(name, self._lasting(op_type, value) if name == "shared_name" else value)
            if entry is None or (entry.number in default_numbers and not any(entry.callees)):
                continue
            if name != dialect.FULL_TYPE or entry.value != self._implied_full_type(op_type, {**defaults, **attributes}):
                kept[name] = entry.value
                numbers.append(entry.number)
                callees += entry.callees
        form = Form(self._forms.number((None if is_call else op_type, *numbers)), kept, defaults, tuple(callees))
        self._known[op_type, id(attributes)] = form
        return form

    def numbered_shared_name(self, op: Operation) -> str | None:
        """Its shared name, if its form has just a part of that, and so does not tell which nodes share."""
        name = op.attributes.get("shared_name")
        return name if isinstance(name, str) and self._lasting(op.op_type, name) != name else None

    def _lasting(self, op_type: str, shared_name: Attribute) -> Attribute:
        if not isinstance(shared_name, str):
            return shared_name
        lasting = _LOAD_NUMBERS.sub("#", shared_name)
        if "Table" in op_type:
            lasting = _TABLE_NAME.sub(r"\1#", lasting)
        return shared_name if lasting == shared_name or shared_name in self._node_names else lasting

    @functools.cached_property
    def _node_names(self) -> set[str]:
        """A node with no shared name may share by its own name."""
        return {op.name for body in self.module.bodies() for op in body.walk()}

    def _find_defaults(self, op_type: str) -> tuple[Attributes, set[int]]:
        # Text has no place for a model's own op list, so the other side's serves too.
        signature = self._registry.find(op_type) or self._other_registry.find(op_type)
        declared = signature.defaults() if signature else {}
        entries = {name: entry for name, value in declared.items() if (entry := self._forms.entry(name, value))}
        numbers = {entry.number for entry in entries.values() if not any(entry.callees)}
        found = self._defaults[op_type] = {name: entry.value for name, entry in entries.items()}, numbers
        return found

    def _implied_full_type(self, op_type: str, attributes: Attributes) -> Attribute | None:
        signature = self._registry.find(op_type) or self._other_registry.find(op_type)
        try:
            return specialize([output.full_type for output in signature.outputs], attributes) if signature else None
        except FullTypeError:
            return None
