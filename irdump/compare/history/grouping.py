"""Sorts ordered dumps by graph. Many file names do not say which graph they hold, so node names decide.

An unreadable dump goes by its name alone. If that does not give its graph, it is a gap in each graph that it may be of.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

import attrs

from irdump.compare.history.dump_names import DumpName, PipelineStage
from irdump.compare.history.series import pipeline_runs
from irdump.compare.history.survey import Contents, Dump

_CANDIDATES = 256
"""A dump is compared with this many of the latest graphs, which keeps the work linear."""


@attrs.define(eq=False)
class Group:
    """The dumps of one graph. At least one is readable."""

    last_read: Dump
    name: str = ""
    dumps: list[Dump] = attrs.Factory(list)
    seen: set[Contents] = attrs.Factory(set)
    grappler_runs: int = 0
    possible_gaps: list[Dump] = attrs.Factory(list)
    """Unreadable dumps of no known graph since `last_read`. They count if the graph goes on after them."""


def group_dumps(dumps: Sequence[Dump], times: Mapping[Dump, int] | None = None) -> list[Group]:
    """In the order of their first readable dumps, each with a name of its own.

    Of graphs that fit a dump equally well, it joins the last before it: by `times`, or else by the order of `dumps`.
    """
    grouper = _Grouper(dumps, times)
    for dump in dumps:
        if dump.is_readable:
            grouper.add(dump)
        else:
            grouper.add_unreadable(dump)
    return grouper.finish()


def _may_follow(last: DumpName, name: DumpName) -> bool:
    if last.stage is None or name.stage is None:
        return True
    is_repeat = last.stage == name.stage != PipelineStage.GRAPPLER and last.rank >= name.rank
    return last.stage <= name.stage and not is_repeat and not (last.ends_grappler and name.address)


class _Grouper:
    def __init__(self, dumps: Sequence[Dump], times: Mapping[Dump, int] | None) -> None:
        self._positions = {dump: position for position, dump in enumerate(dumps)}
        self._times = times or self._positions
        self._run_numbers = {dump: number for number, run in pipeline_runs(dumps) for dump in run}
        self._graph_addresses = {dump.name.address for dump in dumps if dump.name.ends_grappler}
        """Where Grappler worked on whole graphs. It works on their functions at other addresses."""
        self._groups: list[Group] = []
        self._latest: dict[Group, None] = {}
        self._by_key: dict[Hashable, Group] = {}
        self._waiting: dict[Hashable, list[Dump]] = defaultdict(list)
        """Unreadable dumps, which go where the next readable one with their key goes."""
        self._unplaced: dict[Dump, Group] = {}
        """Unreadable dumps that no graph has gone on after, each with the latest graph that it may end."""

    def add(self, dump: Dump) -> None:
        key = self._key(dump)
        gaps = self._waiting.pop(key, [])
        opens_run = any(other.name.opens_grappler_run for other in [*gaps, dump])
        group = self._named_group(dump) or self._most_alike(dump, opens_run=opens_run)
        if group is None:
            self._groups.append(group := Group(dump))
        gaps += [gap for gap in group.possible_gaps if _may_follow(gap.name, dump.name)]
        for gap in gaps:
            self._unplaced.pop(gap, None)
        group.possible_gaps.clear()
        group.name = group.name or dump.name.graph
        group.dumps += [*gaps, dump]
        group.last_read = dump
        group.grappler_runs += opens_run
        group.seen.add(dump.contents)
        self._by_key[key] = group
        self._latest.pop(group, None)
        self._latest[group] = None

    def add_unreadable(self, dump: Dump) -> None:
        name, key = dump.name, self._key(dump)
        if group := self._named_group(dump):
            group.dumps.append(dump)
            return
        candidates = [group for group in self._recent() if _may_follow(group.last_read.name, name)]
        if name.ends_grappler:
            candidates = [group for group in candidates if group.last_read.name.address == name.address]
        if candidates and not name.graph:
            self._unplaced[dump] = candidates[0]
        if (key or not candidates) and not name.ends_grappler:
            self._by_key.pop(key, None)
            self._waiting[key].append(dump)
        else:
            for group in candidates:
                group.possible_gaps.append(dump)

    def finish(self) -> list[Group]:
        for dump, group in self._unplaced.items():
            group.dumps.append(dump)
        counts: dict[str, int] = defaultdict(int)
        for group in self._groups:
            group.dumps.sort(key=self._positions.__getitem__)
            function = group.last_read.contents.function
            name = f"function {function}" if function else group.name or "unnamed graph"
            counts[name] += 1
            group.name = name if counts[name] == 1 else f"{name} #{counts[name]}"
        return self._groups

    def _key(self, dump: Dump) -> Hashable:
        """What its name shares with the names of the same graph's dumps around it. Empty if there is nothing."""
        name = dump.name
        if name.graph:
            return name.graph, self._run_numbers.get(dump, name.clash), dump.contents.function
        if name.stage is PipelineStage.POST_REWRITE:
            return name.stage, name.clash
        return name.address

    def _named_group(self, dump: Dump) -> Group | None:
        """The graph that the dump's name ties it to."""
        name, group = dump.name, self._by_key.get(self._key(dump))
        if group is None or name.graph:
            return group
        if not name.is_sequel or name.ends_grappler:
            return None
        if not dump.is_readable:
            return group
        # Two threads may number the encapsulation's dumps crosswise, so for those the contents are better evidence.
        return group if name.address and _may_follow(group.last_read.name, name) else None

    def _recent(self) -> Iterator[Group]:
        return itertools.islice(reversed(self._latest), _CANDIDATES)

    def _most_alike(self, dump: Dump, *, opens_run: bool) -> Group | None:
        name = dump.name
        best, best_score = None, (False, 0.0, False, -1)
        for group in self._recent():
            last = group.last_read
            if (name.graph and group.name) or not _may_follow(last.name, name):
                continue
            overlap = dump.contents.overlap(last.contents)
            if opens_run and last.name.stage is PipelineStage.GRAPPLER:
                # Grappler also runs on each function, whose nodes may be named much like those of the one before.
                # So the nodes must be the same, except for the second of its two runs on a whole graph.
                is_second_run = group.grappler_runs == 1 and last.name.address == name.address in self._graph_addresses
                fits = dump.contents.has_same_nodes(last.contents) or (is_second_run and overlap.of_either >= 0.9)
            else:
                fits = overlap.of_either >= 0.9 if name.graph else overlap.of_smaller >= 0.5
            recency = self._times[last] if self._times[last] <= self._times[dump] else -1
            score = dump.contents is last.contents, overlap.of_either, dump.contents in group.seen, recency
            if fits and score > best_score:
                best, best_score = group, score
        return best
