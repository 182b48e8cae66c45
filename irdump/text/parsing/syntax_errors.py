"""Says what is wrong with TFG text, and shows where."""

from __future__ import annotations

import re
from collections.abc import Iterable

import lark

from irdump.errors import ParseError, excerpt, quote
from irdump.text.literals import STRING_LITERAL
from irdump.text.parsing.syntax import TfgSyntaxError

_WORDS = {
    "VALUE": "a value such as %x",
    "LABEL": "a block label",
    "HASH_NAME": "an alias",
    "BANG_NAME": "a type",
    "NAME": "a name",
    "SYMBOL": "a symbol such as @f",
    "STRING": "a string",
    "NUMBER": "a number",
    "BOOLEAN": "true or false",
    "DIMENSION": "a dimension",
    "LAST_DIMENSION": "a dimension",
    "VISIBILITY": "a visibility",
    "$END": "the end of the file",
}
_OPERATIONS = "OP_NAME MODULE GRAPH FUNCTION RETURN YIELD CONDITION GET_RESULT"
_OPERATIONS += " IF_REGION CASE_REGION WHILE_REGION FOR_REGION"
_PRETTY_LOCATIONS = r"#loc(?<!.#loc)\d* = (?!loc\()", r"(?m)\[unknown\] *$", r"\n at \S"
"""Each starts with fixed text, which makes the search through a large file quick."""


def _expected(terminals: Iterable[str], parser: lark.Lark) -> str:
    """The acceptable tokens in words. All the tokens that can start a type become "a type", and so on."""
    names = {name for name in terminals if not name.startswith("READ_")}
    literals = {t.name: t.pattern.value for t in parser.terminals if isinstance(t.pattern, lark.lexer.PatternStr)}
    things = []
    if "DENSE" in names:
        things, names = ["an attribute value"], {name for name in names if literals.get(name) == "]"}
    elif "TENSOR" in names:
        things, names = ["a type"], names - {"TENSOR", "COMPLEX", "NAME", "BANG_NAME"}
    elif "CALLSITE" in names:
        things, names = ["a location"], set()
    elif "OP_NAME" in names:
        things = ["the next operation" if "VALUE" in names else "the name of an op"]
        names -= {*_OPERATIONS.split(), "VALUE", "STRING", "LABEL", "HASH_NAME", "BANG_NAME"}
    words = sorted({_WORDS.get(name) or f"`{literals.get(name, name)}`" for name in names}) + things
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} or {words[-1]}"


def _line(text: str, number: int) -> str:
    start = 0
    for _ in range(number - 1):
        start = text.find("\n", start) + 1 or len(text)
    end = text.find("\n", start)
    return text[start:] if end < 0 else text[start:end]


def from_lark(
    error: lark.UnexpectedInput, acceptable: Iterable[str], parser: lark.Lark, text: str, file: str
) -> ParseError:
    line, column, advice = error.line, error.column, ""
    token = error.token if isinstance(error, lark.UnexpectedToken) else None
    expected = _expected(acceptable, parser)
    if token is not None and token.type == "$END":
        line, column = token.end_line or 1, token.end_column or 1
    source = _line(text, line)
    rest = source[column - 1 :]
    if any(re.search(pattern, text) for pattern in _PRETTY_LOCATIONS):
        cause = "the text has pretty locations, which cannot be parsed, by MLIR either"
        advice = "dump it again with --mlir-print-debuginfo in place of --mlir-pretty-debuginfo"
    elif token is not None and token.type == "$END":
        cause = f"the text ends too early, and may be truncated: expected {expected}"
    elif rest.startswith('"') and not re.match(STRING_LITERAL, rest):
        cause = "this string is not closed on its line"
    else:
        found = re.match(r'"[^"]{0,40}"?|[%#!@^]?[\w$.-]{1,40}|.?', rest)
        cause = f"expected {expected}, found {quote(found[0] if found else '')}"
        if rest.startswith(("\u201c", "\u201d")):
            advice = 'an editor has put curly quotes in; use "'
        elif rest.startswith("\xa0"):
            advice = "text from a web page has no-break spaces; replace them with plain ones"
        elif rest.startswith("\x1b["):
            advice = "the text has a terminal's colours; dump it again with --color never"
        elif rest.startswith(("# ", "/*")):
            advice = "a comment starts with //"
    return ParseError(cause, file=file, line=line, column=column, details=excerpt(source, column), help=advice)


def _find(text: str, near: str, line: int) -> tuple[int, int, str]:
    """The line, column and source line of a token, or of some text in the statement that starts at `line`."""
    if isinstance(near, lark.Token) and near.line and near.column:
        return near.line, near.column, _line(text, near.line)
    source = _line(text, line)
    found = re.search(rf"{re.escape(near)}(?![\w$.-])", source) if near else None
    return line, (found.start() if found else len(source) - len(source.lstrip())) + 1, source


def from_actions(error: TfgSyntaxError, text: str, file: str) -> ParseError:
    line, column, source = _find(text, error.near, error.line)
    details = excerpt(source, column, len(error.near)) if line else []
    if note := error.see:
        other_line, other_column, other = _find(text, note.near, note.line)
        details.append(f"{file}{':' if file else ''}{other_line}:{other_column}: note: {note.text}")
        details += excerpt(other, other_column, len(note.near))
    return ParseError(error.cause, file=file, line=line, column=line and column, details=details, help=error.help)
