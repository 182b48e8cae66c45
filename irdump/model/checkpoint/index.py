"""Reads a checkpoint's index: a header, and for each tensor its type and where its bytes are."""

from __future__ import annotations

import functools
import glob
import os

import attrs

from irdump.errors import printable
from irdump.file_marks import ANY_SHARD, FETCH_FROM_LFS, LFS_POINTER_START, index_path, is_table, shard_path
from irdump.ir.attributes import string_from_bytes
from irdump.ir.types import RESOURCE, STRING, UNKNOWN_DTYPE, VARIANT, DType, TensorType
from irdump.model.checkpoint import slices
from irdump.model.checkpoint.errors import (
    COPY_AGAIN,
    COPY_ALL,
    CheckpointError,
    DamagedTensorError,
    OldFormatError,
    TableError,
)
from irdump.model.checkpoint.table import MAX_TABLE_BYTES, read_table
from irdump.protos.messages import DecodeError, Message, model_class
from irdump.protos.tensors import MalformedError, check_tensor_shape, decode_dtype

_FORMAT_VERSION = 1
_BIG_ENDIAN = 1


@attrs.frozen
class Part:
    """A run of bytes in a shard, which holds a whole tensor or one slice of it."""

    box: slices.Box
    shard: str
    offset: int
    size: int
    checksum: int


@attrs.frozen
class Entry:
    key: str
    dtype: DType = UNKNOWN_DTYPE
    shape: tuple[int, ...] = ()
    parts: tuple[Part, ...] = ()
    is_big_endian: bool = False
    fault: DamagedTensorError | None = None
    """Why it cannot be read. TensorFlow minds that only when the tensor is asked for."""

    @functools.cached_property
    def boxes(self) -> frozenset[slices.Box]:
        return frozenset(part.box for part in self.parts)


def read_index(prefix: str) -> dict[str, Entry]:
    """The tensors, by key and in order. Raises CheckpointError."""
    path = index_path(prefix)
    try:
        table = read_table(_read_file(prefix))
        header = _header(table.pop(b"", None), path)
    except TableError as error:
        raise CheckpointError(f"{_called(path)} is damaged: {error}", file=path, help=COPY_AGAIN) from None
    decoder = _Decoder(prefix, header, table)
    entries = [decoder.entry(key) for key in table if not slices.is_slice_key(key)]
    return {entry.key: entry for entry in entries}


def _called(path: str) -> str:
    return f"the checkpoint's index, {printable(os.path.basename(path))},"


def _read_file(prefix: str) -> bytes:
    path = index_path(prefix)
    try:
        if not os.path.isfile(path):
            raise _no_index(prefix)
        if os.path.getsize(path) > MAX_TABLE_BYTES:
            raise CheckpointError(f"{_called(path)} is over {MAX_TABLE_BYTES >> 20} MiB, which is the limit", file=path)
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise CheckpointError(f"{_called(path)} cannot be opened: {error.strerror}", file=path) from None
    if data.startswith(LFS_POINTER_START):
        raise CheckpointError(f"{_called(path)} is a Git LFS pointer", file=path, help=FETCH_FROM_LFS)
    if not data:
        raise TableError("it is empty")
    return data


def _no_index(prefix: str) -> CheckpointError:
    for path in prefix, *sorted(glob.glob(glob.escape(prefix) + ANY_SHARD)):
        if is_table(path):
            return OldFormatError(path)
    path = index_path(prefix)
    return CheckpointError(f"{_called(path)} is missing", file=path, help=COPY_ALL)


def _header(data: bytes | None, path: str) -> Message:
    if data is None:
        raise TableError("it has no header")
    try:
        header = model_class("BundleHeaderProto").FromString(data)
    except DecodeError:
        raise TableError("its header is malformed") from None
    version = header.version
    if version.producer < 0 or version.min_consumer > _FORMAT_VERSION or _FORMAT_VERSION in version.bad_consumers:
        cause = f"{_called(path)} is in version {version.producer} of the format, which TensorFlow 2.22 does not read"
        raise CheckpointError(cause, file=path, help="use the TensorFlow that wrote it")
    return header


