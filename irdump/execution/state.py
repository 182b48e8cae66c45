"""A graph that can grow, and the pipeline that prepares a part of it for one way of running it."""

from __future__ import annotations

import functools
import os
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from irdump.dump.hook import Folder, dump_graph_to_file
from irdump.dump.sink import logger
from irdump.errors import UsageError
from irdump.execution.grappler import grappler
from irdump.graphdef.importer import import_graph
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.passes.catalogue import CLEAN_UPS, PASSES, PREPARATIONS, named_pass
from irdump.passes.extension import extended
from irdump.passes.interface import Endpoints, Pass
from irdump.passes.manager import Observer, PassManager, Stage
from irdump.passes.protection import checked_endpoints
from irdump.passes.rewrites.place.constraints import Devices
from irdump.passes.rewrites.place.driver import place
from irdump.verifier.well_formed import require_well_formed

ALL_PASSES: Mapping[str, Pass] = {**PASSES, "grappler": named_pass(grappler)}


class StageDumper(Observer):
    """Sends the input of the first pass, and the result of each, through the dump hook."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._has_begun = False

    def before_pass(self, name: str, module: Module) -> None:
        if not self._has_begun:
            self._has_begun = True
            dump_graph_to_file(f"before_{name}", module, dirname=self._folder)

    def after_pass(self, stage: Stage, module: Module) -> None:
        dump_graph_to_file(f"after_{stage.name}", module, dirname=self._folder)


@attrs.frozen
class OptimizedGraph:
    """What `create_optimized_graph` gives."""

    module: Module
    functionalization_seconds: float
    optimization_seconds: float
    is_optimized: bool
    """False if the optimiser failed, and `module` is the graph that it was given."""


class GraphExecutionState:
    """Holds a graph, given as a Module or as anything that `import_graph` takes. Any thread may call any method.

    Stages are dumped to `dump_dir`, or else to TF_DUMP_GRAPH_PREFIX if that is set. With `devices`, the graph is placed
    on them, here and in each `extend`; RefusalError says why if it cannot be.
    """

    def __init__(
        self,
        graph: Any,
        *,
        optimize_functions: bool = True,
        build_xla_launch: bool = False,
        use_grappler: bool = False,
        dump_dir: Folder = None,
        devices: str | Iterable[str] | None = None,
        soft_placement: bool = False,
        place_functions: bool = False,
    ) -> None:
        # A module is never edited once it is stored, so the lock only keeps `_current` and `_placed` a pair.
        self._original = self._current = _own_module(graph)
        require_well_formed(self._original)
        if devices is None and (soft_placement or place_functions):
            raise UsageError("soft_placement and place_functions need devices")
        self._devices = None if devices is None else Devices(devices, soft=soft_placement)
        self._place_functions = place_functions
        self._placed = self._place(self._current, None)
        self._lock = threading.Lock()
        self._dump_dir = dump_dir
        preparations = [named_pass(transform).name for transform in PREPARATIONS]
        self._preparations = [name for name in preparations if build_xla_launch or name != "build-xla-launch"]
        self._optimizer = [
            Pass(named_pass(transform).name, functools.partial(transform, functions=False))
            if not optimize_functions
            else named_pass(transform)
            for transform in ((grappler,) if use_grappler else CLEAN_UPS)
        ]
        self._optimizer.append(PASSES["remove-dead-functions"])

    @property
    def original_graph(self) -> Module:
        """A copy of the graph that this was created from."""
        return self._original.copy()

    @property
    def graph(self) -> Module:
        """A copy of the full graph, with its extensions, and placed if there are devices."""
        return self._placed.copy()

    def extend(self, graph: Any) -> None:
        """Add nodes and functions, which may use those that are here. If this raises, nothing is added.

        Raises RefusalError for a clash, and VerificationError if the addition has faults.
        """
        addition = _own_module(graph)
        with self._lock:
            current = extended(self._current, addition)
            self._current, self._placed = current, self._place(current, self._placed)

    def create_optimized_graph(
        self,
        feeds: Iterable[str] = (),
        fetches: Iterable[str] = (),
        targets: Iterable[str] = (),
        *,
        input_shapes: Mapping[str, Dims] | None = None,
        observers: Iterable[Observer] = (),
    ) -> OptimizedGraph:
        """Prune, functionalize and optimise a copy of the graph. With no fetch and no target, nothing is pruned.

        Raises as `PassManager.run` does, except that a failure of the optimiser is only logged.
        """
        with self._lock:
            current, placed = self._current, self._placed
        endpoints = Endpoints(feeds, fetches, targets, input_shapes=input_shapes or {})
        if input_shapes:  # Pruning may drop an input, or the signature whose key names it.
            endpoints = checked_endpoints(current, endpoints)
        observers = list(observers)
        if self._dump_dir or os.environ.get("TF_DUMP_GRAPH_PREFIX"):
            observers.append(StageDumper(self._dump_dir))
        passes = [name for name in self._preparations if endpoints.wanted_nodes or name != "prune"]
        prepared = PassManager(passes, observers=observers).run(current, endpoints)
        functionalization = sum(stage.seconds for stage in prepared.stages if stage.name == "functionalize")
        present = {op.name for op in prepared.module.graph or ()}
        shapes = {name: dims for name, dims in endpoints.input_shapes.items() if name in present}
        endpoints = attrs.evolve(endpoints, input_shapes=shapes)
        start = time.perf_counter()
        try:
            module = PassManager(self._optimizer, observers=observers).run(prepared.module, endpoints).module
        except Exception as error:
            logger.warning("the graph is left unoptimised, because the optimiser failed: %s", error)
            module = prepared.module
        seconds, is_optimized = time.perf_counter() - start, module is not prepared.module
        return OptimizedGraph(self._place(module, placed, observers), functionalization, seconds, is_optimized)

    def _place(self, module: Module, earlier: Module | None, observers: Iterable[Observer] = ()) -> Module:
        """`module` still has the devices that its nodes asked for, so only the stateful ones are bound by `earlier`."""
        if self._devices is None or module.graph is None:
            return module
        transform = functools.partial(place, devices=self._devices, functions=self._place_functions, earlier=earlier)
        return PassManager([Pass("place", transform)], observers=observers).run(module).module


def _own_module(graph: Any) -> Module:
    return graph.copy() if isinstance(graph, Module) else import_graph(graph)
