"""A node has each attribute that its op requires, of the right kind and within range, and no others."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from irdump.errors import counted, quote
from irdump.ir import (
    UNIT,
    Attribute,
    Attributes,
    Diagnostic,
    DType,
    Float,
    FuncRef,
    Integer,
    Operation,
    Placeholder,
    Shape,
    Symbol,
    Tensor,
    TensorType,
    Undecodable,
)
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.types import HandleType, dtype_text
from irdump.tfg.later_attributes import can_do_without
from irdump.tfg.registry import GRAPH_DEF_VERSION, builtin_signature
from irdump.tfg.signatures import AttrDef, OpSignature, function_signature
from irdump.verifier.subject import BodyIndex, Subject

_KINDS: dict[type, str] = {
    str: "string",
    int: "int",
    Integer: "int",
    Float: "float",
    bool: "bool",
    DType: "type",
    TensorType: "type",
    HandleType: "type",
    Shape: "shape",
    Tensor: "tensor",
    FuncRef: "func",
    Symbol: "func",
}
_PYTHON_DROPS_IT = "Python's session loader drops such an attribute if it has its default value, but Serving's does not"
_CONSTANTS = frozenset({"Const", "HostConst"})


def check_attributes(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        checker = _Checker(subject, body)
        for signature, alike in subject.known_kinds(body):
            for fault in checker.faults(signature, alike[0].attributes):
                for op in alike:
                    if not _is_reported(subject, op, fault.attribute):
                        message = f"{op.label} {fault.message}"
                        yield attrs.evolve(fault, message=message, operation=op, function=body.function)


def _is_reported(subject: Subject, op: Operation, key: str | None) -> bool:
    return any(fault.attribute == key or fault.code == "control-flow" for fault in subject.blamed.get(op, ()))


def _just_dtype(value: Attribute) -> Attribute:
    return value.dtype if isinstance(value, TensorType | HandleType) else value


def as_exported(signature: OpSignature, attributes: Attributes) -> Attributes:
    """The attributes as the runtime gets them: with defaults, and with just the dtype where text has a whole type."""
    exported = signature.defaults()
    for key, value in attributes.items():
        declared = signature.attributes.get(key)
        if declared and value is UNIT:
            exported.setdefault(key, () if declared.type.startswith("list") else UNIT)
        elif declared and "type" in declared.type:
            exported[key] = tuple(map(_just_dtype, value)) if isinstance(value, tuple) else _just_dtype(value)
        else:
            exported[key] = value
    return exported


class _Checker:
    """Finds the faults of one body's kinds of node, each worded to follow the node's name."""

    def __init__(self, subject: Subject, body: BodyIndex) -> None:
        self._subject = subject
        self._function = function = body.function
        self._parameters = function_signature(function).attributes if function and function.is_generic else None
        # The importer shares values between kinds, and the module keeps them alive.
        self._sound: set[tuple[int, int]] = set()

    def faults(self, signature: OpSignature, attributes: Attributes) -> list[Diagnostic]:
        declared = signature.attributes
        faults = []
        for key, value in attributes.items():
            attr = declared.get(key)
            if (id(attr), id(value)) in self._sound:
                continue
            if value is UNIT and self._function:
                faults.append(_bad(key, "no value", "remove the attribute, or give it a value"))
            elif attr and (fault := self._fault_of_value(attr, value)):
                faults.append(fault)
            elif attr:
                self._sound.add((id(attr), id(value)))
            elif not key.startswith("_") and key:
                faults += self._unknown(signature, key, attributes)
        for key in () if declared.keys() <= attributes.keys() else declared:
            if key not in attributes and declared[key].default is None:
                cause = f"lacks the attribute {quote(key)}, which {signature.name} requires"
                faults.append(Diagnostic("missing-attribute", cause, attribute=key, help=_how_to_add(declared[key])))
        if signature.name in _CONSTANTS and not any(fault.is_error for fault in faults):
            faults += _constant_faults(attributes)
        return faults

    def _fault_of_value(self, attr: AttrDef, value: Attribute) -> Diagnostic | None:
        if isinstance(value, Undecodable) or (isinstance(value, str) and attr.type == "string" and not attr.allowed):
            return None
        if isinstance(value, Placeholder):
            if self._parameters is None:
                return _bad(attr.name, f"the placeholder {quote(value.name)}, but is in no generic function")
            if value.name in self._parameters:
                return None
            cause = f"the placeholder {quote(value.name)}, which its function does not declare"
            return _bad(attr.name, cause, did_you_mean(value.name, self._parameters))
        is_list = attr.type.startswith("list(")
        if value is UNIT and (is_list or attr.default is not None):
            advice = "remove the attribute: only Python's loader takes this for the default"
            return None if is_list else attrs.evolve(_bad(attr.name, "no value", advice), severity="warning")
        items = value if isinstance(value, tuple) else (value,)
        kind = attr.type.removeprefix("list(").removesuffix(")")
        if is_list != isinstance(value, tuple) or any(_KINDS.get(type(item)) != kind for item in items):
            return _bad(attr.name, f"{_describe(value)}, where {_with_article(attr.type)} is needed")
        return _out_of_range(attr, value, items)

    def _unknown(self, signature: OpSignature, key: str, attributes: Attributes) -> Iterator[Diagnostic]:
        subject, module = self._subject, self._subject.module
        cause = f"has an attribute {quote(key)} that {signature.name} does not take"
        notes = ["TensorFlow ignores it, so the node may not do what was meant"]
        if module.graph and (producer := module.graph.versions.producer) > GRAPH_DEF_VERSION:
            notes.append(f"the graph is of version {producer}, and the built-in ops of {GRAPH_DEF_VERSION}")
        suggestion = subject.suggest(key, signature, signature.attributes)
        fault = Diagnostic(
            "unknown-attribute", cause, severity="warning", attribute=key, notes=tuple(notes), help=suggestion
        )
        if not module.op_sources.is_named:
            yield fault
            return
        is_needless = can_do_without(signature.name, key, attributes)
        newest = builtin_signature(signature.name)
        if is_needless:
            suggestion = "remove it: the node computes the same without it"
        elif newest and key in newest.attributes:
            suggestion = "the model relies on its value, so it needs a newer runtime"
        fault = attrs.evolve(fault, message=f"{cause} in {subject.module.op_sources.runtime_title}", help=suggestion)
        if not module.op_sources.release or subject.release.refuses_unknown_attributes:
            notes = [_PYTHON_DROPS_IT] if is_needless and module.model and not self._function else []
            yield attrs.evolve(fault, severity="error", notes=tuple(notes))
        elif not is_needless:
            yield fault


def _bad(key: str, held: str, advice: str = "") -> Diagnostic:
    return Diagnostic("bad-attribute", f"sets the attribute {quote(key)} to {held}", attribute=key, help=advice)


def _with_article(kind: str) -> str:
    return f"{'an' if kind.startswith('i') else 'a'} {kind}"


def _describe(value: Attribute) -> str:
    if value is UNIT:
        return "no value"
    if not isinstance(value, tuple):
        return _with_article(_KINDS.get(type(value), type(value).__name__.lower()))
    kinds = dict.fromkeys(_KINDS.get(type(item), type(item).__name__.lower()) for item in value)
    return f"a list({', '.join(kinds)})" if kinds else "an empty list"


def _spell(value: Attribute) -> str:
    return dtype_text(value) if isinstance(value, DType) else quote(str(value))


def _how_to_add(attr: AttrDef) -> str:
    choices = f", one of {', '.join(map(_spell, attr.allowed))}" if attr.allowed and len(attr.allowed) < 9 else ""
    return f"add it as {_with_article(attr.type)}{choices}"


def _out_of_range(attr: AttrDef, value: Attribute, items: tuple[Attribute, ...]) -> Diagnostic | None:
    number = value.value if isinstance(value, Integer) else value
    size = len(value) if isinstance(value, tuple) else number
    if attr.minimum is not None and isinstance(size, int) and size < attr.minimum:
        held = f"a list of {counted(size, 'item')}" if isinstance(value, tuple) else str(size)
        return _bad(attr.name, f"{held}, below the minimum of {attr.minimum}")
    for item in map(_just_dtype, items):
        if isinstance(item, DType) and item.is_ref:
            return _bad(attr.name, f"the ref type {_spell(item)}", f"use {_spell(item.base)}")
        if isinstance(item, Shape) and any(dim is not None and dim < -1 for dim in item.dims or ()):
            return _bad(attr.name, "a shape with a negative size", "an unknown size is -1")
        if attr.allowed is not None and isinstance(item, DType | str) and item not in attr.allowed:
            advice = f"use one of {', '.join(map(_spell, attr.allowed))}"
            return _bad(attr.name, f"{_spell(item)}, which is not allowed", advice)
    return None


def _constant_faults(attributes: Attributes) -> Iterator[Diagnostic]:
    dtype, tensor = _just_dtype(attributes.get("dtype", UNIT)), attributes.get("value")
    if isinstance(dtype, DType) and isinstance(tensor, Tensor) and tensor.dtype is not dtype:
        cause = f"declares the dtype {_spell(dtype)}, but holds a tensor of {_spell(tensor.dtype)}"
        yield Diagnostic("constant-type", cause, attribute="dtype", help="convert the tensor, or correct `dtype`")
