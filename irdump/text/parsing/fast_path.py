"""A fast path for nodes, functions and location aliases as the printer writes them, whatever the indent and comments.

Lark takes about 176 µs a line. Where its next token may start one of these, patterns read as many as they can, and Lark
gets them as one token. Whatever does not fit, or has an error, is left to Lark, and the fast path goes on after it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple, TypeAlias

from irdump.ir import Attributes, Operation, TensorType
from irdump.ir.operations import RETURN
from irdump.text.literals import BARE_OP_TYPE, STRING_LITERAL
from irdump.text.parsing import statements
from irdump.text.parsing.attributes import text_of
from irdump.text.parsing.fast_attributes import (
    LONGEST_REMEMBERED,
    PLAIN_CONTENT,
    SPACE,
    SYMBOL,
    FastAttributes,
    unusual,
    word_at,
)
from irdump.text.parsing.operations import OperationActions
from irdump.text.parsing.syntax import Argument, Block, FunctionType, Statement, TfgSyntaxError
from irdump.tfg import dialect

Read: TypeAlias = tuple[Any, int, int]
"""What has been read, the offset after it, and the line of that offset."""

_GAP = r"[ \t\r\n\f]*+(?://.*+[ \t\r\n\f]*+)*+"
_NEXT = r'(?=[%^][A-Za-z0-9_$.-]|\}|return|yield|condition|tfg\.|"tfg\.\w++"|#[A-Za-z_])'
"""What shows that a statement has ended, since it cannot be a further part of one."""
_NAME = r"%[A-Za-z0-9_$.-]++"
_USE = rf"{_NAME}(?:#[0-9]++)?+"
_USES = rf"{_USE}(?:, *+{_USE})*+"
_RESULTS = rf"({_NAME})(?::([1-9][0-9]{{0,8}}))?+(?:, *+({_NAME}))?+{SPACE}={SPACE}"
_REST = rf"(.{{0,{LONGEST_REMEMBERED}}}+)"

_node = re.compile(
    rf"{_RESULTS}((?>{BARE_OP_TYPE}))(?:\(({_USES})?+\))?+(?:{SPACE}\[({_USES})\])?+"
    rf'(?:{SPACE}device\("({PLAIN_CONTENT})"\))?+(?:{SPACE}name\("({STRING_LITERAL[1:-1]})"\))?+'
    rf"{_REST}(\n{_GAP}{_NEXT})?+"
).match
_generic = re.compile(rf'(?:{_RESULTS})?+"(tfg\.[A-Za-z0-9_]++)"\(({_USES})?+\)(?={_REST})').match
_return = re.compile(rf"return(?:\(({_USES})\)|(?=\s))( \[)?+").match
_use = re.compile(rf"{_GAP}({_USE})").match
_function = re.compile(rf"tfg\.func (?:(public|private|nested) )?+(generic )?+({SYMBOL})\(").match
_argument = re.compile(rf"{_GAP}({_NAME}):").match
_label = re.compile(r"\^[A-Za-z0-9_$.-]++\(").match
_alias = re.compile(rf"{_GAP}(#[A-Za-z_][A-Za-z0-9_$.-]*+) = loc\(").match
_to_next = re.compile(rf"{_GAP}{_NEXT}").match
_gap = re.compile(_GAP).match
_to_brace = re.compile(rf"{SPACE}(?={{)").match
_to_delimiter = re.compile(rf"{_GAP}(?=[,)])").match
_NOT_NODES = {*dialect.RESERVED_OP_TYPES, "module", "builtin.module"}
_NAME_ENTRY = f'{dialect.NAME} = "'


class _Tail(NamedTuple):
    """A node's ` {attributes} : signature`, either of which may be missing."""

    attributes: Attributes
    input_types: tuple[TensorType, ...]
    result_types: tuple[TensorType, ...]


class _Head(NamedTuple):
    """A function from after its name to before its body."""

    arguments: list[Argument]
    results: list[tuple[Any, Attributes | None]]
    attributes: Attributes | None
    first_line: int
    last_line: int


def _uses(listed: str | None) -> Sequence[str]:
    return listed.replace(" ", "").split(",") if listed else ()


def _results(first: str | None, count: str | None, second: str | None) -> tuple[tuple[str, int], ...]:
    if not first:
        return ()
    return ((first, int(count or 1)), (second, 1)) if second else ((first, int(count or 1)),)


def _before_location(rest: str) -> str:
    """A guess at where the rest of a line ends without its location and its comment."""
    return rest.partition(" loc(")[0].partition(" //")[0].rstrip()


