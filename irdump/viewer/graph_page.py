"""The page for one module."""

from __future__ import annotations

from collections.abc import Mapping

from irdump.analysis.shapes import apply_shapes
from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.verifier.checks import examine
from irdump.viewer.page import Page, title_of
from irdump.viewer.snapshot import Json, snapshot


def graph_page(module: Module, input_shapes: Mapping[str, Dims] | None = None) -> str:
    """With `input_shapes`, even empty, shapes are inferred, and the module is left with ranked types."""
    page = Page()
    return page.html(title_of(module.origin.file), {"snapshot": page.add(checked_snapshot(module, input_shapes))})


def checked_snapshot(module: Module, input_shapes: Mapping[str, Dims] | None) -> Json:
    verdict = examine(module, input_shapes=input_shapes, checksums=False)
    if input_shapes is not None:
        apply_shapes(module, input_shapes)
    return snapshot(module, verdict)
