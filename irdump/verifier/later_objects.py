"""The release's `tf.saved_model.load` can make each of a model's objects again, and each function's Python signature.

It decodes them all as it loads, whether or not they are called. Serving and a session read none of them.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from irdump.ir import Diagnostic, Module
from irdump.ir.diagnostics import Severity
from irdump.protos.messages import Message, model_class
from irdump.tfg.dialect import CASE_OPS
from irdump.tfg.releases import RELEASES, releases_before
from irdump.verifier.subject import Subject


class LaterObject(NamedTuple):
    """Something in an object graph that not every release can load."""

    description: str
    lacking: Container[str]
    """The releases that cannot."""


_BY_FIELD = {
    "captured_tensor": LaterObject("a tensor that a custom gradient captures", releases_before("2.6")),
    "tensor_value": LaterObject("a tensor's value in a function's signature", releases_before("2.13")),
    "numpy_value": LaterObject("a NumPy array in a function's signature", releases_before("2.14")),
}
_BY_SPEC = {
    "VARIABLE_SPEC": LaterObject("a variable as a function's argument", releases_before("2.1")),
    "ROW_PARTITION_SPEC": LaterObject("a RowPartition in a function's signature", releases_before("2.3")),
    "REGISTERED_TYPE_SPEC": LaterObject("a registered type in a function's signature", releases_before("2.6")),
    "EXTENSION_TYPE_SPEC": LaterObject("an ExtensionType in a function's signature", releases_before("2.6")),
}
_LONG_VARIABLE_SPEC = _BY_SPEC["VARIABLE_SPEC"]._replace(lacking=(*releases_before("2.5"), "2.9", "2.10"))
"""One that was saved with four fields, where these releases take three at most."""
_UNTYPED_SAVE = LaterObject("the save function of a mutable table or the like", ("2.11", "2.12"))
"""These call it with a Python string, which only an input signature turns into a tensor."""
_CASE = LaterObject("a Case in a function", releases_before("2.3"))
"""These rename each function as they load it, but not in a list of branches."""
_SERIALIZER = ".TENSORS"
"""The key of a save function that takes no argument."""
_LEAVES = frozenset({"children", "dependencies", "variable", "tensor_spec_value", "tensor_shape_value", *_BY_FIELD})
"""The bulk of an object graph, which holds nothing more of interest."""


def check_objects(subject: Subject) -> Iterator[Diagnostic]:
    """A warning if the model has a signature, through which the other loaders can run it."""
    module = subject.module
    if module.model and (release := module.op_sources.release):
        severity: Severity = "warning" if module.model.callable_signatures else "error"
        yield from object_faults(later_objects(module), release, severity)


def later_objects(module: Module) -> list[LaterObject]:
    """Each kind once."""
    graph = module.model.object_graph if module.model else None
    if graph is None:
        return []
    objects = [model_class("SavedObject").FromString(saved.stored) for saved in graph.objects]
    pending = [*objects, model_class("SavedObjectGraph").FromString(graph.stored)]
    found = [_UNTYPED_SAVE if _has_untyped_save(objects) else None]
    found += [_CASE for function in module.functions for op in function if op.op_type in CASE_OPS]
    while pending:
        for field, value in pending.pop().ListFields():
            if field.message_type:
                found.append(_of_spec(value) if field.name == "type_spec_value" else _BY_FIELD.get(field.name))
                if field.name not in _LEAVES:
                    pending += [value] if hasattr(value, "ListFields") else value
    return list(dict.fromkeys(filter(None, found)))


def _has_untyped_save(objects: Sequence[Message]) -> bool:
    entries = [entry for one in objects for entry in one.saveable_objects]
    savers = {entry.value.save_function for entry in entries if entry.key != _SERIALIZER}
    specs = [one.bare_concrete_function.function_spec for position, one in enumerate(objects) if position in savers]
    return any(spec.input_signature.HasField("none_value") for spec in specs)


def _of_spec(spec: Message) -> LaterObject | None:
    known = spec.DESCRIPTOR.fields_by_name["type_spec_class"].enum_type.values_by_number.get(spec.type_spec_class)
    if known and known.name == "VARIABLE_SPEC" and len(spec.type_state.tuple_value.values) > 3:
        return _LONG_VARIABLE_SPEC
    return _BY_SPEC.get(known.name) if known else None


def object_faults(objects: Iterable[LaterObject], release: str, severity: Severity = "error") -> Iterator[Diagnostic]:
    loader = "tf.saved_model.load_v2" if release == "1.15" else "tf.saved_model.load"
    for description, lacking in objects:
        if release in lacking:
            able = next(name for name in RELEASES[RELEASES.index(release) :] if name not in lacking)
            yield Diagnostic(
                "version",
                f"the model holds {description}, which {loader} cannot read in TensorFlow {release}",
                severity=severity,
                notes=("Serving and a session do not read it",),
                help=f"load the model with TensorFlow {able}, or export it without that function",
            )
