"""Pairs the variables of two checkpoints. One new layer shifts the keys, and building a model again its names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable

from irdump.compare.differences.function_matching import natural_key
from irdump.compare.differences.normal_form import without_numbers
from irdump.model.checkpoint.bundle import StoredTensor

_Evidence = Callable[[StoredTensor], Hashable]

_BY_NAME: list[_Evidence] = [
    lambda one: (one.name, one.key, one.dtype, one.shape),
    lambda one: (one.name, one.dtype, one.shape),
    lambda one: (one.name, one.key),
    lambda one: one.name,
]
_BY_ANYTHING: list[_Evidence] = [
    *_BY_NAME[:2],
    lambda one: (without_numbers(one.name), one.dtype, one.shape),
    *_BY_NAME[2:],
    lambda one: (one.key, one.dtype, one.shape),
    lambda one: (one.name.rpartition("/")[2], one.dtype, one.shape),
]


def _evidence(old: Collection[StoredTensor], new: Collection[StoredTensor]) -> list[_Evidence]:
    """From the strongest to the weakest."""
    if Counter(one.name for one in old) == Counter(one.name for one in new):
        return _BY_NAME
    if {one.key for one in old} == {one.key for one in new}:
        return [lambda one: one.key]
    return _BY_ANYTHING


def pair_variables(old: Collection[StoredTensor], new: Collection[StoredTensor]) -> dict[StoredTensor, StoredTensor]:
    """The old counterpart of each new variable that has one. Those that are alike pair in the order of their keys."""
    pairs: dict[StoredTensor, StoredTensor] = {}
    old_left, new_left = (sorted(side, key=lambda one: natural_key(one.key)) for side in (old, new))
    for evidence in _evidence(old, new):
        candidates: dict[Hashable, list[StoredTensor]] = defaultdict(list)
        for one in reversed(old_left):
            candidates[evidence(one)].append(one)
        pairs |= {one: alike.pop() for one in new_left if (alike := candidates.get(evidence(one)))}
        taken = set(pairs.values())
        old_left, new_left = (
            [one for one in old_left if one not in taken],
            [one for one in new_left if one not in pairs],
        )
    return pairs
