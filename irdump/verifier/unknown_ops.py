"""One warning for all the ops that have no signature, since their results are only inferred."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.ir.diagnostics import did_you_mean
from irdump.tfg import dialect
from irdump.verifier.subject import Subject

_NOT_NODES = dialect.WITHOUT_CONTROL_RESULT | dialect.RESERVED_OP_TYPES | {""}
_MOST_SUGGESTIONS = 10


def unknown_ops(subject: Subject) -> dict[str, tuple[Operation, Function | None]]:
    """Each op type that has no signature, with its first use."""
    found: dict[str, tuple[Operation, Function | None]] = {}
    for body in subject.bodies:
        for (op_type, _), alike in body.kinds.items():
            if op_type not in _NOT_NODES and subject.registry.find(op_type) is None:
                found.setdefault(op_type, (alike[0], body.function))
    return found


def check_unknown_ops(subject: Subject) -> Iterator[Diagnostic]:
    if not (unknown := unknown_ops(subject)):
        return
    notes = []
    for position, (op_type, (op, function)) in enumerate(unknown.items()):
        where = f"function {quote(function.name)}" if function else "the graph"
        suggestion = did_you_mean(op_type, subject.registry.names()) if position < _MOST_SUGGESTIONS else ""
        notes.append(f"{quote(op_type)} is used by {op.label} in {where}{f'; {suggestion}' if suggestion else ''}")
    yield Diagnostic(
        "unknown-op",
        f"{counted(len(unknown), 'op')} with no known signature; results are inferred from their uses",
        *next(iter(unknown.values())),
        severity="warning",
        notes=tuple(notes),
        help="pass the signatures of custom ops with --op-defs FILE",
    )
