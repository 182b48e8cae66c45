"""Tells whether an edit broke a module, which may have had faults before."""

from __future__ import annotations

import functools
from collections import Counter

from irdump.ir import Diagnostic, Module
from irdump.verifier.checks import verify

_verify = functools.partial(verify, internal=True, shapes=False)
_FAULTS_OF_MANY_NODES = ("cycle", "frame")


class FaultBaseline:
    """Tells the faults that an edit adds from those that a module had. That module must not change."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @functools.cached_property
    def _known(self) -> set[tuple[str, str]]:
        """Found only once a result has faults, which spares a sound graph one verification."""
        return {(fault.code, _place(fault)) for fault in _verify(self._module)}

    def added_in(self, edited: Module) -> list[Diagnostic]:
        """A fault is old if its node had it, under that name or, before it was inlined, under the end of that name.

        A fault also moves, to another node with the same code, when its node goes or it is one of many nodes together.
        """
        faults = [fault for fault in _verify(edited) if fault.is_error]
        if not faults:
            return []
        gone, new = set(self._known), []
        for fault in faults:
            parts = _place(fault).split("/")
            matches = self._known.intersection((fault.code, "/".join(parts[start:])) for start in range(len(parts)))
            gone -= matches
            if not matches:
                new.append(fault)
        present = {op.name for body in edited.bodies() for op in body}
        excuses = Counter(code for code, place in gone if place not in present or code in _FAULTS_OF_MANY_NODES)
        added = []
        for fault in new:
            excuses[fault.code] -= 1
            if excuses[fault.code] < 0:
                added.append(fault)
        return added


def _place(fault: Diagnostic) -> str:
    return (fault.operation and fault.operation.name) or (fault.function.name if fault.function else "")
