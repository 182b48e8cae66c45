"""Each asset that a model opens is there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from irdump.analysis.opened_files import CertainFlow, constant_paths, openers
from irdump.errors import quote
from irdump.file_marks import FETCH_FROM_LFS, LFS_POINTER_START
from irdump.ir import Diagnostic, Module, Operation, Tensor, Value
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.model import ASSETS_COLLECTION, Model
from irdump.ir.types import STRING
from irdump.verifier.model.entry_points import EntryPoints
from irdump.verifier.model.vocabularies import check_vocabularies

_COPY_AGAIN = "copy the model again, with its assets folder"
_needs_a_line = re.compile("InitializeTableFromTextFile").match
_needs_a_file = re.compile("InitializeTableFromTextFile|ReadFile").match


def check_assets(
    module: Module, model: Model, entry_points: EntryPoints, *, reads_contents: bool
) -> Iterator[Diagnostic]:
    """A loader only feeds the path, so an asset that nothing opens may be missing."""
    folder = module.origin.assets
    missing = [asset for asset in model.assets if not os.path.exists(os.path.join(folder, asset.filename))]
    yield from _lfs_pointers(folder, model)
    runs = filter(None, [entry_points.restore, entry_points.init, entry_points.signatures])
    running = set().union(*(one.operations for one in runs))
    fed = {entry_points.tensor(asset.tensor) for asset in model.assets}
    constants = constant_paths(module, entry_points.calls, running)
    yield from (_outside_file(folder, model, op, path) for op, path in constants if path not in fed)
    if not model.assets:
        return
    flow = CertainFlow(module, entry_points.calls, running)
    yield from _unusable_assets(folder, model, entry_points, flow)
    if reads_contents:
        yield from check_vocabularies(folder, model, entry_points, flow)
    if not missing:
        return
    paths = {asset: entry_points.tensor(asset.tensor) for asset in missing}
    opened = openers(module, entry_points.calls, filter(None, paths.values()), running)
    present = [name for _, _, names in os.walk(folder) for name in names]
    for asset, path in paths.items():
        message = f"the asset {quote(asset.filename)} is not in the model's assets folder"
        advice = did_you_mean(asset.filename, present) or _COPY_AGAIN
        if path in opened:
            notes = (f"{opened[path].label} ({opened[path].op_type}) opens it",)
            yield Diagnostic("missing-asset", message, notes=notes, help=advice)
        else:
            yield Diagnostic("missing-asset", f"{message}, but nothing opens it", severity="note", help=advice)


def _unusable_assets(folder: str, model: Model, entry_points: EntryPoints, flow: CertainFlow) -> Iterator[Diagnostic]:
    """An asset may be a folder or be empty, but not if its own path goes to an op that cannot read such a one."""
    doubtful = {}
    for asset in model.assets:
        file, path = os.path.join(folder, asset.filename), entry_points.tensor(asset.tensor)
        if path and os.path.isdir(file):
            doubtful[path] = asset.filename, "a folder", _needs_a_file
        elif path and os.path.isfile(file) and not os.path.getsize(file):
            doubtful[path] = asset.filename, "empty", _needs_a_line
    for path, (name, what, is_refused_by) in doubtful.items():
        if opener := next((op for op in flow.openers(path) if is_refused_by(op.op_type)), None):
            message = f"the asset {quote(name)} is {what}, which {opener.label} cannot read"
            yield Diagnostic("missing-asset", message, help=_COPY_AGAIN)


def _outside_file(folder: str, model: Model, opener: Operation, path: Value) -> Diagnostic:
    """It may be there on the machine that serves the model. But if the model holds a copy, that one was meant."""
    tensor = path.op.attributes.get("value")
    if isinstance(tensor, Tensor) and tensor.dtype is STRING and tensor.count == 1 and not tensor.is_elided:
        (file,) = map(os.fsdecode, tensor.values())
        name = os.path.basename(file)
        is_unlisted = os.path.isfile(os.path.join(folder, name)) and all(one.filename != name for one in model.assets)
        if is_unlisted and "://" not in file and not os.path.exists(file):
            return Diagnostic(
                "missing-asset",
                f"{opener.label} opens {quote(file)}, which is not there, and not the model's own {quote(name)}",
                path.op,
                notes=("the assets folder holds that file, but the model does not list it as an asset",),
                help=f"export the model with its assets_collection, and keep {quote(ASSETS_COLLECTION)} in a rewrite",
            )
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
