"""The attributes that list shapes: a node's `_output_shapes`, and a function's `_input_shapes`."""

from __future__ import annotations

from collections.abc import Mapping

from irdump.ir import Attributes, Shape
from irdump.ir.dims import known_dims, merge_dims, proto_dims
from irdump.ir.types import Dims


def with_recorded_shapes(attributes: Attributes, key: str, known: Mapping[int, Dims | None]) -> Attributes:
    """With what is `known` at each position added to the list, if there is one. The same mapping if nothing is new."""
    old = attributes.get(key)
    if not isinstance(old, tuple):
        return attributes
    new = tuple(
        [
            Shape(proto_dims(merge_dims(known_dims(shape.dims), known[position])))
            if isinstance(shape, Shape) and position in known
            else shape
            for position, shape in enumerate(old)
        ]
    )
    return attributes if new == old else {**attributes, key: new}
