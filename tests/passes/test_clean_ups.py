"""The clean-ups together, on real models and on seeded random programs, which TensorFlow runs before and after."""

import random

import numpy as np
import pytest

import irdump
from irdump.execution.state import GraphExecutionState
from irdump.passes import Endpoints, PassManager
from tests.passes import programs
from tests.sessions import graph_def_of
from tests.support import DATA

pytestmark = pytest.mark.tensorflow

CLEAN_UPS = PassManager("inline,remove-identities,fold-constants,cse,remove-dead-functions")


class Calls:
    """Nested functions that read and write a variable, called from v1 branches and loops."""

    def __init__(self, seed):
        import tensorflow.compat.v1 as tf

        chance = random.Random(seed)
        counter = tf.Variable(1.0, name="counter", use_resource=True)
        functions = []

        def define():
            steps = [(chance.randrange(6), chance.random(), chance.choices(functions or [None])[0]) for _ in range(4)]

            def body(a, b):
                for step, number, callee in steps:
                    if step == 0:
                        counter.assign(counter * 0.5 + tf.constant(number) * 2)
                    elif step == 1:
                        a = tf.sin(a + counter)
                    elif step == 2:
                        a, b = tf.identity(b), tf.constant(number) + 1
                    elif callee:
                        a, b = callee(b, a)[step % 2], b
                return a, b

            return tf.function(body, autograph=False)

        for _ in range(4):
            functions.append(define())
        value, flag = tf.placeholder(tf.float32, [], "x"), tf.placeholder(tf.bool, [], "p")

        def call(value):
            return chance.choice(functions)(value, tf.constant(2.0))[chance.randrange(2)]

        def branch(value):
            return tf.cond(flag, lambda: call(value), lambda: call(-value))

        def loop(value):
            return tf.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, call(v)), (0, value))[1]

        for _ in range(3):
            value = chance.choice([call, branch, loop] if seed % 2 else [call])(value)
        self.fetches, self.state = [tf.identity(value, "out").name], [tf.identity(counter.read_value(), "count").name]
        self.feeds = [{"x:0": 0.3, "p:0": taken} for taken in (False, True)]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["Calls", "Nesting", "Wiring"])
def test_random_programs_keep_their_values(kind, seed):
    import tensorflow.compat.v1 as tf

    from tests.passes import nestings

    tf.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            program = (Calls if kind == "Calls" else getattr(nestings, kind))(seed)
            tf.global_variables_initializer()
    finally:
        tf.enable_control_flow_v2()
    endpoints = Endpoints(program.feeds[0], [*program.fetches, *program.state], "init")
    module = CLEAN_UPS.run(irdump.import_graph(graph), endpoints).module
    assert not module.functions
    expected, found = (nestings.compute(each, program) for each in (graph.as_graph_def(), graph_def_of(module)))
    for found_run, expected_run in zip(found, expected, strict=True):
        np.testing.assert_allclose(np.hstack(found_run), np.hstack(expected_run), rtol=1e-4, atol=1e-5)


def with_weights(module):
    """The GraphDef, with a node `load` that gives each variable values that depend on its name alone."""
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def_of(module), name="")
        loads = []
        for op in graph.get_operations():
            if op.type == "VarHandleOp":
                shape = [dim.size for dim in op.get_attr("shape").dim]
                values = np.random.default_rng(list(op.name.encode())).uniform(0.01, 0.2, shape)
                values = tf.constant(values.astype(op.get_attr("dtype").as_numpy_dtype))
                loads.append(tf.raw_ops.AssignVariableOp(resource=op.outputs[0], value=values))
        tf.group(*loads, name="load")
    return graph.as_graph_def()


@pytest.mark.parametrize("name", ["attention", "bilstm", "convnet"])
def test_a_keras_model_keeps_its_outputs(name):
    module = irdump.load(DATA / "models" / name)
    endpoints = Endpoints().with_signature(module, "serving_default")
    feeds = {}
    for end in module.signatures["serving_default"].inputs.values():
        feeds[end.tensor] = np.random.default_rng(0).uniform(0, 3, [size or 2 for size in end.type.shape])
    result = GraphExecutionState(module).create_optimized_graph(endpoints.feeds, endpoints.fetches)
    assert "StatefulPartitionedCall" not in programs.op_types(result.module)
    expected, found = (
        programs.evaluate(with_weights(each), endpoints.fetches, feeds, init=["load"])
        for each in (module, result.module)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-5)
