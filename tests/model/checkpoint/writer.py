"""Writes checkpoints that TensorFlow will not: big-endian, compressed and damaged ones.

test_against_tensorflow.py has TensorFlow read what this writes.
"""

import itertools
import operator
import pathlib
import struct

import numpy as np

from irdump.file_marks import TABLE_END
from irdump.ir.types import dtype_named
from irdump.model.checkpoint.checksums import extend, masked
from irdump.model.checkpoint.slices import slice_key
from irdump.protos.messages import model_class
from irdump.protos.wire import encode_varint

_NAMES = {"float16": "half", "float32": "float", "float64": "double", "object": "string"}


def checksum(data):
    return masked(extend(0, data))


def block(entries, restart_interval=2):
    data, restarts, previous = b"", [], b""
    for number, (key, value) in enumerate(entries):
        if not number % restart_interval:
            restarts.append(len(data))
            previous = b""
        shared = len(list(itertools.takewhile(bool, map(operator.eq, previous, key))))
        data += b"".join(map(encode_varint, (shared, len(key) - shared, len(value)))) + key[shared:] + value
        previous = key
    restarts = restarts or [0]
    return data + struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts))


def snappy_literal(data):
    """Valid Snappy that saves nothing."""
    return encode_varint(len(data)) + b"\xfc" + struct.pack("<I", len(data) - 1) + data


def framed(blocks, edit_list=bytes):
    """A table of blocks, each an upper bound on its keys, its bytes and its kind of compression."""
    data = bytearray()

    def add(content, compression=0):
        handle = encode_varint(len(data)) + encode_varint(len(content))
        content += bytes([compression])
        data.extend(content + struct.pack("<I", checksum(content)))
        return handle

    handles = [(bound, add(content, compression)) for bound, content, compression in blocks]
    footer = add(block([])) + add(edit_list(block(handles, restart_interval=1)))
    return bytes(data) + footer.ljust(40, b"\0") + TABLE_END


def table(entries, per_block=3, compressed=False):
    groups = [entries[start : start + per_block] for start in range(0, len(entries), per_block)]
    return framed((g[-1][0], snappy_literal(block(g)) if compressed else block(g), int(compressed)) for g in groups)


class Bundle:
    """Add tensors, edit `header`, `entries` and `shards` at will, and `write`."""

    def __init__(self, shards=1, big_endian=False):
        self.header = model_class("BundleHeaderProto")(num_shards=shards, endianness=int(big_endian))
        self.header.version.producer = 1
        self.entries = {}
        self.shards = [bytearray() for _ in range(shards)]
        self._order = ">" if big_endian else "<"

    def add(self, key, values, dtype=None, shard=0):
        """For a `dtype` that numpy lacks, `values` are the bit patterns, or the serialised variants."""
        values = np.asarray(values)
        entry = self._entry(key, values.shape, dtype or _NAMES.get(values.dtype.name, values.dtype.name))
        if values.dtype == object:
            data, summed = self._variants(values.flat) if dtype == "variant" else self._strings(list(values.flat))
        else:
            data = summed = values.astype(values.dtype.newbyteorder(self._order)).tobytes()
        entry.shard_id, entry.offset = shard, len(self.shards[shard])
        entry.size, entry.crc32c = len(data), checksum(summed)
        self.shards[shard] += data
        return self

    def add_sliced(self, key, values, slices, dtype=None):
        """The slices go to the shards in turn."""
        entry = self._entry(key, values.shape, dtype or _NAMES.get(values.dtype.name, values.dtype.name))
        for number, extents in enumerate(slices):
            listed = entry.slices.add()
            for extent in extents:
                listed.extent.add(**({"start": extent[0], "length": extent[1]} if extent else {}))
            part = values[tuple(slice(extent[0], sum(extent)) if extent else slice(None) for extent in extents)]
            self.add(slice_key(key, extents), part, dtype, number % len(self.shards))
        return self

    def add_object_graph(self, **fields):
        data = model_class("TrackableObjectGraph")(**fields).SerializeToString()
        return self.add("_CHECKPOINTABLE_OBJECT_GRAPH", np.array(data, object))

    def table_entries(self):
        entries = {b"": self.header, **self.entries}
        return sorted((key, v if isinstance(v, bytes) else v.SerializeToString()) for key, v in entries.items())

    def write(self, prefix, **layout):
        """A shard that is None is left out."""
        pathlib.Path(f"{prefix}.index").write_bytes(table(self.table_entries(), **layout))
        for number, data in enumerate(self.shards):
            if data is not None:
                pathlib.Path(f"{prefix}.data-{number:05}-of-{len(self.shards):05}").write_bytes(data)
        return str(prefix)

    def _entry(self, key, shape, dtype):
        entry = model_class("BundleEntryProto")(dtype=dtype_named(dtype).number)
        for size in shape:
            entry.shape.dim.add(size=size)
        self.entries[key if isinstance(key, bytes) else key.encode()] = entry
        return entry

    def _strings(self, strings):
        lengths = struct.pack(f"{self._order}{len(strings)}I", *map(len, strings))
        rest = struct.pack(f"{self._order}I", checksum(lengths)) + b"".join(strings)
        return b"".join(encode_varint(len(string)) for string in strings) + rest, lengths + rest

    def _variants(self, elements):
        data = summed = b""
        for element in elements:
            summed += struct.pack("<Q", len(element)) + element
            trailer = struct.pack("<I", checksum(summed))
            data, summed = data + encode_varint(len(element)) + element + trailer, summed + trailer
        return data, summed
