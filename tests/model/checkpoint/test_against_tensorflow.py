"""The reader against TensorFlow's, on checkpoints that TensorFlow writes and on those of writer.py."""

import contextlib

import numpy as np
import pytest

from irdump.ir.types import DTYPES, RESOURCE, STRING, VARIANT
from irdump.model.checkpoint.bundle import Checkpoint, OldFormatError
from tests.model.checkpoint import cases
from tests.model.checkpoint.writer import Bundle

pytestmark = pytest.mark.tensorflow

STORABLE = [dtype for dtype in DTYPES.values() if not dtype.is_ref and dtype not in (RESOURCE, VARIANT)]
SHAPES = [(), (0,), (1,), (5, 0, 2), (7, 3), (2, 3, 4, 5), (2000,)]


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture(scope="module")
def oracle():
    from tests.tools import compare_checkpoints

    return compare_checkpoints


def random_bits(dtype, shape, seed):
    """Any bit pattern that the type has, as strings or as unsigned or complex numbers."""
    random, count = np.random.default_rng([dtype.number, seed]), int(np.prod(shape))
    if dtype is STRING:
        return np.array([random.bytes(random.choice([0, 3, 127, 128, 400])) for _ in range(count)], object).reshape(
            shape
        )
    bits = {"bool": 1, "int4": 4, "uint4": 4, "float4_e2m1fn": 4, "int2": 2, "uint2": 2}.get(dtype.name, 8)
    data = random.integers(1 << bits, size=count * dtype.size, dtype=np.uint8)
    return data.view(f"{'c' if dtype.kind == 'complex' else 'u'}{dtype.size}").reshape(shape)


def tensor_of(tf, dtype, bits):
    theirs = tf.as_dtype(dtype.number)
    if dtype.kind == "quantized":
        return tf.bitcast(bits, theirs)
    return tf.constant(bits if dtype is STRING else bits.view(theirs.as_numpy_dtype), theirs)


def save(tf, prefix, tensors, specs=None):
    names = [name for name, _ in tensors]
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=names,
        shape_and_slices=specs or [""] * len(names),
        tensors=[tensor for _, tensor in tensors],
    )
    return str(prefix)


def assert_all_equal(oracle, prefix, count):
    assert list(oracle.compare(prefix).values()) == ["equal"] * count


@pytest.mark.parametrize("dtype", STORABLE, ids=lambda dtype: dtype.name)
def test_every_dtype_and_shape_in_several_shards(tf, oracle, tmp_path, dtype):
    tensors = [(f"t{n}", tensor_of(tf, dtype, random_bits(dtype, shape, n))) for n, shape in enumerate(SHAPES)]
    parts = [save(tf, tmp_path / f"part{n}", tensors[n::3]) for n in range(3)]
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=parts, destination_prefix=str(tmp_path / "all"))
    assert len(list(tmp_path.glob("all.data-*"))) == 3
    assert_all_equal(oracle, str(tmp_path / "all"), len(SHAPES))


@pytest.mark.parametrize("dtype", STORABLE, ids=lambda dtype: dtype.name)
def test_every_dtype_big_endian_and_compressed(oracle, tmp_path, dtype):
    bundle = Bundle(shards=2, big_endian=True)
    for number, shape in enumerate(SHAPES):
        bundle.add(f"t{number}", random_bits(dtype, shape, number), dtype.name, shard=number % 2)
    outcomes = oracle.compare(bundle.write(tmp_path / "big", compressed=True))
    assert list(outcomes.values()) == ["refused by both" if dtype.kind == "narrow" else "equal"] * len(SHAPES)


@pytest.mark.parametrize("dtype", STORABLE, ids=lambda dtype: dtype.name)
def test_every_dtype_in_slices(tf, oracle, tmp_path, dtype):
    bits = random_bits(dtype, (70, 5, 3), 0)
    pieces = {"0,65:-:-": bits[:65], "65,5:0,2:-": bits[65:, :2], "65,5:2,3:0,3": bits[65:, 2:]}
    tensors = [("a\0b", tensor_of(tf, dtype, np.ascontiguousarray(piece))) for piece in pieces.values()]
    prefix = save(tf, tmp_path / "sliced", tensors, [f"70 5 3 {spec}" for spec in pieces])
    checkpoint = Checkpoint(prefix)
    assert list(checkpoint.tensors) == ["a\0b"]
    assert oracle.same_bits(checkpoint.read("a\0b"), tensor_of(tf, dtype, bits).numpy())
    for spec, extents in {
        "-:-:-": [None] * 3,
        "0,65:-:-": [(0, 65), None, None],
        "1,2:-:-": [(1, 2), None, None],
    }.items():
        with contextlib.nullcontext() if checkpoint.can_reslice("a\0b", extents) else pytest.raises(tf.errors.OpError):
            oracle.restore(prefix, "a\0b", dtype.number, f"70 5 3 {spec}")


