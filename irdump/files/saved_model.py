"""The files of a SavedModel, and the meta graphs in it."""

from __future__ import annotations

import os
from collections.abc import Collection

from irdump.errors import InputError, UsageError, printable
from irdump.protos.messages import Message

MODEL_FILES = "saved_model.pb", "saved_model.pbtxt"
CHUNKED_FILE = "saved_model.cpb"
FINGERPRINT_FILE = "fingerprint.pb"
KERAS_METADATA_FILE = "keras_metadata.pb"
DEBUG_INFO_FILE = "saved_model_debug_info.pb"
SIDE_FILES = FINGERPRINT_FILE, KERAS_METADATA_FILE
FOLDERS = "variables", "assets", "assets.extra", "debug"


def model_file(folder: str) -> str | None:
    """The file that holds the graph, if this folder is a SavedModel."""
    paths = (os.path.join(folder, name) for name in MODEL_FILES)
    return next(filter(os.path.isfile, paths), None)


def checkpoint_prefix(folder: str) -> str:
    return os.path.join(folder, "variables", "variables")


def debug_info_file(model_path: str) -> str | None:
    path = os.path.join(os.path.dirname(model_path), "debug", DEBUG_INFO_FILE)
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
