"""The page for one module."""

from __future__ import annotations

import os
from collections.abc import Mapping

from irdump.ir import Module
from irdump.ir.types import Dims
from irdump.verifier.checks import examine
from irdump.viewer.page import Page
from irdump.viewer.snapshot import Json, snapshot


def graph_page(module: Module, input_shapes: Mapping[str, Dims] | None = None) -> str:
    """With `input_shapes`, even empty, shapes are inferred, and the module is left with ranked types."""
    page = Page()
    block = page.add(checked_snapshot(module, input_shapes, internal=False))
    return page.html(short_title(module.origin.file), {"snapshot": block})


def checked_snapshot(module: Module, input_shapes: Mapping[str, Dims] | None, *, internal: bool) -> Json:
    verdict = examine(module, internal=internal, input_shapes=input_shapes)
    if input_shapes is not None:
        from irdump.analysis.shapes import apply_shapes

        apply_shapes(module, input_shapes)
    return snapshot(module, verdict)


def short_title(path: str) -> str:
    """A page gets passed around, so it names its file and not the folders above. A SavedModel goes by its folder."""
    folder, name = os.path.split(os.path.abspath(path) if path else "module")
    return os.path.basename(folder) if name in ("saved_model.pb", "saved_model.pbtxt") else name
