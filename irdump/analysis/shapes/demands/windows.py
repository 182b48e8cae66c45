"""Convolution and pooling: the lists that describe a window."""

from __future__ import annotations

from collections.abc import Sequence

from irdump.analysis.shapes.demands.checks import Checked, Demand
from irdump.analysis.shapes.rules.convolution import QUANTIZED_CONVOLUTIONS
from irdump.analysis.shapes.rules.node import table


def _is_vectorized(node: Checked) -> bool:
    return node.optional("data_format") == "NCHW_VECT_C"


def _channel_axis(node: Checked) -> int:
    return 1 if node.attribute("data_format", str, "NHWC").startswith("NC") else -1


def _spatial(node: Checked, entries: Sequence[int]) -> Sequence[int]:
    return entries[2:] if _channel_axis(node) == 1 else entries[1:-1]


def _paddings(node: Checked, rank: int) -> None:
    if node.optional("explicit_paddings") is None:
        return
    is_explicit = node.optional("padding") == "EXPLICIT"
    paddings = node.entries("explicit_paddings", 2 * rank if is_explicit else 0)
    node.attribute_not_below("explicit_paddings", 0, paddings)
    if is_explicit and sum(_spatial(node, paddings[::2])) + sum(_spatial(node, paddings[1::2])) != sum(paddings):
        node.reject_attribute("explicit_paddings", "must not pad the batch or the channels")


def _window(rank: int, *positive: str, others: Sequence[str] = ()) -> Demand:
    """Each of the lists has an entry for each dimension. In the first ones, a spatial entry is at least 1."""

    def demand(node: Checked) -> None:
        node.ranked(0, rank + _is_vectorized(node))
        for name in others:
            node.entries(name, rank)
        for name in positive:
            node.attribute_not_below(name, 1, _spatial(node, node.entries(name, rank)))

    return demand


def _patches(rank: int, *others: str) -> Demand:
    """The loader looks at the strides only if it knows every size but the batch."""

    def demand(node: Checked) -> None:
        _window(rank, others=["strides", *others])(node)
        shapes = node.ranked(0, rank)[1:], *(fact.shape for fact in node.inputs[1:])
        if all(shape and None not in shape for shape in shapes):
            _window(rank, "strides")(node)

    return demand


def _convolution(node: Checked) -> None:
    rank = 5 if "3D" in node.op.op_type else 4
    _window(rank, "strides", "dilations")(node)
    _paddings(node, rank)
    if "Depthwise" not in node.op.op_type and not _is_vectorized(node):
        channels = node.ranked(0, rank)[_channel_axis(node)], node.ranked(1, rank)[-2]
        if 0 in channels and None not in channels:
            node.reject(channels.index(0), "must have at least one channel")


def _any_convolution(node: Checked) -> None:
    node.attribute_not_below("groups", 1)
    node.attribute_not_below("batch_dims", 0)


def _padded_convolution(node: Checked) -> None:
    _window(4, "strides")(node)
    node.fits(-2, (4, 2))
    if node.op.op_type == "FusedResizeAndPadConv2D":
        node.fits(1, (2,))
    node.not_below(-2, 0)


def _max_pool(node: Checked) -> None:
    """It may pool across channels too."""
    _window(4, "strides", others=["ksize"])(node)
    _paddings(node, 4)
    if _is_vectorized(node):
        return
    axis = _channel_axis(node)
    if node.op.op_type == "MaxPoolWithArgmax":
        node.attribute_not_below("ksize", 1, node.listed("ksize", int))
    node.attribute_not_below("strides", 1, [node.listed("strides", int)[axis]])
    channels, size = node.ranked(0, 4)[axis], node.listed("ksize", int)[axis]
    if node.optional("padding") == "VALID" and channels is not None and size > channels:
        node.reject(0, f"has {channels} channels, fewer than the window's {size}")


def _second_gradient(pool: Demand) -> Demand:
    """The incoming gradient has the shape of the pool's input."""

    def demand(node: Checked) -> None:
        pool(node)
        node.common_shape([0, 2])

    return demand


def _max_pool_by_inputs(node: Checked) -> None:
    node.ranked(0, 4 + _is_vectorized(node))
    for position in 1, 2:
        node.fits(position, (4,))
    strides = node.constants(2)
    if strides and node.constants(1) and min(strides[1:]) < 1:
        node.reject(2, "must hold positive strides")


def _input_gradient(node: Checked) -> None:
    (count,) = node.ranked(0, 1)
    if count not in (None, 2, 4):
        node.reject(0, f"must hold 2 or 4 sizes, not {count}")
    gradient = node.ranked(2, 4)
    node.same(node.ranked(1, 4)[-1], gradient[_channel_axis(node)], "the numbers of output channels", 1, 2)
    if count == 4 and (sizes := node.sizes(0)):
        node.same(sizes[0], gradient[0], "the batch sizes", 0, 2)


DEMANDS = table(
    {
        "Conv2D _FusedConv2D DepthwiseConv2dNative _FusedDepthwiseConv2dNative Conv3D _FusedConv3D": _convolution,
        "Conv": _any_convolution,
        QUANTIZED_CONVOLUTIONS: _window(4, "strides", "dilations"),
        "FusedPadConv2D FusedResizeAndPadConv2D": _padded_convolution,
        "MaxPool MaxPoolWithArgmax MaxPoolGradGradWithArgmax": _max_pool,
        "MaxPoolGradGrad": _second_gradient(_max_pool),
        "MaxPool3DGradGrad": _second_gradient(_window(5, "strides", others=["ksize"])),
        "MaxPoolGradGradV2": lambda node: node.common_shape([0, 2]),
        "MaxPoolV2": _max_pool_by_inputs,
        "AvgPool QuantizedAvgPool QuantizedMaxPool": _window(4, "strides", others=["ksize"]),
        "MaxPool3D AvgPool3D": _window(5, "strides", others=["ksize"]),
        "ExtractImagePatches": _patches(4, "ksizes", "rates"),
        "ExtractVolumePatches": _patches(5, "ksizes"),
        "Dilation2D": _patches(4, "rates"),
        "Conv2DBackpropInput": _input_gradient,
        "Conv2DBackpropFilter DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter AvgPoolGrad": (
            lambda node: node.fits(int("Filter" in node.op.op_type), (4,))
        ),
        "Conv3DBackpropInputV2 Conv3DBackpropFilterV2 AvgPool3DGrad": (
            lambda node: node.fits(int("Filter" in node.op.op_type), (5,))
        ),
        "FractionalMaxPool FractionalAvgPool": lambda node: node.has_length("pooling_ratio", 4),
    }
)
