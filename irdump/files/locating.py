"""Finds the graph, the checkpoint and the assets of a model, from any path that people name it by."""

from __future__ import annotations

import os
from typing import NoReturn

import attrs

from irdump.errors import FileAccessError, NotAGraphError
from irdump.files import checkpoints, saved_model
from irdump.files.folders import folder_entries, graph_paths
from irdump.files.reading import STANDARD_INPUT
from irdump.files.versions import highest_version
from irdump.ir.diagnostics import Diagnostic


@attrs.frozen
class Located:
    """Where the parts of a model are."""

    graph: str
    """The file that holds the graph, or "" for a checkpoint by itself."""
    checkpoint: str = ""
    """As on `Origin`, like the next two."""
    assets: str = ""
    notes: tuple[Diagnostic, ...] = ()
    is_model_folder: bool = False
    """Whether it was named as a SavedModel, and not as a file."""


def locate(path: str) -> Located:
    """The model that a file, a folder or a checkpoint's prefix stands for. Raises InputError or FileAccessError.

    Any other path is taken for a graph alone, so that reading it says what is wrong with it.
    """
    if path == STANDARD_INPUT:
        return Located(path)
    if os.path.isdir(path):
        return in_folder(path) or refuse_folder(path)
    if os.path.isfile(path):
        return _of_file(path)
    if checkpoints.is_checkpoint(path) or os.path.isfile(f"{path}.meta"):
        return of_checkpoint(path)
    return Located(path)


def locate_checkpoint(path: str) -> str:
    """The prefix of the checkpoint that a path stands for. Raises InputError or FileAccessError."""
    if prefix := locate(path).checkpoint:
        return prefix
    try:
        os.stat(path)
    except OSError as error:
        raise FileAccessError.of("open", path, error) from None
    advice = "name a checkpoint's prefix, its .index, its folder, or a SavedModel"
    raise NotAGraphError("this is no checkpoint, and has none beside it", file=path, help=advice)


def of_graph_file(file: str, kind: str = "") -> Located:
    """With what is beside it. Until its `kind` is known, its name tells whether it is a SavedModel or a meta graph."""
    folder, name = os.path.split(file)
    if kind == "SavedModel" or name in saved_model.MODEL_FILES:
        return _of_saved_model(file) if os.path.lexists(os.path.join(folder, "variables")) else Located(file)
    prefix = os.path.splitext(file)[0]
    is_meta_graph = kind == "MetaGraphDef" or name.endswith(".meta")
    return Located(file, prefix if is_meta_graph and checkpoints.is_checkpoint(prefix) else "")


def of_model_folder(folder: str) -> Located | None:
    """If the folder is a SavedModel."""
    file = saved_model.model_file(folder)
    return attrs.evolve(_of_saved_model(file), is_model_folder=True) if file else None


def of_checkpoint(prefix: str) -> Located:
    """With the graph that goes with it, if there is one."""
    folder, name = os.path.split(prefix)
    if os.path.isfile(f"{prefix}.meta"):
        return of_graph_file(f"{prefix}.meta")
    if name == "variables" == os.path.basename(folder) and (model := of_model_folder(os.path.dirname(folder))):
        return model
    # A training loop often writes its graph just once.
    names = [entry.name for entry in folder_entries(folder or os.curdir)]
    series = checkpoints.without_step(name)
    steps = [other.removesuffix(".meta") for other in names if other.endswith(".meta")]
    steps = [other for other in steps if checkpoints.without_step(other) == series]
    graph = f"{max(steps, key=checkpoints.step_of)}.meta" if steps else checkpoints.TRAINING_GRAPH
    return Located(os.path.join(folder, graph) if graph in names else "", prefix)


def in_folder(folder: str) -> Located | None:
    """The one model that a folder stands for: a SavedModel, its highest version, or its latest checkpoint."""
    if model := of_model_folder(folder):
        return model
    entries = folder_entries(folder)
    if version := highest_version(entry.path for entry in entries if os.path.isdir(entry.path)):
        return of_model_folder(version)
    files = {entry.name for entry in entries if os.path.isfile(entry.path) and not entry.name.startswith(".")}
    if saved_model.CHUNKED_FILE in files:
        return _of_saved_model(os.path.join(folder, saved_model.CHUNKED_FILE))
    latest = checkpoints.latest_checkpoint(folder, files)
    return attrs.evolve(of_checkpoint(latest.prefix), notes=latest.notes) if latest else None


def _of_saved_model(file: str) -> Located:
    folder = os.path.dirname(file)
    return Located(file, os.path.join(folder, "variables", "variables"), os.path.join(folder, "assets"))


def _of_file(file: str) -> Located:
    folder, name = os.path.split(file)
    if prefix := checkpoints.prefix_of(file):
        return of_checkpoint(prefix)
    if checkpoints.is_single_file(file):
        return of_checkpoint(file)
    if name == checkpoints.STATE_FILE and (latest := in_folder(folder or os.curdir)):
        return latest
    return of_graph_file(file)


def refuse_folder(folder: str) -> NoReturn:
    """For a folder that stands for no one model."""
    inner = next(filter(os.path.isdir, graph_paths(folder)), None)
    advice = f"did you mean {inner}?" if inner else "name a file in it"
    raise NotAGraphError("this folder has no saved_model.pb, so it is not a SavedModel", file=folder, help=advice)
