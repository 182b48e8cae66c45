"""Puts a diff into words. Every line is safe to print on a terminal."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from irdump.color import Style, styled
from irdump.compare.differences.changes import Change, Detail, Diff, ModelChange
from irdump.errors import counted, printable, quote
from irdump.ir.operations import ARGUMENT

_MARKS = {"added": "+", "removed": "-", "changed": "~", "fault": "!"}
_LONGEST_VALUE = 100
_MOST_DETAILS = 5
_CATEGORY_WORDS = {"replaced": "with another op", "placed": "on another device"}


class _Marked(str):
    """A line that has a colour."""

    style: Style


def marked(style: Style, text: str, indent: int = 0) -> str:
    """A line behind the mark of what was added, removed or changed, or of a fault."""
    line = _Marked(f"{' ' * indent}{_MARKS[style]} {text}")
    line.style = style
    return line


def place(function: str | None) -> str:
    return "the graph" if function is None else f"function {quote(function)}"


def subject(change: Change) -> str:
    """What a change is about, such as `MatMul 'dense'`."""
    if change.node is None:
        return place(change.function)
    op = "argument" if change.op == ARGUMENT else printable(change.op or "")
    return f"{op} {quote(change.node)}" if change.node else f"an unnamed {op}"


def shared_length(old: Sequence[object], new: Sequence[object]) -> int:
    """How far two texts agree."""
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _shortened(old: str, new: str) -> tuple[str, str]:
    """Long values, cut to the part around their first difference."""
    if max(len(old), len(new)) <= _LONGEST_VALUE:
        return old, new
    shared = shared_length(old, new)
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
    label = detail.key if detail.kind in ("attribute", "field") else f"{detail.kind} {detail.key}".rstrip()
    text = old if detail.elements and old == new else f"{old} -> {new}"
    if elements := detail.elements:
        text += f" ({elements.differing:,} of {counted(elements.total, 'element')} "
        text += "differs" if elements.differing == 1 else "differ"
        text += ")" if elements.largest_difference is None else f", by at most {elements.largest_difference:.6g})"
    return printable(f"{label}: {text}" if label else text)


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


def _model_tallies(changes: Sequence[ModelChange]) -> Iterator[str]:
    for part, group in itertools.groupby(changes, lambda change: change.part):
        kinds = Counter[str](change.kind for change in group)
        is_one_of_many = part in ("variable", "asset", "file", "collection", "meta graph")
        yield _tallies(part, kinds) if is_one_of_many else f"the {part} changed"


def summary(diff: Diff) -> str:
    """One line, such as `2 nodes removed, 1 changed (T); 1 function added`."""
    functions = Counter[str](
        change.kind for change in diff.changes if change.node is None and change.function is not None
    )
    parts = [*_model_tallies(diff.model_changes), _tallies("node", diff.counts()) + _commonest_attributes(diff)]
    parts.append(_tallies("function", functions))
    for change in diff.changes[:1]:
        if change.node is None and change.function is None:
            parts.append(f"the graph's {' and '.join(dict.fromkeys(detail.kind for detail in change.details))} changed")
    if diff.unreadable:
        parts.append(f"{counted(len(diff.unreadable), 'file')} could not be read")
    return "; ".join(filter(None, parts)) or "no differences"


def verdict(diff: Diff) -> str:
    """The summary, with what it does not cover."""
    return summary(diff) + (f"; not compared: {', '.join(diff.not_compared)}" if diff.not_compared else "")


def notes(diff: Diff) -> Iterator[str]:
    if diff.renumbered:
        old, new = diff.renumbered[0]
        count = len(diff.renumbered)
        which = "1 function was renumbered:" if count == 1 else f"{count:,} functions were renumbered, such as"
        yield f"note: {which} {quote(old)} -> {quote(new)}"
    yield from (f"note: {printable(note)}" for note in diff.notes)


def diff_lines(diff: Diff, indent: int = 0) -> Iterator[str]:
    """Every change of the graph, under the graph or function that it is in."""
    margin = " " * indent
    for function, group in itertools.groupby(diff.changes, lambda change: change.function):
        for position, change in enumerate(group):
            if change.node is None:
                yield marked(change.kind, place(function), indent)
            else:
                if not position:
                    yield f"{margin}in {place(function)}"
                yield marked(change.kind, subject(change), indent + 2)
            yield from (f"{margin}      {line}" for line in detail_lines(change.details))


def _model_lines(changes: Iterable[ModelChange], *, complete: bool) -> Iterator[str]:
    for change in changes:
        name = f"{change.part} {quote(change.name)}" if change.name else f"the {change.part}"
        if change.kind != "changed" and change.part == "variable":
            held = {detail.kind: detail.old or detail.new for detail in change.details}
            yield marked(change.kind, f"{name} ({held['dtype']} {held['shape']})")
            continue
        yield marked(change.kind, name)
        shown = change.details if complete else change.details[:_MOST_DETAILS]
        yield from (f"      {describe(detail)}" for detail in shown)
        if len(shown) < len(change.details):
            yield f"      and {len(change.details) - len(shown):,} more, which --all lists"


def _fault_lines(diff: Diff) -> Iterator[str]:
    return (marked("fault", printable(fault)) for fault in diff.unreadable)


def report(diff: Diff, *, complete: bool = False) -> Iterator[str]:
    """The whole diff, causes first. Unless it is to be `complete`, what follows from them is only counted."""
    hidden = set() if complete else set(diff.consequences)
    causes = attrs.evolve(diff, changes=tuple(one for n, one in enumerate(diff.changes) if n not in hidden))
    yield from _fault_lines(diff)
    yield from _model_lines(diff.model_changes, complete=complete)
    yield from diff_lines(causes)
    if hidden:
        follow = "follows" if len(hidden) == 1 else "follow"
        yield f"{counted(len(hidden), 'changed shape')} {follow} from this, which --all lists"
    yield from notes(diff)
    yield verdict(causes)


def stat_report(diff: Diff) -> Iterator[str]:
    """A line for the graph and for each function that has changes, and the sum of all."""
    yield from _fault_lines(diff)
    for function, group in itertools.groupby(diff.changes, lambda change: change.function):
        yield f"{place(function)}: {summary(Diff(tuple(group)))}"
    yield from notes(diff)
    yield verdict(diff)


def as_text(lines: Iterable[str], *, color: bool = False) -> Iterator[str]:
    """Lines with their ends, and with the colours of those that are `marked`."""
    for line in lines:
        yield f"{styled(line, line.style)}\n" if color and isinstance(line, _Marked) else f"{line}\n"
