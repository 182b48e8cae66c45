"""Products of matrices, linear algebra, Fourier transforms and recurrent cells."""

from __future__ import annotations

import re

from irdump.analysis.shapes.facts import Dim, Dims, product
from irdump.analysis.shapes.rules.broadcast import broadcast
from irdump.analysis.shapes.rules.node import MalformedNodeError, Node, Output, Rule, table
from irdump.analysis.shapes.rules.patterns import patterns
from irdump.ir.dims import compatible


def _multiply(node: Node, left: Dims, right: Dims, flags: str) -> Dims:
    first, second = flags.split()
    rows, inner = reversed(left[-2:]) if node.flag(first) else left[-2:]
    other_inner, columns = reversed(right[-2:]) if node.flag(second) else right[-2:]
    node.same(inner, other_inner, "the inner dimensions", 0, 1)
    return rows, columns


def _matmul(node: Node) -> Dims:
    return _multiply(node, node.ranked(0, 2), node.ranked(1, 2), "transpose_a transpose_b")


def _batch_matmul(node: Node) -> Output:
    left, right = node.at_least(0, 2), node.at_least(1, 2)
    if node.op.op_type == "BatchMatMul":  # The first version does not broadcast.
        left, right = left or (right and (*right[:-2], None, None)), right or (left and (*left[:-2], None, None))
    if left is None or right is None:
        return None
    if node.op.op_type == "BatchMatMul" and not compatible(left[:-2], right[:-2]):
        node.refuse("their batch dimensions must be equal", 0, 1)
    matrix = _multiply(node, left, right, "adj_x adj_y")
    return (*(broadcast(node, left[:-2], right[:-2], 0, 1) or ()), *matrix)


def _sparse_dense_matmul(node: Node) -> Output:
    sparse = node.sizes(2)
    rows = sparse[node.flag("adjoint_a")] if sparse and len(sparse) == 2 else None
    return rows, node.ranked(3, 2)[not node.flag("adjoint_b")]


def _einsum(node: Node) -> Output:
    equation = node.attribute("equation", str).replace(" ", "").replace("...", ".")
    operands, _, result = equation.partition("->")
    terms = operands.split(",")
    if len(terms) != len(node.inputs) or not re.fullmatch(r"(?:[a-zA-Z]*(?:\.[a-zA-Z]*)?(?:,|->|$)){2,4}", equation):
        raise MalformedNodeError
    sizes: dict[str, tuple[Dim, int]] = {}
    batch: Dims | None = ()
    for position, term in enumerate(terms):
        head, dots, tail = term.partition(".")
        shape = node.at_least(position, len(term) - 1) if dots else node.ranked(position, len(term))
        if shape is None:
            batch = None
            continue
        end = len(shape) - len(tail)
        batch = broadcast(node, batch, shape[len(head) : end], 0, position)
        for label, size in zip(head + tail, shape[: len(head)] + shape[end:], strict=True):
            earlier, source = sizes.get(label, (None, position))
            sizes[label] = node.same(earlier, size, f"the sizes of '{label}'", source, position), position
    if batch is None and "." in result:
        return None
    return tuple(size for label in result for size in (batch or () if label == "." else sizes.get(label, [None])[:1]))


def _solve(node: Node) -> Output:
    matrix, right = node.at_least(0, 2), node.at_least(1, 2)
    if matrix is None or right is None:
        return None
    rows = node.same(matrix[-2], right[-2], "the numbers of rows", 0, 1)
    unknowns = matrix[-1] if node.op.op_type == "MatrixSolveLs" or matrix[-1] is not None else rows
    return (*(broadcast(node, matrix[:-2], right[:-2], 0, 1) or ()), unknowns, right[-1])


def _smaller(first: Dim, second: Dim) -> Dim:
    return None if first is None or second is None else min(first, second)


def _factors(node: Node) -> list[Output]:
    shape = node.at_least(0, 2)
    if shape is None:
        return []
    *batch, rows, columns = shape
    least = _smaller(rows, columns)
    left, right = (rows, columns) if node.flag("full_matrices") else (least, least)
    if node.op.op_type == "Qr":
        return [(*batch, rows, left), (*batch, left, columns)]
    # Without `compute_uv` the kernel and TensorFlow's own inference disagree on the two that are not computed.
    return [(*batch, least), *([(*batch, rows, left), (*batch, columns, right)] if node.flag("compute_uv") else [])]


