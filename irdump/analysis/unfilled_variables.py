"""Finds the variables that a graph reads and never gives a value, so that it cannot run without its checkpoint."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING

from irdump.ir import Function, Module, Operation
from irdump.ir.operations import GET_RESULT

if TYPE_CHECKING:
    from irdump.analysis.resources.usage import ResourceUser

_VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})
_ASSIGNMENTS = frozenset({"Assign", "AssignVariableOp"})
_NEED_NO_VALUE = frozenset({"IsVariableInitialized", "VarIsInitializedOp", "DisableCopyOnRead", "DestroyResourceOp"})
_RESTORES = frozenset({"Restore", "RestoreSlice", "RestoreV2"})


def unfilled_variables(module: Module) -> list[str]:
    """Their node names, in the order of a well-formed module.

    A restore does not fill a variable, since its checkpoint is no part of a graph. An unknown op may, and so counts.
    """
    if not any(op.op_type in _VARIABLES for body in module.bodies() for op in body.walk()):
        return []
    from irdump.analysis.resources.usage import resource_usage
    from irdump.tfg.outlining import without_regions

    module = without_regions(module)
    nodes = {
        (body.name if isinstance(body, Function) else None, op.name): op
        for body in module.bodies()
        for op in body.walk()
        if op.op_type in _VARIABLES or op.op_type in _ASSIGNMENTS
    }

    def fills(user: ResourceUser) -> bool:
        if user.op in _ASSIGNMENTS and user.access == "write":
            return not _assigns_restored_value(nodes[user.function, user.node])
        return user.access == "unknown"

    names: dict[Hashable, str] = {}
    users: dict[Hashable, list[ResourceUser]] = defaultdict(list)
    for resource in resource_usage(module, all_kinds=True):
        if resource.op in _VARIABLES:
            storage = _storage(nodes[resource.function, resource.node])
            names.setdefault(storage, resource.node)
            users[storage] += resource.users
    return [name for key, name in names.items() if any(map(_reads, users[key])) and not any(map(fills, users[key]))]


def _storage(variable: Operation) -> Hashable:
    """Nodes with one shared name are one variable."""
    return variable.attributes.get("container") or "", variable.attributes.get("shared_name") or variable.name


def _reads(user: ResourceUser) -> bool:
    """An update such as AssignAdd needs a value too."""
    if user.access == "write":
        return user.op not in _ASSIGNMENTS and user.op not in _NEED_NO_VALUE
    return user.access == "read" and user.op not in _NEED_NO_VALUE


def _assigns_restored_value(assignment: Operation) -> bool:
    source, seen = assignment.inputs[-1].op, set()
    while source.op_type in ("Identity", GET_RESULT) and source.inputs and source not in seen:
        seen.add(source)
        source = source.inputs[0].op
    return source.op_type in _RESTORES
