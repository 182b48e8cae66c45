"""Diagnostics as plain data, for `--format json`."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.errors import InputError, IrdumpError
from irdump.ir import Diagnostic, Module
from irdump.report.sources import Sources, line_of
from irdump.tfg import dialect


def diagnostics_as_json(module: Module, diagnostics: Iterable[Diagnostic]) -> list[dict[str, object]]:
    """One object a diagnostic, none summed up, with every key always there."""
    sources = Sources(module)
    return [_as_json(diagnostic, module.origin.file, sources) for diagnostic in diagnostics]


def error_as_json(error: IrdumpError, file: str) -> dict[str, object]:
    """What kept a file from being read, in the form of a diagnostic."""
    if not isinstance(error, InputError):
        return _as_json(Diagnostic(InputError.code, str(error)), file)
    place = {"line": error.line or None, "column": error.column or None}
    return _as_json(Diagnostic(error.code, error.cause, help=error.help), error.file or file) | place


def _as_json(diagnostic: Diagnostic, file: str, sources: Sources | None = None) -> dict[str, object]:
    op, function, fix = diagnostic.operation, diagnostic.function, diagnostic.fix
    source = sources.of(op, function) if sources and op else None
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": file,
        "line": line_of(diagnostic) or None,
        "column": None,
        "function": function.name if function else None,
        "node": op.name if op and op.name else None,
        "op": op.op_type if op else None,
        "input": diagnostic.operand,
        "attribute": None if diagnostic.attribute in (dialect.NAME, dialect.DEVICE) else diagnostic.attribute,
        "source": {"file": source.file, "line": source.line, "code": source.code or None} if source else None,
        "notes": list(diagnostic.notes),
        "help": diagnostic.help or None,
        "fix": {"action": fix.action, "safe": not fix.risk, "risk": fix.risk or None} if fix else None,
    }
