"""The `_class` attribute, with which a node asks to be on the same device as others."""

from __future__ import annotations

from collections.abc import Callable

from irdump.ir import Attributes

COLOCATION = "_class"
_PREFIX = "loc:@"


def colocated_with(attributes: Attributes) -> list[str]:
    """The names of the nodes."""
    entries = attributes.get(COLOCATION)
    if not isinstance(entries, tuple):
        return []
    return [entry[len(_PREFIX) :] for entry in entries if isinstance(entry, str) and entry.startswith(_PREFIX)]


def with_colocation_renamed(attributes: Attributes, rename: Callable[[str], str | None]) -> Attributes:
    """A node that `rename` maps to None is dropped. Gives the same mapping if nothing changes."""
    old = colocated_with(attributes)
    new = [name for name in map(rename, old) if name is not None]
    if new == old:
        return attributes
    rest = {key: value for key, value in attributes.items() if key != COLOCATION}
    return {**rest, COLOCATION: tuple(_PREFIX + name for name in new)} if new else rest
