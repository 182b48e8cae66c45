"""The order in which a region's nodes are evaluated. Those of a v1 loop are repeated until nothing changes."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from irdump.analysis.order import topological_order
from irdump.ir import Operation, Region, Value
from irdump.tfg import dialect

POPS = frozenset({"StackPop", "StackPopV2"})
JOINS = dialect.MERGE_OPS | POPS
"""The ops whose result is any one of several values."""
_MAX_ROUNDS = 32
_PUSHES = frozenset({"StackPush", "StackPushV2"})
_FORWARDS = dialect.ENTER_OPS | dialect.SWITCH_OPS | {"Identity", "RefIdentity"}


class Schedule:
    """The nodes of one region, in topological order, and the back edges that make it iterate."""

    def __init__(self, region: Region) -> None:
        self._order = topological_order(region)
        op_types = {op.op_type for op in self._order}
        self.pushed = {} if op_types.isdisjoint(POPS) else _pushed_values(self._order)
        """For each pop from a v1 stack, the values that it may give."""
        self._users: dict[Operation, list[int]] = defaultdict(list)
        if self.pushed or not op_types.isdisjoint(dialect.NEXT_ITERATION_OPS):
            for position, op in enumerate(self._order):
                for value in self.pushed.get(op, op.inputs):
                    self._users[value.op].append(position)

    def operations(self, state: Callable[[Operation], object], give_up: Callable[[], None]) -> Iterator[Operation]:
        """Yields the next node to evaluate. If that changes its `state`, its users are evaluated again.

        If no fixed point is reached soon, `give_up` is called before a last pass, which must assume nothing of loops.
        """
        return self._to_fixed_point(state, give_up) if self._users else iter(self._order)

    def _to_fixed_point(self, state: Callable[[Operation], object], give_up: Callable[[], None]) -> Iterator[Operation]:
        worklist = list(range(len(self._order)))
        for _ in range(_MAX_ROUNDS):
            waiting, next_round = set(worklist), set()
            while worklist:
                position = heapq.heappop(worklist)
                op = self._order[position]
                before = state(op)
                yield op
                for user in self._users.get(op, ()) if state(op) != before else ():
                    if user > position and user not in waiting:
                        waiting.add(user)
                        heapq.heappush(worklist, user)
                    elif user <= position and self._order[user].op_type in JOINS:  # Nothing else may close a cycle.
                        next_round.add(user)
            if not (worklist := sorted(next_round)):
                return
        give_up()
        yield from self._order


def _pushed_values(order: Sequence[Operation]) -> dict[Operation, list[Value]]:
    stacks: dict[Operation, Operation] = {}
    pushed: dict[Operation | None, list[Value]] = defaultdict(list)
    for op in order:
        stack = stacks.get(op.inputs[0].op) if op.inputs else None
        if op.op_type in ("Stack", "StackV2"):
            stacks[op] = op
        elif op.op_type in _PUSHES:
            pushed[stack] += op.inputs[1:]
        elif stack and op.op_type in _FORWARDS | POPS:
            stacks[op] = stack
    if None in pushed:  # A push to a stack that cannot be traced may go to any.
        return {}
    # TensorFlow's gradients push to a stack in one place. Following several pushes could be quadratic.
    return {op: pushed[stack] for op, stack in stacks.items() if op.op_type in POPS and len(pushed[stack]) == 1}
