"""Which nodes are weights, and which values stand for one."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from irdump.ir import Operation, Shape, Tensor, Value
from irdump.ir.dims import fixed_dims
from irdump.tfg import dialect

_FORWARDS = dialect.ENTER_OPS | dialect.SWITCH_OPS | {"ReadVariableOp", "Identity", "RefIdentity", "StopGradient"}


class Weight(NamedTuple):
    """A variable of a known shape, or a constant. It is equal for all the nodes of one variable."""

    key: tuple[object, object] | Operation
    """A shared variable's container and name, or else the node."""
    elements: int


def variable_weight(op: Operation) -> Weight | None:
    """Nodes with one `shared_name` are one variable."""
    if op.op_type not in dialect.VARIABLE_OPS:
        return None
    shape, shared = op.attributes.get("shape"), op.attributes.get("shared_name")
    if not isinstance(shape, Shape) or (dims := fixed_dims(shape.dims)) is None:
        return None
    is_shared = shared and shared != dialect.ANONYMOUS
    return Weight((op.attributes.get("container") or "", shared) if is_shared else op, math.prod(dims))


def constant_weight(op: Operation) -> Weight | None:
    """A constant could be a weight if it is floating-point or quantized, and no scalar."""
    value = op.attributes.get("value") if op.op_type in ("Const", "HostConst") else None
    if isinstance(value, Tensor) and value.shape and value.dtype.kind in ("float", "quantized"):
        return Weight(op, value.count)
    return None


def parameter_count(weights: Iterable[Weight]) -> int:
    """Each weight counts once."""
    return sum(dict(weights).values())


def origin(value: Value, known: dict[Value, Value]) -> Value:
    """The value behind reads and identities. `known` keeps the answers, so that a long chain is walked once."""
    path: dict[Value, None] = {}
    while value not in known and value not in path:
        path[value] = None
        op = value.op
        position = value.port if op.op_type == "IdentityN" else 0
        if (op.op_type in _FORWARDS or op.op_type == "IdentityN") and position < len(op.inputs):
            value = op.inputs[position]
    found = known.get(value, value)
    known.update(dict.fromkeys(path, found))
    return found
