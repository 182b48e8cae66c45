"""Where an operation came from, as MLIR models it. None is the unknown location."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import attrs

from irdump.ir.attributes import Attribute


@attrs.frozen
class FileLocation:
    """A place in a source file, or a range if it has an `end` line and column."""

    file: str
    line: int
    column: int
    end: tuple[int, int] | None = None


@attrs.frozen(cache_hash=True)
class NameLocation:
    """An original node's name, as `node` or `node@function`."""

    name: str
    child: Location = None


@attrs.frozen(cache_hash=True)
class CallSite:
    """Two or more frames, the callee first. Flat, where the text nests, so that no stack is too deep."""

    frames: tuple[Location, ...]


@attrs.frozen(cache_hash=True)
class FusedLocation:
    """Several locations that became one operation. Build one with `fuse`."""

    parts: tuple[Location, ...]
    metadata: Attribute | None = None


Location: TypeAlias = "FileLocation | NameLocation | CallSite | FusedLocation | None"


def fuse(locations: Iterable[Location], metadata: Attribute | None = None) -> Location:
    """Join locations as MLIR does: flattened, with no repeats and no unknowns."""
    parts: dict[Location, None] = {}
    for location in locations:
        if isinstance(location, FusedLocation) and location.metadata == metadata:
            parts.update(dict.fromkeys(location.parts))
        elif location is not None:
            parts[location] = None
    if metadata is None and len(parts) < 2:
        return next(iter(parts), None)
    return FusedLocation(tuple(parts) or (None,), metadata)


def walk_location(location: Location) -> Iterator[Location]:
    """The location and all that is nested in it, each before its parts."""
    pending = [location]
    while pending:
        current = pending.pop()
        yield current
        if isinstance(current, NameLocation):
            pending.append(current.child)
        elif isinstance(current, CallSite):
            pending.extend(reversed(current.frames))
        elif isinstance(current, FusedLocation):
            pending.extend(reversed(current.parts))