class FastPath:
    """Reads parts of one text."""

    def __init__(self, text: str, actions: OperationActions, parts: FastAttributes) -> None:
        self._text = text
        self._actions = actions
        self._parts = parts
        self._tails: dict[str, _Tail] = {}
        self._op_types: dict[str, str] = {}
        self._signatures: dict[str, FunctionType] = {}
        self._generic_nodes: dict[tuple[str, str, str], Statement] = {}
        self._heads: dict[str, _Head] = {}
        self._returns: dict[str, Statement] = {}
        self._odd_statement = -1
        self._unfinished_bodies: dict[int, Read] = {}
        """What was read of a function before a line that sent it to Lark."""

    def read(self, token_type: str, position: int, line: int, acceptable: Container[str]) -> tuple[str, Read] | None:
        """What starts with this token, if it can be read as one of the acceptable terminals, and which."""
        for terminal, first_tokens, reader in _READERS:
            if token_type in first_tokens and terminal in acceptable:
                read = reader(self, position, line)
                return (terminal, read) if read[1] > position else None
        return None

    def attribute(self, start: int, line: int) -> Read:
        try:
            value, end = self._parts.attribute(start, 0)
        except TfgSyntaxError:
            return None, start, line
        return (value, end, line) if self._text.startswith((",", "]", "}"), end) else (None, start, line)

    def aliases(self, position: int, line: int) -> Read:
        """All but the last of a run. Lark would report an error after that one before those in the run."""
        text, aliases, before_last = self._text, [], (position, line)
        while found := _alias(text, position):
            own_line = line + text.count("\n", position, found.end())
            try:
                draft, end = self._parts.location(found.end(), own_line)
                before_last, position, line = (position, line), self._parts.expect(")", end), own_line
            except TfgSyntaxError:
                break
            aliases.append([word_at(found[1], line), draft])
        return aliases[:-1], *before_last

    def arguments(self, position: int, line: int) -> Read:
        """Up to the comma or the bracket after the last that fits."""
        text, start = self._text, position
        arguments: list[Argument] = []
        while found := _argument(text, start):
            own_line = line + text.count("\n", position, found.end())
            try:
                argument_type, end = self._parts.type(found.end())
                attributes, end = self._optional_dictionary(end)
                location, end = self._optional_location(end, own_line)
                argument = Argument(found[1], argument_type, statements.plain(attributes, ""), location, own_line)
            except TfgSyntaxError:
                break
            if not (gap := _to_delimiter(text, end)):
                break
            arguments.append(argument)
            position, line, start = end, own_line, gap.end() + 1
            if text[start - 1] == ")":
                break
        return arguments, position, line

    def statements(self, position: int, line: int, *, in_function: bool = False) -> Read:
        """Up to the start of the first that does not fit."""
        if position == self._odd_statement:
            return [], position, line
        if unfinished := self._unfinished_bodies.pop(position, None):
            return unfinished
        text, tails, op_types = self._text, self._tails, self._op_types
        run: list[Statement] = []
        try:
            while True:
                if not (found := _node(text, position)):
                    if text.startswith("}", position):
                        break
                    statement, position, line = self._other_statement(position, line, in_function)
                    run.append(statement)
                    continue
                first, count, second, op_name, inputs, controls, device, name, rest, gap = found.groups("")
                if gap and (tail := tails.get(rest)):
                    location, end, next_line = None, found.end(), line + gap.count("\n")
                else:
                    tail, end = self._tail(rest, found.start(9))
                    location, end, next_line = self._ending(end, line)
                attributes, input_types, result_types = tail
                uses = inputs.replace(" ", "").split(",") if inputs else ()
                if len(uses) != len(input_types):
                    raise unusual()
                op_type = op_types.get(op_name) or self._op_type(op_name)
                name = text_of(f'"{name}"') if "\\" in name else name
                op = Operation(op_type, name, (), (), result_types, attributes, device)
                results = ((first, 1), (second, 1)) if second and not count else _results(first, count, second)
                run.append(Statement(op, line, results, uses, input_types, controls and _uses(controls), location))
                position, line = end, next_line
        except TfgSyntaxError:
            self._odd_statement = position
        return run, position, line

    def _op_type(self, op_name: str) -> str:
        op_type = op_name.removeprefix("tfg.")
        if not op_type or op_type in _NOT_NODES:
            raise unusual()
        self._op_types[op_name] = op_type
        return op_type

    def _other_statement(self, position: int, line: int, in_function: bool) -> Read:
        text, end_line = self._text, line
        if found := _return(text, position):
            statement, end = self._return(found)
        elif not in_function and (found := _function(text, position)):
            statement, end, end_line = self._function(found, line)
        elif not in_function and text.startswith('"tfg.func"() <', position):
            statement, end, end_line = self._generic_function(position + len('"tfg.func"() <'), line)
        elif found := _generic(text, position):
            statement, end = self._generic_node(found)
        else:
            raise unusual()
        statement.line = line
        statement.location, end, end_line = self._ending(end, end_line)
        return statement, end, end_line

    def _ending(self, position: int, line: int) -> Read:
        """A statement's location, if it has one, and all up to the next statement."""
        location, position = self._optional_location(position, line)
        if not (gap := _to_next(self._text, position)):
            raise unusual()
        return location, gap.end(), line + gap[0].count("\n")

    def _optional_location(self, position: int, line: int) -> tuple[Any, int]:
        if not self._text.startswith(" loc(", position):
            return None, position
        location, position = self._parts.location(position + len(" loc("), line)
        return location, self._parts.expect(")", position)

    def _optional_dictionary(self, position: int) -> tuple[Attributes | None, int]:
        brace = _to_brace(self._text, position)
        return self._parts.dictionary(brace.end()) if brace else (None, position)

    def _signature(self, start: int, guess: str) -> tuple[FunctionType, int]:
        """A `: signature`, if there is one. `guess` is the text from `start` on that it probably has."""
        if signature := self._signatures.get(guess):
            return signature, start + len(guess)
        colon, position = self._parts.mark(start)
        if colon != ":":
            return FunctionType((), ()), start
        if self._text.startswith("(", position):
            signature, position = self._parts.function_type(position)
        else:
            inputs, position = self._parts.types(position)
            signature = FunctionType(inputs, ())
        if position - start == len(guess):
            self._signatures[guess] = signature
        return signature, position

    def _tail(self, rest: str, start: int) -> tuple[_Tail, int]:
        guess = _before_location(rest)
        if tail := self._tails.get(guess):
            return tail, start + len(guess)
        attributes, end = self._optional_dictionary(start)
        (inputs, results), end = self._signature(end, guess[end - start :])
        attributes = statements.plain(attributes, "")
        if dialect.NAME in attributes or dialect.DEVICE in attributes:
            raise unusual()
        tail = _Tail(attributes, statements.data_types(inputs, ""), statements.data_types(results, ""))
        if end - start == len(guess):
            self._tails[guess] = tail
        return tail, end

    def _generic_node(self, found: re.Match[str]) -> tuple[Statement, int]:
        """Nodes that differ only in their operands and their names are copies of the first."""
        first, count, second, op_name, operands, rest = found.groups()
        guess, uses = _before_location(rest), _uses(operands)
        before, _, after = guess.partition(_NAME_ENTRY)
        name, _, after = after.partition('"')
        key, end = (op_name, before, after), found.end() + len(guess)
        alike = self._generic_nodes.get(key) if name and "\\" not in name else None
        if alike and isinstance(op := alike.entity, Operation) and len(uses) == len(alike.inputs) + len(alike.controls):
            copy = Operation(op.op_type, name, (), (), op.result_types, op.attributes, op.device)
            data, controls = uses[: len(alike.inputs)], uses[len(alike.inputs) :]
            return Statement(copy, 0, _results(first, count, second), data, alike.input_types, controls), end

        properties, position = None, found.end()
        if self._text.startswith(" <{", position):
            properties, position = self._parts.dictionary(position + 2)
            position = self._parts.expect(">", position)
        attributes, position = self._optional_dictionary(position)
        signature, position = self._parts.function_type(self._parts.expect(" : ", position))
        made = self._actions.generic([op_name, uses, properties, None, attributes, signature])
        made.results = _results(first, count, second)
        has_name_once = name and guess.count(dialect.NAME) == 1 and "\\" not in guess
        if position == end and has_name_once and (attributes or {}).get(dialect.NAME) == name and not properties:
            self._generic_nodes[key] = made
        return made, position

    def _return(self, found: re.Match[str]) -> tuple[Statement, int]:
        """Small functions often end alike."""
        start = found.start()
        guess = self._text[start : self._text.find("\n", start, start + LONGEST_REMEMBERED) + 1]
        if alike := self._returns.get(guess):
            return Statement(Operation(RETURN), 0, (), alike.inputs, alike.input_types), start + len(guess) - 1
        made, end = self._new_return(found)
        if end == start + len(guess) - 1 and not made.controls and "{" not in guess:
            self._returns[guess] = made
        return made, end

    def _new_return(self, found: re.Match[str]) -> tuple[Statement, int]:
        position, controls, types = found.end(), [], None
        mark = "," if found[2] else "]"
        while mark == ",":
            control = _use(self._text, position)
            if not control or "\n" in control[0]:
                raise unusual()
            name, position = self._optional_dictionary(control.end())
            controls.append((control[1], name))
            mark, position = self._text[position : position + 1], position + 1
        if mark != "]":
            raise unusual()
        attributes, position = self._optional_dictionary(position)
        if self._text.startswith(" : ", position):
            types, position = self._parts.types(position + len(" : "))
        return self._actions.return_(["return", _uses(found[1]), controls, attributes, types]), position

    def _after_gap(self, position: int, line: int) -> tuple[int, int]:
        found: Any = _gap(self._text, position)
        return found.end(), line + found[0].count("\n")

    def _argument_list(self, position: int, line: int) -> Read:
        """From after the opening bracket to after the closing one."""
        arguments, position, line = self.arguments(position, line)
        return arguments, self._parts.expect(")", position), line

    def _body(self, start: int, line: int) -> Read:
        body = run, position, line = self.statements(start, line, in_function=True)
        if not self._text.startswith("}", position):
            self._unfinished_bodies[start] = body
            raise unusual()
        return Block(run), position + 1, line

    def _function(self, found: re.Match[str], line: int) -> Read:
        """Many have the signature of an earlier one, which then is not read again."""
        text, start = self._text, found.end()
        guess = text[start : text.find("{\n", start, start + LONGEST_REMEMBERED) + 1]
        if head := self._heads.get(guess):
            position = start + len(guess)
        else:
            head, position = self._head(start, line)
            if position == start + len(guess) and not any(argument.location for argument in head.arguments):
                self._heads[guess] = head
        later = line - head.first_line
        arguments = [Argument(*argument[:-1], argument.line + later) for argument in head.arguments]
        block, position, last_line = self._body(*self._after_gap(position, head.last_line + later))
        made = self._actions.function(["tfg.func", *found.groups(), arguments, head.results, head.attributes, block])
        return made, position, last_line

    def _head(self, position: int, first_line: int) -> tuple[_Head, int]:
        """Up to after the brace that opens the body."""
        results, attributes = [], None
        arguments, position, line = self._argument_list(position, first_line)
        position, line = self._after_gap(position, line)
        if self._text.startswith("-> (", position):
            part, position = ",", position + len("-> (")
            while part == ",":
                position, line = self._after_gap(position, line)
                result_type, position = self._parts.type(position)
                result_attributes, position = self._optional_dictionary(position)
                results.append((result_type, result_attributes))
                position, line = self._after_gap(position, line)
                part, position = self._text[position : position + 1], position + 1
            position, line = self._after_gap(self._parts.expect(")", position - 1), line)
        if self._text.startswith("attributes ", position):
            attributes, position = self._parts.dictionary(position + len("attributes "))
            position, line = self._after_gap(position, line)
        return _Head(arguments, results, attributes, first_line, line), self._parts.expect("{", position)

    def _generic_function(self, position: int, line: int) -> Read:
        properties, position = self._parts.dictionary(position)
        position, line = self._after_gap(self._parts.expect("> ({", position), line)
        arguments = ()
        if label := _label(self._text, position):
            arguments, position, line = self._argument_list(label.end(), line)
            position, line = self._after_gap(self._parts.expect(":", position), line)
        block, position, line = self._body(position, line)
        block.arguments = arguments
        attributes, position = self._optional_dictionary(self._parts.expect(")", position))
        made = self._actions.generic(["tfg.func", (), properties, [block], attributes, FunctionType((), ())])
        return made, self._parts.expect(" : () -> ()", position), line


_READERS: list[tuple[str, set[str], Callable[[FastPath, int, int], Read]]] = [
    ("READ_STATEMENTS", {"VALUE", "STRING", "RETURN", "FUNCTION"}, FastPath.statements),
    ("READ_ARGUMENTS", {"VALUE"}, FastPath.arguments),
    ("READ_ATTRIBUTE", {"OPEN_BRACKET", "DENSE"}, FastPath.attribute),
    ("READ_ALIASES", {"HASH_NAME"}, FastPath.aliases),
]
"""Each terminal that stands for what the fast path has read, the tokens that can start it, and its reader."""
