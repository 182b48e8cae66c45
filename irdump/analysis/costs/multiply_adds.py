"""The multiply-adds of one run of one node: those of matrix products and convolutions, and no others."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import TypeAlias

from irdump.analysis.shapes.facts import Dims, product
from irdump.analysis.shapes.rules.broadcast import broadcast
from irdump.analysis.shapes.rules.node import MalformedNodeError, MismatchError, Node

_Rule: TypeAlias = Callable[[Node, Dims | None], int | None]
"""Takes a node and the shape of its first result."""


def _shape(node: Node, position: int, least_rank: int = 0) -> Dims:
    shape = node.at_least(position, least_rank)
    if shape is None:
        raise MalformedNodeError
    return shape


def _matrix_product(node: Node, _: Dims | None) -> int | None:
    left, right = _shape(node, 0, 2), _shape(node, 1, 2)
    rows, inner = reversed(left[-2:]) if node.flag("transpose_a") or node.flag("adj_x") else left[-2:]
    other_inner, columns = reversed(right[-2:]) if node.flag("transpose_b") or node.flag("adj_y") else right[-2:]
    batch = broadcast(node, left[:-2], right[:-2], 0, 1) or ()
    return product((*batch, rows, node.same(inner, other_inner, "the inner dimensions", 0, 1), columns))


def _sparse_product(node: Node, result: Dims | None) -> int | None:
    """Each stored element meets one row of the dense matrix."""
    return product((_shape(node, 1, 1)[0], result[-1])) if result else None


def _einsum(node: Node, _: Dims | None) -> int | None:
    """One for each combination of indices. An index of one operand alone is summed away before the product."""
    operands, _arrow, result = node.attribute("equation", str).replace(" ", "").replace("...", ".").partition("->")
    terms = operands.split(",")
    if len(terms) == 1:
        return 0
    sizes: dict[str, int | None] = {}
    batch: Dims = ()
    for position, term in enumerate(terms):
        head, dots, tail = term.partition(".")
        shape = _shape(node, position, len(term) - 1) if dots else node.ranked(position, len(term))
        end = len(shape) - len(tail)
        batch = broadcast(node, batch, shape[len(head) : end], 0, position) or ()
        for label, size in zip(head + tail, shape[: len(head)] + shape[end:], strict=True):
            if label in result or all(label in other for other in terms):
                sizes[label] = node.same(sizes.get(label), size, "the sizes", position)
    return product((*batch, *sizes.values()))


def _convolution(node: Node, result: Dims | None) -> int | None:
    """Each element of the output takes one window of the filter. Either gradient costs as much as the convolution."""
    op_type = node.op.op_type
    if "BackpropFilter" in op_type:
        output, kernel = node.shape(2), result
    elif "BackpropInput" in op_type:
        output, kernel = node.shape(2), node.shape(1)
    else:
        output, kernel = result, node.shape(-1 if op_type in ("FusedPadConv2D", "FusedResizeAndPadConv2D") else 1)
    if output is None or kernel is None or node.optional("filter_format") not in (None, "HWIO"):
        return None
    return product((*output, *kernel[: -2 if "Depthwise" in op_type else -1]))


def _recurrent(data: int, *matrices: int) -> _Rule:
    """Each row of the data meets each element of the matrices."""

    def rule(node: Node, _: Dims | None) -> int | None:
        counts = [product((*_shape(node, data)[:-1], *_shape(node, position))) for position in matrices]
        return None if None in counts else sum(filter(None, counts))

    return rule


_RULES: dict[str, _Rule] = {
    r"_?(Mkl)?(Native)?(Fused|Quantized|Batch|Sparse)*MatMul(V\d|With\w+|And\w+)?|UniformQuantizedDot(Hybrid)?": (
        _matrix_product
    ),
    r"SparseTensorDenseMatMul": _sparse_product,
    r"(_Mkl|Xla)?Einsum": _einsum,
    r"Conv|\w*Conv[23][Dd]\w*": _convolution,
    r"LSTMBlockCell": _recurrent(0, 3),
    r"BlockLSTM(V2)?": _recurrent(1, 4),
    r"GRUBlockCell": _recurrent(0, 2, 3),
}
_OPAQUE = re.compile(
    r"\w*(MatMul|Convolution|LSTM|GRU)\w*|CudnnRNN(Backprop)?(V\d)?|Xla(Conv|Dot)(V2)?|XlaCallModule|_XlaRun"
    r"|SymbolicGradient|TPUExecute\w*|TRTEngineOp"
)


@functools.cache
def _rule_for(op_type: str) -> _Rule | None:
    return next((rule for pattern, rule in _RULES.items() if re.fullmatch(pattern, op_type)), None)


def is_counted(op_type: str) -> bool:
    return _rule_for(op_type) is not None


@functools.cache
def is_opaque(op_type: str) -> bool:
    """Whether it is one of TensorFlow's ops that hold products in a form that is not read here."""
    return not is_counted(op_type) and bool(_OPAQUE.fullmatch(op_type))


def multiply_adds(node: Node, result: Dims | None) -> int | None:
    """None where the shapes do not tell. `result` is the shape of the node's first result."""
    rule = _rule_for(node.op.op_type)
    if not rule:
        return None if is_opaque(node.op.op_type) else 0
    try:
        return rule(node, result)
    except (MalformedNodeError, MismatchError):
        return None
