"""An order in which operations can run."""

from __future__ import annotations

from irdump.ir import Operation, Region
from irdump.tfg.dialect import NEXT_ITERATION_OPS


def topological_order(region: Region) -> list[Operation]:
    """The region's own operations, each after its inputs, and otherwise in the order that they have.

    The edges out of a NextIteration do not count, since they close a v1 loop. Any other cycle is cut at some edge.
    """
    unplaced = set(region.operations)
    order: list[Operation] = []
    for root in region.operations:
        if root not in unplaced:
            continue
        unplaced.remove(root)
        for value in root.inputs:
            if value.op in unplaced:
                break
        else:
            if not root.controls or unplaced.isdisjoint(root.controls):  # Most graphs are in order already.
                order.append(root)
                continue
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
