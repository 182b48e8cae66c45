"""An order in which operations can run."""

from __future__ import annotations

from irdump.ir import Operation, Region
from irdump.tfg.dialect import NEXT_ITERATION_OPS


def is_in_order(region: Region) -> bool:
    """Whether each of the region's own operations comes after its inputs already, as in most graphs."""
    later = set(region.operations)
    for op in region.operations:
        for value in op.inputs:
            if value.op in later:
                return False
        if op.controls and not later.isdisjoint(op.controls):
            return False
        later.discard(op)
    return True


def topological_order(region: Region) -> list[Operation]:
    """The region's own operations, each after its inputs, and otherwise in the order that they have.

    The edges out of a NextIteration do not count, since they close a v1 loop. Any other cycle is cut at some edge.
    """
    if is_in_order(region):
        return list(region.operations)
    unplaced = set(region.operations)
    order: list[Operation] = []
    for root in region.operations:
        if root not in unplaced:
            continue
        unplaced.remove(root)
        path = [(root, iter(root.sources()))]
        while path:
            for source in path[-1][1]:
                if source in unplaced and source.op_type not in NEXT_ITERATION_OPS:
                    unplaced.remove(source)
                    path.append((source, iter(source.sources())))
                    break
            else:
                order.append(path.pop()[0])
    return order
