"""Ops on images, boxes and sound."""

from __future__ import annotations

from irdump.analysis.shapes.demands.checks import Checked, Demand
from irdump.analysis.shapes.rules.node import table


def _attributes_from(**least: int) -> Demand:
    def demand(node: Checked) -> None:
        for name, value in least.items():
            node.attribute_not_below(name, value)

    return demand


def _combined_suppression(node: Checked) -> None:
    if node.flag("pad_per_class"):
        node.not_below(2, 1)


def _draw_boxes(node: Checked) -> None:
    if (channels := node.ranked(0, 4)[3]) not in (None, 1, 3, 4):
        node.reject(0, f"must have 1, 3 or 4 channels, not {channels}")


DEMANDS = table(
    {
        "DecodeJpeg DecodeAndCropJpeg DecodePng DecodeBmp DecodeWebP DecodeJxl DecodeImage": _attributes_from(
            channels=0
        ),
        "DecodeWav": _attributes_from(desired_channels=-1, desired_samples=-1),
        "AudioSpectrogram": _attributes_from(window_size=2, stride=1),
        "DrawBoundingBoxes": _draw_boxes,
        "CombinedNonMaxSuppression": _combined_suppression,
    }
)
