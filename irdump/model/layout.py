"""Where a meta graph's messages keep what `irdump.ir.model` holds. The reader and the writer both go by this."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from irdump.ir.model import ASSETS_COLLECTION
from irdump.protos.messages import Message

_VARIABLE_COLLECTIONS = (
    *("variables", "trainable_variables", "local_variables", "model_variables"),
    *("moving_average_variables", "metric_variables", "global_step"),
)
ITEM_MESSAGES = {
    **{("bytes_list", key): "VariableDef" for key in _VARIABLE_COLLECTIONS},
    ("bytes_list", "cond_context"): "CondContextDef",
    ("bytes_list", "while_context"): "WhileContextDef",
    ("bytes_list", "queue_runners"): "QueueRunnerDef",
    ("bytes_list", "savers"): "SaverDef",
    ("any_list", ASSETS_COLLECTION): "AssetFileDef",
}
"""By a collection's kind and key, the message that TensorFlow takes each of its items for."""

STEERING_FIELDS = {
    "CondContextDef": ("pred_name", "pivot_name"),
    "WhileContextDef": (
        *("pivot_name", "pivot_for_pred_name", "pivot_for_body_name"),
        *("loop_exit_names", "loop_enter_names", "maximum_iterations_name"),
    ),
}


class TensorSlot(NamedTuple):
    """Where a signature names one tensor."""

    key: str
    info: Message
    """The TensorInfo."""
    sparse_part: str = ""
    """`indices`, `values` or `dense_shape`, if that is a sparse tensor."""


def tensor_slots(key: str, info: Message) -> Iterator[TensorSlot]:
    """One for a plain tensor, and one a part for a sparse or composite one."""
    if info.HasField("coo_sparse"):
        yield from (TensorSlot(f"{key}/{part}", info, part) for part in ("indices", "values", "dense_shape"))
    elif info.HasField("composite_tensor"):
        for position, component in enumerate(info.composite_tensor.components):
            yield from tensor_slots(f"{key}/{position}", component)
    else:
        yield TensorSlot(key, info)


def implied_snapshot(variable_def: Message) -> str:
    """The tensor that Python looks up for a resource variable that names no snapshot."""
    node = variable_def.variable_name.partition(":")[0]
    return f"{node}/Read/ReadVariableOp:0" if variable_def.is_resource and node else ""
