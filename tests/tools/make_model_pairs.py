"""Rewrite tests/data/model_pairs/modules.tar.gz, with TensorFlow: `python -m tests.tools.make_model_pairs`."""

import contextlib
import pathlib
import tarfile
import tempfile

import tensorflow as tf

from tests.compare.model_pairs import FOLDER, values


def two_heads(path, scale, offset):
    """The signature `words` has a table, its asset and the variable `scale`. `numbers` has the variable `offset`."""
    pathlib.Path("words.txt").write_text("red\ngreen\n")
    model = tf.Module()
    model.scale, model.offset = tf.Variable(scale, name="scale"), tf.Variable(offset, name="offset")
    model.table = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1), -1)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def words(x):
        return {"y": tf.cast(model.table.lookup(x), tf.float32) * model.scale}

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def numbers(x):
        return {"y": x + model.offset}

    tf.saved_model.save(model, path, {"words": words, "numbers": numbers})


def layers(path, *variables):
    """Keys go by position, as in a Keras model."""
    listed = [tf.Variable(value, name=name) for name, value in variables]
    tf.train.Checkpoint(layers=listed).write(f"{path}/ckpt")


def main():
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        two_heads("heads", 2.0, 3.0)
        two_heads("heads_rescaled", 2.5, 3.0)
        for position, side in enumerate(["old", "new"]):
            variables = {name: tf.Variable(pair[position], name=name) for name, pair in values().items()}
            tf.train.Checkpoint(**variables).write(f"values_{side}/ckpt")
        layers("layers", ("dense", [1.0]), ("dense_1", [2.0]))
        layers("layers_inserted", ("norm", [9.0]), ("dense", [1.0]), ("dense_1", [2.0]))
        layers("layers_built_again", ("dense_1", [1.0]), ("dense_2", [2.0]))
        layers("layers_reordered", ("dense_1", [2.0]), ("dense", [1.0]))
        first, second = tf.Variable(1.0, name="first"), tf.Variable(2.0, name="second")
        for name, tied in ("tied_to_first", first), ("tied_to_second", second):
            tf.train.Checkpoint(a=first, b=second, tied=tied).write(f"{name}/ckpt")
        with tarfile.open(FOLDER / "modules.tar.gz", "w:gz") as archive:
            for folder in sorted(filter(pathlib.Path.is_dir, pathlib.Path().iterdir())):
                archive.add(folder)


if __name__ == "__main__":
    main()
