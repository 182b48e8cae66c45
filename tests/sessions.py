"""Runs modules on real TensorFlow, for the tests that are marked so."""

import contextlib

import irdump


def graph_def_of(module):
    import tensorflow.compat.v1 as tf

    return tf.GraphDef.FromString(irdump.export_graph(module).SerializeToString())


@contextlib.contextmanager
def session_of(graph_def):
    """A session that runs the graph as it is written: TensorFlow's own optimisers are off."""
    import tensorflow.compat.v1 as tf

    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        yield session
