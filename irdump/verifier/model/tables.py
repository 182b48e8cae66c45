"""A checkpoint holds as many values as keys for each table that is restored from it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from irdump.analysis.running import restored_by
from irdump.errors import quote
from irdump.ir import Diagnostic, Operation, Value
from irdump.ir.dims import shape_text
from irdump.model.checkpoint.bundle import Checkpoint

_IMPORTS = frozenset({"LookupTableImport", "LookupTableImportV2"})


def restored_tables(operations: Iterable[Operation]) -> Iterator[tuple[str, str]]:
    """For each table that these nodes fill from a checkpoint, where that holds its keys and its values."""
    imports = [op for op in operations if op.op_type in _IMPORTS and len(op.inputs) == 3]
    sources = [(_before_identities(op.inputs[1]), _before_identities(op.inputs[2])) for op in imports]
    stored_under = {
        value: tensor.key
        for restore in {source.op for pair in sources for source in pair}
        for value, tensor in zip(restore.results, restored_by(restore) or (), strict=False)
        if not tensor.slice_spec
    }
    for keys, values in sources:
        if keys in stored_under and values in stored_under:
            yield stored_under[keys], stored_under[values]


def _before_identities(value: Value) -> Value:
    while value.op.op_type == "Identity":
        value = value.op.inputs[0]
    return value


def check_tables(checkpoint: Checkpoint, tables: Iterable[tuple[str, str]]) -> Iterator[Diagnostic]:
    for pair in sorted(set(tables)):
        keys, values = map(checkpoint.tensors.get, pair)
        if keys and values and keys.shape and keys.shape[:1] != values.shape[:1]:
            yield Diagnostic(
                "checkpoint-shape",
                f"a table needs a value for each key, but the checkpoint's {quote(keys.key)} is"
                f" {shape_text(keys.shape)} and its {quote(values.key)} is {shape_text(values.shape)}",
                help="save the model again; the two tensors are not from one save",
            )
