"""A graph with no init op should still hold an initialiser for each table that it looks up."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.ir import Diagnostic
from irdump.tfg.dialect import STATIC_TABLE_OPS
from irdump.verifier.subject import Subject


def note_tables(subject: Subject) -> Iterator[Diagnostic]:
    """Of a sound graph. These are notes, since an earlier run of its session may have filled the table."""
    if subject.op_types.isdisjoint(STATIC_TABLE_OPS):
        return
    from irdump.analysis.unfilled_tables import unfilled_tables  # A graph with no table does not pay for it.

    holders = {op: body.function for body in subject.bodies for op in body.of_types(STATIC_TABLE_OPS)}
    for table in unfilled_tables(subject.module):
        yield Diagnostic(
            "uninitialized-table",
            f"the graph looks up the table {table.label}, and has no node that fills it",
            table if table in holders else None,
            holders.get(table),
            severity="note",
            notes=("each lookup fails with 'Table not initialized', unless the program that loads the graph fills it",),
            help="keep the table's initialiser when you freeze or prune the model, as `irdump freeze` does",
        )
