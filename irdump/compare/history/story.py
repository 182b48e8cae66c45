"""Tells what happened to one node in a dump folder: where it appeared, changed, moved and went."""

from __future__ import annotations

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Literal, TypeAlias

import attrs

from irdump.analysis.selection import no_such_node
from irdump.compare.differences.changes import Change, Detail, Diff, removed_functions, renamed_functions
from irdump.compare.history.timeline import Fusion, Order, Skipped, Step
from irdump.compare.history.tracing import DumpFolder
from irdump.errors import printable
from irdump.files import loading
from irdump.ir import Function, Module
from irdump.tfg.names import parse_input

_Place: TypeAlias = tuple[str | None, str]
"""A function, or None for the graph, and a node's name in it."""

_MOST_NAMES = 200_000
"""Kept to suggest one for a misspelt name."""


@attrs.frozen
class Event:
    """What one pass did to the node. `function`, `node` and `op` are as the pass left them."""

    step: Step
    kind: Literal["present", "added", "inlined", "changed", "removed"]
    """`present` in the first dump; `inlined` for a copy in a caller, which is followed from then on."""
    function: str | None
    node: str
    op: str
    details: tuple[Detail, ...] = ()
    replacements: tuple[str, ...] = ()
    """What the users of a removed node read instead."""

    @property
    def fusion(self) -> Fusion | None:
        """The one that the node went into, or that it is the result of."""
        return self.step.fusions_by_node.get((self.function, self.node))


@attrs.frozen
class Story:
    """A node's events in each graph that ever has it, by the graph's name."""

    folder: str
    node: str
    order: Order
    events: dict[str, tuple[Event, ...]]
    skipped: tuple[Skipped, ...] = ()
    matches: tuple[str, ...] = ()
    """If `node` is a pattern, the names that it matches."""


def replacements_in(diff: Diff) -> dict[_Place, dict[str, None]]:
    """For each node that lost users, what they read instead."""
    found: dict[_Place, dict[str, None]] = defaultdict(dict)
    for change in diff.changes:
        for detail in change.details:
            if detail.kind == "input" and detail.old and detail.new:
                found[change.function, parse_input(detail.old).node][detail.new] = None
    return found


def former_place(change: Change) -> _Place:
    moved, renamed = change.detail("function"), change.detail("name")
    return moved.old if moved else change.function, (renamed.old if renamed else change.node) or ""


def _endings(name: str) -> list[str]:
    """What follows each slash."""
    return [name[slash.end() :] for slash in re.finditer("/", name)]


class _Follower:
    """Follows the nodes whose names are wanted through one graph's dumps."""

    def __init__(self, is_wanted: Callable[[str], object]) -> None:
        self._is_wanted = is_wanted
        self._followed: dict[_Place, str] = {}
        """With the op of each."""
        self._shadowed: set[_Place] = set()
        """The functions' nodes that are not followed because the graph has one of the same name."""

    def events(self, step: Step, module: Module) -> Iterator[Event]:
        if step.diff is not None:
            yield from self._changes(step, step.diff)
        found: dict[_Place, str] = {
            (body.name if isinstance(body, Function) else None, op.name): op.op_type
            for body in module.bodies()
            for op in body.nodes()
            if self._is_wanted(op.name)
        }
        self._shadowed |= {
            (function, node) for function, node in found if function is not None and (None, node) in found
        }
        for place, op in found.items():
            if place not in self._followed and place not in self._shadowed:
                self._followed[place] = op
                yield Event(step, "present" if step.diff is None else "added", *place, op)

    def _changes(self, step: Step, diff: Diff) -> Iterator[Event]:
        new_names, removed = renamed_functions(diff), removed_functions(diff)
        before = {(new_names.get(function, function), node): op for (function, node), op in self._followed.items()}
        self._shadowed = {(new_names.get(function, function), node) for function, node in self._shadowed}
        in_functions = {(node, op) for (function, node), op in before.items() if function is not None}
        replacements = replacements_in(diff)
        arrived: dict[_Place, str] = {}
        for change in diff.changes:
            if change.node is None:
                continue
            function, node = former_place(change)
            former, place, op = (
                (new_names.get(function, function), node),
                (change.function, change.node),
                change.op or "",
            )
            if change.kind == "added":
                if in_functions and any((ending, op) in in_functions for ending in _endings(change.node)):
                    arrived[place] = op
                    yield Event(step, "inlined", *place, op)
            elif before.pop(former, None) is not None or (self._is_wanted(change.node) and not self._is_wanted(node)):
                if change.kind == "removed":
                    instead = () if place in step.fusions_by_node else tuple(replacements[place])
                    yield Event(step, "removed", *place, op, replacements=instead)
                else:
                    arrived[place] = op
                    yield Event(step, "changed", *place, op, change.details)
        # A pass may fuse a node and leave it, unused, for a later one to remove.
        yield from (Event(step, "changed", *place, op) for place, op in before.items() if place in step.fusions_by_node)
        yield from (Event(step, "removed", *place, op) for place, op in before.items() if place[0] in removed)
        self._followed = {place: op for place, op in before.items() if place[0] not in removed} | arrived


def follow(
    folder: loading.Path,
    node: str,
    *,
    graph: str = "",
    ignore: Collection[str] = (),
    load: Callable[[str], Module] = loading.load,
) -> Story:
    """The story of a node, through renames and into functions. The arguments and errors are those of `trace`.

    A name that no node has is taken as a shell pattern, such as `dense*/BiasAdd`. Raises UsageError if no dump has
    such a node.
    """
    folder, node = os.fspath(folder), parse_input(node).node
    dumps = DumpFolder(folder, load, graph, ignore)
    tests: list[Callable[[str], object]] = [node.__eq__]
    if set(node) & set("*?["):
        tests.append(re.compile(fnmatch.translate(node)).match)
    by_test: list[dict[str, list[Event]]] = [defaultdict(list) for _ in tests]
    names: set[str] = set()
    for group in dumps.groups:
        followers = list(map(_Follower, tests))
        for step, module in dumps.steps(group):
            if step.diff != Diff():  # Not `is_equal`: the follower must also learn of renumbered functions.
                for follower, found in zip(followers, by_test, strict=True):
                    for event in follower.events(step, module):
                        found[group.name].append(event)
                if not any(by_test) and len(names) < _MOST_NAMES:
                    names.update(op.name for body in module.bodies() for op in body.operations)
    exact, matching = by_test[0], by_test[-1]
    events = {name: tuple(listed) for name, listed in (exact or matching).items()}
    if not events:
        raise no_such_node(node, sorted(names), f" in {printable(folder)}")
    seen = dict.fromkeys(event.node for listed in events.values() for event in listed)
    matches = () if exact else tuple(filter(tests[-1], seen))
    return Story(folder, node, dumps.order, events, tuple(dumps.survey.skipped), matches)
