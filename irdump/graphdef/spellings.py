"""What the spelling of a node's inputs says that its linked operation no longer shows."""

from __future__ import annotations

from collections.abc import Sequence

from irdump.ir import Function, Module, Operation
from irdump.ir.operations import ARGUMENT, UNRESOLVED
from irdump.tfg.names import CONTROL_PORT, parse_input


def note_spellings(module: Module, function: Function | None, op: Operation, spellings: Sequence[str]) -> None:
    """Record on the module what is odd about the inputs of an operation that has just been linked from them."""
    data = spellings
    if op.controls and not all(spelling.startswith("^") for spelling in spellings[len(op.inputs) :]):
        data = [spelling for spelling in spellings if parse_input(spelling).port != CONTROL_PORT]
        if data != list(spellings[: len(data)]) and op is not (function and function.terminator):
            module.import_facts.misordered_inputs[op] = spellings
    for position, (spelling, value) in enumerate(zip(data, op.inputs, strict=False)):
        if spelling.count(":") == (2 if function else 0) or value.op.op_type in (ARGUMENT, UNRESOLVED):
            continue
        output = parse_input(spelling).output
        if function and output:
            module.origin.whole_output_inputs[op] = data
        elif output or (function and not function.is_generic):
            module.import_facts.misspelt_inputs.setdefault(op, {})[position] = spelling
