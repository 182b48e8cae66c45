"""What a comparison finds. It is plain data with no reference to a module, so it is cheap to keep.

Names are as the graph has them: whoever shows one must escape it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, TypeAlias

import attrs

DetailKind: TypeAlias = Literal[
    "name", "function", "op", "input", "control", "device", "attribute", "position", "result", "signature", "version",
    "key", "dtype", "shape", "value", "field",
]  # fmt: skip
"""The second row is of the parts of a model."""

Part: TypeAlias = Literal[
    "variable", "checkpoint", "asset", "asset list", "tags", "init op", "saver", "collection", "object graph", "file",
    "meta graph",
]  # fmt: skip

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
    """How two constants or variables of one type and shape differ."""

    differing: int
    total: int
    largest_difference: float | None = None
    """Absolute, among the elements that are finite on both sides. None if there are none, or they are no numbers."""


@attrs.frozen
class Detail:
    """One difference of a node, a function, the graph or a part. `old` or `new` is None on the side that lacks it."""

    kind: DetailKind
    old: str | None
    new: str | None
    key: str = ""
    """Which one: an attribute's name, an input's position, or the name of a result or a signature's endpoint."""
    elements: Elements | None = None


def mapping_details(kind: DetailKind, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Detail]:
    """One for each key whose value differs."""
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            yield Detail(kind, old.get(key), new.get(key), key)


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
class ModelChange:
    """All that happened to one part of a model that is not in its graph."""

    kind: Literal["added", "removed", "changed"]
    part: Part
    name: str = ""
    """Of a variable, an asset, a collection or a meta graph: the new one, except for what was removed."""
    details: tuple[Detail, ...] = ()


@attrs.frozen(repr=False)
class Diff:
    """The differences between two models. It prints as `irdump diff` does."""

    changes: tuple[Change, ...] = ()
    """Those of the graph first, then those of each function."""
    renumbered: tuple[tuple[str, str], ...] = ()
    """The old and new names of the functions that differ just in TensorFlow's numbering, which is no change."""
    notes: tuple[str, ...] = ()
    """What else was not counted as a change, or could not be compared."""
    model_changes: tuple[ModelChange, ...] = ()
    consequences: tuple[int, ...] = ()
    """The positions in `changes` of the shapes that only follow from another change."""
    not_compared: tuple[str, ...] = ()
    """Any of `graphs`, `signatures`, `weights` and `assets` that a side does not have, and `other meta graphs`."""
    unreadable: tuple[str, ...] = ()
    """What is wrong with each checkpoint or asset that could not be read."""

    @property
    def is_equal(self) -> bool:
        """Whether all that both sides have was read, and is the same."""
        return not (self.changes or self.model_changes or self.unreadable)

    def counts(self) -> dict[str, int]:
        """How many nodes fall in each of `CATEGORIES`, without the zeros. A node may be in several."""
        tally = Counter(name for change in self.changes if change.node is not None for name in change.categories)
        return {name: tally[name] for name in CATEGORIES if tally[name]}

    def __repr__(self) -> str:
        from irdump.compare.differences.wording import report

        return "\n".join(report(self))


def renamed_functions(diff: Diff) -> dict[str | None, str | None]:
    """The new name of each function that was renamed or renumbered."""
    renames = (change.detail("name") for change in diff.changes if change.node is None)
    return {**dict(diff.renumbered), **{rename.old: rename.new for rename in renames if rename}}


def removed_functions(diff: Diff) -> set[str | None]:
    return {change.function for change in diff.changes if change.node is None and change.kind == "removed"}
