"""The fingerprint that TensorFlow gives an HLO module: MurmurHash64A of its deterministic serialisation."""

from __future__ import annotations

import itertools
import struct
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from irdump.protos import wire

_SEED = 0xDECAFCAFFE
_MULTIPLIER = 0xC6A4A7935BD1E995
_MASK = 2**64 - 1


def hash64(data: bytes) -> int:
    """TensorFlow's `Hash64`. The usual Python packages have only MurmurHash3, which is another function."""
    whole = len(data) - len(data) % 8
    state = _SEED ^ len(data) * _MULTIPLIER & _MASK
    for (word,) in struct.iter_unpack("<Q", memoryview(data)[:whole]):
        word = word * _MULTIPLIER & _MASK
        state = (state ^ (word ^ word >> 47) * _MULTIPLIER) * _MULTIPLIER & _MASK
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * _MULTIPLIER & _MASK
    state = (state ^ state >> 47) * _MULTIPLIER & _MASK
    return state ^ state >> 47


def with_sorted_maps(data: bytes, descriptor: Any) -> bytes:
    """A valid message with its maps in the order of their keys, as C++ hashes it.

    A cache file has them in any order, and Python's own deterministic order puts `ab` before `a`.
    """
    parts: list[bytes] = []
    position = 0
    for number, fields in itertools.groupby(wire.fields(data), lambda field: field.number):
        known = descriptor.fields_by_number.get(number)
        nested = known and known.message_type
        run: list[tuple[bytes, bytes]] = []
        for field in fields:
            payload = data[field.start : field.end]
            if field.wire_type != wire.LENGTH_DELIMITED:
                nested = None
            run.append((data[position : field.start], with_sorted_maps(payload, nested) if nested else payload))
            position = field.end
        if nested and nested.GetOptions().map_entry:
            entry_class: Any = GetMessageClass(nested)
            keys = {payload: entry_class.FromString(payload).key for _, payload in run}
            run.sort(key=lambda part: keys[part[1]])
        parts += itertools.chain.from_iterable(run)
    return b"".join(parts)
