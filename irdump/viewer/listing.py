"""A module's text as the page shows it, with the line on which each operation stands."""

from __future__ import annotations

import re
from typing import NamedTuple

import attrs

from irdump.errors import printable
from irdump.ir import Attribute, Function, Graph, Module, Operation, Region, Tensor
from irdump.ir.operations import operations_in
from irdump.text.flags import PrintFlags
from irdump.text.printing.printer import Printer
from irdump.text.printing.tensors import prints_as_proto
from irdump.text.printing.value_names import ValueNames

_MOST_ELEMENTS = 16
FLAGS = PrintFlags(elide_larger_than=_MOST_ELEMENTS)
_LONGEST_STRING = 600
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


class Span(NamedTuple):
    """The first and the last line of the graph or a function."""

    body: Graph | Function
    first: int
    last: int


class Listing:
    """The lines of a dump with long values cut short. Lines count from 0."""

    def __init__(self, module: Module) -> None:
        printed = _without_large_protos(module)
        printer = Printer(printed, FLAGS)
        self.lines = [shortened(text) for text in "".join(printer.chunks()).rstrip("\n").split("\n")]
        self.names = printer.names if printed is module else ValueNames(module, FLAGS)
        self.line_of: dict[Operation, int] = {}
        """Arguments and terminators too, in the order of the text."""
        self.spans: list[Span] = []
        line = 1
        for body in module.bodies():
            first = line
            self.line_of |= {argument: first + position for position, argument in enumerate(body.arguments)}
            while not self.lines[line].endswith("{"):
                line += 1
            line = self._place(body, line + 1)
            self.spans.append(Span(body, first, line - 1))

    def _place(self, region: Region, line: int) -> int:
        """Number the region's operations from `line`, and return the line after its closing brace."""
        for op in operations_in([region]):
            self.line_of[op] = line
            line += 1
            for nested in op.regions:
                self.line_of |= dict.fromkeys(nested.arguments, line)
                line = self._place(nested, line + bool(nested.arguments))
        return line + 1


def shortened(text: str) -> str:
    """Text with nothing invisible in it, and with each long string literal cut short."""

    def cut(literal: re.Match[str]) -> str:
        surplus = len(literal[0]) - _LONGEST_STRING
        kept = literal[0][:_LONGEST_STRING].rstrip("\\")
        return f'{kept}… {surplus:,} more characters"' if surplus > 30 else literal[0]

    return printable(_STRING.sub(cut, text) if len(text) > _LONGEST_STRING else text)


def elided(value: Attribute) -> Attribute:
    """Without the large constants that the printer, like TensorFlow, never elides; the same object if it has none."""
    if isinstance(value, Tensor) and prints_as_proto(value.dtype) and value.count > _MOST_ELEMENTS:
        return attrs.evolve(value, data=b"", strings=(), is_elided=True)
    if isinstance(value, tuple):
        items = tuple(map(elided, value))
        return items if any(new is not old for new, old in zip(items, value, strict=True)) else value
    return value


def _without_large_protos(module: Module) -> Module:
    """The module itself, or a copy if it has something to elide."""
    distinct = {id(op.attributes): op.attributes for body in module.bodies() for op in body.walk()}
    if all(elided(value) is value for attributes in distinct.values() for value in attributes.values()):
        return module
    short = {key: {name: elided(value) for name, value in old.items()} for key, old in distinct.items()}
    copy = module.copy()
    for body in copy.bodies():
        for op in body.walk():
            op.attributes = short[id(op.attributes)]
    return copy
