"""The demands in `limits.py`, whose tables have a word for each input of an op, and `_` where there is no limit.

RANKS       `2`, `0-1` or `2+`: the rank, or its range. It holds for each tensor of a list.
SIZES       a pattern such as `[a,4]`, as in `rules/patterns.py`
CONSTANTS   for an integer input whose value is known: `s` if it must then be a scalar, and its least element
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeAlias

from irdump.analysis.shapes.demands.checks import Checked, Demand
from irdump.analysis.shapes.demands.limits import CONSTANTS, RANKS, SIZES
from irdump.analysis.shapes.rules.node import table
from irdump.analysis.shapes.rules.patterns import Pattern
from irdump.ir.dims import MAX_RANK
from irdump.tfg.registry import builtin_signature
from irdump.tfg.signatures import OpSignature, known_ports

_Builder: TypeAlias = Callable[[list[str]], Demand]


def _ranks(words: list[str]) -> Demand:
    ranges = [
        (position, int(word[0]), MAX_RANK if word[-1] == "+" else int(word[-1]))
        for position, word in enumerate(words)
        if word != "_"
    ]

    def demand(node: Checked) -> None:
        for position, lowest, highest in ranges:
            shape = node.shape(position)
            if shape is not None and not lowest <= len(shape) <= highest:
                if lowest == highest:
                    node.ranked(position, lowest)
                node.at_least(position, lowest)
                node.at_most(position, highest)

    return demand


def _sizes(words: list[str]) -> Demand:
    return Pattern(f"{' '.join(words)} ->")


def _constants(words: list[str]) -> Demand:
    def demand(node: Checked) -> None:
        for position, word in enumerate(words):
            if word == "_" or (elements := node.constants(position)) is None:
                continue
            if word[0] == "s":
                node.ranked(position, 0)
            least = word.removeprefix("s")
            is_below = least and min(elements, default=int(least)) < int(least)
            # In a shape that is stacked from parts, the loader takes any negative size for an open one.
            if is_below and (least != "-1" or node.is_from_const(position)):
                node.not_below(position, int(least))

    return demand


def _over_lists(signature: OpSignature, build: _Builder, words: list[str], node: Checked) -> None:
    """Where an input is a list, the positions depend on the node."""
    inputs = known_ports(signature.inputs, signature.with_defaults(node.op.attributes))
    pairs = zip(words, inputs, strict=False)
    build([word for word, (_, positions) in pairs for _ in positions[: len(node.inputs)]])(node)


_TABLES: list[tuple[_Builder, dict[str, str]]] = [
    (build, table({op_types: words for words, op_types in limits.items()}))
    for build, limits in [(_ranks, RANKS), (_sizes, SIZES), (_constants, CONSTANTS)]
]


def derived_demands(op_type: str) -> list[Demand]:
    found = [(build, words[op_type].split()) for build, words in _TABLES if op_type in words]
    signature = builtin_signature(op_type) if found else None
    if signature and any(arg.number_attr or arg.type_list_attr for arg in signature.inputs):
        return [functools.partial(_over_lists, signature, build, words) for build, words in found]
    return [build(words) for build, words in found]
