"""What a variable or a table is to a session, and which of its users need it to have a value."""

from __future__ import annotations

from typing import NamedTuple

from irdump.ir import Operation
from irdump.tfg import dialect

NEED_NO_VALUE = frozenset(
    {"IsVariableInitialized", "VarIsInitializedOp", "DisableCopyOnRead", "DestroyResourceOp"}
    | {"LookupTableSize", "LookupTableSizeV2"}
)
"""These take a variable or a table, and work on one that has not been filled."""


class Storage(NamedTuple):
    """What a variable or a table is to a session. Nodes with one shared name have the same."""

    is_table: bool
    container: str
    name: str


def storage_of(op: Operation) -> Storage:
    container, shared = op.attributes.get("container"), op.attributes.get("shared_name")
    name = shared if shared and shared != dialect.ANONYMOUS else op.name
    return Storage(op.op_type in dialect.STATIC_TABLE_OPS, str(container or ""), str(name))
