"""Rewrite tests/data/node_files: a graph, and the node file that TensorFlow writes while it runs all of it.

The graph is one training step of a small convolutional net, with ops on either side of each rule for what is recorded.
"""

import os
import shutil
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

DATA = Path(__file__).resolve().parents[1] / "data/node_files"
FEEDS = {"images:0": [2, 8, 8, 3], "labels:0": [2, 5]}


def weights(name: str, *shape: int) -> tf.Variable:
    values = np.sin(np.arange(np.prod(shape), dtype=np.float32)).reshape(shape) / 4
    return tf.Variable(values, name=name, use_resource=True)


def edge_cases(x: tf.Tensor) -> list[tf.Tensor]:
    """Operations on either side of each rule for what is written."""
    ref = tf.Variable([1.0, 2.0], name="ref", use_resource=False).op.outputs[0]
    return [
        tf.sin(x, "twin_a"),
        tf.sin(x, "twin_b"),
        tf.sin(x[0], "twin_other_shape"),
        tf.negative(tf.range(3), "device_int32"),
        tf.split(tf.ones([10]), [1] * 10, name="ten_host_int32")[0],
        tf.split(tf.ones([11]), [1] * 11, name="eleven_host_int32")[0],
        tf.negative(tf.constant([1, 2], tf.int64), "int64"),
        tf.negative(tf.cast(x, tf.float16), "half"),
        tf.negative(tf.cast(x, tf.bfloat16), "bfloat16"),
        tf.negative(tf.cast(x, tf.float64), "double"),
        tf.negative(tf.complex(x, x), "complex"),
        tf.where_v2(x > 0, x, x, "bool"),
        tf.cos(ref, "dereferenced"),
        tf.assign_add(ref, [1.0, 1.0], name="by_reference"),
        tf.reduce_max(x, 0, name="device_axis"),
        tf.expand_dims(x, 0, name="host_axis_0"),
        tf.expand_dims(x, 1, name="host_axis_1"),
        tf.expand_dims(x, tf.constant(2, tf.int64), name="host_axis_int64"),
    ]


def main() -> None:
    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir()
    os.environ |= {"TF_NODE_FILE_WRITER_DIRECTORY": str(DATA), "TF_ENABLE_ONEDNN_OPTS": "0"}
    with tf.Graph().as_default() as graph:
        images, labels = (tf.placeholder(tf.float32, s, n[:-2]) for n, s in FEEDS.items())
        x = images
        for i, depth in enumerate((4, 4, 6)):
            x = tf.nn.conv2d(x, weights(f"kernel{i}", 3, 3, x.shape[3], depth), 1, "SAME")
            x = tf.nn.relu(tf.nn.bias_add(x, weights(f"bias{i}", depth)))
            if i:
                x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        logits = tf.matmul(tf.reduce_mean(x, [1, 2]), weights("dense", 6, 5))
        loss = tf.reduce_mean(-tf.reduce_sum(labels * tf.nn.log_softmax(logits), 1), name="loss")
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss, name="train")
        fetches = [loss, tf.nn.softmax(logits, name="probabilities"), *edge_cases(labels)]
        init = tf.global_variables_initializer()
    graph_def = graph.as_graph_def()
    graph_def.ClearField("debug_info")
    (DATA / "graph.pb").write_bytes(graph_def.SerializeToString(deterministic=True))
    config = tf.ConfigProto(inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    with tf.Session(graph=graph, config=config) as session:
        session.run(init)
        session.run([fetches, train], {name: np.ones(shape) for name, shape in FEEDS.items()})


if __name__ == "__main__":
    tf.disable_eager_execution()
    main()
