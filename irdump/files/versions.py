"""TensorFlow Serving's layout: a folder of SavedModels, each named with its version number."""

from __future__ import annotations

import os
from collections.abc import Iterable

from irdump.errors import NotAGraphError
from irdump.files import saved_model
from irdump.files.folders import graph_paths


def is_version(folder: str) -> bool:
    name = os.path.basename(folder)
    return name.isascii() and name.isdigit()


def highest_version(folders: Iterable[str]) -> str:
    """The one that Serving would load, or "" if none of them is a numbered SavedModel.

    Raises NotAGraphError if it is the highest that holds no model, since Serving does not fall back on another.
    """
    versions = sorted(filter(is_version, folders), key=lambda folder: int(os.path.basename(folder)), reverse=True)
    model = next(filter(saved_model.model_file, versions), "")
    if model and model != versions[0]:
        meant = next(filter(saved_model.model_file, graph_paths(versions[0])), model)
        cause = "this is the highest version, and it has no saved_model.pb"
        raise NotAGraphError(cause, file=versions[0], help=f"did you mean {meant}?")
    return model
