"""What the parser makes of the text before it links each use to its definition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs

from irdump.ir import Attributes, Function, Graph, Module, Operation, TensorType

MAX_NESTING = 64
"""Of attributes, types, locations and regions. Protobuf reads no attribute that is deeper than about 33."""


class TfgSyntaxError(Exception):
    """Something wrong at a line. `near` is the offending text, or a lark token, which knows its own place."""

    def __init__(self, cause: str, near: str = "", line: int = 0, *, help: str = "", see: Note | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.near = near
        self.line = getattr(near, "line", None) or line
        self.help = help
        self.see = see


class Note(NamedTuple):
    """A second place that an error involves."""

    text: str
    near: str
    line: int


class FunctionType(NamedTuple):
    inputs: Sequence[Any]
    results: Sequence[Any]


class Argument(NamedTuple):
    name: str
    type: TensorType
    attributes: Attributes
    location: Any
    line: int


@attrs.define
class Block:
    statements: list[Statement]
    arguments: Sequence[Argument] = ()
    second_label: str = ""
    """The label of a further block, which no operation of the dialect may have."""
    has_implied_controls: bool = False
    """Whether `arguments` leaves out the control arguments, as a function's signature does."""


@attrs.define(weakref_slot=False)
class Statement:
    """One operation of any kind. Linking gives its `entity` the inputs, the regions and the location."""

    entity: Operation | Graph | Function | Module
    line: int
    results: Sequence[tuple[str, int]] = ()
    """Each name, with how many results it stands for."""
    inputs: Sequence[str] = ()
    input_types: Sequence[TensorType] = ()
    controls: Sequence[str] = ()
    location: Any = None
    """A location that may still hold aliases."""
    blocks: Sequence[Block] = ()
    control_names: Sequence[str] = ()
    """For a return, the name of each control output."""
