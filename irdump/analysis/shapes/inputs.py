"""Finds the inputs that `--input-shape` names."""

from __future__ import annotations

from collections.abc import Mapping

from irdump.analysis.shapes.declarations import declared_arguments
from irdump.analysis.shapes.facts import UNKNOWN, Dims
from irdump.analysis.shapes.rules.node import Node
from irdump.analysis.shapes.rules.table import rule_for
from irdump.errors import UsageError, quote
from irdump.ir import Module, Operation, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.dims import compatible, known_dims, merge_dims, shape_text
from irdump.tfg.dialect import INPUT_OPS
from irdump.tfg.names import parse_input

_LISTED_INPUTS = 8


def fed_shapes(module: Module, input_shapes: Mapping[str, Dims]) -> dict[Operation, dict[int, Dims]]:
    """The shape given for each result of each node. Raises UsageError."""
    fed: dict[Operation, dict[int, Dims]] = {}
    inputs = _inputs(module) if input_shapes else {}
    for name, given in input_shapes.items():
        dims = known_dims(given)
        if dims is None:
            raise UsageError(f"the shape given for {quote(name)} has more dimensions than a tensor can")
        named = inputs.get(name) or inputs.get(name.removesuffix(":0"))
        if not named:
            raise UsageError(f"there is no input {quote(name)} to give a shape; {_advice(name, list(inputs))}")
        for (op, port), declared in named.items():
            earlier = merge_dims(fed.get(op, {}).get(port), declared)
            if not compatible(dims, earlier):
                raise UsageError(
                    f"the input {quote(name)} has the shape {shape_text(earlier)}, so it cannot be {shape_text(dims)}"
                )
            fed.setdefault(op, {})[port] = merge_dims(dims, earlier) or ()
    return fed


def _advice(name: str, inputs: list[str]) -> str:
    listed = ", ".join(map(quote, inputs[:_LISTED_INPUTS])) + (", ..." if len(inputs) > _LISTED_INPUTS else "")
    return did_you_mean(name, inputs) or (f"the inputs are {listed}" if inputs else "the graph has no inputs")


def _inputs(module: Module) -> dict[str, dict[Value, Dims | None]]:
    """The values that each name stands for, with their declared shapes."""
    inputs: dict[str, dict[Value, Dims | None]] = {}
    if not module.graph:
        for function in module.functions[:1]:
            for argument, fact in zip(function.arguments, declared_arguments(function), strict=True):
                inputs[argument.name] = {Value(argument): fact.shape}
        return inputs
    producer = module.graph.versions.producer
    nodes = {op.name: op for op in module.graph}
    for signature in module.signatures.values():
        for key, endpoint in signature.inputs.items():
            name = parse_input(endpoint.tensor)
            if op := nodes.get(name.node):
                declared = _declared(op, producer) if op.op_type in INPUT_OPS else known_dims(endpoint.type.shape)
                inputs.setdefault(key, {})[Value(op, name.port)] = declared
    return inputs | {op.name: {Value(op): _declared(op, producer)} for op in nodes.values() if op.op_type in INPUT_OPS}


def _declared(op: Operation, producer: int) -> Dims | None:
    results = Node(op, (UNKNOWN,), producer).apply(rule_for(op.op_type))
    return results[0].shape if results else None
