"""Regenerates docs/examples/dumps: a real capture, cut down to the passes that change something. Needs TensorFlow."""

import pathlib
import shutil
import sys
import tempfile

from irdump.compare import trace
from irdump.compare.history.capture import capture
from irdump.dump.folder import INDEX_FILE

TARGET = pathlib.Path(__file__).resolve().parents[2] / "docs/examples/dumps"
PROGRAM = """
import tensorflow as tf

@tf.function
def step(x):
    tf.math.sin(x, name="unused")
    scaled = tf.multiply(x, tf.ones([2], name="ones"), name="scaled")
    return tf.nn.relu(scaled, name="relu")

step(tf.constant([1.0, -2.0]))
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "step.py").write_text(PROGRAM)
        assert capture(f"{folder}/dumps", [sys.executable, f"{folder}/step.py"])[0] == 0
        first, *later = trace(f"{folder}/dumps").timelines[0].steps
        kept = [pathlib.Path(step.path) for step in (first, *later) if not step.is_unchanged]
        shutil.rmtree(TARGET, ignore_errors=True)
        TARGET.mkdir()
        for path in kept:
            shutil.copy(path, TARGET)
        (TARGET / INDEX_FILE).write_text("".join(f"{path.name}\n" for path in kept))
