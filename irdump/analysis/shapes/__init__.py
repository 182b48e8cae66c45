"""Shape inference: what can be known of each value's shape without running anything. It never claims a wrong one."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import attrs

from irdump.analysis.shapes.context import Context
from irdump.analysis.shapes.engine import Engine
from irdump.analysis.shapes.facts import Fact
from irdump.analysis.shapes.inputs import fed_shapes
from irdump.analysis.shapes.visits import Facts, fact_of
from irdump.ir import Module, TensorType, Value
from irdump.ir.types import RESOURCE, Dims

__all__ = ["Shapes", "apply_shapes", "infer_shapes"]


class Shapes:
    """What is known of a module's values. Inside a function, it holds for all of its callers."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def shape(self, value: Value) -> Dims | None:
        """None for an unknown rank, and with None for each unknown dimension."""
        return fact_of(self._facts, value).shape

    def values(self, value: Value) -> tuple[Any, ...] | None:
        """The elements of a small tensor in row-major order, if all are known."""
        elements = fact_of(self._facts, value).elements
        return None if elements is None or None in elements else elements


def infer_shapes(module: Module, input_shapes: Mapping[str, Dims] | None = None) -> Shapes:
    """Infer the shape of every value. The module may be broken, and is left as it is.

    `input_shapes` refines inputs, each named by its node or by its key in a SavedModel's signature. Raises UsageError
    if one is no input, or cannot have the shape.
    """
    return Shapes(_facts(module, input_shapes))


def apply_shapes(module: Module, input_shapes: Mapping[str, Dims] | None = None) -> None:
    """As `infer_shapes`, but put the shapes in the types of the module's values and of its functions' results."""
    facts = _facts(module, input_shapes)
    # Alike nodes go on sharing their types, which the printer relies on for its speed.
    ranked = functools.cache(lambda types, results: tuple(map(_ranked, types, results)))
    for op, results in facts.items():
        op.result_types = ranked(op.result_types, results)
    for function in module.functions:
        if function.terminator and len(function.terminator.inputs) == len(function.results):
            function.results = [
                attrs.evolve(result, type=_ranked(result.type, fact_of(facts, value)))
                for result, value in zip(function.results, function.terminator.inputs, strict=True)
            ]


def _facts(module: Module, input_shapes: Mapping[str, Dims] | None) -> Facts:
    return Engine(Context(module, fed_shapes(module, input_shapes or {}))).run().facts


def _ranked(old: TensorType, fact: Fact) -> TensorType:
    if old.dtype.kind == "unknown":
        return old
    held = tuple(TensorType(part.dtype, part.shape) for part in fact.held if old.dtype is RESOURCE)
    return TensorType(old.dtype, fact.shape, held or old.subtypes)
