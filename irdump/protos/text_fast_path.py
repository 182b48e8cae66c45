"""A fast path for text protos, which encodes them straight to the wire format, and each distinct message once.

protobuf's own reader takes 3 s for 10,000 nodes, and TensorFlow's dump folders are text. The library still reads each
field that has an unusual spelling or an error, but only that field.
"""

from __future__ import annotations

import re
from typing import Any, NoReturn, TypeAlias

from google.protobuf.descriptor import FieldDescriptor

from irdump.errors import ParseError
from irdump.protos.text_scalars import GAP, UnusualError, read_string, word_encoder
from irdump.protos.wire import encode_varint

Span: TypeAlias = tuple[int, int]

_DEEPEST = 60
_LONGEST_REMEMBERED = 2048
_CLOSERS = {"{": "}", "<": ">"}
_WORD = r"-?[\w.][-\w.+]*+"
_FIELD = re.compile(
    rf"{GAP}(?:([,;]){GAP})?+(?:(\w++){GAP}(:{GAP})?+"
    rf"""(?:"([^"\\\n]{{0,{_LONGEST_REMEMBERED}}}+)"(?!{GAP}["'])|({_WORD}))?+)?+"""
)
"""Matches anywhere: a separator, a name, a colon, and a value that is a plain string or a word, as far as they go."""
_ITEM = re.compile(rf"{GAP}({_WORD})?+{GAP}")
_MORE_ITEMS = re.compile(rf"(?:\s*+{_WORD},){{1,4096}}+")
_MORE_LINES = re.compile(rf"(\w++) ?: ?{_WORD}(?:\s++\1 ?: ?{_WORD}){{0,4096}}+")
_INSIDE = r"(?:[^{}<>]++|[{<]" * 6 + r"[^{}<>]*+" + r"[}>])*+" * 6
_TO_CLOSER = re.compile(rf"{_INSIDE}[}}>]")
"""A guess at where a message ends, which serves only to look up the rest of it among those that have been read."""


class _WholeTextError(Exception):
    """The library must read the whole text."""


