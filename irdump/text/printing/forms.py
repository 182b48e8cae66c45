"""What the custom and the generic form share: the parts that a form is made from, and their joining."""

from __future__ import annotations

import abc
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from irdump.ir import Attributes, Function, Graph, Module, Operation, Region, TensorType, Value
from irdump.text.printing.attributes import AttributePrinter
from irdump.text.printing.value_names import ValueNames
from irdump.tfg import dialect


class Streamed(NamedTuple):
    """An attribute dictionary that is too large to hold as text."""

    attributes: Attributes


Parts: TypeAlias = Sequence["str | Region | Module | Streamed"]
"""An operation's text. The printer writes out each region, in braces, and each streamed dictionary."""


def type_list(types: Iterable[TensorType]) -> str:
    return ", ".join([value_type.spelling for value_type in types])


def function_type(inputs: Iterable[TensorType], results: Sequence[TensorType]) -> str:
    return f"({type_list(inputs)}) -> {results[0] if len(results) == 1 else f'({type_list(results)})'}"


def with_name(name: str, attributes: Attributes) -> Attributes:
    """The attributes of a function's argument or result, as the text has them."""
    return {**attributes, dialect.ARGUMENT_NAME: name} if name else attributes


def with_name_and_device(op: Operation) -> Attributes:
    """The attributes of a node in the forms that have no `name(...)`."""
    if not (op.name or op.device):
        return dialect.visible_attributes(op)
    fields = {key: text for key, text in [(dialect.NAME, op.name), (dialect.DEVICE, op.device)] if text}
    return {**dialect.visible_attributes(op), **fields}


def function_properties(function: Function) -> Attributes:
    properties = {key: value for key, value in function.attributes.items() if key in dialect.FUNCTION_PROPERTIES}
    if function.is_generic and function.control_outputs:
        properties["control_output"] = tuple(function.control_outputs)
    return properties


def control_return_attributes(function: Function | None, terminator: Operation) -> list[Attributes]:
    """One dictionary a control input of a return. A generic function names these in its signature instead."""
    names = function.control_outputs if function and not function.is_generic else []
    return [with_name(name, {}) for name in (names + [""] * len(terminator.controls))[: len(terminator.controls)]]


class Form(abc.ABC):
    """One way of spelling operations. It leaves indentation, locations and comments to the printer."""

    def __init__(self, names: ValueNames, attributes: AttributePrinter) -> None:
        self._names = names
        self._attributes = attributes

    @abc.abstractmethod
    def module(self, module: Module) -> Parts: ...

    @abc.abstractmethod
    def graph(self, graph: Graph) -> Parts: ...

    @abc.abstractmethod
    def function(self, function: Function) -> Parts: ...

    @abc.abstractmethod
    def operation(self, op: Operation, function: Function | None) -> Parts:
        """Any operation or terminator; `function` is the one that it is in."""

    def plain_lines(self, operations: Sequence[Operation]) -> list[str]:
        """A fast path for `operation`: the line of each one, or "" where the caller must use `operation`."""
        return [""] * len(operations)

    def plain_terminator(self, op: Operation, function: Function | None) -> str:
        """Likewise for a terminator."""
        parts = self.operation(op, function)
        texts = [part for part in parts if isinstance(part, str)]
        return "".join(texts) if len(texts) == len(parts) else ""

    def _values(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self._names.value, values))

    def _dictionary(self, attributes: Attributes) -> str | Streamed:
        text = self._attributes.small_dictionary(attributes) if attributes else ""
        return Streamed(attributes) if text is None else text
