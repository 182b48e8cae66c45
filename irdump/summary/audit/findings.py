"""What an audit finds, as plain data that keeps no module alive."""

from __future__ import annotations

from typing import Literal, NamedTuple

import attrs

from irdump.tfg.host_effects import Kind

MOST_TRIGGERS = 10
"""Of one node. The bound keeps the work linear however many signatures and methods there are."""


class Source(NamedTuple):
    """One thing that a string, such as a path, may be."""

    kind: Literal["constant", "checkpoint", "asset", "input", "variable", "computed"]
    """`checkpoint` is the prefix that is given to a saver, and `variable` is the handle of one."""
    name: str = ""
    """The constant itself, or the name of the asset, the input or the variable."""
    suffix: str = ""
    """What the graph appends to it."""

    def folded(self) -> Source:
        """A constant as one string."""
        return Source("constant", self.name + self.suffix) if self.kind == "constant" else self


COMPUTED = Source("computed")


class Trigger(NamedTuple):
    """Something that makes nodes run."""

    kind: Literal["restore", "init", "load", "signature", "save", "method", "gradient", "fetch"]
    """The first three happen on load. `load` is a method that Python's loader calls."""
    name: str = ""
    """The signature's key, or the method's path."""


@attrs.frozen
class Finding:
    """One thing that a node, or the model as a whole, does."""

    kind: Kind
    message: str
    """It follows the node's name, if there is a node."""
    node: str | None = None
    op: str | None = None
    function: str | None = None
    line: int = 0
    targets: tuple[Source, ...] = ()
    """All that the path or the address may be."""
    triggers: tuple[Trigger, ...] = ()
    """Empty if nothing reaches the node."""
    has_more_triggers: bool = False
    is_expected: bool = False
    """Whether it is just the model's own saver, or the reading of one of its assets."""
    embedded_in: tuple[str, ...] = ()
    """The nodes that run the graph which holds this one, outermost first."""
    tags: tuple[str, ...] | None = None
    """Of the meta graph, if the model has several."""
