"""How TensorFlow's own loader would set a model up: from which checkpoint, with which init op and assets."""

from __future__ import annotations

import os
from collections.abc import Mapping

import attrs

from irdump.errors import InputError
from irdump.ir import Module
from irdump.ir.model import ASSETS_COLLECTION, Saver, Unreadable


@attrs.frozen
class Loader:
    """How TensorFlow's own loader would set a model up."""

    checkpoint: str = ""
    """The prefix of its files, or "" if they are not there."""
    restore_op: str = ""
    filename_tensor: str = ""
    init_op: str = ""
    assets: Mapping[str, str] = attrs.Factory(dict)
    """The path to feed to each tensor."""


def loader_of(module: Module) -> Loader | None:
    """For a SavedModel or a MetaGraphDef that is in a file, and so may have a checkpoint beside it."""
    model, origin = module.model, module.origin
    if model is None or not origin.checkpoint:
        return None
    if any(isinstance(item, Unreadable) for item in model.items(ASSETS_COLLECTION)):
        raise InputError("the model's list of assets is damaged", file=origin.file)
    saver = model.saver or Saver("", "", "")
    return Loader(
        origin.checkpoint if os.path.isfile(f"{origin.checkpoint}.index") else "",
        saver.restore_op,
        saver.filename_tensor,
        model.init_op,
        {asset.tensor: os.path.join(origin.assets, asset.filename) for asset in model.assets},
    )
