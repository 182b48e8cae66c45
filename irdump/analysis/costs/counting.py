"""Adds up costs and weights through calls, branches and loops.

A function is counted for each call, with the shapes and the weights that the call gives it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from irdump.analysis.costs.batch import BatchOfOne
from irdump.analysis.costs.cost import FREE, Cost, total, unknown
from irdump.analysis.costs.multiply_adds import is_counted, is_opaque, multiply_adds
from irdump.analysis.costs.trip_counts import for_trips, known_integer, while_trips
from irdump.analysis.costs.v1_control_flow import under_v1_control_flow
from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.facts import SCALAR, UNKNOWN, Dims
from irdump.analysis.shapes.rules.node import Node
from irdump.analysis.shapes.visitor import Visitor
from irdump.analysis.shapes.visits import Facts, Request, Visit, fact_of
from irdump.analysis.traversal import reachable
from irdump.analysis.uses import needed_through_regions
from irdump.analysis.weights import Weight, constant_weight, origin, variable_weight
from irdump.ir import Graph, Module, Operation, Region, Value
from irdump.tfg import dialect
from irdump.tfg.registry import Registry


def serving_signature(module: Module) -> str | None:
    """The name of the default signature, or else of the first. None if there is none."""
    names = module.model.callable_signatures if module.model else {}
    return "serving_default" if "serving_default" in names else next(iter(names), None)


class _Counted(NamedTuple):
    by_node: Mapping[Operation, Cost]
    """Without those that are free."""
    whole: Cost


class Costs:
    """The costs in one module, each worked out when it is first asked for. The module may be broken."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._batch = BatchOfOne(module)
        self._context = Context(module, self._batch.fed)
        self._inference = Visitor(self._context)
        self._is_custom = functools.cache(Registry.of(module).is_custom)
        self._counted: dict[Visit, _Counted] = {}
        self._origins: dict[Value, Value] = {}
        self._held: dict[Region, frozenset[Weight]] = {}

    @property
    def assumes_batch_of_one(self) -> bool:
        """Whether an input of a body that was asked for has an unknown batch size."""
        return self._batch.is_assumed

    def of(self, body: Region) -> Invocation:
        """The graph, or a function that is run by itself. `Invocation.callees` leads to those that it calls."""
        self._batch.feed(body, self._context.producer)
        return Invocation(self, self._inference.visit(Request(body, (UNKNOWN,) * len(body.arguments))), {})

    def of_outputs(self, graph: Graph, outputs: Iterable[Operation], fed: Set[Operation] = frozenset()) -> Cost:
        """Of one run of a graph. Only the nodes that the outputs need are looked at."""
        needed = needed_through_regions(outputs, fed)
        run = self.of(Graph(operations=[op for op in graph if op in needed]))
        return total(run.cost(op) for op in run.region if op not in fed)

    def _regions_run_by(self, op: Operation) -> Sequence[Region | None]:
        """With None for one that cannot be followed. What a dataset runs is no part of the model."""
        convention = self._context.calls.convention(op)
        if not convention or convention.kind == "dataset":
            return ()
        return op.regions or [one if one and not one.is_generic else None for one in self._context.calls.named_by(op)]

    def _callees(self, visit: Visit, op: Operation) -> list[Visit]:
        regions, convention = self._regions_run_by(op), self._context.calls.convention(op)
        if not convention or None in regions:
            return []
        # A loop's results are what holds for its variables in every iteration.
        passed = op.results if convention.is_loop else op.inputs[convention.passed(len(op.inputs))]
        arguments = (SCALAR,) * (convention.kind == "for") + tuple([fact_of(visit.facts, value) for value in passed])
        return [
            self._inference.visit(
                Request(region, arguments, tuple([fact_of(visit.facts, one) for one in self._context.captured(region)]))
            )
            for region in filter(None, regions)
        ]

    def _count(self, root: Visit) -> _Counted:
        """Callees first. A recursive call is left uncounted."""
        pending: list[tuple[Visit, dict[Operation, list[Visit]] | None]] = [(root, None)]
        active: set[Region] = set()
        while root not in self._counted:
            visit, calls = pending.pop()
            if calls is not None:
                self._counted[visit] = self._count_nodes(visit, calls)
                active.remove(visit.region)
            elif visit not in self._counted and visit.region not in active:
                calls = {op: self._callees(visit, op) for op in visit.region if self._regions_run_by(op)}
                active.add(visit.region)
                pending += [(visit, calls), *((callee, None) for callees in calls.values() for callee in callees)]
        return self._counted[root]

    def _count_nodes(self, visit: Visit, calls: Mapping[Operation, list[Visit]]) -> _Counted:
        costs: dict[Operation, Cost] = {}
        for op in visit.region:
            if op in calls:
                costs[op] = self._call_cost(visit.facts, op, calls[op])
            elif is_counted(op.op_type):
                count = self._multiply_adds(visit.facts, op)
                costs[op] = unknown("unknown shapes") if count is None else Cost(count)
            elif is_opaque(op.op_type) or self._is_custom(op.op_type):
                costs[op] = unknown("unknown ops")
        if costs and any(op.op_type in dialect.SWITCH_OPS for op in visit.region):
            costs = under_v1_control_flow(visit.region, visit.facts, costs)
        if costs and (terminator := visit.region.terminator):
            needed = needed_through_regions([terminator])
            costs = {op: cost for op, cost in costs.items() if op in needed}
        return _Counted(costs, total(costs.values()))

    def _multiply_adds(self, facts: Facts, op: Operation) -> int | None:
        node = Node(op, tuple([fact_of(facts, value) for value in op.inputs]), self._context.producer)
        return multiply_adds(node, fact_of(facts, Value(op)).shape)

    def _call_cost(self, facts: Facts, op: Operation, callees: list[Visit]) -> Cost:
        convention = self._context.calls.convention(op)
        if not callees or not convention:
            return unknown("unknown ops")
        recursion = unknown("loops of unknown length")
        costs = [self._counted[callee].whole if callee in self._counted else recursion for callee in callees]
        if convention.kind == "for":
            return costs[0].times(for_trips(op, facts))
        if convention.kind == "while" and len(callees) == 2:
            test, body = callees
            trips = while_trips(op, facts, (test.region, test.facts), (body.region, body.facts))
            return total([costs[0].times(None if trips is None else trips + 1), costs[1].times(trips)])
        if convention.kind != "branch" or len(set(costs)) == 1:
            return costs[0]
        index = known_integer(facts, op.inputs[0]) if op.inputs else None
        if index is None:
            return Cost(min(cost.multiply_adds for cost in costs), total(costs).gaps | {"branches"})
        if "then_branch" in convention.attributes:
            return costs[0 if index else -1]
        return costs[index if 0 <= index < len(costs) else -1]

    @functools.cached_property
    def _weight_of(self) -> Callable[[Operation], Weight | None]:
        """A graph that has variables has their initial values among its constants, so those are no weights."""
        has_variables = any(variable_weight(op) for body in self._module.bodies() for op in body.walk())
        return variable_weight if has_variables else constant_weight

    def _weights_inside(self, root: Region) -> frozenset[Weight]:
        """Those that it and its callees get from elsewhere than their arguments."""
        if root not in self._held:
            regions = reachable(
                [root], lambda region: [one for op in region for one in self._regions_run_by(op) if one]
            )
            users = (op for region in regions for op in (*region, region.terminator) if op)
            found = (self._weight_of(origin(value, self._origins).op) for op in users for value in op.inputs)
            self._held[root] = frozenset(filter(None, found))
        return self._held[root]


