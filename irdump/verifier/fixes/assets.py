"""The fix for an asset that a model lists twice."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import attrs

from irdump.ir import Diagnostic
from irdump.ir.diagnostics import Fix
from irdump.ir.model import ASSETS_COLLECTION, Asset, Item, Model
from irdump.tfg.editor import Editor
from irdump.verifier.model.references import repeated_assets
from irdump.verifier.subject import Subject

_Listed = TypeVar("_Listed", bound=Item)


def repeats(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    """Not for a model with objects, which refer to its assets by position."""
    model = subject.module.model or Model()
    repeated = {} if model.object_graph else {fault.message: files for fault, files in repeated_assets(model)}
    for fault in faults:
        yield Fix("list the asset once", _list_once) if len(repeated.get(fault.message, ())) == 1 else None


def _list_once(editor: Editor) -> None:
    model = editor.module.model
    assert model, "only a model has assets"
    collections = dict(model.collections)
    if listed := collections.get(ASSETS_COLLECTION):
        collections[ASSETS_COLLECTION] = attrs.evolve(listed, items=_distinct(listed.items))
    editor.module.model = attrs.evolve(model, asset_files=_distinct(model.asset_files), collections=collections)


def _distinct(items: Iterable[_Listed]) -> tuple[_Listed, ...]:
    keyed = {(one.filename, one.tensor) if isinstance(one, Asset) else at: one for at, one in enumerate(items)}
    return tuple(keyed.values())
