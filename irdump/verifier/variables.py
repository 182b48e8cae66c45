"""A bare graph that has variables is no whole model. That is a note, since a training graph is meant to be so."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.errors import counted
from irdump.ir import Diagnostic
from irdump.tfg import dialect
from irdump.verifier.subject import Subject


def note_variables(subject: Subject) -> Iterator[Diagnostic]:
    variables = [op for body in subject.bodies if not body.function for op in body.of_types(dialect.VARIABLE_OPS)]
    if variables:
        subject.skipped.append("variables")
        message = (
            f"the graph has {counted(len(variables), 'variable')}, such as {variables[0].label}, and no values for them"
        )
        advice = "to serve it, use the model that it came from; --checkpoint PATH checks it against a checkpoint"
        yield Diagnostic("needs-variables", message, severity="note", help=advice)
