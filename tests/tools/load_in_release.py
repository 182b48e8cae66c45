"""Load and run models in the TensorFlow of this Python, which may be 3.7: `load_in_release.py PATH...`.

Prints a JSON line a model, with its path and the step at which each loader fails. Every graph is imported as it is, as
Serving's loader does, and placed. A SavedModel is also loaded in a session and, from 2.0 on, by `tf.saved_model.load`,
and its signatures are run.
"""

import json
import os
import sys

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from isolation import isolated
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import function_def_to_graph
from tensorflow.python.saved_model import loader_impl

v1 = tf.compat.v1


def example(dtype, sizes):
    shape = [2 if size is None or size < 0 else size for size in sizes]
    return np.full(shape, b"", object) if dtype == tf.string else np.ones(shape, dtype.as_numpy_dtype)


def new_session():
    return v1.Session(graph=tf.Graph(), config=v1.ConfigProto(allow_soft_placement=True))


def read(path, message):
    with open(path, "rb") as file:
        return text_format.Parse(file.read(), message) if path.endswith("txt") else message.FromString(file.read())


def graph_steps(path):
    yield "import"
    if os.path.isdir(path):
        graph_def = loader_impl.parse_saved_model(path).meta_graphs[0].graph_def
    elif os.path.basename(path).startswith("saved_model."):
        graph_def = read(path, saved_model_pb2.SavedModel()).meta_graphs[0].graph_def
    else:
        graph_def = read(path, v1.MetaGraphDef()).graph_def if path.endswith(".meta") else read(path, v1.GraphDef())
    with new_session() as session:
        tf.import_graph_def(graph_def, name="")
        yield "place"
        session.run(tf.no_op())
        nodes = b"".join(node.SerializeToString() for node in graph_def.node)
        for function in graph_def.library.function:
            if function.signature.name.encode() in nodes:
                yield f"import {function.signature.name}"
                function_def_to_graph.function_def_to_graph(function)


def session_steps(path):
    yield "session"
    tags = list(loader_impl.parse_saved_model(path).meta_graphs[0].meta_info_def.tags)
    with new_session() as session:
        for key, signature in sorted(v1.saved_model.load(session, tags, path).signature_def.items()):
            if not key.startswith("__"):
                yield f"session {key}"
                feeds = {
                    info.name: example(tf.as_dtype(info.dtype), [dim.size for dim in info.tensor_shape.dim])
                    for info in signature.inputs.values()
                }
                session.run([info.name for info in signature.outputs.values()], feeds)


def python_steps(path):
    yield "python"
    model = tf.saved_model.load(path, list(loader_impl.parse_saved_model(path).meta_graphs[0].meta_info_def.tags))
    for key, function in sorted(model.signatures.items()):
        yield f"python {key}"
        inputs = zip(function._arg_keywords, function.inputs)  # noqa: B905
        function(**{name: tf.constant(example(x.dtype, x.shape if x.shape.rank else [])) for name, x in inputs})


def failures(path):
    loaders = [graph_steps]
    if os.path.isdir(path):
        loaders += [session_steps, python_steps] if tf.executing_eagerly() else [session_steps]
    found = {}
    for loader in loaders:
        steps = []
        try:
            steps.extend(loader(path))
        except Exception as error:  # Whatever TensorFlow raises is the answer.
            found[steps[-1]] = f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
    return found


if __name__ == "__main__":
    for model, answer in isolated(failures, sys.argv[1:], seconds=120):
        print(json.dumps([model, answer]), flush=True)
