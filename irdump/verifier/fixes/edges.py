"""Fixes for a node's list of inputs."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from irdump.ir import Diagnostic, DType, Operation, Value
from irdump.ir.diagnostics import Fix
from irdump.ir.operations import RETURN, UNRESOLVED
from irdump.ir.types import dtype_text
from irdump.tfg.editor import Editor
from irdump.verifier.attributes import as_exported
from irdump.verifier.subject import Subject

_NUMBERS = frozenset({"bool", "int", "uint", "float"})


def spellings(_: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    """The module has the inputs right, and is written that way. Only the record of the file's fault has to go."""

    def forget(op: Operation, editor: Editor) -> None:
        editor.module.import_facts.misordered_inputs.pop(op, None)
        editor.module.import_facts.misspelt_inputs.pop(op, None)

    for fault in faults:
        is_misordered = fault.code == "input-order"
        action = "move the control inputs behind the data inputs" if is_misordered else "spell it so"
        yield Fix(action, functools.partial(forget, fault.operation)) if fault.operation else None


def lost_controls(_: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    def drop(op: Operation, _: Editor) -> None:
        op.controls = [source for source in op.controls if source.op_type != UNRESOLVED]

    for fault in faults:
        op = fault.operation
        if op and op.op_type != RETURN and fault.operand is not None and fault.operand >= len(op.inputs):
            risk = "what the missing node did is not done first"
            yield Fix("remove the control input", functools.partial(drop, op), risk)
        else:
            yield None


def constants_outside_loops(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    """TensorFlow 1's freezing leaves the axis of a gather outside the gather's loop."""

    def copy(op: Operation, position: int, editor: Editor) -> None:
        constant = op.inputs[position].op
        inside = editor.add(op, "Const", (), {key: constant.attributes[key] for key in ("dtype", "value")})
        inside.controls = editor.awaiting(op, op.inputs[:1])
        op.inputs = [*op.inputs[:position], Value(inside), *op.inputs[position + 1 :]]

    def is_loose(source: Operation) -> bool:
        return source.op_type == "Const" and not source.controls and source not in subject.blamed

    for fault in faults:
        op, position = fault.operation, fault.operand
        if op and op.op_type == "GatherV2" and position == 2 and len(op.inputs) == 3 and is_loose(op.inputs[2].op):
            yield Fix("give it a copy of the constant in its loop", functools.partial(copy, op, position))
        else:
            yield None


def casts(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    def cast(op: Operation, position: int, dtype: DType, editor: Editor) -> None:
        value = op.inputs[position]
        converted = Value(editor.add(op, "Cast", [value], {"SrcT": value.dtype.base, "DstT": dtype}))
        op.inputs = [*op.inputs[:position], converted, *op.inputs[position + 1 :]]

    for fault in faults:
        op, position = fault.operation, fault.operand
        signature = subject.registry.find(op.op_type) if op else None
        if not (op and signature) or position is None or any(arg.is_ref for arg in signature.inputs):
            yield None
            continue
        wanted = signature.input_dtypes(as_exported(signature, op.attributes))[position].base
        risk = "values may be rounded, or the real fault hidden"
        fix = Fix(f"cast the input to {dtype_text(wanted)}", functools.partial(cast, op, position, wanted), risk)
        yield fix if {wanted.kind, op.inputs[position].dtype.kind} <= _NUMBERS else None
