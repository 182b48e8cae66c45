"""A finding about a module, as data. `irdump.report` renders it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import attrs

from irdump.errors import printable, quote
from irdump.ir.operations import Operation

if TYPE_CHECKING:
    from irdump.ir.module import Function


@attrs.frozen
class Diagnostic:
    """One fault or warning."""

    code: str
    """Stable, such as `missing-input`."""
    message: str
    """The cause, in one line that names the culprit."""
    operation: Operation | None = None
    function: Function | None = None
    """The function that holds the fault; None for the graph or the module as a whole."""
    severity: Literal["error", "warning"] = attrs.field(default="error", kw_only=True)
    operand: int | None = attrs.field(default=None, kw_only=True)
    """The input to underline, counting the data inputs and then the control inputs."""
    attribute: str | None = attrs.field(default=None, kw_only=True)
    """The attribute to underline."""
    label: str = attrs.field(default="", kw_only=True)
    """A few words to put beside the underline."""
    notes: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    help: str = attrs.field(default="", kw_only=True)
    """The next step."""

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    def message_with_function(self, shown_beside: str = "") -> str:
        """The message, with the function that it is in unless it or the text `shown_beside` it says that already."""
        if not self.function or not self.function.name:
            return self.message
        name, words = quote(self.function.name), f"{self.message} {shown_beside}"
        is_named = any(f"{lead} {name}" in words for lead in ("function", "return of", "functions are named"))
        return self.message if is_named else f"{self.message} (in function {name})"

    def __str__(self) -> str:
        return printable(f"{self.severity}[{self.code}]: {self.message_with_function()}")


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
