"""Streams a module as text. It never checks the module: it prints a broken one too, with the comments it is handed."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from irdump.errors import printable
from irdump.ir import Function, Graph, Module, Operation, Region, Value
from irdump.ir.types import CONTROL
from irdump.text.flags import PrintFlags
from irdump.text.printing.attributes import AttributePrinter
from irdump.text.printing.custom_form import CustomForm
from irdump.text.printing.forms import Parts, Streamed
from irdump.text.printing.generic_form import GenericForm
from irdump.text.printing.user_comments import UserComments
from irdump.text.printing.value_names import ValueNames

if TYPE_CHECKING:
    from irdump.ir import Location

_LINES_A_CHUNK = 512
_CHUNK_LENGTH = 1 << 14
_LONGEST_OUTLINE = 1 << 16


def _joined(pieces: Iterable[str]) -> Iterator[str]:
    """Short pieces as one, since each chunk costs its reader a write."""
    held: list[str] = []
    length = 0
    for piece in pieces:
        if length > _CHUNK_LENGTH or (held and len(piece) > _CHUNK_LENGTH):
            yield "".join(held)
            held, length = [], 0
        held.append(piece)
        length += len(piece)
    yield "".join(held)


class Printer:
    """Prints one module, which must not change meanwhile.

    `comments` go on lines of their own above an operation or a function; those under None open the text. With `only`,
    just the graph, functions and operations in it are printed, under the names that they have in the whole text.
    """

    def __init__(
        self,
        module: Module,
        flags: PrintFlags | None = None,
        *,
        comments: Mapping[Operation | Function | None, Sequence[str]] | None = None,
        only: Container[Operation | Graph | Function] | None = None,
    ) -> None:
        self._module = module
        self._flags = flags = flags or PrintFlags()
        self._comments = comments or {}
        self._only = only
        self.names = ValueNames(module, flags)
        self._attributes = AttributePrinter(flags)
        self._form = (GenericForm if flags.generic else CustomForm)(self.names, self._attributes)
        self._locations = None
        if flags.shows_locations:
            from irdump.text.printing.locations import LocationPrinter

            self._locations = LocationPrinter(module, flags, self._attributes)
        self._function: Function | None = None
        self._users: UserComments | None = None

    def chunks(self) -> Iterator[str]:
        """The whole text, in pieces of moderate size."""
        return _joined(self._pieces())

    def _pieces(self) -> Iterator[str]:
        yield from self._comment_lines(None, "")
        if self._locations:
            yield from self._locations.definitions(before_module=True)
        yield from self._write(self._form.module(self._module), "")
        yield self._location(self._module.location)
        if not self._flags.local_scope:
            yield "\n"
        if self._locations:
            yield from self._locations.definitions(before_module=False)

    def line(self, op: Operation, function: Function | None = None) -> str:
        """One operation of the graph or of `function`, with `...` for its regions and past a huge constant."""
        return self._form.plain_lines([op])[0] or self._outline(self._form.operation(op, function))

    def header(self, body: Graph | Function) -> str:
        """What comes before the brace of the graph or a function. A signature may take several lines."""
        parts = self._body_parts(body)
        return self._outline(parts[: parts.index(body)]).rstrip()

    def _outline(self, parts: Parts) -> str:
        text = ""
        for part in parts:
            if not isinstance(part, Streamed):
                text += part if isinstance(part, str) else "{...}"
                continue
            for piece in self._attributes.streamed_dictionary(part.attributes):
                if len(text) > _LONGEST_OUTLINE:
                    text += "...}"
                    break
                text += piece
        return text

    def _body_parts(self, body: Graph | Function) -> Parts:
        return self._form.function(body) if isinstance(body, Function) else self._form.graph(body)

    def _write(self, parts: Parts, indent: str) -> Iterator[str]:
        for part in parts:
            if isinstance(part, str):
                yield part
            elif isinstance(part, Streamed):
                yield from self._attributes.streamed_dictionary(part.attributes)
            elif self._flags.skip_regions:
                yield "{...}"
            else:
                yield "{\n"
                yield from self._bodies() if isinstance(part, Module) else self._block(part, indent)
                yield f"{indent}}}"

    def _bodies(self) -> Iterator[str]:
        bodies = self._module.bodies()
        if self._flags.generic and not bodies:
            yield "^bb0:\n"
        for body in bodies:
            if self._only is not None and body not in self._only:
                continue
            self._function = body if isinstance(body, Function) else None
            self._users = UserComments(body, self.names) if self._flags.value_users else None
            if self._function and self._comments:
                yield from self._comment_lines(self._function, "  ")
            yield from self._write(["  ", *self._body_parts(body), f"{self._location(body.location)}\n"], "  ")

    def _block(self, region: Region, outer_indent: str) -> Iterator[str]:
        indent = f"{outer_indent}  "
        if not isinstance(region, Function) or self._flags.generic or self._users:  # Else its signature says as much.
            yield from self._block_header(region, outer_indent)
        operations = [*region.operations, region.terminator] if region.terminator else region.operations
        if self._only is not None and isinstance(region, Graph | Function):
            operations = [op for op in operations if op in self._only]
        is_bare = not (self._locations or self._users or self._comments)
        separator = f"\n{indent}"
        for start in range(0, len(operations), _LINES_A_CHUNK):
            batch = operations[start : start + _LINES_A_CHUNK]
            lines = self._form.plain_lines(batch)
            if batch[-1] is region.terminator:
                lines[-1] = self._form.plain_terminator(batch[-1], self._function)
            if is_bare and all(lines):
                yield f"{indent}{separator.join(lines)}\n"
                continue
            done = 0
            for is_plain, group in itertools.groupby(lines, bool):
                run = list(group)
                if is_plain and is_bare:
                    yield f"{indent}{separator.join(run)}\n"
                else:
                    for op, line in zip(batch[done : done + len(run)], run, strict=True):
                        yield from self._operation(op, line, indent)
                done += len(run)

    def _operation(self, op: Operation, plain_line: str, indent: str) -> Iterator[str]:
        yield from self._comment_lines(op, indent)
        tail = f"{self._location(op.location)}{self._users.of_operation(op) if self._users else ''}\n"
        if plain_line:
            yield f"{indent}{plain_line}{tail}"
        else:
            yield from self._write([indent, *self._form.operation(op, self._function), tail], indent)

    def _block_header(self, region: Region, indent: str) -> Iterator[str]:
        values: list[Value | Operation] = [part for arg in region.arguments for part in (Value(arg), arg)]
        if not isinstance(region, Function):
            values = values[::2] + values[1::2]
        names = [self.names.value(v) if isinstance(v, Value) else self.names.of_control(v) for v in values]
        if values and (self._flags.generic or not isinstance(region, Function)):
            typed = (f"{name}: {self._block_argument(value)}" for name, value in zip(names, values, strict=True))
            yield f"{indent}^bb0({', '.join(typed)}):\n"
        elif self._flags.generic and not region.operations and not region.terminator:
            yield f"{indent}^bb0:\n"
        if self._users:
            for name, value in zip(names, values, strict=True):
                yield f"{indent}  {self._users.of_argument(name, value)}\n"

    def _block_argument(self, value: Value | Operation) -> str:
        value_type, argument = (value.type, value.op) if isinstance(value, Value) else (CONTROL, value)
        return (
            f"{value_type}{self._locations.trailing(argument.location, allow_alias=False) if self._locations else ''}"
        )

    def _location(self, location: Location) -> str:
        return self._locations.trailing(location) if self._locations else ""

    def _comment_lines(self, owner: Operation | Function | None, indent: str) -> Iterator[str]:
        for comment in self._comments.get(owner, ()):
            yield f"{indent}// {printable(comment)}\n"


def to_text(module: Module, flags: PrintFlags | None = None) -> str:
    """The module as TFG text."""
    return "".join(Printer(module, flags).chunks())
