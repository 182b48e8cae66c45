"""Rules written as patterns, such as `[n,k] [n] -> [n] [n,k]`: the inputs' shapes, then the results'.

    _           any input, or an unknown result
    x           a whole shape, by name
    [n,3,?]     dimensions: by name, of a fixed size, or of any size
    [*b,m,n]    `*b` is a run of any number of dimensions

A name stands for the same thing wherever it appears, and inputs that are left out may be anything. Results may also use

    $1  *$1     the integer that input 1 holds, and its elements as a shape
    @k  *@shape an integer attribute, and a shape attribute
    ...         the last result again, for all the rest
"""

from __future__ import annotations

import functools
from collections.abc import Mapping

from irdump.analysis.shapes.facts import Dim, Dims
from irdump.analysis.shapes.rules.node import Node, Output, Rule, table
from irdump.ir.dims import compatible, merge_dims, shape_text


def patterns(rules: Mapping[str, str]) -> dict[str, Rule]:
    """As `table`, for rules that are written as patterns."""
    return table({op_types: Pattern(text) for op_types, text in rules.items()})


def _terms(word: str) -> list[str]:
    return [term for term in word[1:-1].split(",") if term] if word[0] == "[" else [f"*{word}"]


class Pattern:
    """A rule in the notation above."""

    def __init__(self, text: str) -> None:
        self._text = text

    @functools.cached_property
    def _sides(self) -> list[list[list[str]]]:
        return [[_terms(word) for word in side.split()] for side in self._text.split("->")]

    def __call__(self, node: Node) -> list[Output]:
        inputs, results = self._sides
        match = _Match(node)
        for position, terms in enumerate(inputs):
            match.bind(position, terms)
        shapes: list[Output] = [match.build(terms) for terms in results if terms != ["*..."]]
        return shapes + shapes[-1:] * (node.result_count - len(shapes)) if len(shapes) < len(results) else shapes


class _Match:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._bound: dict[str, tuple[Dims, int]] = {}
        """The dimensions that each name stands for, and the input that they came from."""

    def bind(self, position: int, terms: list[str]) -> None:
        node = self._node
        run = next((place for place, term in enumerate(terms) if term[0] == "*"), None)
        shape = node.ranked(position, len(terms)) if run is None else node.at_least(position, len(terms) - 1)
        if shape is None or terms == ["*_"]:
            return
        start = 0
        for place, term in enumerate(terms):
            end = start + (len(shape) - len(terms) + 1 if place == run else 1)
            if term.isdigit():
                if shape[start] not in (None, int(term)):
                    node.refuse(f"dimension {start} of input {position} must be {term}", position)
            elif term != "?":
                self._bind_name(term, shape[start:end], position)
            start = end

    def _bind_name(self, name: str, dims: Dims, position: int) -> None:
        earlier, source = self._bound.setdefault(name, (dims, position))
        if not compatible(earlier, dims):
            self._node.refuse(f"{shape_text(earlier)} and {shape_text(dims)} must be equal", source, position)
        if (merged := merge_dims(earlier, dims) or ()) != earlier:
            self._bound[name] = merged, position

    def build(self, terms: list[str]) -> Dims | None:
        dims: list[Dim] = []
        for term in terms:
            part = self._dims_of(term)
            if part is None:
                return None
            dims += part
        return tuple(dims)

    def _dims_of(self, term: str) -> Dims | None:
        node = self._node
        if term in self._bound:
            return self._bound[term][0]
        if term.startswith("*$"):
            return node.sizes(int(term[2:]))
        if term.startswith("*@"):
            return node.declared(term[2:])
        if term[0] == "$":
            return (node.constant(int(term[1:])),)
        if term[0] == "@":
            return (node.attribute(term[1:], int),)
        if term[0] == "*":
            return None
        return (int(term) if term.isdigit() else None,)
