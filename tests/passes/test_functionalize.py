import operator
import types

import attrs
import pytest

import irdump
from irdump.analysis.order import topological_order
from irdump.ir import OPAQUE, Value
from irdump.ir.model import Model, ModelSignature, SignatureTensor
from irdump.passes import Endpoints, PassManager, RefusalError
from irdump.passes.rewrites.functionalize.driver import functionalize
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.v1_graphs import CASES, FEEDS, Loop, built, cond, plus, switch, variable
from tests.sessions import graph_def_of
from tests.support import node_named

KERNELS = {
    "AddV2": operator.add,
    "Mul": operator.mul,
    "Less": operator.lt,
    "Neg": operator.neg,
    "Cast": int,
    "Identity": lambda value: value,
    "NoOp": lambda: None,
    "FakeParam": lambda: None,
    "VarHandleOp": types.SimpleNamespace,
    "AssignVariableOp": lambda cell, value: setattr(cell, "value", value),
    "AssignAddVariableOp": lambda cell, value: setattr(cell, "value", cell.value + value),
    "ReadVariableOp": lambda cell: cell.value,
}


def interpret(module, feeds):
    """The value of `out`. Nodes start in the reverse of their order, so that a lost control edge shows."""
    functions = module.functions_by_name()

    def run(region, arguments):
        values = {op: [value] for op, value in zip(region.arguments, arguments, strict=True)}
        for op in topological_order(attrs.evolve(region, operations=region.operations[::-1])):
            values[op] = compute(op, [values[source][port] for source, port in op.inputs])
        ends = region.terminator.inputs if region.terminator else [Value(node_named(region, "out"))]
        return [values[source][port] for source, port in ends]

    def compute(op, inputs):
        attributes = op.attributes
        match op.op_type:
            case "If":
                return run(functions[attributes["then_branch" if inputs[0] else "else_branch"].name], inputs[1:])
            case "Case":
                return run(functions[attributes["branches"][inputs[0]].name], inputs[1:])
            case "While":
                while run(functions[attributes["cond"].name], inputs)[0]:
                    inputs = run(functions[attributes["body"].name], inputs)
                return inputs
            case "IdentityN":
                return inputs
            case "Const":
                return attributes["value"].values()
            case "Placeholder":
                return [feeds[op.name]]
        return run(functions[op.op_type], inputs) if op.op_type in functions else [KERNELS[op.op_type](*inputs)]

    return run(module.graph, [])[0]


def functionalized(module, **endpoints):
    module = PassManager(["functionalize"]).run(module, Endpoints(**endpoints)).module
    assert [str(fault) for fault in irdump.verify(module, internal=True) if fault.is_error] == []
    assert programs.op_types(module).isdisjoint(programs.V1_OPS)
    return module


def count(op_type, module):
    return sum(op.op_type == op_type for body in module.bodies() for op in body)


@pytest.mark.parametrize("name", CASES)
def test_values_are_kept(name):
    fill, expected = CASES[name]
    module = functionalized(built(fill))
    assert [interpret(module, feeds) for feeds in FEEDS] == expected


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", CASES)
def test_tensorflow_computes_those_values_before_and_after(name):
    fill, expected = CASES[name]
    for module in built(fill), functionalized(built(fill)):
        graph_def = graph_def_of(module)
        runs = [{f"{node}:0": value for node, value in feeds.items()} for feeds in FEEDS]
        assert [programs.evaluate(graph_def, ["out:0"], feeds)[0] for feeds in runs] == expected


@pytest.mark.tensorflow
@pytest.mark.parametrize("kind", ["Nesting", "Wiring"])
@pytest.mark.parametrize("seed", [*range(30), 193])
def test_random_control_flow_computes_the_same(kind, seed):
    from tests.passes import nestings

    assert nestings.check(getattr(nestings, kind), seed)


@pytest.mark.parametrize(
    ("name", "ifs", "whiles"),
    [("cond", 2, 0), ("cond_nested", 12, 0), ("while_in_cond", 2, 2), ("while_gradient", 0, 2), ("duplicates", 0, 0)],
)
def test_each_construct_of_the_source_becomes_one_node(name, ifs, whiles):
    module = functionalized(programs.load(name)[0])
    assert (count("If", module), count("While", module)) == (ifs, whiles)


def test_merges_and_exits_keep_their_names():
    graph = functionalized(programs.load("while_in_cond")[0]).graph
    merge = node_named(graph, "cond/Merge")
    assert (merge.op_type, merge.inputs[0].op.name) == ("Identity", "cond/Merge_if")
    exit_ = node_named(functionalized(programs.load("while_fetch_exit")[0]).graph, "while/Exit_1")
    assert (exit_.op_type, exit_.inputs[0].op.name, exit_.inputs[0].port) == ("Identity", "while/LoopCond", 1)


