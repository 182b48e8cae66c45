"""The verifier's verdict is TensorFlow's: on the table of cases, on fresh models, and on random mutants of those."""

import random
import re

import pytest

import irdump
from tests.support import graph_bytes
from tests.verifier.cases import CASES

pytestmark = pytest.mark.tensorflow


def refusal(data, targets=("out",), setup=()):
    """The stage at which TensorFlow fails on a GraphDef, and why. Grappler is off, since it prunes faults away."""
    import tensorflow.compat.v1 as tf

    options = {"optimizer_options": {"opt_level": -1}, "rewrite_options": {"disable_meta_optimizer": True}}
    config = tf.ConfigProto(allow_soft_placement=True, graph_options=options, operation_timeout_in_ms=2000)
    stage = "import"
    try:
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(tf.GraphDef.FromString(data), name="")
            stage = "run"
            with tf.Session(config=config) as session:
                for names in filter(None, [setup, targets]):
                    ops = [graph.get_operation_by_name(name) for name in names]
                    session.run([op.outputs[:1] or op for op in ops])
    except Exception as error:
        return stage, str(error)
    return None


def errors_of(data, **options):
    return [str(fault) for fault in irdump.verify(irdump.import_graph(data), **options) if fault.is_error]


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.ask_tensorflow])
def test_an_error_is_just_what_tensorflow_fails_on(name):
    case = CASES[name]
    is_error = any(not code.endswith("?") for code in case.findings.split())
    assert bool(refusal(graph_bytes(case.graph))) == is_error


def ref_variables(tf):
    weights = tf.Variable([[1.0, 2.0], [3.0, 4.0]], use_resource=False)
    loss = tf.reduce_sum(tf.nn.relu(tf.matmul(tf.ones([3, 2]), weights)))
    return tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)


def batch_norm_with_saver(tf):
    mean = tf.Variable([0.0], use_resource=False)
    image = tf.nn.conv2d(tf.ones([1, 4, 4, 1]), tf.ones([2, 2, 1, 1]), [1, 1, 1, 1], "SAME")
    tf.train.Saver()
    update = lambda: tf.assign_sub(mean, tf.reduce_mean(image, [0, 1, 2])) + 0  # noqa: E731
    return tf.cond(tf.constant(True), update, lambda: mean + 0)


def loops_with_gradients(tf):
    x = tf.constant(2.0)

    def body(i, total):
        inner = tf.while_loop(lambda j, _: j < 2, lambda j, part: (j + 1, part * x), [0, total])[1]
        return i + 1, tf.cond(i > 0, lambda: inner + x, lambda: tf.sin(inner))

    return tf.gradients(tf.while_loop(lambda i, _: i < 2, body, [0, x])[1], x)[0]


def tensor_arrays(tf):
    x = tf.constant([1.0, 2.0])
    return tf.gradients(tf.scan(lambda total, item: total * item, x), x)[0]


def datasets(tf):
    offset = tf.constant(3, tf.int64)
    data = tf.data.Dataset.range(8).map(lambda i: (i + offset, {"text": tf.as_string(i)}), num_parallel_calls=2)
    data = data.filter(lambda i, _: i > offset).map(lambda i, _: tf.ragged.range(i)).map(tf.reduce_sum)
    data = data.flat_map(tf.data.Dataset.range).interleave(tf.data.Dataset.range, 2).batch(2)
    return data.reduce(offset, lambda total, batch: total + tf.reduce_sum(batch))


def tables(tf):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)
    return tf.one_hot(table.lookup(tf.strings.split(["a b c"]).values), 3)


def functions(tf):
    weight = tf.Variable(2.0, use_resource=True)

    @tf.function(autograph=False)
    def inner(x):
        with tf.device("cpu:0"):
            return tf.switch_case(tf.constant(1), [lambda: x, lambda: x * weight])

    @tf.function(autograph=False)
    def outer(x):
        with tf.GradientTape() as tape:
            y = tf.while_loop(lambda y: y < 9, lambda y: [tf.cond(y > 1, lambda: inner(y), lambda: y + 1)], [x])
        return tape.gradient(y, weight)

    return outer(tf.constant(1.0))


