"""What each op does with a resource: whether it makes one, reads it, writes it, or hands it on."""

from __future__ import annotations

import re
from typing import Literal, TypeAlias

from irdump.ir import Operation
from irdump.ir.types import RESOURCE
from irdump.tfg import dialect
from irdump.tfg.registry import Registry, builtin_signature
from irdump.tfg.signatures import OpSignature, known_ports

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


def kind_of(op_type: str) -> str:
    """The kind of resource that an op of this type would make."""
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, op_type)), "resource")


def handles_made(op: Operation, signature: OpSignature | None) -> list[int]:
    """The results that are new resources, for a node that is no call."""
    if kind_of(op.op_type) in ("stack", "tensor array"):
        return [0]
    takes_ref = signature and any(arg.is_ref for arg in signature.inputs)
    outputs = known_ports(signature.outputs if signature else (), op.attributes)
    made = [port for arg, ports in outputs for port in ports if arg.dtype is RESOURCE or (arg.is_ref and not takes_ref)]
    if made or op.op_type == "FakeParam" or any(value.dtype is RESOURCE for value in op.inputs):
        return made
    return [value.port for value in op.results if value.dtype is RESOURCE]


def treats_inputs_alike(op_type: str) -> bool:
    """Whether `handed_on` gives the same for every position."""
    return op_type != "IdentityN" and op_type not in dialect.SWITCH_OPS


def handed_on(op: Operation, position: int, signature: OpSignature | None) -> list[int]:
    """The results that are the handle which came in at this position, for a node that is no call."""
    if op.op_type == "IdentityN":
        return [position]
    if op.op_type in dialect.FORWARDING_OPS:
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
    if any(arg.dtype is RESOURCE or arg.name == "handle" or arg.is_ref for arg in signature.inputs):
        return "write"
    return "unknown"  # An op that takes any type, such as Shape, sees only the handle.


def ref_access(op: Operation, position: int, registry: Registry) -> tuple[Access, list[int]]:
    """Of an op that takes a ref variable, with the results that are that ref. Any op can read one as a value."""
    signature = registry.find(op.op_type)
    if signature is None:
        return "unknown", []
    if not any(arg.is_ref and position in ports for arg, ports in known_ports(signature.inputs, op.attributes)):
        return "read", []
    refs = [port for arg, ports in known_ports(signature.outputs, op.attributes) if arg.is_ref for port in ports]
    if op.op_type.startswith("Ref"):
        return "pass", refs
    return handle_access(op.op_type), [] if position else refs
