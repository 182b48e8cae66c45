"""What changed between two graphs, and which pass of a dump folder changed it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irdump.lazy import lazy_exports

if TYPE_CHECKING:
    from irdump.compare.differences.changes import Change, Detail, Diff, Elements
    from irdump.compare.differences.comparison import diff
    from irdump.compare.history.story import Event, Story, follow
    from irdump.compare.history.timeline import Order, Skipped, Step, Timeline, Trace
    from irdump.compare.history.tracing import trace

# Each name is imported on first use, so that a diff does not pay for the verifier that a trace needs.
_HOMES = {
    "differences.changes": "Change Detail Diff Elements",
    "differences.comparison": "diff",
    "history.story": "Event Story follow",
    "history.timeline": "Order Skipped Step Timeline Trace",
    "history.tracing": "trace",
}

__all__ = [
    "Change",
    "Detail",
    "Diff",
    "Elements",
    "Event",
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
