import json

import pytest

import irdump
from irdump.analysis.costs import Cost, Costs
from irdump.analysis.weights import parameter_count
from tests.support import graph_bytes, module_from, node_named, run

FLOAT, INT, QUINT8 = "type: DT_FLOAT", "type: DT_INT32", "type: DT_QUINT8"


def node(name, op, *inputs, **attributes):
    listed = "".join(f' input: "{source}"' for source in inputs)
    attrs = "".join(f' attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items())
    return f'node {{ name: "{name}" op: "{op}"{listed}{attrs} }}\n'


def dims(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def fed(name, *shape, dtype=FLOAT):
    return node(name, "Placeholder", dtype=dtype, shape=f"shape {{ {dims(shape)} }}")


def weight(name, *shape):
    return node(name, "Const", dtype=FLOAT, value=f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims(shape)} }} }}")


def integer(name, value, *inputs):
    return node(name, "Const", *inputs, dtype=INT, value=f"tensor {{ dtype: DT_INT32 int_val: {value} }}")


def variable(name, shared, *shape):
    return node(name, "VarHandleOp", dtype=FLOAT, shape=f"shape {{ {dims(shape)} }}", shared_name=f's: "{shared}"')


def function(name, arguments, results, body):
    """`arguments` maps names to dtypes, and `results` is a list of tensors with their dtypes."""
    inputs = " ".join(f'input_arg {{ name: "{key}" {dtype} }}' for key, dtype in arguments.items())
    outputs = " ".join(f'output_arg {{ name: "r{n}" {dtype} }}' for n, (_, dtype) in enumerate(results))
    returns = " ".join(f'ret {{ key: "r{n}" value: "{tensor}" }}' for n, (tensor, _) in enumerate(results))
    nodes = body.replace("node {", "node_def {")
    return f'function {{ signature {{ name: "{name}" {inputs} {outputs} }} {nodes} {returns} }}\n'


def library(*functions):
    return f"library {{ {''.join(functions)} }} versions {{ producer: 1000 }}"


def whole(text):
    module = module_from(text)
    return Costs(module).of(module.graph).whole


def inexact(count, *gaps):
    return Cost(count, frozenset(gaps))


WINDOW = {"strides": "list { i: [1, 2, 2, 1] }", "padding": 's: "SAME"'}
DENSE = function("dense", {"x": FLOAT, "w": FLOAT}, [("m:product:0", FLOAT)], node("m", "MatMul", "x", "w", T=FLOAT))


@pytest.mark.parametrize(
    ("op", "left", "right", "attributes", "expected"),
    [
        ("MatMul", (2, 3), (3, 5), {}, 30),
        ("MatMul", (3, 2), (5, 3), {"transpose_a": "b: true", "transpose_b": "b: true"}, 30),
        ("MatMul", (-1, 3), (3, 5), {}, 15),
        ("MatMul", (2, 3), (3, -1), {}, None),
        ("MatMul", (2, 3), (4, 5), {}, None),
        ("_FusedMatMul", (2, 3), (3, 5), {"num_args": "i: 0"}, 30),
        ("_MklMatMul", (2, 3), (3, 5), {}, 30),
        ("BatchMatMulV2", (7, 1, 2, 3), (4, 5, 3), {"adj_y": "b: true"}, 840),
        ("Einsum", (2, 3, 4), (4, 5), {"N": "i: 2", "equation": 's: "...c,cd->...d"'}, 120),
        ("Einsum", (2, 3, 4), (4, 5), {"N": "i: 2", "equation": 's: "abc,cd->ad"'}, 40),
        ("Conv2D", (1, 8, 8, 4), (3, 3, 4, 6), WINDOW, 3456),
        ("Conv2D", (1, 8, 8, 4), (3, 3, 2, 6), WINDOW, 1728),
        ("Conv2D", (1, -1, 8, 4), (3, 3, 4, 6), WINDOW, None),
        ("DepthwiseConv2dNative", (1, 8, 8, 4), (3, 3, 4, 2), WINDOW, 1152),
        ("AddV2", (2, 3), (2, 3), {}, 0),
    ],
)
def test_one_node(op, left, right, attributes, expected):
    module = module_from(fed("a", *left) + fed("b", *right) + node("y", op, "a", "b", T=FLOAT, **attributes))
    assert Costs(module).of(module.graph).multiply_adds(node_named(module.graph, "y")) == expected


@pytest.mark.parametrize(
    ("op", "left", "right", "attributes", "expected"),
    [
        ("QuantizedMatMul", (2, 3), (3, 5), {"T1": QUINT8, "T2": QUINT8}, 30),
        ("QuantizedConv2D", (1, 8, 8, 4), (3, 3, 4, 6), {"Tinput": QUINT8, "Tfilter": QUINT8, **WINDOW}, 3456),
    ],
)
def test_quantized_forms(op, left, right, attributes, expected):
    inputs = fed("a", *left, dtype=QUINT8) + fed("b", *right, dtype=QUINT8) + fed("bound")
    assert whole(inputs + node("y", op, "a", "b", *["bound"] * 4, **attributes) + library()) == Cost(expected)


