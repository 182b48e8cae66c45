"""Variables and their updates, lists, tensor arrays, queues and tables."""

from __future__ import annotations

from irdump.analysis.shapes.demands.checks import Checked, Demand
from irdump.analysis.shapes.facts import Dims
from irdump.analysis.shapes.rules.node import table
from irdump.analysis.shapes.rules.variables import RULES, UPDATES
from irdump.ir import DType
from irdump.ir.dims import compatible, shape_text
from irdump.ir.types import dtype_text
from irdump.tfg.registry import builtin_signature


def _held_shape(node: Checked) -> Dims | None:
    held = node.fact(0).held
    return held[0].shape if held else None


def _holds(node: Checked, attribute: str) -> None:
    """The handle, which comes first, holds the dtype that the attribute names."""
    held, wanted = node.fact(0).held, node.attribute(attribute, DType)
    if held and held[0].dtype.base is not wanted.base:
        node.reject(0, f"holds {dtype_text(held[0].dtype)}, but the attribute '{attribute}' is {dtype_text(wanted)}")


def _gather(node: Checked) -> None:
    _holds(node, "dtype")
    node.attribute_not_below("batch_dims", 0)
    batch, shape = node.attribute("batch_dims", int), _held_shape(node)
    node.at_least(1, batch)
    if shape is not None and len(shape) <= batch:
        node.reject(0, f"must hold a tensor of rank {batch + 1} or more, not {len(shape)}")


def _sparse_update(node: Checked) -> None:
    """The gradient has a row of the variable for each index. The loader does not check it for a resource."""
    signature = builtin_signature(node.op.op_type)
    gradient = [arg.name for arg in signature.inputs].index("grad") if signature else 0
    if shape := node.at_least(gradient, 1):
        node.same(shape[0], node.ranked(gradient + 1, 1)[0], "the numbers of rows and indices", gradient, gradient + 1)
        if (variable := node.shape(0)) is not None:
            node.fits(gradient, (None, *variable[1:]), 0)


def _fits_elements(node: Checked, position: int, shape: Dims | None, elements: Dims | None) -> None:
    if not compatible(shape, elements):
        node.reject(position, f"is for elements of the shape {shape_text(shape)}, not {shape_text(elements)}")


def _list_reader(position: int) -> Demand:
    """The input at the position states the shape of the elements."""

    def demand(node: Checked) -> None:
        _holds(node, "element_dtype")
        _fits_elements(node, position, node.partial_shape(position), _held_shape(node))

    return demand


def _push(node: Checked) -> None:
    _holds(node, "element_dtype")
    node.fits(1, _held_shape(node), 0)


def _list_from_tensor(node: Checked) -> None:
    rows = node.at_least(0, 1)
    _fits_elements(node, 1, node.partial_shape(1), rows and rows[1:])


def _list_split(node: Checked) -> None:
    rows = node.at_least(0, 1)
    _fits_elements(node, 1, node.partial_shape(1), rows and (None, *rows[1:]))


def _array_elements(node: Checked) -> Dims | None:
    """The loader remembers the shape that an array declares only if it is complete."""
    shape = _held_shape(node)
    return None if shape is None or None in shape else shape


def _array_scatter(node: Checked) -> None:
    node.at_least(2, 1)
    node.starts_with(2, 1)
    if (elements := _array_elements(node)) is not None:
        node.fits(2, (None, *elements), 0)


def _table_import(node: Checked) -> None:
    if (keys := node.shape(1)) and (values := node.shape(2)):
        node.same(keys[0], values[0], "the numbers of keys and of values", 1, 2)


DEMANDS = table(
    {
        "ReadVariableOp AssignVariableOp AssignAddVariableOp AssignSubVariableOp ResourceGatherNd "
        + " ".join(f"ResourceScatter{update}" for update in UPDATES): lambda node: _holds(node, "dtype"),
        "ResourceGather": _gather,
        " ".join(op_type for op_type in RULES if op_type.startswith("SparseApply")): _sparse_update,
        "EmptyTensorList TensorListReserve": lambda node: node.partial_shape(0),
        "TensorListScatter TensorListScatterV2": lambda node: node.partial_shape(2),
        "TensorListSplit": _list_split,
        "TensorListFromTensor": _list_from_tensor,
        "TensorListGetItem TensorListGather": _list_reader(2),
        "TensorListStack TensorListConcatV2": _list_reader(1),
        "TensorListPopBack TensorListConcat": lambda node: _holds(node, "element_dtype"),
        "TensorListPushBack": _push,
        "TensorListSetItem": lambda node: node.fits(2, _held_shape(node), 0),
        "TensorListConcatLists": lambda node: node.common_shape([0, 1]),
        "TensorArrayWriteV3": lambda node: node.fits(2, _array_elements(node), 0),
        "TensorArrayScatterV3": _array_scatter,
        "QueueDequeueManyV2": lambda node: node.not_below(1, 0),
        "LookupTableImportV2": _table_import,
    }
)
