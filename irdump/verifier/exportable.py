"""A GraphDef can hold all that the text says. Only TFG text can say more, so an imported module is not looked at."""

from __future__ import annotations

import re
from collections.abc import Iterator

import attrs

from irdump.errors import quote
from irdump.ir import (
    OPAQUE,
    Attribute,
    Attributes,
    Diagnostic,
    Dictionary,
    DType,
    FullType,
    Function,
    Integer,
    Module,
    NameLocation,
    Operation,
    Placeholder,
    Symbol,
    TensorType,
    Value,
)
from irdump.ir.diagnostics import function_fault, node_fault
from irdump.ir.locations import walk_location
from irdump.ir.operations import GET_RESULT
from irdump.protos.attributes import why_not_encodable
from irdump.protos.tensors import MalformedError
from irdump.tfg import dialect, function_fields
from irdump.tfg.outlining import without_regions
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import SignatureError, slots
from irdump.verifier.attributes import as_exported
from irdump.verifier.subject import BodyIndex, Subject

_has_raw_bytes = re.compile("[\udc80-\udcff]").search
_EMPTY_NAME = "has an attribute with an empty name"
_TYPE_PARAMETERS = frozenset({"tfg.type_attr", "tfg.number_attr", "tfg.type_list_attr"})
_is_output_name = re.compile("[^:\udc80-\udcff]+").fullmatch


def is_from_text(subject: Subject) -> bool:
    parts = (part for body in subject.bodies for part in (body.function, *body.operations[:1], *body.operations[-1:]))
    return any(part.line for part in parts if part)


def as_read_back(subject: Subject) -> Module | None:
    """A well-formed module as import would give it after an export, or None if that changes nothing that is checked.

    Its regions are outlined, and each value has the dtype that its op gives, whatever the text states.
    """
    module = without_regions(subject.module)
    if module is subject.module:
        is_retyped = any(_retyped(subject.registry, body) for body in subject.bodies)
        if not is_retyped and not any(map(_is_only_marked_generic, module.functions)):
            return None
        module = module.copy()
    registry = Registry.of(module)
    for function in filter(_is_only_marked_generic, module.functions):
        _make_concrete(function, registry)
    for region in module.bodies():
        for op, result_types in _retyped(registry, BodyIndex(region)).items():
            op.result_types = result_types
    for function in module.functions:
        if not function.is_generic:
            function.results = [attrs.evolve(one, type=_stated(one.type, one.attributes)) for one in function.results]
    return module


def moved_to_text(faults: list[Diagnostic], subject: Subject) -> list[Diagnostic]:
    """Faults of the module that `as_read_back` made, pointed at the operations and functions of the subject."""
    places = {(op.line, op.name): (op, body.function) for body in subject.bodies for op in body.operations if op.line}
    note = "this is so once it is exported, with its regions as functions and the types that its ops give"
    moved = []
    for fault in faults:
        place = fault.operation and places.get((fault.operation.line, fault.operation.name))
        op, function = place or (None, fault.function and subject.functions.get(fault.function.name))
        moved.append(attrs.evolve(fault, operation=op, function=function, operand=None, notes=(*fault.notes, note)))
    return moved


def _is_only_marked_generic(function: Function) -> bool:
    """A FunctionDef has no such mark. It is generic if a node has a placeholder attribute."""
    return function.is_generic and not any(_placeholders(op.attributes) for op in function.walk())


def _make_concrete(function: Function, registry: Registry) -> None:
    """Replace each `get_result` by the result that it picks, which is one past the last if there is no such result."""
    picks = {}
    for pick in (op for op in function.walk() if op.op_type == GET_RESULT):
        source, number = pick.inputs[0].op, pick.attributes["number"]
        assert isinstance(number, Integer), "the module is well-formed"
        if signature := registry.find(source.op_type):
            outputs = slots(signature.outputs, as_exported(signature, source.attributes))
            ports = [port for port, output in enumerate(outputs) if output.name == pick.attributes["name"]]
            picks[Value(pick)] = Value(source, ports[number.value] if 0 <= number.value < len(ports) else len(outputs))
    function.rewire(picks, {})
    function.remove({value.op for value in picks})
    function.is_generic = False


