"""Whether a value of one type may stand where another is declared."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irdump.errors import counted
from irdump.ir import OPAQUE, DType, TensorType


def dtype_text(dtype: DType) -> str:
    """As the IR spells it, without the dialect's prefix: `f32`, `resource`."""
    return dtype.spelling.removeprefix("!tf_type.")


def are_compatible(first: TensorType, second: TensorType) -> bool:
    """The dtypes are equal, and what is known of the shapes and subtypes agrees. An opaque type fits anything."""
    if first is second or OPAQUE in (first, second):
        return True
    if first.dtype is not second.dtype:
        return False
    if first.shape is not None and second.shape is not None:
        sizes = zip(first.shape, second.shape, strict=False)
        if len(first.shape) != len(second.shape) or any(None not in pair and pair[0] != pair[1] for pair in sizes):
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
