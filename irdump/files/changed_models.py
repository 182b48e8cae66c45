"""Finds the models that some changed or deleted files belong to."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Iterable

from irdump.errors import IrdumpError, NotAGraphError
from irdump.files import checkpoints, saved_model
from irdump.files.archives import archive_format
from irdump.files.locating import Located, locate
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
        elif pair := _checkpoint_with_graph(path):
            pairs.setdefault(*pair)
        elif path in kept:
            others.append(path)
    covered = {os.path.normpath(located.graph) for located in pairs}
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


def _checkpoint_with_graph(path: str) -> tuple[Located, str] | None:
    """If the file is a part of a checkpoint that has a graph: those two, and a path that stands for them."""
    names_a_model = path.endswith(".meta") or os.path.basename(path) == checkpoints.STATE_FILE
    source = path if names_a_model else checkpoints.prefix_of_file(path)
    try:
        located = locate(source) if source else Located("")
    except IrdumpError:  # No one checkpoint is meant.
        return None
    return (Located(located.graph, located.checkpoint), source) if located.graph and located.checkpoint else None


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
