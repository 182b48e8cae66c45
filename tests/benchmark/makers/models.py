"""Ordinary models: a training graph, ResNet-50, and one that is nearly all weights."""

import keras
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def training_graph(layers, out):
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
        for layer in range(int(layers)):
            with v1.variable_scope(f"encoder/layer_{layer}"):
                q, k, v = (dense(x, 64, name) for name in ("query", "key", "value"))
                x = norm(x + dense(tf.nn.softmax(tf.matmul(q, k, transpose_b=True)) @ v, 64, "out"))
                x = norm(x + dense(tf.nn.gelu(dense(x, 256, "up")), 64, "down"))
        v1.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(x)))
    out.write_bytes(graph.as_graph_def().SerializeToString())


def _resnet():
    keras.utils.set_random_seed(0)
    return keras.applications.ResNet50(weights=None)


def resnet(out):
    _resnet().export(str(out), verbose=False)


def frozen_resnet(out):
    traced = tf.function(_resnet()).get_concrete_function(tf.TensorSpec([None, 224, 224, 3]))
    out.write_bytes(convert_variables_to_constants_v2(traced).graph.as_graph_def().SerializeToString())


def heavy_model(out):
    """3 GB of weights, two thirds of them in one tensor."""
    model = tf.Module()
    model.tables = [tf.Variable(tf.random.uniform([rows, 1024])) for rows in (1 << 19, 1 << 18)]
    model.lookup = tf.function(
        lambda ids: tf.add_n([tf.gather(table, ids) for table in model.tables]),
        input_signature=[tf.TensorSpec([None], tf.int32)],
    )
    tf.saved_model.save(model, str(out), model.lookup)
