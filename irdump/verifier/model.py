"""Each node, tensor and function that a model names is in its graph, and its collections can be read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from irdump.analysis.references import Resolved, dangling
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.ir.model import ASSETS_COLLECTION, INIT_COLLECTIONS, Holder, Model, Unreadable
from irdump.tfg.names import parse_input
from irdump.verifier.subject import Subject

_KEEP_IT = "keep it when you rewrite the graph"


def check_model(subject: Subject) -> Iterator[Diagnostic]:
    model = subject.module.model
    if model is None or subject.module.graph is None or subject.internal:
        return
    by_holder: dict[Holder, dict[str, Resolved]] = defaultdict(dict)
    for resolved in dangling(model, subject.module):
        if resolved.reference.holder.kind == "signature":
            yield _signature_fault(subject, resolved)
        else:
            by_holder[resolved.reference.holder].setdefault(resolved.reference.name, resolved)
    for holder, lost in by_holder.items():
        yield _reference_fault(subject, holder, list(lost.values()))
    yield from _unreadable_items(model)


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


def _signature_fault(subject: Subject, resolved: Resolved) -> Diagnostic:
    name, _, holder, role, _ = resolved.reference
    message = f"the model's {holder} takes {quote(role)} from {quote(name)}, {_why(resolved)}"
    return Diagnostic("model-signature", message, *_place(resolved), help=_advice(subject, resolved))


def _reference_fault(subject: Subject, holder: Holder, lost: list[Resolved]) -> Diagnostic:
    """One for each holder, since a control flow context alone may have lost hundreds."""
    first, *others = lost
    notes = []
    if others:
        notes.append(f"it has lost {counted(len(others), 'more name')}, such as {quote(others[0].reference.name)}")
    message = f"the model's {holder} names {quote(first.reference.name)}, {_why(first)}"
    notes.append(_who_fails(holder))
    return Diagnostic("model-reference", message, *_place(first), notes=tuple(notes), help=_advice(subject, first))


def _who_fails(holder: Holder) -> str:
    if holder.kind == "object graph":
        return "tf.saved_model.load fails on this; Serving's loader does not read the object graph"
    if holder.kind == "collection" and holder.key not in (*INIT_COLLECTIONS, ASSETS_COLLECTION):
        return "Python's loaders fail on this; Serving's loader does not read that collection"
    return "TensorFlow fails on this when it loads the model"


def _unreadable_items(model: Model) -> Iterator[Diagnostic]:
    for key, collection in model.collections.items():
        if item := next((item for item in collection.items if isinstance(item, Unreadable)), None):
            holder = Holder("collection", key)
            message = f"the model's {holder} holds an item that is no {item.message}"
            yield Diagnostic("model-reference", message, notes=(_who_fails(holder),), help="export the model again")
