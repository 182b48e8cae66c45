"""Sums up the files that go with a graph: its checkpoint and its assets. No weights are read."""

from __future__ import annotations

import math
import os

import attrs

from irdump.files.checkpoints import checkpoint_files, is_checkpoint, is_shard
from irdump.files.reading import display_name
from irdump.ir import Module


@attrs.frozen
class CheckpointContents:
    """Without the object graph."""

    tensors: int
    elements: int
    byte_count: int
    shards: int
    """Those that are there."""


@attrs.frozen
class CheckpointSummary:
    prefix: str
    contents: CheckpointContents | None
    """None if the index cannot be read."""
    faults: tuple[str, ...]
    """What shows without checksums."""


@attrs.frozen
class AssetSummary:
    name: str
    is_missing: bool | None
    """None for a graph alone, whose assets are not looked for."""
    byte_count: int | None = None
    """Of one that is a file."""


def checkpoint_summary(module: Module) -> CheckpointSummary | None:
    """None for a graph alone, and for a model that has no checkpoint and restores nothing."""
    prefix, model = module.origin.checkpoint, module.model
    if not prefix or not (is_checkpoint(prefix) or (model and model.saver and model.saver.restore_op)):
        return None
    from irdump.model.checkpoint.bundle import OBJECT_GRAPH_KEY, Checkpoint, CheckpointError

    try:
        checkpoint = Checkpoint(prefix)
    except CheckpointError as error:
        return CheckpointSummary(display_name(prefix), None, (error.cause,))
    tensors = [tensor for key, tensor in checkpoint.tensors.items() if key != OBJECT_GRAPH_KEY]
    contents = CheckpointContents(
        len(tensors),
        sum(math.prod(tensor.shape) for tensor in tensors),
        sum(tensor.byte_count for tensor in tensors),
        sum(map(is_shard, checkpoint_files(prefix))),
    )
    damage = checkpoint.inspect(checkpoint.tensors, checksums=False).damage
    return CheckpointSummary(display_name(prefix), contents, tuple(each.cause for each in damage))


def asset_summaries(module: Module) -> list[AssetSummary]:
    """Those that the model names, the missing ones first."""
    names = dict.fromkeys(asset.filename for asset in module.model.assets) if module.model else {}
    return sorted((_asset(name, module.origin.assets) for name in names), key=lambda asset: not asset.is_missing)


def _asset(name: str, folder: str) -> AssetSummary:
    if not folder:
        return AssetSummary(name, None)
    path = f"{folder}{os.sep}{name}"  # As TensorFlow joins them, even if the name starts with a slash.
    return AssetSummary(name, not os.path.exists(path), os.path.getsize(path) if os.path.isfile(path) else None)
