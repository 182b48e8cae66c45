"""Each run of a model is fed all that it needs, with the right dtypes, and reads only what has been given a value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from irdump.analysis.storage import Kind, identity_in_session, storage_of
from irdump.codes import Code
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Operation
from irdump.ir.diagnostics import Severity
from irdump.ir.model import Element, Model, ModelSignature, SignatureTensor, Variable
from irdump.ir.types import STRING, dtype_text
from irdump.tfg.dialect import ANONYMOUS_TABLE
from irdump.tfg.names import parse_input
from irdump.verifier.model.entry_points import EntryPoint, EntryPoints
from irdump.verifier.model.loaders import ONLY_SERVING_FAILS

_DEFAULT_SIGNATURE = "serving_default"
_EXAMPLE_METHODS = "tensorflow/serving/classify", "tensorflow/serving/regress"
_UNFILLED: dict[Kind, tuple[Code, str, str]] = {
    "variable": (
        "uninitialized-variable",
        "reads the variable {}, which nothing restores or initialises",
        "export the model with a saver that covers it, or initialise it in the main op",
    ),
    "table": (
        "uninitialized-table",
        "looks up the table {}, which nothing fills",
        "export the model with tf.compat.v1.tables_initializer() as its main op",
    ),
    "iterator": (
        "uninitialized-iterator",
        "reads the iterator {}, which nothing initialises",
        "export a graph that takes its inputs from placeholders, or initialise the iterator in the main op",
    ),
}


def check_feeds(model: Model, entry_points: EntryPoints) -> Iterator[Diagnostic]:
    notes = (ONLY_SERVING_FAILS,) if model.object_graph else ()
    for key, signature in model.callable_signatures.items():
        yield from _dtype_faults(key, signature.inputs, entry_points, _input_severity(signature, entry_points))
        yield from _dtype_faults(key, signature.outputs, entry_points, "note")  # A request succeeds all the same.
        yield from _echoed_inputs(key, signature, entry_points)
    for title, op in entry_points.unfed_by_signatures():
        message = f"{title} needs the placeholder {op.label}, but does not offer it as an input"
        advice = "add it to the signature's inputs, or give it a default with placeholder_with_default"
        yield Diagnostic("model-signature", message, op, notes=notes, help=advice)


def _echoed_inputs(key: str, signature: ModelSignature, entry_points: EntryPoints) -> Iterator[Diagnostic]:
    """A part of a sparse or ragged tensor may be echoed: only Python can call such a signature, and it allows that."""
    fed = {entry_points.tensor(end.tensor) for role, end in signature.inputs.items() if "/" not in role}
    for role, end in signature.outputs.items():
        if (value := entry_points.tensor(end.tensor)) and value in fed:
            message = f"the signature {quote(key)} both feeds {quote(end.tensor)} and fetches it, as {quote(role)}"
            advice = "make the output a tf.identity of the input"
            yield Diagnostic("model-signature", message, value.op, notes=(ONLY_SERVING_FAILS,), help=advice)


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
    """Of a SavedModel whose saver and init op are there. One diagnostic for each variable, table or iterator."""
    set_up = [one for one in (entry_points.restore, entry_points.init) if one]
    signatures, titles = entry_points.signatures, entry_points.signature_titles
    filled = _lasting(op for one in set_up for op in (*one.run.fills, *one.run.assignments))
    # A client may call one signature to load what another reads.
    filled_on_request = _lasting(signatures.filled)
    readers: dict[Hashable, list[_Reader]] = defaultdict(list)
    for one in set_up:
        for op, is_certain in one.run.reads.items():
            is_own = op.op_type == ANONYMOUS_TABLE and op in one.run.fills
            if (storage := identity_in_session(op)) not in filled and not is_own:
                readers[storage].append(_Reader(one.title, op, is_certain))
    for op in signatures.read:
        if (storage := identity_in_session(op)) not in filled and storage not in filled_on_request:
            for position, is_certain in signatures.readers(op).items():
                if not signatures.fills(position, op):  # An anonymous table is filled for one run alone.
                    readers[storage].append(_Reader(titles[position], op, is_certain))
    by_python = _FilledByPython.of(model)
    for storage, found in readers.items():
        reader = max(found, key=lambda reader: reader.is_certain)
        if reader.is_certain or storage not in filled_on_request:
            yield _unfilled(model, reader, len({other.title for other in found}) - 1, by_python)


class _Reader(NamedTuple):
    """A run that reads what nothing has filled."""

    title: str
    op: Operation
    is_certain: bool


def _lasting(filled: Iterable[Operation]) -> set[Hashable]:
    """What stays filled for the runs that follow."""
    return {identity_in_session(op) for op in filled if op.op_type != ANONYMOUS_TABLE}


def _unfilled(model: Model, reader: _Reader, other_readers: int, by_python: _FilledByPython) -> Diagnostic:
    op, is_fatal = reader.op, reader.is_certain
    storage = storage_of(op)
    code, cause, advice = _UNFILLED[storage.kind]
    name = quote(storage.name) if storage.kind == "variable" else op.label
    if op.op_type == ANONYMOUS_TABLE:
        advice = "make the table without experimental_is_anonymous: a session makes such a table anew in each run"
    elif model.object_graph:
        advice = "assign it to an attribute of the object that is saved; for a Keras 3 model, use model.export"
    notes = [f"{counted(other_readers, 'other run')} of the model would need it too"] if other_readers else []
    if not is_fatal:
        notes.append("it does so in one branch of a conditional, so only some requests fail")
    elif model.object_graph or (by_python.tables if storage.kind == "table" else op.name in by_python.variables):
        notes.append(ONLY_SERVING_FAILS)
    severity: Severity = "error" if is_fatal else "note"
    message = f"{reader.title} {cause.format(name)}"
    return Diagnostic(code, message, op, severity=severity, notes=tuple(notes), help=advice)


class _FilledByPython(NamedTuple):
    """Its loader makes up for a missing saver, and for a missing init op with those of tables and local variables."""

    tables: bool
    variables: set[str]
    """The names of their nodes."""

    @classmethod
    def of(cls, model: Model) -> _FilledByPython:
        saved = () if model.saver else model.items("variables")
        local = () if model.init_op else model.items("local_variables")
        return cls(
            not model.init_op and any(isinstance(item, Element) for item in model.items("table_initializer")),
            {parse_input(item.handle).node for item in (*saved, *local) if isinstance(item, Variable)},
        )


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
