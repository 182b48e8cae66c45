"""The nodes that stay on a CPU because they take a variant that cannot be copied to a GPU."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from irdump.ir import DType, FullType, Operation
from irdump.ir.types import RESOURCE, STRING, VARIANT
from irdump.passes.rewrites.place.layout import Layout
from irdump.passes.rewrites.place.traits import IDENTITY_OPS, Traits
from irdump.tfg import dialect
from irdump.tfg.full_types import TYPE_NAMES

_LIST_VERBS = """Reserve FromTensor Split Scatter ScatterV2 ScatterIntoExistingList PushBack PushBackBatch PopBack Stack
    Concat ConcatV2 GetItem SetItem Gather ConcatLists"""
_LIST_OPS = {"EmptyTensorList", *(f"TensorList{verb}" for verb in _LIST_VERBS.split())}
_FORWARDING_OPS = IDENTITY_OPS | dialect.RETURN_OPS | dialect.V1_CONTROL_FLOW | dialect.PARTITIONED_CALLS


def host_only(layout: Layout, traits: Traits) -> Iterator[tuple[Operation, str]]:
    """Each such node, with what it takes. The nearest list op upstream tells a list's elements."""
    elements: dict[Operation, DType] = {}
    gives_host_value = functools.cache(lambda op: any(map(_is_on_host, traits.full_types(op))))
    for op in layout.nodes:
        sources = [value.op for value in layout.inputs[op] if value.dtype is VARIANT]
        element = op.attributes.get("element_dtype") if op.op_type in _LIST_OPS else None
        if isinstance(element, DType) and element is not VARIANT:
            elements[op] = element
        elif found := [elements[source] for source in sources if source in elements]:
            elements[op] = found[-1]
        if not sources:
            continue
        if elements.get(op) in (STRING, RESOURCE):
            yield op, f"a list of {elements[op].name}s"
        elif op.op_type in _FORWARDING_OPS or traits.calls.direct_callee(op):
            before = [*(value.op for value in layout.inputs[op]), *op.controls]
            if any(map(gives_host_value, before)):
                yield op, "a value that lives on the host"


def _is_on_host(full_type: FullType) -> bool:
    while TYPE_NAMES.get(full_type.type_id) in ("tensor", "array", "ragged") and full_type.args:
        full_type = full_type.args[0]
    return TYPE_NAMES.get(full_type.type_id) in ("dataset", "mutex_lock", "string")
