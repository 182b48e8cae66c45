"""What each op does with a resource: whether it makes one, reads it, writes it, or hands it on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from irdump.ir import FuncRef, Function, Operation
from irdump.ir.types import RESOURCE
from irdump.tfg import dialect
from irdump.tfg.registry import Registry, builtin_signature
from irdump.tfg.signatures import ArgDef, OpSignature, SignatureError

Access: TypeAlias = Literal["pass", "unknown", "read", "write"]

_KINDS = {
    "stack": r"^Stack(V2)?$",
    "tensor array": r"^TensorArray(Grad)?(V\d|WithShape)?$",
    "variable": r"VarHandles?Op$|^(Temporary)?Variable(V2)?$",
    "table": r"HashTable",
    "queue": r"Queue",
    "iterator": r"Iterator",
}
_READS = re.compile(
    r"^(_?ReadVariable|VarIsInitializedOp|VariableShape|ResourceGather|Is[A-Z]|Serialize|TensorArrayGrad|FakeQueue)"
    r"|^DisableCopyOnRead|^(LookupTable|TensorArray)(Find|Export|Read|Gather|Concat|Pack)"
    r"|(Size|IsClosed|Num[A-Z]\w+|Serialize(State|Ensemble)|ToStringHandle|Get(Device|ModelProto|EnsembleStates))(V\d)?$"
    r"|^BoostedTrees\w*(Predict|ExampleDebugOutputs|GetBucketBoundaries)$"
)
_FORWARDERS = frozenset({"Identity", "RefIdentity"}).union(
    dialect.ENTER_OPS, dialect.EXIT_OPS, dialect.NEXT_ITERATION_OPS, dialect.MERGE_OPS
)

_BRANCHES = "then_branch", "else_branch", "branches"
_LOOPS = dialect.WHILE_OPS | {"_While", "XlaWhile", "For"}
_CALLS: dict[str, tuple[tuple[str, ...], int]] = {
    **dict.fromkeys([*dialect.PARTITIONED_CALLS, "TPUPartitionedCall", "BatchFunction"], (("f",), 0)),
    **dict.fromkeys(["XlaLaunch", "XlaLaunchV2"], (("function",), 0)),
    **dict.fromkeys([*dialect.IF_OPS, *dialect.CASE_OPS, "_If", "XlaIf"], (_BRANCHES, 1)),
    **dict.fromkeys(_LOOPS, (("cond", "body"), 0)),
    "For": (("body",), 2),
    "RemoteCall": (("f",), 1),
}
"""The attributes that name an op's functions, and the position of the input that is their first argument."""
_CAPTURES = "other_arguments", "captured_inputs"
"""The inputs of a dataset op that its function gets as its last arguments."""


class Call(NamedTuple):
    """One function that a node runs."""

    callee: Function
    inputs: range
    """The node's inputs that it gets."""
    offset: int
    """What to take from an input's position for the argument's."""
    gives: Literal["results", "next iteration", "nothing"]


def calls_of(op: Operation, functions: Mapping[str, Function], registry: Registry) -> Iterator[Call]:
    if op.op_type in functions and registry.is_function(op.op_type):
        yield Call(functions[op.op_type], range(len(op.inputs)), 0, "results")
    elif op.op_type in _CALLS:
        keys, offset = _CALLS[op.op_type]
        for key in keys:
            named = op.attributes.get(key)
            for reference in named if isinstance(named, tuple) else (named,):
                if isinstance(reference, FuncRef) and reference.name in functions:
                    callee, inputs = functions[reference.name], range(offset, len(op.inputs))
                    if op.op_type not in _LOOPS:
                        yield Call(callee, inputs, offset, "results")
                    else:
                        yield Call(callee, inputs, offset, "next iteration" if key == "body" else "nothing")
    elif isinstance(reference := op.attributes.get("f") or op.attributes.get("predicate"), FuncRef):
        inputs = next((ports for arg, ports in _inputs(op, registry) if arg.name in _CAPTURES), range(0))
        if inputs and (function := functions.get(reference.name)):
            yield Call(function, inputs, inputs.stop - len(function.arguments), "nothing")


def first_carried(op: Operation) -> int:
    """The position of the input of a loop op that becomes its first result."""
    return 3 if op.op_type == "For" else 0


def _spans(arguments: tuple[ArgDef, ...], op: Operation) -> Iterator[tuple[ArgDef, range]]:
    start = 0
    for arg in arguments:
        try:
            stop = start + arg.count(op.attributes)
        except SignatureError:
            return
        yield arg, range(start, stop)
        start = stop


def _inputs(op: Operation, registry: Registry) -> Iterator[tuple[ArgDef, range]]:
    signature = registry.find(op.op_type)
    return _spans(signature.inputs if signature else (), op)


def kind_of(op_type: str) -> str:
    """The kind of resource that an op of this type would make."""
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, op_type)), "resource")


def handles_made(op: Operation, signature: OpSignature | None) -> list[int]:
    """The results that are new resources, for a node that is no call."""
    if kind_of(op.op_type) in ("stack", "tensor array"):
        return [0]
    takes_ref = signature and any(arg.is_ref for arg in signature.inputs)
    outputs = _spans(signature.outputs if signature else (), op)
    made = [port for arg, ports in outputs for port in ports if arg.dtype is RESOURCE or (arg.is_ref and not takes_ref)]
    if made or op.op_type == "FakeParam" or any(value.dtype is RESOURCE for value in op.inputs):
        return made
    return [value.port for value in op.results if value.dtype is RESOURCE]


def handed_on(op: Operation, position: int, signature: OpSignature | None) -> list[int]:
    """The results that are the handle which came in at this position, for a node that is no call."""
    if op.op_type == "IdentityN":
        return [position]
    if op.op_type in _FORWARDERS:
        return [0]
    if op.op_type in dialect.SWITCH_OPS:
        return [] if position else list(range(max(2, len(op.result_types))))
    if signature and any(arg.dtype is RESOURCE for arg in signature.outputs):
        return []
    return [value.port for value in op.results if value.dtype is RESOURCE]


def handle_access(op_type: str) -> Access:
    """Of an op that takes a handle and does not hand it on."""
    signature = builtin_signature(op_type)
    if signature is None or any("func" in attribute.type for attribute in signature.attributes.values()):
        return "unknown"
    if _READS.search(op_type):
        return "read"
    # An op that takes any type, such as Shape, sees only the handle.
    return (
        "write"
        if any(arg.dtype is RESOURCE or arg.name == "handle" or arg.is_ref for arg in signature.inputs)
        else "unknown"
    )


def ref_access(op: Operation, position: int, registry: Registry) -> tuple[Access, list[int]]:
    """Of an op that takes a ref variable, with the results that are that ref. Any op can read one as a value."""
    signature = registry.find(op.op_type)
    if signature is None:
        return "unknown", []
    if not any(arg.is_ref and position in ports for arg, ports in _inputs(op, registry)):
        return "read", []
    refs = [port for arg, ports in _spans(signature.outputs, op) if arg.is_ref for port in ports]
    if op.op_type.startswith("Ref"):
        return "pass", refs
    return handle_access(op.op_type), [] if position else refs
