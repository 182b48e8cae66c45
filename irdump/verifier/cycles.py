"""Finds cycles among nodes or functions, with no recursion. `graphlib` stops at the first."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)

_LONGEST_SHOWN = 12


def find_cycles(edges: Mapping[Node, Collection[Node]]) -> list[list[Node]]:
    """For each strongly connected component, a shortest cycle through its first member, in the order of the edges."""
    rank = {node: position for position, node in enumerate(edges)}
    cycles = [
        _shortest_cycle(min(component, key=rank.__getitem__), component, edges)
        for component in _cyclic_components(edges)
    ]
    return sorted(cycles, key=lambda cycle: rank[cycle[0]])


def cycle_text(labels: Sequence[str]) -> str:
    """`a -> b -> a`, with the middle of a long cycle left out."""
    if len(labels) > _LONGEST_SHOWN:
        labels = [*labels[:8], f"({len(labels) - 11:,} more)", *labels[-3:]]
    return " -> ".join([*labels, labels[0]])


def _cyclic_components(edges: Mapping[Node, Collection[Node]]) -> Iterator[set[Node]]:
    """The strongly connected components that have a cycle, by Tarjan's algorithm."""
    lowest: dict[Node, int] = {}
    stack: list[Node] = []
    finished = len(edges)
    for root in edges:
        if root in lowest:
            continue
        lowest[root] = 0
        stack.append(root)
        path = [(root, 0, iter(edges[root]))]
        while path:
            node, depth, targets = path[-1]
            for target in targets:
                if target in lowest:
                    lowest[node] = min(lowest[node], lowest[target])
                elif target in edges:
                    lowest[target] = len(stack)
                    path.append((target, len(stack), iter(edges[target])))
                    stack.append(target)
                    break
            else:
                path.pop()
                if lowest[node] < depth:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
                    continue
                members = stack[depth:]
                del stack[depth:]
                lowest.update(dict.fromkeys(members, finished))
                if len(members) > 1 or node in edges[node]:
                    yield set(members)


def _shortest_cycle(start: Node, component: set[Node], edges: Mapping[Node, Collection[Node]]) -> list[Node]:
    came_from: dict[Node, Node] = {}
    queue = [start]
    for node in queue:
        for target in edges[node]:
            if target in component and target not in came_from:
                came_from[target] = node
                queue.append(target)
        if start in came_from:
            break
    backwards = [came_from[start]]
    while backwards[-1] != start:
        backwards.append(came_from[backwards[-1]])
    return backwards[::-1]
