"""Writes a copy of a SavedModel with another graph in it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection

from irdump.errors import FileAccessError, UsageError, printable
from irdump.files import saved_model
from irdump.files.graph_replacement import with_graph_replaced
from irdump.files.recognition import recognise
from irdump.files.saving import as_text_proto
from irdump.files.writing import temporary_path, write_file
from irdump.ir import Module


def write_into_saved_model(
    module: Module, source: str, target: str, *, tags: Collection[str] | None = None, strip_default_attrs: bool = False
) -> None:
    """Copy the SavedModel at `source` to the new folder `target`, with a well-formed module as its graph."""
    file = saved_model.model_file(source) or source
    if os.path.isdir(file) or (content := recognise(file)).kind != "SavedModel":
        raise UsageError(f"{printable(source)} is not a SavedModel")
    folder, target = os.path.dirname(os.path.abspath(file)), os.path.abspath(target)
    if os.path.lexists(target) and (not os.path.isdir(target) or os.listdir(target)):
        raise UsageError(f"{printable(target)} exists already; name a new or empty folder")
    if os.path.realpath(target).startswith(os.path.join(os.path.realpath(folder), "")):
        raise UsageError(f"{printable(target)} is inside the SavedModel that it would be a copy of")

    data = with_graph_replaced(content, module, tags=tags, strip_default_attrs=strip_default_attrs)

    # The fingerprint is a hash of the old graph, and TensorFlow loads a model without one.
    replaced = {os.path.basename(file), "saved_model.pb", "saved_model.pbtxt", "fingerprint.pb"}
    partial = temporary_path(target)
    try:
        shutil.copytree(
            folder,
            partial,
            ignore=lambda parent, _: replaced if parent == folder else (),
            copy_function=shutil.copyfile,
        )
        os.chmod(partial, os.stat(partial).st_mode | 0o700)
        name = "saved_model.pbtxt" if content.is_text else "saved_model.pb"
        write_file(os.path.join(partial, name), [as_text_proto("SavedModel", data) if content.is_text else data])
        os.replace(partial, target)
    except OSError as error:
        raise FileAccessError.of("write", target, error) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
