"""Convolution and pooling: ops that slide a window."""

from __future__ import annotations

from collections.abc import Sequence

from irdump.analysis.shapes.facts import Dim, Dims, product, total
from irdump.analysis.shapes.rules.node import MalformedNodeError, MismatchError, Node, Output, Rule, table
from irdump.analysis.shapes.rules.patterns import patterns

_LAYOUTS = {"NHWC": False, "NDHWC": False, "CHANNELS_LAST": False, "NCHW": True, "NCDHW": True, "CHANNELS_FIRST": True}
"""Whether the channels come before the spatial dimensions."""


class _Window:
    """The geometry of a node's first input and of the window that slides over it."""

    def __init__(self, node: Node, rank: int, shape: Dims | None = None) -> None:
        layout = node.attribute("data_format", str, "NHWC")
        if layout not in _LAYOUTS:
            raise MalformedNodeError
        self._node = node
        self._rank = rank + 2
        self._channels_first = _LAYOUTS[layout]
        self._axes = range(2, rank + 2) if self._channels_first else range(1, rank + 1)
        self._shape = shape or node.ranked(0, self._rank)
        self._channel_axis = 1 if self._channels_first else -1
        self.channels = self._shape[self._channel_axis]

    def spatial(self, listed: Sequence[Dim] | None) -> list[Dim]:
        """The spatial entries of a list that has an entry for each dimension."""
        if listed is None:
            return [None] * len(self._axes)
        if len(listed) != self._rank or any(size is not None and size < 1 for size in listed):
            raise MalformedNodeError
        return [listed[axis] for axis in self._axes]

    def across_channels(self, listed: Sequence[Dim] | None) -> Dim:
        return listed[self._channel_axis] if listed else None

    def attribute(self, name: str) -> list[Dim]:
        return self.spatial(self._node.listed(name, int) or [1] * self._rank)

    def slide(self, sizes: Sequence[Dim], strides: Sequence[Dim], rates: Sequence[Dim], channels: Dim) -> Dims:
        node = self._node
        padding, explicit = node.attribute("padding", str), node.listed("explicit_paddings", int)
        if padding not in ("SAME", "VALID") and len(explicit) != 2 * self._rank:
            raise MalformedNodeError
        dims: list[Dim] = []
        for axis, size, stride, rate in zip(self._axes, sizes, strides, rates, strict=True):
            length = self._shape[axis]
            if length is None or stride is None or (padding != "SAME" and (size is None or rate is None)):
                dims.append(None)
                continue
            if padding != "SAME":
                length += sum(explicit[2 * axis : 2 * axis + 2]) if padding == "EXPLICIT" else 0
                reach = ((size or 0) - 1) * (rate or 1) + 1
                if length < reach:
                    # The kernels give an empty result where they can, but the loader refuses all such windows.
                    cause = f"a window of {reach} does not fit in the {length} of dimension {axis}"
                    raise MismatchError(cause, [0], runs=length - reach + stride > -stride)
                length -= reach - 1
            dims.append(-(-length // stride))
        return (self._shape[0], channels, *dims) if self._channels_first else (self._shape[0], *dims, channels)


def _convolve(node: Node, window: _Window, filter_position: int, rank: int) -> Dims:
    *sizes, taken, given = node.ranked(filter_position, rank + 2)
    if "Depthwise" in node.op.op_type:
        given = product((node.same(window.channels, taken, "the numbers of input channels", 0, 1), given))
    elif window.channels and taken:
        groups, rest = divmod(window.channels, taken)
        if rest:
            node.refuse(f"the input has {window.channels} channels, and the filter takes {taken}", 0, filter_position)
        if given and given % groups:
            cause = f"the input's {window.channels} channels make {groups} groups of the filter's {taken}"
            node.refuse(f"{cause}, and its {given} output channels do not divide among them", 0, filter_position)
    if node.optional("padding_list") or node.optional("filter_format") not in (None, "HWIO"):
        raise MalformedNodeError
    return window.slide(sizes, window.attribute("strides"), window.attribute("dilations"), given)


def _convolution(rank: int) -> Rule:
    return lambda node: _convolve(node, _Window(node, rank), 1, rank)


def _any_convolution(node: Node) -> Output:
    rank = len(node.listed("strides", int)) - 2
    if rank < 1 or node.optional("batch_dims") != 1:
        return None
    return _convolve(node, _Window(node, rank), 1, rank)


def _padded_convolution(node: Node) -> Output:
    shape = node.ranked(0, 4)
    if node.op.op_type == "FusedResizeAndPadConv2D":
        shape = (shape[0], *(*(node.sizes(1) or ()), None, None)[:2], shape[3])
    pads = node.integers(-2)
    pads = pads if pads and len(pads) == 8 else (None,) * 8
    padded = tuple(total((size, *pads[2 * axis : 2 * axis + 2])) for axis, size in enumerate(shape))
    return _convolve(node, _Window(node, 2, padded), -1, 2)


def _pooled(node: Node, rank: int) -> Dims:
    window = _Window(node, rank)
    sizes: Sequence[Dim] | None
    strides: Sequence[Dim] | None
    if node.op.op_type == "MaxPoolV2":
        sizes, strides = node.constants(1), node.constants(2)
    else:
        sizes, strides = node.listed("ksize", int), node.listed("strides", int)
    spatial = window.spatial(sizes), window.spatial(strides)
    depth = window.across_channels(sizes)
    return window.slide(*spatial, [1] * rank, window.channels // depth if window.channels and depth else None)


def _patches(rank: int) -> Rule:
    def rule(node: Node) -> Output:
        window = _Window(node, rank)
        sizes = window.attribute("ksizes")
        depth = product([*sizes, window.channels])
        return window.slide(sizes, window.attribute("strides"), window.attribute("rates"), depth)

    return rule


def _dilation(node: Node) -> Output:
    window = _Window(node, 2)
    *sizes, channels = node.ranked(1, 3)
    channels = node.same(window.channels, channels, "the numbers of channels", 0, 1)
    return window.slide(sizes, window.attribute("strides"), window.attribute("rates"), channels)


def _shape_from_input(position: int, rank: int) -> Rule:
    """The rule of a gradient op that takes its result's shape as an input."""
    return lambda node: sizes if (sizes := node.sizes(position)) and len(sizes) == rank else (None,) * rank


def _input_gradient(node: Node) -> Output:
    """The sizes may be just the height and the width. The batch is the incoming gradient's."""
    sizes, gradient = node.sizes(0) or (), node.ranked(2, 4)
    if len(sizes) == 4:
        return (gradient[0] if sizes[0] is None else sizes[0], *sizes[1:])
    spatial = sizes if len(sizes) == 2 else (None, None)
    channels = node.ranked(1, 4)[2] if len(sizes) == 2 else None
    is_channels_first = node.optional("data_format") == "NCHW"
    return (gradient[0], channels, *spatial) if is_channels_first else (gradient[0], *spatial, channels)


def _quantized_convolution(node: Node) -> list[Output]:
    """The result has a range for each channel if the filter has, unless it is requantized."""
    op_type = node.op.op_type
    is_single = op_type == "QuantizedConv2D" or op_type.endswith("Requantize")
    first = 5 if "Bias" in op_type else 4
    bounds = () if is_single or node.shape(first) == node.shape(first + 1) == () else None
    return [_convolve(node, _Window(node, 2), 1, 2), bounds, bounds]


QUANTIZED_CONVOLUTIONS = (
    "QuantizedConv2D QuantizedConv2DAndRelu QuantizedConv2DAndReluAndRequantize QuantizedConv2DAndRequantize"
    " QuantizedConv2DPerChannel QuantizedConv2DWithBias QuantizedConv2DWithBiasAndRelu"
    " QuantizedConv2DWithBiasAndReluAndRequantize QuantizedConv2DWithBiasAndRequantize"
    " QuantizedConv2DWithBiasSumAndRelu QuantizedConv2DWithBiasSumAndReluAndRequantize"
    " QuantizedConv2DWithBiasSignedSumAndReluAndRequantize QuantizedDepthwiseConv2D"
    " QuantizedDepthwiseConv2DWithBias QuantizedDepthwiseConv2DWithBiasAndRelu"
    " QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize"
)

RULES = table(
    {
        "Conv2D _FusedConv2D DepthwiseConv2dNative _FusedDepthwiseConv2dNative": _convolution(2),
        "Conv3D _FusedConv3D": _convolution(3),
        "Conv": _any_convolution,
        "FusedPadConv2D FusedResizeAndPadConv2D": _padded_convolution,
        QUANTIZED_CONVOLUTIONS: _quantized_convolution,
        "MaxPool MaxPoolV2 AvgPool MaxPoolWithArgmax": lambda node: [_pooled(node, 2)] * 2,
        "MaxPool3D AvgPool3D": lambda node: _pooled(node, 3),
        "QuantizedMaxPool QuantizedAvgPool": lambda node: [_pooled(node, 2), (), ()],
        "ExtractImagePatches": _patches(2),
        "ExtractVolumePatches": _patches(3),
        "Dilation2D": _dilation,
        "Conv2DBackpropInput": _input_gradient,
        "DepthwiseConv2dNativeBackpropInput AvgPoolGrad FractionalAvgPoolGrad": _shape_from_input(0, 4),
        "Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter": _shape_from_input(1, 4),
        "Conv3DBackpropInputV2 AvgPool3DGrad": _shape_from_input(0, 5),
        "Conv3DBackpropFilterV2": _shape_from_input(1, 5),
    }
) | patterns(
    {
        "MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax FractionalMaxPoolGrad Conv2DBackpropInputV2"
        " Dilation2DBackpropInput": "[b,h,w,c] -> [b,h,w,c]",
        "MaxPool3DGrad Conv3DBackpropInput": "[b,d,h,w,c] -> [b,d,h,w,c]",
        "MaxPoolGradGrad MaxPoolGradGradV2 Conv2DBackpropFilterV2": "_ [b,h,w,c] -> [b,h,w,c]",
        "MaxPool3DGradGrad Conv3DBackpropFilter": "_ [b,d,h,w,c] -> [b,d,h,w,c]",
        "Dilation2DBackpropFilter": "_ x -> x",
        "FractionalMaxPool FractionalAvgPool": "[b,?,?,c] -> [b,?,?,c] [?] [?]",
    }
)
