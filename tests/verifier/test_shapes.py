"""An error stands for a graph on which TensorFlow fails, and the last test asks TensorFlow whether it does."""

import pytest

import irdump
from irdump.ir import Shape, Value, Versions
from irdump.tfg.builder import Builder
from irdump.verifier.shapes import check_shapes
from irdump.verifier.subject import Subject
from tests.support import DATA, run

GRAPHS = {}


def graph(*expected):
    """Registers a graph with a 2x3 input `x` and a flag `p`, and the findings that it should get."""

    def register(build):
        b = Builder()
        b.op("Identity", build(b, b.placeholder("x", "float", [2, 3]), b.placeholder("p", "bool", [])), name="out")
        GRAPHS[build.__name__] = b.module, list(expected)

    return register


def stating(*shapes):
    return {"_output_shapes": tuple(map(Shape, shapes))}


def function(b, name, body):
    f = b.function(name, ["a:float"], ["r:float"])
    f.returns(body(f, f.arguments[0]))
    return name


def square(b):
    return function(b, "square", lambda f, a: f.op("MatMul", a, a, name="bad"))


def hidden(b, x):
    """The same tensor, with a shape that TensorFlow's loader does not see."""
    return b.op(function(b, "same", lambda f, a: f.op("Identity", a)), x, _disable_call_shape_inference=True)


def choose(b, test, x):
    return b.op("If", test, [x], then_branch=square(b), else_branch=function(b, "keep", lambda f, a: f.op("Neg", a)))


def choose_v1(b, test, x):
    untouched, chosen = b.op("Switch", x, test).results
    return b.op("Merge", [untouched, b.op("MatMul", chosen, chosen, name="bad")])


def unknown_test_of_shape(b, x, p):
    return b.op("LogicalAnd", p, b.op("Equal", b.op("Rank", x), 5))


def repeat(b, limit, x):
    test = b.function("test", ["i:int32", "a:float"], ["go:bool"])
    test.returns(test.op("Less", test.arguments[0], limit))
    body = b.function("body", ["i:int32", "a:float"], ["j:int32", "r:float"])
    counter, value = body.arguments
    body.returns(body.op("AddV2", counter, 1), body.op("MatMul", value, value, name="bad"))
    return b.op("While", [0, x], cond="test", body="body").results[1]


MISMATCH, DOUBT = ("error", "shape-mismatch", "bad"), ("warning", "shape-mismatch", "bad")


@graph(MISMATCH)
def nothing_follows_from_a_mismatch(b, x, p):
    bad = b.op("MatMul", x, x, name="bad", **stating((2, 3)))
    return b.op("AddV2", b.op("Relu", bad, **stating((2, 3))), b.constant([1.0] * 7))


@graph(MISMATCH, ("error", "shape-mismatch", "other"))
def independent_mismatches(b, x, p):
    return b.op("AddV2", b.op("MatMul", x, x, name="bad"), b.op("Reshape", x, [4, -1], name="other"))


@graph(MISMATCH)
def in_a_called_function(b, x, p):
    return b.op(square(b), x, name="call")


@graph(DOUBT)
def in_a_function_that_nothing_calls(b, x, p):
    function(b, "unused", lambda f, a: f.op("MatMul", [[1.0, 2.0]], [[1.0, 2.0]], name="bad"))
    return x


@graph(MISMATCH)
def in_a_branch_that_an_input_chooses(b, x, p):
    return choose(b, p, x)


def beside(b, x, p, build):
    """A branch gives its argument back, and also holds what `build` makes of it."""
    branch = function(b, "branch", lambda f, a: build(f, a) and f.op("Neg", a))
    return b.op("If", p, [x], then_branch=branch, else_branch=branch)


@graph(DOUBT)
def in_a_node_that_its_branch_does_not_need(b, x, p):
    return beside(b, x, p, lambda f, a: f.op("MatMul", a, a, name="bad"))


