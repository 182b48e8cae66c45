"""The attribute values that an XLA kernel refuses, though the kernel registry matches the node to it."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from irdump.ir import Attribute, Attributes
from irdump.tfg.kernels import is_before
from irdump.tfg.releases import Release


class XlaLimit(NamedTuple):
    attribute: str
    taken: Container[Attribute]
    advice: str
    since: str = "2.5"
    """The first release that is known to refuse the other values."""


_NO_EXPLICIT_PADDING = XlaLimit("padding", ("SAME", "VALID"), "pad the input with a PadV2, and use 'VALID'", "2.7")
_DEQUANTIZE_OUTSIDE = "dequantize outside what is compiled"

XLA_LIMITS = {
    "MaxPool": [_NO_EXPLICIT_PADDING],
    "MaxPoolGrad": [_NO_EXPLICIT_PADDING],
    "Dequantize": [
        XlaLimit("mode", ("MIN_COMBINED",), _DEQUANTIZE_OUTSIDE),
        XlaLimit("narrow_range", (False,), _DEQUANTIZE_OUTSIDE),
        XlaLimit("axis", (-1,), _DEQUANTIZE_OUTSIDE),
    ],
    "NonMaxSuppressionV4": [XlaLimit("pad_to_max_output_size", (True,), "set it to true, and use `valid_outputs`")],
    "TridiagonalSolve": [XlaLimit("partial_pivoting", (False,), "set it to false, if the matrix needs no pivoting")],
}


def exceeded_limit(release: Release, op_type: str, attributes: Attributes) -> XlaLimit | None:
    """`attributes` have their defaults."""
    for limit in XLA_LIMITS.get(op_type, ()):
        is_refused = limit.attribute in attributes and attributes[limit.attribute] not in limit.taken
        if is_refused and not is_before(release, limit.since):
            return limit
    return None
