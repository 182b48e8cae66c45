"""Breadth-first search over any kind of node."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reachable(roots: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]) -> list[_Node]:
    """The roots and all that they lead to, each once, the nearest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found
