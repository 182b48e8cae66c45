"""One module as the data that the page's `Graph` reads. Nodes are numbers, and their fields are columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.errors import printable
from irdump.ir import (
    Attribute,
    Attributes,
    Diagnostic,
    FileLocation,
    Function,
    Location,
    Module,
    Operation,
    Tensor,
    TensorType,
)
from irdump.ir.locations import walk_location
from irdump.ir.model import Model, SignatureTensor
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import Dims
from irdump.text.literals import key_literal
from irdump.text.printing.attributes import AttributePrinter
from irdump.tfg.dialect import INPUT_OPS
from irdump.tfg.names import CONTROL_PORT, parse_input
from irdump.tfg.placeholders import placeholder_shape
from irdump.tfg.registry import GRAPH_DEF_VERSION
from irdump.verifier.checks import Verdict
from irdump.viewer.listing import FLAGS, Listing, Span, elided, shortened
from irdump.viewer.map_data import map_data

Json: TypeAlias = dict[str, Any]

_MOST_FRAMES = 20


def snapshot(module: Module, verdict: Verdict) -> Json:
    listing = Listing(module)
    line_of = dict(listing.line_of)
    for op, line in listing.line_of.items():
        for source in op.sources():
            line_of.setdefault(source, line)  # A missing input stands where it is first used.
    numbers = {op: number for number, op in enumerate(line_of)}
    kinds = _Kinds(module, listing.spans)
    locations = {location: number for number, location in enumerate(dict.fromkeys(op.location for op in numbers))}
    first_lines = {span.body: span.first for span in listing.spans}

    def place(diagnostic: Diagnostic) -> Json:
        if diagnostic.operation in numbers:
            return {"node": numbers[diagnostic.operation], "line": line_of[diagnostic.operation]}
        return {"node": None, "line": first_lines.get(diagnostic.function, 0) if diagnostic.function else 0}

    return {
        "facts": _facts(module, verdict),
        "signatures": _signatures(module),
        "lines": listing.lines,
        "bodies": [kinds.body(span) for span in listing.spans],
        "nodes": {
            "name": [printable(op.name) for op in numbers],
            "line": list(line_of.values()),
            "kind": [kinds.number(op) for op in numbers],
            "stack": [locations[op.location] for op in numbers],
        },
        # The page reads the other nodes' value names off their lines.
        "spellings": {
            number: [listing.names.of_data(op), listing.names.of_control(op)]
            for op, number in numbers.items()
            if op.op_type == ARGUMENT or op not in listing.line_of
        },
        "edges": _edges(numbers),
        "kinds": kinds.table,
        "attributes": kinds.attributes,
        "stacks": [_frames(location) for location in locations],
        "diagnostics": [_diagnostic(diagnostic) | place(diagnostic) for diagnostic in verdict.diagnostics],
        "map": map_data(module, numbers, is_sound=_is_sound(verdict)),
    }


def _is_sound(verdict: Verdict) -> bool:
    """Whether the graph has no error, whatever is wrong with its checkpoint."""
    return all(fault.code.startswith("checkpoint") for fault in verdict.diagnostics if fault.is_error)


def _edges(numbers: dict[Operation, int]) -> Json:
    """Each node's inputs in turn. A source is given by how far back it is, which compresses far better."""
    back: list[int] = []
    ports: list[int] = []
    counts: list[int] = []
    for op, number in numbers.items():
        for source, port in op.inputs:
            back.append(number - numbers[source])
            ports.append(port)
        for source in op.controls:
            back.append(number - numbers[source])
            ports.append(CONTROL_PORT)
        counts.append(len(op.inputs) + len(op.controls))
    return {"count": counts, "back": back, "port": ports}


