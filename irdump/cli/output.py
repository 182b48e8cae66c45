"""Where a command's results and warnings go."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

import click

from irdump.errors import FileAccessError
from irdump.files.writing import encoded, write_file
from irdump.ir import Diagnostic, Module


def is_stdout(path: str | None) -> bool:
    return path in (None, "-")


def use_color(choice: str, path: str | None = None, stream: TextIO | None = None) -> bool:
    """Whether to colour what goes to `path`, or if there is none to `stream`, which is stdout by default."""
    if choice != "auto":
        return choice == "always"
    is_terminal = is_stdout(path) and (stream or sys.stdout).isatty()
    return is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def write(chunks: Iterable[str], path: str | None = None) -> None:
    """Write a result to stdout, or to a file that only a complete result replaces."""
    write_bytes(encoded(chunks), path)


def write_bytes(blocks: Iterable[bytes], path: str | None = None) -> None:
    if path and not is_stdout(path):
        write_file(path, blocks)
        return
    try:
        sys.stdout.buffer.writelines(blocks)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileAccessError.of("write", "standard output", error) from None


def write_json(value: object, path: str | None = None) -> None:
    import json

    write([json.dumps(value, indent=2), "\n"], path)


def write_ir(chunks: Iterable[str], path: str | None, color: str) -> None:
    """Write TFG text, highlighted on a terminal."""
    if use_color(color, path):
        from irdump.text.highlight import terminal_chunks

        chunks = terminal_chunks(chunks)
    write(chunks, path)


def warn(module: Module, diagnostics: Sequence[Diagnostic]) -> None:
    """Show diagnostics on stderr."""
    if diagnostics:
        from irdump.report.rendering import render

        context = click.get_current_context(silent=True)
        color = use_color(context.params.get("color", "auto") if context else "auto", stream=sys.stderr)
        for block in render(module, diagnostics, color=color):
            click.echo(block, err=True, nl=False, color=color)