def test_slices_that_span_several_blocks(tf, oracle, tmp_path):
    values = np.random.default_rng(0).random((3, 9000, 70), np.float32)
    pieces = {"-:0,8500:-": values[:, :8500], "-:8500,500:0,9": values[:, 8500:, :9]}
    pieces["-:8500,500:9,61"] = values[:, 8500:, 9:]
    tensors = [("w", piece) for piece in pieces.values()]
    assert_all_equal(oracle, save(tf, tmp_path / "c", tensors, [f"3 9000 70 {spec}" for spec in pieces]), 1)


def test_an_index_of_several_blocks(tf, oracle, tmp_path):
    random = np.random.default_rng(0)
    prefix = save(tf, tmp_path / "c", [(random.bytes(300).hex(), np.int32(n)) for n in range(1200)])
    assert (tmp_path / "c.index").stat().st_size > 2 << 18
    assert_all_equal(oracle, prefix, 1200)


def test_objects_names_slots_and_a_sharding_policy(tf, oracle, tmp_path):
    kernel = tf.Variable(np.random.default_rng(0).random((40, 30), np.float32), name="dense/kernel")
    optimizer = tf.compat.v1.train.MomentumOptimizer(0.1, 0.9)
    optimizer.apply_gradients([(tf.ones_like(kernel), kernel)])
    root = tf.train.Checkpoint(kernel=kernel, optimizer=optimizer)
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=1000)
    prefix = root.write(str(tmp_path / "c"), tf.train.CheckpointOptions(experimental_sharding_callback=policy))
    assert len(list(tmp_path.glob("c.data-*"))) > 8
    assert set(oracle.compare(prefix).values()) == {"equal"}
    checkpoint = Checkpoint(prefix)
    children = checkpoint.objects[0].children
    assert checkpoint.tensors[checkpoint.objects[children["kernel"]].keys["VARIABLE_VALUE"]].name == "dense/kernel"
    ((original, slot_name, slot),) = checkpoint.objects[children["optimizer"]].slots
    assert (original, slot_name) == (children["kernel"], "momentum")
    assert checkpoint.read(checkpoint.objects[slot].keys["VARIABLE_VALUE"]).tolist() == np.ones((40, 30)).tolist()


def test_the_variants_of_an_iterator(tf, oracle, tmp_path):
    prefix = tf.train.Checkpoint(data=iter(tf.data.Dataset.range(5).shuffle(3))).write(str(tmp_path / "c"))
    assert sorted(oracle.compare(prefix).values()) == ["equal", "variant, accepted by both"]


def test_the_old_format_is_named(tf, tmp_path):
    tf.raw_ops.Save(filename=str(tmp_path / "old"), tensor_names=["w"], data=[cases.NUMBERS])
    with pytest.raises(OldFormatError):
        Checkpoint(str(tmp_path / "old"))


def restore_case(oracle, bundle, folder):
    entry = bundle.entries[b"w"]
    return oracle.restore(bundle.write(folder / "c"), "w", getattr(entry, "dtype", 1))


@pytest.mark.parametrize("name", cases.READABLE)
def test_tensorflow_reads_what_we_accept(oracle, tmp_path, name):
    theirs = restore_case(oracle, cases.READABLE[name], tmp_path)
    ours = Checkpoint(str(tmp_path / "c")).read("w")
    assert ours.shape == theirs.shape if name == "variants" else oracle.same_bits(ours, theirs.numpy())


@pytest.mark.parametrize("name", cases.REFUSED)
def test_tensorflow_refuses_what_we_refuse(tf, oracle, tmp_path, name):
    with pytest.raises(tf.errors.OpError):
        restore_case(oracle, cases.REFUSED[name][0], tmp_path)
