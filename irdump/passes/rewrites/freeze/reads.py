"""Turns each read of a variable into the op that works on its value."""

from __future__ import annotations

from irdump.analysis.frames import Frames
from irdump.analysis.resources.handles import INITIALIZATION_TESTS, Handles
from irdump.ir import Attributes, Function, Graph, Operation, Tensor, Value
from irdump.ir.types import BOOL, INT32
from irdump.passes.rewrites.replacing import become
from irdump.tfg import dialect
from irdump.tfg.names import UniqueNames


class Reads:
    """Edits the module that `handles` describes."""

    def __init__(self, handles: Handles) -> None:
        self._handles = handles
        self._names: dict[Graph | Function, UniqueNames] = {}
        self._frames: dict[Graph | Function, Frames] = {}

    def answer(self, test: Operation, is_initialized: bool) -> None:
        """Make a test of initialisation a constant, which runs just when the test would."""
        source = test.inputs[0].op
        if source.op_type not in dialect.VARIABLE_OPS or source.controls:
            test.controls = [*test.controls, self._pivot(test)]
        become(test, "Const", [], dtype=BOOL, value=Tensor.of_values(BOOL, (), [is_initialized]))

    def read_value(self, op: Operation) -> None:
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
