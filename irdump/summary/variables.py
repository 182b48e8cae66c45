"""The variables of a model: where they are, what they are called, and their values as a mapping."""

from __future__ import annotations

import fnmatch
import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from irdump.errors import UsageError, quote
from irdump.files.archives import as_shown, naming_archives
from irdump.files.checkpoints import is_checkpoint
from irdump.files.loading import Path, load_located
from irdump.files.locating import Located, locate
from irdump.ir import Module
from irdump.ir.diagnostics import did_you_mean
from irdump.model.checkpoint.bundle import OBJECT_GRAPH_KEY, Checkpoint, CheckpointError, StoredTensor
from irdump.tfg import dialect

if TYPE_CHECKING:
    from irdump.ir.arrays import Array


@naming_archives()
def variables(model: Path | Module) -> Mapping[str, Array]:
    """The variables of a model or a checkpoint, by name. Each is read, and checked, every time that it is looked up.

    A checkpoint key is accepted too, and stands in for a name that several variables share.
    Raises InputError if there is no checkpoint or it is damaged, and FileAccessError.
    """
    checkpoint = checkpoint_of(model if isinstance(model, Module) else locate(os.fspath(model)))
    _ = checkpoint.objects  # Names would be silently missing if this were damaged.
    return _Variables(checkpoint)


def checkpoint_of(model: Located | Module) -> Checkpoint:
    """The graph is read only where it has to explain why there is no checkpoint."""
    if isinstance(model, Located):
        if not model.graph or (model.checkpoint and is_checkpoint(model.checkpoint)):
            return Checkpoint(model.checkpoint)
        model = load_located(model)
    prefix, file = model.origin.checkpoint, model.origin.file
    has_variables = any(op.op_type in dialect.VARIABLE_OPS for body in model.bodies() for op in body.walk())
    if prefix and (has_variables or is_checkpoint(prefix)):
        return Checkpoint(prefix)
    if has_variables:
        cause = "this graph has variables, but their values are in a checkpoint, and there is none beside it"
        raise CheckpointError(cause, file=file, help="name the SavedModel's folder, or the checkpoint")
    cause = "this graph has no variables and no checkpoint; a frozen graph has its weights in Const nodes"
    advice = f"irdump info {shlex.quote(file or 'FILE')} lists the largest, and irdump dump prints them all"
    raise CheckpointError(cause, file=file, help=advice)


def labelled(checkpoint: Checkpoint) -> dict[str, StoredTensor]:
    """Every tensor but the object graph: under its name if that tells it from all others, or else under its key."""
    tensors = [tensor for key, tensor in checkpoint.tensors.items() if key != OBJECT_GRAPH_KEY]
    uses = Counter(text for tensor in tensors for text in {tensor.name, tensor.key})
    return {tensor.name if uses[tensor.name] == 1 else tensor.key: tensor for tensor in tensors}


def matching(tensors: Mapping[str, StoredTensor], patterns: Sequence[str]) -> dict[str, StoredTensor]:
    """Those whose name or key fits one of the shell patterns, if any are given. Each pattern must fit something."""
    keys = {tensor.key for pattern in patterns for tensor in _fitting(tensors, pattern)}
    return {label: tensor for label, tensor in tensors.items() if tensor.key in keys or not patterns}


def _fitting(tensors: Mapping[str, StoredTensor], pattern: str) -> list[StoredTensor]:
    # What is spelled out is no pattern, whatever brackets it has.
    found = [tensor for tensor in tensors.values() if tensor.key == pattern]
    found = found or [tensor for tensor in tensors.values() if tensor.name == pattern]
    found = found or [
        tensor
        for tensor in tensors.values()
        if fnmatch.fnmatchcase(tensor.name, pattern) or fnmatch.fnmatchcase(tensor.key, pattern)
    ]
    if found:
        return found
    texts = [text for tensor in tensors.values() for text in (tensor.name, tensor.key)]
    is_part = any(pattern in text for text in texts)
    hint = f"did you mean {quote(f'*{pattern}*')}?" if is_part else did_you_mean(pattern, texts)
    raise UsageError(f"no variable's name or key matches {quote(pattern)}" + (f"; {hint}" if hint else ""))


class _Variables(Mapping[str, "Array"]):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._labelled = labelled(checkpoint)
        self._tensors = self._labelled | {tensor.key: tensor for tensor in self._labelled.values()}

    @naming_archives()
    def __getitem__(self, name: str) -> Array:
        if name in self._tensors:
            return self._checkpoint.read(self._tensors[name].key)
        error = KeyError(name)
        if keys := [tensor.key for tensor in self._labelled.values() if tensor.name == name]:
            error.add_note(f"{len(keys):,} variables have this name; use a key, such as {quote(keys[0])}")
        raise error

    def __contains__(self, name: object) -> bool:
        return name in self._tensors

    def __iter__(self) -> Iterator[str]:
        return iter(self._labelled)

    def __len__(self) -> int:
        return len(self._labelled)

    def __repr__(self) -> str:
        return f"<variables of {as_shown(self._checkpoint.prefix)!r}: {len(self):,}>"
