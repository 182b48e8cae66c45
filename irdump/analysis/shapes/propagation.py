"""Carries facts through the nodes of one graph, function or region."""

from __future__ import annotations

import functools

from irdump.analysis.shapes.context import Context, Plan
from irdump.analysis.shapes.control_flow import Call, stated_results
from irdump.analysis.shapes.demands.checks import Checked, check_demands
from irdump.analysis.shapes.facts import SCALAR, UNKNOWN, Fact, agrees, join, refine
from irdump.analysis.shapes.loader_view import as_loader_sees, without_elements
from irdump.analysis.shapes.rules.node import MismatchError, Node
from irdump.analysis.shapes.schedule import JOINS
from irdump.analysis.shapes.visits import Mismatch, Misstatement, Request, Resumable, Visit, fact_of
from irdump.ir import Operation, Region
from irdump.tfg.calling import BY_OP_NAME, CONVENTIONS
from irdump.tfg.dialect import NEXT_ITERATION_OPS


class Propagation:
    """Fills in one visit."""

    def __init__(self, context: Context, request: Request, visit: Visit) -> None:
        self._context = context
        self._request = request
        self._visit = visit
        self._facts = visit.facts
        self._schedule = context.schedule(request.region)
        self._trusts = context.trusts_declarations and request.trusts_declarations
        self._follows_loops = context.follows_flow
        self._stale: set[Operation] = set()
        """The nodes that contradict their declared shape, and all downstream. Their declarations are ignored."""
        self._failed: set[Operation] = set()
        """The nodes with a mismatch, and all downstream of them. They are never computed."""

    def run(self) -> Resumable[None]:
        context, facts, stale = self._context, self._facts, self._stale
        self._bind_arguments()
        plans, fed, whole_list_users = context.plans, context.fed, context.whole_list_users
        for op in self._schedule.operations(self._state, self._give_up_on_loops):
            plan = plans.get((op.op_type, id(op.attributes), id(op.result_types))) or context.plan(op)
            known_inputs = []
            for value in op.inputs:  # This is `fact_of`, without a call for each edge.
                try:
                    known_inputs.append(facts[value.op][value.port])
                except LookupError:
                    known_inputs.append(UNKNOWN)
            inputs = tuple(known_inputs)
            if stale:
                self._inherit_faults(op)
            if op in whole_list_users:
                results = (UNKNOWN,) * len(op.result_types)
            elif plan.callees or op.regions:
                results = yield from self._call(op, plan, inputs)
            else:
                if op.op_type in JOINS:
                    results = self._join(op, plan)
                elif (known := plan.results.get(inputs)) is None:
                    results = self._apply_rule(op, plan, inputs)
                else:
                    results = known
                if plan.touches_variable:
                    results = self._watch_variable(op, inputs, results)
                if plan.declared and self._trusts and op not in stale:
                    results = self._with_declared(op, plan, results)
            facts[op] = self._with_fed(op, results) if op in fed else results
        if terminator := self._request.region.terminator:
            self._visit.results = tuple([fact_of(facts, value) for value in terminator.inputs])

    def _state(self, op: Operation) -> object:
        return self._facts.get(op), op in self._stale, op in self._failed

    def _give_up_on_loops(self) -> None:
        self._follows_loops = False

    def _bind_arguments(self) -> None:
        region, given, captured, _ = self._request
        if len(given) != len(region.arguments):
            given = (UNKNOWN,) * len(region.arguments)
        declared = self._context.declared_arguments(region)
        self._trusts = self._trusts and all(map(agrees, given, declared))
        for argument, fact in zip(region.arguments, map(refine, given, declared) if self._trusts else given):  # noqa: B905
            self._facts[argument] = self._with_fed(argument, (fact,))
        for (op, port), fact in zip(self._context.captured(region), captured, strict=False):
            results = list(self._facts.get(op) or [UNKNOWN] * len(op.result_types))
            results[port : port + 1] = [fact]
            self._facts[op] = tuple(results)

    def _inherit_faults(self, op: Operation) -> None:
        sources = [value.op for value in op.inputs]
        if not self._stale.isdisjoint(sources):
            self._stale.add(op)
        self._visit.mismatches.pop(op, None)  # From an earlier round of a v1 loop.
        if op.op_type in JOINS:
            has_failed = bool(sources) and all(source in self._failed for source in sources)
        else:
            has_failed = not self._failed.isdisjoint(sources)
        (self._failed.add if has_failed else self._failed.discard)(op)

    def _apply_rule(self, op: Operation, plan: Plan, inputs: tuple[Fact, ...]) -> tuple[Fact, ...]:
        try:
            results = Node(op, inputs, self._context.producer, self._context.module.op_sources.release).apply(plan.rule)
        except MismatchError as error:
            return self._refuse(op, Mismatch(str(error), error.positions, error.runs))
        node = Checked(op, inputs, self._context.producer)
        if plan.demands and not self._meets_demands(node, plan):
            return (UNKNOWN,) * len(op.result_types)
        if not self._context.follows_flow:
            results = as_loader_sees(op, inputs, results)
        if not node.depends_on_sources:
            plan.results[inputs] = results
        return results

    def _meets_demands(self, node: Checked, plan: Plan) -> bool:
        """False only in the loader's view. In any other, a node that fails one keeps its results."""
        try:
            check_demands(node, plan.demands)
        except MismatchError as error:
            self._context.has_unmet_demand = True
            if not self._context.follows_flow:
                mismatch = Mismatch(str(error), error.positions, runs=True, is_demand=True, attribute=error.attribute)
                self._refuse(node.op, mismatch)
                return False
        return True

    def _refuse(self, op: Operation, mismatch: Mismatch) -> tuple[Fact, ...]:
        self._visit.mismatches[op] = mismatch
        self._stale.add(op)
        if not mismatch.runs:
            self._failed.add(op)
        return (UNKNOWN,) * len(op.result_types)

    def _join(self, op: Operation, plan: Plan) -> tuple[Fact, ...]:
        """Evaluate a Merge or a stack pop. A back edge is left out until its source has been evaluated."""
        values = self._schedule.pushed.get(op, ()) if op.op_type.startswith("Stack") else op.inputs
        if not self._follows_loops and any(
            op in self._schedule.pushed or value.op.op_type in NEXT_ITERATION_OPS for value in values
        ):
            values = ()
        arrived = [value for value in values if value.op in self._facts or value.op.op_type not in NEXT_ITERATION_OPS]
        options = [fact_of(self._facts, value) for value in arrived if value.op not in self._failed] or [UNKNOWN]
        if plan.declared and not all(agrees(option, plan.declared[0]) for option in options) and len(set(options)) > 1:
            self._stale.add(op)
        joined = functools.reduce(join, [*self._facts.get(op, ())[:1], *options])
        if not self._context.follows_flow:
            joined = without_elements(joined)
        return (joined, SCALAR, *[UNKNOWN] * len(op.result_types))[: len(op.result_types)]

    def _call(self, op: Operation, plan: Plan, inputs: tuple[Fact, ...]) -> Resumable[tuple[Fact, ...]]:
        if plan.demands and not self._meets_demands(Checked(op, inputs, self._context.producer), plan):
            return (UNKNOWN,) * len(op.result_types)
        trusts = self._trusts and op not in self._stale
        stated = stated_results(op, plan.declared)
        as_loader = not self._context.follows_flow
        is_direct = CONVENTIONS.get(op.op_type, BY_OP_NAME).is_direct
        if as_loader and (not is_direct or op.attributes.get("_disable_call_shape_inference") is True):
            return tuple(stated) if trusts else (UNKNOWN,) * len(stated)

        def captured(region: Region) -> tuple[Fact, ...]:
            return tuple([fact_of(self._facts, value) for value in self._context.captured(region)])

        call = Call(op, stated, captured, trusts=trusts and not as_loader)
        results = yield from call.results(op.regions or plan.callees, inputs)
        if as_loader:
            results = tuple(map(without_elements, results))
        if call.may_run:
            self._visit.faulty_callees[op] = call.may_run
        else:
            self._visit.faulty_callees.pop(op, None)
        if trusts and as_loader:
            return self._with_declared(op, plan, results) if plan.declared else results
        if trusts and not call.trusts:
            self._with_declared(op, plan, results)
            self._stale.add(op)
        return results

    def _watch_variable(self, op: Operation, inputs: tuple[Fact, ...], results: tuple[Fact, ...]) -> tuple[Fact, ...]:
        reliable = self._context.variables.watch(Node(op, inputs, self._context.producer), results)
        if reliable is not results:
            self._stale.add(op)
        return reliable

    def _with_declared(self, op: Operation, plan: Plan, results: tuple[Fact, ...]) -> tuple[Fact, ...]:
        for port, (fact, declared) in enumerate(zip(results, plan.declared, strict=False)):
            if not agrees(fact, declared):
                self._visit.misstatements.setdefault(op, Misstatement(port, fact, declared))
                self._stale.add(op)
                return results
        return tuple(map(refine, results, plan.declared))

    def _with_fed(self, op: Operation, results: tuple[Fact, ...]) -> tuple[Fact, ...]:
        fed = self._context.fed.get(op, {})
        return tuple([refine(Fact(fed[port]), fact) if port in fed else fact for port, fact in enumerate(results)])
