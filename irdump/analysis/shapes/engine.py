"""Visits the graph, and each function once for each distinct way in which it is called."""

from __future__ import annotations

from collections import Counter

from irdump.analysis.calls import functions_named_in
from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.facts import UNKNOWN, join
from irdump.analysis.shapes.propagation import Propagation
from irdump.analysis.shapes.visits import Facts, Request, Resumable, Visit
from irdump.ir import Function, Region

_FREE_VISITS = 8
_NODE_BUDGET = 200_000
"""How many nodes may be evaluated beyond the free visits of each region. Nested calls can grow exponentially."""


class Engine:
    """One inference over a module."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.facts: Facts = {}
        """What holds in every visit."""
        self.roots: list[Visit] = []
        """The visits of the graph, and of the functions whose callers cannot be followed."""
        self.found_faults = False
        self._visits: dict[Request, Visit] = {}
        self._visit_counts: Counter[Region] = Counter()
        self._node_budget = _NODE_BUDGET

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
        stack: list[tuple[Request, Visit, Resumable[None]]] = []
        active: set[Region] = set()
        while True:
            request = self._within_budget(request)
            region = request.region
            result = self._visits.get(request)
            if result is None and region in active:
                self.context.escaped.add(getattr(region, "name", ""))
                result = Visit(region, None)  # A recursive call, of which nothing is known.
            elif result is None:
                enclosing = stack[-1][1].function if stack else None
                visit = Visit(region, region if isinstance(region, Function) else enclosing)
                stack.append((request, visit, Propagation(self.context, request, visit).run()))
                active.add(region)
                self._count(region)
            while stack:
                try:
                    request = stack[-1][2].send(result) if result else next(stack[-1][2])
                    break
                except StopIteration:
                    finished, result, _ = stack.pop()
                    active.remove(finished.region)
                    self._keep(finished, result)
            else:
                assert result
                return result

    def _count(self, region: Region) -> None:
        self._visit_counts[region] += 1
        if self._visit_counts[region] > _FREE_VISITS:
            self._node_budget -= len(region.operations) + len(region.arguments) + 1

    def _within_budget(self, request: Request) -> Request:
        region, arguments, captured, trusts = request
        if self._node_budget > 0 or request in self._visits or self._visit_counts[region] < _FREE_VISITS:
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
        if visit.has_faults:
            self.found_faults = True
        else:
            visit.facts = {}
