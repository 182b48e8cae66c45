"""How v1 loops and branches change the cost of the nodes in them."""

from __future__ import annotations

from collections.abc import Mapping

from irdump.analysis.costs.cost import FREE, Cost, unknown
from irdump.analysis.costs.trip_counts import frame_trips, known_integer
from irdump.analysis.frames import Frame, Frames
from irdump.analysis.order import topological_order
from irdump.analysis.shapes.visits import Facts
from irdump.ir import Operation, Region
from irdump.tfg import dialect


def under_v1_control_flow(region: Region, facts: Facts, costs: Mapping[Operation, Cost]) -> dict[Operation, Cost]:
    """Each cost times the trips of the loops around its node. A node in a branch that may be skipped is left out."""
    frames = Frames(region)
    trips: dict[Frame | None, tuple[int, bool]] = {None: (1, True)}
    for frame in frames.loops:
        (outer, is_exact), own = trips[frame.parent], frame_trips(frame, facts)
        trips[frame] = (outer, False) if own is None else (outer * own, is_exact)
    dead, conditional = _v1_branches(region, facts)
    scaled = {}
    for op, cost in costs.items():
        count, is_exact = trips[frames.of(op)]
        if op in conditional and op not in dead and cost != FREE:
            scaled[op] = unknown("branches")
        elif op not in dead:
            scaled[op] = cost.times(count).times(1 if is_exact else None)
    return scaled


def _v1_branches(region: Region, facts: Facts) -> tuple[set[Operation], set[Operation]]:
    """The nodes that never run, and those behind a Switch that may go either way."""
    dead: set[Operation] = set()
    taken: dict[Operation, int] = {}
    depths: dict[Operation, int] = {}
    for op in topological_order(region):
        is_dead = [value.op in dead or taken.get(value.op, value.port) != value.port for value in op.inputs]
        depth = max((depths.get(source, 0) for source in op.sources()), default=0)
        if op.op_type in dialect.MERGE_OPS:
            if all(is_dead):
                dead.add(op)
            is_loop = any(value.op.op_type in dialect.NEXT_ITERATION_OPS for value in op.inputs)
            depth -= not is_loop and not any(is_dead)
        elif any(is_dead) or not dead.isdisjoint(op.controls):
            dead.add(op)
        elif op.op_type in dialect.SWITCH_OPS and len(op.inputs) == 2 and op.inputs[1].op.op_type != "LoopCond":
            if (port := known_integer(facts, op.inputs[1])) is None:
                depth += 1
            else:
                taken[op] = port
        depths[op] = max(depth, 0)
    return dead, {op for op, depth in depths.items() if depth}
