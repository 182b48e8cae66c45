"""Turns inputs into constants of the same names, takes them out of the signatures, and folds what they decide."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from irdump.analysis.effects import Effects
from irdump.analysis.frames import Frames
from irdump.analysis.uses import needed_by
from irdump.errors import UsageError, quote
from irdump.ir import Module, Operation, Region, Shape, Tensor, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.dims import known_dims
from irdump.ir.types import Dims
from irdump.passes.interface import Endpoints, Pass, RefusalError
from irdump.passes.protection import protected_bodies
from irdump.passes.rewrites.fold_conditions.driver import fold_conditions
from irdump.passes.whole_models import refuse_computed_inputs
from irdump.tfg.colocation import drop_stale_colocation
from irdump.tfg.dialect import ARGUMENT_OPS, INPUT_OPS, OUTPUT_SHAPES
from irdump.tfg.names import parse_input
from irdump.tfg.placeholders import placeholder_shape

_PLACEHOLDERS = INPUT_OPS - ARGUMENT_OPS


def pin_inputs(values: Mapping[str, Any]) -> Pass:
    """The `pin` pass for these inputs, each by its node's name or its key in a signature.

    A value is a Python one, a numpy array, or text as `--pin` takes it.
    """
    return Pass("pin", functools.partial(pin, values=dict(values)))


def pin(module: Module, endpoints: Endpoints, *, values: Mapping[str, Any]) -> bool:
    """Make inputs constants, and fold the conditions that they decide."""
    tensors: dict[Operation, Tensor] = {}
    for name, given in values.items():
        for op in inputs_named(module, name):
            tensor = _tensor(module, op, name, given)
            if tensors.setdefault(op, tensor) != tensor:
                raise UsageError(f"the input {op.label} is pinned to two different values")
    if not tensors:
        return False
    refuse_computed_inputs(module, tensors)
    unfed = without_pins(endpoints, module, values)
    still_fed = {op for op in tensors if op.name in endpoints.fed_nodes}  # Later passes will look for these.
    graph, protection = next(protected_bodies(module, unfed))
    defaults = {source for op in tensors for source in op.sources() if source.op_type == "Const"}
    for op, tensor in tensors.items():
        recorded = {OUTPUT_SHAPES: (Shape(tensor.shape),)} if OUTPUT_SHAPES in op.attributes else {}
        op.op_type, op.inputs, op.controls = "Const", (), ()
        op.attributes = {**recorded, "dtype": tensor.dtype, "value": tensor}
    graph.remove(defaults.difference(protection.kept, tensors, (source for op in graph for source in op.sources())))
    drop_stale_colocation(graph)
    _drop_from_signatures(module, {op.name for op in tensors})
    fold_conditions(module, unfed, kept=still_fed)
    return True


def without_pins(endpoints: Endpoints, module: Module, names: Iterable[str]) -> Endpoints:
    """The endpoints that are left once these inputs of the module are pinned."""
    pinned = {op.name for name in names for op in inputs_named(module, name)}
    keys = {
        key
        for signature in module.signatures.values()
        for key, end in signature.inputs.items()
        if parse_input(end.tensor).node in pinned
    }
    shapes = endpoints.input_shapes
    return attrs.evolve(
        endpoints,
        feeds=[feed for feed in endpoints.feeds if parse_input(feed).node not in pinned],
        input_shapes={name: shapes[name] for name in shapes if parse_input(name).node not in pinned | keys},
    )


def inputs_named(module: Module, name: str) -> list[Operation]:
    """The placeholder of this name, or else the node behind this key in each signature. Raises UsageError."""
    nodes = {op.name: op for op in module.graph or ()}
    inputs = {op.name: [op] for op in nodes.values() if op.op_type in _PLACEHOLDERS}
    keyed: dict[str, list[Operation]] = {}
    for signature in module.signatures.values():
        for key, end in signature.inputs.items():
            if op := nodes.get(parse_input(end.tensor).node):
                keyed.setdefault(key, []).append(op)
                inputs[op.name] = [op]
    inputs = keyed | inputs
    bare = name.removesuffix(":0")
    if found := inputs.get(name) or inputs.get(bare):
        return list(dict.fromkeys(found))
    if bare in nodes:
        raise UsageError(f"{quote(name)} is a {nodes[bare].op_type}, and only an input can be pinned")
    hint = did_you_mean(name, inputs) or "irdump info lists the inputs"
    raise UsageError(f"there is no input {quote(name)} to pin; {hint}")


def _tensor(module: Module, op: Operation, name: str, given: Any) -> Tensor:
    from irdump.analysis.input_values import array_dtype, given_array  # These import numpy.
    from irdump.ir.arrays import from_array

    dtype = Value(op).dtype
    if len(op.result_types) != 1 or Effects(module).is_ref(Value(op)):
        raise RefusalError(f"{op.label} is a {op.op_type}, for which no constant can stand", op)
    if array_dtype(dtype) is None or dtype.kind == "narrow":
        raise RefusalError(f"{op.label} is {dtype.name}, and no value of that type can be given", op)
    if frame := Frames(Region(list(needed_by([op])))).of_results(op):
        raise RefusalError(f"{op.label} cannot be pinned, because it is inside the loop {quote(frame.name)}", op)
    return from_array(given_array(given, name, dtype, _declared_shape(module, op)), dtype)


def _declared_shape(module: Module, op: Operation) -> Dims | None:
    assert module.graph, "the node is in it"
    if op.op_type in _PLACEHOLDERS:
        return placeholder_shape(op, module.graph.versions.producer)
    ends = (end for signature in module.signatures.values() for end in signature.inputs.values())
    return next(known_dims(end.type.shape) for end in ends if parse_input(end.tensor).node == op.name)


def _drop_from_signatures(module: Module, pinned: set[str]) -> None:
    if model := module.model:
        signatures = {
            key: attrs.evolve(
                signature,
                inputs={
                    role: end for role, end in signature.inputs.items() if parse_input(end.tensor).node not in pinned
                },
            )
            for key, signature in model.signatures.items()
        }
        module.model = attrs.evolve(model, signatures=signatures)