def test_a_node_that_two_conditionals_need_runs_once():
    module = functionalized(built(CASES["a_later_conditional_uses_an_earlier_branch"][0]))
    assert (count("If", module), count("AddV2", module), count("FakeParam", module)) == (2, 1, 1)


def test_a_fetched_value_index_stays():
    module = built(lambda b, x, p, q: cond(b, p, x, lambda v: v, lambda v: v, name="merge"))
    assert len(node_named(functionalized(module, fetches=["merge:1"]).graph, "merge").results) == 2


def test_a_fed_copy_of_a_predicate_is_a_predicate_of_its_own():
    def fill(b, x, p, q):
        copy = b.op("Identity", p, name="copy")
        return cond(b, p, x, lambda v: cond(b, copy, v, lambda w: w, lambda w: b.op("Neg", w)), lambda v: v)

    assert count("Neg", functionalized(built(fill))) == 0
    assert count("Neg", functionalized(built(fill), feeds=["copy"])) == 1


def test_a_switch_without_merge_goes_if_no_fetch_needs_it():
    module = built(lambda b, x, p, q: (b.op("Neg", switch(b, x, p)[1]), x)[1])
    assert [op.name for op in functionalized(module, fetches=["out"]).graph] == ["x", "p", "q", "out"]


def with_stray_node(b, x, p, op_type, *inputs):
    """A conditional, with a node in one branch that nothing uses."""
    return cond(b, p, x, lambda v: (b.op(op_type, *inputs, v, name="update"), v)[1], lambda v: v)


def test_an_effect_in_a_branch_goes_once_the_results_are_known():
    module = built(lambda b, x, p, q: with_stray_node(b, x, p, "AssignAddVariableOp", variable(b)[0]))
    assert count("AssignAddVariableOp", functionalized(module, fetches=["out"])) == 0
    module.model = Model(signatures={"serve": ModelSignature({}, {"y": SignatureTensor("out:0", OPAQUE)})})
    assert count("AssignAddVariableOp", functionalized(module)) == 0


def test_an_unused_read_in_a_branch_goes():
    def fill(b, x, p, q):
        result = with_stray_node(b, x, p, "Identity")
        b.op("ReadVariableOp", variable(b)[0], dtype="int32", after=[node_named(b.graph, "update")])
        return result

    assert count("ReadVariableOp", functionalized(built(fill))) == 0


def test_a_control_return_from_a_branch_becomes_one_of_the_if():
    b = Builder()
    f = b.function("Check", ["flag:bool"])
    flag = switch(f, *f.arguments * 2)[0]
    f.returns(after=[f.op("Assert", flag, [flag], name="check")])
    check, _, otherwise = functionalized(b.module).functions
    assert [op.op_type for op in check.terminator.controls] == ["If"]
    assert [op.name for op in otherwise.terminator.controls] == ["check"]


def test_colocation_stays_within_a_body():
    def then(b, value):
        return b.op(
            "Neg", b.op("Neg", value, name="first", _class=["loc:@x"]), name="second", _class=["loc:@x", "loc:@first"]
        )

    function = functionalized(built(lambda b, x, p, q: cond(b, p, x, lambda v: then(b, v), lambda v: v))).functions[0]
    assert [op.attributes.get("_class") for op in function] == [None, ("loc:@first",)]


def test_depth_needs_no_recursion():
    b, depth = Builder(), 1100
    value, others, loops = b.placeholder("x", "int32"), [], []
    for _ in range(depth):
        other, value = switch(b, value, b.op("Less", value, value))
        others.append(other)
    for level in range(depth):
        loops.append(Loop(b, value, 0, f"loop{level}"))
        value = loops[-1].value
    for loop in reversed(loops):
        value = loop.close(value)
    for other in reversed(others):
        value = b.op("Merge", [other, value])
    assert functionalize(b.module, Endpoints())
    assert (count("If", b.module), count("While", b.module)) == (depth, depth)


REFUSALS = []


def refused(message, **endpoints):
    def register(fill):
        REFUSALS.append(pytest.param(fill, message, endpoints, id=fill.__name__))

    return register


def counting(b, x):
    loop = Loop(b, x, 5)
    return loop, loop.close(plus(b, loop.value, 1))


@refused("the Switch 'Switch' has no Merge")
def no_merge(b, x, p, q):
    return switch(b, x, p)[1]


@refused("'update' .* may have a side effect, but no Merge or Exit waits for it")
def effect_that_reaches_no_merge(b, x, p, q):
    return with_stray_node(b, x, p, "AssignAddVariableOp", variable(b)[0])


