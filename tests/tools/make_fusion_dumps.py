"""Regenerates tests/data/fusion_dumps: a real capture with oneDNN on, cut down to the passes that fuse nodes.

Needs TensorFlow on an x86 CPU.
"""

import itertools
import os
import pathlib
import shutil
import sys
import tempfile

from irdump.compare import trace
from irdump.compare.history.capture import capture
from irdump.dump.folder import INDEX_FILE

TARGET = pathlib.Path(__file__).resolve().parents[1] / "data/fusion_dumps"
PASSES = "arithmetic_optimizer", "remapper", "MklLayoutRewritePass"
PROGRAM = """
import tensorflow as tf

def weights(*shape):
    return tf.Variable(tf.ones(shape))

w, b, k, s = weights(4, 4), weights(4), weights(3, 3, 4, 4), weights(4)

def dense(x):
    return tf.nn.bias_add(tf.matmul(x, w), b)

def conv(x):
    return tf.nn.conv2d(x, k, 1, "SAME")

def norm(x):
    return tf.compat.v1.nn.fused_batch_norm(x, s, b, b, s, is_training=False)[0]

@tf.function
def model(x, image):
    with tf.name_scope("relu"): x = tf.nn.relu(dense(x))
    with tf.name_scope("gelu"): x = tf.nn.gelu(dense(x))
    with tf.name_scope("swish"): x = tf.sin(x); x = x * tf.sigmoid(x)
    with tf.name_scope("leaky"): x = tf.sin(x); x = tf.maximum(x, x * 0.2)
    with tf.name_scope("chain"): x = tf.sqrt(tf.exp(tf.tanh(tf.sin(x)*x)))
    with tf.name_scope("sum"): x = (x + tf.sin(x)) + tf.cos(x)
    with tf.name_scope("transposed"): x = tf.matmul(tf.transpose(x), x)
    with tf.name_scope("conv"): y = tf.nn.relu(tf.nn.bias_add(conv(image), b))
    with tf.name_scope("norm"): y = tf.nn.relu(norm(tf.sin(y)))
    with tf.name_scope("residual"): y = tf.nn.relu(tf.nn.bias_add(conv(tf.sin(y)), b) + y)
    with tf.name_scope("padded"): y = tf.nn.conv2d(tf.pad(y, [[0,0],[1,1],[1,1],[0,0]]), k, 1, "VALID")
    return x, y

model(tf.ones([2, 4]), tf.ones([1, 5, 5, 4]))
"""

if __name__ == "__main__":
    os.environ.update(TF_ENABLE_ONEDNN_OPTS="1", TF_DUMP_GRAPH_FMT="BIN")
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "model.py").write_text(PROGRAM)
        assert capture(f"{folder}/dumps", [sys.executable, f"{folder}/model.py"])[0] == 0
        pairs = [pair for timeline in trace(f"{folder}/dumps").timelines for pair in itertools.pairwise(timeline.steps)]
        fusing = [(before, step) for before, step in pairs if step.name in PASSES and not step.is_unchanged]
        kept = dict.fromkeys(pathlib.Path(step.path) for pair in fusing for step in pair)
        shutil.rmtree(TARGET, ignore_errors=True)
        TARGET.mkdir()
        # Not every file system takes the colons of a device's name.
        names = [path.name.replace(":", "_") for path in kept]
        for path, name in zip(kept, names, strict=True):
            shutil.copy(path, TARGET / name)
        (TARGET / INDEX_FILE).write_text("".join(f"{name}\n" for name in names))
