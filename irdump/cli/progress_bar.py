"""Shows the progress of long work on stderr, which is a terminal."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator

import click

from irdump import progress
from irdump.cli import streams

DELAY_SECONDS = 0.5
"""Work that takes less shows nothing."""


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    token = progress.display.set(_bar)
    try:
        yield
    finally:
        progress.display.reset(token)


@contextlib.contextmanager
def _bar(title: str, byte_count: int) -> Iterator[progress.Advance]:
    # The bar is not entered, since it would then be drawn at once, and be left on the screen at the end.
    bar = click.progressbar(
        length=byte_count, label=title, file=sys.stderr, width=20, update_min_steps=byte_count // 200
    )
    shown_from = time.monotonic() + DELAY_SECONDS

    def advance(step: int) -> None:
        bar.hidden = time.monotonic() < shown_from
        streams.progress_line.is_drawn |= not bar.hidden
        with contextlib.suppress(OSError):  # A terminal that has gone does not stop the work.
            bar.update(step)

    try:
        yield advance
    finally:
        streams.progress_line.erase()
