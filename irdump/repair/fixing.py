"""Verifies a module and applies its fixes, again and again, since one fault can hide the next."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs

from irdump.ir import Diagnostic, Module
from irdump.ir.attributes import attribute_key
from irdump.tfg.editor import Editor
from irdump.tfg.registry import Registry
from irdump.verifier.checks import verify

if TYPE_CHECKING:
    from irdump.tfg.kernels import Device


@attrs.frozen
class Repair:
    """A mended copy of a module."""

    module: Module
    mended: tuple[Diagnostic, ...]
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
    while True:
        faults = [fault for fault in verify(module, checksums=False, device=device) if fault.fix]
        # A fault that its fix has left standing is not tried again, so that this ends.
        faults = [fault for fault in faults if _identity(fault) not in mended]
        # The safe fixes go first, as they may make an unsafe one needless.
        chosen = [fault for fault in faults if fault.fix and not fault.fix.risk] or (faults if unsafe else [])
        if not chosen:
            break
        editor = Editor(module)
        for edit in dict.fromkeys(fault.fix.edit for fault in chosen if fault.fix):
            edit(editor)
        mended |= {_identity(fault): fault for fault in chosen}
    return Repair(module, tuple(mended.values()), tuple(verify(module, device=device)))


def _identity(fault: Diagnostic) -> tuple[object, ...]:
    return fault.code, fault.operation, fault.attribute, fault.operand, fault.message


def as_written(module: Module) -> Module:
    """Without the default attributes that import added, which an earlier release might refuse."""
    module, registry = module.copy(), Registry.of(module)
    for op in (op for body in module.bodies() for op in body.walk()):
        added = module.origin.defaulted_attributes.get(op.op_type)
        if added and (signature := registry.find(op.op_type)):
            defaults = signature.defaults()
            op.attributes = {
                key: value
                for key, value in op.attributes.items()
                if key not in added or attribute_key(value) != attribute_key(defaults[key])
            }
    return module
