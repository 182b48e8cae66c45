"""The module under verification, indexed once for all the rules."""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING

from irdump.ir import Diagnostic, Function, Graph, Module, Operation, Region
from irdump.ir.diagnostics import did_you_mean
from irdump.ir.operations import operations_in
from irdump.tfg.op_lists import NEWEST
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import OpSignature

if TYPE_CHECKING:
    from irdump.analysis.shapes import Shapes
    from irdump.model.checkpoint.bundle import Checkpoint
    from irdump.tfg.releases import Release

_MOST_SUGGESTIONS = 10
"""Each takes a look at every name, so a module with thousands of misspellings gets only the first few."""


class BodyIndex:
    """The graph or a function, with its operations grouped for the rules."""

    def __init__(self, region: Graph | Function) -> None:
        self.region = region
        self.function = region if isinstance(region, Function) else None
        self.regions = region.regions()
        self.operations = operations_in(self.regions)
        """With nested ones and terminators."""
        self.op_types = {op.op_type for op in self.operations}
        self._out_of_order: dict[Region, list[Operation]] = {}

    @functools.cached_property
    def kinds(self) -> dict[tuple[str, int], list[Operation]]:
        """The operations that share an op type and one attribute mapping. Most rules need look at just the first."""
        kinds = defaultdict(list)
        for op in self.operations:
            kinds[op.op_type, id(op.attributes)].append(op)
        return kinds

    def kinds_of(self, op_types: Iterable[str]) -> list[list[Operation]]:
        """Costs next to nothing if the body has none of these ops."""
        present = self.op_types.intersection(op_types)
        return [alike for (op_type, _), alike in self.kinds.items() if op_type in present] if present else []

    def of_types(self, op_types: Iterable[str]) -> Iterator[Operation]:
        return itertools.chain.from_iterable(self.kinds_of(op_types))

    def out_of_order(self, region: Region) -> list[Operation]:
        """The operations of a region that use anything but a result of an earlier one. Most graphs have none."""
        if region not in self._out_of_order:
            self._out_of_order[region] = _out_of_order(region)
        return self._out_of_order[region]


def _out_of_order(region: Region) -> list[Operation]:
    earlier, found = set(region.arguments), []
    for op in operations_in([region]):
        for source, port in op.inputs:
            if source not in earlier or port >= len(source.result_types):
                found.append(op)
                break
        else:
            if op.controls and not earlier.issuperset(op.controls):
                found.append(op)
        earlier.add(op)
    return found


class Subject:
    """What every rule is handed."""

    def __init__(
        self,
        module: Module,
        *,
        internal: bool = False,
        infers_shapes: bool = True,
        checkpoints: dict[str, Checkpoint] | None = None,
    ) -> None:
        self.module = module
        self._checkpoints = {} if checkpoints is None else checkpoints
        self._infers_shapes = infers_shapes
        self.internal = internal
        """Whether to allow what is normal between two of TensorFlow's passes."""
        self.registry = Registry.of(module)
        self.functions = module.functions_by_name()
        self.bodies = [BodyIndex(region) for region in module.bodies()]
        self.op_types: set[str] = set().union(*[body.op_types for body in self.bodies])
        """Of all the bodies. A rule looks here first, so that thousands of functions cost it nothing."""
        self.blamed: dict[Operation, list[Diagnostic]] = {}
        """The errors found so far, which later rules must not repeat or follow downstream."""
        self.skipped: list[str] = []
        """What a rule could not check, each in a few words."""
        self._suggestions: dict[tuple[str, Hashable], str] = {}

    @property
    def release(self) -> Release:
        """The one that the module was loaded for, else the newest."""
        from irdump.tfg.releases import release_named  # A dump does not pay for it.

        return release_named(self.module.op_sources.release or NEWEST)

    @functools.cached_property
    def shapes(self) -> Shapes:
        """All are unknown if the user wants none inferred."""
        from irdump.analysis.shapes import Shapes, infer_shapes

        return infer_shapes(self.module) if self._infers_shapes else Shapes({})

    @functools.cached_property
    def unused_functions(self) -> set[Graph | Function]:
        """TensorFlow looks into a GraphDef's function only when it is called, but loads all those of a SavedModel.

        That is the loader for objects, which 1.15 does not use unless it is asked to.
        """
        from irdump.analysis.calls import CallGraph

        module = self.module
        loads_all = module.model and module.op_sources.release != "1.15"
        if loads_all or not (module.op_sources.builtin and module.graph and module.graph.operations):
            return set()
        return set(module.bodies()).difference(CallGraph(module).reachable([module.graph]))

    def open_checkpoint(self) -> Checkpoint:
        """Raises CheckpointError."""
        from irdump.model.checkpoint.bundle import Checkpoint

        prefix = self.module.origin.checkpoint
        if prefix not in self._checkpoints:
            self._checkpoints[prefix] = Checkpoint(prefix)
        return self._checkpoints[prefix]

    def suggest(self, name: str, among: Hashable, candidates: Iterable[str]) -> str:
        """A "did you mean" or "". `among` identifies the candidates, which are read only if need be."""
        if (name, among) not in self._suggestions and len(self._suggestions) < _MOST_SUGGESTIONS:
            self._suggestions[name, among] = did_you_mean(name, candidates)
        return self._suggestions.get((name, among), "")

    def blame(self, faults: Iterable[Diagnostic]) -> None:
        for fault in faults:
            if fault.is_error and fault.operation:
                self.blamed.setdefault(fault.operation, []).append(fault)

    def known_kinds(
        self, body: BodyIndex, where: Callable[[OpSignature], bool] = bool
    ) -> Iterator[tuple[OpSignature, list[Operation]]]:
        """The body's kinds of node whose op has a signature, for which `where` holds."""
        known = {op_type: one for op_type in body.op_types if (one := self.registry.find(op_type)) and where(one)}
        for (op_type, _), alike in body.kinds.items() if known else ():
            if signature := known.get(op_type):
                yield signature, alike