def test_each_call_counts_with_its_own_shapes_and_weights():
    module = module_from(
        fed("x", 2, 3)
        + weight("w", 3, 5)
        + weight("v", 5, 7)
        + node("first", "dense", "x", "w")
        + node("second", "dense", "first", "v")
        + library(DENSE)
    )
    graph = Costs(module).of(module.graph)
    calls = [node_named(module.graph, name) for name in ("first", "second")]
    assert [graph.cost(call) for call in calls] == [Cost(30), Cost(70)]
    product = node_named(module.functions[0], "m")
    inside = [graph.callees(call)[0] for call in calls]
    assert [(one.multiply_adds(product), parameter_count(one.weights(product))) for one in inside] == [
        (30, 15),
        (70, 35),
    ]


def test_a_shared_variable_counts_once_and_its_initial_value_not_at_all():
    module = module_from(
        fed("x", 2, 3)
        + weight("initial", 3, 3)
        + "".join(
            variable(f"w{n}", "w", 3, 3)
            + node(f"read{n}", "ReadVariableOp", f"w{n}", dtype=FLOAT)
            + node(f"same{n}", "Identity", f"read{n}", T=FLOAT)
            + node(f"m{n}", "MatMul", "x", f"same{n}", T=FLOAT)
            for n in range(2)
        )
        + node("assign", "AssignVariableOp", "w0", "initial", dtype=FLOAT)
    )
    graph = Costs(module).of(module.graph)
    assert parameter_count(graph.weights(node_named(module.graph, "m1"))) == 9
    assert parameter_count(one for op in module.graph for one in graph.weights(op)) == 9


def test_a_call_reads_the_constants_inside_its_function():
    body = weight("w", 3, 5) + node("m", "MatMul", "x", "w:output:0", T=FLOAT)
    inner = function("f", {"x": FLOAT}, [("m:product:0", FLOAT)], body)
    module = module_from(fed("x", 2, 3) + node("y", "f", "x") + library(inner))
    assert parameter_count(Costs(module).of(module.graph).weights(node_named(module.graph, "y"))) == 15


LIMITS = [(integer("n", 7), Cost(54)), (fed("n", dtype=INT), inexact(18, "loops of unknown length"))]


@pytest.mark.parametrize(("limit", "expected"), LIMITS)
def test_a_loop_counts_for_each_trip(limit, expected):
    arguments = {"i": INT, "n": INT, "x": FLOAT}
    test = function("test", arguments, [("less:z:0", "type: DT_BOOL")], node("less", "Less", "i", "n", T=INT))
    steps = integer("step", 2) + node("add", "AddV2", "i", "step:output:0", T=INT)
    steps += weight("w", 3, 3) + node("m", "MatMul", "x", "w:output:0", T=FLOAT)
    body = function("body", arguments, [("add:z:0", INT), ("n", INT), ("m:product:0", FLOAT)], steps)
    named = {"cond": 'func { name: "test" }', "body": 'func { name: "body" }'}
    loop = node("loop", "While", "i", "n", "x", T="list { type: [DT_INT32, DT_INT32, DT_FLOAT] }", **named)
    assert whole(integer("i", 2) + limit + fed("x", 2, 3) + loop + library(test, body)) == expected


@pytest.mark.parametrize(("limit", "expected"), LIMITS)
def test_a_v1_loop_counts_for_each_trip(limit, expected):
    frame = {"frame_name": 's: "loop"'}
    text = integer("i", 2) + limit + fed("x", 2, 3) + weight("w", 3, 3)
    for name, dtype, following in (("i", INT, "add"), ("x", FLOAT, "m")):
        text += node(f"{name}/enter", "Enter", name, T=dtype, **frame)
        text += node(f"{name}/merge", "Merge", f"{name}/enter", f"{name}/next", T=dtype, N="i: 2")
        text += node(f"{name}/switch", "Switch", f"{name}/merge", "test", T=dtype)
        text += node(f"{name}/next", "NextIteration", following, T=dtype)
    for name, dtype in (("n", INT), ("w", FLOAT)):
        text += node(f"{name}/enter", "Enter", name, T=dtype, is_constant="b: true", **frame)
    text += node("less", "Less", "i/merge", "n/enter", T=INT) + node("test", "LoopCond", "less")
    text += integer("step", 2, "^i/switch") + node("add", "AddV2", "i/switch:1", "step", T=INT)
    text += node("m", "MatMul", "x/switch:1", "w/enter", T=FLOAT)
    assert whole(text + library()) == expected


def flag(value):
    if value is None:
        return fed("p", dtype="type: DT_BOOL")
    return node("p", "Const", dtype="type: DT_BOOL", value=f"tensor {{ dtype: DT_BOOL bool_val: {value} }}")


BRANCHES = [("true", Cost(18)), ("false", Cost(0)), (None, inexact(0, "branches"))]


