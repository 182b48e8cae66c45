"""Facts through calls, branches and loops, whether they name functions or hold regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from irdump.analysis.calls import CallGraph
from irdump.analysis.shapes.declarations import declared_arguments, listed_shapes
from irdump.analysis.shapes.facts import SCALAR, UNKNOWN, Fact, agrees, join, refine
from irdump.analysis.shapes.visits import Request, Resumable, Visit
from irdump.ir import Operation, Region
from irdump.tfg import dialect
from irdump.tfg.calling import BY_OP_NAME, CONVENTIONS

CONTROL_FLOW = frozenset(op for op, one in CONVENTIONS.items() if one.keeps_shapes and one.kind != "call")
BRANCHING = frozenset(op for op in CONTROL_FLOW if CONVENTIONS[op].kind == "branch")
_MAX_ROUNDS = 12

Results: TypeAlias = tuple[Fact, ...]


def callees_of(op: Operation, calls: CallGraph) -> Sequence[Region]:
    """What a call or a control-flow op runs, in the order of its regions. Nothing if any of it cannot be followed."""
    if op.op_type in dialect.REGION_OPS:
        return op.regions
    convention = calls.convention(op)
    functions = calls.named_by(op) if convention and convention.keeps_shapes else []
    followed = [function for function in functions if function and not function.is_generic]
    return followed if len(followed) == len(functions) else ()


def stated_results(op: Operation, declared: Sequence[Fact]) -> list[Fact]:
    """What a node's `output_shapes` and its other declarations say."""
    unknown = [UNKNOWN] * len(op.result_types)
    own = listed_shapes(op.attributes.get("output_shapes")) if op.op_type in CONTROL_FLOW else []
    return list(map(refine, own if len(own) == len(unknown) else unknown, declared or unknown))


def _known_bool(fact: Fact) -> bool | None:
    return bool(fact.elements[0]) if fact.shape == () and fact.elements else None


class Call:
    """One evaluation of a node that runs functions or regions."""

    def __init__(
        self, op: Operation, stated: Sequence[Fact], captured: Callable[[Region], Results], *, trusts: bool
    ) -> None:
        self._op = op
        self._stated = stated
        self._captured = captured
        self.trusts = trusts
        """Whether declared shapes are believed. Once one proves wrong, the rest are ignored."""
        self.may_run: list[Visit] = []

    def results(self, callees: Sequence[Region], inputs: Results) -> Resumable[Results]:
        convention = CONVENTIONS.get(self._op.op_type, BY_OP_NAME)
        passed = inputs[convention.passed(len(inputs))]
        if convention.kind == "while" and len(callees) == 2:
            results = yield from self._loop(callees[0], callees[1], (), passed)
        elif convention.kind == "for":
            results = yield from self._loop(None, callees[0], (SCALAR,), passed)
        elif convention.kind == "branch" and inputs:
            results = yield from self._branch(callees, inputs, is_if="then_branch" in convention.attributes)
        else:
            results = yield from self._run(callees[0], passed)
        results = self._checked(results)
        return tuple(map(refine, results, self._stated)) if self.trusts else results

    def _run(self, callee: Region, arguments: Results, *, may_run: bool = True) -> Resumable[Results]:
        visit = yield Request(callee, arguments, self._captured(callee), self.trusts)
        if may_run and visit.has_faults:
            self.may_run.append(visit)
        return visit.results

    def _checked(self, results: Results) -> Results:
        if len(results) != len(self._stated):
            return (UNKNOWN,) * len(self._stated)
        self.trusts = self.trusts and all(map(agrees, results, self._stated))
        return results

    def _branch(self, branches: Sequence[Region], inputs: Results, *, is_if: bool) -> Resumable[Results]:
        """Joins all branches, even one that is never taken, as each one's type must fit the node's in the text."""
        taken = None
        if (truth := _known_bool(inputs[0])) is not None:
            index = int(not truth) if is_if else (inputs[0].elements or ())[0]
            taken = index if 0 <= index < len(branches) else len(branches) - 1
        joined: Results = ()
        for position, branch in enumerate(branches):
            results = self._checked((yield from self._run(branch, inputs[1:], may_run=taken in (None, position))))
            joined = tuple(map(join, joined, results)) if position else results
        return joined

    def _loop(self, test: Region | None, body: Region, counter: Results, carried: Results) -> Resumable[Results]:
        """Widen the facts about the loop variables to a fixed point, which holds for every iteration."""
        if len(self._checked(carried)) != len(carried):
            carried = (UNKNOWN,) * len(self._stated)
        invariants = declared_arguments(body)[len(counter) :]
        may_run, rounds = None, 0
        while True:
            condition = (yield from self._run(test, carried)) if test else ()
            if may_run is None:
                may_run = not condition or _known_bool(condition[0]) is not False
            results = self._checked((yield from self._run(body, counter + carried, may_run=may_run)))
            self.trusts = self.trusts and all(map(agrees, carried + results, invariants * 2))
            widened = tuple(map(join, carried, results))
            if widened == carried:
                return carried
            # A chain of variables that feed each other takes a round for each, so the rounds are limited.
            rounds += 1
            carried = widened if rounds < _MAX_ROUNDS else (UNKNOWN,) * len(carried)
