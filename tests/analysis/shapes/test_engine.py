"""Inference over whole modules: flow, state, declarations, given inputs, and graphs that are broken or extreme."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irdump
from irdump.analysis.shapes import apply_shapes, infer_shapes
from irdump.analysis.shapes.findings import find_contradictions
from irdump.analysis.shapes.rules.node import Node
from irdump.errors import UsageError
from irdump.ir import FuncRef, Shape, Value, Versions
from irdump.ir.dims import compatible, merge_dims
from irdump.tfg.builder import Builder
from irdump.verifier.checks import examine
from tests.analysis.shapes.cases import Case
from tests.support import DATA, EXAMPLES, node_named, run

PROGRAMS = DATA / "shapes/programs"
OBSERVED = json.loads((PROGRAMS / "expected.json").read_text())


def shape_of(module, name, region=None, input_shapes=None):
    region = region or module.graph
    (op,) = [op for op in (*region.arguments, *region.walk()) if op.name == name]
    return infer_shapes(module, input_shapes).shape(Value(op))


def stating(*shapes):
    return {"_output_shapes": tuple(map(Shape, shapes))}


@pytest.mark.parametrize("name", OBSERVED)
def test_a_program_has_the_shapes_that_all_its_runs_share(name):
    module = irdump.load(PROGRAMS / f"{name}.pb")
    shapes = infer_shapes(module)
    inferred = {output: shapes.shape(Value(node_named(module.graph, output))) for output in OBSERVED[name]}
    observed = {output: None if dims is None else tuple(dims) for output, dims in OBSERVED[name].items()}
    if name == "gradient_of_a_loop_v1":  # The flow of an array's gradient does not tell what was written to it.
        observed["out2"] = None
    assert inferred == observed
    assert not find_contradictions(module, {})


@pytest.mark.parametrize("name", ["attention", "bilstm", "convnet", "preprocess"])
def test_a_model_gets_the_shapes_that_tensorflow_recorded(name):
    module = irdump.load(DATA / "models" / name)
    recorded = {}
    for op in (op for body in module.bodies() for op in body):
        for value, shape in zip(op.results, op.attributes.get("_output_shapes", ()), strict=False):
            recorded[value] = shape.dims and tuple(None if size < 0 else size for size in shape.dims)
        op.attributes = {key: value for key, value in op.attributes.items() if key != "_output_shapes"}
    shapes = infer_shapes(module)
    assert len(recorded) > 20
    for value, theirs in recorded.items():
        ours = shapes.shape(value)
        assert compatible(ours, theirs) and merge_dims(ours, theirs) == ours, value


def test_a_function_shows_what_holds_for_all_its_callers():
    module = irdump.load(PROGRAMS / "function_with_two_callers.pb")
    (function,) = module.functions
    assert shape_of(module, "value", function) == (None, None)


def relu_function(b, name="f"):
    f = b.function(name, ["a:float"], ["r:float"])
    f.returns(f.op("Relu", f.arguments[0], name="relu"))
    return f.function


def test_a_function_that_is_also_handed_to_an_op_may_get_anything():
    b = Builder()
    function = relu_function(b)
    b.op("f", b.placeholder("x", "float", [2]), name="call")
    assert shape_of(b.module, "relu", function) == (2,)
    b.op("Custom", results=[], callback=FuncRef("f"))
    assert (shape_of(b.module, "relu", function), shape_of(b.module, "call")) == (None, (2,))


def test_a_recursive_function_is_not_taken_to_get_only_its_first_arguments():
    b = Builder()
    f = b.function("f", ["a:float"], ["r:float"])
    f.returns(f.op("f", f.op("ExpandDims", f.arguments[0], 0)))
    b.op("f", b.placeholder("x", "float", [2]), name="call")
    assert (shape_of(b.module, "a", f.function), shape_of(b.module, "call")) == (None, None)


def test_calls_nest_thousands_deep():
    b = Builder()
    relu_function(b, "f0")
    for depth in range(1, 2000):
        f = b.function(f"f{depth}", ["a:float"], ["r:float"])
        f.returns(f.op(f"f{depth - 1}", f.arguments[0]))
    b.op("f1999", b.placeholder("x", "float", [2]), name="call")
    assert shape_of(b.module, "call") == (2,)


def test_calls_that_multiply_their_shapes_without_end_get_vaguer(monkeypatch):
    monkeypatch.setattr("irdump.analysis.shapes.visitor._NODE_BUDGET", 500)
    b = Builder()
    innermost = relu_function(b, "f0")
    for depth in range(1, 40):
        f = b.function(f"f{depth}", ["a:float"], ["r:float"])
        for size in 2, 3:
            f.op(f"f{depth - 1}", f.op("Pack", [f.arguments[0]] * size))
        f.returns(f.arguments[0])
    b.op("f39", b.placeholder("x", "float", [2]), name="call")
    assert (shape_of(b.module, "call"), shape_of(b.module, "relu", innermost)) == ((2,), None)


@pytest.mark.parametrize(("length", "expected"), [(5, (None, 3)), (100, None)])
def test_a_shape_that_moves_one_variable_an_iteration_reaches_the_last(length, expected):
    b = Builder()
    entered = b.op("Enter", b.placeholder("x", "float", [2, 3]), frame_name="loop")
    previous = b.placeholder("other", "float", [1, 3])
    for place in range(1, length + 1):
        merge = b.op("Merge", [entered, entered], name=f"merge{place}")
        merge.inputs = [Value(entered), Value(b.op("NextIteration", previous))]
        previous = merge
    assert shape_of(b.module, f"merge{length}") == expected


def test_regions_see_outer_values():
    text = (DATA / "dumper/runnable_regions.mlir").read_text().replace("tensor<f32>", "tensor<*xf32>")
    module = irdump.parse(text)
    assert shape_of(module, "scaled") is None
    assert [shape_of(module, name, input_shapes={"x": (7,)}) for name in ("times", "sum", "result")] == [(7,)] * 3


def test_an_op_without_a_rule_has_the_shape_that_it_states():
    b = Builder()
    stated = b.op("Custom", results=["float", "float"], **stating((-1, 4)))
    b.op("Relu", stated, name="first")
    b.op("Relu", stated.results[1], name="second")
    assert (shape_of(b.module, "first"), shape_of(b.module, "second")) == ((None, 4), None)


def test_statements_after_a_stale_one_do_not_count():
    b = Builder()
    function = relu_function(b)
    function.arguments[0].attributes = {"tf._output_shapes": (Shape((1, 3)),)}
    edited = b.op("Relu", b.placeholder("x", "float", [None, 5]), **stating((1, 3)))
    b.op("Custom", edited, name="custom", results=["float"], **stating((1, 3)))
    b.op("f", edited, name="call", **stating((1, 3)))
    assert (shape_of(b.module, "custom"), shape_of(b.module, "call")) == (None, (None, 5))


def test_a_false_loop_invariant_does_not_count():
    module = irdump.load(PROGRAMS / "growing_loop.pb")
    loop = node_named(module.graph, "while")
    stated = [Shape((1, 3)) if value.dtype.name == "float" else Shape(None) for value in loop.results]
    loop.attributes = {**loop.attributes, "output_shapes": tuple(stated)}
    assert shape_of(module, "out0") == (None, 3)


def test_a_false_statement_on_a_loops_merge_does_not_count():
    module = irdump.load(PROGRAMS / "growing_loop_v1.pb")
    merge = node_named(module.graph, "while/Merge_1")
    merge.attributes = {**merge.attributes, **stating((1, 3), ())}
    assert shape_of(module, "out0") == (None, 3)


@pytest.mark.parametrize(("producer", "expected"), [(21, None), (22, ())])
def test_an_old_placeholder_spells_an_unknown_shape_as_a_scalar(producer, expected):
    b = Builder()
    b.graph.versions = Versions(producer)
    b.placeholder("x", "float", [])
    assert shape_of(b.module, "x") == expected


def test_a_default_tells_nothing_of_what_is_fed():
    b = Builder()
    b.op("Fill", b.op("PlaceholderWithDefault", [2, 3], shape=[None], name="size"), 0.0, name="filled")
    assert shape_of(b.module, "filled") is None
    assert shape_of(b.module, "filled", input_shapes={"size": (3,)}) == (None, None, None)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"Tile {2**62} =[4]", (None,)),
        (f"Fill {2**40} s", None),
        (f"Reshape 4 {2**40}", None),
        (f"Fill =[{2**30},{2**30}] =1", (2**30, 2**30)),
        (f"StridedSlice {2**62} =[1] =[0] =[1] end_mask=1", (2**62 - 1,)),
    ],
)
def test_huge_sizes_take_no_memory_and_do_not_overflow(line, expected):
    assert shape_of(Case.parse(line).module(), "it") == expected


def test_the_values_of_small_tensors_are_given_only_when_all_are_known():
    b = Builder()
    shape = b.op("Shape", b.placeholder("x", "float", [None, 3]))
    assert infer_shapes(b.module).values(Value(shape)) is None
    assert infer_shapes(b.module, {"x:0": (2, None)}).values(Value(shape)) == (2, 3)


SEEDS = [line.split("|")[0] for line in (DATA / "shapes/cases.txt").read_text().splitlines()]
ODD_INPUTS = "* s 0 ? 1x0 2x?x3 =0 =-3 =9 =[] =[0] =[-1,-1] =[0,0,0,0] =[None,7] =[[1,-9]] =2.5 =[True] "


@given(st.data())
def test_no_broken_node_stops_inference(data):
    for line in data.draw(st.lists(st.sampled_from(SEEDS), min_size=8, max_size=8)):
        module = Case.parse(line).module()
        node = module.graph.operations[-1]
        odd = (
            Case("IdentityN", (data.draw(st.sampled_from(ODD_INPUTS.split())),), ("T=['int32']",))
            .module()
            .graph.operations
        )
        module.graph.operations[:0] = odd
        choices = st.sampled_from([*node.inputs, Value(odd[-1]), Value(node), Value(odd[-1], 5)])
        node.inputs = [value if data.draw(st.booleans()) else data.draw(choices) for value in node.inputs]
        node.inputs = node.inputs[: data.draw(st.sampled_from([None, None, -1, 0]))]
        if node.attributes:
            wrong = data.draw(st.sampled_from([0, -1, 2**40, "", (), (0,), (0, 0, 0, 0), Shape((-5,))]))
            node.attributes = {**node.attributes, data.draw(st.sampled_from(sorted(node.attributes))): wrong}
        apply_shapes(module)
        assert all(size is None or size >= 0 for result in node.result_types for size in result.shape or ())


@pytest.mark.parametrize("folder", ["invalid", "lax", "text", "valid"])
def test_shapes_add_no_fault_to_a_module(folder):
    from irdump.verifier.well_formed import check_well_formed

    for path in sorted((DATA / "edge" / folder).iterdir()):
        try:
            module = irdump.load(path)
        except irdump.errors.InputError:
            continue
        before = len(check_well_formed(module))
        apply_shapes(module)
        assert len(check_well_formed(module)) <= before, path.name


def test_dump_prints_ranked_types_that_parse_back():
    printed = run("dump", EXAMPLES / "scaler", "--input-shape", "x=5,2").stdout
    assert "tensor<5x2xf32>" in printed
    assert "tensor<!tf_type.resource<tensor<2xf32>>>" in printed
    assert run("dump", "-", "--shapes", stdin=printed).stdout == printed


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("xx=1,2", "there is no input 'xx' to give a shape; the inputs are 'x'"),
        ("dense=1,2", "there is no input 'dense'"),
        ("x=1,3", "the input 'x' has the shape ?x2, so it cannot be 1x3"),
        ("x=" + "1," * 300, "more dimensions than a tensor can"),
    ],
)
def test_an_input_shape_that_cannot_be_is_wrong_usage(given, words):
    result = run("dump", EXAMPLES / "dense.pbtxt", "--input-shape", given)
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_the_inputs_of_a_lone_function_are_its_arguments():
    b = Builder()
    function = relu_function(b)
    b.module.graph = None
    assert shape_of(b.module, "relu", function, {"a": (4,)}) == (4,)
    with pytest.raises(UsageError, match="the inputs are 'a'"):
        infer_shapes(b.module, {"relu": (4,)})


def test_nodes_that_differ_only_in_names_are_worked_out_once(monkeypatch):
    b = Builder()
    for name, size in ("a", 2), ("b", 2), ("c", 3):
        handle = b.op("VarHandleOp", dtype="float", shape=[size], shared_name=name, _class=[f"loc:@{name}"])
        b.op("ReadVariableOp", handle, dtype="float", name=name)
    module = irdump.import_graph(irdump.export_graph(b.module))
    applied, apply = [], Node.apply
    monkeypatch.setattr(Node, "apply", lambda node, rule: applied.append(node.op.op_type) or apply(node, rule))
    shapes = infer_shapes(module)
    assert [shapes.shape(Value(node_named(module.graph, name))) for name in "abc"] == [(2,), (2,), (3,)]
    assert applied.count("VarHandleOp") == 2


def test_a_stacked_shape_that_loads_does_not_excuse_an_equal_constant():
    b = Builder()
    x = b.placeholder("x", "float", [2, 3])
    b.op("Reshape", x, b.op("Pack", [b.constant(-2), b.constant(3)]))
    b.op("Reshape", x, [-2, 3], name="refused")
    module = irdump.import_graph(irdump.export_graph(b.module))
    assert [finding.op.name for finding in find_contradictions(module, {})] == ["refused"]


@pytest.mark.parametrize(("budget", "is_cut_short"), [(10, True), (1000, False)])
def test_verify_says_when_there_are_too_many_different_calls_to_follow(monkeypatch, budget, is_cut_short):
    monkeypatch.setattr("irdump.analysis.shapes.visitor._NODE_BUDGET", budget)
    b = Builder()
    relu_function(b)
    for size in range(30):
        b.op("f", b.placeholder(f"x{size}", "float", [size]))
    assert ("shapes in some calls" in examine(b.module).unchecked) == is_cut_short


def test_a_default_that_does_not_fit_is_a_fault_only_where_the_loader_sees_it():
    b = Builder()
    b.op("PlaceholderWithDefault", b.placeholder("x", "float", [None]), shape=[3])
    assert find_contradictions(b.module, {"x": (2,)}) == []
    b.op("PlaceholderWithDefault", b.placeholder("y", "float", [2]), shape=[3], name="refused")
    assert [finding.op.name for finding in find_contradictions(b.module, {})] == ["refused"]
