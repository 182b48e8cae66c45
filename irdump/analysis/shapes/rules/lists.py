"""Tensor lists, and the tensor arrays of v1 graphs.

A list may hold elements of several shapes, so the shapes that were written are kept apart from the declared one. For a
tensor array they are kept on its flow value, which orders the reads and the writes.
"""

from __future__ import annotations

from irdump.analysis.shapes.facts import SCALAR, Dim, Dims, Fact, Held, join_dims, scalar, total
from irdump.analysis.shapes.rules.node import Node, Output, table
from irdump.ir import DType
from irdump.ir.dims import merge_dims
from irdump.ir.types import UNKNOWN_DTYPE

_ANY_LIST = Held(UNKNOWN_DTYPE, None)


def _held(node: Node, position: int) -> Held:
    held = node.fact(position).held
    return held[0] if held else _ANY_LIST


def _list(held: Held) -> Fact:
    return SCALAR if held.dtype is UNKNOWN_DTYPE else Fact((), None, (held,))


def _new(node: Node, shape_position: int, length: Dim) -> Held:
    return Held(node.attribute("element_dtype", DType), node.sizes(shape_position), None, True, length)


def _put(held: Held, shape: Dims | None, length: Dim) -> Fact:
    written = shape if held.is_unwritten else join_dims(held.written, shape)
    return _list(Held(held.dtype, held.shape, written, False, length))


def _row(node: Node, position: int) -> Dims | None:
    shape = node.at_least(position, 1)
    return shape and shape[1:]


def _element(held: Held, stated: Dims | None) -> Dims | None:
    return merge_dims(merge_dims(held.shape, stated), held.written)


def _stacked(length: Dim, element: Dims | None) -> Dims | None:
    return None if element is None else (length, *element)


def _concatenated(element: Dims | None) -> list[Output]:
    return [(None, *element[1:]) if element else None, (None,)]


def _from_tensor(node: Node) -> Output:
    return _put(_new(node, 1, None), _row(node, 0), (node.shape(0) or (None,))[0])


def _set_item(node: Node) -> Output:
    held = _held(node, 0)
    return _put(held, node.shape(2), None if node.flag("resize_if_index_out_of_bounds") else held.length)


def _push(node: Node) -> Output:
    held = _held(node, 0)
    return _put(held, node.shape(1), total((held.length, 1)))


def _pop(node: Node) -> list[Output]:
    held = _held(node, 0)
    return [_list(held._replace(length=held.length - 1 if held.length else None)), _element(held, node.sizes(1))]


def _stack(node: Node) -> Output:
    held, count = _held(node, 0), node.attribute("num_elements", int)
    return _stacked(held.length if count < 0 else count, _element(held, node.sizes(1)))


def _new_array(node: Node) -> list[Output]:
    length = None if node.flag("dynamic_size") else node.constant(0)
    held = Held(node.attribute("dtype", DType), node.declared("element_shape"), None, True, length)
    return [Fact((2,), None, (held,)), _list(held)]


def _array_element(node: Node) -> Dims | None:
    stated = node.declared("element_shape") if node.optional("element_shape") else None
    return _element(_held(node, -1), merge_dims(_held(node, 0).shape, stated))


def _array_put(node: Node, shape: Dims | None) -> Output:
    held = _held(node, -1)
    return _put(held, shape, held.length)


def _array_concat(node: Node) -> list[Output]:
    rest = node.declared("element_shape_except0")
    return _concatenated(merge_dims(_array_element(node), _stacked(None, rest)))


def _array_gradient(node: Node) -> list[Output]:
    """Its elements have the shapes of the original's."""
    return [Fact((2,), None, node.fact(0).held), Fact((), None, node.fact(1).held)]


RULES = table(
    {
        "EmptyTensorList": lambda node: _list(_new(node, 0, 0)),
        "TensorListReserve": lambda node: _list(_new(node, 0, node.constant(1))),
        "TensorListFromTensor": _from_tensor,
        "TensorListScatter TensorListScatterV2": lambda node: _put(_new(node, 2, None), _row(node, 0), None),
        "TensorListScatterIntoExistingList": lambda node: _put(_held(node, 0), _row(node, 1), None),
        "TensorListSplit": lambda node: _put(_new(node, 1, None), _stacked(None, _row(node, 0)), node.ranked(2, 1)[0]),
        "TensorListSetItem": _set_item,
        "TensorListPushBack": _push,
        "TensorListPopBack": _pop,
        "TensorListResize": lambda node: _list(_held(node, 0)._replace(length=node.constant(1))),
        "TensorListGetItem": lambda node: _element(_held(node, 0), node.sizes(2)),
        "TensorListStack": _stack,
        "TensorListGather": lambda node: _stacked(node.ranked(1, 1)[0], _element(_held(node, 0), node.sizes(2))),
        "TensorListConcat": lambda node: _concatenated(_element(_held(node, 0), node.declared("element_shape"))),
        "TensorListConcatV2": lambda node: _concatenated(_element(_held(node, 0), node.sizes(1))),
        "TensorListElementShape": lambda node: None if (shape := _held(node, 0).shape) is None else (len(shape),),
        "TensorListLength": lambda node: scalar(_held(node, 0).length),
        "TensorArrayV3": _new_array,
        "TensorArrayGradV3": _array_gradient,
        "TensorArrayWriteV3": lambda node: _array_put(node, node.shape(2)),
        "TensorArrayScatterV3": lambda node: _array_put(node, _row(node, 2)),
        "TensorArraySplitV3": lambda node: _array_put(node, _stacked(None, _row(node, 1))),
        "TensorArrayReadV3": _array_element,
        "TensorArrayGatherV3": lambda node: _stacked(node.ranked(1, 1)[0], _array_element(node)),
        "TensorArrayConcatV3": _array_concat,
        "TensorArraySizeV3": lambda node: scalar(_held(node, 0).length),
    }
)
