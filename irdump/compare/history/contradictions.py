"""Holds a recorded order, that of an index or of modification times, against what the dumps' names say."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Mapping, Sequence

from irdump.compare.history.dump_names import DumpName, PipelineStage
from irdump.compare.history.grouping import group_dumps
from irdump.compare.history.series import tensorflow_series
from irdump.compare.history.survey import Dump


class NameEvidence:
    """What the names say of a record, which gives each dump a time or a position in `times`.

    `by_names` is the order that the names suggest. `more_series` are taken to be as certain as TensorFlow's.
    """

    def __init__(self, by_names: list[Dump], times: Mapping[Dump, int], more_series: Sequence[list[Dump]] = ()) -> None:
        self._by_names = by_names
        self._times = times
        self._certain = [*tensorflow_series(by_names), *more_series]
        groups = group_dumps(by_names, times)
        timelines = ([dump for dump in group.dumps if dump.name.is_tensorflows] for group in groups)
        self._likely = [*timelines, *more_series]

    def order(self, corrections: Mapping[Dump, int]) -> list[Dump]:
        """As recorded, but for the corrections. Names decide among equal times."""
        return sorted(self._by_names, key=lambda dump: corrections.get(dump, self._times[dump]))

    def contradicts(self, order: list[Dump]) -> bool:
        """Whether TensorFlow cannot have written the dumps in this order."""
        position = {dump: number for number, dump in enumerate(order)}
        if any(position[a] > position[b] for series in self._certain for a, b in itertools.pairwise(series)):
            return True
        timelines = [group.dumps for group in group_dumps(order)]
        if any(_goes_back(a.name, b.name) for dumps in timelines for a, b in itertools.pairwise(dumps)):
            return True
        # A dump whose name does not give its graph is cut off from that graph if it comes too early or too late.
        followers = {dump for dumps in timelines for dump in dumps[1:]}
        if any(dump.name.is_sequel and dump not in followers for dumps in self._likely for dump in dumps[1:]):
            return True
        triples = (triple for dumps in self._likely for triple in zip(dumps, dumps[1:], dumps[2:], strict=False))
        return any(b not in followers and position[b] < position[a] < position[c] for a, b, c in triples)

    def corrections(self) -> dict[Dump, int]:
        """New times for as few dumps as will make the times agree with the names. Each gets that of a neighbour."""
        times = self._times
        corrected: dict[Dump, int] = {}
        for series in filter(None, self._likely):
            kept = _longest_rising([times[dump] for dump in series])
            time = times[series[min(kept)]]
            for position, dump in enumerate(series):
                if position in kept:
                    time = times[dump]
                else:
                    corrected[dump] = time
        return corrected


def _goes_back(first: DumpName, second: DumpName) -> bool:
    """Whether, in one graph's history, `second` cannot follow `first`."""
    if first.stage is None or second.stage is None:
        return False
    if first.stage is not second.stage:
        return first.stage > second.stage
    if first.stage is not PipelineStage.GRAPPLER:
        return bool(second.rank) and first.rank > second.rank and None in (first.counter, second.counter)
    is_another_run = second.opens_grappler_run or second.address != first.address or second.clash > first.clash
    # A program may choose the order of the optimizers within an iteration.
    are_optimizers = first.is_optimizer and second.is_optimizer and first.iteration == second.iteration
    return first.rank > second.rank and not (is_another_run or are_optimizers or second.ends_grappler)


def _longest_rising(times: list[int]) -> set[int]:
    """The positions of a longest non-decreasing subsequence. Of several it is the earliest, as a touch makes late."""
    ends: list[int] = []
    previous: list[int] = []
    for position, time in enumerate(times):
        length = bisect.bisect_right(ends, time, key=times.__getitem__)
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [position]
    kept, position = set(), ends[-1]
    while position >= 0:
        kept.add(position)
        position = previous[position]
    return kept
