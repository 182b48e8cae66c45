"""Verifies a module and applies its fixes, again and again, since one fault can hide the next."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs

from irdump.ir import Diagnostic, Module
from irdump.tfg.editor import Editor
from irdump.verifier.checks import examine

if TYPE_CHECKING:
    from irdump.model.checkpoint.bundle import Checkpoint
    from irdump.tfg.kernels import Device


@attrs.frozen
class Repair:
    """A mended copy of a module."""

    module: Module
    fixed: tuple[Diagnostic, ...]
    """The faults whose `fix` was applied, in that order."""
    remaining: tuple[Diagnostic, ...]
    """What `verify` still finds."""


def fix(module: Module, *, device: Device | None = None, unsafe: bool = False) -> Repair:
    """Apply the fixes that the module's diagnostics carry, to a copy, until none is left.

    A fix that could change what the model computes is applied only if `unsafe`. `device` is as for `verify`. To mend a
    model for an earlier release, load it with `runtime`.
    """
    module = module.copy()
    mended: dict[tuple[object, ...], Diagnostic] = {}
    checkpoints: dict[str, Checkpoint] = {}
    while True:
        found = examine(module, device=device, checkpoints=checkpoints).diagnostics
        # A fault that its fix has left standing is not tried again, so that this ends.
        faults = [fault for fault in found if fault.fix and _identity(fault) not in mended]
        # The safe fixes go first, as they may make an unsafe one needless.
        chosen = [fault for fault in faults if fault.fix and not fault.fix.risk] or (faults if unsafe else [])
        if not chosen:
            return Repair(module, tuple(mended.values()), tuple(found))
        editor = Editor(module)
        for edit in dict.fromkeys(fault.fix.edit for fault in chosen if fault.fix):
            edit(editor)
        mended |= {_identity(fault): fault for fault in chosen}


def _identity(fault: Diagnostic) -> tuple[object, ...]:
    return fault.code, fault.operation, fault.attribute, fault.operand, fault.message
