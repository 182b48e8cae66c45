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
    """A region and its calling context: all that a visit depends on."""

    region: Region
    arguments: tuple[Fact, ...]
    captured: tuple[Fact, ...] = ()
    """The facts about the outer values that a nested region uses."""
    trusts_declarations: bool = True


class Mismatch(NamedTuple):
    """Inputs of a node that cannot fit."""

    cause: str
    positions: tuple[int, ...]
    runs: bool
    is_demand: bool = False
    """Whether it is one of the loader's demands, which may be about a value or an attribute."""
    attribute: str | None = None


class Misstatement(NamedTuple):
    """A result whose declared shape is not the one that it has."""

    port: int
    inferred: Fact
    declared: Fact


@attrs.define(eq=False)
class Visit:
    """The outcome of one request."""

    region: Region
    function: Function | None
    """The function that is the region or holds it."""
    results: tuple[Fact, ...] = ()
    facts: Facts = attrs.Factory(dict)
    mismatches: dict[Operation, Mismatch] = attrs.Factory(dict)
    misstatements: dict[Operation, Misstatement] = attrs.Factory(dict)
    faulty_callees: dict[Operation, list[Visit]] = attrs.Factory(dict)
    """For each call, the visits of its callees that have faults, directly or in their own callees."""

    @property
    def has_faults(self) -> bool:
        return bool(self.mismatches or self.misstatements or self.faulty_callees)


Resumable: TypeAlias = Generator[Request, Visit, _T]
"""A coroutine that yields a request and is resumed with its visit, so that deep calls need no recursion."""
