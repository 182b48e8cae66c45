"""Merges the nodes that are sure to compute the same: the same op, attributes, device, inputs and control inputs.

The two inputs of a commutative op may be swapped. Nodes that touch state, unknown ops, the graph's inputs and v1
control flow are never merged. Nor are the scalar strings of a graph that comes without its model: a loader feeds the
paths of assets and of the checkpoint to such constants, and only the model tells which they are.
"""

from __future__ import annotations

from collections.abc import Hashable

from irdump.analysis.effects import Effects
from irdump.analysis.order import topological_order
from irdump.ir import Function, Graph, Module, Operation, Tensor, Value
from irdump.ir.attributes import attribute_key
from irdump.passes.interface import Endpoints
from irdump.passes.protection import Protection, protected_bodies


def cse(module: Module, endpoints: Endpoints, *, functions: bool = True) -> bool:
    """Merge the nodes that compute the same value."""
    effects = Effects(module)
    bodies = protected_bodies(module, endpoints, functions=functions)
    paths = set() if module.model else set(filter(_is_scalar_string, module.graph or ()))
    return sum(_merge_in(body, protection, effects, paths) for body, protection in bodies) > 0


def _is_scalar_string(op: Operation) -> bool:
    value = op.attributes.get("value") if op.op_type == "Const" else None
    return isinstance(value, Tensor) and not value.shape and value.dtype.name == "string"


def _merge_in(body: Graph | Function, protection: Protection, effects: Effects, paths: set[Operation]) -> bool:
    kinds = _Kinds()
    first: dict[Hashable, Operation] = {}
    merged: dict[Operation, Operation] = {}
    values: dict[Value, Value] = {}
    for op in topological_order(body):
        if op in protection.replaceable or op in paths or not effects.is_mergeable(op):
            continue
        inputs = [values.get(value, value) for value in op.inputs]
        signature = effects.signature(op) if len(inputs) == 2 else None
        operands = frozenset(inputs) if signature and signature.is_commutative else tuple(inputs)
        controls = frozenset([merged.get(source, source) for source in op.controls]) if op.controls else None
        equal = first.setdefault((op.op_type, kinds.number(op), op.device, operands, controls), op)
        if equal is not op and op not in protection.kept and equal.result_types == op.result_types:
            merged[op] = equal
            for port in range(len(op.result_types)):
                values[Value(op, port)] = Value(equal, port)
    body.rewire(values, {op: (equal,) for op, equal in merged.items()})
    body.remove(merged)
    return bool(merged)


class _Kinds:
    """Numbers the distinct sets of attributes, and looks at a shared mapping just once."""

    def __init__(self) -> None:
        self._by_identity: dict[int, int] = {}
        self._by_value: dict[Hashable, int] = {}

    def number(self, op: Operation) -> int:
        identity = id(op.attributes)
        if identity not in self._by_identity:
            self._by_identity[identity] = self._by_value.setdefault(attribute_key(op.attributes), len(self._by_value))
        return self._by_identity[identity]
