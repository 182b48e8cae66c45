"""Puts another graph into a SavedModel's message."""

from __future__ import annotations

from collections.abc import Collection

import attrs

from irdump.analysis.references import dangling
from irdump.errors import ExportError, counted, quote
from irdump.files import saved_model
from irdump.files.recognition import Content
from irdump.graphdef.exporter import export_bytes
from irdump.graphdef.importer import import_meta_graph
from irdump.ir import Module
from irdump.ir.model import Model
from irdump.ir.module import OpSources
from irdump.model.writing import write_model
from irdump.protos.messages import raw_class


def with_graph_replaced(
    content: Content, module: Module, *, tags: Collection[str] | None, strip_default_attrs: bool
) -> bytes:
    """The serialised SavedModel, with a well-formed module as the graph of the meta graph that has these tags."""
    proto = raw_class("SavedModel").FromString(content.data)
    meta_graph = saved_model.pick_meta_graph(proto.meta_graphs[:], tags, content.file)
    old = import_meta_graph(meta_graph, OpSources())
    assert old.model, "a meta graph has one"
    _refuse_losses(old.model, old, module)
    ours, theirs = module.origin.unprinted, old.origin.unprinted
    kept = attrs.evolve(  # Text has no place for these two.
        ours,
        debug_info=ours.debug_info or theirs.debug_info,
        registered_gradients=ours.registered_gradients or theirs.registered_gradients,
    )
    module = attrs.evolve(module, origin=attrs.evolve(module.origin, unprinted=kept))
    graph_def = export_bytes(module, strip_default_attrs=strip_default_attrs)
    meta_graph.ParseFromString(write_model(old.model, graph_def, defaults_are_stripped=strip_default_attrs))
    data: bytes = proto.SerializeToString()
    return data


def _refuse_losses(model: Model, old: Module, new: Module) -> None:
    """What the old graph lacked too is not the new one's fault."""
    lacking = {resolved.reference for resolved in dangling(model, old)}
    lost = [resolved for resolved in dangling(model, new) if resolved.reference not in lacking]
    if not lost:
        return
    reference, target, _ = lost[0]
    if reference.is_function:
        cause = f"the graph has no function {quote(reference.name)}, which the SavedModel's objects call"
    else:
        what = "constant" if reference.use == "constant" else "tensor"
        name = f"{what} {quote(reference.name)}" if target else f"node {quote(reference.name.partition(':')[0])}"
        cause = f"the graph has no {name}, which the SavedModel needs for its {reference.holder}"
    others = len({resolved.reference.name for resolved in lost}) - 1
    details = [f"  note: it has lost {counted(others, 'more name')} that the model holds"] if others else []
    advice = "irdump opt keeps what a model names if it is given the model itself, except in prune and functionalize"
    raise ExportError(cause, file=new.origin.file, details=details, help=advice)
