"""Diagnostics as text for people."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from irdump.errors import printable
from irdump.ir import Diagnostic, Function, Module, Operation
from irdump.text.flags import PrintFlags
from irdump.text.printer import Printer


def render(module: Module, diagnostics: Iterable[Diagnostic], *, color: bool = False) -> Iterator[str]:
    """One block of lines a diagnostic, each ending in a line break."""
    printer = None
    for diagnostic in diagnostics:
        op = diagnostic.operation
        place = ":".join(str(part) for part in (module.origin.file, op and op.line) if part)
        lines = [f"{place}{': ' if place else ''}{diagnostic}"]
        if op:
            printer = printer or Printer(module, PrintFlags(elide_larger_than=8))
            lines.append(f"    {printer.line(op, diagnostic.function)[:200]}")
        lines += [f"  note: {note}" for note in diagnostic.notes]
        lines += [f"  help: {diagnostic.help}"] if diagnostic.help else []
        yield "".join(f"{printable(line)}\n" for line in lines)


def fault_comments(diagnostics: Iterable[Diagnostic]) -> dict[Operation | Function | None, list[str]]:
    """The errors as comments for the printer, each at its operation or function."""
    comments: dict[Operation | Function | None, list[str]] = {}
    for diagnostic in diagnostics:
        if diagnostic.is_error:
            comment = f"error[{diagnostic.code}]: {diagnostic.message}"
            comments.setdefault(diagnostic.operation or diagnostic.function, []).append(comment)
    return comments
