"""Puts a diff into words. Every line is safe to print on a terminal."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from irdump.color import Style, styled
from irdump.compare.differences.changes import Change, Detail, Diff
from irdump.errors import counted, printable, quote
from irdump.ir.operations import ARGUMENT

_MARKS = {"added": "+", "removed": "-", "changed": "~"}

_STYLES: dict[str, Style] = {"+ ": "added", "- ": "removed", "~ ": "changed", "! ": "fault"}
_LONGEST_VALUE = 100
_CATEGORY_WORDS = {"replaced": "with another op", "placed": "on another device"}


def place(function: str | None) -> str:
    return "the graph" if function is None else f"function {quote(function)}"


def subject(change: Change) -> str:
    """What a change is about, such as `MatMul 'dense'`."""
    if change.node is None:
        return place(change.function)
    op = "argument" if change.op == ARGUMENT else printable(change.op or "")
    return f"{op} {quote(change.node)}" if change.node else f"an unnamed {op}"


def _shortened(old: str, new: str) -> tuple[str, str]:
    """Long values, cut to the part around their first difference."""
    if max(len(old), len(new)) <= _LONGEST_VALUE:
        return old, new
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(0, shared - _LONGEST_VALUE // 4) if shared > _LONGEST_VALUE // 2 else 0

    def cut(text: str) -> str:
        end = start + _LONGEST_VALUE
        return f"{'...' if start else ''}{text[start:end]}{'...' if len(text) > end else ''}"

    return cut(old), cut(new)


def describe(detail: Detail) -> str:
    """One line, such as `input 1: 'weights' -> 'pruned'`."""
    old, new = detail.old, detail.new
    if detail.kind == "name":
        return f"renamed from {quote(old or '')}"
    if detail.kind == "function":
        return f"moved from {place(old)} into {place(new)}"
    if detail.kind == "control":
        return f"control edge from {quote(old or new or '')} {'added' if old is None else 'removed'}"
    if detail.kind == "input":
        old, new = (name and quote(name) for name in (old, new))
    old, new = _shortened("(none)" if old is None else old, "(none)" if new is None else new)
    label = detail.key if detail.kind == "attribute" else f"{detail.kind} {detail.key}".rstrip()
    text = old if detail.elements and old == new else f"{old} -> {new}"
    if elements := detail.elements:
        text += f" ({elements.differing:,} of {counted(elements.total, 'element')} "
        text += "differs" if elements.differing == 1 else "differ"
        text += ")" if elements.largest_difference is None else f", by at most {elements.largest_difference:.6g})"
    return printable(f"{label}: {text}")


def detail_lines(details: Sequence[Detail]) -> Iterator[str]:
    """A line each, but one for two inputs that traded places."""
    inputs = [detail for detail in details if detail.kind == "input"]
    is_swap = len(inputs) == 2 and (inputs[0].old, inputs[0].new) == (inputs[1].new, inputs[1].old)
    for detail in details:
        if not is_swap or detail.kind != "input":
            yield describe(detail)
        elif detail is inputs[0]:
            now = " and ".join(quote(swapped.new or "") for swapped in inputs)
            yield f"inputs {inputs[0].key} and {inputs[1].key} swapped, now {now}"


def _tallies(noun: str, counts: Mapping[str, int]) -> str:
    return ", ".join(
        f"{f'{count:,}' if position else counted(count, noun)} {_CATEGORY_WORDS.get(category, category)}"
        for position, (category, count) in enumerate(counts.items())
    )


def _commonest_attributes(diff: Diff) -> str:
    details = (detail for change in diff.changes if change.node is not None for detail in change.details)
    tally = Counter(detail.key for detail in details if detail.kind == "attribute")
    names = [printable(name) for name, _ in tally.most_common(2)] + ["..."] * (len(tally) > 2)
    return f" ({', '.join(names)})" if names else ""


def summary(diff: Diff) -> str:
    """One line, such as `2 nodes removed, 1 changed (T); 1 function added`."""
    functions = Counter[str](
        change.kind for change in diff.changes if change.node is None and change.function is not None
    )
    parts = [_tallies("node", diff.counts()) + _commonest_attributes(diff), _tallies("function", functions)]
    for change in diff.changes[:1]:
        if change.node is None and change.function is None:
            parts.append(f"the graph's {' and '.join(dict.fromkeys(detail.kind for detail in change.details))} changed")
    return "; ".join(filter(None, parts)) or "no differences"


def notes(diff: Diff) -> Iterator[str]:
    if diff.renumbered:
        old, new = diff.renumbered[0]
        count = len(diff.renumbered)
        which = "1 function was renumbered:" if count == 1 else f"{count:,} functions were renumbered, such as"
        yield f"note: {which} {quote(old)} -> {quote(new)}"
    yield from (f"note: {note}" for note in diff.notes)


def diff_lines(diff: Diff) -> Iterator[str]:
    """Every change, under the graph or function that it is in."""
    for function, group in itertools.groupby(diff.changes, lambda change: change.function):
        for position, change in enumerate(group):
            if change.node is None:
                yield f"{_MARKS[change.kind]} {place(function)}"
            else:
                if not position:
                    yield f"in {place(function)}"
                yield f"  {_MARKS[change.kind]} {subject(change)}"
            yield from (f"      {line}" for line in detail_lines(change.details))


def as_text(lines: Iterable[str], *, color: bool = False) -> Iterator[str]:
    """Lines with their ends. A line's colour follows from the mark that it starts with."""
    for line in lines:
        style = _STYLES.get(line.lstrip()[:2]) if color else None
        yield f"{styled(line, style)}\n" if style else f"{line}\n"


def stat_lines(diff: Diff) -> Iterator[str]:
    """A line for the graph and for each function that has changes."""
    for function, group in itertools.groupby(diff.changes, lambda change: change.function):
        yield f"{place(function)}: {summary(Diff(tuple(group)))}"
