"""Compares two checkpoints, with a block of each in memory at a time."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import attrs

from irdump.compare.differences.changes import Detail, DetailKind, Diff, ModelChange, mapping_details
from irdump.compare.differences.function_matching import natural_key
from irdump.compare.differences.normal_form import UNORDERED_LIST
from irdump.compare.models.objects import object_paths, slot_edges
from irdump.compare.models.pairing import pair_variables
from irdump.errors import quote
from irdump.ir.dims import shape_text
from irdump.ir.types import dtype_text
from irdump.model.checkpoint.bundle import OBJECT_GRAPH_KEY, Checkpoint, CheckpointError, CheckpointObject, StoredTensor
from irdump.model.checkpoint.errors import OldFormatError
from irdump.model.checkpoint.index import read_index

if TYPE_CHECKING:
    from irdump.compare.models.reach import RestoredKeys


def compare_weights(old: str, new: str, restored: tuple[RestoredKeys, RestoredKeys] | None = None) -> Diff:
    """Of the checkpoints with these prefixes, or of just what is `restored` from them."""
    return _WeightComparison(restored).result(old, new)


def _description(tensor: StoredTensor | None) -> dict[DetailKind, str]:
    if tensor is None:
        return {}
    return {
        "name": tensor.name,
        "key": tensor.key,
        "dtype": dtype_text(tensor.dtype),
        "shape": shape_text(tensor.shape),
    }


def _variable_changes(
    old: Sequence[StoredTensor],
    new: Sequence[StoredTensor],
    pairs: Mapping[StoredTensor, StoredTensor],
    values: Callable[[StoredTensor, StoredTensor], Detail | None],
    *,
    with_keys: bool = True,
) -> Iterator[ModelChange]:
    kept = set(pairs.values())
    yield from (ModelChange("removed", "variable", one.name, _details(one, None)) for one in old if one not in kept)
    yield from (ModelChange("added", "variable", one.name, _details(None, one)) for one in new if one not in pairs)
    for after in filter(pairs.__contains__, new):
        before = pairs[after]
        is_key_news = with_keys and (before.name, after.name) != (before.key, after.key)
        details = [detail for detail in _details(before, after) if detail.kind != "key" or is_key_news]
        if (before.dtype, before.shape) == (after.dtype, after.shape) and (detail := values(before, after)):
            details.append(detail)
        if details:
            yield ModelChange("changed", "variable", after.name, tuple(details))


def _details(old: StoredTensor | None, new: StoredTensor | None) -> tuple[Detail, ...]:
    before, after = _description(old), _description(new)
    sides = ((kind, before.get(kind), after.get(kind)) for kind in before or after)
    return tuple(Detail(*side) for side in sides if side[1] != side[2])


def _variables(checkpoint: Checkpoint) -> list[StoredTensor]:
    found = (tensor for key, tensor in checkpoint.tensors.items() if key != OBJECT_GRAPH_KEY)
    return sorted(found, key=lambda tensor: natural_key(tensor.key))


def _type_text(tensor: StoredTensor) -> str:
    return f"{dtype_text(tensor.dtype)} {shape_text(tensor.shape)}"


def compare_indexes(old: str | None, new: str | None) -> Diff:
    """What two indexes tell without their shards, by prefix. None stands for no checkpoint. Raises CheckpointError."""
    # Names are in a shard, which just one side may have beside it.
    before, after = (
        [attrs.evolve(one, name=one.key) for one in _variables(Checkpoint(prefix))] if prefix else []
        for prefix in (old, new)
    )
    old_entries, new_entries = (read_index(prefix) if prefix else {} for prefix in (old, new))

    def checksums(first: StoredTensor, second: StoredTensor) -> Detail | None:
        entries = old_entries[first.key], new_entries[second.key]
        sums = [" ".join(f"{part.checksum:08x}" for part in entry.parts) for entry in entries]
        return Detail("field", sums[0], sums[1], "checksum") if sums[0] != sums[1] else None

    changes = _variable_changes(before, after, pair_variables(before, after), checksums)
    return Diff(model_changes=tuple(changes), notes=("values are compared by their checksums in the index",))


class _WeightComparison:
    def __init__(self, restored: tuple[RestoredKeys, RestoredKeys] | None) -> None:
        self._restored = restored
        self._faults: dict[str, str] = {}
        """The first of each file."""
        self._unsupported = ""

    def _note(self, error: CheckpointError) -> None:
        self._faults.setdefault(error.file, f"{error.file}: {error.cause}")

    def _open(self, prefix: str) -> tuple[Checkpoint, Sequence[CheckpointObject]] | None:
        """Without its object graph the variables have no names, and would all seem renamed."""
        try:
            checkpoint = Checkpoint(prefix)
            return checkpoint, checkpoint.objects
        except OldFormatError as error:
            self._unsupported = f"weights were not compared: {error.cause}"
        except CheckpointError as error:
            self._note(error)
        return None

    def result(self, old_prefix: str, new_prefix: str) -> Diff:
        old, new = self._open(old_prefix), self._open(new_prefix)
        if self._unsupported and not self._faults:
            return Diff(notes=(self._unsupported,), not_compared=("weights",))
        changes = self._changes(old[0], new[0]) if old and new else []
        return Diff(model_changes=tuple(changes), unreadable=tuple(self._faults.values()))

    def _changes(self, old: Checkpoint, new: Checkpoint) -> list[ModelChange]:
        before, after = _variables(old), _variables(new)
        if self._restored:
            before = [one for one in before if self._restored[0].needs(one.key)]
            after = [one for one in after if self._restored[1].needs(one.key)]
        pairs = pair_variables(before, after)
        values = functools.partial(self._values, old, new)
        changes = list(_variable_changes(before, after, pairs, values, with_keys=not self._restored))
        details: Iterable[Detail] = ()
        if self._restored:
            details = _rebound(*self._restored, {first.key: second.key for second, first in pairs.items()})
        elif len(before) == len(after) == sum(first.key == second.key for second, first in pairs.items()):
            details = mapping_details("field", _ways_to_values(old.objects), _ways_to_values(new.objects))
        if details := tuple(details):
            changes.append(ModelChange("changed", "checkpoint", details=details))
        return changes

    def _values(self, old: Checkpoint, new: Checkpoint, before: StoredTensor, after: StoredTensor) -> Detail | None:
        from irdump.compare.differences.constants import compare_blocks

        try:
            elements = compare_blocks(zip(old.blocks(before.key), new.blocks(after.key), strict=True))
        except CheckpointError as error:
            self._note(error)
            return None
        return Detail("value", _type_text(before), _type_text(after), elements=elements) if elements.differing else None


def _rebound(old: RestoredKeys, new: RestoredKeys, new_keys: Mapping[str, str]) -> Iterator[Detail]:
    """The nodes that get another variable's value, though that is in both checkpoints."""
    for node in sorted(old.keys.keys() & new.keys.keys()):
        if {new_keys.get(key, key) for key in old.keys[node]} != new.keys[node]:
            before, after = (", ".join(sorted(side.keys[node])) or None for side in (old, new))
            yield Detail("field", before, after, f"restored into {quote(node)}")


def _ways_to_values(objects: Sequence[CheckpointObject]) -> dict[str, str]:
    """The edges that lead to a stored value. A restore follows them to find the key for each Python object."""
    edges = [{name: child for name, child in one.children.items() if name != UNORDERED_LIST} for one in objects]
    owners = object_paths(edges)
    edges = [children | slot_edges(one.slots, owners) for children, one in zip(edges, objects, strict=True)]
    paths = object_paths(edges)
    parents: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for parent in paths:
        for name, child in edges[parent].items():
            parents[child].append((parent, name))
    pending = [position for position in paths if objects[position].keys]
    ways = {f"{paths[n]} {attribute}": key for n in pending for attribute, key in objects[n].keys.items()}
    seen = set(pending)
    for child in pending:
        for parent, name in parents[child]:
            ways[f"{paths[parent]} child {name}"] = paths[child]
            if parent not in seen:
                seen.add(parent)
                pending.append(parent)
    return ways
