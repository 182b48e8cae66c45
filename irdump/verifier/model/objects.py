"""`tf.saved_model.load` can rebuild a model from its object graph. Serving and a session read none of it."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.errors import counted, quote
from irdump.ir import Diagnostic
from irdump.ir.model import Model, ObjectGraph, SavedObject
from irdump.protos.messages import model_class
from irdump.tfg.dialect import STATIC_TABLE_OPS
from irdump.verifier.model.loaders import ONLY_PYTHON_FAILS
from irdump.verifier.subject import Subject

_LIST = "trackable_list_wrapper"


def check_object_graph(subject: Subject, model: Model, graph: ObjectGraph) -> Iterator[Diagnostic]:
    causes = [
        cause for position, saved in enumerate(graph.objects) for cause in _object_faults(model, graph, position, saved)
    ]
    causes += _function_faults(subject, graph)
    if not graph.objects:
        causes.append("has no objects")
    elif model.callable_signatures and "signatures" not in graph.objects[0].children:
        causes.append("gives its root no child 'signatures', so Python has no signature to call")
    for cause in dict.fromkeys(causes):
        message = f"the model's object graph {cause}"
        yield Diagnostic("model-reference", message, notes=(ONLY_PYTHON_FAILS,), help="export the model again")
    if any(saved.has_slots for saved in graph.objects):
        message = "the model holds a Keras 2 optimiser, which tf.saved_model.load cannot rebuild with Keras 3"
        advice = "install tf_keras and set TF_USE_LEGACY_KERAS=1, or save the model with include_optimizer=False"
        yield Diagnostic("optimizer-slots", message, severity="note", help=advice)


def _object_faults(model: Model, graph: ObjectGraph, position: int, saved: SavedObject) -> Iterator[str]:
    positions = range(len(graph.objects))
    proto = model_class("SavedObject").FromString(saved.stored)
    if not (saved.kind or proto.registered_name):
        yield f"does not say what kind of thing object {position} is"
    for name, child in saved.children.items():
        if child not in positions:
            yield f"gives object {position} a child {quote(name)} that is no object"
        elif proto.user_object.identifier == _LIST and not name.isdecimal():
            yield f"gives object {position}, which is a list, a child {quote(name)} whose name is no index"
    needed = [dependency.node_id for dependency in proto.dependencies]
    for entry in proto.saveable_objects:
        needed += entry.value.save_function, entry.value.restore_function
    if not all(other in positions for other in needed):
        yield f"has object {position} depend on something that is no object"
    if saved.asset is not None and saved.asset not in range(len(model.asset_files)):
        yield f"names asset {saved.asset}, but the model lists {counted(len(model.asset_files), 'asset')}"


def _function_faults(subject: Subject, graph: ObjectGraph) -> Iterator[str]:
    captures = dict(zip(graph.described_functions, graph.captures, strict=True))
    served = _signature_functions(graph)
    for saved in graph.objects:
        for name in saved.functions:
            if saved.kind == "bare_concrete_function" and name in subject.functions and name not in captures:
                yield f"has no description of the function {quote(name)}"
            for position in captures.get(name, ()):
                if position not in range(len(graph.objects)):
                    yield f"has the function {quote(name)} capture something that is no object"
                elif graph.objects[position].kind == "resource":
                    yield from _resource_faults(subject, graph, position, is_served=name in served)


def _resource_faults(subject: Subject, graph: ObjectGraph, position: int, *, is_served: bool) -> Iterator[str]:
    """The loader finds the functions that make and fill a resource by these names."""
    children = graph.objects[position].children
    if "_create_resource" not in children:
        yield f"gives object {position}, which is a resource, no child '_create_resource'"
    elif is_served and "_initialize" not in children:
        creators = [subject.functions.get(name) for name in _functions_of(graph, children["_create_resource"])]
        if any(op.op_type in STATIC_TABLE_OPS for creator in creators for op in creator or ()):
            yield f"gives object {position}, which is a table, no child '_initialize' to fill it"


def _functions_of(graph: ObjectGraph, position: int) -> tuple[str, ...]:
    return graph.objects[position].functions if position in range(len(graph.objects)) else ()


def _signature_functions(graph: ObjectGraph) -> set[str]:
    holder = graph.objects[0].children.get("signatures") if graph.objects else None
    if holder is None or holder not in range(len(graph.objects)):
        return set()
    return {name for child in graph.objects[holder].children.values() for name in _functions_of(graph, child)}
