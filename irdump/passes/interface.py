"""What a pass is: a function that edits a module in place, and says whether it changed anything."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import attrs

from irdump.errors import InputError, UsageError, quote
from irdump.ir import Function, Module, Operation
from irdump.ir.types import Dims
from irdump.tfg.names import parse_input


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@attrs.frozen
class Endpoints:
    """How the graph will be run: the tensors that are fed and fetched (`node` or `node:1`), and the nodes to run."""

    feeds: tuple[str, ...] = attrs.field(default=(), converter=_names)
    fetches: tuple[str, ...] = attrs.field(default=(), converter=_names)
    targets: tuple[str, ...] = attrs.field(default=(), converter=_names)
    input_shapes: Mapping[str, Dims] = attrs.field(factory=dict, kw_only=True, hash=False)
    """The shapes that inputs are promised to have, by their names or their keys in a signature."""

    def with_signature(self, module: Module, key: str) -> Endpoints:
        """These, with the inputs and outputs of one of a SavedModel's signatures."""
        signatures = module.signatures
        if key not in signatures:
            offered = ", ".join(map(quote, signatures)) or "none"
            raise UsageError(f"the model has no signature {quote(key)}; it has {offered}")
        feeds = [end.tensor for end in signatures[key].inputs.values()]
        fetches = [end.tensor for end in signatures[key].outputs.values()]
        return attrs.evolve(self, feeds=(*self.feeds, *feeds), fetches=(*self.fetches, *fetches))

    @property
    def fed_nodes(self) -> set[str]:
        return {parse_input(feed).node for feed in (*self.feeds, *self.input_shapes)}

    @property
    def wanted_nodes(self) -> set[str]:
        """The names of the fetched nodes and the targets."""
        return {parse_input(name).node for name in (*self.fetches, *self.targets)}


Transform: TypeAlias = Callable[[Module, Endpoints], bool]
"""The manager hands it a copy that is well-formed and has no regions, so it may raise at any point."""


@attrs.frozen
class Pass:
    """A transformation with a name. The first line of the function's docstring describes it."""

    name: str
    transform: Transform

    @property
    def summary(self) -> str:
        return (self.transform.__doc__ or "").strip().partition("\n")[0]


def is_built_in(each: Pass) -> bool:
    """Whether it is one of irdump's own, perhaps with options set."""
    transform = each.transform.func if isinstance(each.transform, functools.partial) else each.transform
    return str(getattr(transform, "__module__", "")).startswith("irdump.")


class RefusalError(InputError):
    """A pass cannot handle the graph. `cause` names the culprit, `operation`, which may be in a `function`."""

    code = "refused"

    def __init__(
        self, cause: str, operation: Operation | None = None, function: Function | None = None, *, help: str = ""
    ) -> None:
        super().__init__(f"{cause} (in function {quote(function.name)})" if function else cause, help=help)
        self.operation = operation
        self.function = function
