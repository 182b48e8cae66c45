"""Reads a checkpoint for a graph that has no saver to restore it with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from irdump.analysis.storage import storage_of
from irdump.check.sessions import RunError
from irdump.errors import printable, quote
from irdump.ir import Operation, Shape
from irdump.ir.arrays import Array
from irdump.ir.dims import compatible, known_dims, shape_text
from irdump.model.checkpoint.bundle import Checkpoint


def stored_variables(prefix: str, variables: Sequence[Operation], file: str) -> dict[str, Array]:
    """By their nodes' names. Each is found under its key, or under a variable's name that no other has."""
    checkpoint = Checkpoint(prefix)
    counts = Counter(tensor.name for tensor in checkpoint.tensors.values())
    tensors = {one.name: one for one in checkpoint.tensors.values() if counts[one.name] == 1} | {**checkpoint.tensors}
    values = {}
    for op in variables:
        stored = tensors.get(op.name) or tensors.get(storage_of(op).name)
        if stored is None:
            cause = f"the variable {op.label} is not in {printable(prefix)}, or not alone under that name"
            raise RunError(cause, file=file, help="irdump variables lists what a checkpoint holds")
        shape = op.attributes.get("shape")
        dims = known_dims(shape.dims) if isinstance(shape, Shape) else None
        if stored.dtype is not op.attributes.get("dtype") or not compatible(dims, stored.shape):
            held = f"{stored.dtype.name} {shape_text(stored.shape)}"
            raise RunError(f"the variable {op.label} cannot take {quote(stored.key)}, which is {held}", file=file)
        values[op.name] = checkpoint.read(stored.key)
    return values
