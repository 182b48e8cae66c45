"""`fold-conditions`."""

import pytest

import irdump
from irdump.ir.model import Collection, Element, Model
from irdump.passes import pin_inputs
from tests.passes.graphs import apply, edges, kinds, ref_variable, unary_function, variable


def fold(builder, fetches=("y",), feeds=()):
    return apply(["fold-conditions"], builder.module, fetches, feeds)


def conditional(builder, condition, data=None, **merge):
    """`y` is `otherwise` or `then`."""
    switch = builder.op("Switch", data or builder.placeholder("x", "float"), condition, name="switch")
    sides = [builder.op("Neg", switch.results[0], name="otherwise"), builder.op("Abs", switch.results[1], name="then")]
    return builder.op("Merge", sides, name="y", **merge)


def choosing_function(builder):
    unary_function(builder, "yes", "Abs")
    unary_function(builder, "no")
    function = builder.function("choose", ["p:bool", "a:float"], ["r:float"])
    p, a = function.arguments
    function.returns(function.op("StatelessIf", p, [a], then_branch="yes", else_branch="no", name="if"))


def test_a_condition_is_followed_through_casts_logic_and_calls():
    builder = irdump.Builder()
    function = builder.function("invert", ["a:bool"], ["r:bool"])
    function.returns(function.op("LogicalNot", *function.arguments))
    conditional(builder, builder.op("invert", builder.op("Cast", builder.op("Identity", 0), DstT="bool")))
    assert edges(fold(builder).graph) == {"x": [], "switch": ["x"], "then": ["switch"], "y": ["then"]}


@pytest.mark.parametrize("op_type", ["PlaceholderWithDefault", "Identity"])
def test_what_may_be_fed_decides_nothing(op_type):
    builder = irdump.Builder()
    is_default = op_type != "Identity"
    conditional(builder, builder.op(op_type, False, name="p", **({"shape": []} if is_default else {})))
    assert str(fold(builder, feeds=[] if is_default else ["p"])) == str(builder.module)


def test_a_dead_fetch_stays_dead():
    builder = irdump.Builder()
    conditional(builder, False)
    graph = fold(builder, ["y", "then"]).graph
    assert (kinds(graph)["switch"], edges(graph)["then"], edges(graph)["y"]) == ("Switch", ["switch:1"], ["otherwise"])


def test_a_merge_keeps_its_index():
    builder = irdump.Builder()
    conditional(builder, True)
    nodes = {op.name: op for op in fold(builder, ["y:1"]).graph}
    assert nodes["y"].inputs[1].op.attributes["value"].values() == [1]


def test_a_merge_does_not_die_with_what_it_waits_for():
    builder = irdump.Builder()
    unknown = builder.op("Switch", 1.0, builder.placeholder("q", "bool"))
    conditional(builder, True, after=[builder.op("Identity", unknown, name="perhaps")])
    graph = fold(builder).graph
    assert (edges(graph)["y"], edges(graph)["y/waits"]) == (["then", "^y/waits"], ["^perhaps"])
    assert kinds(graph)["y/waits"] == "ControlTrigger"


def test_an_effect_that_only_the_dead_branch_waits_for_still_happens():
    builder = irdump.Builder()
    write = builder.op("AssignVariableOp", variable(builder), 1.0, name="write")
    switch = builder.op("Switch", 2.0, False)
    builder.op("Merge", [switch.results[0], builder.op("Neg", switch.results[1], after=[write])], name="y")
    assert edges(fold(builder).graph)["y"] == ["Switch", "^write"]


def test_every_effect_behind_a_long_dead_branch_still_happens():
    builder = irdump.Builder()
    handle, switch = variable(builder), builder.op("Switch", 2.0, False)
    dead = switch.results[1]
    for number in range(50):
        dead = builder.op("Neg", dead, after=[builder.op("AssignVariableOp", handle, 1.0, name=f"write{number}")])
    builder.op("Merge", [switch.results[0], dead], name="y")
    assert edges(fold(builder).graph)["y"] == ["Switch", *(f"^write{number}" for number in range(50))]


def test_a_ref_stays_a_ref():
    builder = irdump.Builder()
    switch = builder.op("RefSwitch", ref_variable(builder), True, name="switch")
    builder.op("AssignAdd", switch.results[1], 1.0, name="y")
    assert kinds(fold(builder).graph)["switch"] == "RefIdentity"


