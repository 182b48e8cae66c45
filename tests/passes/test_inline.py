import pytest

from irdump.analysis.uses import needed_by
from irdump.ir import CallSite, NameLocation, Symbol
from irdump.passes import PassManager
from irdump.passes.rewrites.inline import splicing as inline
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, edges, kinds, ref_variable, unary_function, variable
from tests.sessions import graph_def_of
from tests.support import node_named


def runs_before(graph, first, second):
    return node_named(graph, first) in needed_by([node_named(graph, second)])


def test_a_pure_call_leaves_no_trace_but_its_name():
    b = Builder()
    unary_function(b, "leaf")
    unary_function(b, "outer", "leaf")
    b.op(
        "PartitionedCall", [b.placeholder("x", "float")], name="call", f="outer", _gradient_op_type="PartitionedCall-1"
    )
    graph = apply("inline,remove-identities", b.module, "call").graph
    assert edges(graph) == {"x": [], "call/body/body": ["x"], "call": ["call/body/body"]}


def counter():
    """`bump` adds 1 to v, as a control return, and gives back its other argument."""
    b = Builder()
    f = b.function("bump", ["v:resource", "a:float", "unused:float"], ["r:float"])
    f.returns(f.arguments[1], after=[f.op("AssignAddVariableOp", f.arguments[0], 1.0, name="add")])
    v = variable(b)
    b.op("AssignVariableOp", v, 0.0, name="init")
    return b, v


def test_effects_keep_their_order():
    b, v = counter()
    first = b.op("AssignVariableOp", v, 5.0, name="first")
    read = b.op("ReadVariableOp", v, dtype="float", name="read")
    call = b.op("StatefulPartitionedCall", [v, 2.0, read], name="call", f="bump", after=[first])
    b.op("Neg", call, name="out")
    graph = apply("inline,remove-identities,cse", b.module, "out").graph
    assert "StatefulPartitionedCall" not in kinds(graph).values()
    assert all(runs_before(graph, *pair) for pair in [("first", "call/add"), ("read", "call/add"), ("call/add", "out")])


def call_in_a_branch():
    b, v = counter()
    skipped, taken = b.op("Switch", 2.0, b.placeholder("p", "bool")).results
    merge = b.op("Merge", [skipped, b.op("bump", v, 7.0, taken, name="call")], name="merge")
    b.op("ReadVariableOp", v, dtype="float", name="count", after=[merge])
    return apply("inline,remove-identities,fold-constants,cse", b.module, ["merge", "count"])


def test_all_of_a_call_in_a_branch_hangs_on_that_branch():
    graph = call_in_a_branch().graph
    assert all(runs_before(graph, "call/unused", name) for name in ("call/Const", "call/add", "call"))


@pytest.mark.tensorflow
@pytest.mark.parametrize(("taken", "expected"), [(True, [7, 1]), (False, [2, 0])])
def test_tensorflow_runs_the_effect_only_in_the_branch_that_is_taken(taken, expected):
    graph_def = graph_def_of(call_in_a_branch())
    assert programs.evaluate(graph_def, ["merge:0", "count:0"], {"p:0": taken}, init=["init"]) == expected


def loop_called_twice():
    b = Builder()
    f = b.function("grow", ["a:float"], ["r:float"])
    enter = f.op("Enter", *f.arguments, frame_name="loop", name="enter")
    merge = f.op("Merge", [enter, enter])
    limit = f.op("Enter", 10.0, frame_name="loop", is_constant=True)
    done, again = f.op("Switch", merge, f.op("LoopCond", f.op("Less", merge, limit))).results
    merge.inputs = [merge.inputs[0], *f.op("NextIteration", f.op("AddV2", again, again)).results]
    f.returns(f.op("Exit", done))
    b.op("grow", b.op("Sub", b.op("grow", 3.0, name="first"), 7.0), name="second")
    return apply("inline", b.module)


def test_each_copy_of_a_loop_has_its_own_frame():
    graph = loop_called_twice().graph
    assert {op.attributes["frame_name"] for op in graph if op.op_type == "Enter"} == {"first/loop", "second/loop"}


@pytest.mark.tensorflow
def test_tensorflow_runs_the_copies_of_a_loop():
    assert programs.evaluate(graph_def_of(loop_called_twice()), ["first:0", "second:0"]) == [12, 10]


