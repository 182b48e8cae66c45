"""Attaches a fix to each diagnostic that has one, and makes that the diagnostic's advice."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import attrs

from irdump.codes import Code
from irdump.ir import Diagnostic, Module
from irdump.ir.diagnostics import Fix
from irdump.verifier.fixes import assets, devices, edges, frozen, leftovers, releases, tables
from irdump.verifier.subject import Subject

Planner: TypeAlias = Callable[[Subject, Sequence[Diagnostic]], Iterable[Fix | None]]
"""Given all the faults of its codes, it gives a fix or None for each. It changes nothing."""

_PLANNERS: dict[Planner, tuple[Code, ...]] = {
    frozen.uses_of_constants: frozen.CODES,
    leftovers.stale_shapes: ("output-shapes",),
    leftovers.stale_colocation: ("colocation",),
    edges.spellings: ("input-order", "input-spelling"),
    edges.lost_controls: ("missing-input",),
    edges.casts: ("input-type",),
    edges.constants_outside_loops: ("frame",),
    tables.initializers: ("uninitialized-table",),
    assets.repeats: ("model-reference",),
    devices.pins: ("pinned-device",),
    devices.transposes: ("channels-first",),
    releases.later_attributes: ("unknown-attribute",),
    releases.later_ops: ("unknown-op",),
}
"""A fault gets the first fix that is offered."""


def fix_command(module: Module, device: str | None) -> str:
    """The command that finds the same faults, and so mends them."""
    sources = module.op_sources
    runtime = f" --runtime {sources.release}" if sources.release and sources.builtin else ""
    return f"irdump fix{runtime}" + (f" --device {device}" if device else "")


def with_fixes(subject: Subject, diagnostics: Sequence[Diagnostic], device: str | None) -> list[Diagnostic]:
    command = fix_command(subject.module, device)
    planned = list(diagnostics)
    for planner, codes in _PLANNERS.items():
        positions = [position for position, fault in enumerate(planned) if fault.code in codes and not fault.fix]
        fixes = planner(subject, [diagnostics[position] for position in positions]) if positions else ()
        for position, fix in zip(positions, fixes, strict=True):
            if fix:
                planned[position] = _with_fix(diagnostics[position], fix, command)
    return planned


def _with_fix(fault: Diagnostic, fix: Fix, command: str) -> Diagnostic:
    """An unsafe fix is only the second-best advice."""
    if not fix.risk:
        return attrs.evolve(fault, fix=fix, help=f"{fix.action}, as `{command}` does")
    offer = f"`{command} --unsafe` would {fix.action}, but then {fix.risk}"
    return attrs.evolve(fault, fix=fix, notes=(*fault.notes, offer))
