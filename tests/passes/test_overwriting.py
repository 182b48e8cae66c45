"""No clean-up assumes anything of a buffer that an in-place op overwrites, however the buffer gets there."""

import pytest

from irdump import Builder
from tests.passes.graphs import apply, variable
from tests.passes.programs import evaluate
from tests.sessions import graph_def_of

CLEAN_UPS = "remove-identities,fold-constants,cse"


def bump(body, value):
    return body.op("InplaceAdd", value, [0], [10.0])


def through(op_type, *others, **attributes):
    return lambda b, make: bump(b, b.op(op_type, make(b), *others, **attributes))


def in_callee(b, make):
    f = b.function("f", ["a:float"], ["r:float"])
    f.returns(bump(f, *f.arguments))
    return b.op("f", make(b))


def in_branch(b, make):
    f = b.function("f", ["a:float"], ["r:float"])
    f.returns(bump(f, *f.arguments))
    return b.op("If", True, [make(b)], then_branch="f", else_branch="f")


def from_callee(b, make):
    f = b.function("f", ["x:float"], ["r:float", "s:float"])
    f.returns(f.op("Neg", *f.arguments), f.op("Neg", *f.arguments))
    first, second = b.op("f", make(b)).results
    bumped = bump(b, first)
    return b.op("Sub", bumped, b.op("Identity", second, after=[bumped]))


def through_variable(b, make):
    """By two handles that name one variable."""
    writer, reader = (b.op("VarHandleOp", dtype="float", shape=[2], shared_name="v") for _ in range(2))
    stored = b.op("AssignVariableOp", writer, make(b))
    return bump(b, b.op("ReadVariableOp", reader, dtype="float", after=[stored]))


def through_variable_set_in_callee(b, make):
    f = b.function("f", ["v:resource", "a:float"], ["r:float"])
    stored = f.op("AssignVariableOp", *f.arguments)
    f.returns(f.op("Identity", 0.0, after=[stored]))
    handle = b.op("VarHandleOp", dtype="float", shape=[2], shared_name="v")
    return bump(b, b.op("ReadVariableOp", handle, dtype="float", after=[b.op("f", handle, make(b))]))


def through_queue(b, make):
    queue = b.op("FIFOQueueV2", component_types=["float"])
    stored = b.op("QueueEnqueueV2", queue, [make(b)])
    return bump(b, b.op("QueueDequeueV2", queue, component_types=["float"], after=[stored]))


def through_staging_area(b, make):
    stored = b.op("Stage", [make(b)], shared_name="area")
    return bump(b, b.op("Unstage", dtypes=["float"], shared_name="area", after=[stored]))


ROUTES = {
    "identity": through("Identity"),
    "reshape": through("Reshape", [2]),
    "stop gradient": through("StopGradient"),
    "slice": through("Slice", [0], [2]),
    "cast": through("Cast", DstT="float"),
    "callee": in_callee,
    "branch": in_branch,
    "result": from_callee,
    "variable": through_variable,
    "variable set in a callee": through_variable_set_in_callee,
    "queue": through_queue,
    "staging area": through_staging_area,
}


def graph(route):
    """y adds the overwritten copy of -x to another that is read afterwards."""
    b = Builder()
    x = b.placeholder("x", "float", [2])
    bumped = ROUTES[route](b, lambda body: body.op("Neg", x))
    b.op("AddV2", bumped, b.op("Identity", b.op("Neg", x), after=[bumped]), name="y")
    return b.module


def negations(module):
    return sum(op.op_type == "Neg" for body in module.bodies() for op in body)


@pytest.mark.parametrize("route", ROUTES)
def test_an_overwritten_value_is_not_merged_with_its_equal(route):
    assert negations(apply(CLEAN_UPS, graph(route), "y")) == negations(graph(route))


@pytest.mark.tensorflow
@pytest.mark.parametrize("route", ROUTES)
def test_tensorflow_computes_the_same(route):
    modules = graph(route), apply(CLEAN_UPS, graph(route), "y")
    before, after = (evaluate(graph_def_of(module), ["y:0"], {"x:0": [1, 2]})[0].tolist() for module in modules)
    assert after == before


def test_what_comes_before_a_copy_is_still_merged():
    b = Builder()
    x = b.placeholder("x", "float", [2])
    b.op("AddV2", bump(b, b.op("DeepCopy", b.op("Neg", x))), b.op("Neg", x), name="y")
    assert negations(apply("cse", b.module, "y")) == 1


def test_what_is_stored_is_still_merged_if_no_overwritten_buffer_comes_from_state():
    b = Builder()
    x = b.placeholder("x", "float", [2])
    stored = b.op("AssignVariableOp", variable(b), b.op("Neg", x))
    b.op("AddV2", bump(b, bump(b, b.op("Empty", [2], dtype="float"))), b.op("Neg", x), name="y", after=[stored])
    assert negations(apply("cse", b.module, "y")) == 1
