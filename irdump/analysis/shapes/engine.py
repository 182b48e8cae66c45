"""Visits the graph, and each function once for each distinct way in which it is called."""

from __future__ import annotations

from collections import Counter

from irdump.analysis.calls import functions_named_in
from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.facts import UNKNOWN, join
from irdump.analysis.shapes.propagation import Propagation
from irdump.analysis.shapes.visits import Facts, Request, Steps, Visit
from irdump.ir import Function, Region

_VISITS_OF_ANY_REGION = 8
_SPARE_NODES = 200_000
"""Beyond a few visits of each region, this many nodes are evaluated in all: nested calls multiply without end."""


class Engine:
    """One inference over a module."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.facts: Facts = {}
        """What holds in every visit."""
        self.roots: list[Visit] = []
        """The visits of the graph, and of the functions whose callers cannot be followed."""
        self.met_trouble = False
        self._visits: dict[Request, Visit] = {}
        self._visit_counts: Counter[Region] = Counter()
        self._spare_nodes = _SPARE_NODES

    def run(self) -> Engine:
        self._visit_all()
        while self.context.follows_flow and self.context.variables.needs_restart():
            self.facts, self.roots, self._visits, self._visit_counts = {}, [], {}, Counter()
            self._visit_all()
        return self

    def _visit_all(self) -> None:
        module, calls, escaped = self.context.module, self.context.calls, self.context.escaped
        if module.graph:
            self.roots.append(self._visit(Request(module.graph, ())))
        if not self.context.follows_flow:
            return
        functions = module.functions
        for function in functions:
            escaped.update(functions_named_in(function.attributes))
            if function.is_generic:
                escaped.update(callee.name for callee in calls.callees(function))
        for body in reversed(calls.reachable(functions)):  # Callers first.
            if body not in self._visit_counts:
                self._visit_from_outside(body)
        done: set[str] = set()
        while names := sorted(escaped - done):
            done.update(names)
            for name in names:
                self._visit_from_outside(calls.functions.get(name))

    def _visit_from_outside(self, function: Region | None) -> None:
        if isinstance(function, Function) and not function.is_generic:
            self.roots.append(self._visit(Request(function, (UNKNOWN,) * len(function.arguments))))

    def _visit(self, request: Request) -> Visit:
        stack: list[tuple[Request, Visit, Steps[None]]] = []
        active: set[Region] = set()
        while True:
            request = self._affordable(request)
            region = request.region
            answer = self._visits.get(request)
            if answer is None and region in active:
                self.context.escaped.add(getattr(region, "name", ""))
                answer = Visit(region, None)  # A recursive call, of which nothing is known.
            elif answer is None:
                owner = region if isinstance(region, Function) else stack[-1][1].function if stack else None
                visit = Visit(region, owner)
                stack.append((request, visit, Propagation(self.context, request, visit).steps()))
                active.add(region)
                self._count(region)
            while stack:
                try:
                    request = stack[-1][2].send(answer) if answer else next(stack[-1][2])
                    break
                except StopIteration:
                    finished, answer, _ = stack.pop()
                    active.remove(finished.region)
                    self._keep(finished, answer)
            else:
                assert answer
                return answer

    def _count(self, region: Region) -> None:
        self._visit_counts[region] += 1
        if self._visit_counts[region] > _VISITS_OF_ANY_REGION:
            self._spare_nodes -= len(region.operations) + len(region.arguments) + 1

    def _affordable(self, request: Request) -> Request:
        region, arguments, captured, trusts = request
        if self._spare_nodes > 0 or request in self._visits or self._visit_counts[region] < _VISITS_OF_ANY_REGION:
            return request
        return Request(region, (UNKNOWN,) * len(arguments), (UNKNOWN,) * len(captured), trusts and not arguments)

    def _keep(self, request: Request, visit: Visit) -> None:
        self._visits[request] = visit
        if self._visit_counts[visit.region] == 1 and not request.captured:
            self.facts.update(visit.facts)
        else:
            for op in (*visit.region.arguments, *visit.region.operations):
                results = visit.facts[op]
                self.facts[op] = tuple(map(join, self.facts.get(op, results), results))
        if visit.is_troubled:
            self.met_trouble = True
        else:
            visit.facts = {}
