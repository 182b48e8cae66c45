"""Fixes that let a node run on the device that the user named."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irdump.ir import Attribute, Diagnostic, Operation, Tensor, Value
from irdump.ir.diagnostics import Fix
from irdump.ir.types import INT32
from irdump.tfg.editor import Editor
from irdump.verifier.subject import Subject


class _Layout(NamedTuple):
    """The inputs of an op that depend on its data format. Its first result does too, and has the batch first."""

    images: tuple[int, ...] = (0,)
    vectors: tuple[int, ...] = ()
    """Those with a number for each axis."""


_LAYOUTS = {
    **dict.fromkeys(["Conv2D", "Conv3D", "DepthwiseConv2dNative", "DepthToSpace", "SpaceToDepth"], _Layout()),
    **dict.fromkeys(["AvgPool", "AvgPool3D", "MaxPool", "MaxPool3D"], _Layout()),
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"], _Layout()),
    "MaxPoolV2": _Layout(vectors=(1, 2)),
    # These are the transposed convolutions.
    **dict.fromkeys(["Conv2DBackpropInput", "Conv3DBackpropInputV2"], _Layout(images=(2,), vectors=(0,))),
}
_CHANNELS_LAST: dict[Attribute | None, tuple[str, list[int]]] = {
    "NCHW": ("NHWC", [0, 2, 3, 1]),
    "NCDHW": ("NDHWC", [0, 2, 3, 4, 1]),
}
_BY_AXIS = "strides", "ksize", "dilations", "explicit_paddings"


def pins(_: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    def clear(op: Operation, _: Editor) -> None:
        op.device = ""

    for fault in faults:
        yield Fix("clear the node's device", functools.partial(clear, fault.operation)) if fault.operation else None


def transposes(_: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    for op in (fault.operation for fault in faults):
        if op and _can_transpose(op):
            yield Fix("run it with the channels last, between transposes", functools.partial(_transpose_around, op))
        else:
            yield None


def _can_transpose(op: Operation) -> bool:
    if op.op_type not in _LAYOUTS or op.attributes.get("data_format") not in _CHANNELS_LAST:
        return False
    rank = len(_CHANNELS_LAST[op.attributes["data_format"]][1])
    lists = [op.attributes.get(key, ()) for key in _BY_AXIS]
    return all(isinstance(listed, tuple) and len(listed) % rank == 0 for listed in lists)


def _reordered(listed: tuple[Attribute, ...], order: list[int]) -> tuple[Attribute, ...]:
    """A list of paddings has two numbers an axis."""
    width = len(listed) // len(order)
    return tuple(item for axis in order for item in listed[axis * width : (axis + 1) * width])


def _is_height_and_width(sizes: Value) -> bool:
    """A transposed convolution may be given just these, which are in one order in both layouts."""
    tensor = sizes.op.attributes.get("value")
    return tensor.count == 2 if isinstance(tensor, Tensor) else sizes.op.op_type == "Pack" and len(sizes.op.inputs) == 2


def _transpose_around(op: Operation, editor: Editor) -> None:
    layout, (data_format, order) = _LAYOUTS[op.op_type], _CHANNELS_LAST[op.attributes["data_format"]]
    forth = editor.constant(op, order, INT32)
    back = editor.constant(op, [order.index(axis) for axis in range(len(order))], INT32)
    inputs = list(op.inputs)
    for position in layout.images:
        types = {"T": inputs[position].dtype.base, "Tperm": INT32}
        inputs[position] = Value(editor.add(op, "Transpose", [inputs[position], forth], types))
    for position in layout.vectors:
        if _is_height_and_width(inputs[position]):
            continue
        types = {"Tparams": inputs[position].dtype.base, "Tindices": INT32}
        inputs[position] = Value(editor.add(op, "Gather", [inputs[position], forth], types))
    attributes = {key: value for key, value in op.attributes.items() if key[:1] != "_"} | {"data_format": data_format}
    for key in _BY_AXIS:
        if isinstance(listed := attributes.get(key), tuple):
            attributes[key] = _reordered(listed, order)
    inner = editor.add(op, op.op_type, inputs, attributes)
    inner.controls = op.controls
    types = {"T": Value(inner).dtype, "Tperm": INT32}
    if len(inner.results) == 1:
        editor.rewrite(op, "Transpose", [Value(inner), back], types)
    else:
        results = [Value(editor.add(op, "Transpose", [Value(inner), back], types)), *inner.results[1:]]
        editor.rewrite(op, "IdentityN", results, {"T": tuple(value.dtype for value in results)})
