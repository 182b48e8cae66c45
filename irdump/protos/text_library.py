"""Has protobuf's own reader read a text proto, or parts of one, and explains its errors.

The reader takes a hundred bytes of memory for each byte of a long line. So it gets a word a line, and a long string as
many short ones, which it joins.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf import message_factory, text_format
from google.protobuf.message import EncodeError

from irdump.errors import ParseError, excerpt, quote
from irdump.ir.attributes import string_to_bytes
from irdump.ir.diagnostics import did_you_mean
from irdump.protos.text_scalars import COMMENT_OR_UNCLOSED, GAP, STRING

_SPACED_MINUS = r"(?<![\w.+-])-[ \t]++"
_WORD = re.compile(
    rf"""{GAP}(?:(?P<string>{STRING})|(?P<unclosed>["'].*+)|(?P<other>(?:{_SPACED_MINUS}|[^\s"'#])++))?+"""
)
_SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_STRING_PART = re.compile(rf"(?:{_SURROGATE_PAIR}|\\.[^\\]{{0,100}}+|[^\\]{{1,100}}+){{1,1000}}+")
_LONGEST_SHOWN = 300

_MAY_DIFFER = re.compile(r"\\[?Xu4-7]|[\udc80-\udcff]")
_ESCAPE = re.compile(rf"(?P<pair>{_SURROGATE_PAIR})|(?P<octal>\\[4-7][0-7]{{2}})|(?P<raw>[\udc80-\udcff])|\\[?X\\]")
_CAPITAL_SUFFIX = r"(?<![\w.])[0-9.]++(?:[eE][-+]?[0-9]++)?+F\b"  # Older releases of protobuf refuse it.
_DIFFERS_IN_WORD = re.compile(rf"(?P<raw>[\udc80-\udcff])|{_SPACED_MINUS}|{_CAPITAL_SUFFIX}")

_BRACKET_OR_FIELD = re.compile(
    rf"{STRING}|{COMMENT_OR_UNCLOSED}"
    rf"|(?P<open>[{{<\[])|(?P<close>[}}>\]])|(?P<field>\w++(?={GAP}[:{{<]))|\w++|(?P<separator>[,;])"
)


def field_end(text: str, start: int) -> int:
    """Where the field whose name is at `start` ends, if it is valid."""
    depth = 0
    for found in _BRACKET_OR_FIELD.finditer(text, start):
        if found.lastgroup == "open":
            depth += 1
        elif found.lastgroup and not depth and found.start() > start:
            return found.start()
        elif found.lastgroup == "close":
            depth -= 1
            if not depth:
                return found.end()
    return len(text)


def _respelled_in_string(escape: re.Match[str]) -> str:
    spelling = escape[0]
    if escape["pair"]:
        data = spelling.encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16").encode()
    elif escape["octal"]:
        data = bytes([int(spelling[1:], 8) % 256])
    elif escape["raw"]:
        data = string_to_bytes(spelling)
    else:
        return {"\\?": "?", "\\X": "\\x"}.get(spelling, spelling)
    return "".join(f"\\{byte:03o}" for byte in data)


def _respelled_in_word(found: re.Match[str]) -> str:
    # Protobuf crashes when it looks up a name that is not UTF-8.
    return "\ufffd" if found["raw"] else found[0].lower().rstrip()


def _words(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Each with its offset. What C++ takes, and Python refuses or misreads, is spelled so that both read it alike."""
    for word in _WORD.finditer(text, start, end):
        if word.lastgroup is None:
            return
        first, last = word.span(word.lastgroup)
        if word.lastgroup == "other":
            yield first, _DIFFERS_IN_WORD.sub(_respelled_in_word, word["other"])
        elif word.lastgroup == "unclosed":
            yield first, text[first : min(last, first + _LONGEST_SHOWN)]
        else:
            for part in _STRING_PART.findall(text, first + 1, last - 1) or [""]:
                content = _ESCAPE.sub(_respelled_in_string, part) if _MAY_DIFFER.search(part) else part
                yield first, f"{text[first]}{content}{text[first]}"


def read_spans(descriptor: Any, text: str, spans: Iterable[tuple[int, int]], file: str) -> bytes:
    """The serialised message that these parts of the text spell together. Raises ParseError."""
    offsets: list[int] = []
    current = ""

    def lines() -> Iterator[str]:
        nonlocal current
        words = (word for start, end in spans for word in _words(text, start, end))
        for offset, current in itertools.chain(words, [(len(text), "")]):
            offsets.append(offset)
            yield current

    message = message_factory.GetMessageClass(descriptor)()
    try:
        text_format.ParseLines(lines(), message, descriptor_pool=descriptor.file.pool)  # type: ignore[attr-defined]
        data: bytes = message.SerializeToString(deterministic=True)
    except text_format.ParseError as error:
        line, column = error.GetLine(), error.GetColumn()
        offset = offsets[line - 1] + column - 1 if line and column else None
        cause = str(error).removeprefix(f"{line}:{column} : ").removeprefix(f"'{current}': ")
        raise _explain(cause.rstrip(".")[:_LONGEST_SHOWN], descriptor.file.pool, text, offset, file) from None
    except (RecursionError, EncodeError):
        raise ParseError("its messages nest deeper than protobuf's limit of 100", file=file) from None
    except (ValueError, TypeError, OverflowError) as error:
        raise ParseError(f"a value does not fit its field: {str(error)[:200]}", file=file) from None
    return data


def _explain(cause: str, pool: Any, text: str, offset: int | None, file: str) -> ParseError:
    if offset is None:
        return ParseError(cause, file=file)
    line_start, line_end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset) + 1 or len(text)
    advice = ""
    is_cut_short = not re.compile(r"\S").search(text, line_end) and _ends_inside_a_message(text)
    truncated = f"the text ends inside a message, so the file may be truncated ({cause})"
    if is_cut_short and re.compile(r"\w*+\Z").match(text, offset):  # Half a name is no misspelling.
        cause = truncated
    elif unknown := re.match(r'Message type "([\w.]+)" has no field named "(.*)"', cause):
        descriptor = pool.FindMessageTypeByName(unknown[1])
        cause = f"{descriptor.name} has no field {quote(unknown[2])}"
        advice = (
            did_you_mean(unknown[2], descriptor.fields_by_name) or "if a newer TensorFlow wrote it, save it as binary"
        )
    elif unknown := re.match(r'Enum type "([\w.]+)" has no value named (.*)', cause):
        descriptor = pool.FindEnumTypeByName(unknown[1])
        cause = f"{descriptor.name} has no value {quote(unknown[2])}"
        advice = did_you_mean(unknown[2], descriptor.values_by_name)
    elif is_cut_short:
        cause = truncated
    elif text.startswith(("//", "/*"), offset):
        advice = "a comment in a text proto starts with #"
    source, column = text[line_start:line_end].removesuffix("\n"), offset - line_start + 1
    details = excerpt(source, column) if source else []
    line = text.count("\n", 0, offset) + 1
    return ParseError(cause, file=file, line=line, column=column, details=details, help=advice)


def _ends_inside_a_message(text: str) -> bool:
    code = re.sub(rf"{STRING}|{COMMENT_OR_UNCLOSED}", "", text)
    return code.count("{") > code.count("}")
