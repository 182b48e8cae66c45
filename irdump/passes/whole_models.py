"""Keeps a model loadable through every pass, when it is to be written whole."""

from __future__ import annotations

from collections.abc import Iterable

import attrs

from irdump.analysis.model_runs import ModelRuns
from irdump.analysis.references import dangling
from irdump.analysis.uses import needed_by
from irdump.errors import quote
from irdump.ir import Diagnostic, Module, Operation
from irdump.ir.model import ASSETS_COLLECTION, INIT_COLLECTIONS, Model, Reference
from irdump.passes.interface import RefusalError
from irdump.verifier.checks import verify

_LOADED_COLLECTIONS = *INIT_COLLECTIONS, ASSETS_COLLECTION


def kept_whole(module: Module) -> Module:
    """The same graph, with a model that passes must leave loadable."""
    assert module.model, "the caller has checked"
    return attrs.evolve(module, model=attrs.evolve(module.model, is_kept_whole=True))


def mend_or_refuse(module: Module, earlier: Model, lacked: set[Reference]) -> None:
    """After a pass: drop the collections' items that have lost a node, and refuse any other loss.

    `earlier` is the model before this pass, and `lacked` are the names that the module never had.
    """
    model = module.model
    if model is None or _loaded_parts(model) != _loaded_parts(earlier):
        raise RefusalError("the result has lost its saver, init op, assets or objects, which a whole model keeps")
    lost = [one.reference for one in dangling(model, module) if one.reference not in lacked]
    for reference in lost:
        if reference.holder.kind != "collection" or reference.holder.key in _LOADED_COLLECTIONS:
            raise RefusalError(f"the result has lost {quote(reference.name)}, which its {reference.holder} needs")
    module.model = model.without(lost) if lost else model


def refuse_computed_inputs(module: Module, inputs: Iterable[Operation]) -> None:
    """An edit of one signature's input must not reach another signature, which computes that node from its own."""
    runs = ModelRuns(module).of_signatures() if module.model and module.model.is_kept_whole else {}
    for op in inputs:
        upstream = needed_by(op.sources())
        for key, run in runs.items():
            if any(value.op in upstream for value in run.fed) and op in needed_by(run.roots, run.fed):
                cause = f"the signature {quote(key)} computes {op.label} from its own inputs, and would change too"
                raise RefusalError(cause, op, help="drop that signature in an earlier run, with --signature")


def require_loadable(result: Module, original: Module) -> None:
    """Raises RefusalError for a new fault among the graph's own nodes, all of which a loader checks.

    Inlining brings a function's faults there, where they fail the whole model and not just one signature.
    """
    had_launches = any(op.op_type == "XlaLaunch" for op in original.graph or ())
    for op in result.graph or ():
        if op.op_type == "XlaLaunch" and not had_launches:
            cause = f"{op.label} is an XlaLaunch, and TensorFlow's C API cannot load a SavedModel that has one"
            raise RefusalError(cause, op, help="leave out build-xla-launch: the call is compiled without it")
    if faults := _graph_errors(result):
        known = {fault.code for fault in _graph_errors(original)}
        for fault in faults:
            if fault.code not in known:
                cause = f"the result would not load: {fault.message}"
                raise RefusalError(cause, fault.operation, help="irdump verify shows what to mend in the input")


def _graph_errors(module: Module) -> list[Diagnostic]:
    return [fault for fault in verify(module, checksums=False) if fault.is_error and not fault.function]


def _loaded_parts(model: Model) -> tuple[bool, bool, bool, int]:
    return bool(model.saver), bool(model.init_op), bool(model.object_graph), len(model.assets)
