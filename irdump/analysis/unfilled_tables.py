"""The tables that a graph looks up and has no way to fill."""

from __future__ import annotations

from irdump.analysis.running import Runs
from irdump.analysis.storage import storage_of
from irdump.ir import Module, Operation
from irdump.tfg.dialect import STATIC_TABLE_OPS
from irdump.tfg.outlining import without_regions


def unfilled_tables(module: Module) -> list[Operation]:
    """Of a well-formed module, one node for each. Any node of the graph may be the initialiser that a client runs."""
    if not any(op.op_type in STATIC_TABLE_OPS for body in module.bodies() for op in body.walk()):
        return []
    module = without_regions(module)
    if not module.graph:
        return []
    run = Runs(module, module.graph).of(set(module.graph))
    filled = set(map(storage_of, run.fills))
    read = {storage_of(op): op for op in run.reads if op.op_type in STATIC_TABLE_OPS}
    return [op for storage, op in read.items() if storage not in filled]
