"""The `_class` attribute, with which a node asks to be on the same device as others."""

from __future__ import annotations

from collections.abc import Callable

from irdump.ir import Attributes, Region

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


def drop_stale_colocation(region: Region) -> bool:
    """TensorFlow does not load a node that is to be placed with one outside its body. Says if anything changed."""
    present = {op.name: op.name for op in region}
    changed = False
    cleaned: dict[int, tuple[Attributes, Attributes]] = {}  # Holding the old mapping keeps its id taken.
    for op in region:
        if COLOCATION in (old := op.attributes):
            if id(old) not in cleaned:
                cleaned[id(old)] = old, with_colocation_renamed(old, present.get)
            op.attributes = cleaned[id(old)][1]
            changed = changed or op.attributes is not old
    return changed
