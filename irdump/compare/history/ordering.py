"""Finds the order in which a folder's dumps were written, from its index or the files' times, and from their names.

Where the names fix the order they win: a file's time changes when it is touched, edited or copied.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence

from irdump.compare.differences.function_matching import natural_key
from irdump.compare.history.contradictions import NameEvidence
from irdump.compare.history.name_order import order_by_names
from irdump.compare.history.series import numbered_series
from irdump.compare.history.survey import Dump
from irdump.compare.history.timeline import Order
from irdump.dump.folder import INDEX_FILE
from irdump.errors import counted, quote

_MOST_CORRECTED = 0.1
"""If a larger part of the dumps is out of place, the record is not believed of the others either."""


def order_dumps(folder: str, dumps: Sequence[Dump]) -> tuple[list[Dump], Order]:
    """`dumps` are in alphabetical order. An unreadable one is left out if the index has all the others."""
    indexed = _indexed(folder, dumps)
    readable = [dump for dump in dumps if dump.is_readable]
    if set(readable) <= set(indexed):
        return _by_index(indexed)
    by_names = order_by_names(dumps)
    if not all(dump.name.is_tensorflows for dump in indexed):
        by_names = list(dict.fromkeys([*indexed, *by_names]))
    if not indexed and _are_numbered(readable):
        return by_names, Order("names", "the numbers in the file names")
    times = [dump.modified for dump in readable]
    if len(set(times)) == 1:
        return by_names, _guessed("all files have the same modification time")
    if len(dumps) > 2 and times == sorted(times) and not indexed:
        return by_names, _guessed("the files were last written in alphabetical order, as by a copy or a checkout")
    return _by_times(by_names, indexed)


def _guessed(reason: str) -> Order:
    return Order("names", "file names", f"the order is a guess from the file names, because {reason}")


def _partly_guessed(*doubts: str) -> str:
    said = "; ".join(filter(None, doubts))
    return said and f"the order is partly a guess: {said}"


def _by_index(indexed: list[Dump]) -> tuple[list[Dump], Order]:
    if not any(dump.name.is_tensorflows for dump in indexed):
        return indexed, Order("index", INDEX_FILE)
    by_names = order_by_names(indexed)
    evidence = NameEvidence(by_names, {dump: position for position, dump in enumerate(indexed)})
    if not evidence.contradicts(indexed):
        return indexed, Order("index", INDEX_FILE)
    if corrected := _corrected(evidence):
        ordered, moved = corrected
        doubt = f"names decided for {moved}, where {INDEX_FILE} contradicts them"
        return ordered, Order("index", f"{INDEX_FILE} and file names", _partly_guessed(doubt))
    return by_names, _guessed(f"{INDEX_FILE} contradicts them")


def _by_times(by_names: list[Dump], indexed: list[Dump]) -> tuple[list[Dump], Order]:
    times = {dump: dump.modified for dump in by_names}
    listed = set(indexed)
    unlisted = [dump for dump in by_names if dump not in listed]
    evidence = NameEvidence(by_names, times, [indexed, *numbered_series(unlisted)])
    ordered = evidence.order({})
    tied = sum(a.modified == b.modified and not _are_counted(a, b) for a, b in itertools.pairwise(ordered))
    ties = f"names decided for {counted(tied, 'file')} with another's modification time" if tied else ""
    early = _early_optimizers(ordered)
    if not evidence.contradicts(ordered) and _are_in_ended_iterations(early, ordered):
        unusual = f"by the times, Grappler ran {quote(early[0].name.label)} earlier than usual" if early else ""
        return ordered, Order("times", "modification times", _partly_guessed(ties, unusual))
    if corrected := _corrected(evidence):
        ordered, moved = corrected
        doubt = f"names decided for {moved}, where the modification times contradict them"
        return ordered, Order("times", "modification times and file names", _partly_guessed(doubt, ties))
    return by_names, _guessed("the modification times contradict them, as they do after a copy or a checkout")


def _corrected(evidence: NameEvidence) -> tuple[list[Dump], str] | None:
    """The order with the few misplaced dumps put back, and words for which they are. None if that is not enough."""
    corrections = evidence.corrections()
    ordered = evidence.order(corrections)
    if not 0 < len(corrections) <= max(1, _MOST_CORRECTED * len(ordered)) or evidence.contradicts(ordered):
        return None
    first, *others = corrections
    return ordered, first.file + (f" and {counted(len(others), 'other file')}" if others else "")


def _early_optimizers(ordered: list[Dump]) -> list[Dump]:
    """Those that are directly followed, in their iteration, by one that Grappler runs first by default."""
    return [
        a
        for a, b in itertools.pairwise(ordered)
        if a.name.is_optimizer and b.name.is_optimizer and _iteration(a) == _iteration(b) and a.name.rank > b.name.rank
    ]


def _are_in_ended_iterations(optimizers: list[Dump], dumps: list[Dump]) -> bool:
    """A touched file would come after the end of its iteration, so these may well have run in an order of their own."""
    ended = {_iteration(dump) for dump in dumps if dump.name.ends_iteration}
    return all(_iteration(dump) in ended for dump in optimizers)


def _iteration(dump: Dump) -> tuple[str, int | None]:
    return dump.name.address, dump.name.iteration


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
