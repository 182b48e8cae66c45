"""Each op has a signature. If not, that is one warning for all."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import attrs

from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.tfg import dialect
from irdump.verifier.subject import Subject

_NOT_NODES = dialect.WITHOUT_CONTROL_RESULT | dialect.RESERVED_OP_TYPES | {""}


@attrs.define
class Usage:
    """The first node of an op, and how many there are."""

    operation: Operation
    function: Function | None
    count: int = 0

    def __str__(self) -> str:
        where = f"function {quote(self.function.name)}" if self.function else "the graph"
        return f"{quote(self.operation.op_type)} is used by {self.operation.label} in {where}"


def ops_without(subject: Subject, has: Callable[[str], object]) -> dict[str, Usage]:
    """Each op type in the module for which `has` is false."""
    found: dict[str, Usage] = {}
    lacking = {op_type for op_type in subject.op_types - _NOT_NODES if not has(op_type)}
    for body in subject.bodies if lacking else ():
        for alike in body.kinds_of(lacking):
            usage = found.setdefault(alike[0].op_type, Usage(alike[0], body.function))
            usage.count += len(alike)
            if usage.function and subject.module.op_sources.release and usage.function in subject.unused_functions:
                usage.operation, usage.function = alike[0], body.function  # Show one that matters, if any does.
    return found


def unknown_ops(subject: Subject) -> dict[str, Usage]:
    """Each op type that has no signature."""
    return ops_without(subject, lambda op_type: op_type in subject.functions or subject.registry.find(op_type))


def check_unknown_ops(subject: Subject) -> Iterator[Diagnostic]:
    if not (unknown := unknown_ops(subject)):
        return
    from irdump.tfg.op_libraries import library_of

    notes = []
    libraries = {op_type: library for op_type in unknown if (library := library_of(op_type))}
    for op_type, usage in unknown.items():
        if op_type in libraries:
            notes.append(f"{usage}; it is from {libraries[op_type].name}")
        else:
            notes.append(f"{usage}; {subject.suggest(op_type, 'ops', subject.registry.names())}".removesuffix("; "))
    first = next(iter(unknown.values()))
    yield Diagnostic(
        "unknown-op",
        f"{counted(len(unknown), 'op')} with no known signature; results are inferred from their uses",
        first.operation,
        first.function,
        severity="warning",
        notes=(*notes, *dict.fromkeys(library.advice for library in libraries.values())),
        names_function=True,
        help="pass the signatures of custom ops with --op-defs FILE",
    )
