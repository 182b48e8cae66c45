"""Whether the paths that a loader gives a model, of its assets and its checkpoint, stay inside the model."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Iterator

from irdump.errors import quote
from irdump.files.folders import folder_entries
from irdump.ir.model import ASSETS_COLLECTION, Asset, Model
from irdump.summary.audit.findings import Finding, Source

_OPENED_FOLDERS = "assets", "variables"


def leaves_assets(filename: str) -> bool:
    """On any system. A Windows path has both kinds of slash, and drives."""
    path = pathlib.PureWindowsPath(filename)
    return bool(path.anchor) or os.pardir in path.parts or "\0" in filename


def stray_assets(model: Model) -> Iterator[Finding]:
    assets = [*model.asset_files, *(item for item in model.items(ASSETS_COLLECTION) if isinstance(item, Asset))]
    for name in filter(leaves_assets, dict.fromkeys(asset.filename for asset in assets)):
        yield Finding("read", "the name of an asset leads out of the assets folder", targets=(Source("asset", name),))


def stray_links(folder: str) -> Iterator[Finding]:
    """Of a SavedModel. A link may lead only to where links are looked for too. Raises FileAccessError."""
    real = os.path.realpath(folder)
    tops = [os.path.join(real, name) for name in _OPENED_FOLDERS]
    pending = list(tops)
    for path in pending:
        if os.path.islink(path):
            if not any(map(pathlib.Path(os.path.realpath(path)).is_relative_to, tops)):
                message = f"the link {quote(os.path.relpath(path, real))} leads out of the assets and the variables"
                yield Finding("read", message, targets=(Source("constant", os.readlink(path)),))
        elif os.path.isdir(path):
            pending += [entry.path for entry in folder_entries(path)]
