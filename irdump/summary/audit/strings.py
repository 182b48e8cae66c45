"""What a string tensor may hold, as a small set of sources, and what ops make of those."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence

from irdump.file_marks import ANY_SHARD
from irdump.ir import Attribute, Operation, Tensor, Value
from irdump.ir.attributes import string_from_bytes
from irdump.ir.types import STRING
from irdump.summary.audit.findings import COMPUTED, Source

MOST_SOURCES = 64
"""Any more are summed up as computed, which bounds the work on each tensor."""

_MOST_PARTS = 8
_LONGEST_JOIN = 4096
_FIRST, _ALL = slice(1), slice(None)
_MOVED_INPUTS = {
    **dict.fromkeys(["Identity", "PlaceholderWithDefault", "StopGradient", "Snapshot", "EnsureShape"], _FIRST),
    **dict.fromkeys(["Reshape", "ExpandDims", "Squeeze", "StridedSlice", "Switch", "Enter", "Exit"], _FIRST),
    **dict.fromkeys(["Pack", "Merge", "TensorSliceDataset"], _ALL),
    **dict.fromkeys(["Select", "SelectV2"], slice(1, None)),
    "ConcatV2": slice(-1),
}


def constant_strings(value: Attribute | None) -> list[Source]:
    if not isinstance(value, Tensor) or value.dtype is not STRING or value.is_elided:
        return [COMPUTED]
    found = [Source("constant", string_from_bytes(string)) for string in value.strings[:MOST_SOURCES]]
    return [*found, COMPUTED] if len(value.strings) > MOST_SOURCES else found


def moved_inputs(value: Value) -> Sequence[Value]:
    """The inputs whose elements are all that this result can hold. Empty if its op does more than move elements."""
    op = value.op
    if op.op_type == "IdentityN":
        return op.inputs[value.port : value.port + 1]
    return op.inputs[_MOVED_INPUTS[op.op_type]] if op.op_type in _MOVED_INPUTS else ()


def joined_inputs(op: Operation) -> Sequence[Value]:
    """The inputs that `joined` needs. Empty if the op is not one that it follows."""
    if op.op_type == "ShardedFilename":
        return op.inputs[:1]
    return op.inputs if op.op_type in ("StringJoin", "Add", "AddV2") and len(op.inputs) <= _MOST_PARTS else ()


def joined(op: Operation, parts: Sequence[Collection[Source]]) -> Iterator[Source]:
    """What the op may give, if its `joined_inputs` may be these."""
    separator = op.attributes.get("separator", "") if op.op_type == "StringJoin" else ""
    if op.op_type == "ShardedFilename":
        parts = [*parts, [Source("constant", ANY_SHARD)]]
    for count, (first, *rest) in enumerate(itertools.product(*parts)):
        if count == MOST_SOURCES or not isinstance(separator, str):
            yield COMPUTED
            return
        yield _appended(first, rest, separator)


def _appended(first: Source, rest: Sequence[Source], separator: str) -> Source:
    length = sum(len(part.name) + len(part.suffix) + len(separator) for part in (first, *rest))
    if first == COMPUTED or length > _LONGEST_JOIN or any(part.kind != "constant" for part in rest):
        return COMPUTED
    suffix = "".join(separator + part.name + part.suffix for part in rest)
    return first._replace(suffix=first.suffix + suffix)
