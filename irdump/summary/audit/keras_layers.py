"""Finds Lambda layers, whose Python code Keras's loader takes from a SavedModel's metadata and not from its graph."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from irdump.errors import quote
from irdump.files.reading import read_bytes
from irdump.files.saved_model import KERAS_METADATA_FILE
from irdump.ir.model import ObjectGraph
from irdump.protos import wire
from irdump.protos.messages import model_class
from irdump.summary.audit.findings import Finding

_NODES_FIELD, _METADATA_FIELD = 1, 5


def lambdas_beside(folder: str) -> Iterator[Finding]:
    """Raises InputError and FileAccessError."""
    if not os.path.isfile(path := os.path.join(folder, KERAS_METADATA_FILE)):
        return
    data = read_bytes(path)
    try:
        configs = [
            data[field.start : field.end]
            for node in wire.fields(data)
            if (node.number, node.wire_type) == (_NODES_FIELD, wire.LENGTH_DELIMITED)
            for field in wire.fields(data, node.start, node.end)
            if (field.number, field.wire_type) == (_METADATA_FIELD, wire.LENGTH_DELIMITED)
        ]
    except wire.WireError:
        yield Finding("unaudited", f"{KERAS_METADATA_FILE} cannot be read")
    else:
        yield from _lambdas(configs)


def lambdas_within(graph: ObjectGraph) -> Iterator[Finding]:
    """Early releases keep the metadata in the objects."""
    return _lambdas(model_class("SavedObject").FromString(saved.stored).user_object.metadata for saved in graph.objects)


def _lambdas(configs: Iterable[str | bytes]) -> Iterator[Finding]:
    names: dict[str, None] = {}

    def note(fields: dict[str, Any]) -> dict[str, Any]:
        kind, config = fields.get("class_name"), fields.get("config")
        if isinstance(kind, str) and kind.rpartition(">")[2] == "Lambda":
            name = config.get("name") if isinstance(config, dict) else None
            names[name if isinstance(name, str) else ""] = None
        return fields

    for config in filter(None, configs):
        try:
            json.loads(config, object_hook=note)
        except (ValueError, RecursionError):
            yield Finding("unaudited", "the Keras metadata of an object cannot be read")
    for name in names:
        yield Finding("python", f"the Lambda layer {quote(name)} runs Python code if Keras loads the model")
