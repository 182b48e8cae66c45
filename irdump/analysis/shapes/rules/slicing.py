"""Ops that take tensors apart, pick from them, or scatter into them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from irdump.analysis.shapes.facts import (
    MAX_ELEMENTS,
    Dim,
    Dims,
    Fact,
    product,
    total,
    unknown_dims,
    vector,
    with_elements,
)
from irdump.analysis.shapes.rules.node import MalformedNodeError, Node, Output, table
from irdump.analysis.shapes.rules.patterns import patterns
from irdump.ir.dims import compatible, merge_dims


def _picked(source: Fact, shape: Dims, picks: Sequence[Sequence[int] | None]) -> Fact:
    """The part of a tensor at the given indices along each of its axes."""
    count = product(shape)
    if not source.elements or not count or count > MAX_ELEMENTS or None in picks:
        return Fact(shape, () if count == 0 else None)
    offsets = [0]
    for size, indices in zip(source.shape or (), picks, strict=True):
        offsets = [offset * (size or 0) + index for offset in offsets for index in indices or ()]
    return with_elements(shape, [source.elements[offset] for offset in offsets])


def _along(source: Fact, axis: int, dims: Dims, indices: Sequence[int] | None) -> Fact:
    """The part of a tensor at some indices along one axis. In its shape, `dims` take the place of that axis."""
    shape = source.shape or ()
    result = (*shape[:axis], *dims, *shape[axis + 1 :])
    if not source.elements:
        return Fact(result)
    return _picked(source, result, [indices if other == axis else range(size or 0) for other, size in enumerate(shape)])


def _length(indices: range) -> int:
    return max(0, -((indices.start - indices.stop) // indices.step))


def _strided_slice(node: Node) -> Output:
    source, begins, ends, strides = node.fact(0), node.integers(1), node.integers(2), node.integers(3)
    given = [part for part in (begins, ends, strides) if part is not None]
    if source.shape is None or not given:
        return None
    count = len(given[0])
    if any(len(part) != count for part in given):
        node.refuse("begin, end and strides must be equally long", 1, 2, 3)
    begins, ends, strides = (part or (None,) * count for part in (begins, ends, strides))
    no_begin, no_end, ellipsis, new_axis, shrink = (
        node.attribute(f"{name}_mask", int) & (1 << count) - 1
        for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    )
    if ellipsis.bit_count() > 1 or 0 in strides:
        raise MalformedNodeError
    ellipsis = ellipsis or 1 << count
    skipped = len(source.shape) - sum(not (ellipsis | new_axis) >> place & 1 for place in range(count))
    if skipped < 0:
        node.refuse(f"it has fewer dimensions than the {len(source.shape) - skipped} that are indexed", 0)
    sizes = iter(source.shape)
    dims: list[Dim] = []
    picks: list[Sequence[int] | None] = []
    for place in range(max(count, ellipsis.bit_length())):
        bit = 1 << place
        if ellipsis & bit:
            whole = list(itertools.islice(sizes, skipped))
            dims += whole
            picks += [range(size or 0) for size in whole]
        elif new_axis & bit:
            dims.append(1)
        elif shrink & bit:
            size, index = next(sizes), 0 if no_begin & bit else begins[place]
            if size is not None and index is not None and not -size <= index < size:
                node.refuse(f"the index {index} is outside the {size} of dimension {len(picks)}", 0)
            picks.append([index % size] if size and index is not None and not no_begin & bit else None)
        else:
            size, indices = next(sizes), None
            bounds = [(begins[place], no_begin & bit), (ends[place], no_end & bit), (strides[place], 0)]
            if size is not None and all(bound is not None or masked for bound, masked in bounds):
                indices = range(size)[slice(*[None if masked else bound for bound, masked in bounds])]
            dims.append(None if indices is None else _length(indices))
            picks.append(indices)
    return _picked(source, tuple(dims), picks)


def _slice(node: Node) -> Output:
    source, begins, counts = node.fact(0), node.integers(1), node.integers(2)
    ranks = [len(part) for part in (source.shape, begins, counts) if part is not None]
    if not ranks:
        return None
    if len(set(ranks)) > 1:
        node.refuse("begin and size must each have an element a dimension", 0, 1, 2)
    unknown = (None,) * ranks[0]
    dims: list[Dim] = []
    picks: list[Sequence[int] | None] = []
    for size, begin, count in zip(source.shape or unknown, begins or unknown, counts or unknown, strict=True):
        if count == -1:
            count = None if size is None or begin is None else size - begin
        if size is not None and not 0 <= (begin or 0) <= (begin or 0) + (count or 0) <= size:
            node.refuse(f"the slice reaches outside the {size} of dimension {len(dims)}", 0)
        dims.append(count)
        picks.append(None if begin is None or count is None else range(begin, begin + count))
    return _picked(source, tuple(dims), picks)


def _pieces(source: Fact, axis: int, sizes: Sequence[Dim]) -> list[Output]:
    if not source.elements or None in sizes:
        return [_along(Fact(source.shape), axis, (size,), None) for size in sizes]
    ends = itertools.accumulate(size or 0 for size in sizes)
    return [_along(source, axis, (size,), range(end - (size or 0), end)) for size, end in zip(sizes, ends, strict=True)]


def _split(node: Node) -> list[Output]:
    source, axis, count = node.fact(1), node.constant(0), node.result_count
    if source.shape is None or axis is None or not count:
        return [source.shape and unknown_dims(len(source.shape))] * count
    axis = node.axis(axis, len(source.shape), 1)
    size = source.shape[axis]
    if size is not None and size % count:
        node.refuse(f"the {size} of dimension {axis} does not split into {count} equal parts", 1)
    return _pieces(source, axis, [size and size // count] * count)


def _split_by_sizes(node: Node) -> list[Output]:
    source, axis, count = node.fact(0), node.constant(2), node.result_count
    if source.shape is None or axis is None:
        return [source.shape and unknown_dims(len(source.shape))] * count
    axis = node.axis(axis, len(source.shape))
    size, sizes = source.shape[axis], list(node.sizes(1) or (None,) * count)
    node.same(len(sizes), count, "the numbers of sizes and of results", 1)
    fixed = sum(filter(None, sizes))
    if size is not None and (fixed > size or total(sizes) not in (None, size)):
        node.refuse(f"the sizes add up to {fixed}, and dimension {axis} is {size}", 0, 1)
    if size is not None and sizes.count(None) == 1:
        sizes[sizes.index(None)] = size - fixed
    return _pieces(source, axis, sizes)


def _unpack(node: Node) -> list[Output]:
    source, count = node.fact(0), node.result_count
    if source.shape is None:
        return []
    axis = node.axis(node.attribute("axis", int), len(source.shape))
    node.same(source.shape[axis], count, f"dimension {axis} and the number of results", 0)
    return [_along(source, axis, (), [index]) for index in range(count)]


def gather(node: Node) -> Output:
    source, indices, batch = node.fact(0), node.shape(1), node.attribute("batch_dims", int, 0)
    shape = node.at_least(0, 1)
    if shape is None or indices is None:
        return None
    batch += len(indices) if batch < 0 else 0
    if not 0 <= batch <= len(indices):
        raise MalformedNodeError
    axis = node.constant(2) if node.op.op_type == "GatherV2" else batch
    if axis is None:
        return unknown_dims(len(shape) + len(indices) - 1 - batch)
    axis = node.axis(axis, len(shape))
    chosen = None if batch else node.constants(1)
    is_inside = chosen is not None and all(0 <= index < (shape[axis] or 0) for index in chosen)
    return _along(source, axis, indices[batch:], chosen if is_inside else None)


def gather_nd(node: Node) -> Output:
    shape, indices = node.shape(0), node.at_least(1, 1)
    if shape is None or indices is None or indices[-1] is None:
        return None
    if indices[-1] > len(shape):
        node.refuse(f"an index has {indices[-1]} parts, and the tensor {len(shape)} dimensions", 0, 1)
    return indices[:-1] + shape[indices[-1] :]


def _partition(node: Node) -> list[Output]:
    data, partitions = node.shape(0), node.shape(1)
    return [None if data is None or partitions is None else (None, *data[len(partitions) :])] * node.result_count


def _stitch(node: Node) -> Output:
    count = len(node.inputs) // 2
    row: Dims | None = None
    stitched: dict[int, object] | None = {}
    for position in range(count):
        indices, data = node.shape(position), node.fact(count + position)
        if indices is not None and data.shape is not None:
            if not compatible(data.shape[: len(indices)], indices):
                node.refuse("the shape of the data must start with that of the indices", position, count + position)
            row = merge_dims(row, data.shape[len(indices) :])
        places = node.constants(position)
        if places is None or stitched is None:
            stitched = None
        else:
            stitched |= dict.fromkeys(places) | dict(zip(places, data.elements or (), strict=False))
    if row is None or stitched is None:
        return None if row is None else (None, *row)
    length = max(stitched, default=-1) + 1
    return vector(list(map(stitched.get, range(length)))) if not row and length <= MAX_ELEMENTS else (length, *row)


def _scattered(node: Node) -> Output:
    is_new = node.op.op_type == "ScatterNd"
    first = 0 if is_new else 1
    target, indices, updates = node.sizes(2) if is_new else node.shape(0), node.shape(first), node.shape(first + 1)
    if target is None or updates is None or indices is None or len(indices) < 2 or not indices[-1] or 0 in updates:
        return target
    if not compatible(indices[:-1] + target[indices[-1] :], updates):
        node.refuse("the updates must hold one slice of the tensor for each index", 0, 1, 2)
    return target


def _unravel(node: Node) -> Output:
    indices = node.shape(0)
    if indices is None:
        return None
    rank = node.ranked(1, 1)
    return (*rank, product(indices)) if indices else rank


RULES = table(
    {
        "StridedSlice": _strided_slice,
        "Slice": _slice,
        "Split": _split,
        "SplitV": _split_by_sizes,
        "Unpack": _unpack,
        "Gather GatherV2": gather,
        "GatherNd": gather_nd,
        "DynamicPartition": _partition,
        "DynamicStitch ParallelDynamicStitch": _stitch,
        "UnravelIndex": _unravel,
        "ScatterNd ScatterNdNonAliasingAdd TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin"
        " TensorScatterMax ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax ScatterNdUpdate": _scattered,
    }
) | patterns(
    {
        "StridedSliceGrad": "-> [*$0]",
        "XlaDynamicSlice": "-> [*$2]",
        "TensorStridedSliceUpdate": "x -> x",
    }
)
