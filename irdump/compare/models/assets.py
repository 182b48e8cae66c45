"""Compares the asset files of two SavedModels by their contents."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator

from irdump.compare.differences.changes import Detail, Diff, ModelChange
from irdump.compare.differences.wording import shared_length
from irdump.errors import FileAccessError, counted
from irdump.files.folders import folder_entries
from irdump.ir import Module

_BLOCK = 1 << 20
EXTRA_FOLDER = "assets.extra"
"""The folder beside the assets that only Serving reads, such as for requests to warm up with."""


def _files_in(folder: str) -> Iterator[str]:
    """Links to folders are followed, unless they lead back to a folder on the way to them."""
    pending: list[tuple[str, frozenset[str]]] = [(folder, frozenset())] if os.path.isdir(folder) else []
    while pending:
        parent, above = pending.pop()
        if (real := os.path.realpath(parent)) in above:
            continue
        for entry in folder_entries(parent):
            if os.path.isdir(entry.path):
                pending.append((entry.path, above | {real}))
            else:
                yield os.path.relpath(entry.path, folder)


def asset_names(module: Module, *, unlisted: bool) -> list[str]:
    """The paths from the assets folder of the files that the model lists, and with `unlisted` of all that are there."""
    names = {os.path.normpath(asset.filename) for asset in module.model.assets} if module.model else set()
    if unlisted and (folder := module.origin.assets):
        names.update(_files_in(folder))
        extra = _files_in(os.path.join(os.path.dirname(folder), EXTRA_FOLDER))
        names.update(os.path.join(os.pardir, EXTRA_FOLDER, name) for name in extra)
    return sorted(names)


def _size(path: str) -> str:
    """Of a regular file, since reading another kind may never end."""
    if not os.path.isfile(path):
        raise OSError(errno.EINVAL, "it is not a regular file" if os.path.exists(path) else "it is missing", path)
    return counted(os.path.getsize(path), "byte")


def content_detail(old: str, new: str) -> Detail | None:
    """Where two files start to differ, if they do. Raises OSError."""
    old_size, new_size = _size(old), _size(new)
    offset, line, is_text = 0, 1, True
    with open(old, "rb") as old_file, open(new, "rb") as new_file:
        while (before := old_file.read(_BLOCK)) == (after := new_file.read(_BLOCK)):
            if not before:
                return None
            offset, line, is_text = offset + len(before), line + before.count(b"\n"), is_text and b"\0" not in before
    shared = shared_length(before, after)
    line += before.count(b"\n", 0, shared)
    where = f"line {line:,}" if is_text and b"\0" not in before + after else f"byte {offset + shared:,}"
    return Detail("field", old_size, new_size, f"differs from {where} on")


def _paths(module: Module, unlisted: bool) -> dict[str, str]:
    """By the names to show."""
    extra = os.path.join(os.pardir, EXTRA_FOLDER)
    return {
        name.replace(extra, EXTRA_FOLDER, 1): os.path.normpath(os.path.join(module.origin.assets, name))
        for name in asset_names(module, unlisted=unlisted)
    }


def compare_assets(old: Module, new: Module, *, unlisted: bool) -> Diff:
    """Files are paired by name. With `unlisted`, those that the models do not name count too."""
    before, after = _paths(old, unlisted), _paths(new, unlisted)
    changes, unreadable = [], []
    for name in sorted({*before, *after}):
        if name not in before or name not in after:
            changes.append(ModelChange("added" if name in after else "removed", "asset", name))
            continue
        try:
            if detail := content_detail(before[name], after[name]):
                changes.append(ModelChange("changed", "asset", name, (detail,)))
        except OSError as error:
            unreadable.append(str(FileAccessError.of("read the asset", error.filename or name, error)))
    return Diff(model_changes=tuple(changes), unreadable=tuple(unreadable))