def _stated(value_type: TensorType, attributes: Attributes) -> TensorType:
    declared = attributes.get("tfg.type")
    return declared.tensor if value_type is OPAQUE and isinstance(declared, DType) else value_type


def _retyped(registry: Registry, body: BodyIndex) -> dict[Operation, tuple[TensorType, ...]]:
    """The operations that state other dtypes than import would give them, with those."""
    if body.function and body.function.is_generic:
        return {}
    given = {op: [_stated(op.result_types[0], op.attributes).dtype] for op in body.region.arguments}
    for (op_type, _), alike in body.kinds.items():
        if signature := registry.find(op_type):
            try:
                given |= dict.fromkeys(alike, signature.output_dtypes(as_exported(signature, alike[0].attributes)))
            except SignatureError:
                continue  # `check_exportable` reports it.
    return {
        op: tuple(dtype.tensor for dtype in dtypes)
        for op, dtypes in given.items()
        if dtypes != [result_type.dtype for result_type in op.result_types]
    }


def check_exportable(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        nodes = [alike for (op_type, _), alike in body.kinds.items() if op_type not in dialect.WITHOUT_CONTROL_RESULT]
        for alike in nodes:
            for key, cause in _faults_of_kind(subject, body.function, alike[0]):
                yield from (node_fault("export", op, body.function, cause, attribute=key) for op in alike)
        for op, cause in (*_faults_of_names(body), *_unnamed_outputs(subject, body)):
            yield node_fault("export", op, body.function, cause)
        if function := body.function:
            yield from (function_fault("export", function, cause) for cause in _faults_of_function(function))


def _placeholders(attributes: Attributes) -> list[str]:
    return [key for key, value in attributes.items() if isinstance(value, Placeholder) and value.name]


def _unencodable(attributes: Attributes) -> Iterator[tuple[str, str]]:
    for key, value in attributes.items():
        if reason := "its name is not UTF-8" if _has_raw_bytes(key) else why_not_encodable(value):
            yield key, f"has an attribute {quote(key)} that cannot be exported: {reason}"


def _holds_raw_bytes(value: Attribute | None) -> bool:
    """Whether something that goes into a string field of a message is not UTF-8."""
    if isinstance(value, FullType):
        return _holds_raw_bytes(value.payload) or any(map(_holds_raw_bytes, value.args))
    if isinstance(value, Symbol):
        return _holds_raw_bytes(value.name)
    return isinstance(value, str) and bool(_has_raw_bytes(value))


def _faults_of_kind(subject: Subject, function: Function | None, op: Operation) -> Iterator[tuple[str | None, str]]:
    if op.regions:  # It is checked once they are outlined.
        return
    attributes = {key: value for key, value in op.attributes.items() if key != dialect.OUTPUT_NAMES}
    if isinstance(attributes.get(dialect.FULL_TYPE), FullType) and _holds_raw_bytes(attributes.pop(dialect.FULL_TYPE)):
        yield dialect.FULL_TYPE, "has a full type that is not UTF-8"
    yield from _unencodable(attributes)
    if function and function.is_generic:
        return
    if "" in attributes:
        yield "", _EMPTY_NAME
    if function is None:
        return
    for key in _placeholders(attributes):
        yield key, f"sets the attribute {quote(key)} to a placeholder, but is in no generic function"
    if signature := subject.registry.find(op.op_type):
        try:
            signature.output_dtypes(as_exported(signature, attributes))
        except SignatureError as error:
            yield error.attribute, f"has results that cannot be worked out: {error}"


def _faults_of_names(body: BodyIndex) -> Iterator[tuple[Operation, str]]:
    sources = {source for op in body.operations for source in op.sources()}
    for op in (*body.region.arguments, *body.operations):
        if op.op_type in dialect.WITHOUT_CONTROL_RESULT:
            continue
        if _has_raw_bytes(f"{op.name}{op.device}{op.op_type}"):
            yield op, "has a name, op or device that is not UTF-8"
        elif op in sources and (":" in op.name or op.name.startswith("^")):
            yield op, "has a `:` or `^` in its name, so that no input can name it"
        elif op.location and any(
            isinstance(part, NameLocation) and _has_raw_bytes(part.name) for part in walk_location(op.location)
        ):
            yield op, "has a location that is not UTF-8"


def _unnamed_outputs(subject: Subject, body: BodyIndex) -> Iterator[tuple[Operation, str]]:
    """An input in a function names an output of its source, which for an unknown op only the text can tell."""
    if not body.function:
        return
    if body.function.is_generic:
        yield from _results_without_outputs(subject, body)
        return
    used = {value.op for op in body.operations for value in op.inputs}
    for op in body.operations:
        if op not in used or op.regions or subject.registry.find(op.op_type):
            continue
        names = op.attributes.get(dialect.OUTPUT_NAMES)
        listed = names if isinstance(names, tuple) else ()
        if len(listed) < len(op.result_types) or not all(isinstance(n, str) and _is_output_name(n) for n in listed):
            yield op, f"has an unknown op, so `{dialect.OUTPUT_NAMES}` must list the output name of each result"


def _results_without_outputs(subject: Subject, body: BodyIndex) -> Iterator[tuple[Operation, str]]:
    """In a generic function, an input that skips `get_result` relies on its source's attributes to name the output."""
    for op in body.operations:
        for source, port in op.inputs if op.op_type != GET_RESULT else ():
            signature = subject.registry.find(source.op_type)
            if signature and port >= len(slots(signature.outputs, signature.with_defaults(source.attributes))):
                yield op, f"reads {source.label} without a get_result, and its op does not say which output is meant"


def _faults_of_function(function: Function) -> Iterator[str]:
    attributes = function.attributes
    exported = function_fields.own_attributes(attributes)
    yield from (cause for _, cause in _unencodable(exported))
    if "" in exported:
        yield _EMPTY_NAME
    texts: list[Attribute | None] = [function.name, *function.control_outputs]
    texts += map(attributes.get, ["description", dialect.GRADIENT])
    parts = [(op.name, op.result_types[0], op.attributes) for op in function.arguments]
    parts += [(result.name, result.type, result.attributes) for result in function.results]
    if _is_only_marked_generic(function) and not all(_TYPE_PARAMETERS.isdisjoint(own) for _, _, own in parts):
        yield "takes a type or a count from an attribute, but no node has a placeholder attribute to make it generic"
    try:
        for name, value_type, own in parts:
            texts += [name, *(value for key, value in own.items() if key.startswith("tfg."))]
            function_fields.handle_data(name, own)
            if not function.is_generic and _stated(value_type, own) is OPAQUE:
                yield f"gives {quote(name)} the type {OPAQUE}, but is not generic"
        for argument in function.arguments:
            yield from (cause for _, cause in _unencodable(function_fields.argument_attributes(argument.attributes)))
        for name, fields in function_fields.attribute_defs(attributes).items():
            texts += [name, fields.get("function_type"), fields.get("description")]
            values = Dictionary({key: fields[key] for key in ("default_value", "allowed_values") if key in fields})
            yield from (f"declares {quote(name)}, which {cause}" for _, cause in _unencodable(values))
        function_fields.resource_ids(attributes)
    except MalformedError as error:
        yield f"cannot be exported: {error}"
    assert function.terminator, "the module is well-formed"
    first_targets: dict[str, Operation] = {}
    for name, target in zip(function.control_outputs, function.terminator.controls, strict=True):
        if name and first_targets.setdefault(name, target) is not target:
            yield f"has two control outputs named {quote(name)}"
    if any(map(_holds_raw_bytes, texts)):
        yield "has a name or a description that is not UTF-8"