class _Kinds:
    """What alike nodes have in common, stored once."""

    def __init__(self, module: Module, spans: Sequence[Span]) -> None:
        self.table: list[Json] = []
        self.attributes: list[tuple[str, str]] = []
        """Each distinct key with the text of its value. A kind or a body lists its own by number."""
        self._attribute_numbers: dict[tuple[str, int], int] = {}
        self._numbers: dict[tuple[str, str, int, tuple[TensorType, ...]], int] = {}
        self._printer = AttributePrinter(FLAGS)
        self._calls = CallGraph(module)
        self._producer = module.graph.versions.producer if module.graph else GRAPH_DEF_VERSION
        self._body_numbers = {span.body: number for number, span in enumerate(spans)}

    def number(self, op: Operation) -> int:
        key = op.op_type, op.device, id(op.attributes), op.result_types
        if key not in self._numbers:
            self._numbers[key] = len(self.table)
            named = map(self._calls.functions.get, functions_named_in(op.attributes))
            callees = dict.fromkeys(filter(None, [self._calls.direct_callee(op), *named]))
            self.table.append(
                {
                    "op": printable(op.op_type),
                    "device": printable(op.device),
                    "types": [result.spelling for result in _declared_types(op, self._producer)],
                    "attributes": self._attributes(op.attributes),
                    "callees": [self._body_numbers[callee] for callee in callees],
                }
            )
        return self._numbers[key]

    def body(self, span: Span) -> Json:
        name = span.body.name if isinstance(span.body, Function) else None
        return {
            "name": name and printable(name),
            "symbol": None if name is None else f"@{key_literal(name)}",
            "first": span.first,
            "last": span.last,
            "attributes": self._attributes(span.body.attributes),
        }

    def _attributes(self, attributes: Attributes) -> list[int]:
        return [self._attribute(key, attributes[key]) for key in sorted(attributes)]

    def _attribute(self, key: str, value: Attribute) -> int:
        number = self._attribute_numbers.setdefault((key, id(value)), len(self.attributes))
        if number == len(self.attributes):
            self.attributes.append((key_literal(key), shortened(self._printer.text(elided(value)))))
        return number


def _declared_types(op: Operation, producer: int) -> Sequence[TensorType]:
    """The types of its results, with the shape that a placeholder or a constant states if none was inferred."""
    dims: Dims | None
    value = op.attributes.get("value")
    if op.op_type in INPUT_OPS:
        dims = placeholder_shape(op, producer)
    elif op.op_type == "Const" and isinstance(value, Tensor):
        dims = value.shape
    else:
        return op.result_types
    return [TensorType(own.dtype, dims, own.subtypes) if own.shape is None else own for own in op.result_types]


def _frames(location: Location) -> list[str]:
    places = [part for part in walk_location(location) if isinstance(part, FileLocation)]
    return [printable(f"{place.file}:{place.line}") for place in places[:_MOST_FRAMES]]


def _diagnostic(diagnostic: Diagnostic) -> Json:
    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": printable(diagnostic.message),
        "operand": diagnostic.operand,
        "attribute": diagnostic.attribute and key_literal(diagnostic.attribute),
        "label": printable(diagnostic.label),
        "notes": [printable(note) for note in diagnostic.notes],
        "help": printable(diagnostic.help),
    }


def _facts(module: Module, verdict: Verdict) -> list[tuple[str, str]]:
    origin, model = module.origin, module.model or Model()
    facts = {
        "Format": origin.format,
        "Tags": ", ".join(model.tags),
        "TensorFlow": model.tensorflow_version,
        "Producer": str(module.graph.versions.producer) if module.graph else "",
        "Not checked": "; ".join(verdict.unchecked),
    }
    return [(title, printable(fact)) for title, fact in facts.items() if fact]


def _signatures(module: Module) -> list[Json]:
    def endpoint(role: str, key: str, end: SignatureTensor) -> Json:
        node = parse_input(end.tensor).node
        names = {"key": printable(key), "tensor": printable(end.tensor), "node": printable(node)}
        return {"role": role, **names, "type": end.type.spelling}

    return [
        {
            "name": printable(name),
            "endpoints": [
                *(endpoint("in", *entry) for entry in signature.inputs.items()),
                *(endpoint("out", *entry) for entry in signature.outputs.items()),
            ],
        }
        for name, signature in module.signatures.items()
    ]
