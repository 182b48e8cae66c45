"""What must hold of any index, however damaged. The property test and the fuzzer share it."""

import contextlib
import pathlib
import struct

import numpy as np

from irdump.model.checkpoint.bundle import Checkpoint, CheckpointError
from irdump.protos import wire
from tests.model.checkpoint import cases
from tests.model.checkpoint.writer import Bundle, checksum


def sample():
    """A small checkpoint with something of every kind."""
    bundle = Bundle(shards=2).add("a", cases.NUMBERS).add("b", cases.WORDS[:2], shard=1)
    bundle.add("c", cases.NO_VALUE, "variant").add("d", np.arange(3, dtype=np.uint8), "float8_e5m2")
    bundle.add_sliced("e", cases.NUMBERS, [[(0, 1), None], [(1, 3), (0, 2)], [(1, 3), (2, 1)]])
    bundle.add_sliced("f", cases.WORDS[:2], [[(0, 1)], [(1, 1)]])
    variable = {"attributes": [{"name": "VARIABLE_VALUE", "full_name": "kernel", "checkpoint_key": "a"}]}
    return bundle.add_object_graph(nodes=[{"children": [{"node_id": 1, "local_name": "a"}]}, variable])


def with_checksums(index):
    """The index with the checksum of each block that it locates put right, so that damage gets past them."""
    data = bytearray(index)

    def numbers(source, position, count):
        for _ in range(count):
            value, position = wire.decode_varint(source, position)
            yield value
        yield position

    def repair(offset, size):
        if offset + size + 5 <= len(data):
            struct.pack_into("<I", data, offset + size + 1, checksum(bytes(data[offset : offset + size + 1])))

    with contextlib.suppress(wire.WireError):
        _, _, list_offset, list_size, _ = numbers(index[-48:], 0, 4)
        repair(list_offset, list_size)
        listing, position = index[list_offset : list_offset + list_size], 0
        while position < len(listing) - 4 - 4 * int.from_bytes(listing[-4:], "little"):
            _, added, value_size, position = numbers(listing, position, 3)
            offset, size, _ = numbers(listing, position + added, 2)
            repair(offset, size)
            position += added + value_size
    return bytes(data)


def exercise(prefix, index):
    """Only CheckpointError is raised, and a tensor can be read just if it is whole and passes inspection."""
    pathlib.Path(f"{prefix}.index").write_bytes(index)
    try:
        checkpoint = Checkpoint(prefix)
    except CheckpointError:
        return
    with contextlib.suppress(CheckpointError):
        assert all(child < len(checkpoint.objects) for each in checkpoint.objects for child in each.children.values())
    for key, tensor in checkpoint.tensors.items():
        is_whole = checkpoint.covers(key, [None] * len(tensor.shape))
        is_intact = not checkpoint.inspect([key], checksums=True).damage
        assert not (is_intact and checkpoint.inspect([key], checksums=False).damage)
        try:
            count = sum(map(len, checkpoint.blocks(key)))
        except CheckpointError:
            assert not (is_whole and is_intact)
            continue
        assert is_whole and is_intact and count == np.prod(tensor.shape, dtype=object)
        with contextlib.suppress(CheckpointError):
            assert checkpoint.read(key).shape == tensor.shape
