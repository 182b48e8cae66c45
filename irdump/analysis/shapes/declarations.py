"""The shapes that a graph states for itself: in `_output_shapes`, on a function's arguments, and in ranked types."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.analysis.shapes.facts import UNKNOWN, Fact, Held, refine
from irdump.ir import Attribute, Function, Operation, Region, Shape, TensorType
from irdump.ir.dims import known_dims
from irdump.ir.types import RESOURCE
from irdump.tfg.dialect import HANDLE_DATA, INPUT_SHAPES, OUTPUT_SHAPES, USER_PREFIX


def listed_shapes(attribute: Attribute | None) -> list[Fact]:
    items = attribute if isinstance(attribute, tuple) else ()
    return [Fact(known_dims(item.dims)) for item in items if isinstance(item, Shape)]


def _held(types: Iterable[Attribute]) -> tuple[Held, ...]:
    return tuple([Held(part.dtype, known_dims(part.shape)) for part in types if isinstance(part, TensorType)])


def _of_type(stated: TensorType) -> Fact:
    if stated is stated.dtype.tensor:
        return UNKNOWN
    return Fact(known_dims(stated.shape), None, _held(stated.subtypes))


def declared_results(op: Operation) -> list[Fact]:
    """One fact for each result, or none at all if the node states nothing."""
    listed = listed_shapes(op.attributes[OUTPUT_SHAPES]) if OUTPUT_SHAPES in op.attributes else []
    if not listed and all(stated is stated.dtype.tensor for stated in op.result_types):
        return []
    listed += [UNKNOWN] * (len(op.result_types) - len(listed))
    return [refine(fact, _of_type(stated)) for fact, stated in zip(listed, op.result_types, strict=False)]


def declared_arguments(region: Region) -> list[Fact]:
    traced = listed_shapes(region.attributes.get(INPUT_SHAPES)) if isinstance(region, Function) else []
    if len(traced) != len(region.arguments):
        traced = [UNKNOWN] * len(region.arguments)
    return [_declared_argument(argument, fact) for argument, fact in zip(region.arguments, traced, strict=True)]


def _declared_argument(argument: Operation, traced: Fact) -> Fact:
    (stated,) = argument.result_types
    own = listed_shapes(argument.attributes.get(USER_PREFIX + OUTPUT_SHAPES))
    shape = (refine(own[0], traced) if own else traced).shape
    handle_data = argument.attributes.get(HANDLE_DATA)
    held = _held(handle_data if isinstance(handle_data, tuple) else ())
    if stated.dtype is RESOURCE and (shape or held):  # Some writers put the variable's shape in place of the handle's.
        shape = () if held else None
    return refine(Fact(shape, None, held), _of_type(stated))
