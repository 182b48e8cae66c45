"""Ops on images, boxes and sound."""

from __future__ import annotations

from irdump.analysis.shapes.facts import Dims
from irdump.analysis.shapes.rules.node import Node, Output, table
from irdump.analysis.shapes.rules.patterns import patterns


def _size(node: Node, position: int) -> Dims:
    """The height and width that an input holds."""
    node.same(node.ranked(position, 1)[0], 2, "the number of sizes given and the number needed", position)
    return node.sizes(position) or (None, None)


def _resized(node: Node, size_position: int = 1, batch_position: int = 0) -> Dims:
    batch, _, _, channels = node.ranked(0, 4)
    return (node.ranked(batch_position, 2)[0] if batch_position else batch, *_size(node, size_position), channels)


def _decoded(node: Node) -> Output:
    node.ranked(0, 0)
    window = node.sizes(1) if node.op.op_type == "DecodeAndCropJpeg" else None
    size = window[2:] if window and len(window) == 4 else (None, None)
    return (*size, node.attribute("channels", int) or None)


def _decoded_any(node: Node) -> Output:
    """An animation has one more dimension, for its frames."""
    return None if node.flag("expand_animations") else _decoded(node)


def _suppression(node: Node) -> list[Output]:
    boxes, corners = node.ranked(0, 2)
    node.same(corners, 4, "the numbers of coordinates given and needed", 0)
    node.same(boxes, node.ranked(1, 1)[0], "the numbers of boxes and of scores", 0, 1)
    count = (node.constant(2) if node.flag("pad_to_max_output_size") else None,)
    return [count, count, ()] if node.op.op_type.endswith("V5") else [count, ()]


def _combined_suppression(node: Node) -> list[Output]:
    batch, classes = node.ranked(0, 4)[0], node.ranked(1, 3)[2]
    count, per_class = node.constant(3), node.constant(2)
    if node.flag("pad_per_class"):
        count = min(count, per_class * classes) if count and per_class and classes else None
    return [(batch, count, 4), (batch, count), (batch, count), (batch,)]


def _spectrogram(node: Node) -> Output:
    samples, channels = node.ranked(0, 2)
    window, stride = node.attribute("window_size", int), node.attribute("stride", int)
    frames = None if samples is None or stride < 1 else max(0, 1 + (samples - window) // stride)
    return channels, frames, (1 << (window - 1).bit_length()) // 2 + 1


RULES = table(
    {
        "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate": (
            _resized
        ),
        "QuantizedResizeBilinear": lambda node: [_resized(node), (), ()],
        "ImageProjectiveTransformV2 ImageProjectiveTransformV3": lambda node: _resized(node, 2),
        "CropAndResize": lambda node: _resized(node, 3, 1),
        "ExtractGlimpse ExtractGlimpseV2": _resized,
        "DecodeJpeg DecodeAndCropJpeg DecodePng DecodeBmp": _decoded,
        "DecodeImage": _decoded_any,
        "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5": (
            _suppression
        ),
        "CombinedNonMaxSuppression": _combined_suppression,
        "AudioSpectrogram": _spectrogram,
    }
) | patterns(
    {
        "AdjustContrast AdjustContrastv2 AdjustHue AdjustSaturation": "[*b,h,w,c] -> [*b,h,w,c]",
        "RGBToHSV HSVToRGB": "[*b,3] -> [*b,3]",
        "DrawBoundingBoxes DrawBoundingBoxesV2": "[b,h,w,c] -> [b,h,w,c]",
        "ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad": "_ x -> x",
        "CropAndResizeGradImage": "-> [*$3]",
        "CropAndResizeGradBoxes": "_ _ x -> x",
        "EncodePng": "[*b,?,?,?] -> b",
        "DecodeWav": "-> [@desired_samples,@desired_channels] []",
        "Mfcc": "[c,t,?] -> [c,t,@dct_coefficient_count]",
    }
)
