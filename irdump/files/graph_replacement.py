"""Puts another graph into a SavedModel's message."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import attrs

from irdump.analysis.fed_readers import with_other_readers
from irdump.analysis.references import Resolved, dangling
from irdump.errors import ExportError, counted, quote
from irdump.files import saved_model
from irdump.files.recognition import Content
from irdump.graphdef.exporter import export_bytes
from irdump.graphdef.importer import import_meta_graph
from irdump.ir import Module
from irdump.ir.model import Holder, Model, Reference
from irdump.ir.module import OpSources
from irdump.model.writing import write_model
from irdump.protos.messages import raw_class

_CONTEXTS = Holder("collection", "cond_context"), Holder("collection", "while_context")
"""Python needs these only to add to a v1 branch or loop, as for a gradient. A model loads and runs without them."""


def with_graph_replaced(
    content: Content, module: Module, *, tags: Collection[str] | None, strip_default_attrs: bool
) -> tuple[bytes, list[str]]:
    """The serialised SavedModel, with a well-formed module as the graph of the meta graph that has these tags.

    It also returns the warnings that the user must see.
    """
    proto = raw_class("SavedModel").FromString(content.data)
    meta_graph = saved_model.pick_meta_graph(proto.meta_graphs[:], tags, content.file)
    old = import_meta_graph(meta_graph, OpSources())
    assert old.model, "a meta graph has one"
    lost = _losses(old.model, old, module)
    contexts = [resolved.reference for resolved in lost if resolved.reference.holder in _CONTEXTS]
    _refuse([resolved for resolved in lost if resolved.reference.holder not in _CONTEXTS], module)
    warnings = [*_context_warnings(contexts), *_feed_warnings(old.model, old, module)]
    ours, theirs = module.origin.unprinted, old.origin.unprinted
    kept = attrs.evolve(  # Text has no place for these two.
        ours,
        debug_info=ours.debug_info or theirs.debug_info,
        registered_gradients=ours.registered_gradients or theirs.registered_gradients,
    )
    module = attrs.evolve(module, origin=attrs.evolve(module.origin, unprinted=kept))
    graph_def = export_bytes(module, strip_default_attrs=strip_default_attrs)
    model = old.model.without(contexts)
    meta_graph.ParseFromString(write_model(model, graph_def, defaults_are_stripped=strip_default_attrs))
    data: bytes = proto.SerializeToString()
    return data, warnings


def _losses(model: Model, old: Module, new: Module) -> list[Resolved]:
    """The model's references that the old graph resolves and the new one does not."""
    lacking = {resolved.reference for resolved in dangling(model, old)}
    return [resolved for resolved in dangling(model, new) if resolved.reference not in lacking]


def _refuse(lost: list[Resolved], new: Module) -> None:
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
    advice = "irdump opt keeps what a model names if it is given the model itself, except in prune"
    raise ExportError(cause, file=new.origin.file, details=details, help=advice)


def _context_warnings(lost: list[Reference]) -> Iterator[str]:
    for holder in dict.fromkeys(reference.holder for reference in lost):
        yield (
            f"the copy leaves out the items of the {holder} whose nodes the graph has lost\n"
            "  note: Python needs them only to add to v1 control flow, as it does for a gradient"
        )


def _feed_warnings(model: Model, old: Module, new: Module) -> Iterator[str]:
    """No refusal, since a person may have meant the change."""
    for reference, reader in with_other_readers(model, old, new):
        yield (
            f"{quote(reference.name)} is fed for the SavedModel's {reference.holder}, and its readers have changed, "
            f"such as {quote(reader)}\n"
            "  help: passes on text or on a GraphDef cannot know what is fed; run irdump opt on the model itself"
        )
