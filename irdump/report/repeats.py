"""Numbers the things in a report that are alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable


def ordinals(keys: Iterable[Hashable]) -> list[int]:
    """For each key, 1 if this is its first occurrence, 2 if it is its second, and so on."""
    seen: Counter[Hashable] = Counter()
    numbers = []
    for key in keys:
        seen[key] += 1
        numbers.append(seen[key])
    return numbers
