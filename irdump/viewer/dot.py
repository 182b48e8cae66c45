"""Draws a module, or a part of one, for Graphviz.

The `graphviz` package would write the same few statements, but passes a name's backslashes and entities on as markup.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator

from irdump.analysis.calls import functions_named_in
from irdump.errors import counted, printable
from irdump.ir import Function, Graph, Module, Operation, Region
from irdump.ir.operations import ARGUMENT, UNRESOLVED
from irdump.tfg import dialect

_LONGEST_LINE = 120
_MOST_CALLEES = 8
PREAMBLE = """\
digraph {
  graph [fontname="Helvetica", fontsize=11, labeljust=l, style=rounded, color="#b6bdc9"]
  node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled", color="#7c8698", fillcolor="#ffffff"]
  edge [fontname="Helvetica", fontsize=9, color="#7c8698", fontcolor="#566074", arrowsize=0.7]
"""
FILLS = {
    UNRESOLVED: "#ffd9d6",
    **dict.fromkeys([ARGUMENT, *dialect.INPUT_OPS, *dialect.TERMINATORS], "#d9f2e3"),
    "Const": "#eef0f4",
}


def dot_chunks(module: Module, only: Container[Operation | Graph | Function] | None = None) -> Iterator[str]:
    """The module in the DOT language. With `only`, just the graph, functions and operations in it."""
    yield PREAMBLE
    for number, body in enumerate(module.bodies()):
        if only is None or body in only:
            yield from _Drawing(body, f"b{number}", only).statements()
    yield "}\n"


def label(*lines: str) -> str:
    """Lines as one quoted string, in which Graphviz finds no escape, entity or end of string of theirs."""
    half = _LONGEST_LINE // 2
    short = (line if len(line) <= _LONGEST_LINE else f"{line[:half]}...{line[-half:]}" for line in lines if line)
    escaped = (printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in short)
    return '"' + "\\n".join(escaped) + '"'


def op_text(op: Operation) -> str:
    return "missing" if op.op_type == UNRESOLVED else op.op_type.removeprefix("tfg.")


def _members(region: Region) -> list[Operation]:
    return [*region.arguments, *region.operations, *filter(None, [region.terminator])]


class _Drawing:
    """The graph or one function. Nodes are identified by number, since names may repeat or be missing."""

    def __init__(
        self, body: Graph | Function, prefix: str, only: Container[Operation | Graph | Function] | None
    ) -> None:
        self._body = body
        self._prefix = prefix
        self._top = [op for op in _members(body) if only is None or op in only]
        nested = (inner for op in self._top for region in op.regions for inner in region.regions())
        drawn = [*self._top, *(op for region in nested for op in _members(region))]
        self._missing = list(dict.fromkeys(s for op in drawn for s in op.sources() if s.op_type == UNRESOLVED))
        self._ids = {op: f"{prefix}n{number}" for number, op in enumerate(dict.fromkeys(drawn + self._missing))}
        self._cut_edges: Counter[Operation] = Counter()
        for op in body.walk() if only is not None else ():
            for source in op.sources():
                if (op in self._ids) != (source in self._ids):
                    self._cut_edges[op if op in self._ids else source] += 1

    def statements(self) -> Iterator[str]:
        if isinstance(self._body, Function):
            yield from self._cluster(self._prefix, f"@{self._body.name}", self._top + self._missing, "  ")
        else:
            yield from self._nodes(self._top + self._missing, "  ")
        for op in self._ids:
            yield from self._edges_into(op)

    def _cluster(self, key: str, title: str, operations: list[Operation], indent: str) -> Iterator[str]:
        yield f"{indent}subgraph cluster_{key} {{\n{indent}  label={label(title)}\n"
        yield from self._nodes(operations, f"{indent}  ")
        yield f"{indent}}}\n"

    def _nodes(self, operations: list[Operation], indent: str) -> Iterator[str]:
        for op in operations:
            fill = f', fillcolor="{FILLS[op.op_type]}"' if op.op_type in FILLS else ""
            yield f"{indent}{self._ids[op]} [label={self._node_label(op)}{fill}]\n"
            for number, region in enumerate(op.regions):
                title = f"region {number} of {op.name or op.op_type}"
                yield from self._cluster(f"{self._ids[op]}r{number}", title, _members(region), indent)

    def _node_label(self, op: Operation) -> str:
        callees = [f"@{name}" for name in functions_named_in(op.attributes)]
        if len(callees) > _MOST_CALLEES:
            callees[_MOST_CALLEES:] = [f"and {len(callees) - _MOST_CALLEES:,} more"]
        cut = f"({counted(self._cut_edges[op], 'more edge')})" if op in self._cut_edges else ""
        return label(op.name, op_text(op), *callees, cut)

    def _edges_into(self, op: Operation) -> Iterator[str]:
        target = self._ids[op]
        for value in op.inputs:
            if value.op in self._ids:
                port = f"#{value.port}" if value.port or len(value.op.result_types) > 1 else ""
                spelling = value.type.spelling.removeprefix("tensor<").removesuffix(">")
                text = f"{port} {'' if value.type.shape is None else spelling}".strip()
                yield f"  {self._ids[value.op]} -> {target}{f' [label={label(text)}]' if text else ''}\n"
        for source in op.controls:
            if source in self._ids:
                yield f"  {self._ids[source]} -> {target} [style=dashed]\n"
        for region in op.regions:
            if region.terminator:
                yield f"  {self._ids[region.terminator]} -> {target} [style=dotted]\n"
