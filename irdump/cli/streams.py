"""The standard streams, which may be closed, full, or pipes that nobody reads any more."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import TextIO

import click

from irdump.errors import FileAccessError
from irdump.files.archives import as_shown


def fill_closed() -> None:
    """Python has None for a closed stream. Put one there that fails with EBADF, and keeps files off its descriptor."""
    for name, mode, access in ("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_RDONLY):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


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
