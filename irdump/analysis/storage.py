"""What a variable, a table or an iterator is to a session, and which of its users need it to have a value."""

from __future__ import annotations

from collections.abc import Hashable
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


def identity_in_session(op: Operation) -> Hashable:
    """Equal for the nodes that a session, and so Serving, takes for one variable, table or iterator.

    It differs from `storage_of` for nodes with no shared name, which Python's loader gives their node's name.
    """
    container, shared = op.attributes.get("container") or "localhost", op.attributes.get("shared_name") or ""
    if op.op_type == "VarHandleOp":  # To this op, "" is a name like any other.
        return op if shared == dialect.ANONYMOUS else (op.op_type, container, shared)
    if not shared and (KINDS[op.op_type] == "variable" or op.attributes.get("use_node_name_sharing")):
        shared = op.name
    return op if shared in ("", dialect.ANONYMOUS) else (KINDS[op.op_type], container, shared)


def storage_of(op: Operation) -> Storage:
    container, shared = op.attributes.get("container"), op.attributes.get("shared_name")
    name = shared if shared and shared != dialect.ANONYMOUS else op.name
    return Storage(KINDS.get(op.op_type, "variable"), str(container or ""), str(name))
