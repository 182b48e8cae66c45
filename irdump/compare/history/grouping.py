"""Sorts ordered dumps by graph. Many file names do not say which graph they hold, so node names decide."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence

import attrs

from irdump.compare.history.dump_names import PipelineStage
from irdump.compare.history.ordering import split_into_runs
from irdump.compare.history.survey import Contents, Dump

_CANDIDATES = 256
"""A dump is held against this many of the latest graphs, which keeps the work linear."""


@attrs.define(eq=False)
class Group:
    """The dumps of one graph."""

    name: str = ""
    dumps: list[Dump] = attrs.Factory(list)
    seen: set[Contents] = attrs.Factory(set)

    def may_go_on_with(self, dump: Dump) -> bool:
        last, name = self.dumps[-1].name, dump.name
        if last.stage is None or name.stage is None:
            return True
        is_repeat = last.stage == name.stage != PipelineStage.GRAPPLER and last.rank >= name.rank
        return last.stage <= name.stage and not is_repeat and not (last.ends_grappler and name.address)


def group_dumps(dumps: Sequence[Dump]) -> list[Group]:
    """In the order of their first dumps, each with a name of its own."""
    runs = _run_numbers(dumps)
    groups: list[Group] = []
    latest: dict[Group, None] = {}
    known: dict[Hashable, Group] = {}
    for dump in dumps:
        name = dump.name
        key = (name.graph, runs.get(dump, name.clash), dump.contents.function) if name.graph else name.address
        group = known.get(key) if key and not (name.opens_grappler_run or name.ends_grappler) else None
        if group is None:
            candidates = itertools.islice(reversed(latest), _CANDIDATES)
            group = _most_alike(dump, [other for other in candidates if not (name.graph and other.name)])
        if group is None:
            groups.append(group := Group())
        group.name = group.name or name.graph
        group.dumps.append(dump)
        group.seen.add(dump.contents)
        known[key] = group
        latest.pop(group, None)
        latest[group] = None
    _name_each(groups)
    return groups


def _run_numbers(dumps: Sequence[Dump]) -> dict[Dump, int]:
    counted: dict[str, list[Dump]] = defaultdict(list)
    for dump in sorted((dump for dump in dumps if dump.name.counter is not None), key=lambda d: d.name.counter or 0):
        counted[dump.name.graph].append(dump)
    runs = (enumerate(split_into_runs(series)) for series in counted.values())
    return {dump: number for numbered in runs for number, run in numbered for dump in run}


def _most_alike(dump: Dump, candidates: list[Group]) -> Group | None:
    """Of equals, the first counts."""
    best, best_score = None, (False, 0.0, False)
    for group in candidates:
        if not group.may_go_on_with(dump):
            continue
        last = group.dumps[-1]
        of_either, of_smaller = dump.contents.overlap(last.contents)
        if dump.name.opens_grappler_run and last.name.stage is PipelineStage.GRAPPLER:
            # Grappler also runs on each function, whose nodes may be named much like those of the one before.
            fits = dump.contents.has_same_nodes(last.contents)
        else:
            fits = of_either >= 0.9 if dump.name.graph else of_smaller >= 0.5
        score = dump.contents is last.contents, of_either, dump.contents in group.seen
        if fits and score > best_score:
            best, best_score = group, score
    return best


def _name_each(groups: list[Group]) -> None:
    counts: dict[str, int] = defaultdict(int)
    for group in groups:
        function = group.dumps[0].contents.function
        name = f"function {function}" if function else group.name or "unnamed graph"
        counts[name] += 1
        group.name = name if counts[name] == 1 else f"{name} #{counts[name]}"
