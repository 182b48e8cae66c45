"""Whether a value of one type may stand where another is declared."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irdump.errors import counted
from irdump.ir import OPAQUE, TensorType
from irdump.ir.dims import compatible


def are_compatible(first: TensorType, second: TensorType) -> bool:
    """The dtypes are equal, and what is known of the shapes and subtypes agrees. An opaque type fits anything."""
    if first is second or OPAQUE in (first, second):
        return True
    if first.dtype is not second.dtype or not compatible(first.shape, second.shape):
        return False
    if not first.subtypes or not second.subtypes:
        return True
    return len(first.subtypes) == len(second.subtypes) and all(map(are_compatible, first.subtypes, second.subtypes))


def mismatches(noun: str, found: Sequence[TensorType], wanted: Sequence[TensorType]) -> Iterator[str]:
    """How two lists of types differ, each worded to follow "has"."""
    if len(found) != len(wanted):
        yield f"{counted(len(found), noun)} where {len(wanted)} {'is' if len(wanted) == 1 else 'are'} needed"
        return
    for position, (one, other) in enumerate(zip(found, wanted, strict=True)):
        if not are_compatible(one, other):
            yield f"{one} as {noun} {position} where {other} is needed"
