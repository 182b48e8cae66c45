"""Audits a whole model: each of its meta graphs, and the files beside them."""

from __future__ import annotations

import os
from collections.abc import Iterator

import attrs

from irdump.errors import InputError
from irdump.files.recognition import recognise
from irdump.files.saved_model import MODEL_FILES
from irdump.graphdef.importer import import_meta_graph
from irdump.ir import Module
from irdump.protos.messages import DecodeError, raw_class
from irdump.summary.audit.findings import Finding
from irdump.summary.audit.graphs import audit_module
from irdump.summary.audit.keras_layers import lambdas_beside, lambdas_within
from irdump.summary.audit.own_files import stray_assets, stray_links


def audit_model(module: Module, path: str) -> list[Finding]:
    """`module` is what was loaded from the file at `path`. Raises InputError and FileAccessError."""
    try:
        found = list(_in_meta_graphs(module, path))
    except DecodeError as error:
        cause = f"the model is damaged inside, or nested too deeply: {error}"
        raise InputError(cause, file=module.origin.file) from None
    kind = module.origin.kind
    if (named := _kind_by_name(path)) not in (None, kind):  # The same bytes can be read as both.
        found.append(Finding("unaudited", f"the file is named as a {named}, but reads as a {kind}"))
    if kind == "SavedModel" and os.path.isfile(path):
        folder = os.path.dirname(path)
        found += [*stray_links(folder), *lambdas_beside(folder)]
    return found


def _kind_by_name(path: str) -> str | None:
    if os.path.basename(path) in MODEL_FILES:
        return "SavedModel"
    return "MetaGraphDef" if path.endswith(".meta") else None


def _in_meta_graphs(module: Module, path: str) -> Iterator[Finding]:
    if not module.origin.has_other_meta_graphs:
        yield from _in_one(module)
    elif not os.path.isfile(path):
        yield from _in_one(module)
        yield Finding("unaudited", "the model has other meta graphs, which can be audited only in a regular file")
    else:
        # They are read anew, since tags cannot pick one that has none, or the same as another.
        for meta_graph in raw_class("SavedModel").FromString(recognise(path).data).meta_graphs:
            other = import_meta_graph(meta_graph, attrs.evolve(module.op_sources, model=b""))
            other.origin.format = module.origin.format
            other.origin.warnings += module.origin.warnings
            tags = tuple(meta_graph.meta_info_def.tags)
            yield from (attrs.evolve(finding, tags=tags) for finding in _in_one(other))


def _in_one(module: Module) -> Iterator[Finding]:
    if module.model:
        yield from stray_assets(module.model)
        if module.model.object_graph:
            yield from lambdas_within(module.model.object_graph)
    yield from audit_module(module)
