"""The fix for a table that has an initialiser, which no init op runs."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs

from irdump.analysis.storage import Storage, storage_of
from irdump.ir import Diagnostic, Graph, Operation
from irdump.ir.diagnostics import Fix
from irdump.ir.model import INIT_COLLECTIONS, INIT_SIGNATURE, Collection, Element, Holder, Model, Variable
from irdump.tfg import dialect
from irdump.tfg.editor import Editor
from irdump.verifier.model.entry_points import EntryPoints
from irdump.verifier.subject import Subject


def initializers(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    module, model = subject.module, subject.module.model
    if not (model and module.graph) or any(op.regions for op in module.graph):
        yield from [None] * len(faults)
        return
    entry_points = EntryPoints(module, module.graph, model)
    set_up = [one for one in (entry_points.restore, entry_points.init) if one]
    needed_early = {storage_of(op) for one in set_up for op in one.run.reads}
    fillers = _fillers(module.graph, entry_points)
    init_op = _InitOp(model, entry_points)
    for fault in faults:
        table = storage_of(fault.operation) if fault.operation else None
        found = fillers[table] if table and table not in needed_early else []
        if len(found) == 1:
            yield Fix(f"have the init op run {found[0].label}", functools.partial(init_op.extend, found[0]))
        else:
            yield None


def _fillers(graph: Graph, entry_points: EntryPoints) -> dict[Storage, list[Operation]]:
    """The nodes that fill each table from what a loader has, and do nothing else."""
    fillers: dict[Storage, list[Operation]] = defaultdict(list)
    for op in graph:
        if op.op_type in dialect.TABLE_FILLING_OPS or entry_points.calls.direct_callee(op):
            entry = entry_points.as_init_op(op.name)
            filled = {storage_of(source) for source in entry.run.fills if source.op_type != dialect.ANONYMOUS_TABLE}
            is_pure = not (entry.unfed or entry.run.restored) and all(one.kind == "table" for one in filled)
            if is_pure and len(filled) == 1:
                fillers[filled.pop()].append(op)
    return fillers


class _InitOp:
    """Makes one new init op, which runs the old one and each initialiser that it is given."""

    def __init__(self, model: Model, entry_points: EntryPoints) -> None:
        self._op: Operation | None = None
        # Python's loader runs these for a model with no init op, and would stop once it has one.
        items = [*model.items("table_initializer"), *model.items("local_variables")]
        names = [item.name for item in items if isinstance(item, Element)]
        names += [item.initializer for item in items if isinstance(item, Variable)]
        values = map(entry_points.tensor, [model.init_op] if model.init_op else names)
        self._former = [value.op for value in values if value and not entry_points.as_init_op(value.op.name).unfed]

    def extend(self, initializer: Operation, editor: Editor) -> None:
        if self._op is None:
            self._op = editor.add(initializer, "NoOp", (), {})
            self._op.controls, self._op.device = list(dict.fromkeys(self._former)), ""
            assert editor.module.model, "only a model has an init op"
            editor.module.model = _with_init_op(editor.module.model, self._op.name)
        if initializer not in self._op.controls:
            self._op.controls = [*self._op.controls, initializer]


def _with_init_op(model: Model, name: str) -> Model:
    if not model.init_op:
        return attrs.evolve(model, collections={**model.collections, INIT_COLLECTIONS[0]: Collection((Element(name),))})
    holders = {Holder("signature", INIT_SIGNATURE), *(Holder("collection", key) for key in INIT_COLLECTIONS)}
    return model.rewritten(lambda reference: name if reference.holder in holders else reference.name)
