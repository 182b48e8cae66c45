"""Write tests/data/shapes/programs: small graphs with control flow and state, and the shapes that running them gave.

Each program runs on inputs that differ in every way that they may. What the shapes of an output have in common over
the runs is therefore the most that can be known of it. Needs TensorFlow.
"""

import contextlib
import json
import pathlib

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
FOLDER = pathlib.Path(__file__).resolve().parents[1] / "data/shapes/programs"
RUNS = [{"x": np.ones((2, 3)), "n": 1}, {"x": np.ones((4, 3)), "n": 3}, {"x": np.ones((5, 3)), "n": 2}]
PROGRAMS = {}


def program(*, in_both_forms=False):
    def register(build):
        PROGRAMS[build.__name__] = build, False
        if in_both_forms:
            PROGRAMS[f"{build.__name__}_v1"] = build, True

    return register


def loop(n, body, *start):
    """With no shape invariants, so that the graph tells nothing of itself."""
    invariants = [tf.TensorShape(None)] * (len(start) + 1)
    return tf.while_loop(
        lambda i, *_: i < n, lambda i, *rest: (i + 1, *body(i, *rest)), (0, *start), tuple(invariants)
    )[1:]


@program(in_both_forms=True)
def growing_loop(x, n):
    start = tf.ones([1, 3])
    return loop(n, lambda i, grown, late, kept: (tf.concat([grown, start], 0), grown, kept * 2), start, start, start)


@program(in_both_forms=True)
def loop_that_adds_dimensions(x, n):
    return loop(n, lambda i, value: [value[None]], tf.ones([2]))


@program(in_both_forms=True)
def counter_as_a_size(x, n):
    (size,) = loop(n, lambda i, size: [tf.add(size, [1, 0])], tf.constant([1, 4]))
    return [tf.zeros(size)]


@program(in_both_forms=True)
def nested_loops(x, n):
    def widen(i, value):
        return loop(i + 1, lambda j, inner: [tf.pad(inner, [[0, 0], [0, 1]])], value)

    return loop(n, widen, tf.ones([2, 2]))


@program(in_both_forms=True)
def branches(x, n):
    choice = tf.cond(n > 1, lambda: tf.ones([2, 3]), lambda: tf.ones([2, 5]))
    return [choice, tf.switch_case(n - 1, [lambda: x, lambda: x[:, ::-1], lambda: x[:1]])]


@program(in_both_forms=True)
def arrays(x, n):
    rows = tf.TensorArray(tf.float32, tf.shape(x)[0], infer_shape=False, clear_after_read=False).unstack(x)
    steps = tf.TensorArray(tf.float32, 2, infer_shape=False, clear_after_read=False)
    _, steps = tf.while_loop(lambda i, _: i < 2, lambda i, steps: (i + 1, steps.write(i, rows.read(i)[:2])), (0, steps))
    mixed = tf.TensorArray(tf.float32, 2, infer_shape=False, clear_after_read=False).split(
        x, [1, tf.shape(x, tf.int64)[0] - 1]
    )
    return [steps.stack(), rows.gather([1, 0]), mixed.read(n % 2), mixed.concat(), tf.zeros([steps.size()])]


@program(in_both_forms=True)
def gradient_of_a_loop(x, n):
    weights = tf.ones([3, 3])
    _, y = tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, tf.tanh(y @ weights)), (0, x))
    return [*tf.gradients(y, [x, weights]), *tf.gradients(tf.map_fn(tf.sin, x), [x])]


@program()
def lists(x, n):
    ops, kind = tf.raw_ops, {"element_dtype": tf.float32}
    pushed = ops.EmptyTensorList(element_shape=-1, max_num_elements=-1, **kind)
    for item in x, x * 2, x * 3:
        pushed = ops.TensorListPushBack(input_handle=pushed, tensor=item)
    rest, last = ops.TensorListPopBack(input_handle=pushed, element_shape=-1, **kind)
    scattered = ops.TensorListScatterV2(tensor=x[:2], indices=[0, 1], element_shape=-1, num_elements=2)
    return [
        last,
        ops.TensorListStack(input_handle=rest, element_shape=-1, **kind),
        ops.TensorListStack(
            input_handle=ops.TensorListResize(input_handle=scattered, size=4), element_shape=-1, **kind
        ),
        ops.TensorListConcat(input_handle=rest, **kind)[0],
    ]


@program()
def function_with_two_callers(x, n):
    @tf.function(input_signature=[tf.TensorSpec(None), tf.TensorSpec(None, tf.int32)])
    def repeated(value, times):
        return tf.tile(value, [1, times])

    return [repeated(x, 2), repeated(tf.ones([7, 2]), 5), repeated(x, n)]


@program()
def shape_arithmetic(x, n):
    batch, width = tf.unstack(tf.shape(x))
    scaled = tf.cast(tf.cast(width, tf.float32) * 1.5, tf.int32)
    return [
        tf.reshape(x, [batch, 1, width]),
        tf.zeros(tf.concat([tf.shape(x)[1:], [scaled, n]], 0)),
        tf.tensordot(x, tf.ones([3, 4, 5]), 1),
        tf.reduce_sum(x[None], tf.range(1, tf.rank(x))),
    ]


@program(in_both_forms=True)
def reshaped_variables(x, n):
    old = v1.Variable(tf.zeros([1, 3]), use_resource=False)
    steady = v1.Variable(tf.zeros([6]), use_resource=True)
    handle = v1.Variable(tf.zeros([2]), use_resource=True).handle

    # TensorFlow refuses the assignment where it sees the shape, which a loop hides from it.
    (square,) = loop(n, lambda i, value: [value], tf.zeros([2, 2]))
    assign = tf.raw_ops.AssignVariableOp(resource=handle, value=square)
    v1.add_to_collection("between_runs", tf.group(v1.assign(old, tf.zeros([1] * 3), validate_shape=False), assign))
    return [old + 0, steady + 0, tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)]


@program()
def queues_and_tables(x, n):
    queue = tf.queue.FIFOQueue(9, [tf.float32], shapes=[[3]])
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, [0.0, 0.0])
    with tf.control_dependencies([queue.enqueue_many(x)]):
        return [queue.dequeue(), queue.dequeue_many(1), table.lookup(tf.cast(x, tf.int64))]


@contextlib.contextmanager
def control_flow(is_v1):
    (v1.disable_control_flow_v2 if is_v1 else v1.enable_control_flow_v2)()
    with tf.Graph().as_default() as graph:
        yield graph


def common(shapes):
    if len(set(map(len, shapes))) > 1:
        return None
    return [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True)]


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    expected = {}
    for name, (build, is_v1) in PROGRAMS.items():
        with control_flow(is_v1) as graph:
            x, n = v1.placeholder(tf.float32, [None, 3], "x"), v1.placeholder(tf.int32, [], "n")
            outputs = {f"out{place}": tf.identity(value, f"out{place}") for place, value in enumerate(build(x, n))}
            start = v1.global_variables_initializer()
        config = v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with v1.Session(graph=graph, config=config) as session:
            session.run(start)
            runs = []
            for given in RUNS:
                feeds = {x: given["x"], n: given["n"]}
                runs.append(session.run(outputs, feeds))
                session.run(graph.get_collection("between_runs"), feeds)
        expected[name] = {output: common([run[output].shape for run in runs]) for output in outputs}
        graph_def = graph.as_graph_def()
        graph_def.ClearField("debug_info")
        (FOLDER / f"{name}.pb").write_bytes(graph_def.SerializeToString(deterministic=True))
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(shapes)}" for name, shapes in expected.items())
    (FOLDER / "expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
