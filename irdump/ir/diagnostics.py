"""A finding about a module, as data. `irdump.report` renders it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import attrs

from irdump.errors import printable, quote
from irdump.ir.operations import RETURN, Operation

if TYPE_CHECKING:
    from irdump.codes import Code
    from irdump.ir.module import Function
    from irdump.tfg.editor import Editor

Severity: TypeAlias = Literal["error", "warning", "note"]


@attrs.frozen
class Fix:
    """An edit that mends a fault, in the module in which the fault was found."""

    action: str
    """Such as `clear the node's device`."""
    edit: Callable[[Editor], None] = attrs.field(eq=False, repr=False)
    risk: str = ""
    """How it could change what the model computes. "" if it is safe."""


@attrs.frozen
class Diagnostic:
    """One fault or warning."""

    code: Code
    """Stable, such as `missing-input`."""
    message: str
    """The cause, in one line that names the culprit."""
    operation: Operation | None = None
    function: Function | None = None
    """The function that holds the fault; None for the graph or the module as a whole."""
    severity: Severity = attrs.field(default="error", kw_only=True)
    """A note is advice on a model that works. It is never among the diagnostics, and never changes an exit status."""
    operand: int | None = attrs.field(default=None, kw_only=True)
    """The input to underline, counting the data inputs and then the control inputs."""
    attribute: str | None = attrs.field(default=None, kw_only=True)
    """The attribute to underline."""
    label: str = attrs.field(default="", kw_only=True)
    """A few words to put beside the underline."""
    notes: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    help: str = attrs.field(default="", kw_only=True)
    """The next step."""
    fix: Fix | None = attrs.field(default=None, kw_only=True, repr=False)
    names_function: bool = attrs.field(default=False, kw_only=True, repr=False)
    """Whether its words say which function it is in."""

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    def message_with_function(self) -> str:
        if self.names_function or not self.function or not self.function.name:
            return self.message
        return f"{self.message} (in function {quote(self.function.name)})"

    def __str__(self) -> str:
        return printable(f"{self.severity}[{self.code}]: {self.message_with_function()}")


def function_fault(code: Code, function: Function, cause: str, **details: Any) -> Diagnostic:
    """A fault of a function as a whole. `cause` is worded to follow its name."""
    message = f"function {quote(function.name)} {cause}"
    return Diagnostic(code, message, function=function, names_function=True, **details)


def node_fault(code: Code, op: Operation, function: Function | None, cause: str, **details: Any) -> Diagnostic:
    """A fault of a node, or of a function's return. `cause` is worded to follow its name."""
    if function and op.op_type == RETURN:
        message = f"the return of {quote(function.name)} {cause}"
        return Diagnostic(code, message, op, function, names_function=True, **details)
    return Diagnostic(code, f"{op.label} {cause}", op, function, **details)


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A suggestion for a misspelt name, or "" if nothing is close. Linear in the candidates."""
    import difflib
    import heapq

    def pairs(text: str) -> set[str]:
        return {text[start : start + 2] for start in range(len(text) - 1)}

    # difflib takes far too long over a large graph's names, so it sees only those that share most letter pairs.
    name = name[-200:]
    wanted = pairs(name.lower())
    similar = (other for other in candidates if other != name and abs(len(other) - len(name)) <= len(name) // 2 + 1)
    shortlist = heapq.nsmallest(20, similar, key=lambda other: len(wanted ^ pairs(other.lower())))
    by_lowercase = {other.lower(): other for other in reversed(shortlist)}
    close = difflib.get_close_matches(name.lower(), by_lowercase, n=1, cutoff=0.7)
    return f"did you mean {quote(by_lowercase[close[0]])}?" if close else ""
