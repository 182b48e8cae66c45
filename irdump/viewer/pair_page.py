"""The page for two models: a timeline of two steps, which opens at the second with what changed."""

from __future__ import annotations

import os
from collections.abc import Mapping

from irdump.compare.history.survey import main_nodes
from irdump.compare.history.timeline import Order, Step, Timeline
from irdump.compare.models.comparison import diff_files
from irdump.errors import printable
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.viewer.folder_page import timeline_data
from irdump.viewer.graph_page import checked_snapshot
from irdump.viewer.page import Page, title_of
from irdump.viewer.tracks import Tracks


def pair_page(old: Module, new: Module, input_shapes: Mapping[str, Dims] | None = None) -> str:
    """`input_shapes` is as for `graph_page`, and holds for both."""
    page, tracks = Page(), Tracks(Order("names", "the command line"))
    changes = diff_files(old, new, (), None)  # First, since a snapshot may leave ranked types behind.
    steps: list[Step] = []
    snapshots: dict[str, str] = {}
    for name, module, diff in ("old", old, None), ("new", new, changes):
        snapshot = checked_snapshot(module, input_shapes)
        snapshots[name] = page.add(snapshot)
        errors = sum(fault["severity"] == "error" for fault in snapshot["diagnostics"])
        breaks = bool(errors and steps and not steps[0].error_count)
        steps.append(Step(name, name, "", len(main_nodes(module)), diff, errors, breaks=breaks))
        tracks.add(len(steps) - 1, steps[-1], module)
    timeline = timeline_data(Timeline("both", tuple(steps)), os.curdir, snapshots, page)
    timeline["tracks"] = page.add(tracks.tracks)
    before, after = timeline["steps"]
    before |= {"file": printable(old.origin.file), "summary": "the model before the changes"}
    after |= {"file": printable(new.origin.file), "isUnchanged": False}  # Equal models may differ in their text.
    warnings = [f"not compared: {', '.join(changes.not_compared)}"] if changes.not_compared else []
    title = f"{title_of(old.origin.file)} → {title_of(new.origin.file)}"
    return page.html(title, {"folder": {"isPair": True, "warnings": warnings, "graphs": [timeline]}})
