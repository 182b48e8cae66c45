"""Finds the variables that a graph reads and never gives a value, so that it cannot run without its checkpoint."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irdump.analysis.storage import NEED_NO_VALUE, Storage, storage_of
from irdump.ir import Function, Module, Operation
from irdump.ir.operations import GET_RESULT
from irdump.tfg.dialect import ASSIGN_OPS, RESTORE_OPS, VARIABLE_OPS

if TYPE_CHECKING:
    from irdump.analysis.resources.groups import ResourceUser


def unfilled_variables(module: Module) -> list[str]:
    """Their node names, in the order of a well-formed module.

    A restore does not fill a variable, since its checkpoint is no part of a graph. An unknown op is taken to fill it.
    """
    if not any(op.op_type in VARIABLE_OPS for body in module.bodies() for op in body.walk()):
        return []
    from irdump.analysis.resources.groups import GroupedUsage
    from irdump.tfg.outlining import without_regions

    module = without_regions(module)
    nodes = {
        (body.name if isinstance(body, Function) else None, op.name): op
        for body in module.bodies()
        for op in body.walk()
        if op.op_type in VARIABLE_OPS or op.op_type in ASSIGN_OPS
    }
    restored: dict[Operation, bool] = {}

    def fills(user: ResourceUser) -> bool:
        if user.op in ASSIGN_OPS and user.access == "write":
            return not _is_restored(nodes[user.function, user.node].inputs[-1].op, restored)
        return user.access == "unknown"

    usage = GroupedUsage(module, all_kinds=True)
    storages = {
        source: storage_of(nodes[source.function, source.node]) for source in usage.sources if source.op in VARIABLE_OPS
    }
    read = {storages.get(source) for source in usage.sources_with(_reads)}
    filled = {storages.get(source) for source in usage.sources_with(fills)}
    names: dict[Storage, str] = {}
    for source, storage in storages.items():
        if storage in read and storage not in filled:
            names.setdefault(storage, source.node)
    return list(names.values())


def _reads(user: ResourceUser) -> bool:
    """An update such as AssignAdd needs a value too."""
    if user.access == "write":
        return user.op not in ASSIGN_OPS and user.op not in NEED_NO_VALUE
    return user.access == "read" and user.op not in NEED_NO_VALUE


def _is_restored(op: Operation, known: dict[Operation, bool]) -> bool:
    """Whether the node is a restore, or forwards one. `known` keeps the answers, so that a chain is walked once."""
    chain = set()
    while op not in known and op not in chain and op.op_type in ("Identity", GET_RESULT) and op.inputs:
        chain.add(op)
        op = op.inputs[0].op
    answer = known.get(op, op.op_type in RESTORE_OPS)
    known.update(dict.fromkeys(chain, answer))
    return answer
