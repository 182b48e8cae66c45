"""Small edits of a module that may be broken. A node that is rewritten keeps its name and its users."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from irdump.ir import Attribute, Attributes, DType, Module, Operation, Region, TensorType, Value
from irdump.ir.operations import ARGUMENT
from irdump.tfg import dialect
from irdump.tfg.calling import convention_of
from irdump.tfg.names import UniqueNames
from irdump.tfg.plain_values import as_tensor
from irdump.tfg.registry import Registry


class Editor:
    """For one batch of edits. Attributes that are left out get the defaults of the module's runtime."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.registry = Registry.of(module)

    @functools.cached_property
    def _places(self) -> dict[Operation, tuple[Region, UniqueNames]]:
        places: dict[Operation, tuple[Region, UniqueNames]] = {}
        for body in self.module.bodies():
            names = UniqueNames(op.name for op in body.nodes())
            places |= {op: (region, names) for region in body.regions() for op in region}
        return places

    def add(self, beside: Operation, op_type: str, inputs: Sequence[Value], attributes: Attributes) -> Operation:
        """A new node in the region of another, on its device and named after it."""
        region, names = self._places[beside]
        attributes, types = self._completed(op_type, attributes)
        # TensorFlow inlines a call's nodes as `CALL/NODE`, and does not look whether that name is taken.
        separator = "_" if convention_of(beside) or self.registry.is_function(beside.op_type) else "/"
        name = names.claim(f"{beside.name}{separator}{op_type}" if beside.name else op_type)
        op = Operation(op_type, name, list(inputs), (), types, attributes, beside.device, beside.location)
        region.operations.append(op)
        self._places[op] = region, names
        return op

    def constant(self, beside: Operation, value: object, dtype: DType) -> Value:
        """One that is in the same v1 branch and loop as the first input of the node `beside`."""
        op = self.add(beside, "Const", (), {"dtype": dtype, "value": as_tensor(value, dtype)})
        op.controls = self.awaiting(beside, beside.inputs[:1])
        return Value(op)

    def rewrite(
        self, op: Operation, op_type: str, inputs: Sequence[Value], attributes: Attributes, *, waits: bool = False
    ) -> None:
        """If it `waits`, the inputs that it loses become control inputs, so that it runs just when it did."""
        attributes, types = self._completed(op_type, attributes)
        is_alike = [one.dtype.base for one in types] == [one.dtype.base for one in op.result_types]
        stale = {
            dialect.FULL_TYPE,
            dialect.OUTPUT_NAMES,
            *(() if is_alike else (dialect.OUTPUT_SHAPES, "_handle_data")),
        }
        kept = {key: value for key, value in op.attributes.items() if key[:1] == "_" and key not in stale}
        lost = [value for value in op.inputs if value not in inputs] if waits else []
        op.controls = list(dict.fromkeys([*op.controls, *self.awaiting(op, lost)]))
        op.op_type, op.inputs, op.result_types, op.attributes = op_type, list(inputs), types, kept | attributes

    def _completed(self, op_type: str, given: Attributes) -> tuple[dict[str, Attribute], tuple[TensorType, ...]]:
        signature = self.registry.find(op_type)
        assert signature, "a fix uses only the ops that the runtime has"
        attributes = signature.with_defaults(given)
        return attributes, tuple(dtype.tensor for dtype in signature.output_dtypes(attributes))

    def awaiting(self, beside: Operation, values: Sequence[Value]) -> list[Operation]:
        """Control inputs that are live just when the values are. One from a Switch would be live in both branches."""
        return [
            self.add(beside, "Identity", [value], {"T": value.dtype.base})
            if value.op.op_type in dialect.SWITCH_OPS
            else value.op
            for value in values
            if value.op.op_type != ARGUMENT
        ]


def remove_attribute(op: Operation, key: str) -> None:
    op.attributes = {other: value for other, value in op.attributes.items() if other != key}
