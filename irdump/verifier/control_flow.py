"""If, Case, While and For agree with their type lists, and with the functions or regions that they run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irdump.errors import counted, quote
from irdump.ir import OPAQUE, Attribute, Diagnostic, Dictionary, DType, FuncRef, Operation, Region, Shape, TensorType
from irdump.ir.operations import CONDITION, YIELD
from irdump.ir.types import INT32
from irdump.tfg import dialect
from irdump.tfg.calling import CONVENTIONS
from irdump.verifier.compatibility import mismatches
from irdump.verifier.subject import Subject

_MOST_CAUSES = 6
_LIST_ITEMS = {"Tin": DType, "Tout": DType, "T": DType, "output_shapes": Shape, "branches": FuncRef}
_LIST_NOUNS = {DType: "types", Shape: "shapes", FuncRef: "functions"}


class _Callee(NamedTuple):
    """What an op demands of one function or region that it runs."""

    role: str
    reference: Attribute | None
    arguments: Sequence[TensorType]
    results: Sequence[TensorType]


def check_control_flow(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        for op in body.of_types(dialect.CONTROL_FLOW_OPS):
            causes = list(_selector_faults(op))
            if not causes:
                causes = list(_region_faults(op) if op.op_type in dialect.REGION_OPS else _attribute_faults(op))
            if not causes and op.op_type in dialect.FUNCTIONAL_OPS:
                causes = list(_callee_faults(subject, op))
            named = f"{op.op_type} {quote(op.name)}" if op.name else op.op_type
            if causes:  # One wrong type shows in several places, so the others are only notes.
                notes = tuple(f"it also {cause}" for cause in causes[1:_MOST_CAUSES])
                yield Diagnostic("control-flow", f"{named} {causes[0]}", op, body.function, notes=notes)


def _functional_form(op: Operation) -> str:
    return dialect.REGION_OPS.get(op.op_type, op.op_type)


def _selector_faults(op: Operation) -> Iterator[str]:
    count = CONVENTIONS[op.op_type].leading
    if len(op.inputs) < count:
        yield f"has {counted(len(op.inputs), 'input')}, but needs at least {count}"
    elif _functional_form(op) not in dialect.IF_OPS:  # The runtime takes a condition of any type, so we do too.
        for position, found in enumerate(op.input_types[:count]):
            if found is not OPAQUE and found.dtype is not INT32:
                yield f"has {found} as input {position}, which must be i32"


def _attribute_faults(op: Operation) -> Iterator[str]:
    attributes = dialect.visible_attributes(op)
    required = dialect.PROPERTIES[op.op_type] - {"Tcond", "Tin", "Tout", "T", "output_shapes"}
    for key in sorted(required - attributes.keys()):
        yield f"has an attribute {quote(key)} of the wrong kind" if key in op.attributes else f"lacks {quote(key)}"
    passed = op.input_types[CONVENTIONS[op.op_type].leading :]
    described = {"Tin": [("input", passed)], "Tout": [("result", list(op.result_types))]}
    described["T"] = described["Tin"] + described["Tout"]
    for key in sorted(dialect.PROPERTIES[op.op_type] & _LIST_ITEMS.keys()):
        listed = attributes.get(key)
        if not isinstance(listed, tuple):
            continue
        if not all(isinstance(item, _LIST_ITEMS[key]) for item in listed):
            yield f"has an attribute {quote(key)} that is not a list of {_LIST_NOUNS[_LIST_ITEMS[key]]}"
            continue
        wanted = [item.tensor for item in listed if isinstance(item, DType)]
        for noun, found in described.get(key, ()):
            yield from (f"has {mismatch} by its attribute {quote(key)}" for mismatch in mismatches(noun, found, wanted))


def _callees(op: Operation) -> list[_Callee]:
    convention, results = CONVENTIONS[op.op_type], op.result_types
    passed = op.input_types[convention.leading :]
    if _functional_form(op) in dialect.CASE_OPS:
        branches = [None] * len(op.regions) if op.regions else convention.references(op.attributes)
        return [_Callee(f"branch {position}", branch, passed, results) for position, branch in enumerate(branches)]
    callees = []
    for key in convention.attributes:
        arguments = [INT32.tensor, *passed] if convention.kind == "for" else passed
        if key == "cond":
            callees.append(_Callee("condition", op.attributes.get(key), arguments, [OPAQUE]))
        else:
            callees.append(_Callee(key.replace("_", " "), op.attributes.get(key), arguments, results))
    return callees


def _callee_faults(subject: Subject, op: Operation) -> Iterator[str]:
    for callee in _callees(op):
        function = subject.functions.get(callee.reference.name) if isinstance(callee.reference, FuncRef) else None
        if function:
            arguments = [argument.result_types[0] for argument in function.arguments]
            results = [result.type for result in function.results]
            for mismatch in (
                *mismatches("argument", arguments, callee.arguments),
                *mismatches("result", results, callee.results),
            ):
                yield f"runs {quote(function.name)} as its {callee.role}, which has {mismatch}"


def _region_faults(op: Operation) -> Iterator[str]:
    callees, form = _callees(op), _functional_form(op)
    if len(op.regions) != len(callees) or not op.regions:
        yield f"has {counted(len(op.regions), 'region')}, but needs {len(callees) or 1}"
        return
    if CONVENTIONS[op.op_type].is_loop:
        carried = op.input_types[CONVENTIONS[op.op_type].leading :]
        yield from (f"has {mismatch} by its inputs" for mismatch in mismatches("result", op.result_types, carried))
    elif len(op.inputs) != 1:
        yield f"has {counted(len(op.inputs), 'input')}, but takes 1"
        return
    if form in dialect.WHILE_OPS and not isinstance(op.attributes.get("parallel_iterations"), int):
        yield "lacks 'parallel_iterations'"
    for key in ("branch_attrs", "region_attrs") if form in dialect.CASE_OPS else ():
        listed = op.attributes.get(key, (Dictionary(),) * len(op.regions))
        if not isinstance(listed, tuple) or len(listed) != len(op.regions):
            yield f"has {counted(len(op.regions), 'region')}, so {quote(key)} must be a list of as many"
    for callee, region in zip(callees, op.regions, strict=True):
        yield from (f"has as its {callee.role} a region {cause}" for cause in _faults_of_region(callee, region))


def _faults_of_region(callee: _Callee, region: Region) -> Iterator[str]:
    is_test = callee.role == "condition"
    if region.terminator is None or region.terminator.op_type != (CONDITION if is_test else YIELD):
        yield f"that does not end in a {'condition' if is_test else 'yield'}"
        return
    arguments = [argument.result_types[0] for argument in region.arguments]
    results = [*callee.results, *callee.arguments] if is_test else callee.results
    yield from (f"with {mismatch}" for mismatch in mismatches("argument", arguments, callee.arguments))
    yield from (f"that gives {mismatch}" for mismatch in mismatches("result", region.terminator.input_types, results))
