"""The records of a node file: which nodes get one, and how they are written and read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import attrs

from irdump.errors import InputError, counted
from irdump.files.reading import display_name, read_bytes
from irdump.ir import UNIT, Attribute, Attributes, DType, Shape, Tensor, TensorType
from irdump.ir.dims import fixed_dims
from irdump.ir.types import INT32, Dims
from irdump.node_files.host_memory import HOST_INPUTS
from irdump.protos import wire
from irdump.protos.attributes import decode_node_entry, encode_node_entry
from irdump.protos.messages import MAX_BYTES, DecodeError, raw_class
from irdump.tfg import dialect
from irdump.tfg.registry import builtin_signature
from irdump.tfg.signatures import slots

_RECORD_NAME = "NodeFileWriter"
MOST_VALUES = 10

_SHAPES, _DTYPES, _VALUE = "_input_shapes", "_input_dtypes", "_input_tensor_"
_LENGTH_BYTES = 8
_NOT_RECORDED = {dialect.NAME, dialect.DEVICE, dialect.ASSIGNED_DEVICE, dialect.FULL_TYPE, dialect.OUTPUT_NAMES}
_COMMON_OPS = """
    Add AddV2 BroadcastTo Cast ConcatV2 Const _EagerConst Enter Exit Fill _HostSend Identity Less MatrixDiagV3 Merge Mul
    NextIteration Pack RandomStandardNormal RandomUniform Range RealDiv Reshape _Send Shape StridedSlice Sub Switch
    Transpose _XlaCompile
