"""Puts another graph into a SavedModel's message."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator

from irdump.errors import ExportError, quote
from irdump.files import saved_model
from irdump.files.recognition import Content
from irdump.graphdef.exporter import export_bytes
from irdump.ir import Module
from irdump.protos import wire
from irdump.protos.messages import Message, raw_class
from irdump.tfg.names import parse_input


def with_graph_replaced(
    content: Content, module: Module, *, tags: Collection[str] | None, strip_default_attrs: bool
) -> bytes:
    model = raw_class("SavedModel").FromString(content.data)
    meta_graph = saved_model.pick_meta_graph(model.meta_graphs[:], tags, content.file)
    _replace_graph(meta_graph, module, export_bytes(module, strip_default_attrs=strip_default_attrs))
    meta_graph.meta_info_def.stripped_default_attrs |= strip_default_attrs
    data: bytes = model.SerializeToString()
    return data


def _references(meta_graph: Message) -> Iterator[tuple[str, str]]:
    """The nodes and tensors that TensorFlow looks up on loading, each with what names it."""
    for key, signature in saved_model.signatures(meta_graph).items():
        for end in *signature.inputs.values(), *signature.outputs.values():
            yield end.tensor, f"its signature {quote(key)}"
    saver = meta_graph.saver_def
    yield from ((name, "its saver") for name in (saver.filename_tensor_name, saver.restore_op_name))
    yield from ((asset.tensor_info.name, "an asset") for asset in meta_graph.asset_file_def)
    for entry in meta_graph.collection_def:
        names = entry.value.node_list.value[:]
        for item in entry.value.bytes_list.value:  # Variables and control flow contexts have names in string fields.
            with contextlib.suppress(wire.WireError):
                names += [item[field.start : field.end].decode(errors="replace") for field in wire.fields(item)]
        yield from ((name, f"its collection {quote(entry.key)}") for name in names)


def _replace_graph(meta_graph: Message, module: Module, graph_def: bytes) -> None:
    """Refuse a graph that has lost what the rest of the model refers to."""
    old = meta_graph.graph_def
    old_nodes, old_functions = {node.name for node in old.node}, {f.signature.name for f in old.library.function}
    debug_info, registered_gradients = old.debug_info, old.library.registered_gradients[:]
    new = raw_class("GraphDef").FromString(graph_def)
    gone = old_nodes - {node.name for node in new.node}
    for tensor, user in _references(meta_graph):
        if parse_input(tensor).node in gone:
            cause = f"the graph has no node {quote(parse_input(tensor).node)}, which the SavedModel needs for {user}"
            raise ExportError(cause, file=module.origin.file)
    objects = raw_class("SavedObjectGraph").FromString(meta_graph.object_graph_def)
    lost = old_functions - {function.name for function in module.functions}
    for entry in objects.concrete_functions:
        if entry.key in lost:
            cause = f"the graph has no function {quote(entry.key)}, which the SavedModel's objects call"
            raise ExportError(cause, file=module.origin.file)
    # Text has no place for these two.
    new.debug_info = new.debug_info or debug_info
    if registered_gradients and not new.library.registered_gradients:
        new.library.registered_gradients.extend(registered_gradients)
    meta_graph.graph_def.CopyFrom(new)
