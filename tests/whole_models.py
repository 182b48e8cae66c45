"""The SavedModels of tests/data/whole_models, and both of TensorFlow's loaders."""

import numpy as np

from irdump.protos.messages import message_class
from tests.support import DATA

FOLDER = DATA / "whole_models"
NAMES = sorted(path.name for path in FOLDER.iterdir())


def meta_graph_of(folder):
    return message_class("SavedModel").FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0]


def _example(dtype, sizes):
    shape = [2 if size is None or size < 0 else size for size in sizes]
    if dtype.name == "string":
        return np.full(shape, b"green", object)
    return (np.arange(np.prod(shape, dtype=int)).reshape(shape) % 3).astype(dtype.as_numpy_dtype)


def served(folder):
    """The outputs of `serving_default` in a session that is set up as Serving does it."""
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default(), tf.Session() as session:
        signature = tf.saved_model.load(session, ["serve"], str(folder)).signature_def["serving_default"]
        feeds = {
            info.name: _example(tf.as_dtype(info.dtype), [dim.size for dim in info.tensor_shape.dim])
            for info in signature.inputs.values()
        }
        outputs = session.run({key: info.name for key, info in signature.outputs.items()}, feeds)
    return {key: np.asarray(value).tolist() for key, value in outputs.items()}


def called(folder):
    """The same, through `tf.saved_model.load`."""
    import tensorflow as tf

    model = tf.saved_model.load(str(folder))
    function = model.signatures["serving_default"]
    specs = function.structured_input_signature[1]
    feeds = {
        key: tf.constant(_example(spec.dtype, spec.shape if spec.shape.rank else [])) for key, spec in specs.items()
    }
    return {key: np.asarray(value).tolist() for key, value in function(**feeds).items()}
