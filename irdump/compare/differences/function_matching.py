"""Pairs the functions of two modules. TensorFlow numbers them anew on every trace, so their names are not enough."""

from __future__ import annotations

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from irdump.compare.differences.normal_form import Side, without_numbers
from irdump.ir import Function, Graph


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts `f_9` before `f_10`."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part.lstrip("0")), part.lstrip("0")) if odd % 2 else (0, part) for odd, part in enumerate(parts)]


class _Library:
    """One side's functions."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.by_name = side.module.functions_by_name()
        self.unmatched = dict.fromkeys(sorted(side.module.functions, key=lambda function: natural_key(function.name)))
        self.contents = functools.cache(self._contents)
        self.nodes = functools.cache(_node_names)
        self.call_sites = functools.cache(self._call_sites)

    def _contents(self, function: Function) -> int:
        """Equal for functions that hold the same ops with the same attributes, whatever anything is named."""
        tally = Counter((self.side.form(op).key, len(op.inputs)) for op in function.nodes())
        return hash((frozenset(tally.items()), len(function.results)))

    def _call_sites(self, body: Graph | Function) -> dict[str | None, tuple[str, ...]]:
        """The functions that each node names, and under None those that the body's own attributes do."""
        sites: dict[str | None, tuple[str, ...]] = {None: self.side.own_form(body).callees}
        return sites | {op.name: callees for op in body.walk() if (callees := self.side.form(op).callees)}

    @functools.cached_property
    def called(self) -> set[str]:
        return {name for body in self.side.module.bodies() for site in self.call_sites(body).values() for name in site}


class _Matcher:
    def __init__(self, old: Side, new: Side) -> None:
        self._old, self._new = _Library(old), _Library(new)
        self.pairs: dict[Function, Function] = {}
        graphs = old.module.graph, new.module.graph
        self._unvisited: list[tuple[Graph | Function, Graph | Function]] = []
        if graphs[0] and graphs[1]:
            self._unvisited.append((graphs[0], graphs[1]))

    def match(self) -> None:
        """From the strongest evidence to the weakest."""
        # Where numbers have shifted, a function may have the name that a like one had before.
        shifted = {without_numbers(name) for name in self._old.by_name if name not in self._new.by_name}
        self._pair_by(lambda library, f: without_numbers(f.name) not in shifted and (f.name, library.contents(f)))
        # Entry points go first, because only their callers tell two identical functions apart.
        self._pair_by(lambda library, f: f.name not in library.called and (f.name, library.contents(f)))
        self._pair_by(lambda library, f: f.name not in library.called and (_likeness(library, f), library.nodes(f)))
        self._pair_by(lambda library, f: f.name not in library.called and _likeness(library, f))
        self._pair_by(lambda library, f: (f.name, library.contents(f)))
        self._pair_by(_likeness)
        self._pair_by(lambda _, f: f.name)
        self._pair_by(lambda library, f: (library.contents(f), library.nodes(f)))
        self._pair_by(lambda library, f: library.contents(f))
        self._pair_by(lambda _, f: without_numbers(f.name))
        modules = self._old.side.module, self._new.side.module
        if all(module.graph is None and len(module.functions) == 1 for module in modules):
            self._pair_by(lambda _, f: True)

    def _pair(self, old: Function, new: Function) -> None:
        self.pairs[old] = new
        del self._old.unmatched[old], self._new.unmatched[new]
        self._unvisited.append((old, new))

    def _pair_by(self, key: Callable[[_Library, Function], Hashable]) -> None:
        """Pair those with the same key, unless it is False, in the order of their numbers."""
        if not (self._old.unmatched and self._new.unmatched):
            return
        candidates: dict[Hashable, list[Function]] = defaultdict(list)
        for function in reversed(self._new.unmatched):
            candidates[key(self._new, function)].append(function)
        candidates.pop(False, None)
        for function in list(self._old.unmatched):
            if alike := candidates.get(key(self._old, function)):
                self._pair(function, alike.pop())
        self._follow_calls()

    def _follow_calls(self) -> None:
        """Pair the functions that the same node of paired bodies calls."""
        while self._unvisited and self._old.unmatched and self._new.unmatched:
            old_body, new_body = self._unvisited.pop()
            new_sites = self._new.call_sites(new_body)
            sites = self._old.call_sites(old_body).items()
            calls = (pair for node, callees in sites for pair in zip(callees, new_sites.get(node, ()), strict=False))
            for old_name, new_name in dict.fromkeys(calls):
                old, new = self._old.by_name.get(old_name), self._new.by_name.get(new_name)
                if old in self._old.unmatched and new in self._new.unmatched and self._may_be_one(old, new):
                    self._pair(old, new)

    def _may_be_one(self, old: Function, new: Function) -> bool:
        is_alike = self._old.contents(old) == self._new.contents(new)
        if without_numbers(old.name) == without_numbers(new.name):
            return is_alike or old.name == new.name or old.name not in self._new.by_name
        if old.name in self._new.by_name or new.name in self._old.by_name:
            return False
        names = self._old.nodes(old), self._new.nodes(new)
        return is_alike or 2 * len(names[0] & names[1]) > max(map(len, names))


def _node_names(function: Function) -> frozenset[str]:
    return frozenset(op.name for op in function.operations)


def _likeness(library: _Library, function: Function) -> Hashable:
    return without_numbers(function.name), library.contents(function)


def match_functions(old: Side, new: Side) -> dict[Function, Function]:
    """The new counterpart of each old function that has one."""
    matcher = _Matcher(old, new)
    matcher.match()
    return matcher.pairs
