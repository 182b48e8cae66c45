"""Writes a copy of a SavedModel with another graph in it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection

from irdump.errors import FileAccessError, UsageError, printable
from irdump.files.folders import folder_entries
from irdump.files.graph_replacement import with_graph_replaced
from irdump.files.locating import in_folder, locate
from irdump.files.not_graphs import refuse_chunked
from irdump.files.recognition import recognise
from irdump.files.saving import as_text_proto
from irdump.files.writing import mode_of, writing_folder
from irdump.ir import Module


def write_into_saved_model(
    module: Module, source: str, target: str, *, tags: Collection[str] | None = None, strip_default_attrs: bool = False
) -> list[str]:
    """Copy the SavedModel at `source` to the new folder `target`, with a well-formed module as its graph.

    Returns the warnings that the user must see.
    """
    is_bare_folder = os.path.isdir(source) and not in_folder(source)
    file = "" if is_bare_folder else locate(source).graph
    refuse_chunked(file)
    if not file or (content := recognise(file)).kind != "SavedModel":
        raise UsageError(f"{printable(source)} is not a SavedModel")
    folder, target = os.path.dirname(file) or os.curdir, os.path.abspath(target)
    if os.path.lexists(target) and (not os.path.isdir(target) or folder_entries(target)):
        raise UsageError(f"{printable(target)} exists already; name a new or empty folder")
    if os.path.realpath(target).startswith(os.path.join(os.path.realpath(folder), "")):
        raise UsageError(f"{printable(target)} is inside the SavedModel that it would be a copy of")

    data, warnings = with_graph_replaced(content, module, tags=tags, strip_default_attrs=strip_default_attrs)

    # The fingerprint is a hash of the old graph, and TensorFlow loads a model without one.
    replaced = {os.path.basename(file), "saved_model.pb", "saved_model.pbtxt", "fingerprint.pb"}
    name = "saved_model.pbtxt" if content.is_text else "saved_model.pb"
    try:
        with writing_folder(target, _folder_mode(folder), last=name) as partial:
            _copy_entries(folder, partial, leave_out=replaced)
            with open(os.path.join(partial, name), "xb") as stream:
                stream.write(as_text_proto("SavedModel", data) if content.is_text else data)
            shutil.copymode(file, stream.name)
    except OSError as error:
        raise FileAccessError.of("write", target, error) from None
    return warnings


def _folder_mode(original: str) -> int:
    """The owner may change the copy of a read-only folder, or else it could be neither moved nor removed."""
    return mode_of(original) | 0o700


def _copy_entries(source: str, target: str, leave_out: Collection[str] = ()) -> None:
    """Copy with modes. shutil.copytree would go on past a failure, and make read-only folders."""
    for entry in folder_entries(source):
        if entry.name in leave_out:
            continue
        copy = os.path.join(target, entry.name)
        try:
            if entry.is_dir():
                os.mkdir(copy)
                os.chmod(copy, _folder_mode(entry.path))
                _copy_entries(entry.path, copy)
            else:
                shutil.copy(entry.path, copy)
        except OSError as error:
            raise FileAccessError.of("copy", entry.path, error) from None
