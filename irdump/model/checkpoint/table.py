"""Reads a sorted table (LevelDB's SSTable), which is the container of a checkpoint's index.

A table is a run of blocks and a footer. The footer locates a last block, which lists the others. A block holds keys,
each stored as a change to the one before, with their values; its restart points are where a key is stored whole.
TensorFlow bisects the list and the restart points, so a scan finds what it finds only if those are in order.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator

from irdump.file_marks import TABLE_END
from irdump.model.checkpoint import snappy
from irdump.model.checkpoint.checksums import extend, masked
from irdump.model.checkpoint.errors import TableError
from irdump.protos import wire

MAX_TABLE_BYTES = 256 << 20
"""The limit on the file, on its decompressed blocks, and on its keys once they are spelled out."""
MAX_ENTRIES = 2_000_000
MAX_VALUE_BYTES = 8 << 20

_FOOTER_BYTES = 48
_TRAILER = struct.Struct("<BI")
_UNCOMPRESSED, _SNAPPY = 0, 1
_TOO_LARGE = f"it unpacks to over {MAX_TABLE_BYTES >> 20} MiB or {MAX_ENTRIES:,} entries, which is the limit"


def read_table(data: bytes) -> dict[bytes, bytes]:
    """Every key and its value, in order. Raises TableError."""
    if len(data) < _FOOTER_BYTES or not data.endswith(TABLE_END):
        raise TableError("it does not end as an index does, so it is cut short or is another kind of file")
    try:
        return _Reader(data).read()
    except wire.WireError:
        raise TableError("a length or an offset in it is malformed") from None


def _handle(data: bytes, position: int = 0) -> tuple[int, int, int]:
    """A block's offset and size, and the position after them."""
    offset, position = wire.decode_varint(data, position)
    size, position = wire.decode_varint(data, position)
    return offset, size, position


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._block_bytes = self._key_bytes = self._entry_count = 0

    def read(self) -> dict[bytes, bytes]:
        footer = self._data[-_FOOTER_BYTES:]
        after_metaindex = _handle(footer)[2]
        list_offset, list_size, _ = _handle(footer, after_metaindex)
        table: dict[bytes, bytes] = {}
        previous: bytes | None = None
        for upper_bound, handle in self._entries(self._block(list_offset, list_size)):
            offset, size, _ = _handle(handle)
            for key, value in self._entries(self._block(offset, size)):
                if key > upper_bound or (previous is not None and key <= previous):
                    raise TableError(f"the keys in the block at byte {offset:,} are out of order")
                table[key] = value
                previous = key
            if previous is not None and upper_bound < previous:
                raise TableError("its blocks are out of order")
            previous = upper_bound
        return table

    def _block(self, offset: int, size: int) -> bytes:
        end = offset + size
        if end + _TRAILER.size > len(self._data):
            raise TableError(f"the block at byte {offset:,} runs past the end of the file")
        block = self._data[offset:end]
        compression, checksum = _TRAILER.unpack_from(self._data, end)
        if masked(extend(extend(0, block), bytes([compression]))) != checksum:
            raise TableError(f"the block at byte {offset:,} fails its checksum")
        if compression not in (_UNCOMPRESSED, _SNAPPY):
            raise TableError(f"the block at byte {offset:,} has an unknown kind of compression")
        self._block_bytes += max(size, snappy.decompressed_size(block)) if compression else size
        if self._block_bytes > MAX_TABLE_BYTES:
            raise TableError(_TOO_LARGE)
        return snappy.decompress(block) if compression else block

    def _entries(self, block: bytes) -> Iterator[tuple[bytes, bytes]]:
        restart_count = int.from_bytes(block[-4:], "little")
        end = len(block) - 4 - 4 * restart_count
        if end < 0 or (end and not restart_count):
            raise TableError("a block has a wrong count of restart points")
        restarts = (offset for (offset,) in struct.iter_unpack("<I", block[end:-4]))
        restart = next(restarts, None)
        key, position = b"", 0
        while position < end:
            is_restart = position == restart
            if is_restart:
                restart = next(restarts, None)
            elif not position:
                raise TableError("a block does not start at a restart point")
            shared, position = wire.decode_varint(block, position)
            added, position = wire.decode_varint(block, position)
            value_size, position = wire.decode_varint(block, position)
            value_start = position + added
            if shared > (0 if is_restart else len(key)) or value_start + value_size > end:
                raise TableError("an entry does not fit its block")
            if value_size > MAX_VALUE_BYTES:
                raise TableError(f"an entry is over {MAX_VALUE_BYTES >> 20} MiB, which is the limit")
            self._key_bytes += shared + added
            self._entry_count += 1
            if self._key_bytes > MAX_TABLE_BYTES or self._entry_count > MAX_ENTRIES:
                raise TableError(_TOO_LARGE)
            key = key[:shared] + block[position:value_start]
            position = value_start + value_size
            yield key, block[value_start:position]
        if end and restart is not None:
            raise TableError("a restart point is not at an entry")
