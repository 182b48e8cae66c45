"""What a variable, a table or an iterator is to a session, and which of its users need it to have a value."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from irdump.ir import Operation
from irdump.tfg import dialect

Kind: TypeAlias = Literal["variable", "table", "iterator"]

KINDS: dict[str, Kind] = {
    **dict.fromkeys(dialect.VARIABLE_OPS, "variable"),
    **dict.fromkeys(dialect.STATIC_TABLE_OPS, "table"),
    **dict.fromkeys(dialect.ITERATOR_OPS, "iterator"),
}
"""By the op that makes it."""
NEED_NO_VALUE = frozenset(
    {"IsVariableInitialized", "VarIsInitializedOp", "DestroyResourceOp"}
    | {"LookupTableSize", "LookupTableSizeV2", "SerializeIterator", "DeleteIterator", "IteratorGetDevice"}
)
"""These take one, and work on one that has not been filled."""


class Storage(NamedTuple):
    """Nodes with one shared name have the same."""

    kind: Kind
    container: str
    name: str


def storage_of(op: Operation) -> Storage:
    container, shared = op.attributes.get("container"), op.attributes.get("shared_name")
    name = shared if shared and shared != dialect.ANONYMOUS else op.name
    return Storage(KINDS.get(op.op_type, "variable"), str(container or ""), str(name))