class Invocation:
    """A graph, or a function or region as one node runs it."""

    def __init__(self, costs: Costs, visit: Visit, bound: Mapping[Operation, Weight]) -> None:
        self._costs = costs
        self._visit = visit
        self._bound = bound
        """The arguments that are weights."""
        self.region = visit.region

    def shape(self, value: Value) -> Dims | None:
        """With a batch of one."""
        return fact_of(self._visit.facts, value).shape

    def multiply_adds(self, op: Operation) -> int | None:
        """Of the node itself, run once: 0 for most ops, and None where the shapes do not tell."""
        return self._costs._multiply_adds(self._visit.facts, op)

    def cost(self, op: Operation) -> Cost:
        """Of the node in one run of this region, with all that it calls. `total` adds these up.

        A node that its function's results do not need is free, as TensorFlow prunes it.
        """
        return self._costs._count(self._visit).by_node.get(op, FREE)

    @property
    def whole(self) -> Cost:
        """Of all the nodes."""
        return self._costs._count(self._visit).whole

    def weight(self, value: Value) -> Weight | None:
        """The weight that a value is, or is a read of."""
        source = origin(value, self._costs._origins).op
        return self._bound.get(source) or self._costs._weight_of(source)

    def weights(self, op: Operation) -> set[Weight]:
        """Those that the node is given, and those inside what it calls. `parameter_count` adds them up."""
        found = set(filter(None, map(self.weight, op.inputs)))
        for region in filter(None, self._costs._regions_run_by(op)):
            found |= self._costs._weights_inside(region)
            found.update(filter(None, map(self.weight, self._costs._context.captured(region))))
        return found

    def callees(self, op: Operation) -> list[Invocation]:
        """What a call, a branch or a loop runs, in the order of its regions. Nothing if it cannot be followed."""
        visits, convention = self._costs._callees(self._visit, op), self._costs._context.calls.convention(op)
        if not convention:
            return []
        passed = [self.weight(value) for value in op.inputs[convention.passed(len(op.inputs))]]
        found = []
        for visit in visits:
            arguments = visit.region.arguments[1:] if convention.kind == "for" else visit.region.arguments
            bound = {argument: weight for argument, weight in zip(arguments, passed, strict=False) if weight}
            found.append(Invocation(self._costs, visit, {**self._bound, **bound} if op.regions else bound))
        return found
