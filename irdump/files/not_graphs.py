"""Says what a file is when it is not a graph, and what to do about it."""

from __future__ import annotations

import itertools
import os
import re

from irdump.errors import NotAGraphError
from irdump.file_marks import FETCH_FROM_LFS, LFS_POINTER_START, TABLE_END
from irdump.files.archives import KERAS_START
from irdump.files.checkpoints import is_shard
from irdump.files.saved_model import CHUNKED_FILE
from irdump.files.suffixes import is_named_as_graph
from irdump.protos import wire
from irdump.protos.messages import DecodeError, sample

_BESIDE = "pass the SavedModel's folder, or the saved_model.pb in it"
_EXPORT = "load it in Keras and call model.export(FOLDER), then pass that folder"
_SOURCE = "pass the SavedModel or GraphDef that it was converted from"
_NAME_IT = "an archive is opened only where it is named as a file"
_DOWNLOAD = "the download probably failed or needed a login; fetch the raw file again"

_EMPTY = "the file is empty", "check the step that wrote it"
_LFS_POINTER = "this is a Git LFS pointer, not the model itself", FETCH_FROM_LFS
_HTML = "this is an HTML page", _DOWNLOAD
_XML = "this is an XML document", _DOWNLOAD
_ZEROS = "the file starts with nothing but zero bytes", "check the step that wrote or copied it"
_CHECKPOINT = (
    "this is part of a checkpoint, which holds weights and no graph",
    "pass its .meta file or its SavedModel; irdump variables lists the weights",
)
_CHUNKED = (
    "this is a chunked SavedModel, which is not supported",
    "save it without experimental_image_format, with its large constants as variables",
)
_DEBUG_INFO = "this is debug info (a GraphDebugInfo)", "pass its graph, and this file with --debug-info"
_OP_LIST = "this is a list of op signatures (an OpList)", "pass a graph, and this file with --op-defs"
_ONNX = "this is an ONNX model", _SOURCE

