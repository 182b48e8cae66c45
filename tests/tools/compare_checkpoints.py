"""Compare every tensor of the checkpoints in some folders with TensorFlow's: `tox -e compare-checkpoints -- FOLDER...`.

The two must list the same tensors, refuse the same ones, and give the same bits for the rest.
"""

import collections
import pathlib
import sys

import numpy as np
import tensorflow as tf

from irdump.ir.types import VARIANT
from irdump.model.checkpoint.bundle import Checkpoint, CheckpointError

AGREEMENTS = "equal", "refused by both", "variant, accepted by both"


def same_bits(ours, theirs):
    """A type that numpy lacks is widened by its own library, which loses nothing but the payload of a float8 NaN."""
    theirs = np.asarray(theirs, object if isinstance(theirs, bytes) else None)
    if ours.shape != theirs.shape:
        return False
    if ours.dtype == object:
        return ours.tolist() == theirs.tolist()
    if theirs.dtype.type.__module__ != "numpy" or theirs.dtype.names:
        theirs = theirs.astype(ours.dtype)
    return ours.dtype == theirs.dtype and ours.tobytes() == theirs.tobytes()


def restore(prefix, key, dtype, part=""):
    (tensor,) = tf.raw_ops.RestoreV2(prefix=prefix, tensor_names=[key], shape_and_slices=[part], dtypes=[dtype])
    return tensor


def _outcome(checkpoint, reader, tensor):
    is_intact = not checkpoint.inspect([tensor.key], checksums=True).damage
    try:
        if tensor.dtype is VARIANT:  # It has no numpy form.
            restore(checkpoint.prefix, tensor.key, tf.variant)
            return "variant, accepted by both" if is_intact else "refused by irdump alone"
        theirs = reader.get_tensor(tensor.key)
    except (tf.errors.OpError, IndexError, RuntimeError):
        return "refused by TensorFlow alone" if is_intact else "refused by both"
    if not is_intact:
        return "refused by irdump alone"
    return "equal" if same_bits(checkpoint.read(tensor.key), theirs) else "different"


def compare(prefix):
    """The outcome for each key, or under "" for the checkpoint as a whole."""
    try:
        checkpoint = Checkpoint(prefix)
    except CheckpointError:
        checkpoint = None
    try:
        reader = tf.train.load_checkpoint(prefix)
    except (tf.errors.OpError, ValueError):
        return {"": "refused by TensorFlow alone" if checkpoint else "refused by both"}
    if not checkpoint:
        return {"": "refused by irdump alone"}
    shapes, dtypes = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
    listed = {key: (dtypes[key].as_datatype_enum, tuple(shapes[key])) for key in shapes}
    if listed != {key: (tensor.dtype.number, tensor.shape) for key, tensor in checkpoint.tensors.items()}:
        return {"": "listed differently"}
    return {key: _outcome(checkpoint, reader, tensor) for key, tensor in checkpoint.tensors.items()}


def main(folders):
    indexes = sorted(index for folder in folders for index in pathlib.Path(folder).rglob("*.index"))
    tally = collections.Counter()
    for index in indexes:
        for key, outcome in compare(str(index.with_suffix(""))).items():
            tally[outcome] += 1
            if outcome not in AGREEMENTS:
                print(f"{index}: {key!r}: {outcome}")
    print(f"{len(indexes)} checkpoints:", ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))
    return int(not tally["equal"] or not set(tally) <= set(AGREEMENTS))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
