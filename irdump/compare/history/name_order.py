"""Rebuilds the order of a folder's dumps from their names and from what is known of TensorFlow's pipeline."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from irdump.compare.differences.function_matching import natural_key
from irdump.compare.history.dump_names import PipelineStage
from irdump.compare.history.series import pipeline_runs
from irdump.compare.history.survey import Dump


def order_by_names(dumps: Sequence[Dump]) -> list[Dump]:
    """Stage by stage. That interleaves the graphs, but has each one's dumps in order, which is all that is shown."""
    places: dict[Dump, tuple[int, tuple[int, ...]]] = {}
    for _, run in pipeline_runs(dumps):
        place: tuple[int, tuple[int, ...]] = (0, ())
        for dump in run:  # No dump goes ahead of one with a lower counter, even if its stage is unknown.
            place = places[dump] = max(place, (dump.name.stage or 0, dump.name.rank))
    grapplers = [dump for dump in dumps if dump.name.stage is PipelineStage.GRAPPLER]
    for position, dump in enumerate(_grappler_order(grapplers)):
        places[dump] = PipelineStage.GRAPPLER, (position,)
    for dump in dumps:
        name = dump.name
        rank = (name.clash, *name.rank) if name.stage is PipelineStage.PLACEMENT else name.rank
        places.setdefault(dump, (name.stage or len(PipelineStage) + 1, rank))

    def words(dump: Dump) -> tuple[object, ...]:
        label = dump.name.label
        return natural_key(label.replace("before", "").replace("after", "")), "before" not in label

    return sorted(dumps, key=lambda d: (places[d], natural_key(d.name.graph), d.name.counter or 0, words(d)))


def _grappler_order(dumps: list[Dump]) -> Iterator[Dump]:
    """Each name is numbered on its own, and not every run writes every name, so contents must sort out the runs."""
    queues: dict[str, dict[tuple[tuple[int, ...], str], deque[Dump]]] = defaultdict(lambda: defaultdict(deque))
    for dump in sorted(dumps, key=lambda dump: (dump.name.rank, dump.name.clash)):
        if not dump.name.ends_grappler:
            queues[dump.name.address][dump.name.rank, dump.name.label].append(dump)
    results = sorted((dump for dump in dumps if dump.name.ends_grappler), key=lambda dump: dump.name.clash)
    graph_addresses = {dump.name.address for dump in results}
    for address, by_name in queues.items():
        run: list[Dump] = []
        while waiting := [queue for queue in by_name.values() if queue]:
            is_likely_final = address in graph_addresses and any(dump.name.is_optimizer for dump in run)
            run = list(_grappler_run(waiting, is_likely_final=is_likely_final))
            yield from run
    yield from results


def _grappler_run(queues: list[deque[Dump]], *, is_likely_final: bool) -> Iterator[Dump]:
    """Take from the front of each queue the dump that carries on from the one before.

    Grappler's final run on a graph dumps no optimizer, so the optimizers' dumps that wait then are the next graph's.
    """
    start, *later = (queue[0] for queue in queues)
    end = next((dump for dump in later if not dump.name.is_optimizer), start)
    if is_likely_final and not (start.is_readable and end.is_readable):
        has_optimizers = False
    else:
        has_optimizers = _has_optimizers(start, end, [dump for dump in later if dump.name.is_optimizer])
    yield queues[0].popleft()
    iteration, last_read = start.name.iteration, start
    for dump, queue in zip(later, queues[1:], strict=True):
        if dump.name.is_optimizer:
            belongs = has_optimizers and _may_be_between(dump, last_read, end)
        else:
            belongs = dump.name.iteration == iteration or _may_be_between(dump, last_read, end)
        if belongs:
            yield queue.popleft()
            iteration = dump.name.iteration
            if dump.is_readable:
                last_read = dump


def _has_optimizers(start: Dump, end: Dump, optimizers: list[Dump]) -> bool:
    """Whether the first readable one fits in the iteration from `start` to `end`."""
    first = next((dump for dump in optimizers if dump.is_readable), None)
    if end is not start and end.contents.has_same_nodes(start.contents):
        return first is not None and first.contents.has_same_nodes(start.contents)
    return first is None or _may_be_between(first, start, end)


def _may_be_between(dump: Dump, *neighbours: Dump) -> bool:
    """Whether it shares half of its nodes with either, or there is no telling."""
    overlaps = [dump.contents.overlap(other.contents).of_smaller for other in neighbours if other.is_readable]
    return not dump.is_readable or not overlaps or max(overlaps) >= 0.5
