"""Lifts the large constants out of a serialised GraphDef before protobuf sees it, and puts them back after it has.

A frozen model is nearly all weights. Protobuf would copy them four times on their way to the IR, which takes over half
the time of a dump; lifted, they are copied once. Whatever is laid out unusually stays in, for protobuf to judge.
"""

from __future__ import annotations

import itertools
from typing import TypeAlias

from irdump.ir import Tensor
from irdump.protos import wire
from irdump.protos.messages import DecodeError, raw_class, sample
from irdump.protos.tensors import MalformedError, decode_tensor, encode_shape

LiftedTensors: TypeAlias = dict[int, Tensor]
"""The `value` attribute of each node that has lost it, by the node's position in the graph."""

_LARGE_BYTES = 1 << 14
_NODE, _ATTR, _VALUE, _TENSOR, _TENSOR_CONTENT = 1, 5, 2, 8, 4
_KEY = b"\n\x05value"
EMPTY_ENTRY = _KEY
"""What a node has among its attributes in place of a `value` that `with_weights` is to put in."""


def lift_weights(data: wire.Source) -> tuple[bytes, LiftedTensors] | None:
    """The bytes without the weights, and the weights. None unless they are a GraphDef that has something to lift."""
    kept: list[bytes] = []
    weights: LiftedTensors = {}
    resume = start = 0
    try:
        # Looking at a node costs what lifting a few thousand bytes saves, so a graph of many small nodes is left early.
        for position, node in enumerate(itertools.islice(wire.fields(data), len(data) // _LARGE_BYTES)):
            if (node.number, node.wire_type) != (_NODE, wire.LENGTH_DELIMITED):
                break
            if node.end - node.start > _LARGE_BYTES and (lifted := _lift(data, node)):
                rest, weights[position] = lifted
                kept += [data[resume:start], b"\n", wire.encode_varint(len(rest)), rest]
                resume = node.end
            start = node.end
    except (wire.WireError, DecodeError):
        return None
    return (b"".join([*kept, data[resume : len(data)]]), weights) if weights else None


def _last_field(data: wire.Source, outer: wire.Field, number: int, start: int) -> tuple[bytes, wire.Field] | None:
    """What `outer` holds from `start` on before its last field, and that field, if it has this number."""
    *others, last = wire.fields(data, start, outer.end)
    fits = (last.number, last.wire_type) == (number, wire.LENGTH_DELIMITED)
    end = others[-1].end if others else start
    return (data[start:end], last) if fits else None


def _lift(data: wire.Source, node: wire.Field) -> tuple[bytes, Tensor] | None:
    """The node without its `value` entry, and the tensor of that entry."""
    start = node.start
    for entry in wire.fields(data, node.start, node.end):
        is_large = entry.number == _ATTR and entry.end - entry.start > _LARGE_BYTES
        if is_large and data[entry.start : entry.start + len(_KEY)] == _KEY:
            rest = data[node.start : start] + data[entry.end : node.end]
            tensor = None if _KEY in rest else _tensor(data, entry)
            return (rest, tensor) if tensor else None
        start = entry.end
    return None


def _tensor(data: wire.Source, entry: wire.Field) -> Tensor | None:
    field, start, before = entry, entry.start + len(_KEY), b""
    for number in _VALUE, _TENSOR, _TENSOR_CONTENT:
        if before or start == field.end or not (found := _last_field(data, field, number, start)):
            return None
        before, field = found
        start = field.start
    if field.start == field.end or sample("TensorProto", before)[1]:
        return None
    try:
        return decode_tensor(raw_class("TensorProto").FromString(before), data[field.start : field.end])
    except MalformedError:
        return None


def is_weight(tensor: Tensor) -> bool:
    """Whether it is large, and is written as `tensor_content`, with little or nothing to expand."""
    return len(tensor.data) > _LARGE_BYTES and tensor.stored_count * 2 > tensor.count


def with_weights(data: bytes, weights: LiftedTensors) -> list[bytes]:
    """The pieces of the whole GraphDef, among which are the tensors' own bytes and no copies."""
    pieces: list[bytes] = []
    resume = start = 0
    for position, node in enumerate(itertools.islice(wire.fields(data), max(weights, default=-1) + 1)):
        if tensor := weights.get(position):
            fields = wire.fields(data, node.start, node.end)
            gap = next(one for one in fields if one.number == _ATTR and data[one.start : one.end] == EMPTY_ENTRY)
            header = raw_class("TensorProto")(dtype=tensor.dtype.number)
            encode_shape(tensor.shape, header.tensor_shape)
            content = [tensor.data, tensor.data[-tensor.dtype.size :] * (tensor.count - tensor.stored_count)]
            value = _field(_VALUE, _field(_TENSOR, [header.SerializeToString(), *_field(_TENSOR_CONTENT, content)]))
            before, after = data[node.start : gap.start - 2], data[gap.end : node.end]  # A tag and a length come first.
            pieces += [data[resume:start], *_field(_NODE, [before, *_field(_ATTR, [_KEY, *value]), after])]
            resume = node.end
        start = node.end
    return [*pieces, data[resume:]]


def _field(number: int, payload: list[bytes]) -> list[bytes]:
    return [bytes([number << 3 | wire.LENGTH_DELIMITED]) + wire.encode_varint(sum(map(len, payload))), *payload]
