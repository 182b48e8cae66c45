"""Finds the nodes that a pass fused into one.

No dump records that. But a fused node gives what the last of its members gave, from what the first of them read, and
the nodes between those are gone or have lost their users.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from irdump.analysis.order import topological_order
from irdump.compare.differences.changes import Change, Diff, renamed_functions
from irdump.compare.history.timeline import Fusion, Member
from irdump.ir import Function, Module, Operation, Region
from irdump.tfg.names import parse_input

_is_fusing = re.compile(
    r"_?Fused\w+|_Mkl\w+|_?Quantized\w+|_UnaryOpsComposition|_TensorToHashBucketFast"
    r"|LeakyRelu|AddN|SquaredDifference|Log1p|Expm1|LogSoftmax|(Batch|Sparse)?MatMul(V\d)?"
).fullmatch
"""The ops that passes make of several. Any other new op, such as a folded constant, is a simplification."""
_MOST_MEMBERS = 256
"""Several fused nodes may share members, so this keeps the work linear."""


def find_fusions(old: Module, new: Module, diff: Diff) -> tuple[Fusion, ...]:
    """`diff` is from `old` to `new`."""
    changes: dict[str | None, list[Change]] = defaultdict(list)
    old_names = {after: before for before, after in renamed_functions(diff).items()}
    for change in diff.changes:
        if change.node is not None:
            changes[change.function].append(change)
    old_bodies, new_bodies = _bodies(old), _bodies(new)
    found: list[Fusion] = []
    for function, listed in changes.items():
        before, after = old_bodies.get(old_names.get(function, function)), new_bodies.get(function)
        if before and after and any(map(_may_have_fused, listed)):
            found += _Rewrite(before, after, listed).fusions()
    return tuple(found)


def _bodies(module: Module) -> Mapping[str | None, Region]:
    return {body.name if isinstance(body, Function) else None: body for body in module.bodies()}


def _may_have_fused(change: Change) -> bool:
    is_new = change.kind == "added" or any(one.kind == "op" or one.key == "fused_ops" for one in change.details)
    return is_new and bool(_is_fusing(change.op or ""))


def _unused(body: Region, formerly_used: set[str]) -> set[str]:
    """The nodes that lost their users. The arithmetic optimiser leaves these for a later pass to remove."""
    used = {value.op for value in body.terminator.inputs} if body.terminator else set()
    unused = set()
    for op in reversed(topological_order(body)):
        if op not in used and op.name in formerly_used and op.op_type != "NextIteration":
            unused.add(op.name)
        else:
            used.update(value.op for value in op.inputs)
    return unused


class _Rewrite:
    """What one pass did to one graph or function. Nodes go by their names."""

    def __init__(self, old: Region, new: Region, changes: Sequence[Change]) -> None:
        self._old = {op.name: op for op in old.nodes()}
        self._new = {op.name: op for op in new.nodes()}
        self._changes = changes
        self._former_names = {change.node: one.old for change in changes if (one := change.detail("name"))}
        self._dropped = {change.node for change in changes if change.kind == "removed"}
        self._dropped |= _unused(new, {value.op.name for op in old.walk() for value in op.inputs})
        self._ends: dict[str, list[str]] = defaultdict(list)
        """For each new node, the old ones whose results it gives."""
        for change in changes:
            self._note_ends(change)

    def _note_ends(self, change: Change) -> None:
        node = self._new.get(change.node or "")
        if change.kind != "changed" or not node:
            return
        if _may_have_fused(change):
            self._ends[node.name].append(self._former_name(node.name))
        elif not change.detail("op"):
            for detail in change.details:
                if detail.kind == "input" and detail.old and detail.new:
                    source = parse_input(detail.old).node
                    if source in self._dropped:
                        self._ends[parse_input(detail.new).node].append(source)
        elif node.op_type == "Identity" and node.inputs:  # What is left of the Relu after a _FusedBatchNormEx.
            self._ends[node.inputs[0].op.name].append(self._former_name(node.name))

    def _former_name(self, name: str) -> str:
        return self._former_names.get(name) or name

    def fusions(self) -> Iterator[Fusion]:
        for change in filter(_may_have_fused, self._changes):
            if fused := self._new.get(change.node or ""):
                members = self._members(fused)
                if len(members) > 1:
                    own = self._former_name(fused.name)
                    others = tuple(Member(op.name, op.op_type) for op in members if op.name != own)
                    yield Fusion(change.function, fused.name, fused.op_type, others)

    def _members(self, fused: Operation) -> list[Operation]:
        """In the order of the data, and without the constants that became attributes."""
        sources = [value.op.name for value in fused.inputs]
        inputs = {self._former_name(name) for name in sources}
        inputs.update(end for name in sources if name not in self._old for end in self._ends.get(name, ())[:1])
        walk = [self._old[name] for name in dict.fromkeys(self._ends[fused.name]) if name in self._old]
        seen = set(walk)
        for op in walk:
            for source, _ in op.inputs if len(walk) < _MOST_MEMBERS else ():
                if source not in seen and source.name in self._dropped and source.name not in inputs:
                    seen.add(source)
                    walk.append(source)
        fed: dict[Operation, None] = {}
        for op in topological_order(Region(walk[::-1])):
            if any(source in fed or source.name in inputs for source, _ in op.inputs):
                fed[op] = None
        return [op for op in fed if op.op_type != "Identity"]
