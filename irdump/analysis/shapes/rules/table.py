"""The rule of each op, gathered from the families."""

from __future__ import annotations

from irdump.analysis.shapes.rules import (
    broadcast,
    convolution,
    elementwise,
    images,
    layout,
    lists,
    matrix,
    records,
    reduction,
    slicing,
    sources,
    variables,
)
from irdump.analysis.shapes.rules.fixed import FIXED
from irdump.analysis.shapes.rules.node import Node, Rule
from irdump.analysis.shapes.rules.patterns import patterns

FAMILIES = (
    broadcast,
    convolution,
    elementwise,
    images,
    layout,
    lists,
    matrix,
    records,
    reduction,
    slicing,
    sources,
    variables,
)
WRITTEN_RULES: dict[str, Rule] = {op_type: rule for family in FAMILIES for op_type, rule in family.RULES.items()}
_RULES = patterns({op_types: f"-> {results}" for results, op_types in FIXED.items()}) | WRITTEN_RULES


def _unknown(_node: Node) -> None:
    return None


def rule_for(op_type: str) -> Rule:
    return _RULES.get(op_type, _unknown)
