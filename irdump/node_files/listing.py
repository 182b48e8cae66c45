"""Shows node files: as a graph that runs each record once, or as JSON."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from irdump.errors import InputError, counted
from irdump.ir import Attributes, Function, Graph, Module, Operation, Shape, Tensor, TensorType, Value, Versions
from irdump.ir.types import INT32
from irdump.node_files.records import NodeFile, Operand, Record, read_node_file
from irdump.text.flags import PrintFlags
from irdump.text.printing.attributes import AttributePrinter
from irdump.text.printing.printer import Printer
from irdump.tfg.names import UniqueNames
from irdump.tfg.registry import GRAPH_DEF_VERSION, builtin_signature
from irdump.tfg.signatures import SignatureError


def read_node_files(paths: Iterable[str]) -> list[NodeFile]:
    """A folder stands for the node files in it."""
    files: list[NodeFile] = []
    for path in paths:
        found = sorted(glob.glob(os.path.join(glob.escape(path), "node_defs*"))) if os.path.isdir(path) else [path]
        if not found:
            raise InputError("the folder has no node files, whose names start with node_defs", file=path)
        files += map(read_node_file, found)
    return files


def _result_types(record: Record) -> tuple[TensorType, ...]:
    signature = builtin_signature(record.op_type)
    try:
        return tuple(dtype.tensor for dtype in signature.output_dtypes(record.attributes)) if signature else ()
    except SignatureError:
        return ()


def _source(operand: Operand, names: UniqueNames) -> Operation:
    attributes: Attributes
    if operand.values is None:
        op_type, attributes = "Placeholder", {"dtype": operand.dtype, "shape": Shape(operand.shape)}
    else:
        value = Tensor.of_values(INT32, operand.sizes or (), operand.values)
        op_type, attributes = "Const", {"dtype": INT32, "value": value}
    return Operation(op_type, names.claim("input"), result_types=(operand.type,), attributes=attributes)


def ir_chunks(files: Sequence[NodeFile]) -> Iterator[str]:
    """A graph with a node for each record, and a placeholder or a constant for each distinct input."""
    names, graph = UniqueNames(), Graph(versions=Versions(GRAPH_DEF_VERSION))
    sources: dict[Operand, Operation] = {}
    comments: dict[Operation | Function | None, list[str]] = {}
    for file in files:
        start = len(graph.operations)
        for record in file.records:
            for operand in record.operands:
                if operand not in sources:
                    sources[operand] = _source(operand, names)
                    graph.operations.append(sources[operand])
            name = names.claim(record.op_type.lstrip("_"))
            inputs = [Value(sources[operand]) for operand in record.operands]
            graph.operations.append(
                Operation(record.op_type, name, inputs, (), _result_types(record), record.attributes)
            )
        heading = f"{file.file}: {counted(len(file.records), 'record')}"
        comments.setdefault(graph.operations[start] if file.records else None, []).append(heading)
    return Printer(Module(graph), comments=comments).chunks()


def as_json(files: Sequence[NodeFile]) -> dict[str, Any]:
    printer = AttributePrinter(PrintFlags())

    def described(record: Record) -> dict[str, Any]:
        return {
            "op": record.op_type,
            "inputs": [
                {"dtype": dtype.name, "shape": shape, "values": values} for dtype, shape, values in record.operands
            ],
            "attributes": {key: printer.text(value, in_list=True) for key, value in sorted(record.attributes.items())},
        }

    return {
        "files": [
            {"file": file.file, "truncated": bool(file.trailing_bytes), "records": list(map(described, file.records))}
            for file in files
        ]
    }
