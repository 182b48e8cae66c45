"""Attaches a fix to each diagnostic that has one, and makes that the diagnostic's advice."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import attrs

from irdump.codes import Code
from irdump.ir import Diagnostic
from irdump.ir.diagnostics import Fix
from irdump.verifier.fixes import devices, edges, frozen, leftovers, releases, tables
from irdump.verifier.subject import Subject

Planner: TypeAlias = Callable[[Subject, Sequence[Diagnostic]], Iterable[Fix | None]]
"""Given all the faults of one code, it gives a fix or None for each. It changes nothing."""

_PLANNERS: dict[Code, Planner] = {
    "ref-input": frozen.uses_of_constants,
    "output-shapes": leftovers.stale_shapes,
    "colocation": leftovers.stale_colocation,
    "input-order": edges.spellings,
    "input-spelling": edges.spellings,
    "missing-input": edges.lost_controls,
    "input-type": edges.casts,
    "uninitialized-table": tables.initializers,
    "pinned-device": devices.pins,
    "channels-first": devices.transposes,
    "unknown-attribute": releases.later_attributes,
    "unknown-op": releases.later_ops,
}


def with_fixes(subject: Subject, diagnostics: Sequence[Diagnostic], device: str | None) -> list[Diagnostic]:
    sources = subject.module.op_sources
    flags = f" --runtime {sources.release}" if sources.release and sources.builtin else ""
    flags += f" --device {device}" if device else ""
    planned = list(diagnostics)
    for code in dict.fromkeys(fault.code for fault in diagnostics if fault.code in _PLANNERS):
        positions = [position for position, fault in enumerate(diagnostics) if fault.code == code]
        fixes = _PLANNERS[code](subject, [diagnostics[position] for position in positions])
        for position, fix in zip(positions, fixes, strict=True):
            if fix:
                planned[position] = _with_fix(diagnostics[position], fix, flags)
    return planned


def _with_fix(fault: Diagnostic, fix: Fix, flags: str) -> Diagnostic:
    """An unsafe fix is only the second-best advice."""
    if not fix.risk:
        return attrs.evolve(fault, fix=fix, help=f"{fix.action}, as `irdump fix{flags}` does")
    offer = f"`irdump fix{flags} --unsafe` would {fix.action}, but then {fix.risk}"
    return attrs.evolve(fault, fix=fix, notes=(*fault.notes, offer))
