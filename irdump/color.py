"""Colour on a terminal: when to use it, and which colour means what."""

from __future__ import annotations

import os
from typing import Literal, TypeAlias

import click

Style: TypeAlias = Literal["error", "warning", "label", "message", "added", "removed", "changed", "fault"]

_COLORS: dict[Style, str] = {
    "error": "red",
    "warning": "yellow",
    "label": "cyan",
    "added": "green",
    "removed": "red",
    "changed": "yellow",
    "fault": "red",
}
_BOLD = {"error", "warning", "label", "message"}


def wants_color(choice: str, *, on_terminal: bool) -> bool:
    """What `--color` comes to, given as always, never or auto."""
    if choice != "auto":
        return choice == "always"
    return on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, style: Style) -> str:
    return click.style(text, fg=_COLORS.get(style), bold=True if style in _BOLD else None)
