"""Seeded random v1 control flow, built by TensorFlow, which also says what it computes before and after a rewrite.

For a longer run than the test's: `python -m tests.passes.nestings FIRST_SEED COUNT`.
"""

import random
import sys

import numpy as np
import tensorflow.compat.v1 as tf

import irdump
from irdump.execution.state import GraphExecutionState
from irdump.passes import Endpoints, PassManager
from tests.passes import programs, seeded_runs
from tests.sessions import graph_def_of, session_of


class Nesting:
    """Conditionals, loops and TensorArrays around vectors of two floats, with gradients or with side effects."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.with_gradients = self.random.random() < 0.6
        self.budget = self.random.randint(2, 8)
        self.counter = tf.Variable(0.0, name="counter", use_resource=True)
        self.weight = tf.Variable([0.7, -0.4], name="weight", use_resource=True)
        inputs = [tf.placeholder(tf.float32, [2], f"x{n}") for n in range(2)]
        flags = [tf.placeholder(tf.bool, [], f"p{n}") for n in range(2)]
        values = [*inputs]
        while self.budget > 0:
            values.append(self.expression(values, flags, 0))
        fetches = values[2:]
        if self.with_gradients:
            gradients = tf.gradients(tf.add_n(fetches) ** 2, [*inputs, self.weight], gate_gradients=seed % 2)
            fetches += [tf.convert_to_tensor(gradient) for gradient in gradients if gradient is not None]
        self.fetches = [tf.identity(fetch, f"out{n}").name for n, fetch in enumerate(fetches)]
        # Read in a run of its own, since a v1 loop can give its results while earlier iterations are still busy.
        self.state = [tf.identity(self.counter.read_value(), "count").name]
        self.feeds = [
            {f"x{n}:0": [self.random.uniform(-1, 1) for _ in range(2)] for n in range(2)} | {"p0:0": p, "p1:0": q}
            for p in (False, True)
            for q in (False, True)
        ]

    def expression(self, values, flags, depth):
        if self.budget > 0 and self.random.random() < 0.8 - 0.1 * depth:
            self.budget -= 1
            construct = self.random.choice([self.cond] * 4 + [self.loop] * 3 + [self.array, self.case])
            results = construct(values, flags, depth + 1)
            # Each result is used if there are side effects, since v1 skips those behind an unused one.
            used = self.random.sample(
                results, self.random.randint(1, len(results)) if self.with_gradients else len(results)
            )
            values = [*values, tf.add_n(used)]
            return self.arithmetic(values[-1], values)
        return self.arithmetic(self.random.choice(values), values)

    def arithmetic(self, a, values):
        b = self.random.choice(values)
        if not self.with_gradients and self.random.random() < 0.3:
            with tf.control_dependencies([self.counter.assign_add(self.random.randint(1, 9), read_value=False)]):
                return tf.identity(a)
        options = [lambda: a, lambda: tf.sin(a * b), lambda: tf.tanh(a + b), lambda: a * self.weight]
        options += [lambda: tf.constant([0.3, -0.6])] if self.with_gradients else []
        return self.random.choice(options)()

    def predicate(self, values, flags):
        return self.random.choice(flags) if self.random.random() < 0.5 else self.random.choice(values)[0] > 0.05

    def cond(self, values, flags, depth):
        count, predicate = self.random.randint(1, 2), self.predicate(values, flags)

        def branch():
            return [self.expression(values, [*flags, predicate], depth) for _ in range(count)]

        return tf.cond(predicate, branch, branch, strict=True)

    def case(self, values, flags, depth):
        def branch():
            return self.expression(values, flags, depth)

        return [tf.case([(self.predicate(values, flags), branch) for _ in range(2)], branch)]

    def loop(self, values, flags, depth):
        limit, flag = self.random.randint(0, 3), self.random.choice([None, None, *flags])

        def test(i, *_):
            return i < (limit if flag is None else tf.cond(flag, lambda: limit, lambda: 2))

        def body(i, *carried):
            return [i + 1, *(self.expression([*values[-2:], *carried], [*flags, i > 0], depth) for _ in carried)]

        start = self.random.choices(values, k=self.random.randint(1, 2))
        shapes = [tf.TensorShape([]), *(tf.TensorShape(None) for _ in start)]
        results = tf.while_loop(test, body, [0, *start], shapes, parallel_iterations=self.random.choice([1, 10]))[1:]
        return [tf.reshape(result, [2]) for result in results]

    def array(self, values, flags, depth):
        rows = tf.stack(self.random.choices(values, k=2))

        def step(*given):
            return tf.reshape(self.expression([*values[-1:], *given], flags, depth), [2])

        return [tf.reduce_sum(self.random.choice([tf.map_fn, tf.scan])(step, rows), 0)]


class Wiring:
    """Switches, Merges and control edges that no `tf.cond` would make, with each output live in every run."""

    state = ()

    def __init__(self, seed):
        rng = random.Random(seed)
        flags = [tf.placeholder(tf.bool, [], f"p{n}") for n in range(3)]
        live = [(tf.placeholder(tf.float32, [], "x"), frozenset())]
        """Each value, with the sides that it needs."""

        def under(sides):
            """A value that needs just these sides, switched in any order."""
            value, has = rng.choice([(value, has) for value, has in live if has <= sides])
            for flag, side in rng.sample(sorted(sides - has), len(sides - has)):
                with tf.control_dependencies([other for other, needs in live if needs <= has and rng.random() < 0.1]):
                    value, has = tf.raw_ops.Switch(data=value, pred=flags[flag])[side], has | {(flag, side)}
            other = rng.choice([other for other, needs in live if needs <= sides])
            live.append((tf.sin(value + other * rng.random()), sides))
            return live[-1][0]

        def merged(sides):
            free = [flag for flag in range(3) if not {(flag, 0), (flag, 1)} & sides]
            if not free or rng.random() < 0.25 * len(sides):
                return under(sides)
            flag = rng.choice(free)
            inputs = [merged(sides | {(flag, side)}) for side in rng.sample([0, 1], 2)]
            with tf.control_dependencies([other for other, _ in live if rng.random() < 0.05]):
                value, index = tf.raw_ops.Merge(inputs=inputs)
            live.append((value + tf.cast(index, tf.float32) if rng.random() < 0.3 else value, sides))
            return live[-1][0]

        self.fetches = [tf.identity(merged(frozenset()), f"out{n}").name for n in range(rng.randint(1, 4))]
        self.feeds = [{"x:0": 0.3} | {f"p{n}:0": bool(bits >> n & 1) for n in range(3)} for bits in range(8)]


def compute(graph_def, program):
    with session_of(graph_def) as session:
        session.run("init")
        return [[*session.run(program.fetches, feeds), *map(session.run, program.state)] for feeds in program.feeds]


def check(kind, seed):
    """Raises if the pass, or for every third seed the pipeline, changes a result.

    Returns False if TensorFlow cannot build or run the original.
    """
    tf.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            program = kind(seed)
            tf.global_variables_initializer()
        expected = compute(graph.as_graph_def(), program)
    except (tf.OpError, ValueError, TypeError):
        return False
    finally:
        tf.enable_control_flow_v2()
    module = irdump.import_graph(graph)
    if seed % 3:
        module = (
            PassManager(["functionalize"])
            .run(module, Endpoints(fetches=program.fetches if kind is Wiring else ()))
            .module
        )
    else:
        wanted = [*program.fetches, *program.state]
        result = GraphExecutionState(module).create_optimized_graph(list(program.feeds[0]), wanted, ["init"])
        assert result.is_optimized
        module = result.module
    assert programs.op_types(module).isdisjoint({*programs.V1_OPS, "ControlTrigger"})
    found = compute(graph_def_of(module), program)
    for found_run, expected_run in zip(found, expected, strict=True):
        for fetch, value, wanted in zip([*program.fetches, *program.state], found_run, expected_run, strict=True):
            np.testing.assert_allclose(value, wanted, rtol=1e-4, atol=1e-5, err_msg=fetch)
    return True


if __name__ == "__main__":
    sys.exit(seeded_runs.main(check, [Nesting, Wiring]))
