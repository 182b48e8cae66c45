"""What the spelling of a node's inputs says that its linked operation no longer shows."""

from __future__ import annotations

from collections.abc import Sequence

from irdump.errors import quote
from irdump.ir import Diagnostic, Function, Module, Operation
from irdump.ir.operations import ARGUMENT, UNRESOLVED
from irdump.tfg.names import CONTROL_PORT, parse_input


def note_spellings(module: Module, function: Function | None, op: Operation, spellings: Sequence[str]) -> None:
    """Record on the module what is odd about the inputs of an operation that has just been linked from them."""
    if op.controls and not all(spelling.startswith("^") for spelling in spellings[len(op.inputs) :]):
        in_order = spellings[: len(op.inputs)]
        spellings = [spelling for spelling in spellings if parse_input(spelling).port != CONTROL_PORT]
        if spellings != in_order and op is not (function and function.terminator):
            faults = module.import_faults if function and function.is_generic else module.load_faults
            faults.append(_control_before_data(op, function, spellings[-1]))
    for position, (spelling, value) in enumerate(zip(spellings, op.inputs, strict=False)):
        if spelling.count(":") == (2 if function else 0) or value.op.op_type in (ARGUMENT, UNRESOLVED):
            continue
        name = parse_input(spelling)
        if function and name.output:
            module.origin.whole_output_inputs[op] = spellings
        elif (function and not function.is_generic) or name.output:
            where, form = ("in a function", "node:output:0") if function else ("outside a function", "node or node:1")
            subject = f"the return of {quote(function.name)}" if function and op is function.terminator else op.label
            cause = f"{subject} reads {quote(spelling)}, but {where} an input is spelled {form}"
            advice = "irdump export writes the graph with the right spellings"
            module.load_faults.append(Diagnostic("input-spelling", cause, op, function, operand=position, help=advice))


def _control_before_data(op: Operation, function: Function | None, data_input: str) -> Diagnostic:
    control = "^" + op.controls[0].name.removeprefix("^")
    return Diagnostic(
        "input-order",
        f"{op.label} lists the control input {quote(control)} before the data input {quote(data_input)}",
        op,
        function,
        operand=len(op.inputs),
        help="move the control inputs behind the data inputs",
    )
