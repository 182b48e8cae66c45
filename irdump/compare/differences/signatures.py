"""Says how the signatures of two models differ."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from irdump.compare.differences.changes import Detail, mapping_details
from irdump.compare.differences.fields import fields_of
from irdump.ir import Module
from irdump.protos.messages import message_class

if TYPE_CHECKING:
    from irdump.ir.model import ModelSignature


def _described(name: str, signature: ModelSignature) -> Iterator[tuple[str, str]]:
    for role, ends in ("input", signature.inputs), ("output", signature.outputs):
        yield from ((f"{name} {role} {key}", f"{end.tensor} {end.type}") for key, end in ends.items())
    proto = message_class("SignatureDef").FromString(signature.stored)
    for ends in proto.inputs, proto.outputs:
        for key, info in list(ends.items()):
            # The endpoints have the rest.
            if info.HasField("composite_tensor"):
                info.composite_tensor.ClearField("components")
            elif info.HasField("coo_sparse"):
                info.ClearField("coo_sparse")
            else:
                del ends[key]
    yield from ((f"{name} {path}", text) for path, text in fields_of(proto).items())


def signature_details(old: Module, new: Module) -> Iterator[Detail]:
    """Nothing unless both have a place for signatures, as a SavedModel and a MetaGraphDef do."""
    if old.model and new.model:
        before, after = (
            dict(item for name, one in model.signatures.items() for item in _described(name, one))
            for model in (old.model, new.model)
        )
        yield from mapping_details("signature", before, after)
