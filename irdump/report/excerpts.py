"""The line of IR that a diagnostic is about, with the part at fault underlined."""

from __future__ import annotations

import functools
import re

import attrs

from irdump.errors import excerpt, printable
from irdump.ir import Attribute, Diagnostic, Function, Module, Operation, Tensor
from irdump.ir.operations import ARGUMENT, GET_RESULT
from irdump.text.flags import PrintFlags
from irdump.text.literals import name_literal
from irdump.text.printing.attributes import AttributePrinter
from irdump.text.printing.printer import Printer
from irdump.tfg import dialect

_MOST_ELEMENTS = 8
_FLAGS = PrintFlags(elide_larger_than=_MOST_ELEMENTS)
_WIDTH = 160


class Excerpts:
    """Quotes one module, under the value names that its dump has."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._shown: list[Operation] = []  # The printer caches by identity, so these must live as long as it does.

    @functools.cached_property
    def _printer(self) -> Printer:
        return Printer(self._module, _FLAGS)

    def of(self, diagnostic: Diagnostic) -> list[str]:
        """The line, and if one part of it is at fault a line of carets. Nothing for a fault of the whole module."""
        op, function = diagnostic.operation, diagnostic.function
        if op is None or op.op_type == ARGUMENT:
            return [_cut(re.sub(r"\s*\n\s*", " ", self._header(function)))] if function else []
        shown = self._abridged(op)
        line = self._printer.line(shown, function)
        if (op.inputs or op.result_types) and op.op_type != GET_RESULT and op.op_type not in dialect.TERMINATORS:
            line = line.rpartition(" : ")[0] or line
        start, end = self._operand(line, op, diagnostic.operand) or _attribute(line, shown, diagnostic) or (0, 0)
        return excerpt(line, start + 1, end - start) if end else [_cut(line)]

    def _header(self, function: Function) -> str:
        """Without attributes, which are long and may hold a tensor of any size."""
        arguments = [self._abridged(argument) for argument in function.arguments]
        for argument in arguments:
            argument.attributes = {}
        results = [attrs.evolve(result, attributes={}) for result in function.results]
        return self._printer.header(attrs.evolve(function, arguments=arguments, results=results, attributes={}))

    def _abridged(self, op: Operation) -> Operation:
        """A copy with no large tensors. The printing flag alone would still expand a quantized splat."""
        copy = attrs.evolve(op, attributes={key: _elided(value) for key, value in op.attributes.items()})
        names = self._printer.names
        names.data[copy], names.control[copy] = names.of_data(op), names.of_control(op)
        self._shown.append(copy)
        return copy

    def _operand(self, line: str, op: Operation, position: int | None) -> tuple[int, int] | None:
        if position is None or position >= len(op.inputs) + len(op.controls):
            return None
        names = self._printer.names
        spelled = [*map(names.value, op.inputs), *(names.of_control(source) for source in op.controls)]
        start = 0 if op.op_type in dialect.TERMINATORS else len(names.definition(op))
        uses = re.compile(rf"{re.escape(spelled[position])}(?![\w$.#-])").finditer(line, start)
        spans = [use.span() for use in uses][spelled[:position].count(spelled[position]) :]
        return spans[0] if spans else None


def _elided(value: Attribute) -> Attribute:
    if isinstance(value, tuple):
        return tuple(map(_elided, value))
    if isinstance(value, Tensor) and (value.count > _MOST_ELEMENTS or value.byte_count > _WIDTH):
        is_short = value.is_splat and value.dtype.kind in ("bool", "int", "uint", "float")
        return value if is_short else Tensor(value.dtype, value.shape, is_elided=True)
    return value


def _attribute(line: str, op: Operation, diagnostic: Diagnostic) -> tuple[int, int] | None:
    key = diagnostic.attribute
    if key is not None and key in op.attributes:
        text = AttributePrinter(_FLAGS).entry(key, op.attributes[key])
    elif key in (dialect.NAME, dialect.DEVICE):
        text = f"name({name_literal(op.name)})" if key == dialect.NAME else f"device({name_literal(op.device)})"
    else:
        return None
    found = [start + 1 for lead in "{ " if (start := line.find(lead + text)) >= 0]
    return (min(found), min(found) + len(text)) if found else None


def _cut(line: str) -> str:
    return f"    {printable(line[:_WIDTH])}{'...' if len(line) > _WIDTH else ''}"
