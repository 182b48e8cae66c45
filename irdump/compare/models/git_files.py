"""Compares two versions of one of a model's files. Git hands them over alone, with nothing of the model beside them."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from irdump.compare.differences.changes import Diff, ModelChange, Part
from irdump.compare.models.assets import EXTRA_FOLDER, content_detail
from irdump.compare.models.comparison import diff_files, open_model
from irdump.errors import FileAccessError, InputError
from irdump.file_marks import INDEX_SUFFIX
from irdump.files import checkpoints
from irdump.files.archives import is_unpacked
from irdump.ir import Module


class Version(NamedTuple):
    """One side of what git asks for."""

    path: str | None
    """Where to read it. None if the file was added or deleted."""
    name: str
    """In the repository, behind `a/` or `b/`."""


def versions_from(arguments: Sequence[str]) -> tuple[Version, Version]:
    """Git passes: path, then file, hash and mode for each side, then after a rename the new path and a message."""
    old, new = (None if path in ("/dev/null", os.devnull) else path for path in (arguments[1], arguments[4]))
    return Version(old, f"a/{arguments[0]}"), Version(new, f"b/{arguments[7 if len(arguments) > 7 else 0]}")


def diff_versions(
    old: Version, new: Version, load: Callable[[str], Module], ignore: Collection[str], signature: str | None
) -> Diff | None:
    """None for a file to pass over. Raises InputError, with the file's name in the repository."""
    folder, name = posixpath.split(new.name)
    if name == "fingerprint.pb":  # Hashes of the other files.
        return None
    if checkpoints.prefix_of(name):
        if "weights" in ignore:
            return None
        return _of_bytes(old, new, "file") if checkpoints.is_shard(name) else _of_indexes(old, new)
    if posixpath.basename(folder) in ("assets", EXTRA_FOLDER) and not name.endswith((".pb", ".pbtxt")):
        return None if "assets" in ignore else _of_bytes(old, new, "asset")
    if name in ("keras_metadata.pb", checkpoints.STATE_FILE):
        return _of_bytes(old, new, "file")
    modules = _opened(old, load), _opened(new, load)
    return diff_files(*modules, ignore, signature if all(side.model for side in modules) else None)


def _opened(version: Version, load: Callable[[str], Module]) -> Module:
    """Without the files beside it, which only a version in the working tree has. An archive is whole."""
    try:
        module = open_model(version.path, load) if version.path else Module()
    except InputError as error:
        error.file = version.name
        raise
    if not is_unpacked(module.origin.checkpoint):
        module.origin.checkpoint = module.origin.assets = ""
    return module


def _of_bytes(old: Version, new: Version, part: Part) -> Diff:
    name = posixpath.basename(new.name)
    if not (old.path and new.path):
        return Diff(model_changes=(ModelChange("added" if new.path else "removed", part, name),))
    try:
        detail = content_detail(old.path, new.path)
    except OSError as error:
        raise FileAccessError.of("read", error.filename, error) from None
    return Diff(model_changes=(ModelChange("changed", part, name, (detail,)),) if detail else ())


def _of_indexes(old: Version, new: Version) -> Diff:
    from irdump.compare.models.weights import compare_indexes

    prefixes = [version.path and version.path.removesuffix(INDEX_SUFFIX) for version in (old, new)]
    try:
        return compare_indexes(*prefixes)
    except InputError as error:
        error.file = old.name if error.file == old.path else new.name
        raise