@refused("'update' .* may have a side effect")
def ref_update_that_reaches_no_merge(b, x, p, q):
    return with_stray_node(b, x, p, "AssignAdd", b.op("VariableV2", dtype="int32", shape=[]))


@refused("'update' .* may have a side effect")
def effect_that_reaches_no_exit(b, x, p, q):
    loop, last = counting(b, x)
    b.op("AssignAddVariableOp", loop.invariant(variable(b)[0]), loop.value, name="update")
    return last


@refused("'update' .* may have a side effect")
def effect_in_a_loop_that_reaches_no_merge(b, x, p, q):
    def then(value):
        loop = Loop(b, value, 5)
        update = b.op("AssignAddVariableOp", loop.invariant(variable(b)[0]), loop.value, name="update")
        loop.close(plus(b, loop.value, 1), after=[update])
        return value

    return cond(b, p, x, then, lambda v: v)


@refused("its body uses 'ReadFile', which has state and runs once more")
def body_uses_undeclared_state_of_the_condition(b, x, p, q):
    loop = Loop(b, x, 5)
    contents = b.op("ReadFile", loop.invariant(b.constant("counter.txt")))
    return loop.close(b.op("AddV2", loop.value, b.op("StringLength", contents)))


@refused("passes whole lists")
def whole_list_in_a_branch(b, x, p, q):
    f = b.function("F", ["a:int32", "flag:bool"], ["result:int32"])
    a, flag = f.arguments
    both = f.op("IdentityN", [a, a], name="both")
    f.returns(cond(f, flag, a, lambda v: f.op("AddN", [both, v], name="sum"), lambda v: v))
    b.module.origin.whole_output_inputs[node_named(f.function, "sum")] = ["both:output", "Switch:output_true:0"]
    return x


@refused("'inside' is fed or fetched", fetches=["inside"])
def fetch_in_a_branch(b, x, p, q):
    return cond(b, p, x, lambda v: b.op("Neg", v, name="inside"), lambda v: v)


@refused("'LoopCond' is fed or fetched", targets=["LoopCond"])
def target_in_a_loop(b, x, p, q):
    return counting(b, x)[1]


@refused("'inside' is fed or fetched")
def signature_in_a_branch(b, x, p, q):
    ends = {"x": SignatureTensor("x:0", OPAQUE)}, {"y": SignatureTensor("inside:0", OPAQUE)}
    b.module.model = Model(signatures={"serve": ModelSignature(*ends)})
    return cond(b, p, x, lambda v: b.op("Neg", v, name="inside"), lambda v: v)


@refused("'Merge' does not join the sides of a conditional")
def merge_of_live_inputs(b, x, p, q):
    return b.op("Merge", [x, switch(b, x, p)[0]])


@refused("'Merge' does not join the sides of a conditional")
def merge_across_predicates(b, x, p, q):
    return b.op("Merge", [switch(b, x, q)[1], switch(b, x, p)[0]])


@refused("'AssignAddVariableOp' has state, and is behind a Merge that leaves a side out")
def state_behind_a_partial_merge(b, x, p, q):
    inner = b.op("Merge", [switch(b, x, q)[0], switch(b, switch(b, x, p)[1], q)[1]])
    added = b.op("AssignAddVariableOp", variable(b)[0], inner)
    return b.op("Merge", [switch(b, x, p)[0], b.op("Identity", inner, after=[added])])


@refused("the Placeholder 'Placeholder' is inside")
def placeholder_in_a_branch(b, x, p, q):
    return cond(b, p, x, lambda v: b.op("Placeholder", dtype="int32", after=[b.op("Identity", v)]), lambda v: v)


@refused("the _Retval 'Retval' is inside")
def result_in_a_branch(b, x, p, q):
    return cond(b, p, x, lambda v: b.op("_Retval", v, index=0).inputs[0], lambda v: v)


@refused("'Assign' needs a ref")
def ref_with_no_switch(b, x, p, q):
    ref = b.op("VariableV2", dtype="int32", shape=[])
    return cond(b, p, x, lambda v: b.op("Assign", ref, v), lambda v: v)


@refused("run eliminate-ref-variables first")
def ref_switch(b, x, p, q):
    return b.op("Merge", b.op("RefSwitch", b.op("VariableV2", dtype="int32", shape=[]), p).results)


@refused("pass the signature of 'Custom' with --op-defs")
def unknown_op_in_a_branch(b, x, p, q):
    return cond(b, p, x, lambda v: b.op("Custom", v, results=["int32"]), lambda v: v)


