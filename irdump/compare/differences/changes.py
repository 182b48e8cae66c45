"""What a comparison finds. It is plain data with no reference to a module, so it is cheap to keep.

Names are as the graph has them: whoever shows one must escape it.
"""

from __future__ import annotations

from collections import Counter
from typing import Literal, TypeAlias

import attrs

DetailKind: TypeAlias = Literal[
    "name", "function", "op", "input", "control", "device", "attribute", "position", "result", "signature", "version"
]

_CATEGORIES: dict[DetailKind, str] = {
    "name": "renamed",
    "function": "moved",
    "op": "replaced",
    "input": "rewired",
    "control": "rewired",
    "device": "placed",
}
CATEGORIES = ("added", "removed", *dict.fromkeys(_CATEGORIES.values()), "changed")
"""What can happen to a node: `moved` is to another function, `replaced` by another op, and `placed` on a device."""


@attrs.frozen
class Elements:
    """How two constants of one type and shape differ."""

    differing: int
    total: int
    largest_difference: float | None = None
    """Absolute, among the elements that are finite on both sides. None if there are none, or they are no numbers."""


@attrs.frozen
class Detail:
    """One difference of a node, a function or the graph. `old` or `new` is None on the side that lacks the thing."""

    kind: DetailKind
    old: str | None
    new: str | None
    key: str = ""
    """Which one: an attribute's name, an input's position, or the name of a result or a signature's endpoint."""
    elements: Elements | None = None


@attrs.frozen
class Change:
    """All that happened to one node, or if `node` is None to a function or the graph as a whole.

    `function`, `node` and `op` are those on the new side, except for what was removed.
    """

    kind: Literal["added", "removed", "changed"]
    function: str | None
    """None for the graph."""
    node: str | None = None
    op: str | None = None
    details: tuple[Detail, ...] = ()

    def detail(self, kind: DetailKind) -> Detail | None:
        """The first of this kind."""
        return next((detail for detail in self.details if detail.kind == kind), None)

    @property
    def categories(self) -> set[str]:
        """Those of `CATEGORIES` that apply."""
        return {_CATEGORIES.get(detail.kind, "changed") for detail in self.details} or {self.kind}


@attrs.frozen
class Diff:
    """The differences between two modules: those of the graph first, then those of each function."""

    changes: tuple[Change, ...] = ()
    renumbered: tuple[tuple[str, str], ...] = ()
    """The old and new names of the functions that differ just in TensorFlow's numbering, which is no change."""
    notes: tuple[str, ...] = ()
    """What else was not counted as a change, or could not be compared."""

    @property
    def is_equal(self) -> bool:
        return not self.changes

    def counts(self) -> dict[str, int]:
        """How many nodes fall in each of `CATEGORIES`, without the zeros. A node may be in several."""
        tally = Counter(name for change in self.changes if change.node is not None for name in change.categories)
        return {name: tally[name] for name in CATEGORIES if tally[name]}
