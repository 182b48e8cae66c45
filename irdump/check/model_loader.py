"""Reads from a SavedModel or a MetaGraphDef how it is set up: its checkpoint, its init op and its assets."""

from __future__ import annotations

import os
from collections.abc import Mapping

import attrs

from irdump.errors import InputError
from irdump.files.recognition import recognise
from irdump.files.saved_model import pick_meta_graph
from irdump.ir import Module
from irdump.protos.messages import DecodeError, Message, raw_class

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


@attrs.frozen
class Loader:
    """How TensorFlow's own loader would set a model up."""

    checkpoint: str = ""
    """The prefix of its files, or "" if they are not there."""
    restore_op: str = ""
    filename_tensor: str = ""
    init_op: str = ""
    assets: Mapping[str, str] = attrs.Factory(dict)
    """The path to feed to each tensor."""


def loader_of(module: Module) -> Loader | None:
    """For a SavedModel or a MetaGraphDef that is in a file, and so may have a checkpoint beside it."""
    origin = module.origin
    if not origin.is_model or not os.path.isfile(origin.file):
        return None
    content, folder = recognise(origin.file), os.path.dirname(origin.file)
    meta_graph = raw_class(content.kind).FromString(content.data)
    prefix = os.path.splitext(origin.file)[0]
    if content.kind == "SavedModel":
        meta_graph = pick_meta_graph(meta_graph.meta_graphs[:], origin.tags, origin.file)
        prefix = os.path.join(folder, "variables", "variables")
    collections = {entry.key: entry.value for entry in meta_graph.collection_def}
    signature = origin.signatures.get(_INIT_SIGNATURE)
    init_ops = [end.tensor for end in signature.outputs.values()] if signature else []
    init_ops += [name for key in _INIT_COLLECTIONS if key in collections for name in collections[key].node_list.value]
    return Loader(
        prefix if os.path.isfile(f"{prefix}.index") else "",
        meta_graph.saver_def.restore_op_name,
        meta_graph.saver_def.filename_tensor_name,
        init_ops[0] if init_ops else "",
        {
            asset.tensor_info.name: os.path.join(folder, "assets", asset.filename)
            for asset in _assets(meta_graph, collections.get("saved_model_assets"), origin.file)
        },
    )


def _assets(meta_graph: Message, collection: Message | None, file: str) -> list[Message]:
    packed = collection.any_list.value if collection else ()
    try:
        return [*meta_graph.asset_file_def, *(raw_class("AssetFileDef").FromString(item.value) for item in packed)]
    except DecodeError:
        raise InputError("the model's list of assets is damaged", file=file) from None
