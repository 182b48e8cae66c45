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


def save_without_its_table(folder):
    """A common mistake of TensorFlow 1 exports: the init op leaves out `tables_initializer()`."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        word = v1.placeholder(tf.string, [None], name="word")
        entries = tf.lookup.KeyValueTensorInitializer(["bad", "good"], [0, 1])
        table = tf.lookup.StaticHashTable(entries, default_value=2, name="vocabulary")
        scores = tf.Variable([-1.0, 1.0, 0.0], name="scores")
        score = tf.gather(scores, table.lookup(word), name="score")
        session.run(scores.initializer)
        signature = v1.saved_model.predict_signature_def({"word": word}, {"score": score})
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=v1.local_variables_initializer()
        )
        builder.save()


def main():
    (EXAMPLES / "dense.pbtxt").write_text(str(five_nodes()))
    shutil.rmtree(EXAMPLES / "scaler", ignore_errors=True)
    model = Scaler()
    tf.saved_model.save(model, str(EXAMPLES / "scaler"), signatures=model.scale)
    shutil.rmtree(EXAMPLES / "sentiment", ignore_errors=True)
    save_without_its_table(EXAMPLES / "sentiment")
    prefix, kernel = str(EXAMPLES / "diverged/model.ckpt"), tf.constant([0.5, float("nan")])
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=["kernel"], shape_and_slices=[""], tensors=[kernel])


if __name__ == "__main__":
    main()
