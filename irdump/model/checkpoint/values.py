"""A stored tensor as numpy arrays. Importing this imports numpy, so do it only on the path that needs it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from irdump.ir.arrays import Array, stored_array
from irdump.ir.tensors import Tensor, component_type
from irdump.ir.types import DType
from irdump.model.checkpoint import slices
from irdump.model.checkpoint.index import Entry, Part
from irdump.model.checkpoint.narrow import is_narrow_float, values_by_byte
from irdump.model.checkpoint.shards import Cursor
from irdump.model.checkpoint.strings import read_elements

_BLOCK_NUMBERS = 1 << 19
_BLOCK_STRINGS = 1 << 12


def _numbers(data: bytes, dtype: DType, is_big_endian: bool) -> Array:
    if dtype.kind == "narrow":
        values = np.array(values_by_byte(dtype), np.float32 if is_narrow_float(dtype) else np.int8)
        widened: Array = values[np.frombuffer(data, np.uint8)]
        return widened.view(np.uint8) if dtype.name.startswith("u") else widened
    if is_big_endian:
        data = np.frombuffer(data, f"u{component_type(dtype).size}").byteswap().tobytes()
    return stored_array(Tensor(dtype, (len(data) // dtype.size,), data))


def array_dtype(dtype: DType) -> np.dtype[Any]:
    """bfloat16 and the small floats widen to float32, and the small integers to a byte. Strings are objects."""
    return _numbers(b"", dtype, False).dtype if dtype.size else np.dtype(object)


class _PartReader:
    """Gives the elements of a part in order, and checks its checksum before it gives the last."""

    def __init__(self, entry: Entry, part: Part) -> None:
        self.box = part.box
        self._entry = entry
        self._cursor = Cursor(entry.key, part)
        self._strings = iter(()) if entry.dtype.size else read_elements(entry, self._cursor)
        self._left = slices.volume(part.box)
        if not self._left:
            self.take(0)

    def take(self, count: int) -> Array:
        dtype = self._entry.dtype
        self._left -= count
        if dtype.size:
            values = _numbers(self._cursor.take(count * dtype.size), dtype, self._entry.is_big_endian)
        else:
            values = np.array(list(itertools.islice(self._strings, count if self._left else None)), object)
        if not self._left:
            self._cursor.finish()
        return values


def _slabs(shape: Sequence[int], limit: int) -> Iterator[slices.Box]:
    """Boxes of at most `limit` elements that follow one another in row-major order."""
    everything = slices.whole(shape)
    if math.prod(shape) <= limit:
        yield everything
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= limit)
    step = limit // math.prod(shape[axis + 1 :])
    for outer in itertools.product(*everything[:axis]):
        leading = [range(index, index + 1) for index in outer]
        for start in range(0, shape[axis], step):
            yield (*leading, everything[axis][start : start + step], *everything[axis + 1 :])


def _assemble(slab: slices.Box, readers: Sequence[_PartReader], dtype: DType) -> Array:
    """What a slice has in successive slabs is successive in the slice too, so each is read straight through."""
    # Axes of one element are left out, because numpy allows fewer axes than TensorFlow does.
    axes = [axis for axis, indices in enumerate(slab) if len(indices) > 1]
    block = np.empty([len(slab[axis]) for axis in axes], array_dtype(dtype))
    for reader in readers:
        common = slices.intersection(slab, reader.box)
        if count := slices.volume(common):
            place = tuple(slice(common[a].start - slab[a].start, common[a].stop - slab[a].start) for a in axes)
            target = block[place] if axes else block
            target[...] = reader.take(count).reshape(target.shape)
    return block.reshape(-1)


def read_blocks(entry: Entry) -> Iterator[Array]:
    """The elements of an entry whose parts fill it. A shard that is missing or short raises at once."""
    readers = [_PartReader(entry, part) for part in entry.parts]
    if 0 in entry.shape:
        return iter(())
    slabs = _slabs(entry.shape, _BLOCK_NUMBERS if entry.dtype.size else _BLOCK_STRINGS)
    if len(readers) == 1:
        return (readers[0].take(slices.volume(slab)) for slab in slabs)
    return (_assemble(slab, readers, entry.dtype) for slab in slabs)


def join_blocks(blocks: Iterator[Array], entry: Entry) -> Array:
    """Raises ValueError for a shape that numpy cannot hold, and MemoryError."""
    array = np.empty(entry.shape, array_dtype(entry.dtype))
    flat, start = array.reshape(-1), 0
    for block in blocks:
        flat[start : start + len(block)] = block
        start += len(block)
    return array


def join_pieces(pieces: Iterable[tuple[slices.Box, Tensor]], box: slices.Box, entry: Entry) -> Tensor:
    """What stored slices hold of a box, as a little-endian constant. No element is converted."""
    dtype, shape = entry.dtype, slices.shape_of(box)
    joined = np.empty(shape, f"V{dtype.size}" if dtype.size else object)
    for place, piece in pieces:
        common = slices.intersection(place, box)
        flat = np.frombuffer(piece.expanded(), joined.dtype) if dtype.size else np.array(piece.values(), object)
        joined[_within(common, box)] = flat.reshape(piece.shape)[_within(common, place)]
    elements = joined.reshape(-1)
    if not dtype.size:
        return Tensor.of_strings(dtype, shape, elements.tolist())
    if entry.is_big_endian:
        elements.view(f"u{component_type(dtype).size}").byteswap(inplace=True)
    return Tensor.of_bytes(dtype, shape, elements.tobytes())


def _within(inner: slices.Box, outer: slices.Box) -> tuple[slice, ...]:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))
