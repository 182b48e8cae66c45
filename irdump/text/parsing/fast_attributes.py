"""The fast path for types, attributes and locations that stand on one line.

It takes lists, dictionaries, strings and constants apart, and has Lark read each distinct type or other leaf once. A
method takes an offset in the text and returns what it read with the offset after it. It raises TfgSyntaxError at
anything unusual, which leaves that to Lark.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import lark

from irdump.ir import UNIT, Dictionary, Tensor, TensorType
from irdump.ir.types import STRING
from irdump.text.literals import BARE_IDENTIFIER, STRING_LITERAL
from irdump.text.parsing import tensors
from irdump.text.parsing.attributes import GENERIC_ONLY, text_of
from irdump.text.parsing.lifted_constants import LiftedConstants
from irdump.text.parsing.operations import OperationActions
from irdump.text.parsing.syntax import FunctionType, TfgSyntaxError

SPACE = r"[ \t]*+"
PLAIN_CONTENT = r'[^"\\\n]*+'
"""Of a string with no escape."""
SYMBOL = rf"@(?:(?>{BARE_IDENTIFIER})|{STRING_LITERAL})"
LONGEST_REMEMBERED = 1024

_DEEPEST = 12
_DEEPEST_LOCATION = 100
_NUMBER = r"-?(?:0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?+)"
_ANGLED = r'<(?:[^<>"/\n]++|"[^"\n]*+"|' * 4 + r"<[^<>/\n]*+>" + r")*+>" * 4
_WORD = rf"[#!@]?[\w$.+-]++(?:{_ANGLED})?+"
_LEAF = rf"{_WORD}(?: ?: ?{_WORD})?+|\[[^][{{\n]*+\]"
"""A guess at the extent of a short attribute. Only what has been read in full is remembered under its text."""

_leaf = re.compile(_LEAF).match
_type = re.compile(rf"{SPACE}({_WORD})").match
_entry = re.compile(
    rf'{SPACE}((?>{BARE_IDENTIFIER})|{STRING_LITERAL}){SPACE}(={SPACE}(?:"({PLAIN_CONTENT})"|({_LEAF}))?+)?+'
).match
_mark = re.compile(rf"{SPACE}(->|.?)(?:(?<=[>,:]){SPACE})?+").match
_typed_number = re.compile(rf"({_NUMBER})(?: : ([a-z]++[0-9]++))?").fullmatch
_function_reference = re.compile(rf"#tf_type\.func<({SYMBOL}), ").match
_QUOTE = re.compile(r'"(?<![^\\]\\")')
_elements = re.compile(rf'(?:[^">\n]++|{STRING_LITERAL})*+').match
_ELEMENT = re.compile(rf"({_NUMBER}|true|false|{STRING_LITERAL})")
_location = re.compile(
    rf"(#[A-Za-z_][A-Za-z0-9_$.-]*+)|({STRING_LITERAL})(?::([0-9]++):([0-9]++)(?: to ([0-9]++)?:([0-9]++))?+)?+"
    r"|(unknown|callsite\(|fused\[|fused<)"
).match


def unusual() -> TfgSyntaxError:
    return TfgSyntaxError("this is left to Lark")


def word_at(word: str, line: int) -> str:
    """The word as a token, which tells an error its line."""
    return lark.Token("", word, line=line)


class _Template(NamedTuple):
    """A dictionary in whose text each string is the value of one of `string_keys`, alone or as a list of one."""

    entries: Dictionary
    string_keys: list[str]


def _is_one_string(value: object) -> bool:
    return isinstance(value[0] if type(value) is tuple and len(value) == 1 else value, str)


def _brackets(shape: tuple[int, ...]) -> str:
    """A nested list of this shape without spaces, and with a line break for each element."""
    spelling = "\n"
    for size in reversed(shape):
        spelling = f"[{','.join([spelling] * size)}]"
    return spelling


class FastAttributes:
    """`parse_part(text, rule)` parses by a rule of the grammar."""

    def __init__(
        self, text: str, actions: OperationActions, parse_part: Callable[[str, str], Any], constants: LiftedConstants
    ) -> None:
        self._text = text
        self._actions = actions
        self._parse_part = parse_part
        self._constants = constants
        self._attributes: dict[str, Any] = {}
        self._dictionaries: dict[tuple[str, ...], _Template] = {}
        self._types: dict[str, Any] = {}

    def mark(self, position: int) -> tuple[str, int]:
        """The next character or arrow. The spaces after a comma, a colon or an arrow are read with it."""
        found: Any = _mark(self._text, position)
        return found[1], found.end()

    def expect(self, wanted: str, position: int) -> int:
        if not self._text.startswith(wanted, position):
            raise unusual()
        return position + len(wanted)

    def type(self, position: int) -> tuple[Any, int]:
        if not (found := _type(self._text, position)):
            raise unusual()
        if (known := self._types.get(found[1])) is None:
            known = self._types[found[1]] = self._parse_part(found[1], "type")
        return known, found.end()

    def types(self, position: int) -> tuple[list[Any], int]:
        types = []
        while True:
            found, position = self.type(position)
            types.append(found)
            if not self._text.startswith(",", position):
                return types, position
            position += 1

    def function_type(self, position: int) -> tuple[FunctionType, int]:
        inputs, position = self._type_group(position)
        arrow, position = self.mark(position)
        if arrow != "->":
            raise unusual()
        if self._text.startswith("(", position):
            results, position = self._type_group(position)
            return FunctionType(inputs, results), position
        result, position = self.type(position)
        return FunctionType(inputs, [result]), position

    def _type_group(self, position: int) -> tuple[list[Any], int]:
        if self._text.startswith("()", position):
            return [], position + 2
        types, position = self.types(self.expect("(", position))
        return types, self.expect(")", position)

    def dictionary(self, start: int, depth: int = 0) -> tuple[Dictionary, int]:
        """Most differ from an earlier one only in their strings, and are copies of it with those put in."""
        end = self._text.find("}", start, start + LONGEST_REMEMBERED) + 1
        guess = self._text[start:end]
        pieces = [] if "\\" in guess or "\n" in guess else guess.split('"')
        outline, strings = tuple(pieces[::2]), pieces[1::2]
        if (alike := self._dictionaries.get(outline)) and len(strings) == len(alike.string_keys):
            made = Dictionary(alike.entries) if strings else alike.entries
            for key, string in zip(alike.string_keys, strings, strict=True):
                made[key] = string if isinstance(made[key], str) else (string,)
        else:
            made, actual_end = self._entries(start, depth)
            string_keys = [key for key, value in made.items() if _is_one_string(value)]
            if pieces and actual_end == end and len(string_keys) == len(strings) and not self._actions.aliases:
                self._dictionaries[outline] = _Template(made, string_keys)
            end = actual_end
        if depth and not GENERIC_ONLY.isdisjoint(map(type, made.values())):
            raise unusual()
        # An operation's own dictionary nests in nothing, so if it is short, only aliases can take it past a limit.
        if depth or end - start > LONGEST_REMEMBERED or self._actions.aliases:
            self._actions.nesting(made, made.values(), "")
        return made, end

    def _entries(self, start: int, depth: int) -> tuple[Dictionary, int]:
        text, known, made = self._text, self._attributes, Dictionary()
        position = self.expect("{", start)
        if text.startswith("}", position):
            return made, position + 1
        mark = ","
        while mark == ",":
            if not (entry := _entry(text, position, position + LONGEST_REMEMBERED)):
                raise unusual()
            value: Any
            key, has_value, value, leaf = entry.groups()
            position = entry.end()
            if value is None:
                value = known.get(leaf) if has_value else UNIT
            if value is None:
                position = entry.start(4) if leaf else position
                is_function_type = text.startswith("(", position)
                value, position = self.function_type(position) if is_function_type else self.attribute(position, depth)
            key = text_of(key) if key[0] == '"' else key
            if key in made:
                raise unusual()
            made[key] = value
            mark, position = text[position : position + 1], position + 1
            if mark == " ":
                mark, position = self.mark(position)
        if mark != "}":
            raise unusual()
        return made, position

    def attribute(self, start: int, depth: int) -> tuple[Any, int]:
        """The caller must see that a comma or a closing bracket follows, since the attribute may go on otherwise."""
        text = self._text
        if text.startswith('"', start):
            end = self._string_end(start)
            return text_of(text[start:end]), end
        leaf = _leaf(text, start, start + LONGEST_REMEMBERED)
        if leaf and (value := self._attributes.get(leaf[0])) is not None:
            return value, leaf.end()
        if depth > _DEEPEST:
            raise unusual()
        if text.startswith("[", start):
            value, end = self._array(start + 1, depth + 1)
        elif text.startswith("{", start):
            value, end = self.dictionary(start, depth + 1)
        elif text.startswith("dense<", start) and (dense := self._dense(start + len("dense<"))):
            value, end = dense
        elif function := _function_reference(text, start):
            attributes, end = self.dictionary(function.end(), depth + 1)
            value, end = self._actions.function_reference([function[1], attributes]), self.expect(">", end)
        elif leaf and (number := _typed_number(leaf[0])):
            value, end = self._actions.number([*number.groups()]), leaf.end()
        elif leaf:
            value, end = self._parse_part(leaf[0], "attribute"), leaf.end()
        else:
            raise unusual()
        if leaf and leaf.end() == end:
            self._attributes[leaf[0]] = value
        return value, end

    def _array(self, position: int, depth: int) -> tuple[Any, int]:
        items: list[Any] = []
        mark, position = ("]", position + 1) if self._text.startswith("]", position) else (",", position)
        while mark == ",":
            item, position = self.attribute(position, depth)
            items.append(item)
            mark, position = self.mark(position)
        if mark != "]":
            raise unusual()
        return self._actions.array(["", *items]), position

    def _string_end(self, start: int) -> int:
        """Skips from quote to quote, which is many times quicker than a pattern that reads each escape."""
        text = self._text
        quote = _QUOTE.search(text, start + 1)
        if not quote or text.find("\n", start, quote.end()) >= 0:
            raise unusual()
        if text[quote.start() - 1] != "\\":
            return quote.end()
        if not (literal := re.compile(STRING_LITERAL).match(text, start)):
            raise unusual()
        return literal.end()

    def _dense(self, start: int) -> tuple[Tensor, int] | None:
        """From after `dense<`. None if it is no string, number or full list of these."""
        text = self._text
        if text.startswith('"0x', start):
            end = text.find('"', start + 1) + 1 or start
            tensor_type, after = self._dense_type(end)
            if tensor_type.dtype is not STRING:
                data = self._constants.claim(text, start + 3, end - 1) or tensors.from_hex(text, start + 3, end - 1, "")
                return tensors.hex_tensor(data, tensor_type, ""), after
        if text.startswith('"', start):
            end = self._string_end(start)
            tensor_type, after = self._dense_type(end)
            return tensors.dense_tensor(text[start:end], tensor_type, ""), after
        listed: Any = _elements(text, start)
        tensor_type, after = self._dense_type(listed.end())
        pieces = _ELEMENT.split(listed[0])
        flat, brackets = pieces[1::2], "\n".join(pieces[::2]).replace(" ", "")
        if brackets == "\n":
            return tensors.dense_tensor(flat[0], tensor_type, ""), after
        shape = tensors.static_shape(tensor_type, "")
        if flat and len(flat) == math.prod(shape) and brackets == _brackets(shape):
            return tensors.dense_tensor(tensors.Elements(shape, flat), tensor_type, ""), after
        return None

    def _dense_type(self, position: int) -> tuple[TensorType, int]:
        colon, position = self.mark(self.expect(">", position))
        found, position = self.type(position)
        if colon != ":" or not isinstance(found, TensorType):
            raise unusual()
        return found, position

    def location(self, position: int, line: int, depth: int = 0) -> tuple[Any, int]:
        """What stands inside `loc(...)`, on this line."""
        text, actions = self._text, self._actions
        found = _location(text, position)
        if not found or depth > _DEEPEST_LOCATION:
            raise unusual()
        alias, name, *numbers, keyword = found.groups()
        position = found.end()
        if alias:
            return word_at(alias, line), position
        if keyword == "unknown":
            return None, position
        if numbers[0]:
            return actions.file_location([name, *numbers]), position
        if name and not text.startswith("(", position):
            return actions.name_location([word_at(name, line), None]), position
        if name:
            child, position = self.location(position + 1, line, depth + 1)
            return actions.name_location([word_at(name, line), child]), self.expect(")", position)
        if keyword == "callsite(":
            callee, position = self.location(position, line, depth + 1)
            caller, position = self.location(self.expect(" at ", position), line, depth + 1)
            return actions.call_site([word_at("callsite", line), callee, caller]), self.expect(")", position)
        metadata, parts, mark = None, [], ","
        if keyword == "fused<":
            metadata, position = self.attribute(position, 0)
            position = self.expect(">[", position)
        while mark == ",":
            part, position = self.location(position, line, depth + 1)
            parts.append(part)
            mark, position = self.mark(position)
        if mark != "]":
            raise unusual()
        return actions.fused_location([word_at("fused", line), metadata, *parts]), position
