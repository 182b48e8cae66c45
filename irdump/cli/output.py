"""Where a command's results and warnings go."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NoReturn, TextIO

import click

from irdump.cli.streams import say, writing_stdout
from irdump.color import wants_color
from irdump.errors import FileAccessError, IrdumpError, UsageError, VerificationError, counted, printable
from irdump.files.archives import as_shown
from irdump.files.writing import encoded, write_file
from irdump.ir import Diagnostic, Module


def is_stdout(path: str | None) -> bool:
    return path in (None, "-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


def use_color(choice: str, path: str | None = None, stream: TextIO | None = None) -> bool:
    """Whether to colour what goes to `path`, or if there is none to `stream`, which is stdout by default."""
    return wants_color(choice, on_terminal=is_stdout(path) and (stream or sys.stdout).isatty())


def write(chunks: Iterable[str], path: str | None = None) -> None:
    """Write a result to stdout, or to a file that only a complete result replaces."""
    write_bytes(encoded(map(as_shown, chunks)), path)


def write_bytes(blocks: Iterable[bytes], path: str | None = None) -> None:
    if path and not is_stdout(path):
        write_file(path, blocks)
        return
    with writing_stdout():
        sys.stdout.buffer.writelines(blocks)
        sys.stdout.buffer.flush()


def write_in_parts(parts: Iterable[Iterable[str]], path: str | None) -> None:
    """Write a result that takes long. Stdout gets each part as soon as it is there."""
    if is_stdout(path):
        for part in parts:
            write(part)
    else:
        write((chunk for part in parts for chunk in part), path)


def json_chunks(value: object) -> list[str]:
    import json

    return [json.dumps(value, indent=2), "\n"]


def write_json(value: object, path: str | None = None) -> None:
    write(json_chunks(value), path)


def finish(status: int = 0) -> NoReturn:
    """End the command from inside it, which spares the time of freeing its modules object by object."""
    click.get_current_context().exit(status)


def make_folder(path: str) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise FileAccessError.of("create", path, error) from None


def write_ir(chunks: Iterable[str], path: str | None, color: str) -> None:
    """Write TFG text, highlighted on a terminal."""
    if use_color(color, path):
        from irdump.text.highlight import terminal_chunks

        chunks = terminal_chunks(chunks)
    write_bytes(encoded(chunks), path)


def _color_on_stderr() -> bool:
    context = click.get_current_context(silent=True)
    return use_color(context.params.get("color", "auto") if context else "auto", stream=sys.stderr)


def _rendered(module: Module, diagnostics: Sequence[Diagnostic]) -> str:
    from irdump.report.rendering import render

    return "".join(render(module, diagnostics, color=_color_on_stderr()))


def warn(module: Module, diagnostics: Sequence[Diagnostic]) -> None:
    """Show diagnostics on stderr."""
    if diagnostics:
        say(_rendered(module, diagnostics))


def require_well_formed(module: Module) -> None:
    """Show an input's warnings, or raise VerificationError with the commands that help."""
    from irdump.verifier.well_formed import check_well_formed

    diagnostics = check_well_formed(module)
    if any(diagnostic.is_error for diagnostic in diagnostics):
        raise not_well_formed(module, diagnostics)
    warn(module, diagnostics)


def not_well_formed(module: Module, diagnostics: Sequence[Diagnostic], way_out: str = "") -> VerificationError:
    """For an input. `way_out` follows the count of its errors."""
    errors = counted(sum(diagnostic.is_error for diagnostic in diagnostics), "error")
    headline = f"{errors}; {way_out}" if way_out else f"the graph has {errors}"
    advice = "irdump verify lists every fault, and says which of them irdump fix can mend"
    return VerificationError(module, diagnostics, f"{headline}\n  help: {advice}")


def warn_of(message: str) -> None:
    """Show a warning that is about the run, and not about a place in a graph."""
    say("irdump: warning: " + "\n".join(map(printable, message.split("\n"))) + "\n")


@contextlib.contextmanager
def showing_logged_warnings() -> Iterator[None]:
    """Word what the library logs as the command's own warnings."""
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warn_of(record.getMessage())

    logger, handler = logging.getLogger("irdump"), Handler(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def describe_error(error: IrdumpError) -> tuple[int, str]:
    """The exit status for an error, and the lines that say what went wrong."""
    if isinstance(error, VerificationError):
        return 1, f"{_rendered(error.module, error.diagnostics)}irdump: {error.headline}\n"
    if isinstance(error, UsageError | FileAccessError):
        return 2, f"irdump: error: {error}\n"
    return 1, f"{error}\n"


def report_error(error: IrdumpError) -> int:
    """Say what went wrong on stderr, and return the exit status for it."""
    status, said = describe_error(error)
    say(said)
    return status
