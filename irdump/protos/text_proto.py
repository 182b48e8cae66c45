"""Reads and writes protobuf's text format."""

from __future__ import annotations

import re

from irdump.errors import ParseError, excerpt, quote
from irdump.ir.attributes import string_to_bytes
from irdump.ir.diagnostics import Diagnostic, did_you_mean
from irdump.protos.messages import Message, message_class
from irdump.protos.text_fast_path import encode_quickly

_MAY_DIFFER = re.compile(r"\\[?Xu4-7]|[\udc80-\udcff]|-[ \t]|F(?<=[0-9.]F)")
_CAPITAL_SUFFIX = r"(?P<float>(?<![\w.])[0-9.]++(?:[eE][-+]?[0-9]++)?+F\b)"  # Older releases of protobuf refuse it.
_TOKEN = re.compile(r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|#.*|-[ \t]+|""" + _CAPITAL_SUFFIX)
_ESCAPE = re.compile(
    r"(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|(?P<octal>\\[4-7][0-7]{2})|(?P<raw>[\udc80-\udcff])|\\."
)


def parse_text_proto(name: str, text: str, file: str = "") -> bytes:
    """The serialised message `name` that the text spells. Raises ParseError."""
    return parse_with_warnings(name, text, file)[0]


def parse_with_warnings(name: str, text: str, file: str) -> tuple[bytes, tuple[Diagnostic, ...]]:
    """As `parse_text_proto`, with a warning of spellings that C++ refuses. The fast path takes none of those."""
    data = encode_quickly(text, message_class(name).DESCRIPTOR)
    if data is not None:
        return data, ()
    from irdump.protos.text_spellings import spelling_warnings

    return parse_with_library(name, text, file), spelling_warnings(text)


def _respelled(text: str) -> str:
    """Spell what TensorFlow's C++ reader takes, and Python's refuses or misreads, in a way that both read alike."""

    def escape(found: re.Match[str]) -> str:
        spelling = found[0]
        if found["pair"]:
            data = (
                spelling.encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16").encode()
            )
        elif found["octal"] or found["raw"]:
            data = bytes([int(spelling[1:], 8) % 256]) if found["octal"] else string_to_bytes(spelling)
        else:
            return {"\\?": "?", "\\X": "\\x"}.get(spelling, spelling)
        return "".join(f"\\{byte:03o}" for byte in data)

    def token(found: re.Match[str]) -> str:
        if found["float"]:
            return found[0].lower()
        if found[0].startswith("-"):
            return "-"
        return found[0] if found[0].startswith("#") else _ESCAPE.sub(escape, found[0])

    return _TOKEN.sub(token, text) if _MAY_DIFFER.search(text) else text


def parse_with_library(name: str, text: str, file: str = "") -> bytes:
    from google.protobuf import text_format
    from google.protobuf.message import EncodeError

    message = message_class(name)()
    try:
        text_format.Parse(_respelled(text), message, descriptor_pool=message.DESCRIPTOR.file.pool)
        data: bytes = message.SerializeToString(deterministic=True)
    except text_format.ParseError as error:
        raise _explain(str(error), error.GetLine() or 0, error.GetColumn() or 0, text, file) from None
    except (RecursionError, EncodeError):
        raise ParseError("its messages nest deeper than protobuf's limit of 100", file=file) from None
    except (ValueError, TypeError, OverflowError) as error:
        raise ParseError(f"a value does not fit its field: {str(error)[:200]}", file=file) from None
    return data


def _explain(said: str, line: int, column: int, text: str, file: str) -> ParseError:
    lines = text.split("\n")
    source = lines[line - 1] if 0 < line <= len(lines) else ""
    cause = re.sub(r"^\d+:\d+ : ", "", said).removeprefix(f"'{source}': ").rstrip(".")[:300]
    advice = ""
    pool = message_class("GraphDef").DESCRIPTOR.file.pool
    if unknown := re.match(r'Message type "([\w.]+)" has no field named "(.*)"', cause):
        descriptor = pool.FindMessageTypeByName(unknown[1])
        cause = f"{descriptor.name} has no field {quote(unknown[2])}"
        advice = (
            did_you_mean(unknown[2], descriptor.fields_by_name) or "if a newer TensorFlow wrote it, save it as binary"
        )
    elif unknown := re.match(r'Enum type "([\w.]+)" has no value named (.*)', cause):
        descriptor = pool.FindEnumTypeByName(unknown[1])
        cause = f"{descriptor.name} has no value {quote(unknown[2])}"
        advice = did_you_mean(unknown[2], descriptor.values_by_name)
    elif not text[sum(map(len, lines[:line])) + line :].strip() and text.count("{") > text.count("}"):
        cause = f"the text ends inside a message, so the file may be truncated ({cause})"
    elif source[column - 1 :].startswith(("//", "/*")):
        advice = "a comment in a text proto starts with #"
    details = excerpt(source, column) if source and column else []
    return ParseError(cause, file=file, line=line, column=column, details=details, help=advice)


def format_text_proto(message: Message) -> str:
    """A message of any pool but the raw one, in the layout that TensorFlow writes."""
    from google.protobuf import text_format

    return text_format.MessageToString(message, as_utf8=False, descriptor_pool=message.DESCRIPTOR.file.pool)