"""
_NEVER_COMPUTED = {"NoOp", "VarHandleOp", "HostConst", *dialect.PLACEHOLDER_OPS}
_ASYNCHRONOUS = {*dialect.RECEIVE_OPS, *dialect.PARTITIONED_CALLS, *dialect.FUNCTIONAL_OPS}
_SKIPPED_OPS = frozenset({*_COMMON_OPS.split(), *_NEVER_COMPUTED, *_ASYNCHRONOUS})


class Operand(NamedTuple):
    """What is known of one input of a node."""

    dtype: DType
    shape: Dims | None
    values: tuple[int, ...] | None = None
    """The elements of a small int32 input."""

    @property
    def sizes(self) -> tuple[int, ...] | None:
        """The shape, if it is wholly known."""
        return fixed_dims(self.shape)

    @property
    def type(self) -> TensorType:
        return TensorType(self.dtype, self.shape)


class UnknownInputError(ValueError):
    """A node may need a record, but too little is known about one of its inputs."""

    def __init__(self, position: int, lacking: str) -> None:
        super().__init__(f"the {lacking} of input {position} is not known")


@attrs.frozen
class Record:
    """One distinct execution of an op."""

    op_type: str
    attributes: Attributes
    operands: tuple[Operand, ...]

    def to_bytes(self) -> bytes:
        """With its length before it. Equal records give equal bytes. Raises ValueError for an unwritable attribute."""
        attributes: dict[str, Attribute] = {
            **self.attributes,
            _SHAPES: tuple([Shape(operand.shape) for operand in self.operands]) or UNIT,
            _DTYPES: tuple([operand.dtype for operand in self.operands]) or UNIT,
        }
        entries = {key: encode_node_entry(key, value) for key, value in attributes.items()}
        for position, operand in enumerate(self.operands):
            if operand.values is not None:
                entries[f"{_VALUE}{position}"] = _value_entry(f"{_VALUE}{position}", operand)
        node = raw_class("NodeDef")(name=_RECORD_NAME, op=self.op_type, attr=[entries[key] for key in sorted(entries)])
        data: bytes = node.SerializeToString()
        return len(data).to_bytes(_LENGTH_BYTES, "little") + data


def _value_entry(key: str, operand: Operand) -> bytes:
    """TensorFlow lists every element here, where a constant would pack them or fold a run."""
    shape = {"dim": [{"size": size} for size in operand.shape or ()]}
    tensor = {"dtype": INT32.number, "tensor_shape": shape, "int_val": operand.values}
    data: bytes = raw_class("NodeDef.AttrEntry")(key=key, value={"tensor": tensor}).SerializeToString()
    return data


def record_of(op_type: str, attributes: Attributes, operands: Sequence[Operand]) -> Record | None:
    """The record that TensorFlow writes when it runs such a node, or None if it writes none.

    Raises UnknownInputError if that depends on a shape or a value that is not given.
    """
    if op_type in _SKIPPED_OPS or not all(_can_be_recorded(operand) for operand in operands):
        return None
    signature = builtin_signature(op_type)
    attributes = signature.with_defaults(attributes) if signature else attributes
    declared = slots(signature.inputs if signature else (), attributes)
    if any(arg.is_ref for arg in declared):
        return None
    marked = attributes.get("_input_hostmem")
    on_host = {position for position, arg in enumerate(declared) if arg.name in HOST_INPUTS.get(op_type, ())}
    on_host.update(item for item in (marked if isinstance(marked, tuple) else ()) if isinstance(item, int))
    if any(operand.dtype is INT32 and position not in on_host for position, operand in enumerate(operands)):
        return None
    for position, operand in enumerate(operands):
        if operand.dtype.kind == "unknown":
            raise UnknownInputError(position, "type")
        if operand.sizes is None:
            raise UnknownInputError(position, "shape")
        if operand.dtype is INT32 and operand.values is None:
            raise UnknownInputError(position, "value")
    return Record(op_type, {key: attributes[key] for key in attributes.keys() - _NOT_RECORDED}, tuple(operands))


def _can_be_recorded(operand: Operand) -> bool:
    if operand.dtype is INT32:
        return math.prod(operand.sizes or ()) <= MOST_VALUES
    is_float = operand.dtype.kind == "float" or operand.dtype.name.startswith("float")
    return operand.dtype.kind == "unknown" or (is_float and not operand.dtype.is_ref)


@attrs.frozen
class NodeFile:
    """The whole records of a file."""

    file: str
    records: tuple[Record, ...]
    trailing_bytes: int
    """Of a last record that is cut short."""

    @property
    def warning(self) -> str:
        if not self.trailing_bytes:
            return ""
        ending = f"ends {counted(self.trailing_bytes, 'byte')} into a record"
        return f"{self.file}: warning[truncated]: the file is cut short, and {ending}"


def _decode_operand(dtype: Attribute, shape: Attribute, value: Attribute | None) -> Operand:
    if not isinstance(dtype, DType) or not isinstance(shape, Shape):
        raise ValueError(f"its {_DTYPES} and {_SHAPES} are not types and shapes")
    if value is None:
        return Operand(dtype, shape.dims)
    if not isinstance(value, Tensor) or value.type != TensorType(INT32, shape.dims) or value.count > MOST_VALUES:
        raise ValueError("the value of an input is not a small int32 tensor of that input's shape")
    return Operand(dtype, shape.dims, tuple(value.values()))


def _pop_list(attributes: dict[str, Attribute], key: str) -> Attribute | None:
    """An empty list is stored as an attribute with no value."""
    value = attributes.pop(key, None)
    return () if value is UNIT else value


def _decode(data: bytes) -> Record:
    try:
        node = raw_class("NodeDef").FromString(data)
        attributes = dict(map(decode_node_entry, node.attr))
    except DecodeError:
        raise ValueError("it is not a NodeDef") from None
    dtypes, shapes = (_pop_list(attributes, key) for key in (_DTYPES, _SHAPES))
    if not (node.op and isinstance(dtypes, tuple) and isinstance(shapes, tuple) and len(dtypes) == len(shapes)):
        raise ValueError(f"it lacks an op, or {_DTYPES} and {_SHAPES} of one length")
    values = [attributes.pop(f"{_VALUE}{position}", None) for position in range(len(dtypes))]
    return Record(node.op, attributes, tuple(map(_decode_operand, dtypes, shapes, values)))


def _could_start_a_record(data: bytes, offset: int) -> bool:
    """Whether a file that ends early here was cut short, and is not something else."""
    body = offset + _LENGTH_BYTES
    opening = b"\n" + wire.encode_varint(len(_RECORD_NAME)) + _RECORD_NAME.encode()
    size = int.from_bytes(data[offset:body], "little")
    return size <= MAX_BYTES and opening.startswith(data[body : body + len(opening)])


def read_node_file(path: str) -> NodeFile:
    """Raises InputError for what is damaged or no node file, and FileAccessError."""
    file, data = display_name(path), read_bytes(path)
    records: list[Record] = []
    offset = 0
    while offset < len(data):
        body = offset + _LENGTH_BYTES
        end = body + int.from_bytes(data[offset:body], "little")
        try:
            if end <= len(data):
                records.append(_decode(data[body:end]))
            elif _could_start_a_record(data, offset):
                break
            else:
                raise ValueError("it does not start with a record's length")
        except ValueError as error:
            what = f"record {len(records) + 1:,}, at byte {offset:,}, is damaged" if records else "not a node file"
            raise InputError(f"{what}: {error}", file=file) from None
        offset = end
    return NodeFile(file, tuple(records), len(data) - offset)
