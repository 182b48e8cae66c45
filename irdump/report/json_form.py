"""Diagnostics as plain data, for `--format json`."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.ir import Diagnostic, Module


def diagnostics_as_json(module: Module, diagnostics: Iterable[Diagnostic]) -> list[dict[str, object]]:
    """One object a diagnostic, with every key always there."""
    return [
        {
            "code": diagnostic.code,
            "severity": diagnostic.severity,
            "message": diagnostic.message,
            "file": module.origin.file,
            "function": diagnostic.function and diagnostic.function.name,
            "node": diagnostic.operation and diagnostic.operation.name,
            "op": diagnostic.operation and diagnostic.operation.op_type,
        }
        for diagnostic in diagnostics
    ]
