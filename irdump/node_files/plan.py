"""Works out from inferred shapes, without running anything, the node file that a run of a whole graph would leave."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs

from irdump.analysis.calls import CallGraph
from irdump.analysis.shapes import infer_shapes
from irdump.errors import ExportError, counted, printable, quote
from irdump.files.writing import write_file
from irdump.ir import Function, Module, Operation
from irdump.ir.operations import GET_RESULT
from irdump.ir.types import INT32, Dims
from irdump.node_files.records import Operand, UnknownInputError, record_of
from irdump.node_files.writer import new_node_file_path
from irdump.tfg.dialect import OUTPUT_SHAPES
from irdump.tfg.outlining import without_regions
from irdump.tfg.registry import Registry

_MOST_LISTED = 5


class UnknownNode(NamedTuple):
    """A node that may be missing from the file."""

    operation: Operation
    function: Function | None
    reason: str

    def __str__(self) -> str:
        where = f" in function {quote(self.function.name)}" if self.function else ""
        return printable(f"{self.operation.label} ({self.operation.op_type}){where}: {self.reason}")


@attrs.define
class NodePlan:
    """The distinct records of a module, serialised, and what became of its nodes."""

    records: dict[bytes, None] = attrs.Factory(dict)
    recorded: int = 0
    skipped: int = 0
    unknown: list[UnknownNode] = attrs.Factory(list)

    def write(self, directory: str) -> str:
        """Returns the path of the new file."""
        path = new_node_file_path(directory)
        write_file(path, self.records)
        return path

    def lines(self, path: str) -> Iterator[str]:
        yield f"wrote {counted(len(self.records), 'record')} to {printable(path)}\n"
        yield (
            f"nodes: {self.recorded:,} recorded, {self.skipped:,} skipped as in TensorFlow,"
            f" {len(self.unknown):,} with unknown shapes\n"
        )
        yield from (f"  {node}\n" for node in self.unknown[:_MOST_LISTED])
        if len(self.unknown) > _MOST_LISTED:
            yield f"  and {len(self.unknown) - _MOST_LISTED:,} more, which --format json lists\n"
        if self.unknown:
            yield "  help: give the sizes of the inputs with --input-shape\n"

    def as_json(self, path: str) -> dict[str, Any]:
        unknown = [
            {"function": function and function.name, "node": op.name, "op": op.op_type, "reason": reason}
            for op, function, reason in self.unknown
        ]
        counts = {"records": len(self.records), "recorded": self.recorded, "skipped": self.skipped}
        return {"file": path, **counts, "unknown": unknown}


def plan_node_file(module: Module, input_shapes: Mapping[str, Dims]) -> NodePlan:
    """For the nodes of a well-formed module's graph, and of the functions that it leads to."""
    module = without_regions(module)
    shapes, registry, plan = infer_shapes(module, input_shapes), Registry.of(module), NodePlan()
    # Nodes with the same op, attributes and inputs have the same outcome, so it is worked out once.
    outcomes: dict[tuple[str, int, tuple[Operand, ...], bool], bytes | str | None] = {}
    for body in CallGraph(module).reachable([module.graph] if module.graph else module.functions):
        function = body if isinstance(body, Function) else None
        for op in body:
            if op.op_type == GET_RESULT:
                continue
            operands = tuple(
                Operand(dtype, shapes.shape(value), shapes.values(value) if dtype is INT32 else None)
                for value in op.inputs
                for dtype in [value.dtype.base]  # A ref is read before the kernel runs, unless the op asks for one.
            )
            key = op.op_type, id(op.attributes), operands, function is None
            if key not in outcomes:
                outcomes[key] = (
                    None if registry.is_function(op.op_type) else _record_or_reason(op, operands, function, module)
                )
            outcome = outcomes[key]
            if outcome is None:
                plan.skipped += 1
            elif isinstance(outcome, str):
                plan.unknown.append(UnknownNode(op, function, outcome))
            else:
                plan.recorded += 1
                plan.records[outcome] = None
    return plan


def _record_or_reason(
    op: Operation, operands: tuple[Operand, ...], function: Function | None, module: Module
) -> bytes | str | None:
    """The serialised record, None if the node gets none, or in words why it is not known."""
    # TensorFlow's importer takes this hint off the graph's nodes, and leaves it on a function's.
    attributes = {key: value for key, value in op.attributes.items() if function or key != OUTPUT_SHAPES}
    try:
        record = record_of(op.op_type, attributes, operands)
        return record.to_bytes() if record else None
    except UnknownInputError as error:
        return str(error)
    except ValueError as error:
        raise ExportError(f"an attribute of {op.label} cannot be written: {error}", file=module.origin.file) from None
