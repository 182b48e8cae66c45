"""Lets a variable's value travel where its handle or ref did. Freezing shares this."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

import attrs

from irdump.analysis.resources.handles import REF_FORWARDERS, Group, Handles
from irdump.ir import Attribute, Attributes, DType, Function, Operation, Shape
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import RESOURCE, Dims
from irdump.tfg import dialect
from irdump.tfg.signatures import known_ports

_READ_ONLY_INPUTS = "_read_only_resource_inputs"
_OF_HANDLES = frozenset(
    {dialect.FULL_TYPE, dialect.HANDLE_DATA, "tfg.experimental_full_type"}
    | {prefix + key for prefix in ("", "tf.") for key in ("_handle_data", "_handle_dtypes", "_handle_shapes")}
)
_OF_OLD_SIGNATURE = frozenset(
    {dialect.GRADIENT, dialect.RESOURCE_ID_KEYS, dialect.RESOURCE_ID_VALUES}
    | {"tf.api_implements", "tf.forward_function_name", "tf.backward_function_name"}
)
"""These describe a function's handles, or name other functions that take the same."""


def retype(handles: Handles, groups: Iterable[tuple[Group, DType, Dims | None]]) -> None:
    """Edit the module that `handles` describes. The caller replaces the variables and their uses."""
    # For each node that passes a value on, the shapes of those of its results that were handles.
    retyped: dict[Operation, dict[int, Shape]] = defaultdict(dict)
    for group, dtype, dims in groups:
        for value in group.values:
            op, types = value.op, list(value.op.result_types)
            if value.dtype is RESOURCE or value in handles.stand_ins:
                retyped[op][value.port] = Shape(dims)
                retyped.update({passer: retyped[passer] for passer in handles.passers.get(value, ())})
            types[value.port] = dtype.tensor
            op.result_types = tuple(types)
            if op.op_type in REF_FORWARDERS:
                op.op_type = op.op_type.removeprefix("Ref")
    for op, shapes in retyped.items():
        if op.op_type == ARGUMENT:
            op.attributes = _with_shapes(op.attributes, "tf._output_shapes", shapes)
        else:
            _declare_types(handles, op, shapes)
    for body in {handles.bodies[op] for op in retyped}:
        if isinstance(body, Function):
            _declare_signature(body, retyped)


def _declare_types(handles: Handles, op: Operation, shapes: Mapping[int, Shape]) -> None:
    attributes = _with_shapes(_with_shapes(op.attributes, dialect.OUTPUT_SHAPES, shapes), "output_shapes", shapes)
    signature = handles.effects.signature(op)
    assert signature, "no handle is followed through an unknown op"
    for declared, values in (signature.inputs, op.inputs), (signature.outputs, op.results):
        for arg, positions in known_ports(declared, op.attributes):
            dtypes = tuple(values[position].dtype.base for position in positions)
            if arg.type_list_attr:
                attributes[arg.type_list_attr] = dtypes
            elif arg.type_attr and dtypes:
                attributes[arg.type_attr] = dtypes[0]
    if isinstance(listed := attributes.get(_READ_ONLY_INPUTS), tuple):
        remaining = {position for position, value in enumerate(op.inputs) if value.dtype is RESOURCE}
        attributes[_READ_ONLY_INPUTS] = tuple(position for position in listed if position in remaining)
    op.attributes = attributes


def _declare_signature(function: Function, retyped: Mapping[Operation, Mapping[int, Shape]]) -> None:
    assert function.terminator, "the verifier checks this"
    for position, (result, value) in enumerate(zip(function.results, function.terminator.inputs, strict=True)):
        if result.type.dtype is RESOURCE and value.dtype is not RESOURCE:
            kept = _with_shapes(result.attributes, "", {})
            function.results[position] = attrs.evolve(result, type=value.type, attributes=kept)
    shapes = {at: retyped[argument][0] for at, argument in enumerate(function.arguments) if argument in retyped}
    attributes = _with_shapes(function.attributes, dialect.INPUT_SHAPES, shapes)
    function.attributes = {key: value for key, value in attributes.items() if key not in _OF_OLD_SIGNATURE}


def _with_shapes(attributes: Attributes, key: str, shapes: Mapping[int, Shape]) -> dict[str, Attribute]:
    """With some entries of a list of shapes replaced, and without what only describes a handle."""
    edited = {name: value for name, value in attributes.items() if name not in _OF_HANDLES}
    if isinstance(listed := edited.get(key), tuple):
        edited[key] = tuple(shapes.get(position, shape) for position, shape in enumerate(listed))
    return edited
