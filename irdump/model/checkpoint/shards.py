"""Reads the bytes of one tensor, or of one slice, from its shard."""

from __future__ import annotations

import os
from collections.abc import Iterator

from irdump import progress
from irdump.errors import counted
from irdump.file_marks import LFS_POINTER_START
from irdump.model.checkpoint.checksums import extend, masked
from irdump.model.checkpoint.errors import DamagedTensorError, Fault
from irdump.model.checkpoint.index import Part

CHUNK_BYTES = 1 << 18
"""Small enough to stay in the processor's cache from one pass over it to the next."""
_POINTER_BYTES = 1024


class Cursor:
    """Reads on from the start of a part, and keeps the CRC of what it has read. Raises DamagedTensorError.

    It holds no file open, since a sliced tensor can have more cursors at work than a process may have files.
    """

    def __init__(self, key: str, part: Part) -> None:
        self.part = part
        self.position = part.offset
        self.crc = 0
        self._key = key
        try:
            self._file_size = os.path.getsize(part.shard)
        except FileNotFoundError:
            raise DamagedTensorError("missing", part.shard, key, "is missing") from None
        except OSError as error:
            raise self._unreadable(error.strerror) from None
        if not os.path.isfile(part.shard):
            raise self._unreadable("it is not a regular file")
        start = self._read(0, min(self._file_size, _POINTER_BYTES))
        if part.size and self._file_size < _POINTER_BYTES and start.startswith(LFS_POINTER_START):
            raise self._damage("pointer", "is a Git LFS pointer, not the weights themselves")
        self._require(part.size)

    def peek(self, size: int) -> bytes:
        """The next bytes, or fewer at the end of the file."""
        return self._read(self.position, max(0, min(size, self._file_size - self.position)))

    def take(self, size: int) -> bytes:
        self._require(size)
        data = self.peek(size)
        self.position += size
        self.crc = extend(self.crc, data)
        progress.advance(size)
        return data

    def chunks(self, size: int) -> Iterator[bytes]:
        """Take `size` bytes, a little at a time."""
        self._require(size)
        for done in range(0, size, CHUNK_BYTES):
            yield self.take(min(CHUNK_BYTES, size - done))

    def skip(self, size: int) -> None:
        for _ in self.chunks(size):
            pass

    def finish(self) -> None:
        """Hold what was read to the checksum in the index."""
        if masked(self.crc) != self.part.checksum:
            raise self.corrupt()

    def corrupt(self) -> DamagedTensorError:
        return self._damage("checksum", "fails its checksum, so it is damaged or belongs with another index")

    def _require(self, size: int) -> None:
        if not size or self.position + size <= self._file_size:
            return
        if self.part.offset + self.part.size <= self._file_size:  # A length in the shard is wrong.
            raise self.corrupt()
        has, needs = counted(self._file_size, "byte"), self.position + size
        raise self._damage("short", f"is cut short: it has {has}, and needs at least {needs:,}")

    def _read(self, offset: int, size: int) -> bytes:
        if not size:
            return b""
        try:
            with open(self.part.shard, "rb") as file:
                file.seek(offset)
                data = file.read(size)
        except OSError as error:
            raise self._unreadable(error.strerror) from None
        if len(data) < size:
            raise self._damage("short", "was cut short while it was being read")
        return data

    def _unreadable(self, why: str | None) -> DamagedTensorError:
        return self._damage("unreadable", f"cannot be opened: {why}")

    def _damage(self, fault: Fault, problem: str) -> DamagedTensorError:
        return DamagedTensorError(fault, self.part.shard, self._key, problem)
