"""Reads the elements that vary in length: strings, and variants, which stay serialised.

A string tensor is all of its lengths, a checksum of those, and all of its bytes. A variant tensor is a length, the
bytes and a checksum for each element in turn. Lengths are stored as varints, but enter a checksum as fixed integers.
"""

from __future__ import annotations

import copy
import itertools
import struct
from collections.abc import Iterator

from irdump.ir.types import STRING
from irdump.model.checkpoint.checksums import extend, masked
from irdump.model.checkpoint.index import Entry
from irdump.model.checkpoint.shards import Cursor
from irdump.model.checkpoint.slices import volume
from irdump.protos import wire

_BATCH = 1024
_LONGEST_VARINT = 10


def check_elements(entry: Entry, cursor: Cursor) -> None:
    """Hold a part to its checksums, without keeping any element in memory."""
    if entry.dtype is STRING:
        cursor.skip(_pass_lengths(cursor, entry.is_big_endian))
    else:
        for length in _variant_lengths(cursor):
            cursor.skip(length)
    cursor.finish()


def read_elements(entry: Entry, cursor: Cursor) -> Iterator[bytes]:
    """The elements of a part. The caller finishes the cursor, once this is exhausted."""
    if entry.dtype is not STRING:
        yield from map(cursor.take, _variant_lengths(cursor))
        return
    at_lengths = copy.copy(cursor)
    _pass_lengths(cursor, entry.is_big_endian)
    for lengths in _string_lengths(at_lengths):
        data = cursor.take(sum(lengths))
        for start, end in itertools.pairwise(itertools.accumulate(lengths, initial=0)):
            yield data[start:end]


def _take_varints(cursor: Cursor, count: int) -> list[int]:
    """They stay out of the cursor's CRC."""
    data = cursor.peek(count * _LONGEST_VARINT)
    values, used = list(data[:count]), count
    if len(values) < count or not data[:count].isascii():
        values, used = [], 0
        try:
            for _ in range(count):
                value, used = wire.decode_varint(data, used)
                values.append(value % 2**64)
        except wire.WireError:
            raise cursor.corrupt() from None
    cursor.position += used
    return values


def _take_checksum(cursor: Cursor, byte_order: str) -> None:
    expected = struct.pack(f"{byte_order}I", masked(cursor.crc))
    if cursor.take(len(expected)) != expected:
        raise cursor.corrupt()


def _string_lengths(cursor: Cursor) -> Iterator[list[int]]:
    count = volume(cursor.part.box)
    for done in range(0, count, _BATCH):
        yield _take_varints(cursor, min(_BATCH, count - done))


def _pass_lengths(cursor: Cursor, is_big_endian: bool) -> int:
    """Check the lengths of strings, leave the cursor at their bytes, and return how many of those there are."""
    part, total = cursor.part, 0
    if not part.size:
        return 0
    byte_order = ">" if is_big_endian else "<"
    for lengths in _string_lengths(cursor):
        # Lengths had 32 bits in the first releases, so those that fit are still summed as such.
        widths = "".join(["I" if length < 2**32 else "Q" for length in lengths])
        cursor.crc = extend(cursor.crc, struct.pack(byte_order + widths, *lengths))
        total += sum(lengths)
    if cursor.position > part.offset + part.size:
        raise cursor.corrupt()
    _take_checksum(cursor, byte_order)
    return total


def _variant_lengths(cursor: Cursor) -> Iterator[int]:
    """The caller takes that many bytes from the cursor before it asks for the next length."""
    for _ in range(volume(cursor.part.box)):
        (length,) = _take_varints(cursor, 1)
        cursor.crc = extend(cursor.crc, struct.pack("<Q", length))
        yield length
        _take_checksum(cursor, "<")
