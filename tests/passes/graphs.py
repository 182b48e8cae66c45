"""Short ways to run one pass on a built graph, and to read the result."""

from irdump.passes import Endpoints, PassManager
from irdump.tfg.names import tensor_name


def apply(passes, module, fetches=(), feeds=(), targets=(), **input_shapes):
    return PassManager(passes).run(module, Endpoints(feeds, fetches, targets, input_shapes=input_shapes)).module


def edges(region):
    """Each node's inputs, as a GraphDef spells them."""
    return {op.name: [*map(tensor_name, op.inputs), *(f"^{source.name}" for source in op.controls)] for op in region}


def kinds(region):
    return {op.name: op.op_type for op in region}


def variable(builder, name="v"):
    return builder.op("VarHandleOp", name=name, dtype="float", shape=[], shared_name=name)


def ref_variable(builder, name="v"):
    return builder.op("VariableV2", name=name, dtype="float", shape=[])


def unary_function(builder, name, op_type="Neg", **attributes):
    function = builder.function(name, ["a:float"], ["r:float"])
    function.returns(function.op(op_type, *function.arguments, name="body"))
    function.function.attributes = {**function.function.attributes, **attributes}
    return function.function
