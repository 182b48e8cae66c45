"""Ops that rearrange, join, pad or repeat tensors."""

from __future__ import annotations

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
from irdump.analysis.shapes.rules.node import MalformedNodeError, MismatchError, Node, Output, table
from irdump.ir.dims import shape_text


def _reshape(node: Node) -> Fact:
    (source, elements, _), wanted = node.fact(0), node.integers(1)
    if len(node.shape(1) or ()) > 1:
        node.refuse("the new shape must be a vector", 1)
    if wanted is None:
        return Fact()
    if node.shape(1) == () and wanted == (None,):
        return Fact((None,))
    dims = [None if size is None or size < 0 else size for size in wanted]
    count, fixed = product(source), product([size for size in dims if size is not None]) or 0
    missing = dims.count(None)
    if count is not None and (count % fixed if missing and fixed else not missing and count != fixed):
        target = shape_text(tuple(wanted))
        node.refuse(f"its {count:,} elements do not fill the shape {target}", 0, 1)
    if count is not None and fixed and (missing == 1 or count == fixed):
        dims = [count // fixed if size is None else size for size in dims]
    return with_elements(tuple(dims), elements)


def _expand_dims(node: Node) -> Output:
    (shape, elements, _), axis = node.fact(0), node.constant(1)
    if shape is None or axis is None:
        return None if shape is None else unknown_dims(len(shape) + 1)
    axis = node.axis(axis, len(shape) + 1)
    return with_elements((*shape[:axis], 1, *shape[axis:]), elements)


def _squeeze(node: Node) -> Output:
    (shape, elements, _), listed = node.fact(0), node.listed("squeeze_dims", int)
    if shape is None or (not listed and None in shape):
        return None
    axes = {node.axis(axis, len(shape)) for axis in listed} or {axis for axis, size in enumerate(shape) if size == 1}
    for axis in sorted(axes):
        if shape[axis] not in (1, None):
            node.refuse(f"dimension {axis} is {shape[axis]}, and only a 1 can be squeezed out", 0)
    return with_elements(tuple(size for axis, size in enumerate(shape) if axis not in axes), elements)


def _transpose(node: Node) -> Output:
    shape, order = node.shape(0), node.integers(1)
    if order is None or (shape is not None and len(shape) <= 1):
        return shape if shape is None or len(shape) <= 1 else unknown_dims(len(shape))
    if shape is None:
        return unknown_dims(len(order))
    if len(order) != len(shape):
        node.refuse(f"the permutation has {len(order)} axes, and the tensor {len(shape)}", 0, 1)
    result = tuple(None if axis is None else shape[node.axis(axis, len(shape))] for axis in order)
    elements = node.fact(0).elements
    if elements and order == (1, 0) and (columns := shape[1]):
        return with_elements(result, [element for column in range(columns) for element in elements[column::columns]])
    return result


def _invert_permutation(node: Node) -> Output:
    order = node.constants(0)
    if order is None or sorted(order) != list(range(len(order))):
        return node.ranked(0, 1)
    return vector([order.index(axis) for axis in range(len(order))])


def _interleaved(parts: Sequence[Fact], shape: Dims, axis: int) -> Fact:
    """A tensor that has the parts side by side along an axis."""
    count, rows = product(shape), product(shape[:axis])
    if not count or not rows or count > MAX_ELEMENTS:
        return Fact(shape, () if count == 0 else None)
    filled = [part.elements or (None,) * (product(part.shape) or 0) for part in parts]
    pieces = (part[row * len(part) // rows : (row + 1) * len(part) // rows] for row in range(rows) for part in filled)
    return with_elements(shape, [element for piece in pieces for element in piece])


def _pack(node: Node) -> Output:
    shape = node.common_shape(range(len(node.inputs)))
    if shape is None:
        return None
    axis = node.axis(node.attribute("axis", int), len(shape) + 1)
    parts = [part if part.shape == shape else Fact(shape) for part in node.inputs]
    return _interleaved(parts, (*shape[:axis], len(parts), *shape[axis:]), axis)


def _concatenated(node: Node, positions: range, axis: int | None) -> Output:
    ranked = [position for position in positions if node.shape(position) is not None]
    if not ranked:
        return None
    rank = len(node.shape(ranked[0]) or ())
    for position in ranked:
        if len(node.shape(position) or ()) != rank:
            node.refuse("they must have the same rank", ranked[0], position)
    if not rank:
        raise MismatchError("scalars cannot be concatenated", ranked[:1], runs=True)
    if axis is None and rank > 1:
        return unknown_dims(rank)
    axis = node.axis(axis or 0, rank, ranked[0])
    shapes = {position: node.ranked(position, rank) for position in positions}
    dims: list[Dim] = []
    for other in range(rank):
        sized = [(position, shape[other]) for position, shape in shapes.items() if shape[other] is not None]
        if other == axis:
            dims.append(total([shape[axis] for shape in shapes.values()]))
            continue
        for position, size in sized[1:]:
            node.same(sized[0][1], size, f"the sizes of dimension {other}", sized[0][0], position)
        dims.append(sized[0][1] if sized else None)
    return _interleaved([node.fact(position) for position in positions], tuple(dims), axis)


def _concat(node: Node) -> Output:
    if node.op.op_type == "Concat":
        return _concatenated(node, range(1, len(node.inputs)), node.constant(0))
    return _concatenated(node, range(len(node.inputs) - 1), node.constant(-1))


def _quantized_concat(node: Node) -> list[Output]:
    return [_concatenated(node, range(1, 1 + len(node.inputs) // 3), node.constant(0)), (), ()]


def _concat_offsets(node: Node) -> list[Output]:
    return [fact.shape for fact in node.inputs[1:]]


def _margins(node: Node, position: int, rank: int) -> list[Dim]:
    """The sum of each pair in a matrix of paddings or crops."""
    pairs = node.integers(position)
    return [total(pairs[2 * axis : 2 * axis + 2]) if pairs and len(pairs) == 2 * rank else None for axis in range(rank)]


def _pad(node: Node) -> Output:
    shape, (rank, _) = node.shape(0), node.ranked(1, 2)
    if shape is None:
        return unknown_dims(rank)
    node.same(len(shape), rank, "the rank and the number of paddings", 0, 1)
    sign = -1 if node.op.op_type == "MirrorPadGrad" else 1
    margins = _margins(node, 1, len(shape))
    return tuple(total((size, margin and sign * margin)) for size, margin in zip(shape, margins, strict=True))


def _tile(node: Node) -> Output:
    (shape, elements, _), multiples = node.fact(0), node.sizes(1)
    if shape is None or multiples is None:
        known = multiples if shape is None else shape
        return None if known is None else unknown_dims(len(known))
    node.same(len(shape), len(multiples), "the rank and the number of multiples", 0, 1)
    result = tuple(product(pair) for pair in zip(shape, multiples, strict=True))
    return with_elements(
        result, elements * min(multiples[0] or 0, MAX_ELEMENTS) if elements and len(shape) == 1 else None
    )


def _reverse(node: Node) -> Output:
    shape, elements, _ = node.fact(0)
    is_flipped = elements and len(shape or ()) == 1 and node.constant(1) in (0, -1)
    return with_elements(shape, elements[::-1] if elements and is_flipped else None)


def _divided(node: Node, size: Dim, divisor: Dim, what: str) -> Dim:
    if size is not None and divisor and size % divisor:
        node.refuse(f"{what}, {size}, is not a multiple of {divisor}", 0)
    return size // divisor if size is not None and divisor else None


def _between_space_and_depth(node: Node) -> Output:
    layout, block = node.attribute("data_format", str), node.attribute("block_size", int)
    if layout not in ("NHWC", "NCHW"):
        raise MalformedNodeError
    sizes = dict(zip(layout, node.ranked(0, 4), strict=True))
    if node.op.op_type == "SpaceToDepth":
        sizes |= {name: _divided(node, sizes[name], block, "a spatial size") for name in "HW"}
        sizes["C"] = product((sizes["C"], block, block))
    else:
        sizes |= {name: product((sizes[name], block)) for name in "HW"}
        sizes["C"] = _divided(node, sizes["C"], block * block, "the number of channels")
    return tuple(sizes.values())


def _between_space_and_batch(node: Node) -> Output:
    is_general = node.op.op_type.endswith("ND")
    blocks = node.sizes(1) if is_general else (node.attribute("block_size", int),) * 2
    shape = node.at_least(0, len(blocks or ()) + 1) if is_general else node.ranked(0, 4)
    if shape is None or blocks is None:
        return shape and unknown_dims(len(shape))
    spatial = zip(shape[1:], blocks, _margins(node, -1, len(blocks)), strict=False)
    if node.op.op_type.startswith("Space"):
        batch = product((shape[0], *blocks))
        sizes = [_divided(node, total((size, margin)), block, "a padded size") for size, block, margin in spatial]
    else:
        batch = _divided(node, shape[0], product(blocks), "the batch")
        sizes = [total((product((size, block)), margin and -margin)) for size, block, margin in spatial]
    return (batch, *sizes, *shape[len(blocks) + 1 :])


def _reverse_sequences(node: Node) -> Output:
    shape = node.shape(0)
    if shape is None:
        return None
    axis = node.axis(node.attribute("batch_dim", int), len(shape))
    return (*shape[:axis], node.same(shape[axis], node.ranked(1, 1)[0], "the batch sizes", 0, 1), *shape[axis + 1 :])


RULES = table(
    {
        "Reshape": _reshape,
        "QuantizedReshape": lambda node: [_reshape(node), (), ()],
        "ExpandDims": _expand_dims,
        "Squeeze": _squeeze,
        "Transpose ConjugateTranspose": _transpose,
        "InvertPermutation": _invert_permutation,
        "Pack": _pack,
        "Concat ConcatV2": _concat,
        "QuantizedConcat": _quantized_concat,
        "ConcatOffset": _concat_offsets,
        "Pad PadV2 MirrorPad MirrorPadGrad": _pad,
        "Tile": _tile,
        "ReverseV2": _reverse,
        "ReverseSequence": _reverse_sequences,
        "SpaceToDepth DepthToSpace": _between_space_and_depth,
        "SpaceToBatch BatchToSpace SpaceToBatchND BatchToSpaceND": _between_space_and_batch,
    }
)
