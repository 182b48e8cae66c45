"""What a node must still wait for, once a condition or a dead input is taken from it.

TensorFlow runs all that a fetch depends on, so an effect that only a dead branch uses still happens.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Set

import attrs

from irdump.analysis.effects import MERE_READS, Effects
from irdump.analysis.frames import Frame, Frames
from irdump.analysis.order import topological_order
from irdump.analysis.uses import Uses
from irdump.ir import Operation
from irdump.passes.rewrites.fold_conditions.deciding import Plan
from irdump.tfg import dialect

_HARMLESS = MERE_READS.union(
    dialect.VARIABLE_OPS,
    dialect.V1_CONTROL_FLOW,
    dialect.STATIC_TABLE_OPS,
    ["RefIdentity", "IsVariableInitialized", "LookupTableFind", "LookupTableFindV2"],
    ["RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal"],
)
"""These have state, but no other node can tell whether they ran."""
_MOST_COPIED = 16
"""A dead node copies a source's set of effects up to this size, and else points at the source. Space stays linear."""


def has_effect(op: Operation, effects: Effects) -> bool:
    return op.op_type not in _HARMLESS and effects.has_state(op)


def with_dead_loops(plan: Plan, frames: Frames, effects: Effects, fed: Set[Operation]) -> Plan:
    """Counts all of a loop as dead if its Exits are and the rest has no effect. A gradient's counter is such a rest."""
    is_harmless: dict[Frame | None, bool] = defaultdict(lambda: True)
    for loop in reversed(frames.loops):
        live = (op for op in loop.operations if op not in plan.dead)
        is_harmless[loop] &= not any(op in fed or has_effect(op, effects) for op in live)
        is_harmless[loop.parent] &= is_harmless[loop]
    dead_loops: set[Frame] = set()
    for loop in frames.loops:
        exits = [op for op in loop.operations if op.op_type in dialect.EXIT_OPS]
        if loop.parent in dead_loops or (exits and is_harmless[loop] and plan.dead.issuperset(exits)):
            dead_loops.add(loop)
    dead = plan.dead.union(op for loop in dead_loops for op in loop.operations)
    return attrs.evolve(plan, dead=dead, taken={op: way for op, way in plan.taken.items() if op not in dead})


class Waits:
    """Answers for one body, as it is before it is rewritten."""

    def __init__(self, plan: Plan, uses: Uses, effects: Effects, fed: Set[Operation]) -> None:
        self._plan = plan
        self._uses = uses
        live = [op for op in plan.body if op not in plan.dead]
        self._after_effect = self._reached([op for op in live if has_effect(op, effects)], lambda _: True)
        gates = dialect.SWITCH_OPS | dialect.ENTER_OPS | dialect.NEXT_ITERATION_OPS | dialect.TRANSFER_OPS
        undecided = [op for op in live if op.op_type in gates and op not in plan.taken]
        undecided += [op for op in live if op in fed and op.sources()]
        self._gated = self._reached(undecided, lambda op: op not in plan.dead)
        dead = [op for op in topological_order(plan.body) if op in plan.dead]
        self._causes: dict[Operation, Operation] = {}
        for op in dead:
            if source := next((one for one in plan.dead_sources(op) if one in self._causes or one in plan.taken), None):
                self._causes[op] = self._causes.get(source, source)
        borders = (source for op in dead for source in op.sources() if source not in plan.dead)
        self._borders = {op: at for at, op in enumerate(dict.fromkeys([*borders, *plan.taken]))}
        """The live nodes that dead ones depend on, and the decided ones, each with its rank."""
        self._behind: dict[Operation, set[Operation]] = {}
        """For each dead node after an effect, the live nodes by which effects reach it, or dead ones on the way."""
        for op in filter(self._after_effect.__contains__, dead):
            self._behind[op] = {one for source in op.sources() for one in self._standing_for(source)}

    def may_be_dead(self, op: Operation) -> bool:
        """Of a node that is not always so. One in a loop counts, since it may miss an iteration."""
        return op in self._gated

    def matters(self, op: Operation) -> bool:
        """Whether waiting for this live node can make a difference."""
        return op in self._gated or op in self._after_effect

    def cause(self, op: Operation) -> Operation:
        """A live Switch that makes this node dead, or the node itself if it is live."""
        return self._causes.get(op, op)

    def effects_behind(self, sources: Iterable[Operation]) -> list[Operation]:
        """The last live nodes on the paths from effects to these dead nodes, or to these Switches' dead results."""
        pending = [source for source in set(sources) if source in self._after_effect]
        seen = set(pending)
        for op in pending:
            nearer = self._behind.get(op, set()) - seen
            seen |= nearer
            pending += nearer
        return sorted(seen - self._plan.dead, key=self._borders.__getitem__)

    def _standing_for(self, source: Operation) -> Iterable[Operation]:
        """What a dead node records of one of its sources. That of a loop's back edge has no set yet."""
        if source in self._behind and len(self._behind[source]) <= _MOST_COPIED:
            return self._behind[source]
        return [source] if source in self._after_effect else []

    def _reached(self, roots: list[Operation], passes: Callable[[Operation], bool]) -> set[Operation]:
        found = set(roots)
        for op in roots:
            users = [user for user in self._uses.users(op) if user not in found and passes(user)]
            found.update(users)
            roots += users
        return found
