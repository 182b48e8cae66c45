"""Each op has a signature. If not, that is one warning for all, or against another runtime's op list an error each."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.tfg import dialect
from irdump.tfg.registry import builtin_signature
from irdump.verifier.subject import Subject

_NOT_NODES = dialect.WITHOUT_CONTROL_RESULT | dialect.RESERVED_OP_TYPES | {""}


@attrs.define
class Usage:
    """The first node of an op, and how many there are."""

    operation: Operation
    function: Function | None
    count: int = 0


def unknown_ops(subject: Subject) -> dict[str, Usage]:
    """Each op type that has no signature."""
    found: dict[str, Usage] = {}
    for body in subject.bodies:
        for (op_type, _), alike in body.kinds.items():
            if op_type not in _NOT_NODES and subject.registry.find(op_type) is None:
                found.setdefault(op_type, Usage(alike[0], body.function)).count += len(alike)
    return found


def check_unknown_ops(subject: Subject) -> Iterator[Diagnostic]:
    if not (unknown := unknown_ops(subject)):
        return
    notes = []
    for op_type, usage in unknown.items():
        where = f"function {quote(usage.function.name)}" if usage.function else "the graph"
        suggestion = subject.suggest(op_type, "ops", subject.registry.names())
        notes.append(f"{quote(op_type)} is used by {usage.operation.label} in {where}; {suggestion}".removesuffix("; "))
    first = next(iter(unknown.values()))
    yield Diagnostic(
        "unknown-op",
        f"{counted(len(unknown), 'op')} with no known signature; results are inferred from their uses",
        first.operation,
        first.function,
        severity="warning",
        notes=tuple(notes),
        names_function=True,
        help="pass the signatures of custom ops with --op-defs FILE",
    )


def check_ops_of_runtime(subject: Subject) -> Iterator[Diagnostic]:
    for op_type, usage in unknown_ops(subject).items():
        if builtin_signature(op_type):
            advice = "upgrade that runtime, or export the model with a TensorFlow as old as it is"
        else:
            advice = subject.suggest(op_type, "ops", subject.registry.names()) or "link the op's library into it"
        yield Diagnostic(
            "unknown-op",
            f"{usage.operation.label} uses the op {quote(op_type)}, which the given runtime does not have",
            usage.operation,
            usage.function,
            notes=(f"{usage.count:,} nodes use it",) if usage.count > 1 else (),
            help=advice,
        )
