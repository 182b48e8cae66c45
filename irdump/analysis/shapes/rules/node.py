"""What a rule is handed, what it returns, and how it reports a mismatch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NoReturn, TypeAlias, TypeVar

from irdump.analysis.shapes.facts import UNKNOWN, Dim, Dims, Elements, Fact, unknown_dims
from irdump.ir import Attribute, Integer, Operation, Shape
from irdump.ir.dims import compatible, known_dims, merge_dims
from irdump.tfg.registry import builtin_signature

_T = TypeVar("_T")

Output: TypeAlias = Fact | Dims | None
Rule: TypeAlias = Callable[["Node"], Output | list[Output]]
"""Gives the first result, or a list of results. Those that it leaves out are unknown."""


class MismatchError(Exception):
    """The inputs at these positions, or the attribute, cannot fit."""

    def __init__(
        self, cause: str, positions: Iterable[int], *, runs: bool = False, attribute: str | None = None
    ) -> None:
        super().__init__(cause)
        self.positions = tuple(dict.fromkeys(positions))
        self.attribute = attribute
        self.runs = runs
        """Whether the kernel would run, so that only TensorFlow's loader refuses the node."""


class MalformedNodeError(Exception):
    """The node lacks an input or a usable attribute, which is not for shape inference to report."""


def table(rules: Mapping[str, _T]) -> dict[str, _T]:
    """Gives each op its own entry. The keys of `rules` are op types with spaces between them."""
    return {op_type: rule for op_types, rule in rules.items() for op_type in op_types.split()}


class Node:
    """An operation with what is known of its inputs. A negative position counts from the last input."""

    __slots__ = ("inputs", "op", "producer", "release")

    def __init__(self, op: Operation, inputs: tuple[Fact, ...], producer: int, release: str = "") -> None:
        self.op = op
        self.inputs = inputs
        self.producer = producer
        """The graph's version."""
        self.release = release
        """The TensorFlow that will load it, if the user named one."""

    def apply(self, rule: Rule) -> tuple[Fact, ...]:
        """One fact for each result. Raises MismatchError."""
        try:
            given = rule(self)
        except MalformedNodeError:
            given = None
        facts = [_as_fact(output) for output in given] if isinstance(given, list) else [_as_fact(given)]
        count = self.result_count
        return tuple(facts if len(facts) == count else (facts + [UNKNOWN] * count)[:count])

    @property
    def result_count(self) -> int:
        return len(self.op.result_types)

    def refuse(self, cause: str, *positions: int) -> NoReturn:
        raise MismatchError(cause, [position % len(self.inputs) for position in positions])

    def fact(self, position: int) -> Fact:
        try:
            return self.inputs[position]
        except IndexError:
            raise MalformedNodeError from None

    def shape(self, position: int) -> Dims | None:
        return self.fact(position).shape

    def ranked(self, position: int, rank: int) -> Dims:
        """The shape of an input that must have this rank."""
        shape = self.shape(position)
        if shape is not None and len(shape) != rank:
            self.refuse(f"{self.input_name(position)} must have rank {rank}, not {len(shape)}", position)
        return (None,) * rank if shape is None else shape

    def at_least(self, position: int, rank: int) -> Dims | None:
        shape = self.shape(position)
        if shape is not None and len(shape) < rank:
            self.refuse(f"{self.input_name(position)} must have rank {rank} or more, not {len(shape)}", position)
        return shape

    def input_name(self, position: int) -> str:
        return f"input {position % len(self.inputs)}"

    def same(self, first: Dim, second: Dim, what: str, *positions: int) -> Dim:
        """The size of two dimensions that must be equal."""
        if first is not None and second is not None and first != second:
            self.refuse(f"{what} are {first} and {second}", *positions)
        return second if first is None else first

    def common_shape(self, positions: Iterable[int]) -> Dims | None:
        """The shape of inputs that must all be alike."""
        merged, source = None, 0
        for position in positions:
            shape = self.shape(position)
            if not compatible(merged, shape):
                self.refuse("they must have the same shape", source, position)
            if (refined := merge_dims(merged, shape)) != merged:
                merged, source = refined, position
        return merged

    def axis(self, axis: int, rank: int, position: int = 0) -> int:
        """An axis of an input, counted from the front."""
        if not -rank <= axis < rank:
            self.refuse(f"it has no axis {axis}", position)
        return axis % rank

    def integers(self, position: int) -> Elements | None:
        """The elements of an integer input. None if not even their number is known."""
        shape, elements, _ = self.fact(position)
        if elements is not None:
            return None if float in map(type, elements) else elements
        if shape is None or len(shape) > 1:
            return None
        return unknown_dims(shape[0] if shape else 1)

    def constants(self, position: int) -> tuple[int, ...] | None:
        """The elements of an integer input, if all are known."""
        elements = self.integers(position)
        return None if elements is None or None in elements else elements

    def constant(self, position: int) -> int | None:
        """The value of an input that is one integer."""
        elements = self.constants(position)
        return elements[0] if elements and len(elements) == 1 else None

    def sizes(self, position: int) -> Dims | None:
        """The shape whose dimensions are the elements of an input."""
        return None if self.shape(position) == () else known_dims(self.integers(position))

    def optional(self, name: str) -> Attribute | None:
        """An attribute, or else its default: parsed text has none filled in."""
        value = self.op.attributes.get(name)
        if value is None and (signature := builtin_signature(self.op.op_type)) and name in signature.attributes:
            value = signature.attributes[name].default
        return value.value if isinstance(value, Integer) else value

    def attribute(self, name: str, kind: type[_T], absent: _T | None = None) -> _T:
        value = self.optional(name)
        found = absent if value is None else value
        if not isinstance(found, kind):
            raise MalformedNodeError
        return found

    def flag(self, name: str) -> bool:
        return self.attribute(name, bool, False)

    def listed(self, name: str, kind: type[_T]) -> list[_T]:
        items = [item.value if isinstance(item, Integer) else item for item in self.attribute(name, tuple, ())]
        fitting = [item for item in items if isinstance(item, kind)]
        if len(fitting) != len(items):
            raise MalformedNodeError
        return fitting

    def declared(self, name: str) -> Dims | None:
        """A shape attribute."""
        return known_dims(self.attribute(name, Shape).dims)

    def all_declared(self, name: str) -> list[Dims | None]:
        return [known_dims(shape.dims) for shape in self.listed(name, Shape)]


def _as_fact(output: Output) -> Fact:
    if not isinstance(output, Fact):
        return Fact(known_dims(output))
    shape = known_dims(output.shape)
    return output if shape == output.shape else Fact(shape)
