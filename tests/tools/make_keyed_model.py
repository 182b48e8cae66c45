"""Rewrite tests/data/keyed_model, whose signatures have keys of every kind: `tox -e make-examples`."""

import shutil

import tensorflow as tf

from tests.support import DATA


def keyed_model(path):
    module = tf.Module()
    module.scale = tf.Variable([2.0, 3.0], name="scale")

    def rows(name):
        return tf.TensorSpec([None, 2], name=name)

    @tf.function(input_signature=[rows("left"), rows("right"), tf.TensorSpec([], tf.bool, "training")])
    def serve(left, right, training):
        scaled = tf.cond(training, lambda: left * module.scale, lambda: left / module.scale)
        return {"difference": scaled - right, "sum": scaled + right}

    @tf.function(input_signature=[rows("a-b"), rows("aB"), rows("a_c")])
    def odd(first, second, third):
        parts = tf.sparse.from_dense(first - second)
        return {"parts": parts, "rest": first + 2 * second + 4 * third}

    @tf.function(input_signature=[rows("left"), rows("offset")])
    def with_default(left, offset=tf.constant([[1.0, 5.0]])):  # noqa: B008
        return {"sum": left - offset}

    tf.saved_model.save(module, str(path), {"serving_default": serve, "odd": odd, "defaulted": with_default})


if __name__ == "__main__":
    shutil.rmtree(DATA / "keyed_model", ignore_errors=True)
    keyed_model(DATA / "keyed_model")