def _eigen(node: Node) -> list[Output]:
    shape = node.at_least(0, 2)
    if not shape:
        return []
    values = (*shape[:-2], node.same(shape[-2], shape[-1], "the numbers of rows and of columns", 0))
    return [values, values + values[-1:] if node.flag("compute_v") else None]


def _main_diagonal_only(node: Node) -> bool:
    return len(node.inputs) == 1 or set(node.constants(1) or [1]) == {0}


def _diagonal_part(node: Node) -> Output:
    shape = node.at_least(0, 2)
    return (*shape[:-2], _smaller(*shape[-2:])) if shape and _main_diagonal_only(node) else None


def _from_diagonal(node: Node) -> Output:
    shape = node.at_least(0, 1)
    if not shape or not _main_diagonal_only(node):
        return None
    rows, columns = (-1, -1) if len(node.inputs) == 1 else (node.constant(2), node.constant(3))
    return (*shape[:-1], *(shape[-1] if size == -1 else size for size in (rows, columns)))


def _real_transform(rank: int, *, is_forward: bool) -> Rule:
    def rule(node: Node) -> Output:
        shape, lengths = node.at_least(0, rank), node.sizes(1)
        if shape is None:
            return None
        *others, last = lengths if lengths and len(lengths) == rank else (None,) * rank
        return (*shape[:-rank], *others, last // 2 + 1 if last and is_forward else last)

    return rule


def _cudnn(node: Node) -> list[Output]:
    steps, batch, _ = node.ranked(0, 3)
    state = node.ranked(1, 3)
    width = product((state[2], 2 if node.optional("direction") == "bidirectional" else 1))
    cell = node.shape(2) if node.op.op_type == "CudnnRNNV3" else state
    return [(steps, batch, width), state, cell if node.optional("rnn_mode") == "lstm" else None]


RULES = table(
    {
        "MatMul _FusedMatMul SparseMatMul UniformQuantizedDot UniformQuantizedDotHybrid": _matmul,
        "QuantizedMatMul QuantizedMatMulWithBias QuantizedMatMulWithBiasAndRelu QuantizedMatMulWithBiasAndDequantize"
        " QuantizedMatMulWithBiasAndRequantize QuantizedMatMulWithBiasAndReluAndRequantize": (
            lambda node: [_matmul(node), (), ()]
        ),
        "BatchMatMul BatchMatMulV2 BatchMatMulV3": _batch_matmul,
        "SparseTensorDenseMatMul": _sparse_dense_matmul,
        "Einsum XlaEinsum": _einsum,
        "MatrixSolve MatrixSolveLs MatrixTriangularSolve": _solve,
        "Qr Svd": _factors,
        "Eig SelfAdjointEigV2": _eigen,
        "MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3": _diagonal_part,
        "MatrixDiag MatrixDiagV2 MatrixDiagV3": _from_diagonal,
        "DiagPart": lambda node: (shape := node.shape(0)) and shape[: len(shape) // 2],
        "CudnnRNN CudnnRNNV2 CudnnRNNV3": _cudnn,
        **{
            f"{direction}RFFT{suffix}": _real_transform(rank, is_forward=not direction)
            for direction in ("", "I")
            for rank, suffix in enumerate(("", "2D", "3D"), 1)
        },
    }
) | patterns(
    {
        "Cholesky CholeskyGrad MatrixInverse MatrixSquareRoot MatrixLogarithm": "[*b,n,n] -> [*b,n,n]",
        "MatrixDeterminant LogMatrixDeterminant": "[*b,n,n] -> b b",
        "Lu": "[*b,n,n] -> [*b,n,n] [*b,n]",
        "MatrixBandPart MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 FFT2D IFFT2D": "[*b,m,n] -> [*b,m,n]",
        "FFT IFFT": "[*b,n] -> [*b,n]",
        "FFT3D IFFT3D": "[*b,l,m,n] -> [*b,l,m,n]",
        "Diag": "x -> [*x,*x]",
        "TridiagonalSolve": "_ x -> x",
        "TridiagonalMatMul": "_ _ _ x -> x",
        "LSTMBlockCell": "[b,?] [b,c] -> [b,c] ...",
        "BlockLSTM BlockLSTMV2": "_ [t,b,?] [b,c] -> [t,b,c] ...",
        "BlockLSTMGrad BlockLSTMGradV2": "_ x c h w i f o b -> x c h w i f o b",
        "GRUBlockCell": "[b,?] [b,c] -> [b,c] ...",
        "CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3": "x h c p -> x h c p",
    }
)
