"""Fills in the sizes that inputs leave open: on their placeholders, in signatures, and in recorded shapes after them.

A size that is fixed stays so, since the graph may have been built around it.
"""

from __future__ import annotations

import functools
import logging
from collections.abc import Mapping

import attrs

from irdump.analysis.uses import depending_on
from irdump.ir import Attributes, Module, Operation, Shape, TensorType
from irdump.ir.dims import merge_dims, proto_dims
from irdump.ir.model import ModelSignature, SignatureTensor
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import Dims
from irdump.passes.interface import Endpoints, Pass, RefusalError
from irdump.passes.python_signatures import PythonSignatures
from irdump.passes.whole_models import refuse_computed_inputs
from irdump.tfg.dialect import ARGUMENT_OPS, INPUT_OPS, OUTPUT_SHAPES, USER_PREFIX
from irdump.tfg.names import parse_input
from irdump.tfg.recorded_shapes import with_recorded_shapes
from irdump.verifier.checks import examine

_Known = dict[Operation, dict[int, Dims | None]]
"""By node and port."""


def set_input_shapes(shapes: Mapping[str, Dims]) -> Pass:
    """The `set-input-shapes` pass for these inputs, each by its node's name or its key in a signature."""
    return Pass("set-input-shapes", functools.partial(_set_input_shapes, shapes=dict(shapes)))


def _set_input_shapes(module: Module, endpoints: Endpoints, *, shapes: Mapping[str, Dims]) -> bool:
    """Give inputs the sizes that they leave open."""
    from irdump.analysis.shapes.inputs import fed_shapes  # It imports every shape rule.

    known: _Known = {op: dict(ports) for op, ports in fed_shapes(module, shapes).items()}
    refuse_computed_inputs(module, known)
    before = {op: op.attributes for op in (*known, *(module.graph or ()))}
    for op, ports in known.items():
        if op.op_type == ARGUMENT:
            op.attributes = {**op.attributes, USER_PREFIX + OUTPUT_SHAPES: (Shape(proto_dims(ports[0])),)}
        elif op.op_type in INPUT_OPS - ARGUMENT_OPS:
            op.attributes = {**op.attributes, "shape": Shape(proto_dims(ports[0]))}
        op.attributes = with_recorded_shapes(op.attributes, OUTPUT_SHAPES, ports)
    _refuse_new_failures(module, shapes, {op: before[op] for op in known})

    known = _downstream(module, endpoints, shapes, known) | known
    for op, ports in known.items():
        op.attributes = with_recorded_shapes(op.attributes, OUTPUT_SHAPES, ports)
    return _refine_signatures(module, known) or any(op.attributes != old for op, old in before.items())


def _refuse_new_failures(module: Module, shapes: Mapping[str, Dims], before: Mapping[Operation, Attributes]) -> None:
    """`before` has the inputs' earlier attributes. A graph with no failure is inferred just once."""
    from irdump.analysis.shapes.findings import find_contradictions

    failing = {finding.op for finding in find_contradictions(module, shapes) if finding.is_fatal}
    if not failing:
        return
    after = {op: op.attributes for op in before}
    for op in before:
        op.attributes = before[op]
    failing -= {finding.op for finding in find_contradictions(module, {}) if finding.is_fatal}
    for op in after:
        op.attributes = after[op]
    for fault in examine(module, internal=True, input_shapes=shapes).diagnostics if failing else ():
        if fault.is_error and fault.operation in failing:
            raise RefusalError(f"with these shapes, {fault.message}", fault.operation, fault.function)


def _downstream(module: Module, endpoints: Endpoints, shapes: Mapping[str, Dims], inputs: _Known) -> _Known:
    """The shapes that follow. None does if an inner tensor may be fed instead, with another shape."""
    from irdump.analysis.shapes import infer_shapes

    if not module.graph:
        return {}
    after = depending_on(inputs, module.graph)
    ends = [end.tensor for signature in module.signatures.values() for end in signature.inputs.values()]
    fed = endpoints.fed_nodes.union(parse_input(tensor).node for tensor in ends)
    if inner := [op for op in module.graph if op in after and op.name in fed and op.op_type not in INPUT_OPS]:
        for op in (op for op in inner if op not in inputs):
            warning = "%s is fed too, and Python may hold it to the shape that follows from the input before it"
            logging.getLogger("irdump").warning(warning, op.label)
        return {}
    inferred = infer_shapes(module, shapes)
    return {op: {value.port: inferred.shape(value) for value in op.results} for op in after}


def _refine_signatures(module: Module, known: _Known) -> bool:
    if not (model := module.model):
        return False
    shapes = {op.name: ports for op, ports in known.items()}

    def refined(end: SignatureTensor) -> SignatureTensor:
        name = parse_input(end.tensor)
        dims = merge_dims(end.type.shape, shapes.get(name.node, {}).get(name.port))
        return SignatureTensor(end.tensor, TensorType(end.type.dtype, dims))

    changed: dict[str, ModelSignature] = {}
    for key, old in model.callable_signatures.items():
        inputs, outputs = ({role: refined(end) for role, end in ends.items()} for ends in (old.inputs, old.outputs))
        if (inputs, outputs) != (old.inputs, old.outputs):
            changed[key] = attrs.evolve(old, inputs=inputs, outputs=outputs)
    if changed:
        module.model = attrs.evolve(model, signatures={**model.signatures, **changed})
        python = PythonSignatures(module)
        for key in changed:
            python.follow(key)
        python.finish()
    return bool(changed)
