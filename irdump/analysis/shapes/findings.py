"""Which of the contradictions that inference meets would make TensorFlow fail.

Inference mixes three kinds of knowledge, and each is asked apart once something is amiss: what the loader works out
and so refuses, what holds at run time whatever the graph declares, and what follows only from declarations.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from irdump.analysis.order import topological_order
from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.control_flow import BRANCHING
from irdump.analysis.shapes.engine import Engine
from irdump.analysis.shapes.facts import Dims
from irdump.analysis.shapes.inputs import fed_shapes
from irdump.analysis.shapes.visits import Mismatch, Misstatement, Visit, fact_of
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.tfg.dialect import MERGE_OPS, NEXT_ITERATION_OPS, SWITCH_OPS

_NEVER, _PERHAPS, _SURELY = range(3)
"""Whether some input makes a node run."""
_TELLS_SHAPES = frozenset({"Shape", "ShapeN", "Rank", "Size", "VariableShape", "TensorListLength"}) | MERGE_OPS


class Finding(NamedTuple):
    """One contradiction, in the visit that met it."""

    op: Operation
    fault: Mismatch | Misstatement
    visit: Visit
    caller: Operation | None
    is_fatal: bool


def find_contradictions(module: Module, input_shapes: Mapping[str, Dims]) -> list[Finding]:
    """In the order of the nodes: at most one each, and none that merely follows from another."""
    fed = fed_shapes(module, input_shapes)
    full = Engine(Context(module, fed)).run()
    if not full.met_trouble:
        return []
    found = {finding.op: finding for finding in _reachable(Engine(Context(module, {}, follows_flow=False)).run())}
    for finding in _reachable(Engine(Context(module, fed, trusts_declarations=False)).run()):
        if finding.is_fatal and isinstance(finding.fault, Mismatch) and not finding.fault.runs:
            found.setdefault(finding.op, finding)
    for finding in _reachable(full):
        if not (isinstance(finding.fault, Mismatch) and finding.fault.runs):
            found.setdefault(finding.op, finding._replace(is_fatal=False))
    return [found[op] for body in module.bodies() for op in body.walk() if op in found]


def _reachable(engine: Engine) -> Iterator[Finding]:
    """The findings in all code that may run. They are fatal in code that surely does, or that the loader looks at."""
    pending: list[tuple[Visit, Operation | None, int]] = [
        (root, None, _SURELY if isinstance(root.region, Graph) else _PERHAPS) for root in reversed(engine.roots)
    ]
    seen: dict[Visit, int] = {}
    while pending:
        visit, caller, chance = pending.pop()
        if not visit.is_troubled or seen.get(visit, _NEVER) >= chance:
            continue
        seen[visit] = chance
        guards = _Guards(visit, topological_order(visit.region) if engine.context.follows_flow else ())
        faults: dict[Operation, Mismatch | Misstatement] = {**visit.misstatements, **visit.mismatches}
        for op, fault in faults.items():
            if (own := min(chance, guards.chance(op))) > _NEVER:
                yield Finding(op, fault, visit, caller, own == _SURELY)
        for op, callees in visit.troubled_callees.items():
            own = min(chance, guards.chance(op), guards.of_branches(op))
            pending += [(callee, op if isinstance(callee.region, Function) else caller, own) for callee in callees]


class _Guards:
    """What the Switch nodes and the conditions in one visit let through.

    A condition on shapes may well be there to keep the very shapes at fault out, even where its value is not known.
    """

    def __init__(self, visit: Visit, operations: Iterable[Operation]) -> None:
        self._facts = visit.facts
        self._chances: dict[Operation, int] = {}
        self._from_shapes: set[Operation] = set()
        for op in operations:
            if op.op_type in _TELLS_SHAPES or any(value.op in self._from_shapes for value in op.inputs):
                self._from_shapes.add(op)
            chances = [self._of_value(value) for value in op.inputs if value.op.op_type not in NEXT_ITERATION_OPS]
            if op.op_type in MERGE_OPS:
                self._chances[op] = max(chances, default=_SURELY)
            else:
                self._chances[op] = min([*chances, *map(self.chance, op.controls)], default=_SURELY)

    def chance(self, op: Operation) -> int:
        return self._chances.get(op, _SURELY)

    def of_branches(self, op: Operation) -> int:
        return self._given(op.inputs[0]) if op.op_type in BRANCHING and op.inputs else _SURELY

    def _given(self, condition: Value) -> int:
        is_known = fact_of(self._facts, condition).elements
        return _PERHAPS if not is_known and condition.op in self._from_shapes else _SURELY

    def _of_value(self, value: Value) -> int:
        op = value.op
        if op.op_type not in SWITCH_OPS or len(op.inputs) != 2:
            return self.chance(op)
        condition = op.inputs[1]
        if known := fact_of(self._facts, condition).elements:
            return self.chance(op) if known[0] == value.port else _NEVER
        return min(self.chance(op), _SURELY if condition.op.op_type == "LoopCond" else self._given(condition))