def compiled(tf):
    return tf.function(lambda x: tf.nn.softmax(x) * 2, jit_compile=True, autograph=False)(tf.ones([2, 2]))


def function_with_a_gradient(tf):
    from tensorflow.python.framework.function import Defun

    backward = Defun(tf.float32, tf.float32, func_name="backward")(lambda x, dy: 2 * x * dy)
    square = Defun(tf.float32, func_name="square", grad_func=backward)(lambda x: x * x)
    x = tf.constant(3.0)
    return tf.gradients(square(x), x)[0]


V1_MODELS = [ref_variables, batch_norm_with_saver, loops_with_gradients, tensor_arrays, tables]
MODELS = [*V1_MODELS, datasets, functions, compiled, function_with_a_gradient]


def build(model):
    """The GraphDef, whose result is `out`, after `setup`."""
    import tensorflow.compat.v1 as tf

    (tf.disable_control_flow_v2 if model in V1_MODELS else tf.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            result = model(tf)
            tf.group(tf.identity(result) if tf.is_tensor(result) else result, name="out")
            tf.group(tf.global_variables_initializer(), tf.tables_initializer(), name="setup")
    finally:
        tf.enable_control_flow_v2()
    return graph.as_graph_def()


@pytest.mark.parametrize("model", MODELS)
def test_a_model_that_runs_has_no_findings(model):
    data = build(model).SerializeToString()
    assert refusal(data, setup=["setup"]) is None
    module = irdump.import_graph(data)
    assert irdump.verify(module) == []
    assert irdump.verify(irdump.parse(str(module))) == []


def mutate(graph_def, chance):
    """Make one edit of the kind that a faulty rewrite makes, to a node that runs. Returns what it was."""
    by_name = {node.name: node for node in graph_def.node}
    running = ["out", "setup"]
    for name in running:
        running += {source.lstrip("^").split(":")[0] for source in by_name[name].input}.difference(running)
    node, other = (by_name[chance.choice(sorted(running[2:]))] for _ in range(2))
    key = chance.choice(sorted(key for key in node.attr if not key.startswith("_")) or ["T"])
    position = chance.randrange(len(node.input) or 1)
    edits = {
        "drop an input": lambda: node.input.__delitem__(slice(position, position + 1)),
        "add an input": lambda: node.input.insert(position, other.name),
        "add a control input": lambda: node.input.append(f"^{other.name}"),
        "redirect an input": lambda: node.input.__setitem__(slice(position, position + 1), [other.name]),
        "drop an attribute": lambda: node.attr.pop(key, None),
        "change a type": lambda: setattr(node.attr[key], "type", chance.choice([1, 2, 3, 7, 9, 10, 101])),
        "change a number": lambda: setattr(node.attr[key], "i", chance.choice([-1, 0, 3])),
        "change the op": lambda: setattr(node, "op", other.op),
        "take another name": lambda: setattr(node, "name", other.name),
        "drop the node": lambda: graph_def.node.remove(node),
    }
    what, name = chance.choice(sorted(edits)), node.name
    edits[what]()
    return f"{what}: {name}, {key}, {position}, {other.name}"


def disagreement(graph_def, seed):
    mutant = type(graph_def).FromString(graph_def.SerializeToString())
    edit = mutate(mutant, random.Random(seed))
    data = mutant.SerializeToString()
    ours = errors_of(data, shapes=False)
    if any(re.search("input-count.*but Merge", error) for error in ours):
        return None  # TensorFlow aborts on a Merge with a surplus input.
    theirs = refusal(data, setup=["setup"])
    if ours and not theirs:
        return f"{edit}: a false alarm: {ours}"
    # Shapes have tests of their own, and what a kernel makes of its values is out of a verifier's sight.
    is_ours = theirs and not re.search(r"for '\{\{node .* with input shapes", theirs[1], re.DOTALL)
    if is_ours and not ours and (theirs[0] == "import" or re.search("frame|NodeDef|LoopCond|Enter op", theirs[1])):
        return f"{edit}: missed: {theirs}"
    return None


@pytest.mark.parametrize("model", [*V1_MODELS, datasets, functions])
def test_mutants_get_tensorflows_verdict(model):
    graph_def = build(model)
    assert list(filter(None, (disagreement(graph_def, seed) for seed in range(60)))) == []
