import pytest

from irdump.ir import Value
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, edges, kinds, ref_variable, variable

PASS = "remove-identities"


def test_forwards_data_and_control_edges_along_a_long_chain():
    b = Builder()
    last = b.op("Neg", 1.0, name="first")
    for _ in range(3000):
        last = b.op("Identity", last)
    b.op("Identity", last, name="out", after=[last])
    assert edges(apply(PASS, b.module, "out").graph) == {"Const": [], "first": ["Const"], "out": ["first", "^first"]}


def test_keeps_the_identity_that_orders_an_effect():
    module, endpoints = programs.load("identity_chains")
    graph = apply(PASS, module, endpoints.fetches).graph
    left = [op for op in graph if op.op_type.startswith("Identity") and op.name not in endpoints.wanted_nodes]
    assert left
    assert all(op.controls for op in left)


NEEDED = {
    "after a Switch": lambda b, x: b.op("Identity", b.op("Switch", x, True).results[1], name="it"),
    "of a ref": lambda b, x: b.op("Identity", ref_variable(b), name="it"),
    "of an unknown op": lambda b, x: b.op("Identity", b.op("Mystery", results=["float"]), name="it"),
    "with a control input": lambda b, x: b.op("Identity", x, name="it", after=[b.op("NoOp")]),
    "on another device": lambda b, x: b.op("Identity", x, name="it", device="/device:GPU:0"),
    "colocated elsewhere": lambda b, x: b.op("Identity", x, name="it", _class=[f"loc:@{variable(b).name}"]),
    "named by _class": lambda b, x: b.op("Identity", b.op("Neg", x, _class=["loc:@it"]), name="it"),
    "with a gradient": lambda b, x: b.op("IdentityN", [x], name="it", _gradient_op_type="CustomGradient-1"),
    "bundling an effect": lambda b, x: b.op("IdentityN", [x, b.op("AssignAdd", ref_variable(b), x)], name="it"),
    "bundling control edges": lambda b, x: b.op("NoOp", after=[b.op("IdentityN", [x, x], name="it")]).controls[0],
    "bundling a branch": lambda b, x: b.op("IdentityN", [x, b.op("Neg", b.op("Switch", x, True))], name="it"),
}


@pytest.mark.parametrize("case", NEEDED)
def test_keeps_an_identity_that_does_more(case):
    b = Builder()
    b.op("Neg", NEEDED[case](b, b.placeholder("x", "float")), name="out")
    assert edges(apply(PASS, b.module, "out").graph)["out"] == ["it"]


def test_removes_one_that_is_placed_with_its_input():
    b = Builder()
    x = b.op("Neg", 1.0, name="x", device="/device:GPU:0")
    b.op("Neg", b.op("Identity", x, device="/device:GPU:0", _class=["loc:@x"]), name="out")
    assert edges(apply(PASS, b.module, "out").graph)["out"] == ["x"]


@pytest.mark.parametrize("fed", ["it", "hidden"])
def test_keeps_one_that_is_fed_or_spares_a_fed_node_from_running(fed):
    b = Builder()
    identity = b.op("Identity", b.op("Exp", b.placeholder("x", "float"), name="hidden"), name="it")
    b.op("NoOp", name="done", after=[identity])
    assert edges(apply(PASS, b.module, feeds=fed, targets="done").graph)["done"] == ["^it"]


def test_a_function_keeps_its_control_returns():
    b = Builder()
    f = b.function("f", ["a:float"], ["r:float"])
    f.returns(f.op("Identity", *f.arguments), after=[f.op("Identity", f.op("Neg", *f.arguments), name="done")])
    (function,) = apply(PASS, b.module).functions
    assert kinds(function) == {"Neg": "Neg", "done": "Identity"}
    assert function.terminator.inputs == [Value(function.arguments[0])]


def test_a_cycle_of_identities_leaves_no_dangling_edge():
    b = Builder()
    first = b.op("Identity", 1.0)
    second = b.op("Identity", first)
    first.inputs = [Value(second)]
    b.op("Neg", second, name="out")
    found = edges(apply(PASS, b.module, "out").graph)
    assert {name for inputs in found.values() for name in inputs} <= found.keys()
