"""The SavedModels of tests/data/whole_models, and TensorFlow's loaders."""

import numpy as np

from irdump.protos.messages import message_class
from tests.serving_loader import run_requests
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


def _requests(folder):
    """For each signature, its feeds as a dtype's number and an array, and its fetches."""
    import tensorflow as tf

    for key, signature in sorted(meta_graph_of(folder).signature_def.items()):
        if not key.startswith("__"):
            feeds = {
                info.name: (info.dtype, _example(tf.as_dtype(info.dtype), [dim.size for dim in info.tensor_shape.dim]))
                for info in signature.inputs.values()
            }
            yield feeds, [info.name for _, info in sorted(signature.outputs.items())]


def served(folder):
    """Load and run each signature as Serving does. Raises RuntimeError if that fails."""
    run_requests(folder, meta_graph_of(folder).meta_info_def.tags, _requests(folder))


def in_session(folder):
    """The outputs of each signature, in a session that Python's loader sets up."""
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default(), tf.Session() as session:
        tf.saved_model.load(session, meta_graph_of(folder).meta_info_def.tags, str(folder))
        return [
            [np.asarray(value).tolist() for value in session.run(fetches, {name: feeds[name][1] for name in feeds})]
            for feeds, fetches in _requests(folder)
        ]


def called(folder):
    """The same, through `tf.saved_model.load`."""
    import tensorflow as tf

    def call(function):
        specs = function.structured_input_signature[1].items()
        feeds = {key: tf.constant(_example(one.dtype, one.shape if one.shape.rank else [])) for key, one in specs}
        return {key: np.asarray(value).tolist() for key, value in function(**feeds).items()}

    model = tf.saved_model.load(str(folder))
    return {key: call(model.signatures[key]) for key in sorted(model.signatures) if not key.startswith("__")}
