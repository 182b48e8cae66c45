"""Prints locations, and numbers the `#loc` aliases that stand for them."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from irdump.ir import CallSite, FileLocation, FusedLocation, Location, Module, NameLocation, Region
from irdump.ir.operations import operations_in
from irdump.text.flags import PrintFlags
from irdump.text.literals import string_literal
from irdump.text.printing.attributes import AttributePrinter


@attrs.define(eq=False)
class _Node:
    """A location as MLIR sees it, with each call site a callee and a caller. Equal ones are one object."""

    location: Location
    parts: list[_Node]
    depth: int
    alias: str = ""
    is_needed_early: bool = False


class LocationPrinter:
    """Prints the locations of one module."""

    def __init__(self, module: Module, flags: PrintFlags, attributes: AttributePrinter) -> None:
        self._pretty = flags.pretty_debug_info
        self._attributes = attributes
        self._nodes: dict[Location, _Node] = {}
        self._calls: dict[tuple[_Node, _Node], _Node] = {}
        self._visited: list[_Node] = []
        self._aliased: list[_Node] = []
        if not flags.local_scope:
            self._node(module.location)
            for body in () if flags.skip_regions else module.bodies():
                self._node(body.location)
                self._visit(body, shows_arguments=flags.generic)
            self._aliased = sorted(self._visited, key=lambda node: node.depth)
            for number, node in enumerate(self._aliased):
                node.alias = f"#loc{number or ''}"

    def trailing(self, location: Location, *, allow_alias: bool = True) -> str:
        """What follows an operation or a block argument."""
        node = self._node(location)
        return f" loc({node.alias})" if node.alias and allow_alias and not self._pretty else f" {self._whole(node)}"

    def definitions(self, *, before_module: bool) -> Iterator[str]:
        for node in self._aliased:
            if node.is_needed_early == before_module:
                yield f"{node.alias} = {self._whole(node)}\n"

    def _visit(self, region: Region, *, shows_arguments: bool) -> None:
        early = [self._node(argument.location) for argument in region.arguments] if shows_arguments else []
        for node in early:
            if not node.is_needed_early:
                node.is_needed_early = True
                early += node.parts
        for op in operations_in([region]):
            self._node(op.location)
            for nested in op.regions:
                self._visit(nested, shows_arguments=True)

    def _node(self, location: Location) -> _Node:
        node = self._nodes.get(location)
        if node is None:
            if isinstance(location, CallSite):
                *callees, node = map(self._node, location.frames)
                for callee in reversed(callees):
                    if (callee, node) not in self._calls:
                        self._calls[callee, node] = self._new(location, [callee, node])
                    node = self._calls[callee, node]
            elif isinstance(location, FusedLocation):
                node = self._new(location, [self._node(part) for part in location.parts])
            else:
                child = location.child if isinstance(location, NameLocation) else None
                node = self._new(location, [self._node(child)] if child else [])
            self._nodes[location] = node
        return node

    def _new(self, location: Location, parts: list[_Node]) -> _Node:
        self._visited.append(_Node(location, parts, 1 + max((part.depth for part in parts), default=0)))
        return self._visited[-1]

    def _whole(self, node: _Node) -> str:
        return self._spelled(node) if self._pretty else f"loc({self._spelled(node)})"

    def _part(self, node: _Node) -> str:
        return node.alias or self._spelled(node)

    def _spelled(self, node: _Node) -> str:
        location, pretty = node.location, self._pretty
        if location is None:
            return "[unknown]" if pretty else "unknown"
        if isinstance(location, FileLocation):
            return self._file(location)
        if isinstance(location, CallSite):
            return self._call_site(node)
        parts = ", ".join(map(self._part, node.parts))
        if isinstance(location, NameLocation):
            return string_literal(location.name) + (f"({parts})" if parts else "")
        metadata = "" if location.metadata is None else f"<{self._attributes.text(location.metadata)}>"
        return f"{'' if pretty else 'fused'}{metadata}[{parts}]"

    def _file(self, location: FileLocation) -> str:
        file = location.file if self._pretty and location.file.isprintable() else string_literal(location.file)
        text = f"{file}:{location.line}:{location.column}"
        if location.end is None:
            return text
        line, column = location.end
        return f"{text} to {'' if line == location.line else line}:{column}"

    def _call_site(self, node: _Node) -> str:
        links: list[str] = []
        while not links or (isinstance(node.location, CallSite) and not node.alias):
            callee, node = node.parts
            if not self._pretty:
                links.append(f"callsite({self._part(callee)} at ")
            elif isinstance(callee.location, NameLocation) and isinstance(node.location, FileLocation):
                links.append(f"{self._part(callee)} at ")
            else:
                links.append(f"{self._part(callee)}\n at ")
        return "".join(links) + self._part(node) + ("" if self._pretty else ")" * len(links))
