"""What a model's loaders and clients feed and run in its graph."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import NamedTuple

from irdump.analysis.uses import depending_on
from irdump.ir import Module, Operation, Value
from irdump.ir.model import Element, Variable
from irdump.tfg.dialect import REF_FLOW_OPS
from irdump.tfg.names import parse_input


class SessionRun(NamedTuple):
    """One call of a session."""

    roots: set[Operation]
    fed: set[Value]


class ModelRuns:
    """Of a module that has a model and a graph. Names that the graph lacks are passed over."""

    def __init__(self, module: Module) -> None:
        assert module.model, "the caller has checked"
        assert module.graph, "a model has one"
        self._model, self._graph = module.model, module.graph
        self._nodes = {op.name: op for op in module.graph}

    def of_loaders(self) -> set[Operation]:
        """The saver, the init op, the assets, and the constants that Python's objects take from the graph."""
        model = self._model
        names = [one.name for one in model.references() if one.holder.kind == "saver" or one.use == "constant"]
        names += [model.init_op, *(asset.tensor for asset in model.assets)]
        if not model.init_op:  # Python then fills the tables of this collection.
            names += [item.name for item in model.items("table_initializer") if isinstance(item, Element)]
        return self._run(names, []).roots

    def of_signatures(self) -> dict[str, SessionRun]:
        return {
            key: self._run((end.tensor for end in one.outputs.values()), (end.tensor for end in one.inputs.values()))
            for key, one in self._model.signatures.items()
        }

    def of_signatures_within(self, feeds: Iterable[str], fetches: Iterable[str]) -> list[SessionRun]:
        """Of those whose inputs are all among the feeds, and whose outputs are all among the fetches."""
        fed, fetched = self._values(feeds), {value.op for value in self._values(fetches)}
        return [run for run in self.of_signatures().values() if run.fed <= fed and run.roots <= fetched]

    def of_variables(self, kept: Container[Operation]) -> set[Operation]:
        """What the collections name of the kept variables, without which Python does not list those.

        If a saver restores them anyway, it leaves out one whose initial value goes through ref control flow, which the
        pipeline would refuse.
        """
        ref_flow = [op for op in self._graph if op.op_type in REF_FLOW_OPS] if self._model.saver else []
        behind_refs = depending_on(ref_flow, self._graph)
        roots: set[Operation] = set()
        for item in (item for collection in self._model.collections.values() for item in collection.items):
            if isinstance(item, Variable) and self._nodes.get(parse_input(item.handle).node) in kept:
                named = self._run([item.initializer, item.initial_value, item.snapshot], []).roots
                roots |= named if behind_refs.isdisjoint(named) else set()
        return roots

    def _run(self, wanted: Iterable[str], feeds: Iterable[str]) -> SessionRun:
        fed = self._values(feeds)
        return SessionRun({value.op for value in self._values(wanted) - fed}, fed)

    def _values(self, names: Iterable[str]) -> set[Value]:
        parsed = map(parse_input, names)
        return {Value(self._nodes[name.node], name.port) for name in parsed if name.node in self._nodes}
