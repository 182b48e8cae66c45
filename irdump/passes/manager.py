"""Runs passes one after another on a copy of a module, and verifies what each leaves."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable

import attrs

from irdump.errors import InputError, quote
from irdump.ir import Module
from irdump.passes.catalogue import find_pass, named_pass
from irdump.passes.fault_baseline import FaultBaseline
from irdump.passes.interface import Endpoints, Pass, RefusalError, Transform, is_built_in
from irdump.passes.protection import checked_endpoints
from irdump.passes.python_signatures import follow_removals
from irdump.passes.unsharing import unshared_attributes
from irdump.passes.whole_models import mend_or_refuse
from irdump.tfg.outlining import without_regions
from irdump.verifier.well_formed import require_well_formed


@attrs.frozen
class Stage:
    """One run of one pass."""

    name: str
    changed: bool
    seconds: float
    """In the pass itself, with no verification or printing."""


@attrs.frozen
class PassResult:
    """A new module, and how it came about."""

    module: Module
    stages: tuple[Stage, ...]

    @property
    def changed(self) -> bool:
        return any(stage.changed for stage in self.stages)


class Observer:
    """Watches a manager at work. The module that it is shown changes later, so it must copy what it keeps."""

    def before_pass(self, name: str, module: Module) -> None:
        """Does nothing, unless it is overridden."""

    def after_pass(self, stage: Stage, module: Module) -> None:
        """Called before verification, so that it sees a broken result too."""


class PassManager:
    """A pipeline. Each pass is the name of a built-in one, a function, or a `Pass`."""

    def __init__(self, passes: Iterable[str | Pass | Transform], *, observers: Iterable[Observer] = ()) -> None:
        self._passes = [_as_pass(each) for each in (passes.split(",") if isinstance(passes, str) else passes)]
        self._observers = list(observers)

    def run(self, module: Module, endpoints: Endpoints | None = None) -> PassResult:
        """Leaves `module` as it is.

        Raises RefusalError if a pass cannot handle the graph, and VerificationError if the module is not well-formed
        or a pass adds a fault to it.
        """
        endpoints = endpoints or Endpoints()
        require_well_formed(module)
        current = without_regions(module)
        faults = FaultBaseline(current)
        current = current.copy()
        stages = []
        try:
            endpoints = checked_endpoints(current, endpoints)
            for each in self._passes:
                stages.append(self._run_one(each, current, endpoints, faults))
                # A pass from elsewhere is not trusted to know whether it changed anything.
                if stages[-1].changed or not is_built_in(each):
                    faults.check(each, current)
                    faults.warn_of_lost_names(each, current)
        except InputError as error:
            error.file = error.file or module.origin.file
            raise
        return PassResult(current, tuple(stages))

    def _run_one(self, each: Pass, module: Module, endpoints: Endpoints, faults: FaultBaseline) -> Stage:
        for observer in self._observers:
            observer.before_pass(each.name, module)
        earlier = module.model
        if earlier and not is_built_in(each):  # It may change the model's mappings in place.
            earlier = earlier.copy()
        start = time.perf_counter()
        try:
            with contextlib.nullcontext() if is_built_in(each) else unshared_attributes(module):
                changed = each.transform(module, endpoints)
            if earlier and each.name != "rename":  # Under a key, that pass may leave another signature.
                follow_removals(module, earlier)
            if earlier and earlier.is_kept_whole:
                mend_or_refuse(module, earlier, faults.known_losses)
        except RefusalError as refusal:
            refusal.cause = f"{each.name}: {refusal.cause}"
            raise
        except Exception as error:
            error.add_note(f"in the pass {quote(each.name)}")
            raise
        stage = Stage(each.name, changed is None or bool(changed), time.perf_counter() - start)
        for observer in self._observers:
            observer.after_pass(stage, module)
        return stage


def _as_pass(given: str | Pass | Transform) -> Pass:
    if isinstance(given, str):
        return find_pass(given)
    return given if isinstance(given, Pass) else named_pass(given)
