"""What import met in a file that the IR alone does not show.

These are facts, not diagnostics. The verifier holds each against the module as it is, so an edit that removes the
cause removes the fault.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import attrs

from irdump.ir.attributes import Attribute
from irdump.ir.operations import Operation

if TYPE_CHECKING:
    from irdump.ir.module import Function

_Key = TypeVar("_Key")
_Fact = TypeVar("_Fact")


class UnusableAttribute(NamedTuple):
    """An attribute that kept import from working out a node's types."""

    name: str
    value: Attribute | None
    """None if the node lacked it."""
    cause: str
    """Worded to follow the node's name."""


class UntypedParameter(NamedTuple):
    """An argument or a result with no type, in a function that is not generic."""

    name: str
    type_attribute: str
    """The attribute that was to give its type, or ""."""


@attrs.define(eq=False, repr=False)
class ImportFacts:
    """All are empty for a sound file."""

    misordered_inputs: dict[Operation, Sequence[str]] = attrs.Factory(dict)
    """The inputs as the file lists them, for each node that has a control input before a data input."""
    misspelt_inputs: dict[Operation, dict[int, str]] = attrs.Factory(dict)
    """By position, those spelled as in a function though they were in the graph, or the other way round."""
    unusable_attributes: dict[Operation, Sequence[UnusableAttribute]] = attrs.Factory(dict)
    redefinitions: dict[Operation, str] = attrs.Factory(dict)
    """The nodes of a generic function whose name was taken, with that name."""
    untyped_parameters: dict[Function, Sequence[UntypedParameter]] = attrs.Factory(dict)

    def moved(self, operations: Mapping[Operation, Operation], functions: Mapping[Function, Function]) -> ImportFacts:
        """The same facts, about the copies of the operations and functions."""
        return ImportFacts(
            rekeyed(self.misordered_inputs, operations),
            rekeyed(self.misspelt_inputs, operations),
            rekeyed(self.unusable_attributes, operations),
            rekeyed(self.redefinitions, operations),
            rekeyed(self.untyped_parameters, functions),
        )

    def add(self, other: ImportFacts) -> None:
        for field in attrs.fields(ImportFacts):
            getattr(self, field.name).update(getattr(other, field.name))


def rekeyed(table: Mapping[_Key, _Fact], copies: Mapping[_Key, _Key]) -> dict[_Key, _Fact]:
    return {copies[key]: fact for key, fact in table.items() if key in copies}
