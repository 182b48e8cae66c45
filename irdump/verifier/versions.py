"""The runtime may consume the graph, and the graph's version still has the ops that it uses."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.errors import quote
from irdump.ir import Diagnostic, Versions
from irdump.ir.diagnostics import node_fault
from irdump.tfg.registry import GRAPH_DEF_VERSION
from irdump.verifier.subject import Subject


def check_versions(subject: Subject) -> Iterator[Diagnostic]:
    graph = subject.module.graph
    versions = graph.versions if graph else Versions(GRAPH_DEF_VERSION)
    consumer = subject.release.graph_def_version
    whose = f"the ops of {subject.release}" if subject.module.op_sources.release else "the built-in ops"
    ours = (f"{whose} are those of consumer version {consumer}",)
    if versions.producer < 0:
        cause = f"the graph's producer version is {versions.producer}, and the oldest is 0"
        yield Diagnostic("version", cause, help="export the graph again")
    if versions.min_consumer > consumer:
        cause = f"the graph's min_consumer demands version {versions.min_consumer} or later"
        yield Diagnostic("version", cause, notes=ours, help="load it with a newer TensorFlow")
    if consumer in versions.bad_consumers:
        cause = f"the graph's bad_consumers rule out version {consumer}"
        yield Diagnostic("version", cause, notes=ours, help="load it with another TensorFlow")
    for body in subject.bodies:
        for signature, alike in subject.known_kinds(body, lambda one: 0 < one.removed_in <= versions.producer):
            cause = f"uses the op {quote(signature.name)}, which was removed in version {signature.removed_in}"
            notes = (f"the graph's producer version is {versions.producer}",)
            for op in alike:
                yield node_fault("removed-op", op, body.function, cause, notes=notes, help=signature.removal_note)
