"""Every analysis follows a call in the same way, whichever op makes it."""

import pytest

import irdump
from irdump.analysis.calls import CallGraph
from irdump.ir import Value
from irdump.tfg.calling import CONVENTIONS
from irdump.tfg.registry import builtin_signature
from tests.passes.graphs import apply, unary_function
from tests.support import node_named


def launched():
    b = irdump.Builder()
    unary_function(b, "f")
    b.op("PartitionedCall", [b.placeholder("x", "float", [2, 3])], name="call", f="f", _XlaMustCompile=True)
    module = apply("build-xla-launch", b.module)
    assert node_named(module.graph, "call").op_type == "XlaLaunch"
    return module


def test_shapes_go_through_a_launch():
    module = launched()
    assert irdump.infer_shapes(module).shape(Value(node_named(module.graph, "call"))) == (2, 3)


def test_a_launch_with_an_argument_too_many_is_reported():
    module = launched()
    call = node_named(module.graph, "call")
    call.inputs = [*call.inputs] * 2
    call.attributes = {**call.attributes, "Targs": call.attributes["Targs"] * 2}
    (fault,) = irdump.verify(module)
    assert (fault.code, fault.message) == ("call", "'call' calls 'f', which takes 1 argument, not 2")


@pytest.mark.parametrize("op_type", [op_type for op_type in sorted(CONVENTIONS) if builtin_signature(op_type)])
def test_a_convention_fits_the_signature_of_its_op(op_type):
    convention, signature = CONVENTIONS[op_type], builtin_signature(op_type)
    assert {key for key, attr in signature.attributes.items() if "func" in attr.type} == set(convention.attributes)
    if convention.kind != "dataset":
        is_list = [bool(arg.type_list_attr or arg.number_attr) for arg in signature.inputs]
        passed = len(is_list) - convention.leading - convention.trailing
        assert is_list == [False] * convention.leading + [True] * passed + [False] * convention.trailing


def test_the_body_of_a_for_gets_a_counter_first():
    b = irdump.Builder()
    body = b.function("body", ["i:int32", "a:float"], ["r:float"])
    body.returns(body.arguments[1])
    loop = b.op("For", 0, 3, 1, [1.0], body="body")
    (call,) = CallGraph(b.module).calls(loop)
    assert (call.arguments, call.gives, call.first_carried) == ({3: body.arguments[1]}, "next iteration", 3)
