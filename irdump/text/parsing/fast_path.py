"""A fast path for nodes as the printer writes them, one a line.

Lark takes about 176 µs a line. Here a pattern takes the line apart, and Lark reads each distinct attribute and
signature once. Lines that do not fit, or have an error, are left to Lark. So are the first and the last line of each
run of fitting lines, which lets Lark check that nodes may stand there.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from irdump.ir import Attribute, Attributes, Operation, TensorType
from irdump.text.literals import BARE_IDENTIFIER, BARE_OP_TYPE
from irdump.text.parsing import statements, tensors
from irdump.text.parsing.syntax import FunctionType, Statement, TfgSyntaxError
from irdump.tfg import dialect

_NAME = r"%[A-Za-z0-9_$.-]++"
_USES = rf"{_NAME}(?:#[0-9]++)?+(?:, {_NAME}(?:#[0-9]++)?+)*+"
_PLAIN = r'"([^"\\\n]*+)"'
_HEAD = re.compile(
    rf" *+({_NAME})(?::([1-9][0-9]{{0,8}}))?+(?:, ({_NAME}))?+ = "
    rf"(?:((?>{BARE_OP_TYPE}))(?:\(({_USES})\))?+(?: \[({_USES})\])?+(?: device\({_PLAIN}\))?+(?: name\({_PLAIN}\))?+"
    rf'|"(tfg\.[A-Za-z0-9_]++)"\(({_USES})?+\))'
)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_ALIAS = re.compile(r"#[A-Za-z_][A-Za-z0-9_]*+\)")
_NEXT_ENTRY = re.compile(rf", (?={BARE_IDENTIFIER} = )")
_STRING_ENTRY = re.compile(rf"({BARE_IDENTIFIER}) = (?:{_PLAIN}|\[{_PLAIN}\])")
_HEX = 'dense<"0x'
_HEX_ENTRY = re.compile(rf'({BARE_IDENTIFIER}) = {_HEX}"> : (.*)')
_NOT_NODES = dialect.RESERVED_OP_TYPES | {"module"}
_LONGEST_REMEMBERED = 4096


class _Tail(NamedTuple):
    attributes: Attributes
    input_types: tuple[TensorType, ...]
    result_types: tuple[TensorType, ...]


class FastPath:
    """`parse_part(text, rule)` parses by a rule of the grammar. Any TfgSyntaxError leaves the line to Lark."""

    def __init__(self, parse_part: Callable[[str, str], Any]) -> None:
        self._parse_part = parse_part
        self._digits = ""
        self._tails: dict[str, _Tail] = {}
        self._entries: dict[str, Attributes] = {}
        self._signatures: dict[str, FunctionType] = {"": FunctionType((), ())}

    def split(self, text: str) -> tuple[str, dict[int, list[Statement]]]:
        """The text with the inner lines of each run blanked, and their statements under the run's last line."""
        kept: list[str] = []
        runs: dict[int, list[Statement]] = {}
        resume = 0
        for run, inner_start, last_start in self._runs(text):
            if len(run) > 2:
                kept += [text[resume:inner_start], "\n" * (len(run) - 2)]
                resume = last_start
                runs[run[-1].line] = run[1:-1]
        return "".join([*kept, text[resume:]]), runs

    def _runs(self, text: str) -> Iterator[tuple[list[Statement], int, int]]:
        """Each run of lines that fit, with the offsets of its second line and of its last."""
        run: list[Statement] = []
        start = number = inner_start = last_start = 0
        while (end := text.find("\n", start)) >= 0:
            number += 1
            head = _HEAD.match(text, start, end)
            try:
                statement = head and self._statement(head, self._rest(text, head.end(), end), number)
            except TfgSyntaxError:
                statement = None
            if statement:
                inner_start, last_start = inner_start if run else end + 1, start
                run.append(statement)
            elif run:
                yield run, inner_start, last_start
                run = []
            start = end + 1
        yield run, inner_start, last_start

    def _rest(self, text: str, start: int, end: int) -> str:
        """The rest of a line. The digits of one large constant are set aside, so that they are copied just once."""
        self._digits = ""
        if end - start > _LONGEST_REMEMBERED and (opening := text.find(_HEX, start, start + _LONGEST_REMEMBERED)) > 0:
            first = opening + len(_HEX)
            last = text.find('"', first, end)
            if last > first and text.find(_HEX, last, end) < 0:
                self._digits = text[first:last]
                return text[start:first] + text[last:end]
        return text[start:end]

    def _statement(self, head: re.Match[str], tail: str, line: int) -> Statement | None:
        first, count, second, op_type, inputs, controls, device, name, generic_name, operands = head.groups()
        group = first, int(count or 1)
        results = (group, (second, 1)) if second else (group,)
        location = None
        if (at := tail.find(" loc(#", -32)) >= 0 and _ALIAS.fullmatch(tail, at + 5):
            tail, location = tail[:at], tail[at + 5 : -1]
        if generic_name:
            attributes, signature = self._parts(tail)
            if "->" not in tail[tail.rfind("}") + 1 :]:
                return None
            uses = operands.split(", ") if operands else ()
            made = statements.generic(generic_name, generic_name, uses, attributes, signature, ())
            made.line, made.results, made.location = line, results, location
            return made
        attributes, input_types, result_types = (not self._digits and self._tails.get(tail)) or self._tail(tail)
        uses = inputs.split(", ") if inputs else ()
        if len(uses) != len(input_types) or op_type in _NOT_NODES or "." in op_type:
            return None
        op = Operation(op_type, name or "", (), (), result_types, attributes, device or "")
        return Statement(op, line, results, uses, input_types, controls.split(", ") if controls else (), location)

    def _tail(self, text: str) -> _Tail:
        attributes, (inputs, results) = self._parts(text)
        if dialect.NAME in attributes or dialect.DEVICE in attributes:
            raise TfgSyntaxError("a name or a device among the attributes")
        tail = _Tail(
            statements.plain(attributes, ""), statements.data_types(inputs, ""), statements.data_types(results, "")
        )
        if len(text) < _LONGEST_REMEMBERED and not self._digits:
            self._tails[text] = tail
        return tail

    def _parts(self, text: str) -> tuple[Attributes, FunctionType]:
        """Of ` {attributes} : signature`, either of which may be missing."""
        if "//" in text and "//" in _STRING.sub("", text):
            raise TfgSyntaxError("a comment, which can look like anything")
        close = text.rfind("}") if text.startswith(" {") else -1
        signature = text[close + 1 :]
        if signature not in self._signatures:
            inputs, results = self._parse_part(signature, "node_signature")
            self._signatures[signature] = FunctionType(tuple(inputs), tuple(results))
        return self._dictionary(text[2:close]) if close > 0 else {}, self._signatures[signature]

    def _dictionary(self, text: str) -> Attributes:
        # A cut inside a string or brackets leaves a piece that does not parse, and then the text is read whole.
        try:
            pieces = [self._entries.get(piece) or self._piece(piece) for piece in _NEXT_ENTRY.split(text)]
        except TfgSyntaxError:
            return self._piece(text)
        attributes = {key: value for piece in pieces for key, value in piece.items()}
        if len(attributes) != sum(map(len, pieces)) or not all(pieces):
            raise TfgSyntaxError("a repeated or an empty attribute")
        return attributes

    def _piece(self, text: str) -> Attributes:
        entries: dict[str, Attribute]
        if self._digits and _HEX in text:
            if not (dense := _HEX_ENTRY.fullmatch(text)):
                raise TfgSyntaxError("a large constant inside another attribute")
            return {dense[1]: tensors.hex_tensor(self._digits, self._parse_part(dense[2], "type"), "")}
        if string := _STRING_ENTRY.fullmatch(text):
            entries = {string[1]: (string[3],) if string[2] is None else string[2]}
        else:
            entries = self._parse_part(f"{{{text}}}", "dictionary")
        if len(text) < _LONGEST_REMEMBERED and _HEX not in text:
            self._entries[text] = entries
        return entries
