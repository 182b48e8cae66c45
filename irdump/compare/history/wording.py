"""Puts a trace, or a node's story, into words. Every line is safe to print on a terminal."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence

from irdump.compare.differences import wording
from irdump.compare.differences.changes import Change
from irdump.compare.history.story import Event, Story
from irdump.compare.history.timeline import Fusion, Step, Timeline, Trace
from irdump.errors import counted, printable, quote

_MOST_LISTED = 5
_WIDEST_PASS = 40


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _pass_columns(steps: Sequence[Step]) -> dict[str, str]:
    """For each step's path, its stage and its pass, padded to line up."""
    stage_width = max(len(step.stage) for step in steps)
    name_width = min(_WIDEST_PASS, max(len(printable(step.name)) for step in steps))
    stages = (f"{step.stage:{stage_width}}  " if stage_width else "" for step in steps)
    return {step.path: f"{stage}{printable(step.name):{name_width}}" for step, stage in zip(steps, stages, strict=True)}


def importance(name: str, steps: Iterable[Step]) -> tuple[bool, bool, int]:
    """A key that sorts first a graph that breaks, and then the one with most nodes over its dumps.

    The graphs that TensorFlow makes to run one eager op come after the program's own.
    """
    listed = {step.path: step for step in steps}.values()
    breaks = any(step.breaks for step in listed)
    return not breaks, name.startswith("__wrapped__"), -sum(step.node_count for step in listed)


def _members(fusion: Fusion) -> str:
    return ", ".join(f"{printable(member.op)} {quote(member.node)}" for member in fusion.members)


def _fused_node(fusion: Fusion) -> str:
    return f"{printable(fusion.op)} {quote(fusion.node)}"


def describe_fusion(fusion: Fusion, node: str) -> str:
    """As it concerns this node: the fused one, or a member."""
    return f"took in {_members(fusion)}" if node == fusion.node else f"fused into {_fused_node(fusion)}"


def _step_summary(step: Step) -> str:
    if not step.diff:
        return f"first {'readable ' * bool(step.gap)}dump"
    fused = f"{counted(len(step.fusions_by_node), 'node')} fused into {len(step.fusions):,}; " if step.fusions else ""
    return fused + wording.summary(step.diff)


def describe_gap(paths: Sequence[str]) -> str:
    return f"gap: cannot read {_some([printable(os.path.basename(path)) for path in paths])}"


def _gap_line(paths: Sequence[str]) -> str:
    return wording.marked("fault", describe_gap(paths), 4)


def _timeline_lines(timeline: Timeline, *, with_changes: bool) -> Iterator[str]:
    yield f"{printable(timeline.name)}: {counted(len(timeline.steps), 'dump')}"
    shown = [step for step in timeline.steps if not step.is_unchanged]
    columns = _pass_columns(shown)
    count_width = max(len(f"{step.node_count:,}") for step in shown)
    was_broken = False
    for is_unchanged, steps in itertools.groupby(timeline.steps, lambda step: step.is_unchanged):
        if is_unchanged:
            yield f"    ({counted(len(list(steps)), 'dump')} with no change)"
            continue
        for step in steps:
            if step.gap:
                yield _gap_line(step.gap)
            nodes = f"{step.node_count:{count_width},} {'node ' if step.node_count == 1 else 'nodes'}"
            what = _step_summary(step)
            yield f"  {columns[step.path]}  {nodes}  {what}{'; verifies again' * (was_broken and not step.error_count)}"
            was_broken = bool(step.error_count)
            if step.breaks:
                verdict = "stops verifying here" if step.diff else "does not verify"
                yield wording.marked(
                    "fault", f"{verdict}, with {counted(step.error_count, 'error')}: {step.first_error}", 4
                )
            if step.breaks or with_changes:
                yield f"      file: {printable(os.path.basename(step.path))}"
            if step.diff and with_changes:
                yield from (f"      {_fused_node(fusion)} took in {_members(fusion)}" for fusion in step.fusions)
                yield from wording.diff_lines(step.diff, indent=6)
    if timeline.gap:
        yield _gap_line(timeline.gap)


