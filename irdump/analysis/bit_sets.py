"""Sets of small numbers, each held as the bits of one integer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


def bit_set(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in set(numbers))


def has_member(bits: int, number: int) -> bool:
    return bool(bits >> number & 1)


def members_of(bits: int) -> Iterator[int]:
    """In ascending order."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
