"""Finds the tensors that TensorFlow could not read from a checkpoint, with memory for one chunk of one of them."""

from __future__ import annotations

import os
from collections.abc import Iterable

import attrs

from irdump.model.checkpoint.errors import DamagedTensorError, Fault
from irdump.model.checkpoint.index import Entry, Part
from irdump.model.checkpoint.non_finite import has_non_finite
from irdump.model.checkpoint.shards import Cursor
from irdump.model.checkpoint.strings import check_elements


@attrs.frozen
class Damage:
    """One fault of one file, however many tensors it hits."""

    file: str
    """The base name of the shard or the index."""
    cause: str
    """A sentence that names the file, and the first tensor hit."""
    keys: tuple[str, ...]
    help: str


@attrs.frozen
class Inspection:
    damage: list[Damage]
    non_finite: list[str]
    """The keys of intact tensors that hold NaN or infinity. Empty if no checksums were asked for."""


def inspect_entries(entries: Iterable[Entry], *, checksums: bool) -> Inspection:
    hits: dict[tuple[str, Fault], tuple[DamagedTensorError, dict[str, None]]] = {}
    non_finite = []
    for entry in entries:
        errors = [entry.fault] if entry.fault else []
        is_finite = True
        for part in entry.parts:
            try:
                is_finite &= _inspect_part(entry, part, checksums)
            except DamagedTensorError as error:
                errors.append(error)
        for found in errors:
            hits.setdefault((found.file, found.fault), (found, {}))[1][entry.key] = None
        if not errors and not is_finite:
            non_finite.append(entry.key)
    damage = [Damage(os.path.basename(e.file), e.cause, tuple(keys), e.help) for e, keys in hits.values()]
    return Inspection(damage, non_finite)


def _inspect_part(entry: Entry, part: Part, checksums: bool) -> bool:
    """Whether all that was read is finite."""
    cursor = Cursor(entry.key, part)
    if not checksums:
        return True
    if not entry.dtype.size:
        check_elements(entry, cursor)
        return True
    is_finite = True
    for chunk in cursor.chunks(part.size):
        is_finite = is_finite and not has_non_finite(chunk, entry.dtype, entry.is_big_endian)
    cursor.finish()
    return is_finite
