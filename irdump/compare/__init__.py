"""What changed between two graphs, and which pass of a dump folder changed it."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irdump.compare.changes import Change, Detail, Diff, Elements
    from irdump.compare.comparison import diff
    from irdump.compare.story import Event, Story, follow
    from irdump.compare.timeline import Order, Skipped, Step, Timeline, Trace
    from irdump.compare.tracing import trace

# Each name is imported on first use, so that a diff does not pay for the verifier that a trace needs.
_HOMES = {
    "changes": "Change Detail Diff Elements",
    "comparison": "diff",
    "story": "Event Story follow",
    "timeline": "Order Skipped Step Timeline Trace",
    "tracing": "trace",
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


def __getattr__(name: str) -> Any:
    if home := next((home for home, names in _HOMES.items() if name in names.split()), None):
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
