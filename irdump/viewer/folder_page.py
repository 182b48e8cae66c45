"""The page for a dump folder: a timeline a graph, each pass's changes, and as much of the IR as a page can carry."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs

from irdump.analysis.shapes import apply_shapes
from irdump.compare.differences import wording
from irdump.compare.differences.changes import Change, Diff
from irdump.compare.history.grouping import Group
from irdump.compare.history.timeline import Step, Timeline
from irdump.compare.history.tracing import DumpFolder, timeline_of
from irdump.compare.history.wording import describe_fusion, describe_gap
from irdump.errors import counted, printable
from irdump.ir import Module
from irdump.verifier.checks import examine, verify
from irdump.viewer.page import Page, title_of
from irdump.viewer.snapshot import Json, snapshot
from irdump.viewer.tracks import Track, Tracks

_IR_BYTES = 20_000_000
_CHANGES_A_STEP = 5_000
_DETAILS_A_CHANGE = 50


@attrs.frozen
class FolderPage:
    html: str
    warnings: list[str]
    """They are on the page too."""
    is_complete: bool
    """Whether every dump could be read."""


def folder_page(folder: str, load: Callable[[str], Module], *, shapes: bool = False) -> FolderPage:
    page, dumps = Page(), DumpFolder(folder, load, graph="", ignore=())
    timelines, tracks = [], {}
    for group in dumps.groups:
        timeline, followed = _follow(dumps, group, shapes)
        if timeline.steps:
            timelines.append(timeline)
            tracks[timeline.name] = page.add(followed)
    wanted = _by_importance(timelines)
    room = page.size + _IR_BYTES
    snapshots: dict[str, str] = {}
    for step in wanted:
        if page.size < room:
            snapshots[step.path] = page.add(_snapshot(load(step.path), shapes))
    warnings = [dumps.order.warning] if dumps.order.warning else []
    warnings += [f"{os.path.basename(skipped.path)} is skipped: {skipped.reason}" for skipped in dumps.survey.skipped]
    if left_out := len(wanted) - len(snapshots):
        warnings.append(f"to keep the page small, it has the changes but not the IR of {counted(left_out, 'dump')}")
    warnings = [printable(warning) for warning in warnings]
    manifest = {
        "order": printable(dumps.order.description),
        "warnings": warnings,
        "graphs": [
            timeline_data(timeline, folder, snapshots, page) | {"tracks": tracks[timeline.name]}
            for timeline in timelines
        ],
    }
    return FolderPage(page.html(title_of(folder), {"folder": manifest}), warnings, not dumps.survey.skipped)


def _follow(dumps: DumpFolder, group: Group, shapes: bool) -> tuple[Timeline, list[Track]]:
    """A timeline keeps no module, so the nodes' tracks and the errors with `shapes` are taken as the modules go by."""
    tracks = Tracks(dumps.order)
    errors: dict[str, int] = {}

    def watched() -> Iterator[tuple[Step, Module]]:
        for number, (step, module) in enumerate(dumps.steps(group)):
            tracks.add(number, step, module)
            if shapes and not step.is_unchanged:
                errors[step.path] = sum(fault.is_error for fault in verify(module, internal=True))
            yield step, module

    timeline = timeline_of(group, watched())
    return _with_errors(timeline, errors) if shapes else timeline, tracks.tracks


def _with_errors(timeline: Timeline, errors: Mapping[str, int]) -> Timeline:
    """With these counts of errors, by path. A step that has no count has that of the step before."""
    steps, count = [], 0
    for step in timeline.steps:
        was_valid, count = not count, errors.get(step.path, count)
        steps.append(attrs.evolve(step, error_count=count, breaks=was_valid and count > 0))
    return attrs.evolve(timeline, steps=tuple(steps))


def _snapshot(module: Module, shapes: bool) -> Json:
    """Checked as `trace` checks it, unless shapes are asked for."""
    verdict = examine(module, internal=True, shapes=shapes)
    if shapes:
        apply_shapes(module, {})
    return snapshot(module, verdict)


def _by_importance(timelines: Sequence[Timeline]) -> list[Step]:
    """The dumps that differ from the one before: where a graph breaks, then each graph's ends, then the others."""
    ranked: list[tuple[tuple[bool, bool], Step]] = []
    for timeline in timelines:
        steps = [step for step in timeline.steps if not step.is_unchanged]
        for step in steps:
            is_end = step is steps[0] or step is steps[-1]
            ranked.append(((not step.breaks, not is_end), step))
    return [step for _, step in sorted(ranked, key=lambda entry: entry[0])]


def timeline_data(timeline: Timeline, folder: str, snapshots: dict[str, str], page: Page) -> Json:
    steps: list[Json] = [
        {
            "name": printable(step.name),
            "stage": printable(step.stage),
            "file": printable(os.path.relpath(step.path, folder)),
            "nodes": step.node_count,
            "summary": wording.summary(step.diff) if step.diff else f"the first {'readable ' * bool(step.gap)}dump",
            "gap": describe_gap(step.gap) if step.gap else None,
            "isUnchanged": step.is_unchanged,
            "errors": step.error_count,
            "breaks": step.breaks,
            "snapshot": snapshots.get(step.path),
        }
        for step in timeline.steps
    ]
    diffs = [_diff(step) for step in timeline.steps]
    gap = describe_gap(timeline.gap) if timeline.gap else None
    return {"name": printable(timeline.name), "steps": steps, "gap": gap, "diffs": page.add(diffs)}


def _diff(step: Step) -> Json:
    diff = step.diff or Diff()
    *beside_the_graph, _ = wording.report(attrs.evolve(diff, changes=(), consequences=()))
    notes = [printable(line) for line in beside_the_graph]
    if (surplus := len(diff.changes) - _CHANGES_A_STEP) > 0:
        notes.append(f"and {counted(surplus, 'more change')}, which irdump diff lists")
    return {
        "changes": [_change(change, step) for change in diff.changes[:_CHANGES_A_STEP]],
        # The map counts these too.
        "unlisted": [_change(attrs.evolve(change, details=()), step) for change in diff.changes[_CHANGES_A_STEP:]],
        "notes": notes,
    }


def _change(change: Change, step: Step) -> Json:
    details = list(wording.detail_lines(change.details[:_DETAILS_A_CHANGE]))
    if (surplus := len(change.details) - _DETAILS_A_CHANGE) > 0:
        details.append(f"and {surplus:,} more")
    if change.node is not None and (fusion := step.fusions_by_node.get((change.function, change.node))):
        details.insert(0, describe_fusion(fusion, change.node))
    return {
        "kind": change.kind,
        "function": change.function and printable(change.function),
        "node": change.node and printable(change.node),
        "op": printable(change.op or "").removeprefix("tfg."),
        "details": details,
    }