@graph(DOUBT)
def in_a_call_that_its_branch_does_not_need(b, x, p):
    callee = square(b)
    return beside(b, x, p, lambda f, a: f.op(callee, a))


@graph()
def in_a_branch_that_is_never_taken(b, x, p):
    return choose(b, b.op("Equal", b.op("Rank", x), 5), x)


@graph(DOUBT)
def in_a_branch_that_shapes_choose(b, x, p):
    return choose(b, unknown_test_of_shape(b, x, p), x)


@graph(MISMATCH)
def in_a_dead_v1_branch_that_the_loader_sees(b, x, p):
    return choose_v1(b, False, x)


@graph()
def in_a_dead_v1_branch(b, x, p):
    return choose_v1(b, False, hidden(b, x))


@graph(MISMATCH)
def in_a_v1_branch_that_an_input_chooses(b, x, p):
    return choose_v1(b, p, hidden(b, x))


@graph(DOUBT)
def in_a_v1_branch_that_shapes_choose(b, x, p):
    return choose_v1(b, unknown_test_of_shape(b, x, p), hidden(b, x))


@graph(MISMATCH)
def in_a_loop(b, x, p):
    return repeat(b, 2, x)


@graph()
def in_a_loop_that_never_turns(b, x, p):
    return repeat(b, 0, x)


@graph(MISMATCH)
def in_a_v1_loop(b, x, p):
    entered, go = (b.op("Enter", value, frame_name="loop", is_constant=value is p) for value in (x, p))
    merge = b.op("Merge", [entered, entered])
    done, again = b.op("Switch", merge, b.op("LoopCond", go)).results
    merge.inputs = [merge.inputs[0], Value(b.op("NextIteration", b.op("MatMul", again, again, name="bad")))]
    return b.op("Exit", done)


@graph(("error", "output-shapes", "stale"))
def only_the_first_stale_statement(b, x, p):
    return b.op("Relu", b.op("Relu", x, name="stale", **stating((4, 3))), **stating((4, 3)))


@graph(("warning", "output-shapes", "stale"))
def a_stale_statement_that_the_loader_cannot_see(b, x, p):
    return b.op("Relu", hidden(b, x), name="stale", **stating((4, 3)))


@graph(MISMATCH)
def in_a_function_that_a_dead_v1_branch_calls(b, x, p):
    untouched, chosen = b.op("Switch", x, False).results
    return b.op("Merge", [untouched, b.op(square(b), chosen)])


@graph(("warning", "output-shapes", "stale"))
def a_stale_statement_in_a_function(b, x, p):
    return b.op(function(b, "negate", lambda f, a: f.op("Neg", a, name="stale", **stating((4, 3)))), x)


@graph(("error", "output-shapes", "stale"))
def a_stale_statement_on_a_call(b, x, p):
    return b.op(function(b, "negate", lambda f, a: f.op("Neg", a)), x, name="stale", **stating((4, 3)))


@graph(DOUBT)
def a_mismatch_that_only_a_statement_makes(b, x, p):
    def body(f, a):
        stated = f.op("ParseTensor", f.op("SerializeTensor", a), out_type="float", **stating((7,)))
        return f.op("AddV2", stated, a, name="bad")

    return b.op(function(b, "add", body), x)


@graph(("error", "output-shapes", "short"))
def too_few_statements(b, x, p):
    return b.op("Unpack", x, num=2, name="short", **stating((3,)))


@graph(MISMATCH)
def a_variable_assigned_another_shape(b, x, p):
    handle = b.op("VarHandleOp", dtype="float", shape=[5])
    return b.op("Identity", x, after=[b.op("AssignVariableOp", handle, x, name="bad")])


@graph()
def a_variable_reshaped_where_the_loader_does_not_look(b, x, p):
    handle = b.op("VarHandleOp", dtype="float", shape=[5])
    assigned = b.op("AssignVariableOp", handle, hidden(b, x))
    return b.op("Relu", b.op("ReadVariableOp", handle, dtype="float", after=[assigned]))


