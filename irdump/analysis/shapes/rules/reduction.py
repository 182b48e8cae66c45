"""Ops that sum up, search or count along axes and segments."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from irdump.analysis.shapes.facts import product, unknown_dims, vector, with_elements
from irdump.analysis.shapes.rules.arithmetic import converted
from irdump.analysis.shapes.rules.node import Node, Output, table
from irdump.analysis.shapes.rules.patterns import patterns
from irdump.ir.dims import compatible

_FOLDS: dict[str, Callable[[Any], Any]] = {
    "Sum": sum,
    "Prod": math.prod,
    "Max": max,
    "Min": min,
    "All": all,
    "Any": any,
}


def _reduce(node: Node) -> Output:
    shape, axes, keeps = node.shape(0), node.constants(1), node.flag("keep_dims")
    if shape is None:
        return None
    if axes is None:
        if keeps or not shape:
            return tuple(1 if size == 1 else None for size in shape)
        return unknown_dims(len(shape) - 1) if product(node.shape(1)) == 1 else None
    reduced = {node.axis(axis, len(shape)) for axis in axes}
    result = tuple(1 if axis in reduced else size for axis, size in enumerate(shape) if keeps or axis not in reduced)
    elements, fold = node.constants(0), _FOLDS.get(node.op.op_type)
    if fold and elements is not None and (elements or fold not in (max, min)) and node.result_count:
        return with_elements(result, [converted(fold(elements), node.op.result_types[0].dtype)])
    return result


def _position_of_extreme(node: Node) -> Output:
    shape, axis = node.shape(0), node.constant(1)
    if shape is None or len(shape) <= 1:
        return None if shape is None else ()
    if axis is None:
        return unknown_dims(len(shape) - 1)
    axis = node.axis(axis, len(shape))
    return shape[:axis] + shape[axis + 1 :]


def _top(node: Node) -> list[Output]:
    shape = node.at_least(0, 1)
    count = node.constant(1) if node.op.op_type == "TopKV2" else node.attribute("k", int)
    if shape and shape[-1] is not None and count is not None and count > shape[-1]:
        node.refuse(f"its last dimension has fewer than {count} elements", 0)
    return [shape and (*shape[:-1], count)] * 2


def _unsorted_segments(node: Node) -> Output:
    data, ids = node.shape(0), node.shape(1)
    if data is None or ids is None:
        return None
    if not compatible(data[: len(ids)], ids):
        node.refuse("the shape of the data must start with that of the segment ids", 0, 1)
    return (node.constant(2), *data[len(ids) :])


def _unique_along(node: Node) -> list[Output]:
    shape, axes = node.shape(0), node.constants(1)
    if shape is None or axes is None or len(axes) > 1:
        return [shape and unknown_dims(len(shape)), (None,), (None,)]
    axis = node.axis(axes[0] if axes else 0, len(shape))
    return [(*shape[:axis], None, *shape[axis + 1 :]), (shape[axis],), (None,)]


def _difference(node: Node) -> list[Output]:
    first, second = node.constants(0), node.constants(1)
    if first is None or second is None:
        return [(None,), (None,)]
    kept = [position for position, value in enumerate(first) if value not in second]
    return [vector([first[position] for position in kept]), vector(kept)]


def _dense_bincount(node: Node) -> Output:
    shape = node.shape(0)
    return (*shape[:-1], node.constant(1)) if shape else None


def _beam_search(node: Node) -> list[Output]:
    paths = (node.result_count - 1) // 3
    return [*[(None, 2)] * paths, *[(None,)] * paths, *[(2,)] * paths, (node.ranked(0, 3)[1], paths)]


RULES = table(
    {
        "Sum Prod Mean Max Min All Any EuclideanNorm ReduceJoin": _reduce,
        "ArgMax ArgMin": _position_of_extreme,
        "TopK TopKV2": _top,
        "UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentJoin"
        " SegmentSumV2 SegmentProdV2 SegmentMaxV2 SegmentMinV2": (_unsorted_segments),
        "UniqueV2 UniqueWithCountsV2": _unique_along,
        "ListDiff": _difference,
        "DenseBincount": _dense_bincount,
        "CTCBeamSearchDecoder": _beam_search,
        "Where": lambda node: (None, None if (shape := node.shape(0)) is None else len(shape)),
    }
) | patterns(
    {
        "SegmentSum SegmentProd SegmentMean SegmentMax SegmentMin": "[n,*x] [n] -> [?,*x]",
        "SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN": "[?,*x] [n] [n] -> [?,*x]",
        "SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments"
        " SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad": "[?,*x] [n] [n] -> [$3,*x]",
        "SparseSegmentSumGradV2 SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2": "[?,*x] [n] [n] -> [?,*x] [?]",
        "SparseSoftmaxCrossEntropyWithLogits": "[b,c] [b] -> [b] [b,c]",
        "InTopK InTopKV2": "[b,?] [b] -> [b]",
        "NthElement": "[*b,?] -> b",
        "Unique UniqueWithCounts": "[n] -> [?] [n] [?]",
        "LowerBound UpperBound": "[b,?] [b,n] -> [b,n]",
        "Bincount": "-> [$1]",
        "HistogramFixedWidth": "-> [$2]",
        "CTCLoss CTCLossV2": "[t,b,c] [n,?] [n] [b] -> [b] [t,b,c]",
        "CTCGreedyDecoder": "[?,b,?] [b] -> [?,2] [?] [2] [b,1]",
    }
)
