"""What a demand is, and the checks that several families share."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn, TypeAlias

from irdump.analysis.shapes.facts import Dim, Dims
from irdump.analysis.shapes.rules.node import MalformedNodeError, MismatchError, Node
from irdump.errors import quote
from irdump.ir.dims import compatible, shape_text
from irdump.tfg.registry import builtin_signature
from irdump.tfg.signatures import slots


class Checked(Node):
    """A node as a demand sees it. Values count only if all of a tensor's are known, as they do for the loader."""

    depends_on_sources = False
    """Whether a demand has asked where an input comes from, so that its verdict holds for this node alone."""

    def is_from_const(self, position: int) -> bool:
        self.depends_on_sources = True
        return self.op.inputs[position].op.op_type == "Const"

    def input_name(self, position: int) -> str:
        position %= len(self.inputs)
        signature = builtin_signature(self.op.op_type)
        args = slots(signature.inputs, signature.with_defaults(self.op.attributes)) if signature else []
        return f"input {position} ({quote(args[position].name)})" if position < len(args) else f"input {position}"

    def reject(self, position: int, cause: str, *others: int) -> NoReturn:
        """Refuse an input, in a sentence of which it is the subject."""
        self.refuse(f"{self.input_name(position)} {cause}", *others, position)

    def reject_attribute(self, name: str, cause: str) -> NoReturn:
        raise MismatchError(f"the attribute {quote(name)} {cause}", (), attribute=name)

    def rank(self, position: int) -> Dim:
        shape = self.shape(position)
        return None if shape is None else len(shape)

    def at_most(self, position: int, rank: int) -> None:
        if (found := self.rank(position) or 0) > rank:
            self.reject(position, f"must have rank {rank} or less, not {found}")

    def fits(self, position: int, wanted: Dims | None, *others: int) -> None:
        if not compatible(shape := self.shape(position), wanted):
            self.reject(position, f"must have the shape {shape_text(wanted)}, not {shape_text(shape)}", *others)

    def starts_with(self, position: int, prefix_position: int) -> None:
        shape, prefix = self.shape(position), self.shape(prefix_position)
        if shape is not None and prefix is not None and not compatible(shape[: len(prefix)], prefix):
            self.reject(position, f"must have a shape that starts with {shape_text(prefix)}", prefix_position)

    def not_below(self, position: int, least: int) -> None:
        if (lowest := min(self.constants(position) or (), default=least)) < least:
            self.reject(position, f"holds {lowest}, and may hold nothing below {least}")

    def partial_shape(self, position: int) -> Dims | None:
        """The shape that an input holds, where the scalar -1 stands for an unknown rank."""
        if self.shape(position) == () and self.constant(position) not in (None, -1):
            self.reject(position, "may be a scalar only if it is -1")
        return self.sizes(position)

    def axes(self, position: int, of: int = 0) -> list[int]:
        """The axes of another input that an input holds, counted from the front. Empty if they are not known."""
        rank = self.rank(of)
        if rank is None:
            return []
        for axis in self.constants(position) or ():
            if not -rank <= axis < rank:
                self.reject(position, f"holds the axis {axis}, which a tensor of rank {rank} does not have", of)
        return [axis % rank for axis in self.constants(position) or ()]

    def entries(self, name: str, count: int) -> list[int]:
        """A list of integers that must be of this length."""
        self.has_length(name, count)
        return self.listed(name, int)

    def has_length(self, name: str, count: int) -> None:
        if (found := len(self.attribute(name, tuple))) != count:
            self.reject_attribute(name, f"must have a length of {count}, not {found}")

    def attribute_not_below(self, name: str, least: int, values: Iterable[int] | None = None) -> None:
        """`values` are those of a list's entries that count."""
        if (lowest := min([self.attribute(name, int)] if values is None else values, default=least)) < least:
            self.reject_attribute(name, f"holds {lowest} where it needs {least} or more")


Demand: TypeAlias = Callable[[Checked], object]
"""Raises MismatchError if the loader refuses the node."""


def check_demands(node: Checked, demands: Sequence[Demand]) -> None:
    """Raises MismatchError for the first that the node does not meet."""
    with contextlib.suppress(MalformedNodeError):
        for demand in demands:
            demand(node)
