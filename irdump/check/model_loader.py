"""How TensorFlow's own loader would set a model up: from which checkpoint, with which init op and assets."""

from __future__ import annotations

import os
from collections.abc import Mapping

import attrs

from irdump.analysis.references import dangling
from irdump.check.sessions import RunError
from irdump.errors import InputError, quote
from irdump.file_marks import index_path
from irdump.ir import Module
from irdump.ir.model import ASSETS_COLLECTION, INIT_SIGNATURE, Model, Saver, Unreadable


@attrs.frozen(kw_only=True)
class LoadRecipe:
    """What a loader needs to set one model up."""

    is_saved_model: bool = False
    """Whether it is shipped with all that it needs. A meta graph is often kept apart from its checkpoint."""
    checkpoint: str = ""
    """The prefix of its files."""
    has_checkpoint: bool = False
    saver: Saver | None = None
    init_op: str = ""
    assets: Mapping[str, str] = attrs.Factory(dict)
    """The path to feed to each tensor."""


def recipe_of(module: Module) -> LoadRecipe | None:
    """None for a bare graph. A model that is a graph alone has no checkpoint, but may have its assets beside it."""
    model, origin = module.model, module.origin
    if model is None:
        return None
    if any(isinstance(item, Unreadable) for item in model.items(ASSETS_COLLECTION)):
        raise InputError("the model's list of assets is damaged", file=origin.file)
    assets = origin.assets or os.path.join(os.path.dirname(origin.checkpoint or origin.file), "assets")
    recipe = LoadRecipe(
        is_saved_model=origin.is_whole_saved_model,
        checkpoint=origin.checkpoint,
        has_checkpoint=os.path.isfile(index_path(origin.checkpoint)),
        saver=model.saver,
        init_op=model.init_op,
        assets={asset.tensor: os.path.join(assets, asset.filename) for asset in model.assets},
    )
    _refuse_dangling(module, model, recipe)
    return recipe


def _refuse_dangling(module: Module, model: Model, recipe: LoadRecipe) -> None:
    """A run may succeed without a name that some loader needs, and "agree" would then mislead."""
    for lost in dangling(model, module):
        name, holder = lost.reference.name, lost.reference.holder
        if holder.kind == "signature" and holder.key != INIT_SIGNATURE:
            continue  # Only a request fails on it.
        if recipe.is_saved_model or (recipe.has_checkpoint and holder.kind == "saver"):
            cause = f"the model cannot be loaded: its {holder} names {quote(name)}, which the graph does not give it"
            raise RunError(cause, file=module.origin.file, help="irdump verify lists all that the model has lost")
