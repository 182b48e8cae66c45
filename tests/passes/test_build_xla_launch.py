import pytest

from irdump.ir import FuncRef, Shape, Tensor
from irdump.ir.types import FLOAT32, INT32
from irdump.passes import RefusalError
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, edges, kinds, unary_function, variable
from tests.sessions import graph_def_of
from tests.support import node_named

PASS = "build-xla-launch"


def test_only_marked_calls_become_launches():
    graph = apply(PASS, programs.load("v2_must_compile")[0]).graph
    launches = {op.name: op.attributes["Nresources"] for op in graph if op.op_type == "XlaLaunch"}
    assert launches == {"PartitionedCall": 0, "StatefulPartitionedCall": 1}
    assert kinds(graph)["PartitionedCall_1"] == "PartitionedCall"


def mixed_operands():
    """reshape(x * v, shape) + n, with the reshaping in a nested call."""
    b = Builder()
    inner = b.function("inner", ["x:float", "shape:int32"], ["r:float"])
    inner.returns(inner.op("Reshape", *inner.arguments))
    f = b.function("f", ["v:resource", "x:float", "n:int32", "shape:int32"], ["r:float"])
    v, x, n, shape = f.arguments
    shaped = f.op("inner", f.op("Mul", x, f.op("ReadVariableOp", v, dtype="float")), shape)
    f.returns(f.op("AddV2", shaped, f.op("Cast", n, DstT="float")))
    f.function.attributes = {
        **f.function.attributes,
        "tf._input_shapes": (Shape(()), Shape(None), Shape(()), Shape((2,))),
        "resource_arg_unique_ids_keys": Tensor.of_values(INT32, (1,), [0]),
        "resource_arg_unique_ids_values": Tensor.of_values(INT32, (1,), [7]),
    }
    operands = [variable(b), b.placeholder("x", "float"), b.placeholder("n", "int32"), b.placeholder("s", "int32")]
    b.op("AssignVariableOp", operands[0], 3.0, name="init")
    for name in "call", "again":
        b.op("StatefulPartitionedCall", operands, name=name, f="f", _XlaMustCompile=True)
    return b.module


def test_constants_arguments_and_resources_each_get_their_place():
    module = apply(PASS, mixed_operands())
    launch = node_named(module.graph, "call").attributes
    assert edges(module.graph)["call"] == ["s", "x", "n", "v"]
    assert (launch["Tconstants"], launch["Targs"], launch["Nresources"]) == ((INT32,), (FLOAT32, INT32), 1)
    _, original, reordered = module.functions
    assert launch["function"] == FuncRef(reordered.name)
    assert [argument.name for argument in original.arguments] == ["v", "x", "n", "shape"]
    assert [argument.name for argument in reordered.arguments] == ["shape", "x", "n", "v"]
    assert reordered.attributes["tf._input_shapes"][0] == Shape((2,))
    assert reordered.attributes["resource_arg_unique_ids_keys"].values() == [3]


@pytest.mark.tensorflow
def test_tensorflow_runs_a_launch_with_mixed_operands():
    graph_def = graph_def_of(apply(PASS, mixed_operands()))
    feeds = {"x:0": [1.0, 2.0], "n:0": 10, "s:0": [2, 1]}
    assert programs.evaluate(graph_def, ["call:0"], feeds, init=["init"])[0].tolist() == [[13], [16]]


def test_a_call_within_compiled_code_stays_and_one_in_a_plain_function_does_not():
    b = Builder()
    unary_function(b, "leaf")
    for name, callee in ("compiled", "leaf"), ("plain", "compiled"):
        f = b.function(name, ["a:float"], ["r:float"])
        f.returns(f.op("PartitionedCall", f.arguments, name="call", f=callee, _XlaMustCompile=True))
    functions = apply(PASS, b.module).functions
    assert [kinds(function)["call"] for function in functions[1:]] == ["PartitionedCall", "XlaLaunch"]


@pytest.mark.parametrize(
    ("callee", "count", "cause"),
    [("absent", 1, "not in the library"), ("f", 2, "do not match the arguments"), ("generic", 1, "is generic")],
)
def test_refuses_a_call_that_it_cannot_lay_out(callee, count, cause):
    b = Builder()
    unary_function(b, "f")
    unary_function(b, "generic").is_generic = True
    b.op("PartitionedCall", [1.0] * count, f=callee, Tout=["float"], _XlaMustCompile=True)
    with pytest.raises(RefusalError, match=cause):
        apply(PASS, b.module)
