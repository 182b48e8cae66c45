"""Lets a user's pass write to a node's attributes in place, which irdump's own code never does."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterator

import attrs

from irdump.ir import Attributes, Function, Graph, Module, Operation


@contextlib.contextmanager
def unshared_attributes(module: Module) -> Iterator[None]:
    """Meanwhile, each part of the module has a mapping of its own. Those that are left alone are then shared again."""
    parts: list[Module | Graph | Function | Operation] = [module, *module.bodies()]
    for body in module.bodies():
        parts += [*body.walk(), *(argument for region in body.regions() for argument in region.arguments)]
    shared = [part.attributes for part in parts]
    for part in parts:
        part.attributes = dict(part.attributes)
    for function in module.functions:
        function.results = [attrs.evolve(result, attributes=dict(result.attributes)) for result in function.results]
    yield
    for part, attributes in zip(parts, shared, strict=True):
        if _are_identical(part.attributes, attributes):
            part.attributes = attributes


def _are_identical(first: Attributes, second: Attributes) -> bool:
    """By identity, since `==` would take `True` for `1`, and compare large constants."""
    return [*first] == [*second] and all(map(operator.is_, first.values(), second.values()))
