"""Changes a node's op in place, so that its name, its users and its control edges hold."""

from __future__ import annotations

from collections.abc import Sequence

from irdump.ir import Attribute, Operation, Value
from irdump.tfg.colocation import COLOCATION
from irdump.tfg.dialect import OUTPUT_SHAPES


def become(op: Operation, op_type: str, inputs: Sequence[Value], **attributes: Attribute) -> None:
    """Turn a node into another that has the same results. It keeps its colocation and its recorded shapes."""
    kept = {key: op.attributes[key] for key in (COLOCATION, OUTPUT_SHAPES) if key in op.attributes}
    op.op_type, op.inputs, op.attributes = op_type, inputs, {**kept, **attributes}
