"""Write the benchmark inputs into a folder: `tests/reference/tfref python make_inputs.py DIR`."""

import pathlib
import sys

import keras
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def training_graph(layers: int) -> tf.compat.v1.GraphDef:
    """A flat transformer with gradients and Adam: about 820 nodes a layer, no weights."""
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph:

        def dense(x, width, name):
            kernel = v1.get_variable(f"{name}/kernel", [x.shape[-1], width])
            bias = v1.get_variable(f"{name}/bias", [width], initializer=v1.zeros_initializer())
            return tf.nn.bias_add(tf.matmul(x, kernel), bias)

        def norm(x):
            mean, variance = tf.nn.moments(x, [-1], keepdims=True)
            return (x - mean) * tf.math.rsqrt(variance + 1e-6)

        x = v1.placeholder(tf.float32, [None, 128, 64], name="tokens")
        for layer in range(layers):
            with v1.variable_scope(f"encoder/layer_{layer}"):
                q, k, v = (dense(x, 64, name) for name in ("query", "key", "value"))
                x = norm(x + dense(tf.nn.softmax(tf.matmul(q, k, transpose_b=True)) @ v, 64, "out"))
                x = norm(x + dense(tf.nn.gelu(dense(x, 256, "up")), 64, "down"))
        v1.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(x)))
    return graph.as_graph_def()


def heavy_model() -> tf.Module:
    """3 GB of weights, two thirds of them in one tensor."""
    model = tf.Module()
    model.tables = [tf.Variable(tf.random.uniform([rows, 1024])) for rows in (1 << 19, 1 << 18)]
    model.lookup = tf.function(
        lambda ids: tf.add_n([tf.gather(table, ids) for table in model.tables]),
        input_signature=[tf.TensorSpec([None], tf.int32)],
    )
    return model


def main(out: pathlib.Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    keras.utils.set_random_seed(0)
    sys.setrecursionlimit(100_000)

    resnet = keras.applications.ResNet50(weights=None)
    resnet.export(str(out / "resnet50"), verbose=False)
    traced = tf.function(resnet).get_concrete_function(tf.TensorSpec([None, 224, 224, 3]))
    frozen = convert_variables_to_constants_v2(traced).graph.as_graph_def()
    (out / "resnet50_frozen.pb").write_bytes(frozen.SerializeToString())

    small = training_graph(12)
    (out / "train_10k.pb").write_bytes(small.SerializeToString())
    (out / "train_10k.pbtxt").write_text(text_format.MessageToString(small))
    (out / "train_100k.pb").write_bytes(training_graph(122).SerializeToString())
    heavy = heavy_model()
    tf.saved_model.save(heavy, str(out / "heavy"), heavy.lookup)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
