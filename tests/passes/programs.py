"""The runnable graphs of tests/data/programs, and a way to run any module in real TensorFlow."""

import json

import numpy as np

import irdump
from irdump.passes import Endpoints
from tests.sessions import graph_def_of, session_of
from tests.support import DATA

PROGRAMS = DATA / "programs"
NAMES = sorted(path.stem for path in PROGRAMS.glob("*.pb"))
V1_OPS = {
    f"{ref}{op}" for ref in ("", "Ref") for op in ("Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond")
}


def case_of(name):
    return json.loads((PROGRAMS / f"{name}.json").read_text())


def load(name):
    """The module, and how it is run."""
    case = case_of(name)
    return irdump.load(PROGRAMS / f"{name}.pb"), Endpoints(case["feeds"], case["fetches"], case["targets"])


def op_types(module):
    return {op.op_type for body in module.bodies() for op in body}


def evaluate(graph_def, fetches, feeds=None, *, targets=(), init=()):
    with session_of(graph_def) as session:
        for op in init:
            session.run(op)
        return session.run((list(fetches), list(targets)), feeds)[0]


def check(module, name):
    """Assert that a transformed program computes what TensorFlow computed from the original."""
    import tensorflow.compat.v1 as tf

    case, graph_def = case_of(name), graph_def_of(module)
    present = {node.name for node in graph_def.node}
    if not present.issuperset(case["init"]):  # Pruning drops the initialisers.
        original = tf.GraphDef.FromString((PROGRAMS / f"{name}.pb").read_bytes())
        needed = tf.graph_util.extract_sub_graph(original, case["init"]).node
        graph_def.node.extend(node for node in needed if node.name not in present)
    feeds = {tensor: np.array(feed["value"], feed["dtype"]) for tensor, feed in case["feeds"].items()}
    values = evaluate(graph_def, case["fetches"], feeds, targets=case["targets"], init=case["init"])
    for fetch, got, expected in zip(case["fetches"], values, case["expected"], strict=True):
        assert np.shape(got) == np.shape(expected), fetch
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-6, err_msg=fetch)
