"""What is known of a value before the graph runs, and the two ways in which such knowledge combines.

To *merge* is to take two statements about one tensor together. To *join* is to keep what holds for either of two.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from irdump.ir import DType
from irdump.ir.dims import MAX_RANK, compatible, merge_dims
from irdump.ir.types import Dims as Dims

Dim: TypeAlias = int | None
Elements: TypeAlias = tuple[Any, ...]
"""In row-major order: numbers or flags, with None for each that is not known."""

MAX_ELEMENTS = 64
"""The largest tensor whose elements are followed."""


class Held(NamedTuple):
    """What TensorFlow calls handle data: it describes a variable's value, a queue's component or a list's elements."""

    dtype: DType
    shape: Dims | None
    """As declared."""
    written: Dims | None = None
    """For a list, the join of the shapes of all the elements that were written to it."""
    is_unwritten: bool = False
    """Whether nothing has been written to the list yet."""
    length: Dim = None


class Fact(NamedTuple):
    """What holds for a value whenever it is computed."""

    shape: Dims | None = None
    elements: Elements | None = None
    held: tuple[Held, ...] = ()


UNKNOWN = Fact()
SCALAR = Fact(())


def unknown_dims(rank: Dim) -> Dims | None:
    return (None,) * rank if rank is not None and 0 <= rank <= MAX_RANK else None


def product(dims: Sequence[Dim] | None) -> Dim:
    if dims is None or None in dims:
        return 0 if dims and 0 in dims else None
    return math.prod(dims)  # type: ignore[arg-type]


def total(dims: Sequence[Dim]) -> Dim:
    return None if None in dims else sum(dims)  # type: ignore[arg-type]


def with_elements(shape: Dims | None, elements: Iterable[Any] | None) -> Fact:
    """A fact that keeps the elements only if they fill the shape, are few, and are not all unknown."""
    count = product(shape)
    if elements is None or count is None or count > MAX_ELEMENTS:
        return Fact(shape)
    kept = tuple(elements)
    return Fact(shape, kept if len(kept) == count and (not kept or kept.count(None) < count) else None)


def vector(elements: Sequence[Any] | None) -> Fact:
    return Fact((None,)) if elements is None else with_elements((len(elements),), elements)


def scalar(element: Any) -> Fact:
    return SCALAR if element is None else Fact((), (element,))


def join_dims(first: Elements | None, second: Elements | None) -> Elements | None:
    if first == second:
        return first
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple([a if a == b else None for a, b in zip(first, second, strict=True)])


def join_held(first: Held, second: Held) -> Held:
    if first.is_unwritten or second.is_unwritten:
        written = second.written if first.is_unwritten else first.written
    else:
        written = join_dims(first.written, second.written)
    length = first.length if first.length == second.length else None
    return Held(
        first.dtype, join_dims(first.shape, second.shape), written, first.is_unwritten and second.is_unwritten, length
    )


def join(first: Fact, second: Fact) -> Fact:
    if first == second:
        return first
    fact = with_elements(join_dims(first.shape, second.shape), join_dims(first.elements, second.elements))
    if first.held and [part.dtype for part in first.held] == [part.dtype for part in second.held]:
        return fact._replace(held=tuple(map(join_held, first.held, second.held)))
    return fact


def agrees(fact: Fact, declared: Fact) -> bool:
    if fact == declared:
        return True
    pairs = zip(fact.held, declared.held, strict=False)
    return compatible(fact.shape, declared.shape) and all(compatible(a.shape, b.shape) for a, b in pairs)


def refine(fact: Fact, declared: Fact) -> Fact:
    """Fill in what a declaration adds."""
    if declared in (UNKNOWN, fact):
        return fact
    shape, held = merge_dims(fact.shape, declared.shape), fact.held or declared.held
    if fact.held and len(fact.held) == len(declared.held):
        pairs = zip(fact.held, declared.held, strict=True)
        held = tuple([own._replace(shape=merge_dims(own.shape, other.shape)) for own, other in pairs])
    return fact if shape is fact.shape and held == fact.held else Fact(shape, fact.elements, held)
