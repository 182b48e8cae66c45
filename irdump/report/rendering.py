"""Diagnostics as text for people."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from irdump.color import Style, styled
from irdump.errors import counted, printable
from irdump.ir import Diagnostic, Function, Module, Operation
from irdump.ir.operations import ARGUMENT
from irdump.report.excerpts import Excerpts
from irdump.report.repeats import ordinals
from irdump.report.sources import Sources, line_of

_MOST_ALIKE = 5
_MOST_OF_A_CODE = 20


def render(module: Module, diagnostics: Iterable[Diagnostic], *, color: bool = False) -> Iterator[str]:
    """One block of lines a diagnostic, each ending in a line break. Of many alike, one block sums up the rest."""
    renderer = _Renderer(module, color)
    groups: dict[tuple[str, str], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        groups.setdefault((diagnostic.severity, diagnostic.code), []).append(diagnostic)
    for group in groups.values():
        shown, rest = _split(group)
        yield from map(renderer.block, shown)
        if rest:
            yield renderer.sum_of(rest)


def _likeness(diagnostic: Diagnostic) -> Hashable:
    op = diagnostic.operation
    return op and op.op_type, diagnostic.attribute, diagnostic.operand


def _split(group: list[Diagnostic]) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Those to show and those to sum up, so that a thousand alike do not hide one that is different."""
    ranks = ordinals(map(_likeness, group))
    candidates = [position for position, rank in enumerate(ranks) if rank <= _MOST_ALIKE]
    chosen = set(sorted(candidates, key=ranks.__getitem__)[:_MOST_OF_A_CODE])
    if len(group) - len(chosen) < 2:
        return group, []
    return [group[n] for n in sorted(chosen)], [other for n, other in enumerate(group) if n not in chosen]


def _style_of(diagnostic: Diagnostic) -> Style:
    return "label" if diagnostic.severity == "note" else diagnostic.severity


class _Renderer:
    def __init__(self, module: Module, color: bool) -> None:
        self._file = module.origin.file
        self._color = color
        self._excerpts = Excerpts(module)
        self._sources = Sources(module)

    def block(self, diagnostic: Diagnostic) -> str:
        op, function = diagnostic.operation, diagnostic.function
        message = diagnostic.message_with_function()
        lines = [self._headline(diagnostic, message, line_of(diagnostic)), *self._excerpts.of(diagnostic)]
        if len(lines) == 3:
            lines[2] = self._styled(f"{lines[2]} {diagnostic.label}".rstrip(), _style_of(diagnostic))
        if op and (source := self._sources.of(op, function)):
            code = f": {source.code[:200]}" if source.code else ""
            lines.append(self._remark("source", f"{source.file}:{source.line}{code}"))
        lines += [self._remark("note", note) for note in diagnostic.notes]
        lines += [self._remark("help", diagnostic.help)] if diagnostic.help else []
        return "".join(f"{line}\n" for line in lines)

    def sum_of(self, rest: list[Diagnostic]) -> str:
        labels = list(dict.fromkeys(diagnostic.operation.label for diagnostic in rest if diagnostic.operation))
        more = f" and {counted(len(labels) - 3, 'other node')}" if labels[3:] else ""
        where = f", at {', '.join(labels[:3])}{more}" if labels else ""
        return f"{self._headline(rest[0], f'{len(rest):,} more of this kind{where}', 0)}\n"

    def _headline(self, diagnostic: Diagnostic, message: str, line_number: int) -> str:
        place = ":".join(str(part) for part in (self._file, line_number) if part)
        kind = self._styled(f"{diagnostic.severity}[{diagnostic.code}]", _style_of(diagnostic))
        return f"{printable(place)}{': ' if place else ''}{kind}: {self._styled(message, 'message')}"

    def _remark(self, word: str, text: str) -> str:
        return f"  {self._styled(word, 'label')}: {printable(text)}"

    def _styled(self, text: str, style: Style) -> str:
        return styled(printable(text), style) if self._color else printable(text)


def fault_comments(diagnostics: Iterable[Diagnostic]) -> dict[Operation | Function | None, list[str]]:
    """The errors as comments for the printer, each at its operation or function."""
    comments: dict[Operation | Function | None, list[str]] = {}
    for diagnostic in diagnostics:
        if diagnostic.is_error:
            op = diagnostic.operation
            place = op if op and op.op_type != ARGUMENT else diagnostic.function
            comments.setdefault(place, []).append(f"error[{diagnostic.code}]: {diagnostic.message}")
    return comments
