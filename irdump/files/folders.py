"""Finds the inputs in a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator

from irdump.files import saved_model


def is_plain_folder(path: str) -> bool:
    """Whether this is a folder of inputs, and not one SavedModel."""
    return os.path.isdir(path) and not saved_model.model_file(path)


def graph_paths(folder: str) -> Iterator[str]:
    """The files below a folder in the order of their names, with each SavedModel as one path and no hidden ones."""
    for parent, folders, files in os.walk(folder):
        if saved_model.model_file(parent):
            folders.clear()
            yield parent
        else:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            paths = (os.path.join(parent, name) for name in sorted(files) if not name.startswith("."))
            yield from filter(os.path.isfile, paths)
