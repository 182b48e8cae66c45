"""What changed between two models, and which pass of a dump folder changed it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irdump.lazy import lazy_exports

if TYPE_CHECKING:
    from irdump.compare.differences.changes import Change, Detail, Diff, Elements, ModelChange
    from irdump.compare.history.story import Event, Story, follow
    from irdump.compare.history.timeline import Order, Skipped, Step, Timeline, Trace
    from irdump.compare.history.tracing import trace
    from irdump.compare.models.comparison import diff

# Each name is imported on first use, so that a diff does not pay for the verifier that a trace needs.
_HOMES = {
    "differences.changes": "Change Detail Diff Elements ModelChange",
    "history.story": "Event Story follow",
    "history.timeline": "Order Skipped Step Timeline Trace",
    "history.tracing": "trace",
    "models.comparison": "diff",
}

__all__ = [
    "Change",
    "Detail",
    "Diff",
    "Elements",
    "Event",
    "ModelChange",
    "Order",
    "Skipped",
    "Step",
    "Story",
    "Timeline",
    "Trace",
    "diff",
    "follow",
    "trace",
]


__getattr__ = lazy_exports(__name__, _HOMES)
