"""The ops that `fold-constants` can compute, in numpy.

A kernel gives the very bits that TensorFlow's CPU kernel gives. It raises wherever TensorFlow would fail, or its answer
depends on the machine, and the node is then left to run.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from irdump.ir import Attributes, DType, Tensor
from irdump.ir.arrays import Array, from_array, numpy_dtype, to_array
from irdump.passes.rewrites.fold_constants import exact
from irdump.passes.rewrites.fold_constants.exact import normal, require

MAX_ELEMENTS = 1 << 14
"""Of each input and result."""

Kernel: TypeAlias = Callable[..., Any]
"""Takes the node's attributes and its inputs. Gives an array, or a list with one for each result."""


def evaluate(
    op_type: str, attributes: Attributes, inputs: Sequence[Tensor], dtypes: Sequence[DType]
) -> list[Tensor] | None:
    """The results, which have these `dtypes`, or None if they are not to be computed here."""
    if any(numpy_dtype(dtype) is None or dtype.kind == "complex" for dtype in (*dtypes, *(t.dtype for t in inputs))):
        return None
    try:
        for tensor in inputs:
            _limit(tensor.shape)
        with np.errstate(all="raise"):
            results = KERNELS[op_type](attributes, *map(to_array, inputs))
            results = results if isinstance(results, list) else [results]
            return [from_array(result, dtype) for result, dtype in zip(results, dtypes, strict=True)]
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return None


def _limit(shape: Sequence[int]) -> None:
    """An empty tensor counts by its other dimensions, since a reduction can bring them back."""
    require(min(shape, default=0) >= 0 and math.prod(size or 1 for size in shape) <= MAX_ELEMENTS)


def _integers(array: Array, rank: int = 1) -> Any:
    require(array.ndim == rank)
    return array.tolist()


def _elementwise(function: Callable[..., Any], kinds: str) -> Kernel:
    def kernel(_: Attributes, *arrays: Array) -> Array:
        require(arrays[-1].dtype.kind in kinds)
        _limit(np.broadcast_shapes(*(array.shape for array in arrays)))
        return normal(function(*map(normal, arrays)))

    return kernel


def _divide(x: Array, y: Array) -> Any:
    """Integers round towards zero."""
    return x / y if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


def _floor_divide(x: Array, y: Array) -> Any:
    return np.floor(normal(x / y)) if x.dtype.kind == "f" else x // y


def _remainder(function: Callable[[Array, Array], Any]) -> Callable[[Array, Array], Any]:
    def remainder(x: Array, y: Array) -> Any:
        np.floor_divide(x, y)  # It raises for the lowest integer over -1, where the processor traps.
        return function(x, y)

    return remainder


def _pairs(x: Array, y: Array) -> Array:
    return np.stack(np.broadcast_arrays(x, y), -1)


def _add_n(_: Attributes, *arrays: Array) -> Array:
    require(arrays[0].dtype.kind in "iuf")
    return normal(exact.total(normal(_stack(arrays, -1))))


def _reduction(function: Callable[[Array], Any], kinds: str) -> Kernel:
    """The function reduces the last axis, into which all the reduced axes are merged."""

    def kernel(attributes: Attributes, x: Array, axes: Array) -> Array:
        require(x.dtype.kind in kinds and axes.ndim < 2 and x.size)
        reduced = axes.ravel().tolist()
        moved = np.moveaxis(normal(x), reduced, range(-len(reduced), 0))
        result = normal(function(moved.reshape(*moved.shape[: x.ndim - len(reduced)], -1)))
        return np.expand_dims(result, reduced) if attributes["keep_dims"] else result

    return kernel


def _cast(attributes: Any, x: Array) -> Array:
    target = numpy_dtype(attributes["DstT"])
    assert target is not None, "evaluate has checked this"
    require(not attributes["Truncate"])
    if x.dtype.kind == "f" and target.kind in "iu" and x.size:
        require(np.iinfo(target).min <= int(normal(x).min()) and int(x.max()) <= np.iinfo(target).max)
    return normal(exact.to_half(normal(x)) if target == np.float16 else normal(x).astype(target))


def _select(_: Attributes, condition: Array, x: Array, y: Array) -> Array:
    require(x.shape == y.shape and condition.shape in ((), x.shape, x.shape[:1]))
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


def _reshape(_: Attributes, x: Array, shape: Array) -> Array:
    require((shape >= -1).all())
    result = x.reshape(_integers(shape))
    _limit(result.shape)
    return result


def _transpose(_: Attributes, x: Array, order: Array) -> Array:
    require((order >= 0).all())
    return x.transpose(_integers(order))


def _stack(arrays: Sequence[Array], axis: Any) -> Array:
    _limit((len(arrays), *arrays[0].shape))
    return np.stack(arrays, axis)


def _concat(_: Attributes, *arrays: Array) -> Array:
    _limit([sum(array.size for array in arrays[:-1])])
    return np.concatenate(arrays[:-1], _integers(arrays[-1], 0))


def _broadcast_to(x: Array, shape: Array) -> Array:
    _limit(_integers(shape))
    return np.broadcast_to(x, _integers(shape))


def _fill(_: Attributes, shape: Array, x: Array) -> Array:
    require(x.ndim == 0)
    return _broadcast_to(x, shape)


def _tile(_: Attributes, x: Array, multiples: Array) -> Array:
    require((multiples >= 0).all() and x.dtype != np.uint16)  # TensorFlow's kernel fails on that type.
    _limit([(size or 1) * (times or 1) for size, times in zip(x.shape, _integers(multiples), strict=True)])
    return np.tile(x, _integers(multiples))


