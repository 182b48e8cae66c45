"""Finds the graph, the checkpoint and the assets of a model, from any path that people name it by."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import NamedTuple, NoReturn

from irdump.errors import FileAccessError, NotAGraphError, UsageError, printable
from irdump.file_marks import index_path
from irdump.files import checkpoints, saved_model
from irdump.files.archives import enclosing_archive, naming_archives, unpacked
from irdump.files.folders import folder_entries, graph_paths, visible_entries
from irdump.files.reading import STANDARD_INPUT
from irdump.files.suffixes import has_graph_suffix
from irdump.files.versions import highest_version
from irdump.ir.diagnostics import Diagnostic


class Located(NamedTuple):
    """Where the parts of a model are."""

    graph: str
    """The file that holds the graph, or "" for a checkpoint by itself."""
    checkpoint: str = ""
    """As on `Origin`, like the next two."""
    assets: str = ""
    notes: tuple[Diagnostic, ...] = ()
    is_model_folder: bool = False
    """Whether it was named as a SavedModel, and not as a file."""


@naming_archives()
def locate(path: str, *, weights: bool = True) -> Located:
    """The model that a file, a folder, an archive or a checkpoint's prefix stands for.

    Any other path is taken for a graph alone, so that reading it says what is wrong with it. Without `weights`, the
    shards in an archive are not unpacked. Raises InputError, UsageError or FileAccessError.
    """
    if path == STANDARD_INPUT:
        return Located(path)
    real = unpacked(path, weights=weights)
    if os.path.isdir(real) and real != path:
        return _in_archive(real)
    if os.path.isdir(real):
        return in_folder(real) or refuse_folder(real)
    if os.path.isfile(real):
        return _of_file(real)
    if real and not os.path.exists(real) and (checkpoints.is_checkpoint(real) or os.path.isfile(f"{real}.meta")):
        return _of_checkpoint(real)
    return Located(real)


def locate_checkpoint(path: str) -> str:
    """The prefix of the checkpoint that a path stands for. Raises InputError or FileAccessError."""
    if prefix := locate(path).checkpoint:
        return prefix
    try:
        os.stat(enclosing_archive(path) or path)
    except OSError as error:
        raise FileAccessError.of("open", path, error) from None
    advice = "name a checkpoint's prefix, its .index, its folder, or a SavedModel"
    raise NotAGraphError("this is no checkpoint, and has none beside it", file=path, help=advice)


def with_files_beside(located: Located, kind: str) -> Located:
    """For a graph alone whose content shows that it is a SavedModel or a meta graph, whatever its name."""
    file = located.graph
    if located.checkpoint or not os.path.isfile(file):
        return located
    if kind == "SavedModel" and os.path.lexists(os.path.join(os.path.dirname(file), "variables")):
        return _of_saved_model(file)
    prefix = os.path.splitext(file)[0]
    return Located(file, prefix) if kind == "MetaGraphDef" and os.path.isfile(index_path(prefix)) else located


def of_model_folder(folder: str) -> Located | None:
    """If the folder is a SavedModel."""
    file = saved_model.model_file(folder)
    return _of_saved_model(file)._replace(is_model_folder=True) if file else None


def _of_checkpoint(prefix: str) -> Located:
    """With the graph that goes with it, if there is one."""
    folder, name = os.path.split(prefix)
    if os.path.isfile(f"{prefix}.meta"):
        return Located(f"{prefix}.meta", prefix if checkpoints.is_checkpoint(prefix) else "")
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
    entries = visible_entries(folder)
    if version := highest_version(entry.path for entry in entries if os.path.isdir(entry.path)):
        return of_model_folder(version)
    files = {entry.name for entry in entries if os.path.isfile(entry.path)}
    if saved_model.CHUNKED_FILE in files:
        return _of_saved_model(os.path.join(folder, saved_model.CHUNKED_FILE))
    return of_latest_checkpoint(folder, files)


def of_latest_checkpoint(folder: str, files: Collection[str]) -> Located | None:
    """If the folder, whose files have these names, is a training folder."""
    prefix, notes = checkpoints.latest_checkpoint(folder, files)
    return _of_checkpoint(prefix)._replace(notes=notes) if prefix else None


def _in_archive(top: str) -> Located:
    """Its one model, however deeply that is wrapped; else its one checkpoint, or its one graph."""
    models: dict[str, Located] = {}
    graphs: dict[str, Located] = {}
    lone_checkpoints: dict[str, Located] = {}
    pending = [top]
    while pending:
        folder = pending.pop()
        located = in_folder(folder)
        if located and located.graph:
            models[folder] = located
            continue
        if located:
            lone_checkpoints[folder] = located
        entries = visible_entries(folder)
        graphs |= {entry.path: Located(entry.path) for entry in entries if has_graph_suffix(entry.name)}
        pending += [entry.path for entry in entries if entry.is_dir()]
    found = models or lone_checkpoints or graphs
    if not found:
        raise NotAGraphError("this archive holds no SavedModel, checkpoint or graph", file=top)
    if len(found) > 1:
        raise UsageError(printable(f"{top} holds {len(found):,} models; name one, such as {min(found)}"))
    return found.popitem()[1]


def _of_saved_model(file: str) -> Located:
    folder = os.path.dirname(file)
    return Located(file, saved_model.checkpoint_prefix(folder), os.path.join(folder, "assets"))


def _of_file(file: str) -> Located:
    folder, name = os.path.split(file)
    if name.endswith(".meta"):
        return _of_checkpoint(checkpoints.prefix_of_graph(file))
    if prefix := checkpoints.prefix_of_file(file):
        return _of_checkpoint(prefix)
    if name == checkpoints.STATE_FILE and (latest := in_folder(folder or os.curdir)):
        return latest
    is_model_file = name in (*saved_model.MODEL_FILES, saved_model.CHUNKED_FILE)
    return with_files_beside(Located(file), "SavedModel" if is_model_file else "")


def refuse_folder(folder: str) -> NoReturn:
    """For a folder that stands for no one model."""
    inner = next(filter(os.path.isdir, graph_paths(folder)), None)
    advice = f"did you mean {inner}?" if inner else "name a file in it"
    raise NotAGraphError("this folder has no saved_model.pb, so it is not a SavedModel", file=folder, help=advice)
