"""What the rules share: the device that is asked for, each kind of node's kernels, and the severity of a finding."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from typing import Any

import attrs

from irdump.codes import Code
from irdump.ir import Attribute, Diagnostic, Function, Operation, Placeholder
from irdump.ir.diagnostics import Severity, node_fault
from irdump.tfg.kernels import DEVICES, LABEL, Device, devices_for, kernels_on
from irdump.tfg.signatures import OpSignature
from irdump.tfg.xla_limits import XLA_LIMITS
from irdump.verifier.attributes import as_exported
from irdump.verifier.devices.entries import reach_of
from irdump.verifier.devices.walk import TPU_CLUSTER, XLA_CLUSTER, Certainty
from irdump.verifier.subject import Subject

_ALWAYS_RELEVANT = LABEL, "data_format", XLA_CLUSTER, TPU_CLUSTER


@attrs.define(eq=False)
class Kind:
    """The nodes of one op that agree in every attribute which decides their kernel."""

    signature: OpSignature
    attributes: dict[str, Attribute]
    """Just those attributes, with their defaults."""
    devices: frozenset[Device]
    """Those that have a kernel for it."""
    groups: list[tuple[list[Operation], Function | None]] = attrs.Factory(list)

    @property
    def op_type(self) -> str:
        return self.signature.name

    @property
    def is_in_cluster(self) -> bool:
        """Whether its nodes are taken out of the graph before it is placed, to be compiled."""
        return XLA_CLUSTER in self.attributes or TPU_CLUSTER in self.attributes


class Target:
    """One check of a well-formed module against a device, or against any if `device` is None."""

    def __init__(
        self, subject: Subject, device: Device | None, fetches: Sequence[str], at_fault: Container[Operation | None]
    ) -> None:
        self.subject = subject
        self.release = subject.release
        self.device = device
        self.reach = reach_of(subject, fetches, compiles=device == "xla")
        self._at_fault = at_fault
        self.needs: dict[str, dict[str, list[tuple[Operation, Function | None]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        """With no device named: by what the model needs, and by the reason, the nodes that need it."""

    @functools.cached_property
    def kinds(self) -> list[Kind]:
        """Of the release's own ops, but for nodes whose types are not known yet."""
        relevant = functools.cache(self._relevant_attributes)
        kinds: dict[Hashable, Kind | None] = {}
        for body in self.subject.bodies:
            for (op_type, _), alike in body.kinds.items():
                if names := relevant(op_type):
                    key = op_type, *map(alike[0].attributes.get, names)
                    if key not in kinds:
                        kinds[key] = self._kind(alike[0], names)
                    if kind := kinds[key]:
                        kind.groups.append((alike, body.function))
        return list(filter(None, kinds.values()))

    def _relevant_attributes(self, op_type: str) -> list[str]:
        if op_type not in self.release.ops.names:
            return []
        kernels = [kernel for device in DEVICES for kernel in kernels_on(self.release, op_type, device)]
        limited = [limit.attribute for limit in XLA_LIMITS.get(op_type, ())]
        return sorted({*_ALWAYS_RELEVANT, *limited, *(name for kernel in kernels for name in kernel.constraints)})

    def _kind(self, op: Operation, names: list[str]) -> Kind | None:
        signature = self.release.ops.find(op.op_type)
        assert signature, "it is the release's own"
        attributes = signature.with_defaults(as_exported(signature, op.attributes))
        attributes = {name: attributes[name] for name in names if name in attributes}
        if any(isinstance(value, Placeholder) for value in attributes.values()):
            return None
        return Kind(signature, attributes, devices_for(self.release, op.op_type, attributes))

    def nodes(self, kind: Kind) -> Iterator[tuple[Operation, Function | None]]:
        """But for those that another rule has found an error in."""
        return ((op, function) for alike, function in kind.groups for op in alike if op not in self._at_fault)

    def need(self, what: str, reason: str, op: Operation, function: Function | None, certainty: Certainty) -> None:
        if certainty > Certainty.UNSERVED:
            self.needs[what][reason].append((op, function))

    def fault(
        self,
        code: Code,
        op: Operation,
        function: Function | None,
        cause: str,
        certainty: Certainty,
        *,
        may_run: bool = False,
        notes: Iterable[str] = (),
        **details: Any,
    ) -> Iterator[Diagnostic]:
        """None if the node is never reached. `may_run` says that it fails on some such machines only."""
        if not certainty:
            return
        severity: Severity = "warning" if may_run or certainty == Certainty.UNSERVED else "error"
        if not self.device and certainty < Certainty.LOWERED_BRANCH:
            severity = "note"
        if certainty == Certainty.UNSERVED:
            notes = *notes, "no signature or output needs this node, so it matters only if Python code runs it"
        elif certainty == Certainty.SOME_RUNS:
            notes = *notes, "only a run that calls this function fails"
        yield node_fault(code, op, function, cause, severity=severity, notes=tuple(notes), **details)