def test_a_ref_operand_is_read_after_the_control_inputs():
    b = Builder()
    unary_function(b, "f")
    v = ref_variable(b)
    b.op("f", v, name="call", after=[b.op("Assign", v, 1.0, name="write")])
    assert edges(apply("inline", b.module).graph)["call/a"] == ["v", "^write"]


def test_devices_colocation_and_locations_carry_over():
    b = Builder()
    f = b.function("f", ["a:float"], ["r:float"])
    first = f.op("Neg", *f.arguments, name="first")
    first.location = NameLocation("first@f")
    f.returns(f.op("Neg", first, name="second", device="/device:CPU:0", _class=["loc:@first", "loc:@elsewhere"]))
    b.op("f", 1.0, name="call", device="/job:worker/task:1/device:GPU:0").location = NameLocation("call")
    graph = apply("inline", b.module).graph
    first, second = node_named(graph, "call/first"), node_named(graph, "call/second")
    assert (first.device, second.device) == ("/job:worker/task:1/device:GPU:0", "/job:worker/task:1/device:CPU:0")
    assert second.attributes["_class"] == ("loc:@call/first",)
    assert first.location == CallSite((NameLocation("first@f"), NameLocation("call")))


def with_body(build):
    def make(b):
        f = b.function("f", ["a:float"], ["r:float"])
        f.returns(build(f, *f.arguments) or f.arguments[0])

    return make


STAYS = {
    "_noinline": lambda b: unary_function(b, "f", **{"tf._noinline": True}),
    "_XlaMustCompile": lambda b: unary_function(b, "f", **{"tf._XlaMustCompile": True}),
    "api_implements": lambda b: unary_function(b, "f", **{"tf.api_implements": "lstm"}),
    "gradient": lambda b: unary_function(b, "f", gradient=Symbol(unary_function(b, "g").name)),
    "generic": lambda b: setattr(unary_function(b, "f"), "is_generic", True),
    "recursion": lambda b: unary_function(b, "f", "f"),
    "a seeded generator": with_body(lambda f, a: f.op("RandomUniform", [1], dtype="float", seed=1)),
    "a variable named by its node": with_body(lambda f, a: f.op("Neg", ref_variable(f))),
    "an effect that nothing waits for": with_body(lambda f, a: f.op("PrintV2", "hello") and None),
    "a Merge of an argument": with_body(lambda f, a: f.op("Merge", [a, a])),
}


@pytest.mark.parametrize("case", STAYS)
def test_the_function_keeps_its_calls(case):
    b = Builder()
    STAYS[case](b)
    b.op("PartitionedCall", [1.0], f="f")
    assert not PassManager("inline").run(b.module).changed


@pytest.mark.parametrize(
    "attributes", [{"_XlaMustCompile": True}, {"_noinline": True}, {"_gradient_op_type": "Mine"}, {"Tout": ["int32"]}]
)
def test_the_call_stays(attributes):
    b = Builder()
    unary_function(b, "f")
    b.op("PartitionedCall", [1.0], f="f", **attributes)
    assert not PassManager("inline").run(b.module).changed


def test_inlines_within_a_function_that_stays():
    b = Builder()
    unary_function(b, "leaf")
    unary_function(b, "kept", "leaf", **{"tf._noinline": True})
    b.op("kept", 1.0)
    assert kinds(apply("inline", b.module).functions[1])["body/body"] == "Neg"


def test_calls_nested_deeply_give_a_linear_graph_with_short_names():
    b = Builder()
    unary_function(b, "f0")
    for depth in range(1, 1200):
        unary_function(b, f"f{depth}", f"f{depth - 1}")
    b.op("f1199", 1.0)
    found = kinds(apply("inline", b.module).graph)
    assert set(found.values()) == {"Const", "Identity", "Neg"}
    assert len(found) < 3 * 1200
    assert max(map(len, found)) < 250


def test_exponential_growth_is_bounded(monkeypatch):
    monkeypatch.setattr(inline, "_MOST_ADDED_NODES", 500)
    b = Builder()
    unary_function(b, "f0")
    for depth in range(1, 80):
        f = b.function(f"f{depth}", ["a:float"], ["r:float"])
        f.returns(f.op(f"f{depth - 1}", f.op(f"f{depth - 1}", *f.arguments)))
    b.op("f79", 1.0)
    assert 200 < sum(len(body.operations) for body in apply("inline", b.module).bodies()) < 700
