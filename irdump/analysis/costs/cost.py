"""A count of multiply-adds, and the reasons why it may be too low."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias

import attrs

Gap: TypeAlias = Literal["unknown shapes", "loops of unknown length", "branches", "unknown ops"]
"""Why a count is only a lower bound. Such a loop counts once, and of branches the cheapest counts."""


@attrs.frozen
class Cost:
    """A number of multiply-adds, which is exact unless it has gaps."""

    multiply_adds: int = 0
    gaps: frozenset[Gap] = frozenset()

    def times(self, trips: int | None) -> Cost:
        if self == FREE or trips == 0:
            return FREE
        if trips is None:
            return Cost(self.multiply_adds, self.gaps | {"loops of unknown length"})
        return Cost(self.multiply_adds * trips, self.gaps)


FREE = Cost()


def total(costs: Iterable[Cost]) -> Cost:
    parts = [cost for cost in costs if cost is not FREE]
    return Cost(sum(cost.multiply_adds for cost in parts), frozenset(gap for cost in parts for gap in cost.gaps))


def unknown(gap: Gap) -> Cost:
    return Cost(0, frozenset([gap]))
