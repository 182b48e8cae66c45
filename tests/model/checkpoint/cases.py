"""Edits of a small checkpoint, each with what reading its tensor `w` then says. TensorFlow is held to the same list."""

import numpy as np

from irdump.model.checkpoint.slices import slice_key
from tests.model.checkpoint.writer import Bundle

NUMBERS = np.arange(12, dtype=np.float32).reshape(4, 3)
WORDS = np.array([b"one", b"", b"x" * 300], object)
HALVES = [[(0, 2), None], [(2, 2), None]]
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 48\n"
# A VariantTensorDataProto: an optional with no value.
NO_VALUE = np.array([b"\n\x1atensorflow::data::Optional\x12\x01\x00"] * 2, object)


def numbers(**layout):
    return Bundle(shards=2, **layout).add("w", NUMBERS).add("other", NUMBERS, shard=1)


def words(values=WORDS):
    return Bundle().add("w", values).add("z", NUMBERS)


def variants(**layout):
    return Bundle(**layout).add("w", NO_VALUE, "variant")


def sliced(slices=HALVES):
    return Bundle(shards=2).add_sliced("w", NUMBERS, slices)


def empty():
    return Bundle().add("w", np.zeros((0, 3), np.float32))


def with_entry(bundle, key=b"w", **fields):
    for field, value in fields.items():
        setattr(bundle.entries[key], field, value)
    return bundle


def with_raw_entry(bundle, key, data):
    if data is None:
        del bundle.entries[key]
    else:
        bundle.entries[key] = data
    return bundle


def with_shape(bundle, *shape):
    bundle.entries[b"w"].shape.Clear()
    for size in shape:
        bundle.entries[b"w"].shape.dim.add(size=size)
    return bundle


def with_shard(bundle, number, edit):
    bundle.shards[number] = edit(bundle.shards[number])
    return bundle


def flipped(bundle, position, shard=0):
    bundle.shards[shard][position] ^= 1
    return bundle


def with_version(bundle, **fields):
    bundle.header.version.Clear()
    bundle.header.version.MergeFrom(type(bundle.header.version)(**fields))
    return bundle


def one_byte_big_endian(dtype):
    return Bundle(big_endian=True).add("w", np.ones(3, np.uint8), dtype)


READABLE = {
    "intact": numbers(),
    "bytes after the last tensor": with_shard(numbers(), 0, lambda data: data + b"more"),
    "another shard missing": with_shard(numbers(), 1, lambda _: None),
    "another tensor flipped": flipped(numbers(), 5, shard=1),
    "another entry malformed": with_raw_entry(numbers(), b"other", b"\xff"),
    "another entry of an unknown type": with_entry(numbers(), b"other", dtype=77),
    "a newer producer": with_version(numbers(), producer=9, min_consumer=1, bad_consumers=[2]),
    "no version": with_version(numbers()),
    "empty, past the end of its shard": with_entry(empty(), offset=99),
    "no strings": words(np.array([], object)),
    "strings that claim too many bytes": with_entry(words(), size=330),
    "strings that claim too few bytes": with_entry(words(), size=4),
    "variants": variants(),
    "slices": sliced(),
    "slices on two axes": sliced([[(0, 1), None], [(1, 3), (0, 2)], [(1, 3), (2, 1)]]),
    "an empty slice": sliced([*HALVES, [(4, 0), None]]),
}

REFUSED = {
    "shard missing": (with_shard(numbers(), 0, lambda _: None), "data-00000-of-00002 is missing"),
    "shard of an empty tensor missing": (with_shard(empty(), 0, lambda _: None), "is missing"),
    "shard cut": (with_shard(numbers(), 0, lambda data: data[:-1]), "it has 47 bytes, and needs at least 48"),
    "shard is a pointer": (with_shard(numbers(), 0, lambda _: LFS_POINTER), "is a Git LFS pointer"),
    "bit flipped": (flipped(numbers(), 47), "fails its checksum"),
    "empty with a wrong checksum": (with_entry(empty(), crc32c=0), "fails its checksum"),
    "shard out of range": (with_entry(numbers(), shard_id=2), "data-00002-of-00002 is missing"),
    "negative offset": (with_entry(numbers(), offset=-1), "its offset is negative"),
    "huge offset": (with_entry(numbers(), offset=2**63 - 1), "is cut short"),
    "wrong size": (with_entry(numbers(), size=44), "44 bytes are not the size of a tensor<4x3xf32>"),
    "wrong shape": (with_shape(numbers(), 4, 4), "48 bytes are not the size of a tensor<4x4xf32>"),
    "unknown dimension": (with_shape(numbers(), -1, 3), "has an unknown dimension"),
    "overflowing shape": (with_shape(numbers(), 2**62, 4), "too many elements"),
    "overflowing empty shape": (with_shape(empty(), 2**62, 4, 0), "too many elements"),
    "malformed entry": (with_raw_entry(numbers(), b"w", b"\xff"), "it is malformed"),
    "needs a newer reader": (with_version(numbers(), producer=2, min_consumer=2), "version 2 of the format"),
    "bans this reader": (with_version(numbers(), producer=1, bad_consumers=[1]), "version 1 of the format"),
    "negative producer": (with_version(numbers(), producer=-1), "version -1 of the format"),
    "string length flipped": (flipped(words(), 0), "fails its checksum"),
    "checksum of lengths flipped": (flipped(words(), 4), "fails its checksum"),
    "string byte flipped": (flipped(words(), 100), "fails its checksum"),
    "strings cut": (with_shard(words(), 0, lambda data: data[:200]), "is cut short"),
    "fewer bytes than strings": (with_entry(words(), size=2), "2 bytes are not the size"),
    "lengths past the size": (with_entry(words(), size=3), "fails its checksum"),
    "endless length": (with_shard(words(), 0, lambda data: b"\xff" * len(data)), "fails its checksum"),
    "variant flipped": (flipped(variants(), -1), "fails its checksum"),
    "big-endian variant": (variants(big_endian=True), "cannot read variant from a big-endian"),
    "big-endian float8": (one_byte_big_endian("float8_e5m2"), "cannot read float8_e5m2 from a big-endian"),
    "big-endian int4": (one_byte_big_endian("int4"), "cannot read int4 from a big-endian"),
    "shard of an empty slice missing": (
        with_shard(Bundle(shards=3).add_sliced("w", NUMBERS, [*HALVES, [(4, 0), (0, 3)]]), 2, lambda _: None),
        "data-00002-of-00003 is missing",
    ),
    "slice listed twice": (sliced([*HALVES, HALVES[0]]), "it lists a slice twice"),
    "shard of a slice missing": (with_shard(sliced(), 1, lambda _: None), "data-00001-of-00002 is missing"),
    "slice flipped": (flipped(sliced(), 0, shard=1), "fails its checksum"),
    "slice without an entry": (with_raw_entry(sliced(), slice_key("w", HALVES[1]), None), "has no entry"),
    "overlapping slices": (sliced([[(0, 3), None], [(2, 2), None]]), "its slices overlap"),
    "slice outside the shape": (with_shape(sliced(), 3, 3), "lies outside its shape"),
}
