"""What all the visits of one inference share: its settings, and what is worked out once for a node or a region."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence

import attrs

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.analysis.shapes.control_flow import callees_of
from irdump.analysis.shapes.declarations import declared_arguments, declared_results
from irdump.analysis.shapes.demands.checks import Demand
from irdump.analysis.shapes.facts import Dims, Fact
from irdump.analysis.shapes.reshaped_variables import WATCHED_OPS, ReshapedVariables
from irdump.analysis.shapes.rules.node import Rule
from irdump.analysis.shapes.rules.table import rule_for
from irdump.analysis.shapes.schedule import Schedule
from irdump.ir import Module, Operation, Region, Value
from irdump.tfg.colocation import COLOCATION
from irdump.tfg.registry import GRAPH_DEF_VERSION

_NAMING_ATTRIBUTES = COLOCATION, "shared_name", "debug_name"
"""No rule reads these. In a training graph they are all that tells most sets of attributes apart."""


@attrs.define
class Plan:
    """How to evaluate a node. Nodes share it if they have the same op and result types, and alike attributes."""

    rule: Rule
    demands: Sequence[Demand]
    declared: Sequence[Fact]
    callees: Sequence[Region]
    touches_variable: bool
    results: dict[tuple[Fact, ...], tuple[Fact, ...]] = attrs.Factory(dict)
    """The results that the rule gave for each tuple of inputs."""


class Context:
    """The settings and caches of one inference.

    Without `follows_flow`, inference knows only what TensorFlow's loader knows: it follows plain calls but no control
    flow, and ignores the shapes declared inside functions. Without `trusts_declarations`, it ignores them everywhere.
    With `demands_on`, it notes whether any node fails a demand of the loader, which is a fault only where the
    loader sees it.
    """

    def __init__(
        self,
        module: Module,
        fed: Mapping[Operation, Mapping[int, Dims]],
        *,
        follows_flow: bool = True,
        trusts_declarations: bool = True,
        demands_on: Callable[[str], Sequence[Demand]] | None = None,
    ) -> None:
        self.module = module
        self.fed = fed
        self.follows_flow = follows_flow
        self.trusts_declarations = trusts_declarations
        self._demands_on = demands_on
        self.has_unmet_demand = False
        self.producer = module.graph.versions.producer if module.graph else GRAPH_DEF_VERSION
        self.calls = CallGraph(module)
        self.plans: dict[tuple[str, int, int], Plan] = {}
        self.whole_list_users = module.origin.whole_output_inputs
        """The nodes with an input that stands for a whole list, which shifts the positions of their other inputs."""
        self.variables = ReshapedVariables()
        self.escaped: set[str] = set()
        """The functions with a caller that inference cannot follow, such as a dataset. They may get any arguments."""
        self._distinct_plans: dict[Hashable, Plan] = {}
        self.schedule = functools.cache(Schedule)
        self.declared_arguments = functools.cache(declared_arguments)
        self._captured: dict[Region, list[Value]] = {}

    def plan(self, op: Operation) -> Plan:
        """For a node that is not in `plans` yet. One that differs from another only in names gets the other's."""
        relevant = {**op.attributes}
        for name in _NAMING_ATTRIBUTES:
            relevant.pop(name, None)
        # Import gives equal attributes one object, and identities are quicker to hash than values.
        key = (op.op_type, id(op.result_types), *relevant, *map(id, relevant.values()))
        plan = self._distinct_plans.get(key)
        if plan is None:
            plan = self._distinct_plans[key] = self._new_plan(op)
        self.plans[op.op_type, id(op.attributes), id(op.result_types)] = plan
        return plan

    def _new_plan(self, op: Operation) -> Plan:
        callees = () if op.regions else callees_of(op, self.calls)
        if self.calls.functions and not callees:
            self.escaped.update(functions_named_in(op.attributes))
        demands = self._demands_on(op.op_type) if self._demands_on and op.op_type not in self.calls.functions else ()
        return Plan(rule_for(op.op_type), demands, declared_results(op), callees, op.op_type in WATCHED_OPS)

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
