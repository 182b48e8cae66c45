"""Checks what surrounds a graph, by following what TensorFlow's loaders do with it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from irdump.ir import Diagnostic, Graph, Operation
from irdump.ir.model import Model, Variable
from irdump.tfg import dialect
from irdump.tfg.outlining import without_regions
from irdump.verifier.model.assets import check_assets
from irdump.verifier.model.checkpoints import check_checkpoint
from irdump.verifier.model.entry_points import EntryPoints
from irdump.verifier.model.layout import check_debug_info
from irdump.verifier.model.objects import check_object_graph
from irdump.verifier.model.references import check_references
from irdump.verifier.model.signatures import check_feeds, check_loader_feeds, check_state, note_serving_signature
from irdump.verifier.model.tables import restored_tables
from irdump.verifier.model.wanted_tensors import Wanted, wanted_by_default_saver, wanted_by_restore
from irdump.verifier.subject import Subject


def check_model(subject: Subject, graph: Graph, *, can_follow: bool, checksums: bool) -> Iterator[Diagnostic]:
    """`can_follow` says whether the graph is sound enough to tell what a run of it does."""
    module, origin = subject.module, subject.module.origin
    model = module.model or Model()
    yield from check_references(subject, model)
    if model.object_graph:
        yield from check_object_graph(subject, model, model.object_graph)
    if not origin.checkpoint:
        subject.skipped.append("variables and assets")
    if origin.is_whole_saved_model:
        yield from note_serving_signature(model)
        yield from check_debug_info(origin)
    if origin.has_other_meta_graphs:
        subject.skipped.append("other meta graphs")
    if not can_follow:
        subject.skipped.append("what the signatures need")
        if origin.is_whole_saved_model:
            subject.skipped.append("assets")
        if origin.checkpoint and model.saver:
            yield from check_checkpoint(subject, None, None, checksums=checksums)
        return
    module = without_regions(module)
    entry_points = EntryPoints(module, module.graph or graph, model)
    yield from check_feeds(model, entry_points)
    if origin.checkpoint:
        yield from _check_restore(subject, model, entry_points, checksums)
    if origin.is_whole_saved_model:
        yield from check_assets(module, model, entry_points, reads_contents=checksums)
        subject.skipped += ["the assets' contents"] if model.assets else []
        if entry_points.init:
            yield from check_loader_feeds(model, entry_points.init)
        has_saver = entry_points.restore or not model.saver
        if has_saver and (entry_points.init or not model.init_op):
            yield from check_state(model, entry_points)
        else:
            subject.skipped.append("whether variables and tables get their values")


def _check_restore(subject: Subject, model: Model, entry_points: EntryPoints, checksums: bool) -> Iterator[Diagnostic]:
    is_saved_model = subject.module.origin.is_whole_saved_model
    objects = model.object_graph if is_saved_model else None
    wanted: list[Wanted] | None = []
    if model.saver and not entry_points.restore:
        wanted = None
    elif entry_points.restore or not is_saved_model:
        run = entry_points.restore.run if entry_points.restore else entry_points.whole_graph()
        wanted = list(wanted_by_restore(run))
        if run.has_computed_keys:
            subject.skipped.append("keys that the restore computes")
        elif not wanted and not entry_points.restore:
            wanted = list(wanted_by_default_saver(_variables(subject, model, entry_points)))
    if entry_points.restore and model.saver and entry_points.tensor(model.saver.filename_tensor):
        yield from check_loader_feeds(model, entry_points.restore)
    if model.saver or objects or wanted:
        restoring = entry_points.restore.operations if entry_points.restore else ()
        calls = entry_points.calls
        called = calls.reachable(callee for op in restoring for callee in calls.named_by(op) if callee)
        tables = restored_tables(itertools.chain(restoring, *called))
        yield from check_checkpoint(subject, wanted, objects, tables, checksums=checksums)


def _variables(subject: Subject, model: Model, entry_points: EntryPoints) -> list[Operation]:
    """A meta graph lists those that are saved."""
    if subject.module.model is None:
        return [op for op in subject.module.graph or () if op.op_type in dialect.VARIABLE_OPS]
    handles = [entry_points.tensor(item.handle) for item in model.items("variables") if isinstance(item, Variable)]
    return [handle.op for handle in handles if handle]
