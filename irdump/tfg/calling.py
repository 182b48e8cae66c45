"""How each op calls its functions. Every analysis, rule and pass that follows a call asks here."""

from __future__ import annotations

from typing import Literal

import attrs

from irdump.ir import Attribute, Attributes, DType, Operation
from irdump.ir.types import BOOL, VARIANT
from irdump.tfg import dialect


@attrs.frozen
class Convention:
    """What an op hands its functions, and what becomes of their results.

    | kind | a function's arguments | its results |
    |---|---|---|
    | call | the passed inputs | are the op's |
    | branch | the passed inputs; input 0 picks the function | are the op's |
    | while | the passed inputs, and then the body's last results | the body's are carried, and at the end the op's |
    | for | a counter, and then as for a while | as for a while |
    | dataset | any `state`, an element of input 0, and then the captured inputs | are what `gives` says |
    """

    kind: Literal["call", "branch", "while", "for", "dataset"]
    attributes: tuple[str, ...]
    """Those that name the functions, in the order of the op's regions. There is none for a call by op name."""
    leading: int = 0
    """How many inputs steer the op, before those that it passes on."""
    trailing: int = 0
    """How many come after those that it passes on."""
    is_direct: bool = attrs.field(default=False, kw_only=True)
    """Whether it is an ordinary call, which TensorFlow's loader looks into and its optimiser may inline."""
    keeps_shapes: bool = attrs.field(default=True, kw_only=True)
    """Whether the functions are those of this library, and get the inputs as they are."""
    state: str = attrs.field(default="", kw_only=True)
    """The attribute that lists the types of a reduction's state."""
    gives: str | DType | None = attrs.field(default=None, kw_only=True)
    """Of a dataset's function: the attribute that lists its result types, or its one result type. None if unknown."""

    @property
    def is_loop(self) -> bool:
        return self.kind in ("while", "for")

    def passed(self, input_count: int) -> slice:
        """The inputs that become arguments, for any kind but a dataset."""
        return slice(self.leading, max(self.leading, input_count - self.trailing))

    def references(self, attributes: Attributes) -> list[Attribute | None]:
        """What stands for each function. In a sound graph all are function references."""
        values = [attributes.get(key) for key in self.attributes]
        return [item for value in values for item in (value if isinstance(value, tuple) else (value,))]


CAPTURED_INPUTS = "other_arguments", "captured_inputs"
"""The inputs of a dataset op that its function gets as its last arguments."""

BY_OP_NAME = Convention("call", (), is_direct=True)
"""Of a node whose op is the name of a function."""

_IF = Convention("branch", ("then_branch", "else_branch"), leading=1)
_WHILE = Convention("while", ("cond", "body"))


def _dataset(attribute: str, gives: str | DType | None = None, state: str = "") -> Convention:
    return Convention("dataset", (attribute,), keeps_shapes=False, gives=gives, state=state)


_CONVENTIONS = {
    **dict.fromkeys(dialect.PARTITIONED_CALLS, Convention("call", ("f",), is_direct=True)),
    **dict.fromkeys(["XlaLaunch", "XlaLaunchV2"], Convention("call", ("function",))),
    "TPUPartitionedCall": Convention("call", ("f",), trailing=1, keeps_shapes=False),
    "BatchFunction": Convention("call", ("f",), keeps_shapes=False),
    "RemoteCall": Convention("call", ("f",), leading=1, keeps_shapes=False),
    **dict.fromkeys([*dialect.IF_OPS, "_If"], _IF),
    "XlaIf": attrs.evolve(_IF, keeps_shapes=False),
    **dict.fromkeys(dialect.CASE_OPS, Convention("branch", ("branches",), leading=1)),
    **dict.fromkeys([*dialect.WHILE_OPS, "_While"], _WHILE),
    "XlaWhile": attrs.evolve(_WHILE, keeps_shapes=False),
    "For": Convention("for", ("body",), leading=3),
    **dict.fromkeys(["MapDataset", "ParallelMapDataset", "ParallelMapDatasetV2"], _dataset("f", "output_types")),
    **dict.fromkeys(["FlatMapDataset", "InterleaveDataset", "ParallelInterleaveDatasetV4"], _dataset("f", VARIANT)),
    "FilterDataset": _dataset("predicate", BOOL),
    "ReduceDataset": _dataset("f", "Tstate", state="Tstate"),
}
CONVENTIONS = _CONVENTIONS | {region: _CONVENTIONS[functional] for region, functional in dialect.REGION_OPS.items()}
"""By op type. An op with regions runs them as its functional form runs its functions."""

_OTHER_DATASETS = _dataset("f"), _dataset("predicate")


def convention_of(op: Operation) -> Convention | None:
    """An op that is not listed, but names a function as dataset ops do, is taken for one of them."""
    if op.op_type in CONVENTIONS:
        return CONVENTIONS[op.op_type]
    return next((convention for convention in _OTHER_DATASETS if convention.attributes[0] in op.attributes), None)