@refused("a result of 'Custom' has to pass through a function")
def unknown_type(b, x, p, q):
    opaque = b.op("Custom", results=[OPAQUE.dtype])
    return cond(b, p, x, lambda v: b.op("AddV2", v, opaque), lambda v: v)


@refused(r"the function returns 'Switch', .* \(in function 'F'\)")
def function_returns_one_side(b, x, p, q):
    f = b.function("F", ["a:bool"], ["result:bool"])
    f.returns(switch(f, *f.arguments * 2)[1])
    return x


@refused("'AddV2' is returned from inside the loop 'loop'")
def function_returns_from_a_loop(b, x, p, q):
    f = b.function("F", ["a:int32"], ["result:int32"])
    f.returns(counting(f, f.arguments[0])[0].next_iteration.inputs[0])
    return x


@refused("generic function")
def generic_function(b, x, p, q):
    f = b.function("F", ["a:bool"])
    f.returns(after=[f.op("Merge", switch(f, *f.arguments * 2))])
    f.function.is_generic = True
    return x


@refused("the Switch 'Switch' needs 2 inputs and 2 results")
def switch_with_one_input(b, x, p, q):
    side = switch(b, x, p)[0]
    side.op.inputs = side.op.inputs[:1]
    return side


@refused("is on a cycle")
def cycle(b, x, p, q):
    merge = cond(b, p, x, lambda v: v, lambda v: v)
    x.controls = [merge]
    return merge


@refused("behind a cycle that is no loop")
def loop_needs_its_own_result(b, x, p, q):
    loop, last = counting(b, x)
    loop.enter.controls = [last]
    return last


@refused("the Exit 'Exit' is in no loop")
def stray_exit(b, x, p, q):
    return b.op("Exit", x)


@refused("takes 'x' from outside all loops, where it needs one from the loop 'loop'")
def forgotten_enter(b, x, p, q):
    loop = Loop(b, x, 5)
    return loop.close(b.op("AddV2", loop.value, x))


@refused("it has 2 LoopConds")
def two_loops_of_one_name(b, x, p, q):
    return b.op("AddV2", counting(b, x)[1], counting(b, x)[1])


@refused("must merge one NextIteration and one Enter that is not constant")
def constant_start(b, x, p, q):
    loop, last = counting(b, x)
    loop.enter.attributes = {**loop.enter.attributes, "is_constant": True}
    return last


@refused("is not constant, and has another user")
def variable_enter_as_invariant(b, x, p, q):
    loop = Loop(b, x, 5)
    return loop.close(b.op("AddV2", loop.value, loop.enter))


@refused("carries no loop variable")
def switch_of_a_computed_value(b, x, p, q):
    loop, _ = counting(b, x)
    return b.op("Exit", switch(b, loop.less, loop.test)[0])


@refused("does not take the false side")
def exit_from_the_body(b, x, p, q):
    return b.op("Exit", counting(b, x)[0].value)


@refused("uses the value_index of 'Merge'")
def value_index_of_a_loop(b, x, p, q):
    loop = Loop(b, x, 5)
    return loop.close(b.op("AddV2", loop.value, loop.merge.results[1]))


@refused("uses the NextIteration")
def wait_for_the_next_iteration(b, x, p, q):
    loop, last = counting(b, x)
    last.controls = [b.op("NoOp", after=[b.op("NextIteration", loop.merge)])]
    return last


@refused("its condition waits for 'AddV2', which is in its body")
def exit_waits_for_the_body(b, x, p, q):
    loop, last = counting(b, x)
    last.controls = [loop.next_iteration.inputs[0].op]
    return last


@refused("its body uses 'ReadVariableOp', which has state and runs once more")
def body_uses_state_of_the_condition(b, x, p, q):
    loop = Loop(b, x, 5)
    return loop.close(b.op("AddV2", loop.value, b.op("ReadVariableOp", loop.invariant(variable(b)[0]), dtype="int32")))


@refused("a loop goes on with 'NextIteration'")
def iteration_on_one_side(b, x, p, q):
    loop = Loop(b, x, 5)
    return loop.close(switch(b, loop.value, loop.invariant(p))[1])


@refused("can run while some of its Enters are dead")
def dead_invariant(b, x, p, q):
    loop = Loop(b, x, 5)
    last = loop.close(b.op("AddV2", loop.value, loop.invariant(switch(b, x, p)[1])))
    return b.op("Merge", [switch(b, x, p)[0], last])


@pytest.mark.parametrize(("fill", "message", "endpoints"), REFUSALS)
def test_a_refusal_names_the_cause(fill, message, endpoints):
    with pytest.raises(RefusalError, match=message):
        functionalize(built(fill), Endpoints(**endpoints))
