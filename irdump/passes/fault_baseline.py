"""Tells whether an edit broke a module, which may have had faults before."""

from __future__ import annotations

import functools
import logging
from collections import Counter

from irdump.analysis.references import dangling
from irdump.errors import VerificationError, counted, quote
from irdump.ir import Diagnostic, Module
from irdump.ir.model import Reference
from irdump.passes.interface import Pass, is_built_in
from irdump.verifier.checks import verify

_verify = functools.partial(verify, internal=True, shapes=False)
_FAULTS_OF_MANY_NODES = ("cycle", "frame")


class FaultBaseline:
    """Tells the faults that an edit adds from those that a module had. That module must not change."""

    def __init__(self, module: Module) -> None:
        self.module = module

    @functools.cached_property
    def _faults(self) -> list[Diagnostic]:
        """Found only once a result has faults, which spares a sound graph one verification."""
        return _verify(self.module)

    @functools.cached_property
    def known_losses(self) -> set[Reference]:
        """What the module lacked of its model's names, and then what has been warned of."""
        return set(_lost_names(self.module))

    def warn_of_lost_names(self, applied: Pass, edited: Module) -> None:
        """No error, since the graph may be right for its fetches, and never be put back into its model."""
        lost = [reference for reference in _lost_names(edited) if reference not in self.known_losses]
        if lost:
            self.known_losses.update(lost)
            count = counted(len({reference.name for reference in lost}), "name")
            cause = f"lost {count} that the model needs, such as {quote(lost[0].name)} for its {lost[0].holder}"
            logging.getLogger("irdump").warning("the pass %s %s", quote(applied.name), cause)

    def check(self, applied: Pass, edited: Module) -> None:
        """Raise VerificationError if the pass has added a fault."""
        added = self.added_in(edited)
        if not added:
            return
        headline = f"the pass {quote(applied.name)} broke the graph"
        if is_built_in(applied) and self._faults:
            # Ours copy, move and uncover a broken graph's faults in more ways than names can follow.
            codes = {fault.code for fault in self._faults}
            added = [fault for fault in added if fault.code not in codes]
            if errors := sum(fault.is_error for fault in self._faults):
                headline = f"the input has {counted(errors, 'error')}, and after the pass {quote(applied.name)} others"
                headline += "; irdump verify shows those to mend first"
        if added:
            raise VerificationError(edited, added, headline)

    def added_in(self, edited: Module) -> list[Diagnostic]:
        """A fault is old if its node had it, under that name or, before it was inlined, under the end of that name.

        A fault also moves to another node, with the same code, when its node goes. And a cycle or a conflict of frames
        may be reported at any of its nodes.
        """
        faults = [fault for fault in _verify(edited) if fault.is_error]
        if not faults:
            return []
        known = {(fault.code, _place(fault)) for fault in self._faults}
        roaming = {code for code, _ in known if code in _FAULTS_OF_MANY_NODES}
        gone, new = set(known), []
        for fault in faults:
            parts = _place(fault).split("/")
            matches = known.intersection((fault.code, "/".join(parts[start:])) for start in range(len(parts)))
            gone -= matches
            if not matches and fault.code not in roaming:
                new.append(fault)
        present = {op.name for body in edited.bodies() for op in body}
        excuses = Counter(code for code, place in gone if place not in present)
        added = []
        for fault in new:
            excuses[fault.code] -= 1
            if excuses[fault.code] < 0:
                added.append(fault)
        return added


def _lost_names(module: Module) -> list[Reference]:
    return [resolved.reference for resolved in dangling(module.model, module)] if module.model else []


def _place(fault: Diagnostic) -> str:
    return (fault.operation and fault.operation.name) or (fault.function.name if fault.function else "")
