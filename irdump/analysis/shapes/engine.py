"""Infers shapes in a whole module: from the graph, and then from each function that no visible call leads to."""

from __future__ import annotations

from irdump.analysis.calls import functions_named_in
from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.facts import UNKNOWN, join
from irdump.analysis.shapes.visitor import Visitor
from irdump.analysis.shapes.visits import Facts, Request, Visit
from irdump.ir import Function, Region


class Engine:
    """One inference over a module."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.facts: Facts = {}
        """What holds in every visit."""
        self.roots: list[Visit] = []
        """The visits of the graph, and of the functions whose callers cannot be followed."""
        self.found_faults = False
        self.visitor = Visitor(context, self._keep)

    def run(self) -> Engine:
        self._visit_all()
        while self.context.follows_flow and self.context.variables.needs_restart():
            self.facts, self.roots, self.visitor = {}, [], Visitor(self.context, self._keep)
            self._visit_all()
        return self

    def _visit_all(self) -> None:
        module, calls, escaped = self.context.module, self.context.calls, self.context.escaped
        if module.graph:
            self.roots.append(self.visitor.visit(Request(module.graph, ())))
        if not self.context.follows_flow:
            return
        functions = module.functions
        for function in functions:
            escaped.update(functions_named_in(function.attributes))
            if function.is_generic:
                escaped.update(callee.name for callee in calls.callees(function))
        for body in reversed(calls.reachable(functions)):  # Callers first.
            if body not in self.visitor.visit_counts:
                self._visit_from_outside(body)
        done: set[str] = set()
        while names := sorted(escaped - done):
            done.update(names)
            for name in names:
                self._visit_from_outside(calls.functions.get(name))

    def _visit_from_outside(self, function: Region | None) -> None:
        if isinstance(function, Function) and not function.is_generic:
            self.roots.append(self.visitor.visit(Request(function, (UNKNOWN,) * len(function.arguments))))

    def _keep(self, request: Request, visit: Visit) -> None:
        if self.visitor.visit_counts[visit.region] == 1 and not request.captured:
            self.facts.update(visit.facts)
        else:
            for op in (*visit.region.arguments, *visit.region.operations):
                results = visit.facts[op]
                if (known := self.facts.setdefault(op, results)) != results:
                    self.facts[op] = tuple(map(join, known, results))
        if visit.has_faults:
            self.found_faults = True
        else:
            visit.facts = {}