def _range(_: Attributes, *bounds: Array) -> Array:
    require(bounds[0].dtype.kind == "i")
    start, limit, delta = (_integers(bound, 0) for bound in bounds)
    require((limit - start) * delta >= 0 and abs(limit - start) <= np.iinfo(bounds[0].dtype).max)
    numbers = range(start, limit, delta)
    _limit([len(numbers)])
    return np.array(numbers, bounds[0].dtype)


def _gather(attributes: Attributes, x: Array, indices: Array, axis: Array) -> Any:
    require(attributes["batch_dims"] == 0 and x.size and x.ndim and (indices >= 0).all())
    _limit([x.size // x.shape[_integers(axis, 0)], *indices.shape])
    return np.take(x, indices, _integers(axis, 0))


def _slice(_: Attributes, x: Array, begin: Array, size: Array) -> Any:
    index = []
    for length, start, count in zip(x.shape, _integers(begin), _integers(size), strict=True):
        end = length if count == -1 else start + count
        require(0 <= start <= end <= length)
        index.append(slice(start, end))
    return x[tuple(index)]


def _strided_slice(attributes: Any, x: Array, *bounds: Array) -> Any:
    index: list[Any] = []
    for axis, (begin, end, stride) in enumerate(zip(*map(_integers, bounds), strict=True)):
        has = {mask: attributes[f"{mask}_mask"] >> axis & 1 for mask in _SLICE_MASKS}
        require(stride)
        if has["ellipsis"] or has["new_axis"]:
            index.append(... if has["ellipsis"] else None)
        elif has["shrink_axis"]:
            require(stride > 0 and not has["begin"])
            index.append(begin)
        else:
            index.append(slice(None if has["begin"] else begin, None if has["end"] else end, stride))
    require(not any(attributes[f"{mask}_mask"] >> len(index) for mask in _SLICE_MASKS))
    return x[tuple(index)]


_SLICE_MASKS = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")

# By the numpy kinds that each takes. Of these, the op's own signature may allow fewer.
_ELEMENTWISE: dict[str, dict[str, Callable[..., Any]]] = {
    "iuf": {
        "Add": np.add,
        "AddV2": np.add,
        "Sub": np.subtract,
        "Mul": np.multiply,
        "Pow": exact.power,
        "Div": _divide,
        "FloorDiv": _floor_divide,
        "Maximum": lambda x, y: exact.greatest(_pairs(x, y)),
        "Minimum": lambda x, y: exact.least(_pairs(x, y)),
        "Neg": np.negative,
        "Abs": np.abs,
        "Square": np.square,
        "Relu": lambda x: exact.greatest(_pairs(x, np.zeros_like(x))),
        "Less": np.less,
        "LessEqual": np.less_equal,
        "Greater": np.greater,
        "GreaterEqual": np.greater_equal,
        "SquaredDifference": lambda x, y: np.square(normal(x - y)),
    },
    "iu": {"FloorMod": _remainder(np.mod), "Mod": _remainder(np.fmod), "TruncateDiv": _divide, "Sign": np.sign},
    "f": {
        "RealDiv": np.divide,
        "Reciprocal": exact.of_one_element(np.reciprocal),
        "Sqrt": np.sqrt,
        "Rsqrt": exact.of_one_element(lambda x: np.reciprocal(np.sqrt(x))),
        "Floor": np.floor,
        "Ceil": np.ceil,
        "Round": np.rint,
        "Exp": exact.only_at(0, 1),
        "Log": exact.only_at(1, 0),
        "Log1p": exact.only_at(0, 0),
        "Sin": exact.only_at(0, 0),
        "Cos": exact.only_at(0, 1),
        "Tanh": exact.only_at(0, 0),
    },
    "b": {"LogicalAnd": np.logical_and, "LogicalOr": np.logical_or, "LogicalNot": np.logical_not},
    "biuf": {
        "Equal": np.equal,
        "NotEqual": np.not_equal,
        "SelectV2": np.where,
        "ZerosLike": np.zeros_like,
        "OnesLike": np.ones_like,
    },
}

KERNELS: dict[str, Kernel] = {
    **{op: _elementwise(function, kinds) for kinds, ops in _ELEMENTWISE.items() for op, function in ops.items()},
    "Sum": _reduction(exact.total, "iuf"),
    "Prod": _reduction(exact.product, "iuf"),
    "Max": _reduction(exact.greatest, "iuf"),
    "Min": _reduction(exact.least, "iuf"),
    "All": _reduction(lambda x: x.all(axis=-1), "b"),
    "Any": _reduction(lambda x: x.any(axis=-1), "b"),
    "Mean": _reduction(exact.mean, "f"),
    "AddN": _add_n,
    "BroadcastTo": lambda _, x, shape: _broadcast_to(x, shape),
    "Cast": _cast,
    "ConcatV2": _concat,
    "ExpandDims": lambda _, x, axis: np.expand_dims(x, axis.item()),
    "Fill": _fill,
    "GatherV2": _gather,
    "Pack": lambda attributes, *arrays: _stack(arrays, attributes["axis"]),
    "Range": _range,
    "Reshape": _reshape,
    "Select": _select,
    "Slice": _slice,
    "Squeeze": lambda attributes, x: np.squeeze(x, attributes["squeeze_dims"] or None),
    "StridedSlice": _strided_slice,
    "Tile": _tile,
    "Transpose": _transpose,
    "Unpack": lambda attributes, x: list(np.moveaxis(x, attributes["axis"], 0)),
}
