"""Forwards the input of each Identity and IdentityN to its users, unless it does more than pass a value on.

It does more if it waits for a control input, reads a ref, moves the value to another device, stands for one branch of a
Switch, or carries a mark such as a custom gradient. An IdentityN also makes each result wait for all its inputs.
"""

from __future__ import annotations

from irdump.analysis.effects import Effects, has_v1_control_flow
from irdump.analysis.order import topological_order
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.operations import ARGUMENT
from irdump.passes.interface import Endpoints
from irdump.passes.protection import Protection, protected_bodies
from irdump.tfg import dialect
from irdump.tfg.colocation import COLOCATION, colocated_with

_PLAIN_ATTRIBUTES = frozenset({"T", dialect.OUTPUT_SHAPES, COLOCATION, dialect.FULL_TYPE})
# A control edge from one of these, or a Merge of it, does not mean what it does from the Identity behind it.
_ROUTERS = dialect.SWITCH_OPS | dialect.ENTER_OPS | dialect.NEXT_ITERATION_OPS | dialect.RECEIVE_OPS


def remove_identities(module: Module, endpoints: Endpoints, *, functions: bool = True) -> bool:
    """Remove each Identity that only passes a value on."""
    effects = Effects(module)
    bodies = protected_bodies(module, endpoints, functions=functions)
    return sum(_remove_from(body, protection, effects) for body, protection in bodies) > 0


def _remove_from(body: Graph | Function, protection: Protection, effects: Effects) -> bool:
    undecided = {op for op in body if _is_plain(op) and op not in protection.kept}
    if not undecided:
        return False
    order = topological_order(body)
    awaited = {source for op in body for source in op.controls}
    if bundles := {op for op in undecided if len(op.inputs) > 1}:
        undecided -= bundles if has_v1_control_flow(body) else bundles & effects.add_dependents(set(), order)
        undecided -= bundles & awaited  # Each edge would become one for each input.
    values: dict[Value, Value] = {}
    controls: dict[Operation, list[Operation]] = {}
    for op in filter(undecided.__contains__, order):
        inputs = [values.get(value, value) for value in op.inputs]
        sources = [value.op for value in inputs]
        # Waiting for a fed node would run it, where waiting for its Identity does not.
        is_needed = op in awaited and any(s in protection.replaceable or s.op_type == ARGUMENT for s in sources)
        is_needed = is_needed or not undecided.isdisjoint(sources)  # Only in a cycle.
        undecided.remove(op)
        if not is_needed and all(_only_forwards(op, value, effects) for value in inputs):
            values.update(zip(op.results, inputs, strict=True))
            controls[op] = sources
    body.rewire(values, controls)
    body.remove(controls)
    return bool(controls)


def _is_plain(op: Operation) -> bool:
    return (
        op.op_type in ("Identity", "IdentityN")
        and not op.controls
        and len(op.inputs) == len(op.result_types)
        and _PLAIN_ATTRIBUTES.issuperset(op.attributes)
    )


def _only_forwards(op: Operation, value: Value, effects: Effects) -> bool:
    source = value.op
    if source.op_type in _ROUTERS or effects.is_ref(value) or op.device not in ("", source.device):
        return False
    group = colocated_with(op.attributes)
    return not group or {source.name, *colocated_with(source.attributes)}.issuperset(group)
