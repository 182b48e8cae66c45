"""Products of matrices, diagonals and linear systems."""

from __future__ import annotations

import re

from irdump.analysis.shapes.demands.checks import Checked
from irdump.analysis.shapes.rules.node import table
from irdump.analysis.shapes.rules.patterns import patterns


def _einsum(node: Checked) -> None:
    operands, arrow, result = node.attribute("equation", str).partition("->")
    terms = operands.split(",")
    if not arrow or len(terms) != len(node.inputs) or len(terms) > 2:
        node.reject_attribute("equation", "must have a term for each of one or two inputs, then '->' and the result")
    if any("." in term.replace("...", "", 1) for term in (*terms, result)):
        node.reject_attribute("equation", "may have one '...' in a term, and no other dots")
    if all(fact.shape is not None for fact in node.inputs):
        for label in re.findall("[a-zA-Z]", result):
            if label not in operands:
                node.reject_attribute("equation", f"has the label '{label}' only in its result")


def _sparse_dense_matmul(node: Checked) -> None:
    sparse, dense = node.sizes(2), node.ranked(3, 2)
    if sparse and len(sparse) == 2:
        node.same(sparse[not node.flag("adjoint_a")], dense[node.flag("adjoint_b")], "the inner dimensions", 2, 3)


def _diagonal_of_tensor(node: Checked) -> None:
    if (shape := node.shape(0)) is not None:
        if not shape or len(shape) % 2:
            node.reject(0, "must have an even rank above 0")
        node.fits(0, shape[len(shape) // 2 :] * 2)


def _band(node: Checked, position: int) -> tuple[int, int] | None:
    """The lowest and the highest diagonal that an input names."""
    band = node.constants(position)
    if not band:
        return None
    if len(band) > 2 or band[0] > band[-1]:
        node.reject(position, "must hold one diagonal, or a lower and an upper one")
    return band[0], band[-1]


def _has_band(node: Checked, position: int) -> None:
    shape = node.at_least(0, 2)
    band = shape and _band(node, position)
    if shape and band and (rows := shape[-2]) is not None and (columns := shape[-1]) is not None:
        for diagonal in band:
            if diagonal and not -rows < diagonal < columns:
                node.reject(position, f"names the diagonal {diagonal}, which a {rows}x{columns} matrix lacks", 0)


def _from_diagonals(node: Checked) -> None:
    shape = node.shape(0)
    if not shape or not (band := _band(node, 1)) or (length := shape[-1]) is None:
        return
    least = length - min(band[1], 0), length + max(band[0], 0)
    sizes = node.constant(2), node.constant(3)
    for position, size, needed in zip((2, 3), sizes, least, strict=True):
        if size is not None and size != -1 and size < needed:
            node.reject(position, f"is {size}, but the diagonals need {needed}", 0)
    if all(size is not None and size > needed for size, needed in zip(sizes, least, strict=True)):
        node.reject(0, "is too short for that many rows and columns", 2, 3)


def _set_diagonal(node: Checked) -> None:
    has_band = len(node.inputs) > 2
    if has_band:
        _has_band(node, 2)
    shape, band = node.shape(0), _band(node, 2) if has_band else (0, 0)
    if shape and band:
        diagonal = node.ranked(1, len(shape) - (band[0] == band[1]))
        if shape[:-2] and None in shape:
            node.fits(1, (*shape[:-2], *diagonal[len(shape) - 2 :]), 0)
        if node.shape(1) and None not in shape[-2:] and not has_band:
            node.same(min(size or 0 for size in shape[-2:]), diagonal[-1], "the lengths of the diagonals", 0, 1)


DEMANDS = table(
    {
        "Einsum XlaEinsum": _einsum,
        "SparseTensorDenseMatMul": _sparse_dense_matmul,
        "DiagPart": _diagonal_of_tensor,
        "MatrixDiagPartV2 MatrixDiagPartV3": lambda node: _has_band(node, 1),
        "MatrixDiagV2 MatrixDiagV3": _from_diagonals,
        "MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3": _set_diagonal,
    }
) | patterns(
    {
        "MatrixSolve": "[*b,n,n] [*b,n,?] ->",
        "MatrixTriangularSolve": "[*b,n,n] ->",
        "TridiagonalSolve": "[*b,3,m] [*b,m,?] ->",
        "TridiagonalMatMul": "[*b,1,m] [*b,1,m] [*b,1,m] [*b,m,?] ->",
    }
)
