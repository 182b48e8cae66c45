"""The index and its table: whatever is wrong with them is a CheckpointError."""

import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irdump.file_marks import TABLE_END
from irdump.model.checkpoint import index, slices, snappy, table
from irdump.model.checkpoint.bundle import Checkpoint, CheckpointError, OldFormatError
from irdump.model.checkpoint.errors import TableError
from irdump.protos.wire import encode_varint
from tests.model.checkpoint import cases, damaged
from tests.model.checkpoint.writer import Bundle, block, framed
from tests.model.checkpoint.writer import table as table_of

ENTRIES = damaged.sample().table_entries()
INDEX = table_of(ENTRIES)
A, B = (b"a", b"1"), (b"b", b"2")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("per_block", [1, 4, 100])
def test_a_table_reads_back(per_block, compressed):
    assert list(table.read_table(table_of(ENTRIES, per_block, compressed)).items()) == ENTRIES


def test_snappy_has_three_kinds_of_copy_and_they_may_overlap():
    literal, short, medium, long = b"\x08abc", b"\x0d\x03", b"\x06\x0a\0", b"\x0b\x01\0\0\0"
    assert snappy.decompress(b"\x0f" + literal + short + medium + long) == b"abc" + b"abcabca" + b"ab" + b"bbb"
    start = bytes(range(256)) + b"z"
    assert snappy.decompress(b"\x85\x02\xf4\x00\x01" + start + b"\x21\x01") == start + b"\0\1\2\3"


@pytest.mark.parametrize("data", [b"\x04\x08abc", b"\x02\x08abc", b"\x03\x08ab", b"\x05\0a\x01\x02", b"\x05\0a\x01\0"])
def test_malformed_snappy(data):
    with pytest.raises(TableError):
        snappy.decompress(data)


def one_block(content, compression=0):
    return framed([(b"z", content, compression)])


def restarts(*offsets):
    return struct.pack(f"<{len(offsets) + 1}I", *offsets, len(offsets))


DAMAGED = {
    "it is empty": b"",
    "is a Git LFS pointer": cases.LFS_POINTER,
    "it is cut short or is another kind of file": INDEX[:-1],
    "the block at byte 0 fails its checksum": b"\1" + INDEX[1:],
    "runs past the end of the file": INDEX[-100:],
    "a length or an offset in it is malformed": b"\xff" * 40 + TABLE_END,
    "unknown kind of compression": one_block(block([A]), 2),
    "unpacks to over 256 MiB": one_block(b"\xff\xff\xff\xff\x0f", 1),
    "keys in the block at byte 0 are out of order": one_block(block([B, A])),
    "are out of order": framed([(b"a", block([A, B]), 0)]),
    "its blocks are out of order": framed([(b"b", block([A]), 0), (b"a", block([]), 0)]),
    "wrong count of restart points": one_block(b"\xff" * 4),
    "does not start at a restart point": one_block(b"\0\1\0a" + restarts(2)),
    "a restart point is not at an entry": one_block(b"\0\1\0a" + restarts(0, 2)),
    "an entry does not fit its block": one_block(b"\0\1\5a" + restarts(0)),
    "does not fit": one_block(b"\0\1\0a\1\1\0b" + restarts(0, 4)),
    "it has no header": table_of([A]),
    "its header is malformed": table_of([(b"", b"\xff")]),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_index_is_named_with_the_cause(tmp_path, cause):
    (tmp_path / "c.index").write_bytes(DAMAGED[cause])
    with pytest.raises(CheckpointError, match=rf"c\.index, .*{cause}"):
        Checkpoint(str(tmp_path / "c"))


def test_a_missing_index(tmp_path):
    with pytest.raises(CheckpointError, match=r"c\.index, is missing"):
        Checkpoint(str(tmp_path / "c"))


@pytest.mark.parametrize("name", ["c[1]", "c[1]-00000-of-00002"])
def test_the_old_format_is_unsupported(tmp_path, name):
    (tmp_path / name).write_bytes(table_of([(b"", b"\n\0")]))
    with pytest.raises(OldFormatError, match=r"old single-file format \(V1\), which is not supported"):
        Checkpoint(str(tmp_path / "c[1]"))


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (index, "MAX_TABLE_BYTES", 100),
        (table, "MAX_TABLE_BYTES", 2000),
        (table, "MAX_ENTRIES", 20),
        (table, "MAX_VALUE_BYTES", 5),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, value):
    bundle = Bundle()
    for number in range(20):
        bundle.add("long" * 50 + str(number), 1)
    # Keys share their start, so they spell out to far more than the file holds.
    (tmp_path / "c.index").write_bytes(one_block(block(bundle.table_entries(), restart_interval=100)))
    assert (tmp_path / "c.index").stat().st_size < 2000
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(CheckpointError, match="which is the limit"):
        Checkpoint(str(tmp_path / "c"))


def test_the_limit_on_slices_side_by_side(tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "MAX_SIDE_BY_SIDE", 2)
    grid = [[(row, 1), (column, 1)] for row in range(4) for column in range(3)]
    bundle = cases.sliced(grid).add_sliced("row", np.arange(50), [[(start, 1)] for start in range(50)])
    (damage,) = Checkpoint(bundle.write(tmp_path / "c")).inspect(["row", "w"], checksums=False).damage
    assert damage.keys == ("w",) and "which is the limit" in damage.cause


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return damaged.sample().write(tmp_path_factory.mktemp("damaged") / "c")


def test_repaired_checksums_let_damage_reach_the_entries():
    assert b"_CHECKPOINTABLE_OBJECT_GRAPh" in table.read_table(
        damaged.with_checksums(INDEX.replace(b"GRAPH", b"GRAPh"))
    )


# Counted from the end, where the footer and the list of blocks are. They are small, and every read depends on them.
POSITIONS = st.one_of(*(st.sampled_from(span) for span in (range(-48, -40), range(-180, -48), range(-len(INDEX), 0))))
BYTES = st.sampled_from(range(256))


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.dictionaries(POSITIONS, BYTES, min_size=1, max_size=2), st.booleans())
def test_any_damage_to_the_file(prefix, edits, compressed):
    data = bytearray(table_of(ENTRIES, compressed=compressed))
    for position, byte in edits.items():
        data[position] = byte
    damaged.exercise(prefix, damaged.with_checksums(bytes(data)))


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.sampled_from([(key, position) for key, value in ENTRIES for position in range(len(value))]),
    st.one_of(st.integers(0, 30), st.sampled_from([127, 2**31, 2**62, -1])),
)
def test_any_number_in_an_entry(prefix, place, number):
    key, position = place
    entries = dict(ENTRIES)
    entries[key] = entries[key][:position] + encode_varint(number) + entries[key][position + 1 :]
    damaged.exercise(prefix, table_of(list(entries.items())))
