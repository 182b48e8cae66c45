"""Which nodes may run, in which phase and on which trigger. Where loaders or executors differ, a node does run."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from irdump.analysis.calls import functions_named_in
from irdump.ir import Attributes, Function, Module, Operation
from irdump.summary.audit.entry_points import EntryPoint, Phase
from irdump.summary.audit.findings import MOST_TRIGGERS, Trigger

INTERFACE = "tf.api_implements"
"""TensorFlow's optimiser may call any function that has the same value here in place of another."""
SAVER_FILENAME = "saver_filename"
in_saver_scope = re.compile(r"(^|/)save(_\d+)?/").search

_Vertex: TypeAlias = Operation | Function | str
"""A string is an `INTERFACE`."""


class Reach:
    def __init__(self, module: Module, entry_points: list[EntryPoint]) -> None:
        self._functions = module.functions_by_name()
        self._by_interface: dict[str, list[Function]] = defaultdict(list)
        for function in self._functions.values():
            if isinstance(interface := function.attributes.get(INTERFACE), str):
                self._by_interface[interface].append(function)
        self._named: dict[int, list[str]] = {}
        self.phases: dict[Phase, dict[_Vertex, None]] = defaultdict(dict)
        """What runs in each."""
        for entry in entry_points:
            self._enter(entry.phase, entry.roots)
        fetched = self._enter_the_rest(module)
        self._triggers: dict[_Vertex, list[Trigger]] = defaultdict(list)
        for entry in entry_points:
            self._mark(entry.trigger, entry.roots)
        if not any(entry.trigger.kind in ("signature", "method") for entry in entry_points):
            self._mark(Trigger("fetch"), fetched)

    def phases_of(self, op: Operation) -> list[Phase]:
        """A function that nothing calls is taken for a spare saver's."""
        return [phase for phase, reached in self.phases.items() if op in reached] or ["spare saver"]

    def triggers_of(self, op: Operation) -> list[Trigger]:
        """One more than `MOST_TRIGGERS` at most."""
        return self._triggers.get(op, [])

    def names_in(self, attributes: Attributes) -> list[str]:
        """`functions_named_in`, once for all the nodes that share the mapping."""
        if id(attributes) not in self._named:
            self._named[id(attributes)] = functions_named_in(attributes)
        return self._named[id(attributes)]

    def _enter_the_rest(self, module: Module) -> list[Operation]:
        """A client may fetch any node by its name. Returns those that have no other use and are not a saver's."""
        # With no signature to go by, a client may take what the model calls its saver for its output.
        used = list(self.phases.values()) if self.phases.get("request") else [self.phases.get("init", {})]
        rest = [op for op in module.graph or () if not any(op in reached for reached in used)]
        fetched = [op for op in rest if not _is_of_a_saver(op)]
        self._enter("fetch", fetched)
        self._enter("spare saver", [op for op in rest if not any(op in reached for reached in self.phases.values())])
        return fetched

    def _enter(self, phase: Phase, roots: Iterable[_Vertex]) -> None:
        reached, pending = self.phases[phase], list(roots)
        while pending:
            if (vertex := pending.pop()) not in reached:
                reached[vertex] = None
                pending += self._successors(vertex)

    def _mark(self, trigger: Trigger, roots: Iterable[_Vertex]) -> None:
        pending = list(roots)
        while pending:
            triggers = self._triggers[vertex := pending.pop()]
            if len(triggers) <= MOST_TRIGGERS and trigger not in triggers:
                triggers.append(trigger)
                pending += self._successors(vertex)

    def _successors(self, vertex: _Vertex) -> Iterator[_Vertex]:
        if isinstance(vertex, str):
            yield from self._by_interface[vertex]
            return
        names = self.names_in(vertex.attributes)
        if isinstance(vertex, Function):
            yield from vertex.walk()
            if isinstance(interface := vertex.attributes.get(INTERFACE), str):
                yield interface
        else:
            yield from vertex.sources()
            yield from (op for region in vertex.regions for op in region)
            # Python's loader calls a function even if an op has its name.
            names = [vertex.op_type, *names]
        yield from (self._functions[name] for name in names if name in self._functions)


def _is_of_a_saver(op: Operation) -> bool:
    """By the names that TensorFlow gives, since a graph may have savers that its model does not list."""
    return bool(in_saver_scope(op.name)) or any(value.op.name == SAVER_FILENAME for value in op.inputs[:1])
