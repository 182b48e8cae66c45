"""What a SavedModel or a MetaGraphDef has around its graph."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from irdump.errors import InputError, UsageError, printable
from irdump.ir import TensorType
from irdump.ir.module import Endpoint, ModelSignature
from irdump.ir.types import DTYPES, UNKNOWN_DTYPE
from irdump.protos.messages import Message
from irdump.protos.tensors import decode_shape


def model_file(folder: str) -> str | None:
    """The file that holds the graph, if this folder is a SavedModel."""
    paths = (os.path.join(folder, name) for name in ("saved_model.pb", "saved_model.pbtxt"))
    return next(filter(os.path.isfile, paths), None)


def debug_info_file(model_path: str) -> str | None:
    path = os.path.join(os.path.dirname(model_path), "debug", "saved_model_debug_info.pb")
    return path if os.path.isfile(path) else None


def pick_meta_graph(meta_graphs: list[Message], tags: Collection[str] | None, file: str) -> Message:
    """The one that has just these tags, or the first if none are given."""
    if not meta_graphs:
        raise InputError("the SavedModel has no meta graph", file=file)
    for meta_graph in meta_graphs:
        if not tags or set(meta_graph.meta_info_def.tags) == set(tags):
            return meta_graph
    offered = " or ".join(",".join(meta_graph.meta_info_def.tags) or "(none)" for meta_graph in meta_graphs)
    raise UsageError(printable(f"{file} has no meta graph with the tags {','.join(tags or ())}; it has {offered}"))


def _endpoints(key: str, info: Message) -> Iterator[tuple[str, Endpoint]]:
    if info.HasField("coo_sparse"):
        for part in "indices", "values", "dense_shape":
            dtype = DTYPES.get(info.dtype if part == "values" else 9, UNKNOWN_DTYPE)
            yield f"{key}/{part}", Endpoint(getattr(info.coo_sparse, f"{part}_tensor_name"), dtype.tensor)
    elif info.HasField("composite_tensor"):
        for position, component in enumerate(info.composite_tensor.components):
            yield from _endpoints(f"{key}/{position}", component)
    else:
        dims = decode_shape(info.tensor_shape).dims if info.HasField("tensor_shape") else None
        shape = dims and tuple(None if dim == -1 else dim for dim in dims)
        yield key, Endpoint(info.name, TensorType(DTYPES.get(info.dtype, UNKNOWN_DTYPE), shape))


def signatures(meta_graph: Message) -> dict[str, ModelSignature]:
    def endpoints(entries: Message) -> dict[str, Endpoint]:
        in_order = sorted(entries, key=lambda entry: entry.key)
        return dict(pair for entry in in_order for pair in _endpoints(entry.key, entry.value))

    return {
        entry.key: ModelSignature(endpoints(entry.value.inputs), endpoints(entry.value.outputs))
        for entry in sorted(meta_graph.signature_def, key=lambda entry: entry.key)
    }
