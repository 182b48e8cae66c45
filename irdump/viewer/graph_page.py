"""The page for one module."""

from __future__ import annotations

from collections.abc import Mapping

from irdump.analysis.shapes import apply_shapes
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.verifier.checks import examine
from irdump.viewer.page import Page
from irdump.viewer.snapshot import snapshot


def graph_page(module: Module, input_shapes: Mapping[str, Dims] | None = None) -> str:
    """With `input_shapes`, even empty, shapes are inferred, and the module is left with ranked types."""
    verdict = examine(module, input_shapes=input_shapes, checksums=False)
    if input_shapes is not None:
        apply_shapes(module, input_shapes)
    page = Page()
    return page.html(module.origin.file, {"snapshot": page.add(snapshot(module, verdict))})