def joined_by_vector(b, x):
    """The kernel takes a vector for the axis, and the shape function does not."""
    return b.op("ConcatV2", [x, x], b.constant([0]), name="bad")


@graph(MISMATCH)
def a_demand_of_the_loader(b, x, p):
    return joined_by_vector(b, x)


@graph(MISMATCH)
def a_demand_in_a_called_function(b, x, p):
    return b.op(function(b, "join", joined_by_vector), x)


@graph()
def a_demand_in_a_branch(b, x, p):
    join = function(b, "join", joined_by_vector)
    return b.op("If", p, [x], then_branch=join, else_branch=join)


@graph()
def a_demand_in_a_call_that_the_loader_does_not_follow(b, x, p):
    return b.op(function(b, "join", joined_by_vector), x, _disable_call_shape_inference=True)


@graph()
def a_demand_on_a_shape_that_the_loader_does_not_see(b, x, p):
    return b.op("ConcatV2", [x, x], b.op("Cast", hidden(b, b.constant([0.0])), DstT="int32"))


@graph()
def a_negative_size_in_a_dead_v1_branch(b, x, p):
    _, size = b.op("Switch", b.constant([-1]), False).results
    return b.op("Merge", [x, b.op("Fill", size, 1.0)])


@graph(MISMATCH)
def a_negative_size_in_a_v1_branch_that_is_taken(b, x, p):
    _, size = b.op("Switch", b.constant([-1]), True).results
    return b.op("Fill", size, 1.0, name="bad")


@graph()
def a_demand_on_a_shape_that_only_writes_give(b, x, p):
    items = b.op("TensorListReserve", -1, 1, element_dtype="int32")
    axis = b.op("TensorListGetItem", b.op("TensorListSetItem", items, 0, [0]), 0, -1, element_dtype="int32")
    return b.op("ConcatV2", [x, x], axis)


@graph(MISMATCH)
def a_list_read_with_another_dtype(b, x, p):
    items = b.op("TensorListFromTensor", x, [3])
    return b.op("TensorListGetItem", items, 0, [3], element_dtype="int32", name="bad")


@graph(MISMATCH)
def an_item_that_does_not_fit_its_list(b, x, p):
    items = b.op("TensorListSetItem", b.op("TensorListFromTensor", x, [3]), 0, x, name="bad")
    return b.op("TensorListLength", items)


@graph(MISMATCH)
def an_item_that_does_not_fit_its_array(b, x, p):
    handle, flow = b.op("TensorArrayV3", 1, dtype="float", element_shape=[3]).results
    return b.op("TensorArrayWriteV3", handle, 0, x, flow, name="bad")


@graph(MISMATCH)
def too_many_stated_shapes_on_a_branch(b, x, p):
    keep = function(b, "keep", lambda f, a: f.op("Neg", a))
    return b.op("If", p, [x], then_branch=keep, else_branch=keep, output_shapes=[[2, 3], [2, 3]], name="bad")


def findings(module, input_shapes=None):
    return list(check_shapes(Subject(module), input_shapes))


@pytest.mark.parametrize("name", GRAPHS)
def test_findings(name):
    module, expected = GRAPHS[name]
    assert [(found.severity, found.code, found.operation.name) for found in findings(module)] == expected


def test_a_mismatch_gives_both_shapes_and_where_each_came_from():
    b = Builder()
    weights = b.op(
        "ReadVariableOp", b.op("VarHandleOp", name="w", dtype="float", shape=[4, 5]), dtype="float", name="read"
    )
    b.op("MatMul", b.op("Relu", b.placeholder("x", "float", [None, 3]), name="relu"), weights, name="dense")
    (found,) = findings(b.module)
    assert found.message == "'dense' (MatMul) cannot take the shapes ?x3 and 4x5: the inner dimensions are 3 and 4"
    assert found.notes == (
        "input 0 is ?x3, from 'relu' (Relu), which has that shape from 'x' (Placeholder)",
        "input 1 is 4x5, from 'read' (ReadVariableOp), which has that shape from 'w' (VarHandleOp)",
    )


