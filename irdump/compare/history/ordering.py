"""Finds the order in which a folder's dumps were written: from its index, the files' times, or else their names."""

from __future__ import annotations

import itertools
import os
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence

from irdump.compare.differences.function_matching import natural_key
from irdump.compare.history.dump_names import PipelineStage
from irdump.compare.history.survey import Dump
from irdump.compare.history.timeline import Order
from irdump.dump.folder import INDEX_FILE
from irdump.errors import counted


def order_dumps(folder: str, dumps: Sequence[Dump]) -> tuple[list[Dump], Order]:
    """`dumps` are in the order of their names."""
    indexed = _indexed(folder, dumps)
    if len(indexed) == len(dumps):
        return indexed, Order("index", INDEX_FILE)
    guess = list(dict.fromkeys([*indexed, *_by_names(dumps)]))
    if not indexed and _are_numbered(dumps):
        return guess, Order("names", "the numbers in the file names")
    if doubt := _doubt_about_times(dumps, indexed):
        return guess, Order("names", "file names", f"the order is a guess from the file names, because {doubt}")
    ordered = sorted(guess, key=lambda dump: dump.modified)
    ties = sum(a.modified == b.modified and not _are_counted(a, b) for a, b in itertools.pairwise(ordered))
    warning = f"the order is partly a guess: names decided for {counted(ties, 'file')} with another's modification time"
    return ordered, Order("times", "modification times", warning if ties else "")


def _indexed(folder: str, dumps: Sequence[Dump]) -> list[Dump]:
    try:
        with open(os.path.join(folder, INDEX_FILE), "rb") as index:
            listed = [os.fsdecode(line.rstrip()) for line in index.read().splitlines()]
    except OSError:
        return []
    by_file = {dump.file: dump for dump in dumps}
    # A name is listed again if its file was deleted and written anew.
    return [by_file[file] for file in dict.fromkeys(reversed(listed)) if file in by_file][::-1]


def _are_counted(first: Dump, second: Dump) -> bool:
    return None not in (first.name.counter, second.name.counter) and first.name.graph == second.name.graph


def _are_numbered(dumps: Sequence[Dump]) -> bool:
    """Whether the names settle the order: there is one, or each starts with a number of its own, or has a counter."""
    numbers = {natural_key(dump.file)[1] for dump in dumps if dump.file[0] in "0123456789"}
    return len(dumps) in (1, len(numbers)) or all(dump.name.counter is not None for dump in dumps)


def _series(dumps: Iterable[Dump]) -> Iterator[list[Dump]]:
    """Lists of dumps whose order is certain from their names."""
    series: dict[Hashable, list[tuple[tuple[int, ...], Dump]]] = defaultdict(list)
    for dump in dumps:
        name = dump.name
        if name.counter is not None:
            series[name.graph].append(((name.counter,), dump))
        elif name.stage is PipelineStage.PLACEMENT:
            series[name.stage, name.graph].append(((name.clash, *name.rank), dump))
        elif name.stage is PipelineStage.POST_REWRITE and not name.graph:
            series[name.stage].append((name.rank, dump))
        elif name.iteration is not None and not name.is_optimizer:
            series[name.address, name.iteration].append(((name.clash, *name.rank), dump))
    return ([dump for _, dump in sorted(keyed, key=lambda pair: pair[0])] for keyed in series.values())


def _doubt_about_times(dumps: Sequence[Dump], indexed: list[Dump]) -> str:
    """Why the modification times cannot be those of the run, if they cannot. Copying and git set new ones."""
    times = [dump.modified for dump in dumps]
    if len(set(times)) == 1:
        return "all files have the same modification time"
    known = [indexed, *_series(dumps)]
    if any(a.modified > b.modified for series in known for a, b in itertools.pairwise(series)):
        return "the modification times contradict them, as they do after a copy or a checkout"
    if len(dumps) > 2 and times == sorted(times) and not indexed:
        return "the files were last written in alphabetical order, as they are by a copy or a checkout"
    return ""


def _by_names(dumps: Sequence[Dump]) -> list[Dump]:
    """PipelineStage by stage. That interleaves the graphs, but has each one's dumps in order, which is all that is shown."""
    places: dict[Dump, tuple[int, tuple[int, ...]]] = {}
    for series in _series(dump for dump in dumps if dump.name.counter is not None):
        for run in split_into_runs(series):
            place: tuple[int, tuple[int, ...]] = (0, ())
            for dump in run:  # The counter has the last word, and a dump of no known stage stays with the one before.
                place = places[dump] = max(place, (dump.name.stage or 0, dump.name.rank))
    for position, dump in enumerate(
        _grappler_order([dump for dump in dumps if dump.name.stage is PipelineStage.GRAPPLER])
    ):
        places[dump] = PipelineStage.GRAPPLER, (position,)
    for dump in dumps:
        name = dump.name
        rank = (name.clash, *name.rank) if name.stage is PipelineStage.PLACEMENT else name.rank
        places.setdefault(dump, (name.stage or len(PipelineStage) + 1, rank))

    def words(dump: Dump) -> tuple[object, ...]:
        label = dump.name.label
        return natural_key(label.replace("before", "").replace("after", "")), "before" not in label

    return sorted(dumps, key=lambda d: (places[d], natural_key(d.name.graph), d.name.counter or 0, words(d)))


def split_into_runs(series: Iterable[Dump]) -> list[list[Dump]]:
    """TensorFlow may take one function through its pipeline several times, and the counter just goes on."""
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
    return runs


def _grappler_order(dumps: list[Dump]) -> Iterator[Dump]:
    """Each name is numbered on its own, and not every run writes every name, so contents must sort out the runs."""
    queues: dict[str, dict[tuple[tuple[int, ...], str], deque[Dump]]] = defaultdict(lambda: defaultdict(deque))
    for dump in sorted(dumps, key=lambda dump: (dump.name.rank, dump.name.clash)):
        if not dump.name.ends_grappler:
            queues[dump.name.address][dump.name.rank, dump.name.label].append(dump)
    for by_name in queues.values():
        while waiting := [queue for queue in by_name.values() if queue]:
            yield from _grappler_run(waiting)
    yield from sorted((dump for dump in dumps if dump.name.ends_grappler), key=lambda dump: dump.name.clash)


def _grappler_run(queues: list[deque[Dump]]) -> Iterator[Dump]:
    """Take from the front of each queue the dump that carries on from the one before."""
    current = queues[0].popleft()
    yield current
    end = next((queue[0] for queue in queues[1:] if not queue[0].name.is_optimizer), current)
    is_idle = end is not current and end.contents.has_same_nodes(current.contents)
    has_optimizers = None
    for queue in queues[1:]:
        name, contents = queue[0].name, queue[0].contents
        belongs = max(contents.overlap(current.contents)[1], contents.overlap(end.contents)[1]) >= 0.5
        if name.is_optimizer:
            # Grappler follows each run with one that dumps no optimizer. The next graph's dumps are not for that one.
            if has_optimizers is None:
                has_optimizers = contents.has_same_nodes(current.contents) if is_idle else belongs
            belongs &= has_optimizers
        if belongs or (name.iteration == current.name.iteration and not name.is_optimizer):
            current = queue.popleft()
            yield current
