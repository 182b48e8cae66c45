"""Which nodes TensorFlow places, runs and compiles, and how sure that is.

A session places the whole graph, with the branches and loop bodies that it lowers into it. It runs what an entry point
needs.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from irdump.analysis.calls import CallGraph
from irdump.ir import Function, Operation, Value
from irdump.tfg import dialect
from irdump.verifier.devices.walk import TPU_CLUSTER, XLA_CLUSTER, Certainty, Context, Mode, Walk, is_lowered
from irdump.verifier.subject import Subject


class Entry(NamedTuple):
    """One run of a model."""

    roots: Sequence[Operation | Value | Function]
    fed: Sequence[Value] = ()
    is_compiled: bool = False


class Reach:
    """Answers for one module. Nothing is walked until a question needs it."""

    def __init__(self, subject: Subject, entries: Iterable[Entry], *, runs_whole_graph: bool) -> None:
        self._subject = subject
        self._entries = entries
        self._runs_whole_graph = runs_whole_graph

    def placed(self, op: Operation, function: Function | None) -> Certainty:
        """How sure it is that the placer looks for the node's device, and insists on the one that it asks for."""
        if function is None or function in self._lowered_into_graph:
            return Certainty.ALWAYS
        return self._certainty(op, "placed")

    def softly_placed(self, op: Operation) -> Certainty:
        return self._certainty(op, "softly placed")

    def run(self, op: Operation, function: Function | None) -> Certainty:
        """How sure it is that the node is given a kernel outside XLA."""
        if function is None and self._runs_whole_graph:
            return Certainty.ALWAYS
        return self._certainty(op, "placed", "softly placed", "inherited")

    def compiled(self, op: Operation) -> Certainty:
        return self._certainty(op, "compiled")

    def compiling_walk(self, op: Operation) -> Walk:
        """The one that found a node to be compiled."""
        return self._served if op in self._served.reached["compiled"] else self._unserved

    def _certainty(self, op: Operation, *modes: Mode) -> Certainty:
        served = max(self._served.reached[mode].get(op, Certainty.NEVER) for mode in modes)
        return served or max(self._unserved.reached[mode].get(op, Certainty.NEVER) for mode in modes)

    @functools.cached_property
    def _served(self) -> Walk:
        walk = Walk(self._subject)
        for entry in self._entries:
            walk.start(entry.roots, Context("compiled" if entry.is_compiled else "placed", Certainty.ALWAYS), entry.fed)
        return walk

    @functools.cached_property
    def _unserved(self) -> Walk:
        walk = Walk(self._subject)
        roots = [*(self._subject.module.graph or ()), *object_functions(self._subject)]
        walk.start(roots, Context("placed", Certainty.UNSERVED))
        return walk

    @functools.cached_property
    def _lowered_into_graph(self) -> set[Function | None]:
        calls = CallGraph(self._subject.module)
        bodies = {body.function: body for body in self._subject.bodies}
        found: set[Function | None] = {None} if None in bodies else set()
        pending = list(found)
        for function in pending:
            for op in bodies[function].of_types(dialect.FUNCTIONAL_OPS):
                if is_lowered(op) and op.attributes.keys().isdisjoint((XLA_CLUSTER, TPU_CLUSTER)):
                    pending += (new := set(calls.named_by(op)) - found)
                    found |= new
        return found


def object_functions(subject: Subject) -> Iterator[Function]:
    """Those that Python can call on a loaded model."""
    model = subject.module.model
    for one in model.object_graph.objects if model and model.object_graph else ():
        yield from (subject.functions[name] for name in one.functions if name in subject.functions)
