"""Which of the contradictions that inference meets would make TensorFlow fail.

If inference meets any, it is run twice more, to tell three kinds apart: those for which TensorFlow's loader refuses the
graph, those that fail at run time whatever the graph declares, and those that follow only from declared shapes.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from irdump.analysis.effects import Effects
from irdump.analysis.order import topological_order
from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.control_flow import BRANCHING
from irdump.analysis.shapes.demands.table import demands_on
from irdump.analysis.shapes.engine import Engine
from irdump.analysis.shapes.facts import Dims
from irdump.analysis.shapes.inputs import fed_shapes
from irdump.analysis.shapes.visits import Mismatch, Misstatement, Visit, fact_of
from irdump.analysis.uses import needed_through_regions
from irdump.ir import Function, Graph, Module, Operation, Region, Value
from irdump.tfg.dialect import MERGE_OPS, NEXT_ITERATION_OPS, SWITCH_OPS

_NEVER, _PERHAPS, _SURELY = range(3)
"""Whether there is an input to the graph for which a node runs."""
_DEPENDS_ON_SHAPES = frozenset({"Shape", "ShapeN", "Rank", "Size", "VariableShape", "TensorListLength"}) | MERGE_OPS


class Finding(NamedTuple):
    """One contradiction, in the visit that met it."""

    op: Operation
    fault: Mismatch | Misstatement
    visit: Visit
    caller: Operation | None
    is_fatal: bool


def find_contradictions(
    module: Module,
    input_shapes: Mapping[str, Dims],
    *,
    demands: bool = True,
    on_limit: Callable[[], None] | None = None,
) -> list[Finding]:
    """At most one for each node, in the order of the nodes. One that only follows from another is left out.

    With `demands`, they include what only the loader demands. `on_limit` is called if functions are called in so many
    ways that not all can be checked.
    """
    fed = fed_shapes(module, input_shapes)
    checked = demands_on if demands else None
    full = Engine(Context(module, fed, demands_on=checked)).run()
    if on_limit and full.visitor.has_dropped_facts:
        on_limit()
    if not full.found_faults and not full.context.has_unmet_demand:
        return []
    loader = Engine(Context(module, {}, follows_flow=False, demands_on=checked)).run()
    found = {finding.op: finding for finding in _reachable(loader)}
    for finding in _reachable(Engine(Context(module, fed, trusts_declarations=False)).run()):
        if finding.is_fatal and isinstance(finding.fault, Mismatch) and not finding.fault.runs:
            found.setdefault(finding.op, finding)
    for finding in _reachable(full):
        if not (isinstance(finding.fault, Mismatch) and finding.fault.runs):
            found.setdefault(finding.op, finding._replace(is_fatal=False))
    return [found[op] for body in module.bodies() for op in body.walk() if op in found]


def _reachable(engine: Engine) -> Iterator[Finding]:
    """The findings in all code that may run. They are fatal if the code surely runs, or the loader checks it."""
    pending: list[tuple[Visit, Operation | None, int]] = [
        (root, None, _SURELY if isinstance(root.region, Graph) else _PERHAPS) for root in reversed(engine.roots)
    ]
    seen: dict[Visit, int] = {}
    effects = Effects(engine.context.module)
    while pending:
        visit, caller, chance = pending.pop()
        if not visit.has_faults or seen.get(visit, _NEVER) >= chance:
            continue
        seen[visit] = chance
        if engine.context.follows_flow:
            reachability = _Reachability(visit, topological_order(visit.region), _pruned(visit.region, effects))
        else:
            reachability = _Reachability(visit, (), ())
        faults: dict[Operation, Mismatch | Misstatement] = {**visit.misstatements, **visit.mismatches}
        for op, fault in faults.items():
            if (own := min(chance, reachability.chance(op))) > _NEVER:
                yield Finding(op, fault, visit, caller, own == _SURELY)
        for op, callees in visit.faulty_callees.items():
            own = min(chance, reachability.chance(op), reachability.of_branches(op))
            pending += [(callee, op if isinstance(callee.region, Function) else caller, own) for callee in callees]


def _pruned(region: Region, effects: Effects) -> set[Operation]:
    """The nodes that TensorFlow drops from a function before it runs it: no result and nothing stateful needs them."""
    if not region.terminator:
        return set()
    return set(region) - needed_through_regions([region.terminator, *filter(effects.has_state, region)])


class _Reachability:
    """Which nodes of one visit can run, given its Switches and conditions.

    A condition that is computed from shapes may be there to avoid the mismatch. If its value is not known, the nodes
    behind it only perhaps run.
    """

    def __init__(self, visit: Visit, operations: Iterable[Operation], pruned: Container[Operation]) -> None:
        self._facts = visit.facts
        self._chances: dict[Operation, int] = {}
        self._from_shapes: set[Operation] = set()
        for op in operations:
            if op.op_type in _DEPENDS_ON_SHAPES or any(value.op in self._from_shapes for value in op.inputs):
                self._from_shapes.add(op)
            chances = [self._of_value(value) for value in op.inputs if value.op.op_type not in NEXT_ITERATION_OPS]
            if op.op_type in MERGE_OPS:
                self._chances[op] = max(chances, default=_SURELY)
            else:
                self._chances[op] = min([*chances, *map(self.chance, op.controls)], default=_SURELY)
            if op in pruned:  # The mismatch is still worth a warning.
                self._chances[op] = min(self._chances[op], _PERHAPS)

    def chance(self, op: Operation) -> int:
        return self._chances.get(op, _SURELY)

    def of_branches(self, op: Operation) -> int:
        return self._of_condition(op.inputs[0]) if op.op_type in BRANCHING and op.inputs else _SURELY

    def _of_condition(self, condition: Value) -> int:
        is_known = fact_of(self._facts, condition).elements
        return _PERHAPS if not is_known and condition.op in self._from_shapes else _SURELY

    def _of_value(self, value: Value) -> int:
        op = value.op
        if op.op_type not in SWITCH_OPS or len(op.inputs) != 2:
            return self.chance(op)
        condition = op.inputs[1]
        if known := fact_of(self._facts, condition).elements:
            return self.chance(op) if known[0] == value.port else _NEVER
        return min(self.chance(op), _SURELY if condition.op.op_type == "LoopCond" else self._of_condition(condition))