def _decode(data: bytes) -> tuple[Message, DType, tuple[int, ...]]:
    try:
        proto = model_class("BundleEntryProto").FromString(data)
    except DecodeError:
        raise MalformedError("it is malformed") from None
    dtype = decode_dtype(proto.dtype)
    if dtype.is_ref or dtype is RESOURCE:
        raise MalformedError(f"a checkpoint cannot hold the type {dtype.name}")
    if proto.shape.unknown_rank:
        raise MalformedError("the tensor's rank is unknown")
    shape = tuple([dim.size for dim in proto.shape.dim])
    check_tensor_shape(shape)
    if 0 in shape:  # TensorFlow's running product must not overflow before it comes to the zero.
        check_tensor_shape(shape[: shape.index(0)])
    return proto, dtype, shape


def _extents(proto: Message) -> slices.Extents:
    spans = [(extent.start, extent.length if extent.HasField("length") else -1) for extent in proto.extent]
    return tuple([None if span == (0, -1) else span for span in spans])


class _Decoder:
    def __init__(self, prefix: str, header: Message, table: dict[bytes, bytes]) -> None:
        self._prefix = prefix
        self._shard_count: int = header.num_shards
        self._is_big_endian: bool = header.endianness == _BIG_ENDIAN
        self._table = table

    def entry(self, stored_key: bytes) -> Entry:
        key = string_from_bytes(stored_key)
        try:
            proto, dtype, shape = _decode(self._table[stored_key])
        except MalformedError as error:
            return Entry(key, fault=self._fault(key, error))
        try:
            if proto.slices:
                parts = self._slices(key, proto, dtype, shape)
            else:
                parts = (self._part(proto, dtype, slices.whole(shape)),)
        except MalformedError as error:
            return Entry(key, dtype, shape, fault=self._fault(key, error))
        return Entry(key, dtype, shape, parts, self._is_big_endian)

    def _fault(self, key: str, error: MalformedError) -> DamagedTensorError:
        return DamagedTensorError("entry", index_path(self._prefix), key, f"has a bad entry for it: {error}")

    def _slices(self, key: str, proto: Message, dtype: DType, shape: tuple[int, ...]) -> tuple[Part, ...]:
        parts = []
        seen = set()
        for extents in map(_extents, proto.slices):
            if extents in seen:
                raise MalformedError("it lists a slice twice")
            seen.add(extents)
            box = slices.box_of(extents, shape)
            if box is None:
                raise MalformedError("one of its slices lies outside its shape")
            stored = proto
            if any(extents):
                data = self._table.get(slices.slice_key(key, extents))
                if data is None:
                    raise MalformedError("one of its slices has no entry")
                stored, slice_dtype, slice_shape = _decode(data)
                if (slice_dtype, slice_shape) != (dtype, slices.shape_of(box)):
                    found, wanted = TensorType(slice_dtype, slice_shape), TensorType(dtype, slices.shape_of(box))
                    raise MalformedError(f"one of its slices is a {found}, and should be a {wanted}")
            parts.append(self._part(stored, dtype, box))
        if why := slices.why_not_disjoint([part.box for part in parts]):
            raise MalformedError(why)
        return tuple(parts)

    def _part(self, proto: Message, dtype: DType, box: slices.Box) -> Part:
        count, size = slices.volume(box), proto.size
        if proto.offset < 0:
            raise MalformedError("its offset is negative")
        # A string or a variant takes at least the byte that gives its length.
        fits = size >= count if dtype in (STRING, VARIANT) else size == count * dtype.size
        if not fits:
            raise MalformedError(f"{size:,} bytes are not the size of a {TensorType(dtype, slices.shape_of(box))}")
        if self._is_big_endian and (dtype is VARIANT or dtype.kind == "narrow"):
            raise MalformedError(f"TensorFlow cannot read {dtype.name} from a big-endian checkpoint")
        shard = shard_path(self._prefix, proto.shard_id, self._shard_count)
        return Part(box, shard, proto.offset, size, proto.crc32c)