def trace_lines(trace: Trace, *, with_changes: bool = False) -> Iterator[str]:
    """A line for each pass that changed something. Graphs to which nothing happens share one line."""
    dumps = counted(sum(len(timeline.steps) for timeline in trace.timelines), "dump")
    yield f"{dumps} of {counted(len(trace.timelines), 'graph')}, ordered by {trace.order.description}"
    quiet = []
    for timeline in sorted(trace.timelines, key=lambda timeline: importance(timeline.name, timeline.steps)):
        first, *later = timeline.steps
        is_quiet = not (first.breaks or first.gap or timeline.gap) and all(step.is_unchanged for step in later)
        if is_quiet and len(trace.timelines) > 1:
            quiet.append(quote(timeline.name))
        else:
            yield ""
            yield from _timeline_lines(timeline, with_changes=with_changes)
    if quiet:
        yield ""
        yield f"no change in {counted(len(quiet), 'graph')}: {_some(quiet)}"


def event_lines(event: Event, story: Story) -> Iterator[str]:
    subject = wording.subject(Change("changed", event.function, event.node, event.op))
    where = f" in {wording.place(event.function)}" if event.function is not None else ""
    fusion = event.fusion
    if fusion and fusion.node != event.node:
        named = f"{subject}{where}: " if event.node != story.node or where else ""
        yield f"{named}{describe_fusion(fusion, event.node)}"
        yield from wording.detail_lines([detail for detail in event.details if detail.kind == "op"])
        return
    if event.kind == "changed":
        if event.node != story.node or (where and not any(detail.kind == "function" for detail in event.details)):
            yield f"{subject}{where}:"
        # When the op is replaced, the loss of the old op's inputs and attributes is not worth a line each.
        has_new_op = any(detail.kind == "op" for detail in event.details)
        yield from wording.detail_lines([d for d in event.details if d.new is not None or not has_new_op])
    elif event.kind == "removed":
        instead = f"; its users now read {_some([*map(quote, event.replacements)])}" if event.replacements else ""
        yield f"removed{f': {subject}' * (event.node != story.node or bool(where))}{where}{instead}"
    else:
        how = f"in the first {'readable ' * bool(event.step.gap)}dump" if event.kind == "present" else event.kind
        yield f"{how} as {subject}{where}"
    if fusion:
        yield describe_fusion(fusion, event.node)


def story_lines(story: Story) -> Iterator[str]:
    """Each graph in which something happens to the node, and then the others that have it."""
    verb = f"matches {counted(len(story.matches), 'name')}" if story.matches else "is"
    yield f"{quote(story.node)} {verb} in {counted(len(story.events), 'graph')}, ordered by {story.order.description}"
    eventful = {name: events for name, events in story.events.items() if any(e.kind != "present" for e in events)}
    for name in sorted(
        eventful or story.events, key=lambda name: importance(name, (e.step for e in story.events[name]))
    ):
        yield ""
        yield f"{printable(name)}:"
        columns = _pass_columns([event.step for event in story.events[name]])
        marked: set[str] = set()
        for event in story.events[name]:
            if event.step.gap and event.step.path not in marked:
                marked.add(event.step.path)
                yield _gap_line(event.step.gap)
            column = columns[event.step.path]
            for position, line in enumerate(event_lines(event, story)):
                yield f"  {' ' * len(column) if position else column}  {line}"
    if eventful and (quiet := [quote(name) for name in story.events if name not in eventful]):
        yield ""
        yield f"unchanged in {counted(len(quiet), 'other graph')}: {_some(quiet)}"
    if story.skipped:
        yield ""
        yield wording.marked(
            "fault", f"the story may have gaps: {counted(len(story.skipped), 'dump')} could not be read"
        )
    elif not eventful:
        yield ""
        yield f"no pass changes {'them' if len(story.matches) > 1 else 'it'}"
