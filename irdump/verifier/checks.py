"""Everything that `irdump verify` checks."""

from __future__ import annotations

from irdump.ir import Diagnostic, Module
from irdump.verifier.subject import Subject
from irdump.verifier.well_formed import well_formed_faults


def verify(module: Module, *, internal: bool = False, shapes: bool = True) -> list[Diagnostic]:
    """Every fault and warning. `internal` allows what is normal between two passes."""
    subject = Subject(module)
    return [*well_formed_faults(subject), *subject.still_present(module.load_faults)]