class _UnclosedError(Exception):
    """The text ends inside a message. `spans` are its opening bracket and its last field."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans


class _Field:
    """How one field of a message type is encoded."""

    def __init__(self, field: Any) -> None:
        wire_type, self.encode_word = word_encoder(field)
        self.tag = encode_varint(field.number << 3 | wire_type)
        self.is_text = field.type == FieldDescriptor.TYPE_STRING
        self.is_string = self.is_text or field.type == FieldDescriptor.TYPE_BYTES
        self.owner, self.message_type = field.containing_type, field.message_type
        repeats = field.is_repeated if hasattr(field, "is_repeated") else field.label == FieldDescriptor.LABEL_REPEATED
        self.once: str = "" if repeats else (field.containing_oneof or field).name
        """What may appear only once in a message: the field or its oneof."""
        self.messages: dict[str, bytes] = {}
        """Those that it has had, by their text."""

    def encode_words(self, words: list[str]) -> bytes:
        return self.tag + self.tag.join(map(self.encode_word, words))


class _Fields(dict[str, _Field]):
    """The fields of a message type by name, each described on first use."""

    def __init__(self, descriptor: Any) -> None:
        self.descriptor = descriptor
        self.endings: dict[str, tuple[bytes, list[str]]] = {}
        """By the text of a message from its first repeated message on: the bytes, and the `once` of its fields."""

    def __missing__(self, name: str) -> _Field:
        field = self[name] = _Field(self.descriptor.fields_by_name[name])
        return field


class Encoder:
    """Encodes one text."""

    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._types: dict[Any, _Fields] = {}
        self.has_used_library = False

    def whole(self, descriptor: Any) -> bytes:
        """The serialised message. Raises ParseError."""
        try:
            return self._message(descriptor, 0, "", 0)[0]
        except _WholeTextError:
            return self._library(descriptor, [(0, len(self._text))])

    def _message(self, descriptor: Any, start: int, closer: str, depth: int) -> tuple[bytes, int]:
        """The fields from `start` on, and the offset after their closing bracket."""
        text, position = self._text, start
        fields = self._types.get(descriptor) or self._types.setdefault(descriptor, _Fields(descriptor))
        parts: list[bytes] = []
        seen: dict[str, Span] = {}
        last, ending, before_ending = (start, start), None, 0
        while True:
            found: Any = _FIELD.match(text, position)
            separator, name, colon, string, word = found.groups()
            if separator and position == start:
                self._refuse(descriptor, [(start, len(text))])
            if name is None:
                break
            first, position = found.start(2), found.end()
            try:
                field = fields[name]
            except KeyError:
                self._refuse(descriptor, [(first, len(text))])
            if field.once in seen:
                self._check_repeat(descriptor, seen[field.once], first)
            if field.message_type and depth and not field.once and not before_ending and parts:
                # Nodes differ in their names and inputs, but seldom in the attributes that follow.
                ending, before_ending = _TO_CLOSER.match(text, first, first + _LONGEST_REMEMBERED), len(parts)
                known = ending and fields.endings.get(ending[0])
                if ending and known and ending[0][-1] == closer and seen.keys().isdisjoint(known[1]):
                    return b"".join(parts) + known[0], ending.end()
            try:
                if string is not None and colon and field.is_string:
                    data = string.encode()
                    encoded = field.tag + encode_varint(len(data)) + data
                elif word and colon and field.once:
                    encoded = field.tag + field.encode_word(word)
                elif word and colon:
                    encoded, position = self._words(field, first, word, position)
                elif word or string is not None or not (colon or field.message_type):
                    raise UnusualError
                elif not field.once and text.startswith("[", position):
                    encoded, position = self._list(field, position + 1, depth)
                else:
                    encoded, position = self._value(field, position, depth)
            except (ValueError, OverflowError):
                encoded, position = self._unusual_field(descriptor, first)
            except _UnclosedError as unclosed:
                self._refuse(descriptor, [(first, position), *unclosed.spans])
            parts.append(encoded)
            last = first, position
            if field.once:
                seen[field.once] = last
        end = found.end()
        if text[end : end + 1] == closer:
            if ending and ending.end() == end + 1:
                once = [name for name, (first, _) in seen.items() if first >= ending.start()]
                fields.endings[ending[0]] = b"".join(parts[before_ending:]), once
            return b"".join(parts), end + 1
        if end < len(text):
            self._refuse(descriptor, [(end, len(text))])
        raise _UnclosedError([(start - 1, start), *self._outline(last), (position, end)])

    def _value(self, field: _Field, position: int, depth: int) -> tuple[bytes, int]:
        """A message or a string, and where it ends."""
        text = self._text
        if field.is_string:
            data, end = read_string(text, position)
            if field.is_text:
                data.decode()
            return field.tag + encode_varint(len(data)) + data, end
        closer = _CLOSERS.get(text[position : position + 1])
        guess = _TO_CLOSER.match(text, position + 1, position + _LONGEST_REMEMBERED) if depth else None
        if guess and guess[0][-1] == closer and (encoded := field.messages.get(guess[0])):
            return encoded, guess.end()
        if not (closer and field.message_type) or field.message_type.full_name == "google.protobuf.Any":
            raise UnusualError
        if depth > _DEEPEST:
            raise _WholeTextError
        data, end = self._message(field.message_type, position + 1, closer, depth + 1)
        encoded = field.tag + encode_varint(len(data)) + data
        if guess and guess.end() == end:
            field.messages[guess[0]] = encoded
        return encoded, end

    def _words(self, field: _Field, first: int, word: str, end: int) -> tuple[bytes, int]:
        """A repeated number or name, with those that follow it on lines of their own, as in a list of weights."""
        words = [word]
        if lines := _MORE_LINES.match(self._text, first):
            words, end = lines[0].replace(":", " ").split()[1::2], lines.end()
        try:
            return field.encode_words(words), end
        except (ValueError, OverflowError):
            return self._unusual_field(field.owner, first, end)

    def _list(self, field: _Field, position: int, depth: int) -> tuple[bytes, int]:
        """The values of `name: [1, 2]`, from after its opening bracket."""
        text = self._text
        encoded = bytearray()
        while True:
            while items := _MORE_ITEMS.match(text, position):
                encoded += field.encode_words(items[0].replace(",", " ").split())
                position = items.end()
            item: Any = _ITEM.match(text, position)
            if item[1]:
                encoded += field.tag + field.encode_word(item[1])
            elif encoded or not text.startswith("]", item.end()):
                value, position = self._value(field, item.end(), depth)
                encoded += value
                item = _ITEM.match(text, position)
                if item[1]:
                    raise UnusualError
            position = item.end() + 1
            if text[position - 1 : position] == "]":
                return bytes(encoded), position
            if text[position - 1 : position] != ",":
                raise UnusualError

    def _unusual_field(self, descriptor: Any, start: int, end: int = 0) -> tuple[bytes, int]:
        end = end or self._field_end(start)
        try:
            return self._library(descriptor, [(start, end)]), end
        except ParseError:
            self._refuse(descriptor, [(start, len(self._text))])

    def _check_repeat(self, descriptor: Any, earlier: Span, start: int) -> None:
        """The library lets a field come again only if it had its default value."""
        end = self._field_end(start)
        try:
            self._library(descriptor, [*self._outline(earlier), (start, end)])
        except ParseError:
            self._refuse(descriptor, [*self._outline(earlier), (start, len(self._text))])

    def _outline(self, field: Span) -> list[Span]:
        """A field that has been read, without what is between its brackets."""
        start, end = field
        found: Any = _FIELD.match(self._text, start, end)
        if self._text.startswith(("{", "<", "["), found.end(), end):
            return [(start, found.end() + 1), (end - 1, end)]
        return [field]

    def _refuse(self, descriptor: Any, spans: list[Span]) -> NoReturn:
        """Have the library say what is wrong. It stops at the first error."""
        self._library(descriptor, spans)
        raise _WholeTextError

    def _field_end(self, start: int) -> int:
        from irdump.protos.text_library import field_end

        return field_end(self._text, start)

    def _library(self, descriptor: Any, spans: list[Span]) -> bytes:
        from irdump.protos.text_library import read_spans  # The usual file does not pay for the import.

        self.has_used_library = True
        return read_spans(descriptor, self._text, spans, self._file)
