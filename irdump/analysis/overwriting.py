"""The nodes whose results an in-place op may overwrite, so that nothing can be assumed of their values."""

from __future__ import annotations

from collections import defaultdict

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.analysis.effects import IN_PLACE_OPS, Effects
from irdump.ir import Function, Module, Operation

_ALLOCATING_OPS = frozenset({"DeepCopy", "Empty", "_ParallelConcatStart"})
"""These always give a new buffer. Any other op is taken to be able to hand an input's buffer on, as Reshape, a Cast to
the same type and a Slice along the first axis do: which kernels do so is no part of an op's signature."""
_STORING_NOTHING = IN_PLACE_OPS | _ALLOCATING_OPS


def overwritten(module: Module) -> set[Operation]:
    """Follows each overwritten buffer back to its source, through arguments, results and state too.

    What one op takes out of a variable, a queue or any other state, any op that touches state may have put in. Handles
    do not tell which: two can name one resource, and a staging area has none.
    """
    writers = [op for body in module.bodies() for op in body if op.op_type in IN_PLACE_OPS]
    if not writers:
        return set()
    calls = CallGraph(module)
    callees: dict[Operation, list[Function]] = {}
    passed_to: dict[Operation | Function, list[Operation]] = defaultdict(list)
    """What may become an argument; under a function, what may become any of its arguments."""
    for op in (op for body in module.bodies() for op in body):
        names = (op.op_type, *functions_named_in(op.attributes))
        callees[op] = [calls.functions[name] for name in names if name in calls.functions]
        convention = calls.convention(op)
        if convention and convention.kind in ("call", "branch"):
            for position, argument in (pair for call in calls.calls(op) for pair in call.arguments.items()):
                passed_to[argument].append(op.inputs[position].op)
        else:  # A loop's arguments are also its results, and a dataset's come from further up.
            for callee in callees[op]:
                passed_to[callee].append(op)
    owners = {argument: function for function in module.functions for argument in function.arguments}
    effects = Effects(module)
    stateful = {op for op in callees if op.op_type not in _STORING_NOTHING and effects.has_state(op)}

    found: set[Operation] = set()
    entered: set[Function] = set()
    pending = [value.op for op in writers for value in op.inputs[:1]]
    while pending:
        op = pending.pop()
        if op in found:
            continue
        found.add(op)
        if op in stateful:
            pending += [value.op for other in stateful for value in other.inputs]
            stateful.clear()
        if op in owners:
            pending += [*passed_to.pop(op, ()), *passed_to.pop(owners[op], ())]
        elif op.op_type not in _ALLOCATING_OPS:
            pending += [value.op for value in op.inputs]
        for callee in callees.get(op, ()):
            if callee not in entered and callee.terminator:
                entered.add(callee)
                pending += [value.op for value in callee.terminator.inputs]
    return found
