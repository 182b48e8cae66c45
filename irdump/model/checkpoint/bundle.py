"""A checkpoint: an index, and the shards that hold its tensors. Only arrays and reslicing import numpy."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import attrs

from irdump.errors import quote
from irdump.file_marks import index_path
from irdump.ir.tensors import Tensor
from irdump.ir.types import STRING, DType, TensorType
from irdump.model.checkpoint import slices
from irdump.model.checkpoint.errors import CheckpointError, DamagedTensorError, OldFormatError
from irdump.model.checkpoint.index import Entry, Part, read_index
from irdump.model.checkpoint.inspection import Damage, Inspection, inspect_entries
from irdump.model.checkpoint.objects import OBJECT_GRAPH_KEY, CheckpointObject, ObjectGraph, decode_object_graph
from irdump.model.checkpoint.shards import Cursor
from irdump.model.checkpoint.strings import read_elements
from irdump.protos.tensors import MalformedError

if TYPE_CHECKING:
    from irdump.ir.arrays import Array

VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
"""The end of a variable's key, in a checkpoint that has an object graph."""


@attrs.frozen
class StoredTensor:
    key: str
    name: str
    """The variable's name if the object graph has it, or else the key without its usual suffix. Need not be unique."""
    dtype: DType
    shape: tuple[int, ...]
    byte_count: int
    """What it takes in the shards."""


class Checkpoint:
    """Opening one reads only its index. Whatever is wrong with its files raises CheckpointError."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._entries = read_index(prefix)
        self._inspections: dict[tuple[tuple[str, ...], bool], Inspection] = {}

    @functools.cached_property
    def tensors(self) -> Mapping[str, StoredTensor]:
        """By key, in order. A sliced variable is one tensor, and the object graph is one too."""
        try:
            names = self._object_graph.names
        except CheckpointError:  # The index alone still says what there is, and `objects` says what is wrong.
            names = {}
        return {
            key: StoredTensor(
                key,
                names.get(key) or key.removesuffix(VALUE_SUFFIX),
                entry.dtype,
                entry.shape,
                sum(part.size for part in entry.parts),
            )
            for key, entry in self._entries.items()
        }

    @property
    def objects(self) -> Sequence[CheckpointObject]:
        """Empty for a checkpoint that was saved by name, as TensorFlow 1 does."""
        return self._object_graph.objects

    def read(self, key: str) -> Array:
        """A whole tensor, checked against its checksums, with the dtype that `values.array_dtype` gives."""
        from irdump.model.checkpoint.values import join_blocks

        entry, blocks = self._entries[key], self.blocks(key)
        try:
            return join_blocks(blocks, entry)
        except (ValueError, MemoryError):
            cause = f"{quote(key)} is a {TensorType(entry.dtype, entry.shape)}, which numpy cannot hold in memory"
            raise CheckpointError(cause, file=index_path(self.prefix)) from None

    def blocks(self, key: str) -> Iterator[Array]:
        """A tensor in flat, row-major pieces, whose lengths follow from its shape and dtype alone.

        A checksum covers a whole tensor or slice, so a mismatch is raised only in place of its last piece.
        """
        from irdump.model.checkpoint.values import read_blocks

        return read_blocks(self._whole_entry(key))

    def constant(self, key: str, extents: slices.Extents) -> Tensor:
        """A box that the checkpoint `covers`, with its very bits. If it is stored as one piece, it is copied once."""
        entry = self._entries[key]
        if entry.fault:
            raise entry.fault
        box = slices.box_of(extents, entry.shape)
        assert box is not None, "the caller checks this"
        parts = [part for part in entry.parts if slices.volume(slices.intersection(part.box, box))]
        if [part.box for part in parts] == [box] and not entry.is_big_endian:
            return _stored_piece(entry, parts[0])
        from irdump.model.checkpoint.values import join_pieces

        return join_pieces(((part.box, _stored_piece(entry, part)) for part in parts), box, entry)

    def are_equal(self, *keys: str) -> bool:
        """Whether it holds the same tensor under each key, going by the checksums in its index."""
        entries = [entry for key in keys if (entry := self._entries.get(key)) and not entry.fault]
        contents = {(one.dtype, one.shape, *((part.box, part.checksum) for part in one.parts)) for one in entries}
        return len(entries) == len(keys) and len(contents) == 1

    def covers(self, key: str, extents: slices.Extents) -> bool:
        """Whether the stored slices hold all of a box. For an entry that is damaged, whether its shape does."""
        entry = self._entries[key]
        box = slices.box_of(extents, entry.shape)
        return box is not None and (bool(entry.fault) or box in entry.boxes or slices.fill(entry.boxes, box))

    def can_reslice(self, key: str, extents: slices.Extents) -> bool:
        """False if a box is not stored as one piece, and TensorFlow cannot join or cut slices of the tensor's dtype."""
        entry = self._entries[key]
        if entry.fault or entry.dtype.name in slices.RESLICEABLE:
            return True
        return slices.box_of(extents, entry.shape) in entry.boxes

    def inspect(self, keys: Iterable[str], *, checksums: bool) -> Inspection:
        """What keeps TensorFlow from reading the stored bytes of these tensors. Only `checksums` reads them, once."""
        asked = tuple(dict.fromkeys(keys))
        if (asked, checksums) not in self._inspections:
            entries = [self._entries[key] for key in asked]
            self._inspections[asked, checksums] = inspect_entries(entries, checksums=checksums)
        return self._inspections[asked, checksums]

    def _whole_entry(self, key: str) -> Entry:
        entry = self._entries[key]
        if entry.fault:
            raise entry.fault
        if not self.covers(key, [None] * len(entry.shape)):
            raise DamagedTensorError("entry", index_path(self.prefix), key, "lists only some of its slices")
        return entry

    @functools.cached_property
    def _object_graph(self) -> ObjectGraph:
        if OBJECT_GRAPH_KEY not in self._entries:
            return ObjectGraph()
        entry = self._whole_entry(OBJECT_GRAPH_KEY)
        try:
            if entry.dtype is not STRING or entry.shape:
                raise MalformedError(f"it is a {TensorType(entry.dtype, entry.shape)}, and not one string")
            cursor = Cursor(entry.key, entry.parts[0])
            (data,) = read_elements(entry, cursor)
            cursor.finish()
            return decode_object_graph(data)
        except MalformedError as error:
            problem = f"has a bad object graph: {error}"
            raise DamagedTensorError("entry", index_path(self.prefix), entry.key, problem) from None


def _stored_piece(entry: Entry, part: Part) -> Tensor:
    """In the checkpoint's byte order."""
    cursor, shape = Cursor(entry.key, part), slices.shape_of(part.box)
    if entry.dtype.size:
        piece = Tensor.of_bytes(entry.dtype, shape, cursor.take(slices.volume(part.box) * entry.dtype.size))
    else:
        piece = Tensor.of_strings(entry.dtype, shape, list(read_elements(entry, cursor)))
    cursor.finish()
    return piece


__all__ = [
    "OBJECT_GRAPH_KEY",
    "VALUE_SUFFIX",
    "Checkpoint",
    "CheckpointError",
    "CheckpointObject",
    "Damage",
    "Inspection",
    "OldFormatError",
    "StoredTensor",
]
