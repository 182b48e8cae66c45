"""Finds the dumps of a folder whose order among themselves is certain from their names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from irdump.compare.history.dump_names import DumpName, PipelineStage
from irdump.compare.history.survey import Dump

_TRAILING_NUMBER = re.compile(r"(?s)(?P<stem>.*?)(?:_(?P<number>[0-9]{1,6}))?")

_Place = tuple[Hashable, tuple[int, ...]]
"""A series, and a position in it."""


def _places(name: DumpName) -> Iterator[_Place]:
    if name.counter is not None:
        yield name.graph, (name.counter,)
    elif name.stage is PipelineStage.GRAPPLER:
        yield (name.address, name.iteration, name.label), (name.clash,)
        if name.iteration is not None and not name.is_optimizer:
            yield (name.address, name.iteration), (name.clash, *name.rank)
    elif name.stage is not None:
        yield (name.stage, name.graph), (name.clash, *name.rank)


def _series(placed: Iterable[tuple[_Place, Dump]]) -> list[list[Dump]]:
    series: dict[Hashable, list[Dump]] = defaultdict(list)
    for (key, _), dump in sorted(placed, key=lambda entry: entry[0][1]):
        series[key].append(dump)
    return list(series.values())


def tensorflow_series(dumps: Iterable[Dump]) -> list[list[Dump]]:
    """The series that TensorFlow's counters, and its pairs of before and after, put in order."""
    return _series((place, dump) for dump in dumps for place in _places(dump.name))


def numbered_series(dumps: Iterable[Dump]) -> list[list[Dump]]:
    """Among the other names, each series such as `graph`, `graph_1`, `graph_2`."""
    return _series(
        ((found["stem"], (int(found["number"] or -1),)), dump)
        for dump in dumps
        if not dump.name.is_tensorflows and (found := _TRAILING_NUMBER.fullmatch(dump.name.label))
    )


def pipeline_runs(dumps: Iterable[Dump]) -> Iterator[tuple[int, list[Dump]]]:
    """The dumps that have a counter, run by run, with the number of the run among those of its function.

    TensorFlow may take one function through its pipeline several times, and the counter just goes on.
    """
    for series in tensorflow_series(dump for dump in dumps if dump.name.counter is not None):
        runs: list[list[Dump]] = []
        stage = 0
        seen: set[Hashable] = set()
        for dump in series:
            name = dump.name
            step = name.stage, name.rank, name.label
            if not runs or (name.stage and (name.stage < stage or step in seen)):
                runs.append([])
                stage, seen = 0, set()
            runs[-1].append(dump)
            stage = name.stage or stage
            seen.add(step)
        yield from enumerate(runs)
