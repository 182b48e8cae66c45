"""Audits the nodes of one module, and of the graphs that are embedded in its constants."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import attrs

from irdump.errors import InputError, quote
from irdump.file_marks import ANY_SHARD
from irdump.graphdef.importer import import_graph
from irdump.ir import Function, Graph, Module, Operation
from irdump.ir.attributes import string_to_bytes
from irdump.summary.audit.entry_points import EntryPoints, Phase
from irdump.summary.audit.findings import COMPUTED, MOST_TRIGGERS, Finding, Source
from irdump.summary.audit.flow import Flow
from irdump.summary.audit.gaps import module_gaps, node_gaps
from irdump.summary.audit.own_files import leaves_assets
from irdump.summary.audit.reach import Reach
from irdump.tfg import dialect, host_effects
from irdump.tfg.harmless_ops import HARMLESS_OPS, TEST_OPS
from irdump.tfg.host_effects import HOST_EFFECTS, HostEffect, Kind
from irdump.tfg.registry import builtin_signature

MOST_EMBEDDINGS = 4
"""How deep graphs in constants are followed."""

_MESSAGES: dict[Kind, str] = {
    "read": "reads a file",
    "write": "writes a file",
    "list": "lists files",
    "network": "uses the network",
    "python": "calls Python",
    "process": "ends the process or changes its setup",
    "unaudited": "runs code or takes state that cannot be audited",
    "unknown-op": "is an unknown op, which may do anything",
}
_SAVER_OPS: dict[Phase, frozenset[str]] = {
    "restore": host_effects.CHECKPOINT_READERS,
    "save": host_effects.CHECKPOINT_WRITERS,
    "spare saver": host_effects.CHECKPOINT_READERS | host_effects.CHECKPOINT_WRITERS,
}
_is_saver_suffix = re.compile(rf"(_temp(_[0-9a-f]+)?/part|\.part)?({re.escape(ANY_SHARD)})?").fullmatch
"""What TensorFlow's savers append to a prefix, for the shards that they then merge."""


def audit_module(module: Module, depth: int = 0) -> list[Finding]:
    """`depth` is the number of graphs that it is embedded in."""
    return list(_Audit(module, depth).findings())


