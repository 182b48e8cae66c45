"""The nodes that stay on a CPU because they take a variant that cannot be copied to a GPU."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.ir import DType, Operation
from irdump.ir.types import RESOURCE, STRING, VARIANT
from irdump.passes.rewrites.place.layout import Layout
from irdump.passes.rewrites.place.traits import Traits
from irdump.tfg import dialect

_LIST_VERBS = """Reserve FromTensor Split Scatter ScatterV2 ScatterIntoExistingList PushBack PushBackBatch PopBack Stack
    Concat ConcatV2 GetItem SetItem Gather ConcatLists"""
_LIST_OPS = {"EmptyTensorList", *(f"TensorList{verb}" for verb in _LIST_VERBS.split())}
_FORWARDING_OPS = {"Identity", "RefIdentity"}.union(
    dialect.RETURN_OPS, dialect.V1_CONTROL_FLOW - {"LoopCond", "ControlTrigger"}
)


def host_only(layout: Layout, traits: Traits) -> Iterator[tuple[Operation, str]]:
    """Each such node, with what it holds. The nearest list op upstream tells a list's elements."""
    elements: dict[Operation, DType] = {}
    datasets: set[Operation] = set()
    for op in layout.nodes:
        sources = [value.op for value in layout.inputs[op] if value.dtype is VARIANT]
        element = op.attributes.get("element_dtype") if op.op_type in _LIST_OPS else None
        if isinstance(element, DType) and element is not VARIANT:
            elements[op] = element
        elif found := [elements[source] for source in sources if source in elements]:
            elements[op] = found[-1]
        if traits.is_dataset(op.op_type) or not datasets.isdisjoint(sources):
            datasets.add(op)
        if sources and elements.get(op) in (STRING, RESOURCE):
            yield op, f"a list of {elements[op].name}s"
        elif sources and op in datasets and op.op_type in _FORWARDING_OPS:
            yield op, "a dataset"
