"""Finds the models that some changed or deleted files belong to."""

from __future__ import annotations

import contextlib
import os
import pathlib
from collections.abc import Iterable, Iterator

from irdump.errors import IrdumpError, NotAGraphError
from irdump.file_marks import index_path
from irdump.files import checkpoints, saved_model
from irdump.files.archives import archive_format
from irdump.files.locating import Located, in_folder, locate
from irdump.files.recognition import recognise
from irdump.files.suffixes import is_named_as_graph


def changed_models(changed: Iterable[str], deleted: Iterable[str]) -> list[str]:
    """One path for each model or lone graph. Unrelated files give none, and nor does a model that is gone."""
    changed = [os.path.normpath(path) for path in changed]
    kept = set(changed)
    folders: dict[str, None] = {}
    pairs: dict[Located, str] = {}
    others = []
    for path in dict.fromkeys([*changed, *map(os.path.normpath, deleted)]):
        if folder := _saved_model_around(path):
            folders[folder] = None
        elif found := list(_checkpoints_with_graphs(path)):
            for pair in found:
                pairs.setdefault(*pair)
        elif path in kept or _has_left_its_weights(path):
            others.append(path)
    covered = {located.graph for located in pairs}
    covered |= {os.path.normpath(os.path.join(folder, name)) for folder in folders for name in saved_model.MODEL_FILES}
    return [*folders, *pairs.values(), *(path for path in others if path not in covered and _may_be_a_model(path))]


def _saved_model_around(path: str) -> str | None:
    """The folder of the SavedModel that has this file beside its graph. The graph may be committed by itself."""
    file = pathlib.PurePath(path)
    for folder in file.parents:
        entry = file.relative_to(folder).parts[0]
        if entry in (*saved_model.SIDE_FILES, *saved_model.FOLDERS) and saved_model.model_file(str(folder)):
            return str(folder)
    return None


def _has_left_its_weights(deleted: str) -> bool:
    """Whether it was the graph of a SavedModel whose variables are still there."""
    folder, name = os.path.split(deleted)
    index = index_path(saved_model.checkpoint_prefix(folder))
    return name in saved_model.MODEL_FILES and os.path.isfile(index) and not saved_model.model_file(folder)


def _checkpoints_with_graphs(path: str) -> Iterator[tuple[Located, str]]:
    """Each pair of a graph and a checkpoint that the file is a part of, with a path that stands for the two."""
    names_a_model = path.endswith(".meta") or os.path.basename(path) == checkpoints.STATE_FILE
    for source in path if names_a_model else checkpoints.prefix_of_file(path), _latest_checkpoint_of(path):
        with contextlib.suppress(IrdumpError):  # No one checkpoint is meant.
            located = locate(source) if source else Located("")
            if located.graph and located.checkpoint:
                yield Located(os.path.normpath(located.graph), os.path.normpath(located.checkpoint)), source


def _latest_checkpoint_of(graph: str) -> str:
    """A training loop often writes its graph just once, so that the two do not share a name."""
    folder, name = os.path.split(graph)
    if name.endswith(".meta") or name == checkpoints.TRAINING_GRAPH:
        with contextlib.suppress(IrdumpError):
            latest = in_folder(folder or os.curdir)
            if latest and os.path.normpath(latest.graph) == graph:
                return latest.checkpoint
    return ""


def _may_be_a_model(path: str) -> bool:
    """A file that is named as a graph may be one whatever it holds, so that verifying it says what is wrong."""
    if os.path.basename(path) in (*saved_model.SIDE_FILES, saved_model.DEBUG_INFO_FILE):
        return False
    if is_named_as_graph(path) or os.path.isdir(path):
        return True
    in_folder_of_parts = set(pathlib.PurePath(path).parent.parts) & set(saved_model.FOLDERS)
    if in_folder_of_parts or checkpoints.prefix_of_file(path):  # Such as a web site's assets, or weights alone.
        return False
    try:
        return bool(archive_format(path) or recognise(path))
    except IrdumpError as error:
        return not isinstance(error, NotAGraphError)