class _Audit:
    def __init__(self, module: Module, depth: int) -> None:
        self._module = module
        self._depth = depth
        self._functions = module.functions_by_name()
        self._entry_points = EntryPoints(module)
        self._reach = Reach(module, self._entry_points.found)
        self._flow = Flow(module, self._entry_points, self._reach)
        self._embedded: dict[str, Operation | None] = {}
        """Each graph so far, with the first node that runs it if it has findings."""

    def findings(self) -> Iterator[Finding]:
        yield from module_gaps(self._module, self._entry_points.missing)
        for body in self._module.bodies():
            yield from (self._at(body, op, "unaudited", cause) for op, cause in node_gaps(body, self._functions))
            yield from self._remote_devices(body)
            for op in body.walk():
                if op.op_type == host_effects.GRAPH_RUNNER:
                    yield from self._embedded_graphs(body, op)
                elif op.op_type in HOST_EFFECTS:
                    yield from filter(None, (self._effect(body, op, effect) for effect in HOST_EFFECTS[op.op_type]))
                elif not self._is_known(op):
                    yield self._at(body, op, "unknown-op", _MESSAGES["unknown-op"])

    def _is_known(self, op: Operation) -> bool:
        name = op.op_type
        is_structure = name in dialect.WITHOUT_CONTROL_RESULT or (name in dialect.REGION_OPS and bool(op.regions))
        return name in HARMLESS_OPS or name in TEST_OPS or name in self._functions or is_structure

    def _at(self, body: Graph | Function, op: Operation, kind: Kind, message: str) -> Finding:
        triggers = self._reach.triggers_of(op)
        function = body.name if isinstance(body, Function) else None
        runs = tuple(triggers[:MOST_TRIGGERS])
        finding = Finding(kind, message, op.name, op.op_type, function, op.line, triggers=runs)
        return attrs.evolve(finding, has_more_triggers=len(triggers) > MOST_TRIGGERS)

    def _effect(self, body: Graph | Function, op: Operation, effect: HostEffect) -> Finding | None:
        finding = self._at(body, op, effect.kind, _MESSAGES[effect.kind])
        if effect.target is None:
            return finding
        targets = [
            (phase, source)
            for phase in self._reach.phases_of(op)
            for source in self._targets(phase, op, effect.target)
            if not _is_idle(effect, source)
        ]
        is_expected = all(_is_expected(phase, op, effect, source) for phase, source in targets)
        sources = tuple(sorted({source for _, source in targets}))
        return attrs.evolve(finding, targets=sources, is_expected=is_expected) if targets else None

    def _targets(self, phase: Phase, op: Operation, target: int | str) -> Sequence[Source]:
        if isinstance(target, int):
            return [source.folded() for source in self._flow.sources(phase, op, target)]
        signature = builtin_signature(op.op_type)
        value = (signature.with_defaults(op.attributes) if signature else op.attributes).get(target)
        values = value if isinstance(value, tuple) else [value]
        return [Source("constant", one) if isinstance(one, str) else COMPUTED for one in values]

    def _remote_devices(self, body: Graph | Function) -> Iterator[Finding]:
        """One node stands for all of the body that are on its device."""
        first_nodes = {op.device: op for op in reversed(body.walk()) if op.device}
        for device, op in reversed(first_nodes.items()):
            if not re.fullmatch(host_effects.LOCAL_DEVICE, device, re.DOTALL):
                finding = self._at(body, op, "network", "is the first node here on a device of another job")
                yield attrs.evolve(finding, targets=(Source("constant", device),))

    def _embedded_graphs(self, body: Graph | Function, op: Operation) -> Iterator[Finding]:
        sources = [source for phase in self._reach.phases_of(op) for source in self._flow.sources(phase, op, 0)]
        for source in dict.fromkeys(sources):
            if source.kind != "constant" or source.suffix:
                yield self._at(body, op, "unaudited", "runs a graph that is not a constant")
            elif self._depth == MOST_EMBEDDINGS:
                yield self._at(body, op, "unaudited", f"runs a graph that is embedded over {MOST_EMBEDDINGS} deep")
            elif source.name not in self._embedded:
                found = self._embedded_graph(body, op, string_to_bytes(source.name))
                self._embedded[source.name] = op if found else None
                yield from found
            elif first := self._embedded[source.name]:
                yield self._at(body, op, "unaudited", f"runs the same graph as {quote(first.name)}")

    def _embedded_graph(self, body: Graph | Function, op: Operation, data: bytes) -> list[Finding]:
        runner = self._at(body, op, "unaudited", "runs a constant that cannot be read as a graph")
        try:
            module = import_graph(data)
        except InputError:
            return [runner]
        # No loader feeds that graph, so nothing in it is expected.
        return [
            attrs.evolve(
                finding,
                triggers=runner.triggers,
                has_more_triggers=runner.has_more_triggers,
                is_expected=False,
                embedded_in=(op.name, *finding.embedded_in),
            )
            for finding in audit_module(module, self._depth + 1)
        ]


def _is_idle(effect: HostEffect, source: Source) -> bool:
    if effect.unless is None or source.kind != "constant":
        return False
    return bool(re.fullmatch(effect.unless, source.name, re.DOTALL))


def _is_expected(phase: Phase, op: Operation, effect: HostEffect, source: Source) -> bool:
    if source.kind == "asset":
        return effect.kind == "read" and not source.suffix and not leaves_assets(source.name)
    is_saver = source.kind == "checkpoint" and op.op_type in _SAVER_OPS.get(phase, ())
    return is_saver and bool(_is_saver_suffix(source.suffix))
