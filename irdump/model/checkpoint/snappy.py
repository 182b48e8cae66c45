"""Decompresses Snappy's raw format, which early releases of TensorFlow used for the blocks of an index."""

from __future__ import annotations

from irdump.model.checkpoint.errors import TableError
from irdump.protos import wire

_LITERAL, _SHORT_COPY, _COPY = 0, 1, 2
_LONGEST_INLINE_LITERAL = 60
_MALFORMED = "a compressed block is malformed"


def decompressed_size(data: bytes) -> int:
    return wire.decode_varint(data, 0)[0]


def decompress(data: bytes) -> bytes:
    size, position = wire.decode_varint(data, 0)
    output = bytearray()

    def take(count: int) -> bytes:
        nonlocal position
        position += count
        if position > len(data):
            raise TableError(_MALFORMED)
        return data[position - count : position]

    while position < len(data) and len(output) <= size:
        upper, kind = divmod(take(1)[0], 4)
        length = upper + 1
        if kind == _LITERAL:
            if length > _LONGEST_INLINE_LITERAL:
                length = int.from_bytes(take(length - _LONGEST_INLINE_LITERAL), "little") + 1
            output += take(length)
            continue
        if kind == _SHORT_COPY:
            length, distance = 4 + upper % 8, upper // 8 << 8 | take(1)[0]
        else:
            distance = int.from_bytes(take(2 if kind == _COPY else 4), "little")
        if not 0 < distance <= len(output):
            raise TableError(_MALFORMED)
        start = len(output) - distance
        # A copy that is longer than its distance repeats itself.
        output += (output[start : start + length] * (length // distance + 1))[:length]
    if len(output) != size:
        raise TableError(_MALFORMED)
    return bytes(output)
