"""Tells by its content, never by its name, what kind of graph a file holds."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import attrs

from irdump.errors import InputError, NotAGraphError
from irdump.files import not_graphs
from irdump.files.large_files import is_large, read_large_text, read_without_weights
from irdump.files.reading import as_text, display_name, read_bytes
from irdump.ir.diagnostics import Diagnostic, did_you_mean
from irdump.protos import wire
from irdump.protos.messages import DecodeError, Message, message_class, raw_class, sample
from irdump.protos.weights import LiftedTensors, lift_weights

if TYPE_CHECKING:
    from irdump.text.parsing.lifted_constants import LiftedConstants

TFG = "TFG"

_FIRST_FIELD = re.compile(r"(?:\s++|#.*+|//.*+)*+(?:(\w++)(?:\s++|#.*+)*+[{:<\[])?")
_DEBUG_STRING_MARKER = re.compile(r"\Ago[a-z.]*/debug\w+ *")
"""Opens what C++ protobuf prints for debugging, to keep it from being parsed."""
_FIRST_BYTES = (b"\x08", b"\x0a", b"\x12", b"\x1a", b"\x22")
"""The tags with which a serialised graph can start."""
_TFG_OP = re.compile(r"tfg\.(?:graph|func)\b")


@attrs.define(eq=False, repr=False)
class Content:
    """A recognised file: TFG `text`, or the serialised `data` of the message that `kind` names."""

    kind: str
    file: str
    is_text: bool
    data: bytes = b""
    text: str = ""
    unknown_fields: list[str] = attrs.Factory(list)
    weights: LiftedTensors = attrs.Factory(dict)
    """What has been lifted out of the `data` of a GraphDef."""
    constants: LiftedConstants | None = None
    """What has been lifted out of the `text`."""
    warnings: tuple[Diagnostic, ...] = ()
    is_doubtful: bool = False
    """Whether it fits its kind so loosely that it may be another message."""


def _is_name(text: str) -> bool:
    return bool(text) and text[:200].isprintable()


def _is_function(function: Message) -> bool:
    return _is_name(function.signature.name) or _is_name(function.node_def.op)


def _is_graph(graph: Message) -> bool:
    if graph.HasField("node"):
        return _is_name(graph.node.op) or (not graph.node.op and _is_name(graph.node.name))
    return bool(graph.library.function.HasField("signature") or graph.HasField("versions"))


def _has_many_signatures(data: bytes) -> bool:
    """An OpList reads as a FunctionDef whose signature is given again and again."""
    return len(raw_class("OpList").FromString(data).op) > 1


# Almost any message parses as almost any other, so each kind must also have its essential content.
_KINDS: dict[str, Callable[[Message], bool]] = {
    "GraphDef": _is_graph,
    "SavedModel": lambda model: _is_graph(model.meta_graphs.graph_def),
    "MetaGraphDef": lambda meta_graph: _is_graph(meta_graph.graph_def),
    "FunctionDef": _is_function,
}


def recognise(path: str) -> Content:
    """Read a file. Raises NotAGraphError if it is something else, and InputError if it is a damaged graph."""
    file = display_name(path)
    if is_large(path) and (content := _recognise_large(path, file)):
        return content
    data = read_bytes(path)
    # A binary graph comes first, because its lengths and names can look like the signature of anything.
    starts_as_graph = data[:1] in _FIRST_BYTES
    fitting = _binary_graph(data, file) if starts_as_graph else None
    if fitting and not fitting.is_doubtful:
        return fitting
    not_graphs.refuse_by_signature(data, file)
    text = as_text(data, file)
    if text is None:
        if not starts_as_graph:  # A field from a newer TensorFlow may come first.
            fitting = _binary_graph(data, file)
        if (refusal := not_graphs.other_message(data, file)) or not fitting:
            raise refusal or _damage(data, file)
        return fitting
    del data
    return _recognise_text(text, file)


def _recognise_large(path: str, file: str) -> Content | None:
    """Plain text or a frozen graph. None for anything else."""
    text, constants = read_large_text(path)
    if text:
        return attrs.evolve(_recognise_text(text, file), constants=constants)
    lifted = read_without_weights(path)
    content = _fit("GraphDef", file, *lifted) if lifted else None
    return None if content and content.is_doubtful else content


def _recognise_text(text: str, file: str) -> Content:
    not_graphs.refuse_by_signature(text[:1024].encode(errors="replace") if text[:1024].strip() else b"-", file)
    text = _DEBUG_STRING_MARKER.sub("", text) if text.startswith("go") else text
    opening = _FIRST_FIELD.match(text)
    first_field = (opening and opening[1]) or ""
    kind = None
    if first_field not in ("", "module"):
        kind = next((kind for kind in _KINDS if first_field in message_class(kind).DESCRIPTOR.fields_by_name), None)
        if kind is None and did_you_mean(first_field, ["node", "library", "versions"]):
            kind = "GraphDef"
    if kind:
        from irdump.protos.text_proto import parse_with_warnings

        data, warnings = parse_with_warnings(kind, text, file)
        return Content(kind, file, True, data, warnings=warnings)
    if _TFG_OP.search(text):
        return Content(TFG, file, True, text=text)
    raise not_graphs.other_text(text, first_field, file)


def _binary_graph(data: bytes, file: str) -> Content | None:
    """The kind of graph that the bytes fit best."""
    fitting: list[Content] = []
    for kind in _KINDS:
        lifted = lift_weights(data) if kind == "GraphDef" else None
        if content := _fit(kind, file, *lifted or (data, {})):
            if not content.is_doubtful:
                return content
            fitting.append(content)
    return min(fitting, key=lambda content: len(content.unknown_fields), default=None)


def _fit(kind: str, file: str, data: bytes, weights: LiftedTensors) -> Content | None:
    try:
        message, unknown_fields = sample(kind, data)
    except DecodeError:
        return None
    if not _KINDS[kind](message) or (kind == "FunctionDef" and _has_many_signatures(data)):
        return None
    lacks_ops = kind == "GraphDef" and message.HasField("node") and not message.node.op
    is_doubtful = bool(unknown_fields or lacks_ops)
    return Content(kind, file, False, data, unknown_fields=unknown_fields, weights=weights, is_doubtful=is_doubtful)


def _damage(data: bytes, file: str) -> InputError:
    """Why bytes that are no known message are not a graph."""
    if data[:4096].count(b"\r\n") > 1 and not re.search(rb"(?<!\r)\n", data[:4096]):
        return InputError("the binary file is damaged: its line ends were converted as if it were text", file=file)
    # A graph, a meta graph or a function opens with nested messages; a SavedModel has its version first.
    if not re.match(rb"(?s)(?:\x08.)?[\n\x12][\x80-\xff]{0,4}[\0-\x7f][\n\x12]", data):
        return NotAGraphError("this is not a GraphDef, SavedModel, MetaGraphDef, FunctionDef or TFG text", file=file)
    try:
        for field in wire.fields(data):
            if field.number == 1 and field.wire_type == wire.LENGTH_DELIMITED:
                for _ in wire.fields(data, field.start, field.end):
                    pass
    except wire.WireError as error:
        if error.needed > len(data):
            cause = (
                f"the file is truncated: it ends at byte {len(data):,}, in a field that runs to byte {error.needed:,}"
            )
            return InputError(cause, file=file, help="copy or download it again")
        return InputError(f"the file is damaged at byte {error.offset:,}", file=file, help="copy or download it again")
    cause = "it starts as a graph does, but is damaged inside, nested more than 100 deep, or another kind of message"
    return InputError(cause, file=file)


def read_message(name: str, path: str) -> bytes:
    """The serialised message of a side file, text or binary, such as an OpList."""
    file, data = display_name(path), read_bytes(path)
    if not data.strip():
        raise InputError("the file is empty", file=file, help="check the step that wrote it")
    text = as_text(data, file)
    if text is not None:
        from irdump.protos.text_proto import parse_text_proto

        return parse_text_proto(name, text, file)
    try:
        message, unknown = sample(name, data)
        if message.ListFields() and not any(field.startswith(f"{name}.") for field in unknown):
            return data
    except DecodeError:
        pass
    raise InputError(f"this is not {'an' if name[0] in 'AEIOU' else 'a'} {name}, in text or binary", file=file)
