"""Rewrite the models of tests/data/whole_models that hold the rarer kinds of part: `tox -e make-examples`."""

import contextlib
import pathlib
import shutil
import tempfile

import tensorflow as tf

from tests.support import DATA

v1 = tf.compat.v1
FOLDER = DATA / "whole_models"


def v1_nested(path):
    """Contexts within contexts, both kinds of variable, a queue runner, and an asset that is in a collection."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 2], name="x")
        scale = v1.Variable([2.0, 3.0], name="scale", use_resource=True)
        shift = v1.Variable([2.0, 3.0], name="shift", use_resource=False)

        def step(count, total):
            return count + 1, tf.cond(count > 0, lambda: tf.identity(total) * scale, lambda: total + shift)

        _, total = v1.while_loop(lambda count, _: count < 1 + 2, step, (0, x), maximum_iterations=5)
        (words := pathlib.Path("words.txt")).write_text("red\ngreen\n")
        asset = tf.constant(str(words), name="words")
        initializer = tf.lookup.TextFileInitializer(asset, tf.string, -2, tf.int64, -1)
        green = tf.lookup.StaticHashTable(initializer, -1).lookup(tf.constant("green"))
        queue = v1.FIFOQueue(1, tf.float32)
        v1.train.add_queue_runner(v1.train.QueueRunner(queue, [queue.enqueue(2.0)]))
        v1.add_to_collection("probes", tf.identity(total, name="probe"))
        v1.add_to_collection("notes", "plain text")
        y = tf.add(v1.get_collection("probes")[0], tf.cast(green, tf.float32), name="y")
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": y})},
            v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
            main_op=v1.tables_initializer(),
        )
        builder.save()
    v1.enable_control_flow_v2()


def custom_gradient(path):
    """Its gradient captures a tensor from inside a function, and one function is called by an object alone."""

    @tf.custom_gradient
    def halve(x):
        half = tf.identity(tf.identity(x * 0.5))
        return half + 0.0, lambda dy: dy * half

    module = tf.Module()
    module.serve = tf.function(lambda x: {"y": halve(x)}, input_signature=[tf.TensorSpec([None, 2], name="x")])
    module.spare = tf.function(lambda x: -x, input_signature=[tf.TensorSpec([])])
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=True, function_aliases={"spare": module.spare})
    tf.saved_model.save(module, str(path), module.serve, options)


def v1_sliced(path):
    """A partitioned variable in two shards, a local variable that the main op fills, and two signatures."""
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as session:
        ids, rate = v1.placeholder(tf.int32, [None], name="ids"), v1.placeholder(tf.float32, [], name="rate")
        with v1.variable_scope("net", initializer=v1.random_normal_initializer(seed=1)):
            table = v1.get_variable("table", [6, 4], partitioner=v1.fixed_size_partitioner(2))
            with tf.device("/cpu:1"):
                kernel, bias = v1.get_variable("kernel", [4, 3]), v1.get_variable("bias", [3], use_resource=False)
        offset = v1.Variable(1.0, name="offset", collections=[v1.GraphKeys.LOCAL_VARIABLES])
        logits = tf.add(v1.nn.embedding_lookup(table, ids) @ kernel, bias, name="logits")
        scaled = tf.add(logits * rate, offset, name="scaled")
        session.run(v1.global_variables_initializer())
        signatures = {
            "serving_default": v1.saved_model.predict_signature_def({"ids": ids}, {"logits": logits}),
            "scaled": v1.saved_model.predict_signature_def({"ids": ids, "rate": rate}, {"scaled": scaled}),
        }
        builder = v1.saved_model.Builder(str(path))
        main_op = v1.local_variables_initializer()
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=main_op, clear_devices=True)
        builder.save()


def stateful(path):
    """Variables in a list and in a branch, one that nothing reads, a mutable table, and an asset that nothing opens."""
    module = tf.Module()
    module.layers = [tf.Variable([[1.0, 2.0], [3.0, 4.0]], name="kernel"), tf.Variable([0.5, 1.5], name="bias")]
    module.steps = tf.Variable(7, dtype=tf.int64, name="steps")
    module.counts = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
    module.counts.insert(tf.constant([1], tf.int64), [2.0])
    pathlib.Path("labels.txt").write_text("cat\ndog\n")
    module.labels = tf.saved_model.Asset("labels.txt")

    @tf.function(input_signature=[tf.TensorSpec([None, 2], name="x")])
    def serve(x):
        y = tf.cond(tf.reduce_sum(x) > 0, lambda: x @ module.layers[0], lambda: -x @ module.layers[0])
        return {"y": y + module.layers[1] + module.counts.lookup(tf.constant(1, tf.int64))}

    tf.saved_model.save(module, str(path), serve)


if __name__ == "__main__":
    for make in v1_nested, custom_gradient, v1_sliced, stateful:
        shutil.rmtree(FOLDER / make.__name__, ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            make(FOLDER / make.__name__)
