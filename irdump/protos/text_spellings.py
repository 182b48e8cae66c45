"""Finds the spellings in a text proto that Python's reader takes and the C++ reader refuses."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from irdump.errors import quote
from irdump.ir import Diagnostic

_ESCAPE = r"""\\[abfnrtv\\?'"0-7xXuU]"""
_NUMBER = r"0[xX][0-9a-fA-F]++|0[0-7]++|(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+[fF]?+"
_NEGATIVE_UNSIGNED = r"uint(?:32|64)_val\s*+:\s*+-"
_CPP_TOKENS = re.compile(
    rf"""(?:
        [ \t\n\r\v\f{{}}<>\[\]:,;/-]++
        | (?!(?i:inf|infinity|nan)[fF]++\b|{_NEGATIVE_UNSIGNED}) [A-Za-z_][A-Za-z0-9_.]*+
        | "(?:[^"\\\0]++|{_ESCAPE})*+" | '(?:[^'\\\0]++|{_ESCAPE})*+'
        | (?:{_NUMBER})(?![\w.])
        | \#[^\n\0]*+(?!\0)
    )*+""",
    re.VERBOSE,
)
_OTHER_TOKEN = re.compile(rf"""{_NEGATIVE_UNSIGNED}\w*|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|#.*|[\w.+-]+|(?s:.)""")
_REFUSED_IN_STRING = re.compile(rf"(?:[^\\\0]++|{_ESCAPE})*+(\\.|\0)")
_MOST_LISTED = 5


def _refused(text: str) -> Iterator[tuple[int, str]]:
    """The offset and the spelling of each, in a text that Python's reader has taken."""
    position = 0
    while (sound := _CPP_TOKENS.match(text, position)) and (token := _OTHER_TOKEN.match(text, sound.end())):
        position = token.end()
        if token[0].startswith("#"):
            yield token.start(), "\0"
        else:
            in_string = _REFUSED_IN_STRING.match(token[0])
            yield token.start(), in_string[1] if in_string else token[0]


def spelling_warnings(text: str) -> tuple[Diagnostic, ...]:
    """At most one warning, which lists the first few."""
    places = []
    for offset, spelling in itertools.islice(_refused(text), _MOST_LISTED + 1):
        line = text.count("\n", 0, offset) + 1
        places.append(f"line {line} has {quote(spelling)}")
    if not places:
        return ()
    first, *others = places
    notes = ["TensorFlow Serving and every other C++ loader refuse the file", *others[: _MOST_LISTED - 1]]
    if len(places) > _MOST_LISTED:
        notes.append("there are more")
    message = f"{first}, which only Python's reader of text protos takes"
    return (Diagnostic("python-only-spelling", message, severity="warning", notes=tuple(notes)),)
