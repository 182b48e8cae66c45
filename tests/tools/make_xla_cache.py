"""Rewrite the XLA cache entries in docs/examples and tests/data, with TensorFlow and its own messages alone."""

import os
import pathlib
import shutil

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import message_factory, text_format
from make_xla_schema import entry_descriptor

ROOT = pathlib.Path(__file__).resolve().parents[2]
EXAMPLE, DATA = ROOT / "docs/examples/xla_cache", ROOT / "tests/data/xla_cache"


def fill_cache():
    """With docs/examples/dense.pbtxt at two batch sizes. The HLO of its MatMul has a map with two keys."""
    flags = "--tf_xla_min_cluster_size=1 --tf_xla_enable_lazy_compilation=false --tf_xla_deterministic_cluster_names"
    os.environ["TF_XLA_FLAGS"] = f"{flags} --tf_xla_persistent_cache_directory={EXAMPLE}"
    config = tf.ConfigProto()
    config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
    config.graph_options.optimizer_options.cpu_global_jit = True
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        tf.import_graph_def(text_format.Parse((EXAMPLE.parent / "dense.pbtxt").read_text(), tf.GraphDef()), name="")
        for batch in 1, 2:
            session.run("y:0", {"x:0": np.ones((batch, 2))})


def main():
    for folder in EXAMPLE, DATA / "text", DATA / "altered":
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    fill_cache()
    entry_class = message_factory.GetMessageClass(entry_descriptor())
    for path in EXAMPLE.iterdir():
        entry = entry_class.FromString(path.read_bytes())
        (DATA / "text" / path.name).write_text(text_format.MessageToString(entry))
        entry.hlo_module.name += "_altered"
        (DATA / "altered" / path.name).write_bytes(entry.SerializeToString(deterministic=True))


if __name__ == "__main__":
    main()
