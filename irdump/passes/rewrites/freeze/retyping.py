"""Lets a variable's value travel where its handle or ref did, and turns each read into the op that works on a value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import attrs

from irdump.analysis.frames import Frames
from irdump.ir import Attribute, Attributes, DType, Function, Graph, Operation, Shape, Tensor, Value
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import BOOL, INT32, RESOURCE, Dims
from irdump.passes.rewrites.freeze.handles import INITIALIZATION_TESTS, REF_FORWARDERS, Group, Handles
from irdump.tfg import dialect
from irdump.tfg.colocation import COLOCATION
from irdump.tfg.names import UniqueNames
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


def become(op: Operation, op_type: str, inputs: list[Value], **attributes: Attribute) -> None:
    """Turn a node into another that has the same results."""
    kept = {key: op.attributes[key] for key in (COLOCATION, dialect.OUTPUT_SHAPES) if key in op.attributes}
    op.op_type, op.inputs, op.attributes = op_type, inputs, {**kept, **attributes}


class Retyper:
    """Edits the module that `handles` describes. Call `finish` last."""

    def __init__(self, handles: Handles) -> None:
        self._handles = handles
        self._shapes: dict[Operation, dict[int, Shape]] = defaultdict(dict)
        """For each node that passes a value on, the shapes of those of its results that were handles."""
        self._names: dict[Graph | Function, UniqueNames] = {}
        self._frames: dict[Graph | Function, Frames] = {}
        self._readers: list[Operation] = []

    def retype(self, group: Group, dtype: DType, dims: Dims | None) -> None:
        """The caller replaces the variables themselves."""
        for value in group.values:
            op, types = value.op, list(value.op.result_types)
            if value.dtype is RESOURCE:
                self._shapes[op][value.port] = Shape(dims)
                self._shapes.update({passer: self._shapes[passer] for passer in self._handles.passers.get(value, ())})
            types[value.port] = dtype.tensor
            op.result_types = tuple(types)
            if op.op_type in REF_FORWARDERS:
                op.op_type = op.op_type.removeprefix("Ref")
        self._readers += [use.user for use in group.uses]

    def answer(self, test: Operation, is_initialized: bool) -> None:
        """Make a test of initialisation a constant, which runs just when the test would."""
        source = test.inputs[0].op
        if source.op_type not in dialect.VARIABLE_OPS or source.controls:
            test.controls = [*test.controls, self._pivot(test)]
        become(test, "Const", [], dtype=BOOL, value=Tensor.of_values(BOOL, (), [is_initialized]))

    def finish(self) -> None:
        for op in dict.fromkeys(self._readers):
            self._read_value(op)
        functions: dict[Function, None] = {}
        for op, shapes in self._shapes.items():
            body = self._handles.bodies[op]
            if isinstance(body, Function):
                functions[body] = None
            if op.op_type == ARGUMENT:
                op.attributes = _with_shapes(op.attributes, "tf._output_shapes", shapes)
            else:
                self._declare_types(op, shapes)
        for function in functions:
            self._declare_signature(function)

    def _read_value(self, op: Operation) -> None:
        assert op.op_type not in INITIALIZATION_TESTS, "those are answered first"
        inputs, given = list(op.inputs), op.attributes
        dtype = inputs[0].dtype
        if op.op_type == "ReadVariableOp":
            become(op, "Identity", inputs, T=dtype)
        elif op.op_type == "_ReadVariablesOp":
            become(op, "IdentityN", inputs, T=given["dtypes"])
        elif op.op_type == "VariableShape":
            become(op, "Shape", inputs, T=dtype, out_type=op.result_types[0].dtype)
        elif op.op_type == "ResourceGatherNd":
            become(op, "GatherNd", inputs, Tparams=dtype, Tindices=given["Tindices"])
        elif op.op_type == "ResourceGather":
            batch_dims = given.get("batch_dims", 0)
            axis = self._constant(op, "axis", Tensor.of_values(INT32, (), [batch_dims]))
            batching = {"batch_dims": batch_dims} if "batch_dims" in given else {}
            become(op, "GatherV2", [*inputs, axis], Tparams=dtype, Tindices=given["Tindices"], Taxis=INT32, **batching)
        elif op.op_type == "DisableCopyOnRead":
            op.controls = [*op.controls, self._pivot(op)]
            become(op, "NoOp", [])

    def _add(self, beside: Operation, suffix: str, op: Operation) -> Operation:
        body = self._handles.bodies[beside]
        if body not in self._names:
            self._names[body] = UniqueNames(member.name for member in (*body.arguments, *body))
        op.name, op.device = self._names[body].claim(f"{beside.name}/{suffix}"), beside.device
        body.operations.append(op)
        self._handles.bodies[op] = body
        return op

    def _pivot(self, op: Operation) -> Operation:
        """A node that is in the same branch and iteration as the first input. A Switch itself is in both branches."""
        value = op.inputs[0]
        if value.op.op_type not in dialect.V1_CONTROL_FLOW:
            return value.op
        return self._add(
            op, "pivot", Operation("Identity", "", [value], (), (value.dtype.base.tensor,), {"T": value.dtype.base})
        )

    def _constant(self, user: Operation, suffix: str, tensor: Tensor) -> Value:
        body = self._handles.bodies[user]
        if body not in self._frames:
            self._frames[body] = Frames(body)
        controls = [self._pivot(user)] if self._frames[body].of(user) else []
        attributes: Attributes = {"dtype": tensor.dtype, "value": tensor}
        return Value(self._add(user, suffix, Operation("Const", "", (), controls, (tensor.dtype.tensor,), attributes)))

    def _declare_types(self, op: Operation, shapes: Mapping[int, Shape]) -> None:
        attributes = _with_shapes(_with_shapes(op.attributes, dialect.OUTPUT_SHAPES, shapes), "output_shapes", shapes)
        signature = self._handles.effects.signature(op)
        assert signature, "no handle is followed through an unknown op"
        for declared, values in (signature.inputs, op.inputs), (signature.outputs, op.results):
            for arg, positions in known_ports(declared, op.attributes):
                dtypes = tuple(values[position].dtype.base for position in positions)
                if arg.type_list_attr:
                    attributes[arg.type_list_attr] = dtypes
                elif arg.type_attr and dtypes:
                    attributes[arg.type_attr] = dtypes[0]
        if isinstance(listed := attributes.get(_READ_ONLY_INPUTS), tuple):
            handles = {position for position, value in enumerate(op.inputs) if value.dtype is RESOURCE}
            attributes[_READ_ONLY_INPUTS] = tuple(position for position in listed if position in handles)
        op.attributes = attributes

    def _declare_signature(self, function: Function) -> None:
        assert function.terminator, "the verifier checks this"
        for position, (result, value) in enumerate(zip(function.results, function.terminator.inputs, strict=True)):
            if result.type.dtype is RESOURCE and value.dtype is not RESOURCE:
                kept = _with_shapes(result.attributes, "", {})
                function.results[position] = attrs.evolve(result, type=value.type, attributes=kept)
        shapes = {
            at: self._shapes[argument][0] for at, argument in enumerate(function.arguments) if argument in self._shapes
        }
        attributes = _with_shapes(function.attributes, dialect.INPUT_SHAPES, shapes)
        function.attributes = {key: value for key, value in attributes.items() if key not in _OF_OLD_SIGNATURE}


def _with_shapes(attributes: Attributes, key: str, shapes: Mapping[int, Shape]) -> dict[str, Attribute]:
    """With some entries of a list of shapes replaced, and without what only describes a handle."""
    edited = {name: value for name, value in attributes.items() if name not in _OF_HANDLES}
    if isinstance(listed := edited.get(key), tuple):
        edited[key] = tuple(shapes.get(position, shape) for position, shape in enumerate(listed))
    return edited
