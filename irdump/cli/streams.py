"""The standard streams, which may be closed, full, or pipes that nobody reads any more."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from typing import TextIO

import click

from irdump.errors import FileAccessError
from irdump.files.archives import as_shown

ERASE_LINE = "\r\033[K"
_SHOW_CURSOR = "\033[?25h"


class _ProgressLine:
    """The terminal's last line, which a progress bar may hold until there is something to say."""

    is_drawn = False

    def erase(self) -> None:
        if self.is_drawn:
            self.is_drawn = False
            say(ERASE_LINE + _SHOW_CURSOR)


progress_line = _ProgressLine()


def fill_closed() -> None:
    """Python has None for a closed stream. Put one there that fails with EBADF, and keeps files off its descriptor."""
    for name, mode, access in ("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_RDONLY):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def buffer_stdout() -> None:
    """With PYTHONUNBUFFERED set, a write to a full disk may store just a part of its bytes, and raise nothing."""
    stdout = sys.stdout
    if isinstance(getattr(stdout, "buffer", None), io.RawIOBase):
        sys.stdout = os.fdopen(stdout.fileno(), "w", encoding=stdout.encoding, errors=stdout.errors, closefd=False)


def _discard(stream: TextIO) -> None:
    """Send what is buffered, and all that follows, to the null device."""
    with open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), stream.fileno())


@contextlib.contextmanager
def writing_stdout() -> Iterator[None]:
    """A closed pipe ends the block quietly, so the command goes on to its true status. Raises FileAccessError."""
    try:
        yield
    except BrokenPipeError:
        _discard(sys.stdout)
    except OSError as error:
        _discard(sys.stdout)
        raise FileAccessError.of("write", "standard output", error) from None


def say(text: str) -> None:
    """Write to stderr. A failure has nowhere to be reported, and does not stop the command."""
    progress_line.erase()
    try:
        click.echo(as_shown(text), err=True, nl=False, color=True)
    except OSError:
        _discard(sys.stderr)


def flush() -> None:
    """Flush what others, such as a library's warnings, have left."""
    for stream in sys.stderr, sys.stdout:
        try:
            stream.flush()
        except OSError:
            _discard(stream)
