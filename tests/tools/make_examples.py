"""Rewrite the example models in docs/examples that TensorFlow makes: `tox -e make-examples`."""

import pathlib
import shutil

import tensorflow as tf

EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "docs/examples"


def five_nodes():
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 2], name="x")
        weights = tf.constant([[1.0, -1.0], [0.5, 2.0]], name="weights")
        tf.identity(tf.nn.relu(tf.matmul(x, weights, name="dense"), name="relu"), name="y")
    return graph.as_graph_def()


class Scaler(tf.Module):
    def __init__(self):
        self.offset = tf.Variable([0.5, 1.5], name="offset")

    @tf.function(input_signature=[tf.TensorSpec([None, 2], tf.float32, name="x")])
    def scale(self, x):
        return {"y": x * tf.constant(3.0, name="factor") + self.offset}


def main():
    (EXAMPLES / "dense.pbtxt").write_text(str(five_nodes()))
    shutil.rmtree(EXAMPLES / "scaler", ignore_errors=True)
    model = Scaler()
    tf.saved_model.save(model, str(EXAMPLES / "scaler"), signatures=model.scale)
    prefix, kernel = str(EXAMPLES / "diverged/model.ckpt"), tf.constant([0.5, float("nan")])
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=["kernel"], shape_and_slices=[""], tensors=[kernel])


if __name__ == "__main__":
    main()
