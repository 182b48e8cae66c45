"""Pairs the nodes of two bodies: by name, and those that are left by their place in the graph.

A node that is left gets two digests, of all that leads to it and of all that it leads to. Nodes whose digests agree
are paired, and the match then spreads to the like neighbours of each pair. All of it is linear in the edges.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from irdump.analysis.order import topological_order
from irdump.compare.differences.normal_form import origin_of, without_numbers
from irdump.ir import Function, Graph, Operation, Region
from irdump.ir.operations import GET_RESULT
from irdump.tfg.dialect import NEXT_ITERATION_OPS

Label: TypeAlias = Callable[[Operation], Hashable]
"""Equal, on either side, for nodes with the same op and attributes."""

_Edge: TypeAlias = tuple[Hashable, Operation]
"""The position and port of an edge, or None for a control edge, and the node at its other end."""


class Matching(NamedTuple):
    """`pairs` maps old nodes to new ones."""

    pairs: dict[Operation, Operation]
    removed: list[Operation]
    added: list[Operation]


def match_nodes(old: Graph | Function, new: Graph | Function, old_label: Label, new_label: Label) -> Matching:
    old_nodes, new_nodes = _nodes(old), _nodes(new)
    pairs: dict[Operation, Operation] = {}
    if [without_numbers(op.name) for op in old.arguments] == [without_numbers(op.name) for op in new.arguments]:
        pairs |= zip(old.arguments, new.arguments, strict=True)
    named = _by_unique_name(new_nodes[len(pairs) :])
    pairs |= {op: named[name] for name, op in _by_unique_name(old_nodes[len(pairs) :]).items() if name in named}
    if len(pairs) == len(old_nodes) == len(new_nodes):
        return Matching(pairs, [], [])

    taken = set(pairs.values())
    for old_argument, new_argument in zip(old.arguments, new.arguments, strict=False):
        if old_argument not in pairs and new_argument not in taken:
            pairs[old_argument] = new_argument
    if len(pairs) < min(len(old_nodes), len(new_nodes)):
        known = {**pairs, old.terminator: new.terminator} if old.terminator and new.terminator else pairs
        sides = _MatchSide(old, old_nodes, old_label, known), _MatchSide(new, new_nodes, new_label, known.values())
        pairs |= _StructuralMatcher(*sides).match(known)
    taken = set(pairs.values())
    return Matching(pairs, [op for op in old_nodes if op not in pairs], [op for op in new_nodes if op not in taken])


def _nodes(body: Graph | Function) -> list[Operation]:
    """A `get_result` is part of an edge. If an edge starts at one, as when two are chained, it counts as a node."""
    operations = body.walk()
    get_results = [op for op in operations if op.op_type == GET_RESULT]
    sources = {source for op in operations for _, source in _edges_into(op)} if get_results else set()
    return body.nodes() + [op for op in get_results if op in sources]


def _by_unique_name(nodes: list[Operation]) -> dict[str, Operation]:
    named = {op.name: op for op in nodes}
    if len(named) < len(nodes):
        named = {name: named[name] for name, count in Counter(op.name for op in nodes).items() if count == 1}
    named.pop("", None)
    return named


def _edges_into(op: Operation) -> list[_Edge]:
    edges: list[_Edge] = []
    for position, value in enumerate(op.inputs):
        source, port = origin_of(value)
        edges.append(((position, port), source))
    return edges + [(None, source) for source in dict.fromkeys(op.controls)] if op.controls else edges


class _MatchSide:
    """One side of a structural match."""

    def __init__(self, body: Region, nodes: list[Operation], label: Label, paired: Iterable[Operation]) -> None:
        self.numbers = {op: number for number, op in enumerate(paired)}
        """The two nodes of a pair have the same number."""
        self.left = {op: hash(label(op)) for op in nodes if op not in self.numbers}
        """The label of each node that is not paired yet."""
        self.sources: dict[Operation, list[_Edge]] = {}
        self.users: dict[Operation, list[_Edge]] = defaultdict(list)
        for op in [*nodes, body.terminator] if body.terminator else nodes:
            self.sources[op] = edges = _edges_into(op)
            for role, source in edges:
                self.users[source].append((role, op))
        unpaired = Region([op for op in body.walk() if op not in self.numbers])
        order = [op for op in topological_order(unpaired) if op in self.left]
        self.above = self._digests(order, self.sources)
        self.below = self._digests(order[::-1], self.users)

    def _digests(self, order: list[Operation], edges: Mapping[Operation, list[_Edge]]) -> dict[Operation, int]:
        digests = {**self.numbers, **self.left}
        found = dict(self.left)
        for op in order:
            # A sum, so that the order of the edges does not count.
            total = sum([hash((role, digests.get(other))) for role, other in edges[op]])
            found[op] = hash((self.left[op], total))
            if op.op_type not in NEXT_ITERATION_OPS:  # Digests do not follow a loop's back edge.
                digests[op] = found[op]
        return found

    def both_digests(self, op: Operation) -> Hashable:
        return self.above[op], self.below[op]

    def surroundings(self, op: Operation) -> tuple[frozenset[Hashable], frozenset[Hashable]]:
        """Its edges from and to the nodes that are paired."""
        sources, users = (
            frozenset((role, self.numbers[other]) for role, other in edges if other in self.numbers)
            for edges in (self.sources[op], self.users[op])
        )
        return sources, users


def _unique_pairs(
    old: Iterable[tuple[Hashable, Operation]], new: Iterable[tuple[Hashable, Operation]]
) -> Iterator[tuple[Operation, Operation]]:
    """The nodes that are alone with their key on both sides."""
    olds: dict[Hashable, Operation | None] = {}
    news: dict[Hashable, Operation | None] = {}
    for keyed, alone in (old, olds), (new, news):
        for key, op in keyed:
            alone[key] = None if key in alone else op
    return ((op, counterpart) for key, op in olds.items() if op and (counterpart := news.get(key)))


class _StructuralMatcher:
    def __init__(self, old: _MatchSide, new: _MatchSide) -> None:
        self._old, self._new = old, new
        self._pairs: dict[Operation, Operation] = {}
        self._unvisited: list[tuple[Operation, Operation]] = []
        self._refused: set[tuple[Operation, Operation]] = set()

    def match(self, known: Mapping[Operation, Operation]) -> dict[Operation, Operation]:
        """The further pairs, from the strongest evidence to the weakest. A node that is its own key pairs with none."""
        self._unvisited += known.items()
        self._pair_by(_MatchSide.both_digests)
        self._pair_arbitrarily(_MatchSide.both_digests)
        self._pair_by(lambda side, op: side.above[op] if side.sources[op] else op)
        self._pair_by(lambda side, op: side.below[op] if side.users[op] else op)
        # Renamed and changed at once: just the op and all the neighbours are the same.
        self._pair_by(lambda side, op: (op.op_type, around) if any(around := side.surroundings(op)) else op)
        self._pair_arbitrarily(lambda side, op: (side.left[op], around) if any(around := side.surroundings(op)) else op)
        self._pair_arbitrarily(lambda _, op: op.name or op)  # A name that several nodes have.
        return self._pairs

    def _pair(self, old: Operation, new: Operation) -> None:
        self._pairs[old] = new
        self._old.numbers[old] = self._new.numbers[new] = len(self._old.numbers)
        del self._old.left[old], self._new.left[new]
        self._unvisited.append((old, new))

    def _pair_by(self, key: Callable[[_MatchSide, Operation], Hashable]) -> None:
        old, new = ([(key(side, op), op) for op in side.left] for side in (self._old, self._new))
        for pair in _unique_pairs(old, new):
            self._pair(*pair)
        self._spread()

    def _pair_arbitrarily(self, key: Callable[[_MatchSide, Operation], Hashable]) -> None:
        """Pair nodes that cannot be told apart. Any choice will do, if each spreads before the next is made."""
        old_nodes, new_nodes = (sorted(side.left, key=lambda op: op.name) for side in (self._old, self._new))
        candidates: dict[Hashable, list[Operation]] = defaultdict(list)
        for op in reversed(new_nodes):
            candidates[key(self._new, op)].append(op)
        for op, alike in [(op, candidates[key(self._old, op)]) for op in old_nodes]:
            while alike and op in self._old.left:
                if (counterpart := alike.pop()) in self._new.left:
                    self._pair(op, counterpart)
                    self._spread()

    def _spread(self) -> None:
        """Pair the like nodes that have the same edge to or from a pair."""
        old, new = self._old, self._new
        while self._unvisited and old.left and new.left:
            old_op, new_op = self._unvisited.pop()
            for old_edges, new_edges in (old.sources, new.sources), (old.users, new.users):
                if keyed := [((role, old.left[op]), op) for role, op in old_edges[old_op] if op in old.left]:
                    others = [((role, new.left[op]), op) for role, op in new_edges[new_op] if op in new.left]
                    for pair in _unique_pairs(keyed, others):
                        if pair[0] in old.left and pair[1] in new.left and self._mostly_agree(*pair):
                            self._pair(*pair)

    def _mostly_agree(self, old: Operation, new: Operation) -> bool:
        if self._old.both_digests(old) == self._new.both_digests(new):
            return True
        if (old, new) in self._refused:  # Asking again through each of its edges would be quadratic.
            return False
        sides = list(zip(self._old.surroundings(old), self._new.surroundings(new), strict=True))
        if 2 * sum(len(a & b) for a, b in sides) > sum(max(len(a), len(b)) for a, b in sides):
            return True
        self._refused.add((old, new))
        return False
