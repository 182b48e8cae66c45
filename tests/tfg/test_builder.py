import numpy as np
import pytest

import irdump
from irdump.errors import UsageError
from irdump.ir import Float, FuncRef, Shape, Value
from irdump.ir.types import FLOAT32, FLOAT64, INT32
from irdump.tfg.builder import Builder
from tests.sessions import graph_def_of, session_of


def test_type_attributes_and_counts_follow_from_the_inputs():
    b = Builder()
    x = b.placeholder("x", "double", [None, 2])
    product = b.op("Mul", 2, x)
    joined = b.op("ConcatV2", [x, product, [[1, 2]]], 0)
    both = b.op("IdentityN", [joined, 1])

    assert x.attributes == {"dtype": FLOAT64, "shape": Shape((-1, 2))}
    assert product.inputs[0].op.attributes["value"].dtype is FLOAT64
    assert joined.attributes == {"T": FLOAT64, "N": 3, "Tidx": INT32}
    assert [value.dtype for value in both.results] == [FLOAT64, INT32]


def test_attributes_take_the_kind_that_the_op_declares():
    b = Builder()
    x = b.placeholder("x", "float")
    assert b.op("LeakyRelu", x, alpha=1).attributes["alpha"] == Float.of(1.0)
    assert b.op("Const", value=[1, 2], dtype="int32").attributes["value"].values() == [1, 2]
    queue = b.op("FIFOQueueV2", component_types=["float"], shapes=[[2]], _class=[b"loc:@x"], _rate=0.5).attributes
    assert (queue["component_types"], queue["shapes"]) == ((FLOAT32,), (Shape((2,)),))
    assert (queue["_class"], queue["_rate"], queue["capacity"]) == (("loc:@x",), Float.of(0.5), -1)


@pytest.mark.parametrize(
    ("value", "dtype", "spelling", "values"),
    [
        (1, None, "tensor<i32>", [1]),
        ([[1, 2.5]], None, "tensor<1x2xf32>", [1.0, 2.5]),
        ([], None, "tensor<0xf32>", []),
        (True, None, "tensor<i1>", [True]),
        (["a", b"b"], None, "tensor<2x!tf_type.string>", [b"a", b"b"]),
        (255, "uint8", "tensor<ui8>", [255]),
        (np.arange(2.0), None, "tensor<2xf64>", [0.0, 1.0]),
        (np.zeros((0, 3), np.int64), None, "tensor<0x3xi64>", []),
    ],
)
def test_constants(value, dtype, spelling, values):
    tensor = Builder().constant(value, dtype).attributes["value"]
    assert (str(tensor.type), tensor.values()) == (spelling, values)


def calls():
    b = Builder()
    f = b.function("Scale", ["a:float"], ["scaled:float", "one:int32"])
    (a,) = f.arguments
    f.returns(f.op("Mul", a, 3), 1, after=[f.op("Assert", True, [a], name="check")])
    x = b.placeholder("x", "float")
    b.op("Scale", x, name="by_name")
    b.op("StatefulPartitionedCall", [x], f="Scale", name="partitioned")
    b.op("If", True, [x], then_branch="Scale", else_branch="Scale", name="if")
    b.op("Case", 0, [x], branches=["Scale"], name="case")
    return b


def test_calls_take_their_result_types_from_the_function():
    b = calls()
    nodes = {op.name: op for op in irdump.import_graph(irdump.export_graph(b.module)).graph}
    for name in "by_name", "partitioned", "if", "case":
        assert [value.dtype for value in nodes[name].results] == [FLOAT32, INT32]
    assert nodes["case"].attributes["branches"] == (FuncRef("Scale"),)
    (function,) = b.module.functions
    assert function.control_outputs == ["check"]
    assert "is_stateful" in function.attributes


@pytest.mark.tensorflow
def test_tensorflow_runs_what_is_built():
    with session_of(graph_def_of(calls().module)) as session:
        assert session.run(["by_name:0", "partitioned:0", "if:0", "case:1"], {"x:0": 2}) == [6, 6, 6, 1]


def test_names_devices_controls_and_custom_ops():
    b = Builder()
    first, second = b.op("NoOp"), b.op("NoOp")
    custom = b.op("MyOp", 1.5, results=["float", "int32"], after=[first], device="/cpu:0")
    user = b.op("Neg", custom.results[1])
    assert (first.name, second.name) == ("NoOp", "NoOp_1")
    assert (custom.controls, custom.device, user.inputs) == ([first], "/cpu:0", [Value(custom, 1)])
    assert user.attributes["T"] is INT32


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda b, x: b.op("Matmul", x, x), "did you mean 'MatMul'"),
        (lambda b, x: b.op("Mul", x), r"takes 2 inputs \(x, y\), not 1"),
        (lambda b, x: b.op("AddN", x), "'inputs' is a list of tensors"),
        (lambda b, x: b.op("Cast", x), "attribute 'DstT' is missing"),
        (lambda b, x: b.op("Neg", x, name="x"), "'x' is taken"),
        (lambda b, x: b.op("Neg", b.op("NoOp")), "use `after`"),
        (lambda b, x: b.op("Mul", x, 0.5), "'0.5' does not fit the type int32"),
        (lambda b, x: b.constant(2**31), "does not fit the type int32"),
        (lambda b, x: b.constant([[1], [2, 3]]), "equal lengths"),
        (lambda b, x: b.placeholder("y", "real"), "'real' is not a data type"),
        (lambda b, x: b.function("F", ["a"]), "not of the form 'name:type'"),
        (lambda b, x: b.function("Neg"), "taken by an op"),
        (lambda b, x: b.function("F").op("Neg", x), "not an operation of this graph or function"),
        (lambda b, x: b.function("F").returns(1), "has 0 results, not 1"),
    ],
)
def test_mistakes_are_named(mistake, message):
    b = Builder()
    with pytest.raises(UsageError, match=message):
        mistake(b, b.placeholder("x", "int32"))
