"""Refuses an output that would replace an input, or a file of an input model, with another kind of thing."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from irdump.errors import IrdumpError, NotAGraphError, UsageError, printable
from irdump.files import saved_model
from irdump.files.archives import enclosing_archive
from irdump.files.checkpoints import STATE_FILE, checkpoint_files
from irdump.files.folders import graph_paths, is_plain_folder
from irdump.files.locating import Located, locate
from irdump.files.reading import STANDARD_INPUT, as_text, read_bytes
from irdump.files.recognition import recognise
from irdump.files.suffixes import has_graph_suffix

_FileId: TypeAlias = tuple[int, int]

_GRAPH_FILES = *saved_model.MODEL_FILES, saved_model.CHUNKED_FILE


def refuse_to_replace(
    inputs: Iterable[str], targets: Iterable[str], kind: str | None, found: Iterable[str] | None
) -> None:
    """Raises UsageError. With a `kind`, each target is a whole graph of that kind, and may replace such an input.

    `found` are the paths that are read in an input folder, or None for all.
    """
    # Resolved as the writer resolves them, for which `absent/../m.pb` is `m.pb`.
    resolved = {os.path.realpath(target): target for target in targets}
    existing = {_file_id(path): path for path in resolved if os.path.isfile(path)}
    named = {path for path in resolved if os.path.basename(path) == "saved_model.pb"}
    if not existing and not named:
        return

    def refusal(path: str, what: str) -> UsageError:
        return UsageError(printable(f"the output {resolved[path]} would replace {what}; name another file"))

    for given in inputs:
        is_folder = is_plain_folder(given)
        located = _located(given)
        for file in _checkpoint_files(located.checkpoint):
            if path := existing.get(_file_id(file)):
                raise refusal(path, f"{file}, which is part of an input model")
        for source in (found or graph_paths(given)) if is_folder else {given, located.graph}:
            graph_file = saved_model.model_file(source) or source
            path = existing.get(_file_id(graph_file))
            if path and not (kind and _kind(path) == kind) and not (is_folder and _is_report(path)):
                raise refusal(path, f"the input {graph_file} with another kind of file")
            for file in _files_beside(graph_file):
                if path := existing.get(_file_id(file)):
                    raise refusal(path, f"{file}, which is part of an input model")
            # TensorFlow reads saved_model.pb before saved_model.pbtxt.
            hiding = os.path.realpath(os.path.join(os.path.dirname(graph_file), "saved_model.pb"))
            if os.path.basename(graph_file) == "saved_model.pbtxt" and hiding in named:
                raise refusal(hiding, f"{graph_file} as the graph of its model")


def _located(given: str) -> Located:
    """An archive is one file, and is not unpacked for this. What cannot be located is left to the command to report."""
    try:
        archive = enclosing_archive(given)
        return Located(archive) if archive else locate(given)
    except IrdumpError:
        return Located(given)


def _checkpoint_files(prefix: str) -> list[str]:
    return [*checkpoint_files(prefix), os.path.join(os.path.dirname(prefix), STATE_FILE)] if prefix else []


def _file_id(path: str) -> _FileId | None:
    """The same for every name of a file."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _kind(path: str) -> str | None:
    try:
        return recognise(path).kind
    except IrdumpError:
        return None


def _is_report(path: str) -> bool:
    """Whether a file in a folder of inputs is text that no command reads, such as the report of an earlier run."""
    from irdump.dump.folder import INDEX_FILE

    name = os.path.basename(path)
    if name in (INDEX_FILE, STATE_FILE) or has_graph_suffix(name):
        return False
    try:
        recognise(path)
    except IrdumpError as error:
        return isinstance(error, NotAGraphError) and as_text(read_bytes(path), path) is not None
    return False


def _files_beside(graph_file: str) -> Iterator[str]:
    """The other files of the SavedModel or the checkpoint that this file is the graph of."""
    for path in {graph_file, os.path.realpath(graph_file)}:
        folder, name = os.path.split(path)
        if name in _GRAPH_FILES:
            yield from (
                os.path.join(folder, other) for other in (*_GRAPH_FILES, *saved_model.SIDE_FILES) if other != name
            )
            for subfolder in saved_model.FOLDERS:
                for parent, _, files in os.walk(os.path.join(folder, subfolder)):
                    yield from (os.path.join(parent, file) for file in files)
        elif name.endswith(".meta"):
            yield from _checkpoint_files(path.removesuffix(".meta"))
