"""One analysis of a graph, function or region, for given facts about its arguments."""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

import attrs

from irdump.analysis.shapes.facts import UNKNOWN, Fact
from irdump.ir import Function, Operation, Region, Value

_T = TypeVar("_T")

Facts: TypeAlias = dict[Operation, tuple[Fact, ...]]


def fact_of(facts: Facts, value: Value) -> Fact:
    results = facts.get(value.op, ())
    return results[value.port] if value.port < len(results) else UNKNOWN


class Request(NamedTuple):
    """What a visit depends on."""

    region: Region
    arguments: tuple[Fact, ...]
    captured: tuple[Fact, ...] = ()
    """Of the outer values that a nested region uses."""
    trusts_declarations: bool = True


class Mismatch(NamedTuple):
    """Inputs of a node that cannot fit."""

    cause: str
    positions: tuple[int, ...]
    runs: bool


class Misstatement(NamedTuple):
    """A result whose declared shape is not the one that it has."""

    port: int
    inferred: Fact
    declared: Fact


@attrs.define(eq=False)
class Visit:
    """What one request came to."""

    region: Region
    function: Function | None
    """The function that is the region or holds it."""
    results: tuple[Fact, ...] = ()
    facts: Facts = attrs.Factory(dict)
    mismatches: dict[Operation, Mismatch] = attrs.Factory(dict)
    misstatements: dict[Operation, Misstatement] = attrs.Factory(dict)
    troubled_callees: dict[Operation, list[Visit]] = attrs.Factory(dict)
    """The visits that each node may lead to, of those that found something or lead on to one that did."""

    @property
    def is_troubled(self) -> bool:
        return bool(self.mismatches or self.misstatements or self.troubled_callees)


Steps: TypeAlias = Generator[Request, Visit, _T]
"""Work that asks for visits instead of making them, so that deep calls need no deep stack."""
