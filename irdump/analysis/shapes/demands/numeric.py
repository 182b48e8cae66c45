"""Elementwise ops, reductions, segments, ranges and quantization."""

from __future__ import annotations

from irdump.analysis.shapes.demands.checks import Checked
from irdump.analysis.shapes.rules.node import table

_FLAT_AXES_SINCE = 21
"""Before this GraphDef version, the axes of a reduction could have any rank."""


def _reduce(node: Checked) -> None:
    if node.producer >= _FLAT_AXES_SINCE:
        node.at_most(1, 1)


def _range(node: Checked) -> None:
    bounds = [fact.elements[0] for fact in node.inputs if fact.elements]
    if len(bounds) != 3:
        return
    start, limit, step = bounds
    if not step:
        node.reject(2, "is a step of 0")
    if (limit - start) * step < 0:
        node.reject(2, f"is a step of {step}, which does not lead from {start} to {limit}", 0, 1)


def _nth_element(node: Checked) -> None:
    shape, index = node.shape(0), node.constant(1)
    if shape and shape[-1] is not None and index is not None and index >= shape[-1]:
        node.reject(1, f"is {index}, but the last dimension is only {shape[-1]}", 0)


def _segment_count(node: Checked) -> None:
    if node.shape(1) is not None:
        node.not_below(2, 0)


def _unique_along(node: Checked) -> None:
    axes = node.constants(1)
    if node.shape(0) is not None and axes is not None:
        if len(node.ranked(1, 1)) < len(axes):
            node.reject(1, "may hold one axis at most")
        if not axes:
            node.ranked(0, 1)


def _quantization_range(node: Checked) -> None:
    """Its bounds, which come after the tensors, are scalars or have an element for each slice along the axis."""
    node.attribute_not_below("axis", -1)
    axis, first = node.attribute("axis", int), 2 if node.op.op_type.endswith("Grad") else 1
    node.common_shape(range(first))
    shape = node.at_least(0, axis + 1)
    node.ranked(first, int(axis != -1))
    node.fits(first + 1, () if axis == -1 else (shape[axis] if shape else None,))


def _bias_add(node: Checked) -> None:
    node.at_least(0, 3 if node.optional("data_format") == "NCHW" else 2)


def _quantized_bias_add(node: Checked) -> None:
    if shape := node.at_least(0, 2):
        node.fits(1, shape[-1:], 0)


def _select(node: Checked) -> None:
    if node.shape(0) and node.common_shape([1, 2]) == ():
        node.reject(0, "must be a scalar, as the choices are", 1)


def _batch_norm_gradient(node: Checked) -> None:
    layout = node.attribute("data_format", str)
    rank, axis = (5 if "D" in layout else 4), (1 if layout.startswith("NC") else -1)
    channels = node.ranked(0, rank)[axis]
    node.same(channels, node.ranked(1, rank)[axis], "the numbers of channels", 0, 1)
    for position in 3, 4:
        node.fits(position, (channels,), 0)


DEMANDS = table(
    {
        "Sum Prod Mean Max Min All Any EuclideanNorm ReduceJoin": _reduce,
        "Range": _range,
        "NthElement": _nth_element,
        "UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentJoin"
        " SegmentSumV2 SegmentProdV2 SegmentMaxV2 SegmentMinV2": _segment_count,
        "UniqueV2 UniqueWithCountsV2": _unique_along,
        "QuantizeV2 Dequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4"
        " QuantizeAndDequantizeV4Grad": _quantization_range,
        "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3": _batch_norm_gradient,
        "Select": _select,
        "QuantizedBiasAdd": _quantized_bias_add,
        "BiasAdd BiasAddV1 BiasAddGrad": _bias_add,
    }
)
