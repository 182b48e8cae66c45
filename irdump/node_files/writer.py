"""Logs each distinct op that is executed, in the files that TensorFlow's own `NodeFileWriter` makes."""

from __future__ import annotations

import hashlib
import math
import operator
import os
import re
import threading
from collections.abc import Iterable
from typing import Any, ClassVar

from irdump.errors import FileAccessError, UsageError, quote
from irdump.ir import Attributes, Operation
from irdump.ir.types import DTYPES, INT32, STRING, DType
from irdump.node_files.records import MOST_VALUES, Operand, record_of
from irdump.protos.attributes import decode_node_entry
from irdump.protos.messages import DecodeError, raw_class, type_name
from irdump.tfg.plain_values import as_dtype

DIRECTORY_VARIABLE = "TF_NODE_FILE_WRITER_DIRECTORY"
DEFAULT_DEVICE = "/job:localhost/replica:0/task:0/device:CPU:0"


def new_node_file_path(directory: str | os.PathLike[str], device: str = DEFAULT_DEVICE) -> str:
    """A name that no other process will take, in a folder that is made if need be."""
    try:
        os.makedirs(directory, exist_ok=True)
    except OSError as error:
        raise FileAccessError.of("create", directory, error) from None
    spelled = re.sub(r"[^\w.-]", "_", device)
    return os.path.join(directory, f"node_defs{spelled}_{int.from_bytes(os.urandom(8))}")


def _configured_directory() -> str:
    directory = os.environ.get(DIRECTORY_VARIABLE, "")
    if directory == "test_undeclared_outputs_dir":  # TensorFlow's spelling for the outputs of a Bazel test.
        outputs = os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR", "")
        return outputs and os.path.join(outputs, "node_defs")
    return directory


class NodeFileWriter:
    """Appends records to one new file, `filename`. Threads may share it."""

    _shared: ClassVar[dict[tuple[int, str, str], NodeFileWriter]] = {}
    _shared_lock = threading.Lock()

    def __init__(self, directory: str | os.PathLike[str], device: str = DEFAULT_DEVICE) -> None:
        """A writer of its own, whatever the environment says. Raises FileAccessError."""
        self.filename = new_node_file_path(os.path.abspath(directory), device)
        self._lock = threading.Lock()
        self._digests: set[bytes] = set()
        self._write("xb", b"")

    @classmethod
    def for_device(cls, device: str = DEFAULT_DEVICE) -> NodeFileWriter | None:
        """This process's one writer for a device, or None unless TF_NODE_FILE_WRITER_DIRECTORY is set."""
        directory = _configured_directory()
        if not directory:
            return None
        key = os.getpid(), directory, device
        with cls._shared_lock:
            if key not in cls._shared:
                cls._shared[key] = cls(directory, device)
            return cls._shared[key]

    def record(self, node: Any, inputs: Iterable[Any] = ()) -> bool:
        """Write and flush a record of this execution, unless TensorFlow would skip it or it is there. Says if it did.

        `node` is a NodeDef, its bytes, or an operation of a module. Each input is an array or a pair of a shape and
        a dtype. Raises UsageError if the record needs a size or a small int32 value that a pair leaves out.
        """
        op_type, attributes = _op_and_attributes(node)
        try:
            record = record_of(op_type, attributes, [_operand(given) for given in inputs])
            if record is None:
                return False
            data = record.to_bytes()
        except (ValueError, UsageError) as error:
            raise UsageError(f"cannot record {quote(op_type)}: {error}") from None
        digest = hashlib.blake2b(data, digest_size=16).digest()
        with self._lock:
            if digest in self._digests:
                return False
            self._write("ab", data)
            self._digests.add(digest)
        return True

    def _write(self, mode: str, data: bytes) -> None:
        # Distinct records are few, so opening the file for each costs little, and leaves nothing to close.
        try:
            with open(self.filename, mode) as file:
                file.write(data)
        except OSError as error:
            raise FileAccessError.of("write", self.filename, error) from None


def _op_and_attributes(node: Any) -> tuple[str, Attributes]:
    if isinstance(node, Operation):
        return node.op_type, node.attributes
    if not isinstance(node, bytes) and type_name(node) != "NodeDef":
        raise TypeError(f"expected a NodeDef, its bytes or an Operation, not {type(node).__name__}")
    try:
        proto = raw_class("NodeDef").FromString(node if isinstance(node, bytes) else node.SerializeToString())
        return proto.op, dict(map(decode_node_entry, proto.attr))
    except DecodeError:
        raise UsageError("the bytes are not a NodeDef") from None


def _dtype(given: Any) -> DType:
    """From irdump's, TensorFlow's or numpy's idea of a type, or its name."""
    if isinstance(given, DType | str):
        return as_dtype(given)
    if number := getattr(given, "as_datatype_enum", None):
        return DTYPES[number]
    import numpy as np

    dtype = np.dtype(given)
    if dtype.kind in "OSU":
        return STRING
    return as_dtype(dtype.names[0] if dtype.names else dtype.name)


def _operand(given: Any) -> Operand:
    is_array = hasattr(given, "shape") and hasattr(given, "dtype")
    if not is_array and not (isinstance(given, tuple | list) and len(given) == 2 and hasattr(given[0], "__iter__")):
        raise TypeError(f"an input is an array or a pair of a shape and a dtype, not {given!r:.60}")
    shape, dtype = (given.shape, given.dtype) if is_array else given
    operand = Operand(_dtype(dtype), tuple([None if size is None else operator.index(size) for size in shape]))
    if hasattr(given, "__array__") and operand.dtype is INT32 and math.prod(shape) <= MOST_VALUES:
        return operand._replace(values=tuple(given.__array__().ravel().tolist()))
    return operand
