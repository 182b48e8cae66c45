"""Each node, tensor and function that a model names is in its graph, and its collections can be read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from irdump.analysis.references import Resolved, dangling
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Operation
from irdump.ir.model import ASSETS_COLLECTION, INIT_COLLECTIONS, INIT_SIGNATURE, Holder, Model, Unreadable
from irdump.tfg.names import parse_input
from irdump.verifier.model.loaders import ONLY_PYTHON_FAILS, ONLY_SERVING_FAILS
from irdump.verifier.subject import Subject

_ONLY_A_SESSION_FAILS = "a Python session's loader fails on this; Serving does not"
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
    if subject.module.origin.kind != "MetaGraphDef":  # Serving does not load one.
        yield from _init_signature_faults(model)
        yield from (fault for fault, _ in repeated_assets(model))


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
    """A note, unless both loaders fail. `tf.saved_model.load` uses the object graph if there is one, else the rest."""
    if holder.kind == "object graph":
        return (ONLY_PYTHON_FAILS,)
    if holder.kind == "collection" and holder.key not in (*INIT_COLLECTIONS, ASSETS_COLLECTION):
        return (_ONLY_A_SESSION_FAILS if model.object_graph else ONLY_PYTHON_FAILS,)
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


def _init_signature_faults(model: Model) -> Iterator[Diagnostic]:
    """Serving's loader looks the init op up by its key."""
    if INIT_SIGNATURE in model.signatures and INIT_SIGNATURE not in model.signatures[INIT_SIGNATURE].outputs:
        holder = Holder("signature", INIT_SIGNATURE)
        message = f"the model's {holder} has no output of the same name"
        advice = "make the init op that output, or remove the signature"
        yield Diagnostic("model-reference", message, notes=_who_fails(model, holder), help=advice)


def repeated_assets(model: Model) -> Iterator[tuple[Diagnostic, set[str]]]:
    """Serving's loader feeds all the assets to each of its runs. Each fault comes with the files of its tensor."""
    files: dict[str, list[str]] = defaultdict(list)
    for asset in model.assets if model.init_op or model.saver else ():
        files[asset.tensor].append(asset.filename)
    for tensor, names in files.items():
        if len(names) > 1:
            message = f"the model lists {len(names)} assets whose paths go to the one tensor {quote(tensor)}"
            advice = "add each asset's tensor to the collection of assets just once"
            yield Diagnostic("model-reference", message, notes=(ONLY_SERVING_FAILS,), help=advice), set(names)