def test_a_mismatch_in_a_function_names_the_call():
    (found,) = findings(GRAPHS["in_a_called_function"][0])
    assert (found.function.name, found.notes[-1]) == ("square", "with the arguments that 'call' passes")


def test_a_demand_names_the_input_or_the_attribute():
    b = Builder()
    b.op("Fill", [-1, 3], 1.0, name="ones")
    b.op("AvgPool", b.placeholder("x", "float", None), ksize=[1] * 4, strides=[1] * 3, padding="SAME", name="pool")
    fill, pool = findings(b.module)
    assert fill.message == "'ones' (Fill) is invalid: input 0 ('dims') holds -1, and may hold nothing below 0"
    assert (fill.operand, fill.notes[-1]) == (0, "TensorFlow's loader refuses this")
    assert (pool.operand, pool.attribute) == (None, "strides")


def test_an_unmet_demand_leaves_inferred_shapes_alone():
    module, _ = GRAPHS["a_demand_in_a_branch"]
    assert irdump.infer_shapes(module).shape(module.graph.operations[-1].results[0]) == (4, 3)


def test_the_loader_demands_nothing_of_a_graph_between_passes():
    module, _ = GRAPHS["a_demand_in_a_called_function"]
    assert not list(check_shapes(Subject(module, internal=True)))


def test_the_loader_takes_any_negative_size_in_a_stacked_shape():
    b = Builder()
    x = b.placeholder("x", "float", [2])
    b.op("Tile", x, [-2], name="constant")
    b.op("Tile", x, b.op("Pack", [b.constant(-3)]))
    assert [found.operation.name for found in findings(b.module)] == ["constant"]


def test_an_old_graph_may_reduce_over_a_matrix_of_axes():
    b = Builder()
    b.op("Sum", b.placeholder("x", "float", [2, 3]), [[0]])
    assert findings(b.module)
    b.module.graph.versions = Versions(20)
    assert not findings(b.module)


def test_a_given_input_shape_can_be_at_fault():
    b = Builder()
    b.op("Reshape", b.placeholder("x", "float", [None, 3]), [-1, 2])
    assert not findings(b.module, {"x": (2, 3)})
    (found,) = findings(b.module, {"x": (1, 3)})
    assert found.is_error and found.notes[-1].endswith("and holds [-1, 2]")


def test_a_node_that_lacks_an_input_is_left_to_the_rule_for_that():
    b = Builder()
    joined = b.op("ConcatV2", [b.placeholder("x", "float", [2, 3]), b.placeholder("y", "float", [2]), 1.0], 0)
    assert findings(b.module)
    joined.inputs = joined.inputs[:-1]
    assert not findings(b.module)


def test_the_command_can_leave_shapes_out():
    path = DATA / "edge/shapes/shape_mismatch.pbtxt"
    assert (run("verify", path).exit_code, run("verify", "--no-shapes", path).exit_code) == (1, 0)


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", GRAPHS)
def test_tensorflow_fails_just_where_there_is_an_error(name):
    import tensorflow as tf

    module, expected = GRAPHS[name]
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    failure = None
    try:
        with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
            tf.import_graph_def(
                tf.compat.v1.GraphDef.FromString(irdump.export_graph(module).SerializeToString()), name=""
            )
            for flag in False, True:
                session.run("out:0", {"x:0": [[1, 2, 3], [4, 5, 6]], "p:0": flag})
    except (ValueError, tf.errors.InvalidArgumentError) as error:
        failure = error
    assert bool(failure) == any(severity == "error" for severity, _, _ in expected), failure
