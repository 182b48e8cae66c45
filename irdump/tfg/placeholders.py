"""What a placeholder's `shape` attribute means."""

from __future__ import annotations

from irdump.ir import Operation, Shape
from irdump.ir.dims import known_dims
from irdump.ir.types import Dims

_SCALARS_SINCE = 22
"""Before this GraphDef version, a Placeholder's empty shape meant an unknown one."""


def placeholder_shape(op: Operation, producer: int) -> Dims | None:
    """The shape that a placeholder of any kind declares, in a graph of this version. None for an unknown rank."""
    shape = op.attributes.get("shape")
    dims = known_dims(shape.dims) if isinstance(shape, Shape) else None
    is_ambiguous = dims == () and op.op_type == "Placeholder" and producer < _SCALARS_SINCE
    return None if is_ambiguous else dims
