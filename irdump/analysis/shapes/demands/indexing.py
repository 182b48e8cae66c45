"""Ops that take tensors apart, pick from them, or scatter into them."""

from __future__ import annotations

from irdump.analysis.shapes.demands.checks import Checked
from irdump.analysis.shapes.facts import Dims, product
from irdump.analysis.shapes.rules.node import table
from irdump.ir.dims import merge_dims


def _strided_slice(node: Checked) -> None:
    strides = node.constants(3)
    if node.rank(0) is None or strides is None:
        return
    ellipsis, new_axis, shrink = (
        node.attribute(f"{name}_mask", int) & (1 << len(strides)) - 1
        for name in ("ellipsis", "new_axis", "shrink_axis")
    )
    if (node.attribute("ellipsis_mask", int) % 2**32).bit_count() > 1:
        node.reject_attribute("ellipsis_mask", "marks more than one ellipsis")
    for place, stride in enumerate(strides):
        if (ellipsis | new_axis) >> place & 1:
            continue
        if stride == 0:
            node.reject(3, "holds a stride of 0")
        if stride < 0 and shrink >> place & 1:
            node.reject(3, f"holds a stride of {stride} for a single index")


def _gather(node: Checked) -> None:
    if node.rank(0) is not None and node.rank(1) is not None and node.constant(2) is not None:
        batch = node.attribute("batch_dims", int)
        node.at_least(1, abs(batch))
        node.at_least(0, (batch + (node.rank(1) or 0) if batch < 0 else batch) + 1)


def _split_by_sizes(node: Checked) -> None:
    if node.rank(0) and (sizes := node.constants(1)):
        node.same(len(sizes), node.result_count, "the numbers of sizes and of results", 1)
    if node.rank(0) is not None and node.constant(2) is not None:
        node.not_below(1, -1)
        if (node.constants(1) or ()).count(-1) > 1:
            node.reject(1, "may leave only one size open")


def _stitch(node: Checked) -> None:
    count = len(node.inputs) // 2
    row: Dims | None = None
    for position in range(count):
        indices, data = node.shape(position), node.shape(count + position)
        if indices is not None and data is not None:
            node.fits(count + position, None if row is None else indices + row)
            row = merge_dims(row, data[len(indices) :])


def _scatter(node: Checked) -> None:
    """Unlike the kernels, the loader makes no exception for indices of rank 1 or for empty updates."""
    is_new = node.op.op_type == "ScatterNd"
    first = 0 if is_new else 1
    target, indices, updates = node.sizes(2) if is_new else node.shape(0), node.shape(first), node.shape(first + 1)
    if product(target) == 0 and (product(indices) or product(updates)):
        node.reject(2 if is_new else 0, "is for a tensor with no elements, but there are updates", first)
    if indices and updates and indices[-1] is not None:
        row = (None,) * (len(updates) - len(indices) + 1) if target is None else target[indices[-1] :]
        node.fits(first + 1, indices[:-1] + row, first)


DEMANDS = table(
    {
        "StridedSlice": _strided_slice,
        "SplitV": _split_by_sizes,
        "GatherV2": _gather,
        "ScatterNd ScatterNdNonAliasingAdd TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin"
        " TensorScatterMax ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax ScatterNdUpdate": _scatter,
        "OneHot": lambda node: node.attribute_not_below("axis", -1),
        "DynamicPartition": lambda node: node.starts_with(0, 1),
        "DynamicStitch ParallelDynamicStitch": _stitch,
    }
)
