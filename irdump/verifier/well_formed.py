"""Checks that a module is well-formed: what TensorFlow's importer and its `tfg` verifier demand, and no more."""

from __future__ import annotations

from collections.abc import Iterable

import attrs

from irdump.codes import NEXT_STEPS
from irdump.errors import VerificationError
from irdump.ir import Diagnostic, Module
from irdump.tfg import dialect
from irdump.verifier.functions import check_functions
from irdump.verifier.imported import check_imported
from irdump.verifier.structure import check_structure
from irdump.verifier.subject import Subject
from irdump.verifier.unknown_ops import check_unknown_ops


def check_well_formed(module: Module) -> list[Diagnostic]:
    """The faults that keep a module from being dumped or exported, and the warnings that go with a dump."""
    subject = Subject(module)
    return with_next_steps([*well_formed_faults(subject), *check_unknown_ops(subject)])


def well_formed_faults(subject: Subject) -> list[Diagnostic]:
    return [
        *subject.module.origin.warnings,
        *check_imported(subject),
        *check_structure(subject),
        *check_functions(subject),
        *_check_control_flow(subject),
    ]


def _check_control_flow(subject: Subject) -> Iterable[Diagnostic]:
    """A dump of a graph with no control flow does not pay for importing these rules."""
    if subject.op_types.isdisjoint(dialect.CONTROL_FLOW_OPS):
        return ()
    from irdump.verifier.control_flow import check_control_flow

    return check_control_flow(subject)


def require_well_formed(module: Module) -> list[Diagnostic]:
    """Raise VerificationError unless the module is well-formed. Returns the warnings."""
    diagnostics = check_well_formed(module)
    if any(diagnostic.is_error for diagnostic in diagnostics):
        raise VerificationError(module, diagnostics)
    return diagnostics


def with_next_steps(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [
        attrs.evolve(one, help=NEXT_STEPS[one.code]) if not one.help and one.code in NEXT_STEPS else one
        for one in diagnostics
    ]