_BY_START: list[tuple[bytes, tuple[str, str]]] = [
    (rb"\s*\Z", _EMPTY),
    (LFS_POINTER_START, _LFS_POINTER),
    (rb"(?i)\s*<(?:!doctype html|html|head|body|!--)", _HTML),
    (rb"\s*<(?:\?xml|Error>)", _XML),
    (rb"\x89HDF\r\n", ("this is an HDF5 file, such as a Keras .h5 model", _EXPORT)),
    (KERAS_START, ("this is a Keras .keras archive", _EXPORT)),
    (rb"PK\x03\x04", ("this is a zip archive", _NAME_IT)),
    (rb"(?s).{257}ustar(?:\x0000|  \0)", ("this is a tar archive", _NAME_IT)),
    (rb"(?s)..\0\0TFL3", ("this is a TFLite model", _SOURCE)),
    (rb"ML\xefR", ("this is MLIR bytecode", "print it as text first, with the tool that wrote it")),
    (rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd", ("this is compressed, and not with gzip", "decompress it first")),
    (
        rb"(?s).{12}\t.{8}\x1a.brain\.Event",
        ("this is a TensorBoard event file", "save the graph with tf.io.write_graph"),
    ),
    (
        rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
        ("this is JSON", "a TensorFlow.js or Keras model must be converted to a SavedModel first"),
    ),
    (rb"\0{64}", _ZEROS),
]

_BY_FIRST_FIELD = {
    **dict.fromkeys(["files", "traces", "frames_by_id", "traces_by_id", "name_to_trace_id"], _DEBUG_INFO),
    "model_checkpoint_path": _CHECKPOINT,
    "op": _OP_LIST,
    "ir_version": _ONNX,
    "name": ("this is a lone NodeDef or OpDef", "a node needs `node { ... }` around it"),
    "function": ("this is a lone FunctionDefLibrary", "put `library { ... }` around it"),
}


class MissingContentError(NotAGraphError):
    """The file is what a failed write, checkout or download leaves in the place of any file."""


def is_lost_graph(error: NotAGraphError) -> bool:
    """Whether the file is named as a graph, and is empty, a Git LFS pointer or the like."""
    return isinstance(error, MissingContentError) and is_named_as_graph(error.file)


def _refusal(file: str, finding: tuple[str, str]) -> NotAGraphError:
    error = MissingContentError if finding in (_EMPTY, _LFS_POINTER, _HTML, _XML, _ZEROS) else NotAGraphError
    return error(finding[0], file=file, help=finding[1])


def refuse_chunked(file: str) -> None:
    """By its name, as TensorFlow tells, and before it is read, since it is likely to be past our limit of size."""
    if os.path.basename(file) == CHUNKED_FILE:
        raise _refusal(file, _CHUNKED)


def refuse_by_signature(data: bytes, file: str) -> None:
    """Raise NotAGraphError if the bytes open or close as another format does."""
    if data.endswith(TABLE_END):
        raise _refusal(file, _CHECKPOINT)
    start = data[:1024] if data[:1024].strip() else data
    for pattern, finding in _BY_START:
        if re.match(pattern, start):
            raise _refusal(file, finding)


def other_text(text: str, first_field: str, file: str) -> NotAGraphError:
    """For text that is neither TFG nor a text proto of a graph."""
    if first_field in _BY_FIRST_FIELD:
        return _refusal(file, _BY_FIRST_FIELD[first_field])
    if not re.search(r"(?m)^[ \t]*+(?!#|//)\S", text):
        return _refusal(file, ("the file is empty but for comments", _EMPTY[1]))
    if re.search(r'(?m)^[ \t]*+(?:module|"builtin\.module"\(\) \() ?\{\.\.\.\}', text):
        return _refusal(
            file, ("the text leaves out the module's body", "dump it again without --mlir-print-skip-regions")
        )
    if re.search(r'(?m)^[ \t]*+(?:module\b[^\n]*\{|"builtin\.module"|func\.func\b|func @)', text):
        op = re.search(r'(?m)(?:^[ \t]*+|= )"?(?!builtin\.|func\.)([a-z_]+)\.[A-Za-z]', text) or re.search(
            r"\b(func)\b", text
        )
        cause = (
            f"this is MLIR of the `{op[1]}` dialect, not of `tfg`"
            if op
            else "this MLIR holds no `tfg` graph or function"
        )
        return _refusal(file, (cause, "pass the GraphDef or SavedModel that it came from"))
    return _refusal(file, ("this is text, but neither a text proto of a graph nor TFG", ""))


def _is_message(name: str, data: bytes) -> bool:
    try:
        return not sample(name, data)[1]
    except DecodeError:
        return False


def other_message(data: bytes, file: str) -> NotAGraphError | None:
    """For binary data that is no graph, if it is another message that people mistake for one."""
    if is_shard(file):  # Raw weights have no signature.
        return _refusal(file, _CHECKPOINT)
    try:
        layout = {(field.number, field.wire_type) for field in itertools.islice(wire.fields(data), 100)}
    except wire.WireError:
        return None
    if {(1, wire.VARINT), (7, wire.LENGTH_DELIMITED)} <= layout and (2, wire.VARINT) not in layout:
        return _refusal(file, _ONNX)
    if len(data) < 512 and len({(number, wire.VARINT) for number in range(1, 6)} & layout) >= 3:
        return _refusal(file, ("this is a SavedModel's fingerprint, which holds only hashes", _BESIDE))
    if layout == {(1, wire.LENGTH_DELIMITED)} and b"_tf_keras_" in data:
        return _refusal(file, ("this is a SavedModel's Keras metadata", _BESIDE))
    if len(layout) > 1 and _is_message("GraphDebugInfo", data):
        return _refusal(file, _DEBUG_INFO)
    return _refusal(file, _OP_LIST) if _is_message("OpList", data) else None
