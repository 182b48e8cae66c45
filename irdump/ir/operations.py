"""Operations, the values that they define, and the regions that hold them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import attrs

from irdump.errors import quote
from irdump.ir.attributes import Attributes
from irdump.ir.types import OPAQUE, DType, TensorType

if TYPE_CHECKING:
    from irdump.ir.locations import Location

# The op types that are not nodes of a graph.
ARGUMENT = "tfg.argument"
"""An argument of a function or region, with one result. A control edge may start from it."""
UNRESOLVED = "tfg.unresolved"
"""Stands for an input that names nothing. It is in no region, and its `name` is the input as it was written."""
GET_RESULT = "tfg.get_result"
"""In a generic function, picks the output given by its attributes `name` and `number`."""
RETURN = "tfg.return"
YIELD = "tfg.yield"
CONDITION = "tfg.condition"
"""Ends the test of a `WhileRegion`. Its first input is the verdict."""


class Value(NamedTuple):
    """One data result of an operation."""

    op: Operation
    port: int = 0

    @property
    def type(self) -> TensorType:
        """Opaque where a broken graph uses a result that is not there."""
        types = self.op.result_types
        return types[self.port] if self.port < len(types) else OPAQUE

    @property
    def dtype(self) -> DType:
        return self.type.dtype


@attrs.define(eq=False, repr=False, weakref_slot=False)
class Operation:
    """A node. Operations compare by identity, and hold no list of their users: see `irdump.analysis.uses`.

    The sequences and `attributes` may be shared, so an edit assigns a new one instead of changing it in place.
    """

    op_type: str
    name: str = ""
    inputs: Sequence[Value] = ()
    controls: Sequence[Operation] = ()
    """The operations that must run first."""
    result_types: tuple[TensorType, ...] = ()
    """Of the data results. The control result is the operation itself."""
    attributes: Attributes = attrs.Factory(dict)
    device: str = ""
    location: Location = None
    line: int = 0
    """Its line in the TFG text that it was parsed from, or 0."""
    regions: tuple[Region, ...] = ()

    @property
    def results(self) -> list[Value]:
        return [Value(self, port) for port in range(len(self.result_types))]

    @property
    def input_types(self) -> list[TensorType]:
        return [value.type for value in self.inputs]

    @property
    def label(self) -> str:
        """How a message refers to it."""
        return quote(self.name) if self.name else f"an unnamed {self.op_type.removeprefix('tfg.')}"

    def sources(self) -> list[Operation]:
        """The operations behind its data inputs and then its control inputs, with repeats."""
        return [value.op for value in self.inputs] + list(self.controls)

    def __repr__(self) -> str:
        return f"<Operation {self.op_type} {self.name!r}>"


@attrs.define(eq=False, repr=False)
class Region:
    """A list of operations in any order, which may have cycles. Iterating gives `operations`."""

    operations: list[Operation] = attrs.Factory(list)
    arguments: list[Operation] = attrs.Factory(list)
    terminator: Operation | None = None
    """Its inputs are what the region gives back. A graph has none."""

    def __iter__(self) -> Iterator[Operation]:
        return iter(self.operations)

    def regions(self) -> list[Region]:
        """This region and all that are nested in it, each before those that it holds."""
        found = [self]
        for region in found:
            for op in region.operations:
                if op.regions:
                    found += op.regions
        return found

    def walk(self) -> list[Operation]:
        """Everything here that can have inputs: operations and terminators, nested ones too."""
        return operations_in(self.regions())

    def nodes(self) -> list[Operation]:
        """Arguments and nodes. A `get_result` is part of an edge, and a function's return is part of its signature."""
        arguments = [argument for region in self.regions() for argument in region.arguments]
        return arguments + [op for op in self.walk() if op.op_type != GET_RESULT and op is not self.terminator]

    def rewire(self, values: Mapping[Value, Value], controls: Mapping[Operation, Iterable[Operation]]) -> None:
        """In one sweep, redirect the uses of `values`, and the control edges from `controls`. Chains are not followed.

        A function's control returns are named, so each must map to exactly one operation.
        """
        if not values and not controls:
            return
        moved_values, moved_controls = values.keys(), controls.keys()
        for op in self.walk():
            if not moved_values.isdisjoint(op.inputs):
                op.inputs = [values.get(value, value) for value in op.inputs]
            if op.controls and not moved_controls.isdisjoint(op.controls):
                redirected = [new for old in op.controls for new in controls.get(old, (old,))]
                op.controls = redirected if op.op_type == RETURN else list(dict.fromkeys(redirected))

    def remove(self, operations: Container[Operation]) -> None:
        """Drop operations, whose uses the caller has dealt with."""
        for region in self.regions():
            region.operations = [op for op in region.operations if op not in operations]

    def clone_into(self, copy: Region) -> dict[Operation, Operation]:
        """Fill `copy` with copies of all that is here, and return the copy of each operation."""
        copies: dict[Operation, Operation] = {}
        pending = [(self, copy)]
        for source, target in pending:
            for op in (*source.arguments, *source.operations, *filter(None, [source.terminator])):
                regions = tuple([Region() for _ in op.regions]) if op.regions else ()
                pending += zip(op.regions, regions, strict=True) if regions else ()
                copies[op] = Operation(
                    op.op_type,
                    op.name,
                    (),
                    (),
                    op.result_types,
                    op.attributes,
                    op.device,
                    op.location,
                    op.line,
                    regions,
                )
            target.arguments = [copies[op] for op in source.arguments]
            target.operations = [copies[op] for op in source.operations]
            target.terminator = source.terminator and copies[source.terminator]
        for op, clone in copies.items():
            if op.inputs:
                clone.inputs = [Value(copies.get(origin, origin), port) for origin, port in op.inputs]
            if op.controls:
                clone.controls = [copies.get(origin, origin) for origin in op.controls]
        return copies


def operations_in(regions: Iterable[Region]) -> list[Operation]:
    """The operations and the terminator of each, but not those nested in them."""
    found: list[Operation] = []
    for region in regions:
        found += region.operations
        if region.terminator:
            found.append(region.terminator)
    return found
