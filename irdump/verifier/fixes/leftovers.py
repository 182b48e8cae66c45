"""Fixes for the attributes that an edit of a graph has left stale."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from irdump.analysis.uses import Uses
from irdump.ir import Diagnostic, Operation, Region
from irdump.ir.diagnostics import Fix
from irdump.tfg.colocation import COLOCATION, colocated_with, with_colocation_renamed
from irdump.tfg.dialect import OUTPUT_SHAPES
from irdump.tfg.editor import Editor, remove_attribute
from irdump.verifier.subject import Subject


def stale_shapes(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    """The verifier reports just the first of a chain of stale shapes, so those downstream go too."""
    uses = functools.cache(Uses)
    cleared: set[Operation] = set()

    def clear(first: Operation, body: Region, _: Editor) -> None:
        pending = [first]
        for op in pending:
            if op not in cleared:
                cleared.add(op)
                remove_attribute(op, OUTPUT_SHAPES)
                pending += [use.user for value in op.results for use in uses(body).of_value(value)]

    action = f"remove the stale {OUTPUT_SHAPES} from this node and those after it"
    for fault in faults:
        op, body = fault.operation, fault.function or subject.module.graph
        yield Fix(action, functools.partial(clear, op, body)) if op and body else None


def stale_colocation(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    present = {op.name: op.name for op in subject.module.graph.walk()} if subject.module.graph else {}

    def forget(op: Operation, _: Editor) -> None:
        op.attributes = with_colocation_renamed(op.attributes, present.get)

    for op in (fault.operation for fault in faults):
        if op and not all(name in present for name in colocated_with(op.attributes)):
            yield Fix(f"remove the missing node from {COLOCATION}", functools.partial(forget, op))
        else:
            yield None
