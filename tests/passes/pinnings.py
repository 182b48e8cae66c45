"""Pins the conditions of seeded random control flow, and has TensorFlow run it before and after.

For a longer run than the test's: `python -m tests.passes.pinnings FIRST_SEED COUNT`.
"""

import random
import sys

import numpy as np
import tensorflow.compat.v1 as tf

import irdump
from irdump.passes import Endpoints, PassManager, pin_inputs
from tests.passes import seeded_runs
from tests.passes.nestings import Nesting, Wiring
from tests.sessions import graph_def_of


class Functional(Nesting):
    """The same with If and While, and with calls and Case."""

    def case(self, values, flags, depth):
        if self.random.random() < 0.5:
            return [tf.function(lambda *flags: self.expression(values, flags, depth), autograph=False)(*flags)]
        index = tf.cast(self.random.choice(flags), tf.int32) * 3 - tf.cast(~self.random.choice(flags), tf.int32)
        return [tf.switch_case(index, [lambda: self.expression(values, flags, depth)] * 2)]


class Unstructured:
    """Any Switches, Merges and control edges, with effects, so that a fetch may well be dead."""

    def __init__(self, seed):
        rng = random.Random(seed)
        counter = tf.Variable(0.0, name="counter", use_resource=True)
        flags = [tf.placeholder(tf.bool, [], f"p{n}") for n in range(3)]
        values = [tf.placeholder(tf.float32, [], "x")]
        flags += tf.raw_ops.Switch(data=flags[0], pred=flags[1])
        waits = [tf.identity(side).op for side in tf.raw_ops.Switch(data=values[0], pred=flags[2])]
        for step in range(rng.randint(3, 10)):
            a, b, flag = rng.choice(values[-3:]), rng.choice(values), rng.choice(flags)
            kind = rng.choice([0, 1, 2, 2, 2, 3, 3, 4, 5, 6])
            with tf.control_dependencies([op for op in waits if rng.random() < 0.08]):
                if kind == 0:
                    values += tf.raw_ops.Switch(data=a, pred=flag)
                elif kind == 1:
                    flags += tf.raw_ops.Switch(data=rng.choice(flags), pred=flag)
                elif kind == 2:  # At most one side is live, so there is no race.
                    sides = [tf.raw_ops.Switch(data=data, pred=flag)[side] for side, data in enumerate([a, b])]
                    with tf.control_dependencies([rng.choice(waits)]):
                        sides[0] = tf.identity(sides[0]) if rng.random() < 0.3 else sides[0]
                    with tf.control_dependencies(rng.sample(waits, rng.randrange(2))):
                        value, index = tf.raw_ops.Merge(inputs=rng.sample(sides, 2))
                    values.append(value + tf.cast(index, tf.float32) if rng.random() < 0.5 else value)
                elif kind == 3:
                    with tf.control_dependencies([counter.assign_add(2.0**step, read_value=False)]):
                        values.append(tf.identity(a))
                elif kind == 4:
                    waits.append(tf.raw_ops.ControlTrigger())
                elif kind == 5:
                    flags.append(tf.logical_not(flag))
                else:
                    values.append(tf.sin(a + 2 * b))
            waits += [values[-1].op, flags[-1].op]
        self.fetches = [tf.identity(value, f"out{n}").name for n, value in enumerate(rng.choices(values[-5:], k=2))]
        self.state = [tf.identity(counter.read_value(), "count").name]
        self.feeds = [{"x:0": 0.3} | {f"p{n}:0": bool(bits >> n & 1) for n in range(3)} for bits in range(8)]


def compute(graph_def, program, feeds):
    """With no optimiser, which does not keep deadness exactly. A dead fetch gives None."""
    config = tf.ConfigProto()
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        session.run("init")
        results = []
        runs = [[name] for name in program.fetches] if isinstance(program, Unstructured) else [program.fetches]
        for feed in feeds:
            for fetches in runs:
                try:
                    results += session.run(fetches, feed)
                except tf.errors.InvalidArgumentError as error:
                    if "does not have value" not in error.message:
                        raise
                    results.append(None)
                results += map(session.run, program.state)
        return results


def conditions_on(module, names):
    return [op.name for op in module.graph if op.op_type in ("Switch", "If", "StatelessIf") and _reads(op, names)]


def _reads(op, names):
    source = op.inputs[op.op_type == "Switch"].op
    while source.op_type in ("Identity", "Squeeze", "Enter"):
        source = source.inputs[0].op
    return source.name in names


def check(kind, seed):
    """Raises if pinning changes a result or an effect. Returns False if TensorFlow cannot build or run the original."""
    rng = random.Random(seed)
    (tf.enable_control_flow_v2 if kind is Functional else tf.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            program = kind(seed)
            tf.global_variables_initializer()
        flags = [name for name in program.feeds[0] if name.startswith("p")]
        pins = {name: rng.random() < 0.5 for name in rng.sample(flags, rng.randint(1, len(flags)))}
        feeds = [feed for feed in program.feeds if all(feed[name] == pins[name] for name in pins)]
        expected = compute(graph.as_graph_def(), program, feeds)
    except (tf.OpError, ValueError, TypeError):
        return False
    finally:
        tf.enable_control_flow_v2()
    endpoints = Endpoints(fetches=[*program.fetches, *program.state], targets=["init"])
    module = PassManager([pin_inputs(pins)]).run(irdump.import_graph(graph), endpoints).module
    assert not PassManager(["fold-conditions"]).run(module, endpoints).changed
    results = [module]
    if kind is not Unstructured:
        assert not conditions_on(module, {name.removesuffix(":0") for name in pins})
        results.append(PassManager(["functionalize"]).run(module, endpoints).module)
    unpinned = [{name: value for name, value in feed.items() if name not in pins} for feed in feeds]
    for result in results:
        for value, wanted in zip(compute(graph_def_of(result), program, unpinned), expected, strict=True):
            assert (value is None) == (wanted is None)
            if wanted is not None:
                np.testing.assert_allclose(value, wanted, rtol=1e-4, atol=1e-5)
    return True


if __name__ == "__main__":
    sys.exit(seeded_runs.main(check, [Nesting, Functional, Wiring, Unstructured]))
