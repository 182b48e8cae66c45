"""Lets long work on large files say how far it has come. Nothing is shown unless a command has set a `display`."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeAlias

Advance: TypeAlias = Callable[[int], None]
Display: TypeAlias = Callable[[str, int], contextlib.AbstractContextManager[Advance]]
"""Shows one task, given its title and its number of bytes."""

_BUFFER_BYTES = 1 << 18

display: ContextVar[Display | None] = ContextVar("display", default=None)
_advance: ContextVar[Advance | None] = ContextVar("advance", default=None)


@contextlib.contextmanager
def task(title: str, byte_count: int) -> Iterator[None]:
    """The block will `advance` by about this many bytes."""
    show = display.get()
    with show(title, byte_count) if show else contextlib.nullcontext() as advance_display:
        token = _advance.set(advance_display)
        try:
            yield
        finally:
            _advance.reset(token)


def advance(byte_count: int) -> None:
    """Count bytes towards the innermost task, if there is one."""
    if advance_display := _advance.get():
        advance_display(byte_count)


def counting(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Each block will `advance` the task once it has been used."""
    for block in blocks:
        yield block
        advance(len(block))


class _CountedFile(io.FileIO):
    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        advance(count)
        return count


def open_counted(path: str) -> io.BufferedReader:
    """Open a file, the reading of which will `advance` the task."""
    return io.BufferedReader(_CountedFile(path), _BUFFER_BYTES)