def test_collections_lose_what_is_removed():
    builder = irdump.Builder()
    conditional(builder, True)
    items = {"update_ops": ["otherwise:0", "then:0"], "dead_side": ["switch:0"]}
    builder.module.model = Model(collections={key: Collection(tuple(map(Element, items[key]))) for key in items})
    assert fold(builder).model.collections == {"update_ops": Collection((Element("then:0"),))}


def test_a_function_is_copied_for_the_calls_that_decide_its_condition():
    builder = irdump.Builder()
    choosing_function(builder)
    x = builder.placeholder("x", "float")
    for name, condition in ("a", True), ("b", True), ("c", builder.placeholder("p", "bool")):
        builder.op(
            "PartitionedCall", [condition if name == "c" else builder.constant(condition), x], f="choose", name=name
        )
    module = fold(builder, ["a", "b", "c"])
    called = {op.name: op.attributes["f"].name for op in module.graph if "f" in op.attributes}
    assert called == {"a": "choose_folded", "b": "choose_folded", "c": "choose"}
    functions = module.functions_by_name()
    assert kinds(functions["choose"]) == {"if": "StatelessIf"}
    assert [op.attributes["f"].name for op in functions["choose_folded"]] == ["yes"]


@pytest.mark.parametrize(("step", "left"), [("Identity", {"yes"}), ("LogicalNot", {"yes", "no"})])
def test_a_loop_variable_is_constant_only_if_the_body_hands_it_on(step, left):
    builder = irdump.Builder()
    choosing_function(builder)
    test = builder.function("test", ["p:bool", "a:float"], ["r:bool"])
    test.returns(test.op("Less", test.arguments[1], 0.0))
    body = builder.function("body", ["p:bool", "a:float"], ["q:bool", "r:float"])
    body.returns(body.op(step, body.arguments[0]), body.op("choose", *body.arguments))
    builder.op("While", [builder.constant(True), builder.placeholder("x", "float")], cond="test", body="body", name="y")
    assert fold(builder).functions_by_name().keys() & {"yes", "no"} == left


@pytest.mark.parametrize(("index", "taken"), [(0, "f0"), (1, "f1"), (7, "f2"), (-1, "f2")])
def test_a_case_out_of_range_takes_its_last_branch(index, taken):
    builder = irdump.Builder()
    branches = [unary_function(builder, f"f{n}").name for n in range(3)]
    builder.op("Case", builder.placeholder("i", "int32"), [builder.constant(1.0)], branches=branches, name="y")
    assert [function.name for function in apply([pin_inputs({"i": index})], builder.module).functions] == [taken]


def test_calls_that_share_a_seeded_generator_keep_their_one_function():
    builder = irdump.Builder()
    choosing_function(builder)
    function = builder.function("draw", ["p:bool"], ["r:float"])
    noise = function.op("RandomUniform", function.constant([], "int32"), dtype="float", seed=1)
    function.returns(function.op("choose", *function.arguments, noise))
    builder.op("AddV2", builder.op("draw", True), builder.op("draw", False), name="y")
    assert str(fold(builder)) == str(builder.module)


def test_a_recursive_function_ends():
    builder = irdump.Builder()
    choosing_function(builder)
    function = builder.function("count", ["n:int32"], ["r:int32"])
    function.returns(function.op("count", function.op("AddV2", *function.arguments, 1)))
    builder.op("count", 0, name="y")
    assert str(fold(builder)) == str(builder.module)


@pytest.mark.tensorflow
@pytest.mark.parametrize(("kind", "count"), [("Nesting", 2), ("Functional", 2), ("Wiring", 10), ("Unstructured", 30)])
def test_tensorflow_computes_the_same_after_a_pin(kind, count):
    from tests.passes import pinnings

    assert sum(pinnings.check(getattr(pinnings, kind), seed) for seed in range(count)) > count / 2


def test_a_folded_branch_leaves_no_name_that_tensorflow_would_make_by_inlining_it():
    builder = irdump.Builder()
    unary_function(builder, "yes", "Abs")
    unary_function(builder, "no")
    x = builder.placeholder("x", "float")
    branch = builder.op("StatelessIf", True, [x], then_branch="yes", else_branch="no", name="cond")
    builder.op("Neg", builder.op("Identity", branch, name="cond/call/Identity"), name="y")
    graph = fold(builder).graph
    assert [op.name for op in graph if op.op_type == "PartitionedCall"] == ["cond/call_1"]
    assert [op.op_type for op in graph if op.name == "cond"] == ["IdentityN"]


@pytest.mark.tensorflow
def test_tensorflow_runs_a_folded_branch_in_a_loop_s_test():
    from tests.passes import pinnings

    assert pinnings.check(pinnings.Functional, 7008)
