"""Why a variable cannot become a constant, and what the user can do about it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from irdump.analysis.resources.handles import Handles, HandleUse
from irdump.analysis.storage import storage_of
from irdump.errors import counted, quote
from irdump.ir import Function, Operation, Value
from irdump.ir.operations import ARGUMENT
from irdump.passes.interface import RefusalError
from irdump.tfg import dialect

SEE_VERIFY = "irdump verify tells what the model lacks"
_MOST_LISTED = 3


def without_checkpoint(needed: str) -> RefusalError:
    cause = f"the outputs need {needed}, and there is no checkpoint to take its value from"
    return RefusalError(cause, help="give the whole model, or name a checkpoint with --checkpoint")


def refusal_at(handles: Handles, op: Operation, cause: str, advice: str = "") -> RefusalError:
    body = handles.bodies.get(op)
    return RefusalError(cause, op, body if isinstance(body, Function) else None, help=advice)


def variable_named(variable: Operation) -> str:
    return f"the variable {quote(storage_of(variable).name)}"


def written(handles: Handles, writes: list[HandleUse]) -> RefusalError:
    """For all the writes that the outputs make. It is about the first, and names a few more variables."""
    first = writes[0]
    variable = handles.variables_behind([first.value])[0]
    names = {storage_of(op).name for op in handles.variables_behind(use.value for use in writes)}
    others = sorted(names - {storage_of(variable).name})
    cause = f"the outputs write {variable_named(variable)}, in {first.user.label} ({first.user.op_type})"
    if others:
        listed = ", ".join(map(quote, others[:_MOST_LISTED])) + (", ..." if others[_MOST_LISTED:] else "")
        cause += f", and {counted(len(others), 'other')}: {listed}"
    if inputs := _deciding_inputs(handles, first):
        values = {"bool": "false", "int": "NUMBER", "uint": "NUMBER"}
        pins = " ".join(f"--pin {quote(op.name + '=' + values[Value(op).dtype.kind])}" for op in inputs[:_MOST_LISTED])
        advice = f"a condition guards that write; pin its input to the value that avoids it, as with {pins}"
    else:
        advice = "a constant cannot change; fetch tensors that do not need the write, or export the model for inference"
    return refusal_at(handles, first.user, cause, advice)


def _deciding_inputs(handles: Handles, write: HandleUse) -> list[Operation]:
    """The bool and integer inputs of the graph that decide, with constants, whether a write happens."""
    given: dict[Operation, list[tuple[Operation, Value]]] = defaultdict(list)
    for op in handles.bodies:
        for call in handles.calls.calls(op):
            for position, argument in call.arguments.items():
                given[argument].append((op, op.inputs[position]))
    conditions = []
    for op, _ in handles.upstream([write.value]):
        if op.op_type in dialect.SWITCH_OPS and op.inputs[1].op.op_type != "LoopCond":
            conditions.append(op.inputs[1].op)
        for caller, _ in given.get(op, ()):
            convention = handles.calls.convention(caller)
            conditions += [caller.inputs[0].op] if convention and convention.kind == "branch" else []

    def sources(op: Operation) -> Iterable[Operation]:
        if op.op_type == ARGUMENT:
            return (value.op for _, value in given.get(op, ()))
        return () if op.op_type in dialect.INPUT_OPS else (value.op for value in op.inputs)

    found = list(dict.fromkeys(conditions))
    seen = set(found)
    for op in found:
        found += [source for source in dict.fromkeys(sources(op)) if source not in seen]
        seen.update(sources(op))
    return [op for op in found if op.op_type in dialect.INPUT_OPS and Value(op).dtype.kind in ("bool", "int", "uint")]
