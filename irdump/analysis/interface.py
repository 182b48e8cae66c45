"""The likely inputs and outputs of a graph that has no signature to name them."""

from __future__ import annotations

import re

from irdump.analysis.calls import nodes_running
from irdump.analysis.frames import Frames
from irdump.analysis.order import topological_order
from irdump.analysis.uses import depending_on, unread
from irdump.ir import Graph, Module, Operation, Value
from irdump.tfg import dialect
from irdump.tfg.names import tensor_name

_NEVER_OUTPUTS = {"Const", "HostConst", "VarIsInitializedOp", "IsVariableInitialized"}.union(
    dialect.INPUT_OPS, dialect.VARIABLE_OPS, dialect.SWITCH_OPS
)
_is_update = re.compile(r"Assign|(Resource)?(Sparse)?Apply[A-Z]").match
is_optimizer = re.compile(r"(Resource)?(Sparse)?Apply[A-Z]").match
_is_upkeep = re.compile(
    r"Save|Restore|MergeV2Checkpoints|WriteFile|InitializeTable|LookupTable(Import|Export)|.*Summary"
).match
"""Ops that save, restore, log or fill tables. What needs one is no output, and running it could write files."""
GRADIENT_NAME = re.compile(r"(?:^|/)(?:gradients|gradient_tape)(?:_\d+)?/")
_HOUSEKEEPING_NAME = re.compile(
    r"(?:^|/)save(?:_\d+)?/|^saver_filename$|^asset_path_initializer(?:_\d+)?$"
    r"|/(?:read|Read/ReadVariableOp|switch_[tf])$"
)


def likely_inputs(graph: Graph) -> list[Operation]:
    """The placeholders and arguments, apart from the saver's."""
    return [op for op in graph if op.op_type in dialect.INPUT_OPS and not _HOUSEKEEPING_NAME.search(op.name)]


def likely_outputs(module: Module, graph: Graph) -> dict[str, Value]:
    """By name: what the graph returns, or else what it computes and does not use. The module may be broken."""
    if returns := [op for op in graph if op.op_type in dialect.RETURN_OPS and op.inputs]:
        return {op.name: op.inputs[0] for op in returns}
    awaited = {source for op in graph.walk() for source in op.controls}
    ends = [op for op in unread(graph) if op not in awaited]
    upkeep = depending_on(nodes_running(module, graph, _is_upkeep), graph)
    left_over = _left_by_control_flow(graph, set(ends))
    ends = [op for op in ends if op not in upkeep and _may_be_output(op)]
    ends = [op for op in ends if op not in left_over] or ends
    if any(is_optimizer(op.op_type) for op in graph):  # It takes the gradients that matter, and leaves many others.
        ends = [op for op in ends if not (GRADIENT_NAME.search(op.name) or _rereads_an_update(op))] or ends
    values = [value for op in ends for value in (op.results[:1] if op.op_type in dialect.MERGE_OPS else op.results)]
    return {tensor_name(value): value for value in values if value.dtype.kind != "handle"}


def _rereads_an_update(op: Operation) -> bool:
    """Python adds such a read to each assignment of a resource variable, in case its result is used."""
    return op.op_type == "ReadVariableOp" and any(_is_update(source.op_type) for source in op.controls)


def _may_be_output(op: Operation) -> bool:
    return not (op.op_type in _NEVER_OUTPUTS or _is_update(op.op_type) or _HOUSEKEEPING_NAME.search(op.name))


def _left_by_control_flow(graph: Graph, ends: set[Operation]) -> set[Operation]:
    """What is inside a v1 branch or loop, and so has no single value; and the spare Exits of a loop that is used."""
    if not any(op.op_type in dialect.V1_CONTROL_FLOW for op in graph):
        return set()
    frames = Frames(graph)
    inside: set[Operation] = set()
    for op in topological_order(graph):
        closes = op.op_type in dialect.MERGE_OPS or op.op_type in dialect.EXIT_OPS
        if op.op_type in dialect.SWITCH_OPS or frames.of_results(op) or not (closes or inside.isdisjoint(op.sources())):
            inside.add(op)
    for loop in frames.loops:
        exits = {op for op in loop.operations if op.op_type in dialect.EXIT_OPS}
        if not exits <= ends:
            inside |= exits
    return inside
