"""Serialises a module with its own model, as a MetaGraphDef or a SavedModel."""

from __future__ import annotations

import os

from irdump.errors import UsageError, printable
from irdump.files import saved_model
from irdump.files.archives import unpacked
from irdump.files.recognition import recognise
from irdump.graphdef.exporter import export_bytes
from irdump.ir import Attributes, Module
from irdump.ir.attributes import attribute_key
from irdump.model.writing import write_model
from irdump.protos.messages import raw_class
from irdump.tfg.op_lists import OpList, shipped_ops
from irdump.tfg.outlining import without_regions
from irdump.tfg.registry import Registry
from irdump.tfg.releases import release_named


def meta_graph_bytes(module: Module) -> bytes:
    """Of a well-formed module that has a model."""
    module = without_added_defaults(without_regions(module))
    assert module.model, "the caller has checked"
    return write_model(module.model, export_bytes(module), op_list=_op_list(module))


def saved_model_bytes(module: Module) -> bytes:
    """Of such a module too. Any other meta graphs are read from the module's file again."""
    assert module.model, "the caller has checked"
    file, message = module.origin.file, raw_class("SavedModel")
    if not module.origin.has_other_meta_graphs:
        proto = message(saved_model_schema_version=1, meta_graphs=[{}])
    elif os.path.isfile(path := unpacked(file)):
        proto = message.FromString(recognise(path).data)
    else:
        raise UsageError(f"{printable(file)} has other meta graphs, and cannot be read again for them; name a file")
    tags = module.model.tags if module.origin.has_other_meta_graphs else None
    saved_model.pick_meta_graph(proto.meta_graphs[:], tags, file).ParseFromString(meta_graph_bytes(module))
    data: bytes = proto.SerializeToString()
    return data


def without_added_defaults(module: Module) -> Module:
    """A copy without the defaults that import gave. The release that wrote the model may not know those attributes."""
    added, registry = module.origin.defaulted_attributes, Registry.of(module)
    defaults = {
        op_type: {key: attribute_key(value) for key, value in signature.defaults().items() if key in keys}
        for op_type, keys in added.items()
        if (signature := registry.find(op_type))
    }
    copy = module.copy()
    stripped: dict[tuple[str, int], Attributes] = {}  # By identity: `module` keeps the mappings alive.
    for op in (op for body in copy.bodies() for op in body.walk() if op.op_type in defaults):
        kind, own = (op.op_type, id(op.attributes)), defaults[op.op_type]
        if kind not in stripped:
            items = op.attributes.items()
            stripped[kind] = {key: value for key, value in items if key not in own or attribute_key(value) != own[key]}
        op.attributes = stripped[kind]
    return copy


def _op_list(module: Module) -> bytes:
    """The signatures of the ops in use. A loader drops an attribute that it does not know if this gives it as default.

    So the model's own signature of an op stays, unless a node has gained an attribute that it does not declare.
    """
    sources, registry = module.op_sources, Registry.of(module)
    used: dict[str, set[str]] = {}
    for op in {(op.op_type, id(op.attributes)): op for body in module.bodies() for op in body}.values():
        used.setdefault(op.op_type, set()).update(op.attributes)
    own = OpList(sources.model)
    release = [release_named(sources.release).ops] if sources.release else []
    lists = [OpList(sources.given), *release, shipped_ops("ops"), shipped_ops("python_ops"), own]
    listed = raw_class("OpList")()
    for op_type, keys in sorted(used.items()):
        known, recorded = registry.find(op_type), own.find(op_type)
        if known and not registry.is_function(op_type):
            is_enough = recorded and keys.intersection(known.attributes).issubset(recorded.attributes)
            source = own if is_enough else next(ops for ops in lists if op_type in ops.names)
            listed.op.append(source.proto(op_type))
    data: bytes = listed.SerializeToString()
    return data
