"""Finds the lines on which a text proto defines its nodes and functions, which protobuf's parser does not keep."""

from __future__ import annotations

import re
from typing import TypeAlias

import attrs

from irdump.protos.text_scalars import COMMENT_OR_UNCLOSED, STRING

Place: TypeAlias = tuple[str | None, str | None]
"""The name of a function, or None for the graph; and the name of a node in it, or None for the function itself."""

_TOKEN = re.compile(rf"(?P<string>{STRING})|{COMMENT_OR_UNCLOSED}|(?P<field>\w++)|(?P<open>[{{<])|(?P<close>[}}>])")


@attrs.define
class _Message:
    field: str
    line: int
    name_parts: list[str] = attrs.Factory(list)
    """Adjacent strings are one value."""
    nodes: dict[str, int] = attrs.Factory(dict)
    """Of a function, whose signature may come after them."""

    @property
    def name(self) -> str:
        return "".join(self.name_parts)


def definition_lines(text: str) -> dict[Place, int]:
    """Of several definitions with one name, the first counts. The text may have a syntax error."""
    lines: dict[Place, int] = {}
    stack = [_Message("", 1)]
    field, line, counted_to = "", 1, 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "field":
            field = token[0]
        elif token.lastgroup == "string" and field == "name":
            stack[-1].name_parts.append(_unquoted(token[0]))
        elif token.lastgroup == "open":
            line, counted_to = line + text.count("\n", counted_to, token.start()), token.start()
            stack.append(_Message(field, line))
        elif token.lastgroup == "close" and len(stack) > 1:
            closed = stack.pop()
            _record(closed, stack[-1], lines)
            field = closed.field  # In a list such as `node: [{...}, {...}]`, the next message has no name of its own.
    _record_function(stack[0], lines)  # The text may be a lone FunctionDef.
    return lines


def _record(message: _Message, parent: _Message, lines: dict[Place, int]) -> None:
    if message.field == "node":
        lines.setdefault((None, message.name), message.line)
    elif message.field == "node_def":
        parent.nodes.setdefault(message.name, message.line)
    elif message.field == "signature":
        parent.name_parts = [message.name]
    elif message.field == "function":
        _record_function(message, lines)


def _record_function(function: _Message, lines: dict[Place, int]) -> None:
    if function.name:
        lines.setdefault((function.name, None), function.line)
        for node, line in function.nodes.items():
            lines.setdefault((function.name, node), line)


def _unquoted(literal: str) -> str:
    from google.protobuf.text_encoding import CUnescape

    try:
        return CUnescape(literal[1:-1]).decode(errors="surrogateescape") if "\\" in literal else literal[1:-1]
    except ValueError:  # An escape that only the C++ reader takes.
        return literal
