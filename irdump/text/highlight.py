"""Coloured text, for a terminal and for a notebook."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator

import pygments
from pygments.formatters.terminal import TerminalFormatter

from irdump.ir import Module
from irdump.text.flags import PrintFlags
from irdump.text.lexer import TfgLexer
from irdump.text.printing.printer import Printer

_LONGEST_COLOURED_LINE = 20_000
_NOTEBOOK_LINES = 200
_NOTEBOOK_LINE_LENGTH = 1000


def terminal_chunks(chunks: Iterable[str]) -> Iterator[str]:
    """Colour text as it streams. A line that holds a large constant passes through as it is."""
    lexer, formatter = TfgLexer(stripnl=False, ensurenl=False), TerminalFormatter[str]()
    pending, is_long = "", False
    for chunk in chunks:
        if is_long:
            rest_of_line, line_break, chunk = chunk.partition("\n")
            yield rest_of_line + line_break
            is_long = not line_break
        lines, line_break, pending = (pending + chunk).rpartition("\n")
        yield pygments.highlight(lines + line_break, lexer, formatter)
        if len(pending) > _LONGEST_COLOURED_LINE:
            yield pending
            pending, is_long = "", True
    yield pygments.highlight(pending, lexer, formatter)


def notebook_html(module: Module) -> str:
    """The start of the module's text, with large constants elided."""
    from pygments.formatters.html import HtmlFormatter

    lines = [""]
    for chunk in Printer(module, PrintFlags(elide_larger_than=16)).chunks():
        first, *others = chunk.split("\n")
        lines[-1:] = [line[: _NOTEBOOK_LINE_LENGTH + 1] for line in (lines[-1] + first, *others)]
        if len(lines) > _NOTEBOOK_LINES + 1:
            break
    shown = [line if len(line) <= _NOTEBOOK_LINE_LENGTH else f"{line[:-1]}..." for line in lines[:_NOTEBOOK_LINES]]
    formatter = HtmlFormatter[str](noclasses=True, prestyles="white-space: pre; overflow-x: auto; color: black")
    page = pygments.highlight("\n".join(shown), TfgLexer(), formatter)
    if len(lines) > _NOTEBOOK_LINES + 1:
        page += f"<p>The first {_NOTEBOOK_LINES} lines of {html.escape(repr(module)[1:-1])}; print it to see all.</p>"
    return page
