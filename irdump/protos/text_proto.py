"""Reads and writes protobuf's text format."""

from __future__ import annotations

from irdump.ir.diagnostics import Diagnostic
from irdump.protos.messages import Message, message_class
from irdump.protos.text_fast_path import Encoder

_NOT_FOR_CPP = "\0\x1c\x1d\x1e\x1f"
"""The ASCII that the fast path takes, as Python's reader does, and that C++ may refuse."""


def parse_text_proto(name: str, text: str, file: str = "") -> bytes:
    """The serialised message `name` that the text spells. Raises ParseError."""
    return Encoder(text, file).whole(message_class(name).DESCRIPTOR)


def parse_with_warnings(name: str, text: str, file: str) -> tuple[bytes, tuple[Diagnostic, ...]]:
    """As `parse_text_proto`, with a warning of spellings that C++ refuses."""
    encoder = Encoder(text, file)
    data = encoder.whole(message_class(name).DESCRIPTOR)
    if not encoder.has_used_library and text.isascii() and not any(character in text for character in _NOT_FOR_CPP):
        return data, ()
    from irdump.protos.text_spellings import spelling_warnings

    return data, spelling_warnings(text)


def format_text_proto(message: Message) -> str:
    """A message of any pool but the raw one, in the layout that TensorFlow writes."""
    from google.protobuf import text_format

    return text_format.MessageToString(message, as_utf8=False, descriptor_pool=message.DESCRIPTOR.file.pool)
