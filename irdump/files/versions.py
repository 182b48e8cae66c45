"""TensorFlow Serving's layout: a folder of SavedModels, each named with its version number."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from irdump.errors import NotAGraphError, quote
from irdump.files import saved_model
from irdump.files.folders import folder_entries, graph_paths
from irdump.ir.diagnostics import Diagnostic

_VERSION_LIKE = re.compile(r"(?i)(?:v|ver|version)?[-_ ]?[0-9]+(?:\.[0-9]+)*")


def _is_version(folder: str) -> bool:
    name = os.path.basename(folder)
    return name.isascii() and name.isdigit()


def _number(version: str) -> int:
    return int(os.path.basename(version))


def highest_version(folders: Iterable[str]) -> str:
    """The one that Serving would load, or "" if none of them is a numbered SavedModel.

    Raises NotAGraphError if the highest version holds no model, since Serving does not fall back on a lower one.
    """
    versions = sorted(filter(_is_version, folders), key=_number, reverse=True)
    model = next(filter(saved_model.model_file, versions), "")
    if model and model != versions[0]:
        meant = next(filter(saved_model.model_file, graph_paths(versions[0])), model)
        cause = "this is the highest version, and it has no saved_model.pb"
        raise NotAGraphError(cause, file=versions[0], help=f"did you mean {meant}?")
    return model


def version_notes(root: str, paths: Iterable[str]) -> dict[str, list[Diagnostic]]:
    """For each SavedModel among the paths below `root` that looks meant for Serving, why it would not be served."""
    by_parent: dict[str, list[str]] = {}
    for model in filter(saved_model.model_file, paths):
        by_parent.setdefault(os.path.dirname(model), []).append(model)
    notes: dict[str, list[Diagnostic]] = {}
    for parent, models in by_parent.items():
        for model, cause, advice in _unserved(parent, models, is_root=os.path.relpath(parent, root) == os.curdir):
            notes.setdefault(model, []).append(Diagnostic("version-folder", cause, severity="note", help=advice))
    return notes


def _unserved(parent: str, models: list[str], *, is_root: bool) -> Iterator[tuple[str, str, str]]:
    """Of the models in one folder: each that Serving would pass over, the cause, and the next step."""
    versions = list(filter(_is_version, models))
    # The folder that the user named may itself have a number for a name, and hold the versions.
    if _is_version(parent) and len(models) == 1 and not (is_root and versions):
        cause = f"Serving will not see this model, which is one folder too deep in version {_name(parent)}"
        yield models[0], cause, f"move what is in {_name(models[0])} up into {_name(parent)}"
        return
    for model in models:
        is_meant = versions or _VERSION_LIKE.fullmatch(os.path.basename(model))
        if is_meant and not _is_version(model) and not os.path.islink(model):
            cause = f"Serving will not see the folder {_name(model)}, since its name is not a number"
            yield model, cause, "name it with digits alone, such as 1"
    if versions:
        folders = (entry.path for entry in folder_entries(parent) if os.path.isdir(entry.path))
        highest, last = max(filter(_is_version, folders), key=_number), max(versions, key=_number)
        if _number(highest) > _number(last):
            cause = f"Serving will try version {_name(highest)}, which has no saved_model.pb, and not this one"
            yield last, cause, f"put a model in {_name(highest)}, or remove that folder"


def _name(folder: str) -> str:
    return quote(os.path.basename(folder))
