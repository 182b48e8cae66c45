"""What tracing a dump folder finds. Like a `Diff`, it holds no module: `load(step.path)` gives one."""

from __future__ import annotations

import functools
from typing import Literal

import attrs

from irdump.compare.differences.changes import Diff
from irdump.compare.differences.wording import summary


@attrs.frozen
class Member:
    """A node as it was before it was fused."""

    node: str
    op: str


@attrs.frozen
class Fusion:
    """A node that does the work of several."""

    function: str | None
    node: str
    op: str
    members: tuple[Member, ...]
    """The others that it took in, in the order of the data."""


@attrs.frozen
class Step:
    """One dump of a graph."""

    path: str
    name: str
    """The pass that it follows, such as `constant_folding`, or else what the file's name says.

    After a gap it names every pass that may have made the changes, as in `layout or remapper`.
    """
    stage: str
    """Where in TensorFlow's pipeline that is, such as `Grappler 0` for its first iteration, or empty."""
    node_count: int
    """Of the graph, or of the function if the dump is a lone one."""
    diff: Diff | None = attrs.field(repr=lambda diff: f"<{summary(diff)}>" if diff else "None")
    """From the step before. None for the first."""
    error_count: int = 0
    first_error: str = ""
    breaks: bool = False
    """Whether it has errors, and the step before, if there is one, has none."""
    gap: tuple[str, ...] = ()
    """The paths of the unreadable dumps between the step before and this one."""
    fusions: tuple[Fusion, ...] = ()

    @functools.cached_property
    def fusions_by_node(self) -> dict[tuple[str | None, str], Fusion]:
        """By the function and the name of each member and of each fused node."""
        members = {(fusion.function, member.node): fusion for fusion in self.fusions for member in fusion.members}
        return members | {(fusion.function, fusion.node): fusion for fusion in self.fusions}

    @property
    def is_unchanged(self) -> bool:
        return self.diff is not None and self.diff.is_equal and not self.breaks and not self.gap


@attrs.frozen
class Timeline:
    """The dumps of one graph, in order."""

    name: str
    steps: tuple[Step, ...]
    gap: tuple[str, ...] = ()
    """The paths of the unreadable dumps after the last step."""


@attrs.frozen
class Order:
    """Where the order of a folder's dumps came from."""

    source: Literal["index", "times", "names"]
    description: str
    """To follow "ordered by"."""
    warning: str = ""
    """Why the order is a guess, if it is one."""


@attrs.frozen
class Skipped:
    """A file that should hold a graph, and could not be read."""

    path: str
    reason: str


@attrs.frozen
class Trace:
    """A dump folder, graph by graph."""

    folder: str
    order: Order
    timelines: tuple[Timeline, ...]
    skipped: tuple[Skipped, ...] = ()
