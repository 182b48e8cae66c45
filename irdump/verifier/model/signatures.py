"""Each run of a model is fed all that it needs, with the right dtypes, and reads only what has been given a value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from irdump.analysis.storage import Storage, storage_of
from irdump.codes import Code
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Operation
from irdump.ir.diagnostics import Severity
from irdump.ir.model import Element, Model, ModelSignature, SignatureTensor
from irdump.ir.types import STRING, dtype_text
from irdump.verifier.model.entry_points import EntryPoint, EntryPoints
from irdump.verifier.model.loaders import ONLY_SERVING_FAILS

_DEFAULT_SIGNATURE = "serving_default"
_EXAMPLE_METHODS = "tensorflow/serving/classify", "tensorflow/serving/regress"


def check_feeds(model: Model, entry_points: EntryPoints) -> Iterator[Diagnostic]:
    notes = (ONLY_SERVING_FAILS,) if model.object_graph else ()
    for key, signature in model.callable_signatures.items():
        yield from _dtype_faults(key, signature.inputs, entry_points, _input_severity(signature, entry_points))
        yield from _dtype_faults(key, signature.outputs, entry_points, "note")  # A request succeeds all the same.
    for entry_point in entry_points.signatures:
        for op in entry_point.unfed:
            message = f"{entry_point.title} needs the placeholder {op.label}, but does not offer it as an input"
            advice = "add it to the signature's inputs, or give it a default with placeholder_with_default"
            yield Diagnostic("model-signature", message, op, notes=notes, help=advice)


def _input_severity(signature: ModelSignature, entry_points: EntryPoints) -> Severity:
    """Serving feeds serialised examples to a classifier or a regressor, whatever dtype its signature states."""
    values = [entry_points.tensor(end.tensor) for end in signature.inputs.values()]
    takes_examples = signature.method in _EXAMPLE_METHODS and all(one and one.dtype is STRING for one in values)
    return "note" if takes_examples else "error"


def _dtype_faults(
    key: str, endpoints: Mapping[str, SignatureTensor], entry_points: EntryPoints, severity: Severity
) -> Iterator[Diagnostic]:
    for role, end in endpoints.items():
        value, stated = entry_points.tensor(end.tensor), end.type.dtype
        if value and "unknown" not in (stated.kind, value.dtype.kind) and stated.base is not value.dtype.base:
            message = f"the signature {quote(key)} says that {quote(role)} is {dtype_text(stated)}"
            message += f", but {quote(end.tensor)} is {dtype_text(value.dtype)}"
            advice = "build the signature from the tensor itself"
            notes = (ONLY_SERVING_FAILS,) if severity == "error" else ()
            yield Diagnostic("model-signature", message, value.op, severity=severity, notes=notes, help=advice)


def check_loader_feeds(model: Model, entry_point: EntryPoint) -> Iterator[Diagnostic]:
    for op in entry_point.unfed:
        message = f"{entry_point.title} needs the placeholder {op.label}, which the loader does not feed"
        advice = "a loader feeds only the saver's file name and the paths of the assets"
        yield Diagnostic(
            "model-reference", message, op, notes=(ONLY_SERVING_FAILS,) if model.object_graph else (), help=advice
        )


def check_state(model: Model, entry_points: EntryPoints) -> Iterator[Diagnostic]:
    """Of a SavedModel whose saver and init op are there. One diagnostic for each variable or table."""
    set_up = [one for one in (entry_points.restore, entry_points.init) if one]
    filled = {storage_of(op) for one in set_up for op in (*one.run.fills, *one.run.assignments)}
    # A client may call one signature to load what another reads.
    filled_on_request = {
        storage_of(op) for one in entry_points.signatures for op in (*one.run.fills, *one.run.assignments)
    }
    readers: dict[Storage, list[tuple[bool, EntryPoint, Operation]]] = {}
    for entry_point in *set_up, *entry_points.signatures:
        for op, is_certain in entry_point.run.reads.items():
            if (storage := storage_of(op)) not in filled:
                readers.setdefault(storage, []).append((is_certain, entry_point, op))
    for storage, found in readers.items():
        is_certain, entry_point, op = max(found, key=lambda reader: reader[0])
        is_fatal = is_certain and (storage not in filled_on_request or entry_point in set_up)
        if is_fatal or storage not in filled_on_request:
            titles = dict.fromkeys(reader.title for _, reader, _ in found)
            yield _unfilled(model, storage, op, entry_point, len(titles) - 1, is_fatal)


def _unfilled(
    model: Model, storage: Storage, op: Operation, reader: EntryPoint, other_readers: int, is_fatal: bool
) -> Diagnostic:
    """Python's loader makes up for a missing init op with the tables' initialisers, and for a missing saver too."""
    if storage.is_table:
        cause = f"looks up the table {op.label}, which nothing fills"
        advice = "export the model with tf.compat.v1.tables_initializer() as its main op"
        has_default = not model.init_op and any(isinstance(item, Element) for item in model.items("table_initializer"))
    else:
        cause = f"reads the variable {quote(storage.name)}, which nothing restores or initialises"
        advice = "export the model with a saver that covers it, or initialise it in the main op"
        has_default = not model.saver and bool(model.items("variables"))
    if model.object_graph:
        advice = "assign it to an attribute of the object that is saved; for a Keras 3 model, use model.export"
    notes = [f"{counted(other_readers, 'other run')} of the model would need it too"] if other_readers else []
    if not is_fatal:
        notes.append("it does so in one branch of a conditional, so only some requests fail")
    elif model.object_graph or has_default:
        notes.append(ONLY_SERVING_FAILS)
    code: Code = "uninitialized-table" if storage.is_table else "uninitialized-variable"
    severity: Severity = "error" if is_fatal else "note"
    return Diagnostic(code, f"{reader.title} {cause}", op, severity=severity, notes=tuple(notes), help=advice)


def note_serving_signature(model: Model) -> Iterator[Diagnostic]:
    offered = model.callable_signatures
    if _DEFAULT_SIGNATURE in offered:
        return
    if offered:
        rest, advice = f", only {', '.join(map(quote, list(offered)[:5]))}", "each request must name its signature"
    else:
        rest, advice = ", nor any other, so Serving has nothing to call", "pass signatures= to tf.saved_model.save"
    message = f"the model has no signature {quote(_DEFAULT_SIGNATURE)}{rest}"
    yield Diagnostic("serving-signature", message, severity="note", help=advice)
