"""Rewrites what a session would refuse though it has a clear meaning: lone functions, and dumps between passes."""

from __future__ import annotations

import zlib

from irdump.analysis.calls import CallGraph
from irdump.check.sessions import RunError
from irdump.ir import Attribute, DType, FuncRef, Graph, Module, Operation, Shape, TensorType, Value, Versions
from irdump.tfg.colocation import drop_stale_colocation
from irdump.tfg.devices import parse_device
from irdump.tfg.dialect import ARGUMENT_OPS, HANDLE_DATA, OUTPUT_SHAPES, RETURN_OPS, USER_PREFIX
from irdump.tfg.names import UniqueNames
from irdump.tfg.registry import GRAPH_DEF_VERSION, builtin_signature


def is_random(op_type: str) -> bool:
    """Whether the op draws numbers from a generator that its attributes seed."""
    signature = builtin_signature(op_type)
    return signature is not None and signature.is_stateful and "seed2" in signature.attributes


def make_runnable(module: Module, graph: Graph) -> None:
    """Edit a module with no regions, and the graph in it, whose nodes all have names."""
    unique = UniqueNames(op.name for op in graph)
    for op in graph:
        _as_ordinary_node(op)
        if op.name.startswith("_"):  # TensorFlow names its own nodes so, and refuses to load them.
            op.name = unique.claim(f"internal{op.name}")
    drop_stale_colocation(graph)
    for body in module.bodies():
        for op in body:
            if (device := parse_device(op.device)) and str(device.task_only()):
                op.device = str(device._replace(job=None, replica=None, task=None))
            # Unseeded, the same graph would differ from itself.
            if is_random(op.op_type) and not (op.attributes.get("seed") or op.attributes.get("seed2")):
                op.attributes = {**op.attributes, "seed": 1, "seed2": zlib.crc32(op.name.encode(errors="replace"))}


def _only(listed: Attribute | None) -> Attribute | None:
    return listed[0] if isinstance(listed, tuple) and len(listed) == 1 else None


def _as_ordinary_node(op: Operation) -> None:
    """Turn an `_Arg` into a placeholder or a variable, and a `_Retval` into an Identity."""
    dtype = op.attributes.get("T")
    if op.op_type not in ARGUMENT_OPS | RETURN_OPS or not isinstance(dtype, DType):
        return
    held, held_shape = _only(op.attributes.get("_handle_dtypes")), _only(op.attributes.get("_handle_shapes"))
    if op.op_type in RETURN_OPS:
        op.op_type, op.attributes, op.result_types = "Identity", {"T": dtype}, (dtype.tensor,)
    elif dtype.name == "resource" and held and held_shape:
        op.op_type, op.attributes = "VarHandleOp", {"dtype": held, "shape": held_shape, "shared_name": f"arg/{op.name}"}
    else:
        shape = _only(op.attributes.get(OUTPUT_SHAPES)) or Shape(Value(op).type.shape)
        op.op_type, op.attributes = "Placeholder", {"dtype": dtype, "shape": shape}


def _as_graph_argument(argument: Operation, name: str) -> Operation:
    attributes = {"T": Value(argument).dtype, OUTPUT_SHAPES: argument.attributes.get(USER_PREFIX + OUTPUT_SHAPES, ())}
    if isinstance(held := _only(argument.attributes.get(HANDLE_DATA)), TensorType):
        attributes |= {"_handle_dtypes": (held.dtype,), "_handle_shapes": (Shape(held.shape),)}
    return Operation("_Arg", name, result_types=argument.result_types, attributes=attributes)


def graph_calling_the_function(module: Module) -> Graph:
    """For a module with no graph, one whose inputs and outputs are named as those of its outermost function."""
    calls = CallGraph(module)
    called = {callee for function in module.functions for callee in calls.callees(function) if callee is not function}
    outermost = [function for function in module.functions if function not in called]
    if len(outermost) != 1 or outermost[0].is_generic:
        cause = "it has no graph, nor just one outermost function with fixed types to run in its place"
        raise RunError(cause, file=module.origin.file)
    (function,) = outermost
    names = UniqueNames()
    inputs = [_as_graph_argument(argument, names.claim(argument.name or "arg")) for argument in function.arguments]
    types = tuple(result.type for result in function.results)
    call = Operation("StatefulPartitionedCall", inputs=[Value(op) for op in inputs], result_types=types)
    call.attributes = {
        "Tin": tuple(value.dtype for value in call.inputs),
        "Tout": tuple(value.dtype for value in call.results),
        "f": FuncRef(function.name),
    }
    outputs = [
        Operation("_Retval", names.claim(result.name or "result"), [value], attributes={"T": value.dtype})
        for result, value in zip(function.results, call.results, strict=True)
    ]
    return Graph(operations=[*inputs, call, *outputs], versions=Versions(GRAPH_DEF_VERSION))
