"""The exceptions that irdump raises, and the one way in which untrusted text enters a message."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irdump.codes import Code
    from irdump.ir import Diagnostic, Module

_LONGEST_QUOTE = 200


def printable(text: str) -> str:
    """Spell out every character that a terminal would act on instead of showing."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quote(name: str) -> str:
    """A name from a graph, as messages show it."""
    if len(name) > _LONGEST_QUOTE:
        name = f"{name[: _LONGEST_QUOTE // 2]}...{name[-_LONGEST_QUOTE // 2 :]}"
    return f"'{printable(name)}'"


def counted(count: int, noun: str) -> str:
    """`1 input`, `2 inputs`."""
    plural = f"{noun}es" if noun.endswith(("s", "ch")) else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


class IrdumpError(Exception):
    """The base of all errors that irdump raises on purpose."""


class UsageError(IrdumpError):
    """The request cannot be met as it is put, whatever the input holds."""


class FileAccessError(IrdumpError):
    """A file cannot be opened or written."""

    @classmethod
    def of(cls, action: str, path: object, cause: OSError) -> FileAccessError:
        return cls(f"cannot {action} {printable(str(path))}: {cause.strerror or cause}")


class InputError(IrdumpError):
    """The input is not something that irdump can work on.

    `details` are further lines, such as the offending line with a caret under it.
    """

    code: Code = "unreadable"

    def __init__(
        self,
        cause: str,
        *,
        file: str = "",
        line: int = 0,
        column: int = 0,
        details: Sequence[str] = (),
        help: str = "",
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.line = line
        self.column = column
        self.details = tuple(details)
        self.help = help

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        lines = [f"{place}{': ' if place else ''}error[{self.code}]: {self.cause}", *self.details]
        if self.help:
            lines.append(f"  help: {self.help}")
        return "\n".join(map(printable, lines))


class NotAGraphError(InputError):
    """The file is recognisably something else than a graph."""

    code = "not-a-graph"


class ParseError(InputError):
    """TFG text or a text proto breaks the rules of its syntax."""

    code = "syntax"


class ExportError(InputError):
    """A module holds something that a GraphDef cannot."""

    code = "export"


class VerificationError(IrdumpError):
    """A module has faults. `diagnostics` lists them all, and each points into `module`."""

    def __init__(self, module: Module, diagnostics: Sequence[Diagnostic], headline: str = "") -> None:
        errors = [diagnostic for diagnostic in diagnostics if diagnostic.is_error]
        self.headline = headline or f"the graph has {counted(len(errors), 'error')}"
        more = [f"... and {len(errors) - 20:,} more"] if len(errors) > 20 else []
        super().__init__("\n".join([self.headline, *map(str, errors[:20]), *more]))
        self.module = module
        self.diagnostics = list(diagnostics)


def excerpt(line: str, column: int, width: int = 1) -> list[str]:
    """A source line with carets under `width` characters from a 1-based column, cut to fit a screen."""
    start = max(0, column - 81)
    lead = ("..." if start else "") + line[start : column - 1]
    rest = line[column - 1 : column + 79] + ("..." if len(line) > column + 79 else "")
    lead, rest = (printable(part.replace("\t", " ")) for part in (lead, rest))
    return [f"    {lead}{rest}", f"    {' ' * len(lead)}{'^' * max(1, min(width, 80))}"]
