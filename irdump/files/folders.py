"""Finds the inputs in a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator

from irdump.errors import FileAccessError
from irdump.files import saved_model
from irdump.files.checkpoints import is_nameless


def folder_entries(folder: str) -> list[os.DirEntry[str]]:
    """In the order of their names. Raises FileAccessError."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        raise FileAccessError.of("open the folder", folder, error) from None


def visible_entries(folder: str) -> list[os.DirEntry[str]]:
    """Without the hidden ones. Files named just `.index`, `.meta` and so on are kept if there are several."""
    entries = folder_entries(folder)
    nameless = {entry.name for entry in entries if is_nameless(entry.name) and os.path.isfile(entry.path)}
    kept = nameless if len(nameless) > 1 else set()
    return [entry for entry in entries if not entry.name.startswith(".") or entry.name in kept]


def is_plain_folder(path: str) -> bool:
    """Whether this is a folder of inputs that can be listed, and not one SavedModel."""
    try:
        with os.scandir(path):
            return not saved_model.model_file(path)
    except OSError:
        return False


def graph_paths(folder: str) -> Iterator[str]:
    """The files below a folder in the order of their names, with each SavedModel as one path and no hidden ones.

    A dangling link, a link to a folder and a subfolder that cannot be listed are paths too, so that loading them says
    what they are. Raises FileAccessError if `folder` itself cannot be listed.
    """
    pending = [folder]
    while pending:
        parent = pending.pop()
        if saved_model.model_file(parent) or (parent != folder and not is_plain_folder(parent)):
            yield parent
            continue
        subfolders = []
        for entry in visible_entries(parent):
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(entry.path)
            elif not _is_special(entry.path):
                yield entry.path
        pending += reversed(subfolders)


def _is_special(path: str) -> bool:
    """A pipe, a socket or a device, which reading might never finish."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
