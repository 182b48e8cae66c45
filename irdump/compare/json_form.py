"""Diffs, traces and stories as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs

from irdump.compare.differences.changes import Diff
from irdump.compare.history.timeline import Step, Trace

if TYPE_CHECKING:
    from irdump.compare.history.story import Event, Story


def _graph_diff(diff: Diff, *, with_changes: bool = True) -> dict[str, object]:
    return {
        "equal": diff.is_equal,
        "counts": diff.counts(),
        **({"changes": [attrs.asdict(change) for change in diff.changes]} if with_changes else {}),
        "renumbered": dict(diff.renumbered),
        "notes": diff.notes,
    }


def diff_as_json(diff: Diff, *, with_changes: bool = True) -> dict[str, object]:
    return _graph_diff(diff, with_changes=with_changes) | {
        **({"consequences": diff.consequences} if with_changes else {}),
        "model_changes": [attrs.asdict(change) for change in diff.model_changes],
        "not_compared": diff.not_compared,
        "unreadable": diff.unreadable,
    }


def _about_folder(found: Trace | Story) -> dict[str, object]:
    order = found.order
    return {
        "folder": found.folder,
        "order": {"source": order.source, "is_guess": bool(order.warning), "warning": order.warning or None},
        "skipped": [{"file": skipped.path, "reason": skipped.reason} for skipped in found.skipped],
    }


def _about_step(step: Step) -> dict[str, object]:
    return {"file": step.path, "pass": step.name, "stage": step.stage or None, "gap": step.gap}


def trace_as_json(trace: Trace, *, with_changes: bool) -> dict[str, object]:
    def as_json(step: Step) -> dict[str, object]:
        return _about_step(step) | {
            "node_count": step.node_count,
            "diff": step.diff and _graph_diff(step.diff, with_changes=with_changes),
            "fusions": [attrs.asdict(fusion) for fusion in step.fusions],
            "error_count": step.error_count,
            "first_error": step.first_error or None,
            "breaks": step.breaks,
        }

    graphs = [
        {"name": timeline.name, "steps": list(map(as_json, timeline.steps)), "gap": timeline.gap}
        for timeline in trace.timelines
    ]
    return _about_folder(trace) | {"graphs": graphs}


def story_as_json(story: Story) -> dict[str, object]:
    def as_json(event: Event) -> dict[str, object]:
        own = attrs.asdict(event, filter=attrs.filters.exclude("step"))
        return _about_step(event.step) | own | {"fusion": event.fusion and attrs.asdict(event.fusion)}

    graphs = [{"name": name, "events": list(map(as_json, events))} for name, events in story.events.items()]
    return _about_folder(story) | {"node": story.node, "matches": story.matches, "graphs": graphs}
