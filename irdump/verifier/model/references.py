"""Each node, tensor and function that a model names is in its graph, and its collections can be read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from irdump.analysis.references import Resolved, dangling
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.ir.model import ASSETS_COLLECTION, INIT_COLLECTIONS, INIT_SIGNATURE, Holder, Model, ObjectGraph, Unreadable
from irdump.tfg.names import parse_input
from irdump.verifier.model.loaders import ONLY_PYTHON_FAILS, ONLY_SERVING_FAILS
from irdump.verifier.subject import Subject

_KEEP_IT = "keep it when you rewrite the graph"


def check_references(subject: Subject, model: Model) -> Iterator[Diagnostic]:
    by_holder: dict[Holder, dict[str, Resolved]] = defaultdict(dict)
    for resolved in dangling(model, subject.module):
        if resolved.reference.holder.kind == "signature":
            yield _signature_fault(subject, model, resolved)
        else:
            by_holder[resolved.reference.holder].setdefault(resolved.reference.name, resolved)
    for holder, lost in by_holder.items():
        yield _reference_fault(subject, model, holder, list(lost.values()))
    yield from _collection_faults(model)
    if model.object_graph:
        yield from _object_faults(model, model.object_graph)


def _why(resolved: Resolved) -> str:
    """Worded to follow the name."""
    reference, target, _ = resolved
    if not isinstance(target, Operation):
        return f"but no {'function' if reference.is_function else 'node'} has that name"
    if reference.use == "constant":
        return f"which must be a Const, and is {quote(target.op_type)}"
    return f"which has {counted(len(target.result_types), 'result')}"


def _advice(subject: Subject, resolved: Resolved) -> str:
    reference, target, body = resolved
    if reference.is_function:
        return subject.suggest(reference.name, "functions", subject.functions) or _KEEP_IT
    names = (op.name for op in body or ())
    return ("" if target else subject.suggest(parse_input(reference.name).node, body, names)) or _KEEP_IT


def _place(resolved: Resolved) -> tuple[Operation | None, Function | None]:
    _, target, body = resolved
    return target if isinstance(target, Operation) else None, body if isinstance(body, Function) else None


def _signature_fault(subject: Subject, model: Model, resolved: Resolved) -> Diagnostic:
    name, _, holder, role, _ = resolved.reference
    message = f"the model's {holder} takes {quote(role)} from {quote(name)}, {_why(resolved)}"
    return Diagnostic(
        "model-signature", message, *_place(resolved), notes=_who_fails(model, holder), help=_advice(subject, resolved)
    )


def _reference_fault(subject: Subject, model: Model, holder: Holder, lost: list[Resolved]) -> Diagnostic:
    """One for each holder, since a control flow context alone may have lost hundreds."""
    first, *others = lost
    notes = []
    if others:
        notes.append(f"it has lost {counted(len(others), 'more name')}, such as {quote(others[0].reference.name)}")
    message = f"the model's {holder} names {quote(first.reference.name)}, {_why(first)}"
    notes += _who_fails(model, holder)
    return Diagnostic("model-reference", message, *_place(first), notes=tuple(notes), help=_advice(subject, first))


def _who_fails(model: Model, holder: Holder) -> tuple[str, ...]:
    """Nothing if both loaders do. Python loads a model that has objects from those, and else as a session does."""
    if holder.kind == "object graph":
        return (ONLY_PYTHON_FAILS,)
    if holder.kind == "collection" and holder.key not in (*INIT_COLLECTIONS, ASSETS_COLLECTION):
        return (
            "a Python session's loader fails on this; Serving does not" if model.object_graph else ONLY_PYTHON_FAILS,
        )
    return (ONLY_SERVING_FAILS,) if model.object_graph else ()


def _collection_faults(model: Model) -> Iterator[Diagnostic]:
    def fault(key: str, cause: str, advice: str) -> Diagnostic:
        holder = Holder("collection", key)
        return Diagnostic(
            "model-reference", f"the model's {holder} {cause}", notes=_who_fails(model, holder), help=advice
        )

    for key, collection in model.collections.items():
        if item := next((item for item in collection.items if isinstance(item, Unreadable)), None):
            yield fault(key, f"holds an item that is no {item.message}", "export the model again")
    key = next((key for key in INIT_COLLECTIONS if key in model.collections), "")
    if key and INIT_SIGNATURE not in model.signatures and len(model.items(key)) != 1:
        yield fault(key, f"must hold one init op, and holds {len(model.items(key))}", "join them with tf.group")


def _object_faults(model: Model, graph: ObjectGraph) -> Iterator[Diagnostic]:
    objects = range(len(graph.objects))
    called = {name for saved in graph.objects for name in saved.functions}
    causes = []
    for position, saved in enumerate(graph.objects):
        lost = [name for name, child in saved.children.items() if child not in objects]
        causes += [f"gives object {position} a child {quote(name)} that is no object" for name in lost]
        if saved.asset is not None and saved.asset not in range(len(model.asset_files)):
            causes.append(f"names asset {saved.asset}, but the model lists {counted(len(model.asset_files), 'asset')}")
    for name, captured in zip(graph.described_functions, graph.captures, strict=True):
        if name in called and not all(map(objects.__contains__, captured)):
            causes.append(f"has the function {quote(name)} capture something that is no object")
    for cause in causes:
        message = f"the model's object graph {cause}"
        yield Diagnostic("model-reference", message, notes=(ONLY_PYTHON_FAILS,), help="export the model again")
    if any(saved.has_slots for saved in graph.objects):
        message = "the model holds a Keras 2 optimiser, which tf.saved_model.load cannot rebuild with Keras 3"
        advice = "install tf_keras and set TF_USE_LEGACY_KERAS=1, or save the model with include_optimizer=False"
        yield Diagnostic("optimizer-slots", message, severity="note", help=advice)