@pytest.mark.parametrize(("predicate", "expected"), BRANCHES)
def test_branches(predicate, expected):
    skip = function("skip", {"x": FLOAT, "w": FLOAT}, [("x", FLOAT)], "")
    types = {"Tcond": "type: DT_BOOL", "Tin": "list { type: [DT_FLOAT, DT_FLOAT] }", "Tout": "list { type: DT_FLOAT }"}
    named = {"then_branch": 'func { name: "dense" }', "else_branch": 'func { name: "skip" }'}
    branch = node("y", "If", "p", "x", "w", **types, **named)
    assert whole(flag(predicate) + fed("x", 2, 3) + weight("w", 3, 3) + branch + library(DENSE, skip)) == expected


@pytest.mark.parametrize(("predicate", "expected"), BRANCHES)
def test_v1_branches_end_at_their_merge(predicate, expected):
    text = flag(predicate) + fed("x", 2, 3) + weight("w", 3, 3) + node("s", "Switch", "x", "p", T=FLOAT)
    text += node("m", "MatMul", "s:1", "w", T=FLOAT) + node("merge", "Merge", "s", "m", T=FLOAT, N="i: 2")
    text += node("after", "MatMul", "merge", "w", T=FLOAT)
    assert whole(text) == Cost(expected.multiply_adds + 18, expected.gaps)


def test_a_node_that_its_function_does_not_need_is_free():
    spare = function("f", {"x": FLOAT}, [("x", FLOAT)], node("m", "MatMul", "x", "x", T=FLOAT))
    module = module_from(fed("x", 2, 2) + node("y", "f", "x") + library(spare))
    (inside,) = Costs(module).of(module.graph).callees(node_named(module.graph, "y"))
    product = node_named(inside.region, "m")
    assert (inside.multiply_adds(product), inside.cost(product)) == (8, Cost())


def test_recursion_counts_once():
    body = node("m", "MatMul", "x", "x", T=FLOAT) + node("again", "f", "m:product:0")
    text = fed("x", 2, 2) + node("y", "f", "x") + library(function("f", {"x": FLOAT}, [("again:r0:0", FLOAT)], body))
    assert whole(text) == inexact(8, "loops of unknown length")


def test_deep_calls_that_double_are_counted_in_linear_time():
    functions = [function("f0", {"x": FLOAT}, [("m:product:0", FLOAT)], node("m", "MatMul", "x", "x", T=FLOAT))]
    for n in range(1200):
        body = node("a", f"f{n}", "x") + node("b", f"f{n}", "a:r0:0")
        functions.append(function(f"f{n + 1}", {"x": FLOAT}, [("b:r0:0", FLOAT)], body))
    assert whole(fed("x", 1, 1) + node("y", "f1200", "x") + library(*functions)) == Cost(2**1200)


def test_info_counts_what_the_outputs_need_and_says_what_it_leaves_out(tmp_path):
    text = fed("x", -1, 3) + weight("w", 3, 5) + node("m", "MatMul", "x", "w", T=FLOAT)
    text += node("custom", "Mine", "m") + node("y", "Relu", "custom", T=FLOAT)
    text += node("unused", "MatMul", "x", "w", T=FLOAT) + node("group", "NoOp", "^unused")
    (path := tmp_path / "graph.pb").write_bytes(graph_bytes(text))
    assert "at least 15, for a batch of one\n" in run("info", path).stdout
    assert json.loads(run("info", path, "--format", "json").stdout)["multiply_adds"] == {
        "count": 15,
        "signature": None,
        "assumes_batch_of_one": True,
        "lower_bound_because": ["unknown ops"],
    }


@pytest.mark.tensorflow
def test_the_counts_are_half_the_flops_that_tensorflow_gives():
    import tensorflow as tf
    from tensorflow.python.framework import ops

    with tf.Graph().as_default() as graph:
        x = tf.zeros([2, 8, 8, 4])
        outputs = [
            tf.nn.conv2d(x, tf.zeros([3, 3, 4, 6]), 2, "SAME"),
            tf.nn.conv2d(x, tf.zeros([3, 2, 4, 6]), 1, "VALID"),
            tf.nn.depthwise_conv2d(x, tf.zeros([3, 3, 4, 2]), [1, 1, 1, 1], "SAME"),
            tf.nn.conv3d(x[None], tf.zeros([2, 3, 3, 4, 5]), [1] * 5, "VALID"),
            tf.nn.conv2d_transpose(x, tf.zeros([3, 3, 5, 4]), [2, 16, 16, 5], 2),
            tf.compat.v1.nn.conv2d_backprop_filter(x, [3, 3, 4, 4], x, [1] * 4, "SAME"),
            tf.matmul(tf.zeros([3, 2]), tf.zeros([3, 7]), transpose_a=True),
            tf.matmul(x, tf.zeros([2, 8, 4, 3])),
        ]
    module = irdump.import_graph(graph.as_graph_def())
    costs = Costs(module).of(module.graph)
    for output in outputs:
        flops = ops.get_stats_for_node_def(graph, output.op.node_def, "flops").value
        assert 2 * costs.multiply_adds(node_named(module.graph, output.op.name)) == flops, output.op.type
