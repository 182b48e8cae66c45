import irdump
from irdump.ir import Symbol
from irdump.ir.module import Unprinted
from irdump.tfg.builder import Builder
from tests.passes.graphs import apply, unary_function


def survivors(module):
    return [function.name for function in apply("remove-dead-functions", module).functions]


def test_keeps_what_is_reached_in_any_way():
    b = Builder()
    for name in "gradient", "backward", "leaf", "dead_leaf":
        unary_function(b, name)
    unary_function(b, "dead", "dead_leaf")
    unary_function(b, "on_gpu", **{"tf.api_implements": "lstm"})
    unary_function(b, "other_api", **{"tf.api_implements": "gru"})
    marks = {"gradient": Symbol("gradient"), "tf.api_implements": "lstm", "tf.backward_function_name": "backward"}
    unary_function(b, "called", "leaf", **marks)
    b.op("PartitionedCall", [b.placeholder("x", "float")], f="called")
    assert survivors(b.module) == ["gradient", "backward", "leaf", "on_gpu", "called"]


def test_a_recursive_function_does_not_keep_itself():
    b = Builder()
    unary_function(b, "again", "again")
    assert survivors(b.module) == []


def test_a_library_keeps_everything():
    b = Builder()
    unary_function(b, "f")
    b.module.graph = None
    assert survivors(b.module) == ["f"]


def test_follows_and_drops_the_gradients_that_the_text_does_not_show():
    b = Builder()
    for name in "f", "f_gradient", "dead", "dead_gradient", "registered":
        unary_function(b, name)
    b.op("f", b.placeholder("x", "float"))
    gradients = ("f", "f_gradient"), ("dead", "dead_gradient")
    b.module.origin.unprinted = Unprinted(gradients=gradients, registered_gradients=(("registered", "Custom"),))
    exported = irdump.export_graph(apply("remove-dead-functions", b.module)).library
    assert [function.signature.name for function in exported.function] == ["f", "f_gradient", "registered"]
    assert [entry.function_name for entry in exported.gradient] == ["f"]
