"""Reading and inspecting tensors. test_against_tensorflow.py holds TensorFlow to the same cases."""

import math
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from irdump.model.checkpoint import values
from irdump.model.checkpoint.bundle import OBJECT_GRAPH_KEY, Checkpoint, CheckpointError, CheckpointObject
from tests.model.checkpoint import cases
from tests.model.checkpoint.writer import Bundle
from tests.support import EXAMPLES, ROOT

SCALER = str(EXAMPLES / "scaler/variables/variables")
both_byte_orders = pytest.mark.parametrize("big_endian", [False, True], ids=["little", "big"])


@pytest.fixture
def opened(tmp_path):
    return lambda bundle: Checkpoint(bundle.write(tmp_path / "c"))


def test_a_checkpoint_that_tensorflow_wrote():
    checkpoint = Checkpoint(SCALER)
    key = "offset/.ATTRIBUTES/VARIABLE_VALUE"
    assert list(checkpoint.tensors) == [OBJECT_GRAPH_KEY, key]
    tensor = checkpoint.tensors[key]
    assert (tensor.name, tensor.dtype.name, tensor.shape, tensor.byte_count) == ("offset", "float", (2,), 8)
    assert checkpoint.read(key).tolist() == [0.5, 1.5]
    assert checkpoint.objects[checkpoint.objects[0].children["offset"]].keys == {"VARIABLE_VALUE": key}


