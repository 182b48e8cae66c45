"""Drops the control edges that ordered the reads of variables, and order nothing once those are constants."""

from __future__ import annotations

from collections.abc import Container

from irdump.analysis.effects import Effects
from irdump.analysis.order import topological_order
from irdump.ir import Graph, Operation
from irdump.tfg.dialect import V1_CONTROL_FLOW

_IDLE_OPS = frozenset({"Const", "Identity", "IdentityN", "NoOp"})


def drop_idle_controls(graph: Graph, effects: Effects, fed: Container[str]) -> None:
    """An edge goes if it is from a node that only passes constants on, or if an input already waits for its source."""
    idle: set[Operation] = set()
    origins: dict[Operation, Operation] = {}
    """For each Identity, and each NoOp that waits for one node, the first node of its chain."""
    for op in topological_order(graph):
        if op.controls:
            inputs = () if op.op_type in V1_CONTROL_FLOW else (value.op for value in op.inputs)
            awaited = {origins.get(source, source) for source in inputs}
            awaited = {source for source in awaited if source.name not in fed}
            op.controls = [one for one in op.controls if one not in idle and origins.get(one, one) not in awaited]
        if op.op_type not in _IDLE_OPS or op.name in fed:
            continue
        sources = op.sources()
        if idle.issuperset(sources):
            idle.add(op)
        elif (
            len(sources) == 1 and sources[0].op_type not in V1_CONTROL_FLOW and not any(map(effects.is_ref, op.inputs))
        ):
            origins[op] = origins.get(sources[0], sources[0])
