"""The actions of the grammar's rules for locations, whose aliases can be resolved only at the end of the text."""

from __future__ import annotations

from typing import Any, NamedTuple

from irdump.ir import CallSite, FileLocation, Location, NameLocation
from irdump.ir.locations import fuse
from irdump.text.parsing.attributes import AttributeActions, Children, Extents, text_of
from irdump.text.parsing.syntax import MAX_NESTING, TfgSyntaxError
from irdump.text.parsing.tensors import integer

MAX_FRAMES = 2000
"""Of one call stack: twice what Python allows by default."""


class _Draft(NamedTuple):
    """A location with parts, any of which may be an alias's name."""

    kind: str
    near: str
    parts: list[Any]
    metadata: Any = None


class LocationAliases:
    """The location aliases of one text."""

    def __init__(self) -> None:
        self.drafts: dict[str, Any] = {}
        self._resolved: dict[str, Location] = {}
        self._extents = Extents()

    def resolve(self, draft: Any, line: int, depth: int = 0) -> Location:
        if depth > 2 * MAX_NESTING:
            raise TfgSyntaxError(f"the location holds itself, or nests more than {MAX_NESTING} deep", "loc", line)
        if isinstance(draft, str):
            if draft not in self._resolved:
                self._resolved[draft] = self.resolve(self._definition(draft, line), line, depth + 1)
            return self._resolved[draft]
        if not isinstance(draft, _Draft):
            location: Location = draft
            return location
        parts = [self.resolve(part, line, depth + 1) for part in self._parts(draft, line)]
        if draft.kind == "name":
            made: Location = NameLocation(text_of(draft.near), parts[0])
        else:
            made = CallSite(tuple(parts)) if draft.kind == "call" else fuse(parts, draft.metadata)
        return made if made is None else self._extents.checked(made, parts, draft.near)

    def _definition(self, alias: str, line: int) -> Any:
        if alias not in self.drafts:
            raise TfgSyntaxError(f"the location alias {alias} is never defined", alias, line)
        return self.drafts[alias]

    def _parts(self, draft: _Draft, line: int) -> list[Any]:
        """For a call site, the whole chain of its callers, which is followed without recursion."""
        if draft.kind != "call":
            return draft.parts
        frames: list[Any] = []
        rest: Any = draft
        for _ in range(2 * MAX_FRAMES):
            if isinstance(rest, str):
                rest = self._definition(rest, line)
            elif isinstance(rest, _Draft) and rest.kind == "call":
                frames.append(rest.parts[0])
                rest = rest.parts[1]
            else:
                return [*frames, rest]
        raise TfgSyntaxError(f"the call site holds itself, or has more than {MAX_FRAMES:,} frames", draft.near)


def _unsigned(token: str) -> int:
    return integer(token, 0, 2**32, "a line or column")


class LocationActions(AttributeActions):
    """Adds locations."""

    def reset(self) -> None:
        super().reset()
        self.locations = LocationAliases()

    def location_alias(self, children: Children) -> None:
        name, draft = children
        if name in self.locations.drafts:
            raise TfgSyntaxError(f"the alias {name} is defined twice", name)
        self.locations.drafts[str(name)] = draft

    def read_aliases(self, children: Children) -> None:
        for alias in children[0].value:
            self.location_alias(alias)

    def unknown_location(self, _: Children) -> None:
        return None

    def location_use(self, children: Children) -> Any:
        return children[0]

    def file_location(self, children: Children) -> FileLocation:
        file, line, column, end_line, end_column = children
        start = _unsigned(line), _unsigned(column)
        end = (_unsigned(end_line or line), _unsigned(end_column)) if end_column else start
        return FileLocation(text_of(file), *start, None if end == start else end)

    def name_location(self, children: Children) -> _Draft:
        return _Draft("name", children[0], children[1:])

    def call_site(self, children: Children) -> _Draft:
        return _Draft("call", children[0], children[1:])

    def fused_location(self, children: Children) -> _Draft:
        return _Draft("fused", children[0], children[2:], children[1])
