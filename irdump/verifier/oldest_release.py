"""The oldest release of TensorFlow on which a model does what it does on the newest."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Sequence

import attrs

from irdump.ir import Attribute, Diagnostic, FuncRef, Graph, Module, Operation, Shape, Tensor, Versions
from irdump.ir.attributes import attribute_key
from irdump.ir.diagnostics import node_fault
from irdump.ir.module import Origin
from irdump.tfg.kernels import XLA_MODULE, has_kernel, takes_xla_module
from irdump.tfg.releases import RELEASES, release_named
from irdump.verifier.attributes import check_attributes
from irdump.verifier.later_inputs import refused_inputs
from irdump.verifier.later_objects import later_objects, object_faults
from irdump.verifier.runtime import check_runtime
from irdump.verifier.subject import Subject
from irdump.verifier.versions import check_versions

_OF_A_RELEASE = frozenset({"unknown-op", "version", "no-kernel", "xla-module"})
"""These count even if the newest release has them, since an earlier one may not."""
_PER_NODE = frozenset({"shared_name", "debug_name", "container", "_class", "_output_shapes"})


@attrs.frozen
class OldestRelease:
    name: str | None
    """None if no one release has all that the model needs."""
    obstacles: Sequence[Diagnostic]
    """What the release before it lacks, or if there is no `name` what the newest does."""


def oldest_release(module: Module) -> OldestRelease:
    """Faults that the model has on every release, and ops that none has, are left aside."""
    whole = Subject(module)
    samples, objects = list(_samples(whole)), later_objects(module)
    versions = module.graph.versions if module.graph else Versions()

    def faults_on(release: str) -> dict[Hashable, Diagnostic]:
        sources = attrs.evolve(module.op_sources, release=release)
        origin = Origin(text_fields=module.origin.text_fields)
        subject = Subject(Module(Graph(operations=samples, versions=versions), op_sources=sources, origin=origin))
        faults = [*check_runtime(subject), *check_versions(subject), *check_attributes(subject)]
        faults += _kernel_faults(subject, {fault.operation for fault in faults if fault.is_error})
        faults += [*_input_faults(whole, release), *object_faults(objects, release)]
        return {(one.code, one.severity, one.operation or one.message, one.attribute): one for one in faults}

    on_newest = faults_on(RELEASES[-1])
    everywhere = {key for key, fault in on_newest.items() if fault.code not in _OF_A_RELEASE}
    obstacles: list[Diagnostic] = []
    for release in RELEASES:
        found = [fault for key, fault in faults_on(release).items() if key not in everywhere]
        if not found:
            return OldestRelease(release, obstacles)
        obstacles = list({_kind_of(fault): fault for fault in found}.values())
    return OldestRelease(None, obstacles)


def _kind_of(fault: Diagnostic) -> Hashable:
    return fault.code, fault.operation.op_type if fault.operation else fault.message, fault.attribute


def _kernel_faults(subject: Subject, at_fault: Container[Operation | None]) -> Iterator[Diagnostic]:
    release = subject.release
    for op in (op for body in subject.bodies for op in body.operations if op not in at_fault):
        if not has_kernel(release, op.op_type, op.attributes):
            yield node_fault("no-kernel", op, None, f"has dtypes for which {release} has no {op.op_type} kernel")
        elif op.op_type == XLA_MODULE and not takes_xla_module(release, op.attributes):
            yield node_fault("xla-module", op, None, f"is an {XLA_MODULE} of a version that {release} cannot run")


def _input_faults(subject: Subject, release: str) -> Iterator[Diagnostic]:
    for op, _, later in refused_inputs(subject, release):
        if later.refused_by != "CPU kernel":
            yield node_fault("version", op, None, later.cause(op, release))


def _is_any_value(key: str, value: Attribute) -> bool:
    """Whether a release that takes one value of the attribute takes them all."""
    return key in _PER_NODE or isinstance(value, Tensor | Shape | FuncRef)


def _samples(subject: Subject) -> Iterator[Operation]:
    """One node for each group that every release treats alike. It has no inputs, and only the file's attributes."""
    known = {op_type for name in RELEASES for op_type in release_named(name).ops.names}
    seen: set[Hashable] = set()
    for op, *_ in (alike for body in subject.bodies for (op_type, _), alike in body.kinds.items() if op_type in known):
        defaulted = subject.module.origin.defaulted_attributes.get(op.op_type, ())
        written = {key: value for key, value in op.attributes.items() if key not in defaulted}
        telling = [key if _is_any_value(key, value) else (key, attribute_key(value)) for key, value in written.items()]
        if (op.op_type, *telling) not in seen:
            seen.add((op.op_type, *telling))
            yield Operation(op.op_type, name=op.name, attributes=written)
