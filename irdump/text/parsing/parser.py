"""Parses TFG text by grammar/tfg.lark."""

from __future__ import annotations

from typing import Any

import lark

from irdump.errors import InputError
from irdump.ir import Module
from irdump.text.parsing import syntax_errors
from irdump.text.parsing.fast_attributes import FastAttributes
from irdump.text.parsing.fast_path import FastPath
from irdump.text.parsing.lifted_constants import LiftedConstants
from irdump.text.parsing.linking import Linker
from irdump.text.parsing.operations import OperationActions
from irdump.text.parsing.syntax import TfgSyntaxError
from irdump.text.parsing.tables import new_parser


class _Parser:
    """Parses one text at a time, since its actions hold that text's aliases."""

    def __init__(self) -> None:
        self._actions = OperationActions()
        self._lark = new_parser(self._actions)

    def parse(self, text: str, file: str, constants: LiftedConstants, *, fast_path: bool) -> Module:
        parser = self._lark.parse_interactive(text, start="file")
        try:
            statements = self._statements(parser, text, constants, fast_path)
            return Linker(self._actions.locations).module(statements)
        except lark.UnexpectedInput as error:
            raise syntax_errors.from_lark(error, parser.accepts(), self._lark, text, file) from None
        except TfgSyntaxError as error:
            raise syntax_errors.from_actions(error, text, file) from None
        finally:
            self._actions.reset()

    def _statements(self, parser: Any, text: str, constants: LiftedConstants, fast_path: bool) -> Any:
        """The fast path sees each token before Lark's parser does, and may make it stand for all that it reads."""
        reader = FastPath(text, self._actions, FastAttributes(text, self._actions, self._parse_part, constants))
        cursor, token = parser.lexer_thread.state.line_ctr, None
        for token in parser.iter_parse():
            if fast_path and (found := reader.read(token.type, token.start_pos, token.line, parser.choices())):
                token.type, (token.value, cursor.char_pos, cursor.line) = found
                cursor.line_start_pos = text.rfind("\n", token.start_pos, cursor.char_pos) + 1 or cursor.line_start_pos
                cursor.column = cursor.char_pos - cursor.line_start_pos + 1
                token.end_line, token.end_column = cursor.line, cursor.column
        return parser.feed_eof(token)

    def _parse_part(self, text: str, rule: str) -> Any:
        try:
            return self._lark.parse(text, start=rule)
        except lark.UnexpectedInput:
            raise TfgSyntaxError(f"this is no {rule}") from None


_idle_parsers: list[_Parser] = []
"""Each call takes one for itself. A lock around a single parser would stay locked in a child forked meanwhile."""


def parse(text: str, file: str = "") -> Module:
    """The module that TFG text spells, which may still be broken. `file` is for messages. Raises InputError."""
    return parse_text(text.removeprefix("\ufeff"), file, fast_path=True)


def parse_lifted(text: str, file: str, constants: LiftedConstants) -> Module | None:
    """None if the whole text must be parsed, to show an error in its place, or as a mark was not a constant's."""
    try:
        module = parse_text(text, file, fast_path=True, constants=constants)
    except InputError:
        return None
    return None if constants.unclaimed else module


def parse_text(text: str, file: str, *, fast_path: bool, constants: LiftedConstants | None = None) -> Module:
    try:
        parser = _idle_parsers.pop()
    except IndexError:
        parser = _Parser()
    try:
        module = parser.parse(text, file, constants or LiftedConstants(), fast_path=fast_path)
    finally:
        _idle_parsers.append(parser)
    module.origin.file = file
    return module
