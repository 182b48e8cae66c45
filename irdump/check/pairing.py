"""Decides which input of one graph gets the same values as which of the other."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Sequence

from irdump.check.runnable import Runnable
from irdump.check.wiring import Wiring, not_found
from irdump.errors import UsageError, printable, quote
from irdump.ir import Value
from irdump.ir.dims import compatible

_MOST_LISTED = 5


class InputPairs:
    """Inputs with one label get the same values. That is their own name, or `T=U` for two that were paired."""

    def __init__(self, graphs: Sequence[Runnable]) -> None:
        self._graphs = graphs
        self.labels: tuple[dict[Value, str], dict[Value, str]] = {}, {}
        """For each graph, those of its paired inputs."""

    def add(self, first: str, second: str) -> str:
        """Returns the label of the pair."""
        label = f"{first}={second}"
        for graph, labels, name in zip(self._graphs, self.labels, (first, second), strict=True):
            value = graph.input(name)
            if value is None:
                raise UsageError(not_found(name, [graph], graph.signature.inputs, "input"))
            if labels.setdefault(value, label) != label:
                raise UsageError(f"--feed pairs {quote(name)} twice, in {quote(labels[value])} and {quote(label)}")
        return label

    def label(self, name: str) -> str:
        """Of an input that the user may have spelled in several ways. The first graph's names come first."""
        for graph, labels in zip(self._graphs, self.labels, strict=True):
            if value := graph.input(name):
                return labels.get(value) or graph.label(value)
        keys = (key for graph in self._graphs for key in graph.signature.inputs)
        raise UsageError(not_found(name, self._graphs, keys, "input"))

    def renamed(
        self, wirings: Sequence[Wiring], given: Collection[str], apart: Collection[str]
    ) -> tuple[str, str] | None:
        """The two names of the input that was renamed, if one was. Raises UsageError if that would be a guess.

        `given` are the labels that have arrays, and `apart` those that the user left unpaired on purpose.
        """
        first, second = ([name for name in self._foreign(wirings, side) if name not in apart] for side in (0, 1))
        if not first or not second or all(name in given for name in first + second):
            return None
        if len(first) == len(second) == 1 and _are_alike(wirings, first[0], second[0]):
            return first[0], second[0]
        files = [printable(graph.file) for graph in self._graphs]
        example = printable(shlex.quote(f"{first[0]}={second[0]}"))
        raise UsageError(
            f"only {files[0]} has {_listed(first)}, and only {files[1]} has {_listed(second)}; pair inputs as in"
            f" --feed {example}, or name one alone in --feed if it has no counterpart"
        )

    def _foreign(self, wirings: Sequence[Wiring], side: int) -> list[str]:
        """This side's unpaired inputs, but for those that the other graph has too and just does not use."""
        own, other = wirings[side], wirings[1 - side]
        taken = {*other.feeds.values(), *self.labels[1 - side]}
        return [
            name
            for name, value in own.feeds.items()
            if name not in other.feeds and value not in self.labels[side]
            if (namesake := other.graph.input(name)) is None or namesake in taken
        ]


def _are_alike(wirings: Sequence[Wiring], first: str, second: str) -> bool:
    left, right = wirings[0].feeds[first], wirings[1].feeds[second]
    shapes = wirings[0].graph.declared_shape(left), wirings[1].graph.declared_shape(right)
    return left.dtype.base is right.dtype.base and compatible(*shapes)


def _listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(quote, names[:_MOST_LISTED])) + rest
