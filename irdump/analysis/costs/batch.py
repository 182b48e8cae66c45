"""The input shapes for which costs are counted: an unknown first dimension is a batch of one."""

from __future__ import annotations

import functools

from irdump.analysis.shapes.declarations import declared_arguments, declared_results
from irdump.analysis.shapes.facts import UNKNOWN, Dims
from irdump.analysis.shapes.rules.node import MismatchError, Node
from irdump.analysis.shapes.rules.table import rule_for
from irdump.ir import Module, Operation, Region, Value
from irdump.ir.dims import known_dims, merge_dims
from irdump.tfg import dialect
from irdump.tfg.names import parse_input

_BATCH_SOURCES = dialect.INPUT_OPS | {"IteratorGetNext", "IteratorGetNextSync", "QueueDequeueUpToV2"}


class BatchOfOne:
    """Gathers the shapes of the inputs of the bodies that are counted."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.fed: dict[Operation, dict[int, Dims]] = {}
        self.is_assumed = False
        """Whether any batch size was unknown."""

    def feed(self, body: Region, producer: int) -> None:
        declared = {Value(op): fact.shape for op, fact in zip(body.arguments, declared_arguments(body), strict=True)}
        for op in body:
            if op.op_type in _BATCH_SOURCES:
                declared |= _declared(op, producer)
        members = set(body) if self._signature_inputs else ()
        for value, dims in self._signature_inputs.items():
            if value.op in members:
                declared[value] = merge_dims(declared.get(value), dims)
        for (op, port), dims in declared.items():
            if dims and dims[0] is None:
                self.is_assumed = True
                self.fed.setdefault(op, {})[port] = (1, *dims[1:])
            elif dims:
                self.fed.setdefault(op, {})[port] = dims

    @functools.cached_property
    def _signature_inputs(self) -> dict[Value, Dims | None]:
        ends = [end for signature in self._module.signatures.values() for end in signature.inputs.values()]
        nodes = {op.name: op for op in self._module.graph or ()} if ends else {}
        names = [(parse_input(end.tensor), known_dims(end.type.shape)) for end in ends]
        return {Value(nodes[name.node], name.port): dims for name, dims in names if name.node in nodes}


def _declared(op: Operation, producer: int) -> dict[Value, Dims | None]:
    try:
        results = Node(op, (UNKNOWN,) * len(op.inputs), producer).apply(rule_for(op.op_type))
    except MismatchError:
        return {}
    recorded = declared_results(op) or results
    return {
        value: merge_dims(own.shape, other.shape)
        for value, own, other in zip(op.results, results, recorded, strict=False)
    }
