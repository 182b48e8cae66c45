"""Holds what import recorded of a file against the module as it is, since an edit may have removed the cause."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from irdump.codes import Code
from irdump.errors import quote
from irdump.ir import OPAQUE, Diagnostic, Function, Operation
from irdump.ir.diagnostics import function_fault, node_fault
from irdump.ir.import_facts import UntypedParameter
from irdump.ir.operations import GET_RESULT, UNRESOLVED
from irdump.tfg import dialect
from irdump.tfg.names import CONTROL_PORT, parse_input
from irdump.verifier.subject import Subject

_Fact = TypeVar("_Fact")


def check_imported(subject: Subject) -> Iterator[Diagnostic]:
    """The faults for which TensorFlow's own dumper refuses a file."""
    facts = subject.module.import_facts
    for op, function, unusable in _present(subject, facts.unusable_attributes):
        for name, value, cause in unusable:
            if op.attributes.get(name) == value:
                code: Code = "missing-attribute" if value is None else "bad-attribute"
                yield node_fault(code, op, function, cause, attribute=name)
    for op, function, spellings in _present(subject, facts.misordered_inputs):
        if function and function.is_generic:
            yield from _order_faults(op, function, spellings)
    yield from _redefinitions(subject)
    for function in subject.module.functions:
        if dialect.USER_PREFIX in function.attributes and not function.line:  # In text, the bare prefix is a name.
            yield function_fault("bad-attribute", function, "has an attribute with an empty name")
        if untyped := facts.untyped_parameters.get(function):
            yield from _untyped_parameters(function, untyped)


def check_spellings(subject: Subject) -> Iterator[Diagnostic]:
    """The faults in a node's list of inputs that only the runtime minds."""
    facts = subject.module.import_facts
    for op, function, spellings in _present(subject, facts.misordered_inputs):
        if not (function and function.is_generic):
            yield from _order_faults(op, function, spellings)
    for op, function, misspelt in _present(subject, facts.misspelt_inputs):
        yield from _form_faults(op, function, misspelt)


def _present(subject: Subject, facts: Mapping[Operation, _Fact]) -> Iterator[tuple[Operation, Function | None, _Fact]]:
    for body in subject.bodies if facts else ():
        yield from ((op, body.function, facts[op]) for op in body.operations if op in facts)


def _node_behind(source: Operation) -> str:
    if source.op_type == GET_RESULT and source.inputs:
        source = source.inputs[0].op
    return parse_input(source.name).node if source.op_type == UNRESOLVED else source.name


def _order_faults(op: Operation, function: Function | None, spellings: Sequence[str]) -> Iterator[Diagnostic]:
    data = {_node_behind(value.op) for value in op.inputs}
    controls = set(map(_node_behind, op.controls))
    first_control = late_data = None
    for spelling in spellings:
        name = parse_input(spelling)
        if name.port == CONTROL_PORT and name.node in controls:
            first_control = first_control or spelling
        elif name.port != CONTROL_PORT and name.node in data and first_control:
            late_data = spelling
    if first_control and late_data is not None:
        cause = f"lists the control input {quote(first_control)} before the data input {quote(late_data)}"
        advice = "move the control inputs behind the data inputs"
        yield node_fault("input-order", op, function, cause, operand=len(op.inputs), help=advice)


def _form_faults(op: Operation, function: Function | None, misspelt: Mapping[int, str]) -> Iterator[Diagnostic]:
    where, form = ("in a function", "node:output:0") if function else ("outside a function", "node or node:1")
    for position, spelling in misspelt.items():
        name = parse_input(spelling)
        is_still_read = any(value.op.name == name.node for value in op.inputs[position : position + 1])
        if is_still_read and bool(name.output) != bool(function):
            cause = f"reads {quote(spelling)}, but {where} an input is spelled {form}"
            advice = "irdump export writes the graph with the right spellings"
            yield node_fault("input-spelling", op, function, cause, operand=position, help=advice)


def _redefinitions(subject: Subject) -> Iterator[Diagnostic]:
    redefinitions = subject.module.import_facts.redefinitions
    for body in subject.bodies if redefinitions else ():
        nodes = body.region.nodes()
        taken = {op.name.partition(":")[0] for op in nodes if op not in redefinitions}
        for op in nodes:
            if redefinitions.get(op) == op.name and op.name.partition(":")[0] in taken:
                yield Diagnostic("duplicate-name", f"two nodes are named {quote(op.name)}", op, body.function)


def _untyped_parameters(function: Function, untyped: Sequence[UntypedParameter]) -> Iterator[Diagnostic]:
    opaque = {argument.name for argument in function.arguments if argument.result_types == (OPAQUE,)}
    opaque |= {result.name for result in function.results if result.type == OPAQUE}
    for name, attribute in () if function.is_generic else untyped:
        if name in opaque and attribute:
            cause = f"takes the type of {quote(name)} from the attribute {quote(attribute)}, but is not generic"
            cause += ": none of its nodes has a placeholder attribute"
            yield function_fault("function-signature", function, cause)
        elif name in opaque:
            yield function_fault("function-signature", function, f"gives {quote(name)} no valid type")
