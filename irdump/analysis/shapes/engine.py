"""Visits the graph, and each function once for each distinct way in which it is called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.analysis.shapes.control_flow import callees_of
from irdump.analysis.shapes.declarations import declared_results
from irdump.analysis.shapes.facts import UNKNOWN, Dims, Fact, join
from irdump.analysis.shapes.node import Rule
from irdump.analysis.shapes.propagation import Propagation
from irdump.analysis.shapes.rules.table import rule_for
from irdump.analysis.shapes.rules.variables import WATCHED_OPS, Reshaping
from irdump.analysis.shapes.schedule import Schedule
from irdump.analysis.shapes.visits import Facts, Request, Steps, Visit
from irdump.ir import Function, Module, Operation, Region, Value
from irdump.tfg.registry import GRAPH_DEF_VERSION

_VISITS_OF_ANY_REGION = 8
_SPARE_NODES = 200_000
"""Beyond a few visits of each region, this many nodes are evaluated in all: nested calls multiply without end."""


@attrs.define
class Plan:
    """Shared by the nodes that have the same op, attributes and result types."""

    rule: Rule
    declared: Sequence[Fact]
    callees: Sequence[Region]
    touches_variable: bool
    results: dict[tuple[Fact, ...], tuple[Fact, ...]] = attrs.Factory(dict)
    """What the rule gave, by its inputs."""


class Engine:
    """One inference over a module.

    Without `follows_flow` it knows just what TensorFlow's loader does, which follows plain calls but no control flow,
    and believes no declaration inside a function. Without `trusts_declarations` it knows just what holds however the
    graph describes itself.
    """

    def __init__(
        self,
        module: Module,
        fed: Mapping[Operation, Mapping[int, Dims]],
        *,
        follows_flow: bool = True,
        trusts_declarations: bool = True,
    ) -> None:
        self.fed = fed
        self.follows_flow = follows_flow
        self.trusts_declarations = trusts_declarations
        self.producer = module.graph.versions.producer if module.graph else GRAPH_DEF_VERSION
        self.plans: dict[tuple[str, int, int], Plan] = {}
        self.misnumbered = module.origin.whole_output_inputs
        """The nodes of which one input stands for a whole list, so that the others are not in their places."""
        self.variables = Reshaping()
        self.facts: Facts = {}
        """What holds in every visit."""
        self.roots: list[Visit] = []
        """Of the graph, and of the functions whose callers cannot be followed."""
        self.met_trouble = False
        self._module = module
        self._calls = CallGraph(module)
        self._schedules: dict[Region, Schedule] = {}
        self._captured: dict[Region, list[Value]] = {}
        self._handed_over: set[str] = set()
        """Functions that something calls in a way that is not followed, such as a dataset."""
        self._visits: dict[Request, Visit] = {}
        self._visit_counts: Counter[Region] = Counter()
        self._spare_nodes = _SPARE_NODES

    def run(self) -> Engine:
        self._visit_all()
        while self.follows_flow and self.variables.learnt_more():
            self.facts, self.roots, self._visits, self._visit_counts = {}, [], {}, Counter()
            self._visit_all()
        return self

    def plan(self, op: Operation) -> Plan:
        callees = () if op.regions else callees_of(op, self._calls)
        if self._calls.functions and not callees:
            self._handed_over.update(functions_named_in(op.attributes))
        plan = Plan(rule_for(op.op_type), declared_results(op), callees, op.op_type in WATCHED_OPS)
        self.plans[op.op_type, id(op.attributes), id(op.result_types)] = plan
        return plan

    def schedule(self, region: Region) -> Schedule:
        if region not in self._schedules:
            self._schedules[region] = Schedule(region)
        return self._schedules[region]

    def captured(self, region: Region) -> Sequence[Value]:
        """The outer values that a nested region uses."""
        if type(region) is not Region:
            return ()
        for inner in () if region in self._captured else reversed(region.regions()):
            own = {*inner.arguments, *inner.operations}
            used = [value for op in (*inner, *filter(None, [inner.terminator])) for value in op.inputs]
            used += [value for op in inner for nested in op.regions for value in self._captured[nested]]
            self._captured[inner] = [value for value in dict.fromkeys(used) if value.op not in own]
        return self._captured[region]

    def _visit_all(self) -> None:
        if self._module.graph:
            self.roots.append(self._visit(Request(self._module.graph, ())))
        if not self.follows_flow:
            return
        functions = self._module.functions
        for function in functions:
            self._handed_over.update(functions_named_in(function.attributes))
            if function.is_generic:
                self._handed_over.update(callee.name for callee in self._calls.callees(function))
        for body in reversed(self._calls.reachable(functions)):  # Callers first.
            if body not in self._visit_counts:
                self._visit_from_outside(body)
        done: set[str] = set()
        while names := sorted(self._handed_over - done):
            done.update(names)
            for name in names:
                self._visit_from_outside(self._calls.functions.get(name))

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
                self._handed_over.add(getattr(region, "name", ""))
                answer = Visit(region, None)  # A recursive call, of which nothing is known.
            elif answer is None:
                owner = region if isinstance(region, Function) else stack[-1][1].function if stack else None
                visit = Visit(region, owner)
                stack.append((request, visit, Propagation(self, request, visit).steps()))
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
