"""Ops that rearrange, join, pad or repeat tensors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irdump.analysis.shapes.demands.checks import Checked
from irdump.analysis.shapes.facts import Dim, product
from irdump.analysis.shapes.rules.node import table
from irdump.ir import DType
from irdump.ir.dims import shape_text


def _reshape(node: Checked) -> None:
    """The rule counts the elements where they are known. With one unknown size, the others must still divide."""
    shape, count, wanted = node.shape(0), product(node.sizes(1)), node.constants(1) or ()
    if product(shape) and count == 0:
        node.reject(1, "asks for no elements, but the tensor has some", 0)
    if wanted.count(-1) > 1:
        node.reject(1, "may leave only one size open")
    if shape and shape.count(None) == 1 and count is not None:
        fixed = product([size for size in shape if size is not None])
        if fixed and count % fixed:
            node.reject(1, f"asks for {count:,} elements, which no tensor of the shape {shape_text(shape)} has", 0)


def _expand_dims(node: Checked) -> None:
    if len(node.constants(1) or ()) > 1 or node.constants(1) == ():
        node.reject(1, "must hold one axis")


def _transpose(node: Checked) -> None:
    rank, count = node.rank(0), product(node.shape(1))
    node.at_most(1, 1)
    if rank is not None:
        node.same(rank, count, "the rank and the length of the permutation", 0, 1)
        node.axes(1)
    elif count is not None and count > 1:
        for axis in node.constants(1) or ():
            node.axis(axis, count, 1)


def _reverse(node: Checked) -> None:
    node.at_most(0, 8)
    axes = node.axes(1)
    if len(set(axes)) < len(axes):
        node.reject(1, "holds an axis twice")


def _reverse_by_flags(node: Checked) -> None:
    node.same(node.rank(0), node.ranked(1, 1)[0], "the rank and the number of flags", 0, 1)


def _reverse_sequences(node: Checked) -> None:
    if (rank := node.rank(0)) is not None:
        node.attribute_not_below("batch_dim", 0)
        for name in "batch_dim", "seq_dim":
            if (axis := node.attribute(name, int)) >= rank:
                node.reject_attribute(name, f"is {axis}, but the input has rank {rank}")


def _pad(node: Checked) -> None:
    node.fits(1, (None, 2))
    node.not_below(1, 0)
    if node.op.op_type == "MirrorPadGrad" and (paddings := node.constants(1)):
        _can_be_cropped(node, node.shape(0) or (), paddings)


def _can_be_cropped(node: Checked, sizes: Iterable[Dim], crops: Sequence[int]) -> None:
    for size, before, after in zip(sizes, crops[::2], crops[1::2], strict=False):
        if size is not None and before + after > size:
            node.reject(-1, f"takes {before + after} off a size of {size}", 0)


def _between_space_and_batch(node: Checked) -> None:
    is_general = node.op.op_type.endswith("ND")
    count = node.ranked(1, 1)[0] if is_general else 2
    node.fits(-1, (count, 2))
    node.not_below(-1, 0)
    if is_general:
        node.not_below(1, 1)
    blocks = node.constants(1) if is_general else (node.attribute("block_size", int),) * 2
    crops = node.constants(-1)
    if node.op.op_type.startswith("Batch") and blocks and crops:
        _can_be_cropped(node, map(product, zip((node.shape(0) or ())[1:], blocks, strict=False)), crops)


def _between_space_and_depth(node: Checked) -> None:
    node.ranked(0, 5 if node.optional("data_format") == "NCHW_VECT_C" else 4)


def _parallel_concat(node: Checked) -> None:
    for position in range(len(node.inputs)):
        if shape := node.at_least(position, 1):
            node.fits(position, (1, *shape[1:]))


def _partitioned_input(node: Checked) -> None:
    node.at_least(0, node.attribute("partition_dim", int) + 1)


def _bitcast(node: Checked) -> None:
    shape = node.shape(0)
    old, new = (node.attribute(name, DType).size for name in ("T", "type"))
    if shape is not None and old and new and old < new:
        node.fits(0, (*shape[:-1], new // old))


DEMANDS = table(
    {
        "Reshape QuantizedReshape": _reshape,
        "ExpandDims": _expand_dims,
        "Transpose ConjugateTranspose": _transpose,
        "ReverseV2": _reverse,
        "Reverse": _reverse_by_flags,
        "ReverseSequence": _reverse_sequences,
        "Pad PadV2 MirrorPad MirrorPadGrad": _pad,
        "SpaceToBatch BatchToSpace SpaceToBatchND BatchToSpaceND": _between_space_and_batch,
        "SpaceToDepth DepthToSpace": _between_space_and_depth,
        "ParallelConcat": _parallel_concat,
        "TPUPartitionedInput": _partitioned_input,
        "Roll": lambda node: node.common_shape([1, 2]),
        "Bitcast": _bitcast,
    }
)