def test_checking_imports_no_numpy():
    program = f"""if True:
        import sys
        from irdump.model.checkpoint.bundle import Checkpoint
        checkpoint = Checkpoint({SCALER!r})
        assert checkpoint.objects and not checkpoint.inspect(checkpoint.tensors, checksums=True).damage
        assert "numpy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)


@pytest.mark.parametrize("name", cases.READABLE)
def test_what_tensorflow_reads_is_read(opened, name):
    checkpoint = opened(cases.READABLE[name])
    assert checkpoint.inspect(["w"], checksums=True).damage == []
    array = checkpoint.read("w")
    known = [known.tolist() for known in (cases.NUMBERS, cases.WORDS, cases.NO_VALUE)]
    assert array.shape == checkpoint.tensors["w"].shape
    assert array.tolist() in [*known, []]


@pytest.mark.parametrize("name", cases.REFUSED)
def test_what_tensorflow_refuses_is_refused(opened, name):
    bundle, cause = cases.REFUSED[name]
    with pytest.raises(CheckpointError, match=cause):
        opened(bundle).read("w")
    if "version" not in cause:
        (damage,) = opened(bundle).inspect(["w"], checksums=True).damage
        assert cause in damage.cause and f"'w': {damage.file} " in damage.cause and damage.keys == ("w",)
        assert opened(bundle).inspect(["w"], checksums=False).damage == ([] if "checksum" in cause else [damage])


def test_damage_is_grouped_by_file_and_cause(opened):
    bundle = Bundle(shards=2)
    for number, key in enumerate("abcdefg"):
        bundle.add(key, cases.NUMBERS, shard=int(number > 4))
    bundle.shards = [cases.flipped(bundle, 0).shards[0][:100], None]
    damage = opened(bundle).inspect("abcdefgg", checksums=True).damage
    assert [(each.file[7:12], "".join(each.keys)) for each in damage] == [
        ("00000", "a"),
        ("00000", "cde"),
        ("00001", "fg"),
    ]


@pytest.mark.parametrize(
    "make", [os.mkdir, os.mkfifo, lambda path: os.symlink(path, path)], ids=["dir", "pipe", "loop"]
)
def test_a_shard_that_is_no_file(opened, tmp_path, make):
    make(tmp_path / "c.data-00000-of-00002")
    (damage,) = opened(cases.with_shard(cases.numbers(), 0, lambda _: None)).inspect(["w"], checksums=False).damage
    assert "cannot be opened" in damage.cause


def test_a_shard_that_shrinks_while_it_is_read(opened, tmp_path):
    blocks = opened(cases.numbers()).blocks("w")
    os.truncate(tmp_path / "c.data-00000-of-00002", 10)
    with pytest.raises(CheckpointError, match="was cut short while"):
        next(blocks)


@both_byte_orders
@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "u4", "i8", "f2", "f4", "f8", "c8", "c16"])
def test_numbers(opened, dtype, big_endian):
    expected = (np.arange(6).reshape(2, 3) * (1 + 2j if "c" in dtype else 1)).astype(dtype)
    found = opened(Bundle(big_endian=big_endian).add("w", expected)).read("w")
    assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())


@both_byte_orders
def test_strings(opened, big_endian):
    strings = np.array([b"\0\xff" * (number % 7 if number < 1500 else number % 90) for number in range(5000)], object)
    assert opened(Bundle(big_endian=big_endian).add("w", strings)).read("w").tolist() == strings.tolist()


@pytest.mark.parametrize(
    ("dtype", "bits", "expected"),
    [
        ("bfloat16", np.uint16([0x3F80, 0xC020]), np.float32([1, -2.5])),
        ("qint16", np.uint16([1, 0xFFFF]), np.int16([1, -1])),
        ("quint8", np.uint8([255]), np.uint8([255])),
        ("int4", np.uint8([7, 8, 15]), np.int8([7, -8, -1])),
        ("uint2", np.uint8([3]), np.uint8([3])),
        ("float8_e5m2", np.uint8([1, 0x7B, 0xFC, 0x7D]), np.float32([2**-16, 57344, -math.inf, math.nan])),
        ("float8_e4m3fn", np.uint8([0x7E, 0x80, 0x7F]), np.float32([448, -0.0, math.nan])),
        ("float8_e4m3fnuz", np.uint8([0x7F, 0x80]), np.float32([240, math.nan])),
        ("float4_e2m1fn", np.uint8([1, 7, 15]), np.float32([0.5, 6, -6])),
    ],
)
def test_types_that_numpy_lacks(opened, dtype, bits, expected):
    np.testing.assert_array_equal(opened(Bundle().add("w", bits, dtype)).read("w"), expected, strict=True)


@both_byte_orders
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16"])
def test_nan_and_infinity_are_found(opened, dtype, big_endian):
    largest = np.finfo(dtype).max
    # Next to the largest, the second has every bit of the exponent's lower part set.
    finite = np.array([largest, 1, -largest, np.finfo(dtype).tiny], dtype)
    odd = {"nan": math.nan, "inf": math.inf, "low": complex(0, -math.inf) if "c" in dtype else -math.inf}
    bundle = Bundle(big_endian=big_endian).add("finite", finite).add("ints", np.int32([0x7FC00000, -1]))
    for key, value in odd.items():
        bundle.add(key, np.append(finite, np.array(value, dtype)))
    checkpoint = opened(bundle)
    assert checkpoint.inspect(checkpoint.tensors, checksums=True).non_finite == ["inf", "low", "nan"]
    assert checkpoint.inspect(checkpoint.tensors, checksums=False).non_finite == []


def test_nan_is_found_in_types_that_numpy_lacks_and_in_any_chunk(opened):
    bundle = Bundle().add("a", np.uint16([0x7F7F]), "bfloat16").add("b", np.uint16([0xFF80]), "bfloat16")
    bundle.add("c", np.uint8([0x80]), "float8_e4m3fn").add("d", np.uint8([0x80]), "float8_e4m3fnuz")
    bundle.add("e", np.float32([math.nan, *[0] * 70_000])).add("f", np.float32([*[0] * 70_000, math.nan]))
    assert opened(bundle).inspect("abcdef", checksums=True).non_finite == list("bdef")


@pytest.mark.parametrize("limit", [1, 2, 5, 12, 25, 60])
@pytest.mark.parametrize("dtype", [np.int32, object])
def test_blocks_do_not_depend_on_slices(opened, monkeypatch, limit, dtype):
    monkeypatch.setattr(values, "_BLOCK_NUMBERS", limit)
    monkeypatch.setattr(values, "_BLOCK_STRINGS", limit)
    array = np.array([b"%d" % n if dtype is object else n for n in range(60)], dtype).reshape(5, 3, 4)
    parts = [[(3, 2), None, None], [(0, 3), None, (1, 3)], [(0, 3), (0, 1), (0, 1)], [(0, 3), (1, 2), (0, 1)]]
    checkpoint = opened(Bundle(shards=3).add("whole", array).add_sliced("parts", array, parts))
    assert list(checkpoint.tensors) == ["parts", "whole"]
    whole, joined = ([block.tolist() for block in checkpoint.blocks(key)] for key in ("whole", "parts"))
    assert whole == joined and max(map(len, whole)) <= limit
    assert [value for block in whole for value in block] == array.ravel().tolist()


def test_some_slices_cover_only_themselves(opened):
    checkpoint = opened(cases.sliced([[(0, 1), None], [(1, 2), None]]))
    assert checkpoint.covers("w", [(0, 3), None]) and checkpoint.covers("w", [(1, 1), (1, 2)])
    assert not any(checkpoint.covers("w", box) for box in ([None, None], [(2, 2), None], [None], [(0, 1), (0, 4)]))
    assert checkpoint.inspect(["w"], checksums=True).damage == []
    with pytest.raises(CheckpointError, match="lists only some of its slices"):
        checkpoint.read("w")


def test_tensorflow_does_not_reslice_every_dtype(opened):
    checkpoint = opened(cases.sliced().add_sliced("half", cases.NUMBERS.astype("f2"), cases.HALVES))
    assert checkpoint.can_reslice("w", [None, None]) and checkpoint.can_reslice("half", cases.HALVES[1])
    assert not checkpoint.can_reslice("half", [None, None])


def test_a_claimed_size_allocates_nothing_and_a_shape_may_be_beyond_numpy(opened):
    with pytest.raises(CheckpointError, match="is cut short"):
        opened(cases.with_entry(cases.with_shape(cases.numbers(), 2**50), size=2**52)).read("w")
    with pytest.raises(CheckpointError, match="numpy cannot hold"):
        opened(cases.with_shape(cases.numbers(), 12, *[1] * 100)).read("w")


def test_checking_needs_memory_for_a_chunk(opened):
    bundle = Bundle().add("numbers", np.zeros(4 << 20, np.float32)).add("long", np.array([bytes(16 << 20)], object))
    bundle.add("many", np.full(300_000, b"ab", object)).add("variant", np.array([bytes(16 << 20)], object), "variant")
    checkpoint = opened(bundle)
    tracemalloc.start()
    try:
        assert checkpoint.inspect(checkpoint.tensors, checksums=True).damage == []
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_the_object_graph(opened):
    slot = {"original_variable_node_id": 1, "slot_name": "m", "slot_variable_node_id": 2}
    nodes = [
        {"children": [{"node_id": 1, "local_name": "w"}], "slot_variables": [slot]},
        {"attributes": [{"name": "VARIABLE_VALUE", "full_name": "dense/kernel", "checkpoint_key": "w"}]},
        {},
    ]
    checkpoint = opened(cases.numbers().add("x/.ATTRIBUTES/VARIABLE_VALUE", 1).add_object_graph(nodes=nodes))
    assert checkpoint.objects[0] == CheckpointObject({"w": 1}, {}, ((1, "m", 2),))
    assert [tensor.name for tensor in checkpoint.tensors.values()] == [OBJECT_GRAPH_KEY, "other", "dense/kernel", "x"]


def test_no_object_graph(opened):
    assert opened(cases.numbers()).objects == ()


@pytest.mark.parametrize(
    ("bundle", "cause"),
    [
        (cases.numbers().add(OBJECT_GRAPH_KEY, np.array(b"\xff", object)), "not a TrackableObjectGraph"),
        (cases.numbers().add(OBJECT_GRAPH_KEY, 1.0), "not one string"),
        (cases.numbers().add_object_graph(nodes=[{"children": [{"node_id": 1}]}]), "object 1, and has 1 object"),
        (cases.flipped(cases.numbers().add_object_graph(nodes=[{}]), -1), "fails its checksum"),
    ],
)
def test_a_bad_object_graph_leaves_the_tensors_readable(opened, bundle, cause):
    checkpoint = opened(bundle)
    assert checkpoint.tensors["w"].name == "w"
    with pytest.raises(CheckpointError, match=cause):
        _ = checkpoint.objects
