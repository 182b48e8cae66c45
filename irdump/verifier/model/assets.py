"""Each asset that a model opens is there."""

from __future__ import annotations

import os
from collections.abc import Iterator

from irdump.analysis.opened_files import constant_paths, openers
from irdump.errors import quote
from irdump.file_marks import FETCH_FROM_LFS, LFS_POINTER_START
from irdump.ir import Diagnostic, Module, Operation, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.model import Model
from irdump.verifier.model.entry_points import EntryPoints


def check_assets(module: Module, model: Model, entry_points: EntryPoints) -> Iterator[Diagnostic]:
    """A loader only feeds the path, so an asset that nothing opens may be missing."""
    folder = module.origin.assets
    missing = [asset for asset in model.assets if not os.path.exists(os.path.join(folder, asset.filename))]
    yield from _lfs_pointers(folder, model)
    runs = filter(None, [entry_points.restore, entry_points.init, entry_points.signatures])
    running = set().union(*(one.operations for one in runs))
    fed = {entry_points.tensor(asset.tensor) for asset in model.assets}
    constants = constant_paths(module, entry_points.calls, running)
    yield from (_outside_file(op, path) for op, path in constants if path not in fed)
    if not missing:
        return
    paths = {asset: entry_points.tensor(asset.tensor) for asset in missing}
    opened = openers(module, entry_points.calls, filter(None, paths.values()), running)
    present = [name for _, _, names in os.walk(folder) for name in names]
    for asset, path in paths.items():
        message = f"the asset {quote(asset.filename)} is not in the model's assets folder"
        advice = did_you_mean(asset.filename, present) or "copy the model again, with its assets folder"
        if path in opened:
            notes = (f"{opened[path].label} ({opened[path].op_type}) opens it",)
            yield Diagnostic("missing-asset", message, notes=notes, help=advice)
        else:
            yield Diagnostic("missing-asset", f"{message}, but nothing opens it", severity="note", help=advice)


def _outside_file(opener: Operation, path: Value) -> Diagnostic:
    message = f"{opener.label} opens a file that is not an asset, so it must be at that path wherever the model runs"
    advice = "wrap the path in tf.saved_model.Asset, so that the file is copied into the model"
    return Diagnostic("missing-asset", message, path.op, severity="note", help=advice)


def _lfs_pointers(folder: str, model: Model) -> Iterator[Diagnostic]:
    """A table takes the three lines of one for its words, so the model runs, and gives wrong results."""
    for name in dict.fromkeys(asset.filename for asset in model.assets):
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                if file.read(len(LFS_POINTER_START)) == LFS_POINTER_START:
                    message = f"the asset {quote(name)} is a Git LFS pointer, not the file itself"
                    yield Diagnostic("missing-asset", message, severity="note", help=FETCH_FROM_LFS)
