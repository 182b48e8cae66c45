"""What the placer must know of an op: its kernels, and which of its edges tie two nodes to one device."""

from __future__ import annotations

import functools
import re
from collections.abc import Hashable, Sequence

from irdump.analysis.calls import CallGraph
from irdump.analysis.effects import Effects
from irdump.ir import Attributes, DType, FullType, Module, Operation, Value
from irdump.ir.attributes import attribute_key
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import RESOURCE, VARIANT
from irdump.passes.rewrites.place.constraints import DeviceType, Kernels, ranked
from irdump.tfg import dialect
from irdump.tfg.full_types import FullTypeError, specialize
from irdump.tfg.kernels import LABEL, find_kernel, kernels_on, placed_as
from irdump.tfg.op_lists import NEWEST
from irdump.tfg.releases import release_named

_CAPTURING_DATASETS = """FilterDataset FlatMapDataset GeneratorDataset GroupByReducerDataset GroupByWindowDataset
    InterleaveDataset MapAndBatchDataset MapDataset ParallelFilterDataset ParallelInterleaveDataset
    ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4 ParallelMapDataset
    ParallelMapDatasetV2 ReduceDataset ScanDataset TakeWhileDataset LegacyParallelInterleaveDatasetV2
    ExperimentalGroupByReducerDataset ExperimentalGroupByWindowDataset ExperimentalMapAndBatchDataset
    ExperimentalParallelInterleaveDataset ExperimentalScanDataset ExperimentalTakeWhileDataset"""
HANDING_ON = dialect.PARTITIONED_CALLS.union(
    _CAPTURING_DATASETS.split(), ["IdentityN", "DeleteMultiDeviceIterator", "RpcServerRegister"]
)
"""These only hand a resource on, so they need not be where it is."""
IDENTITY_OPS = frozenset({"Identity", "RefIdentity"})
_DATASET = re.compile(r"DatasetFromGraph|\w*Dataset(V\d+)?")
_LOWERED = "_lower_using_switch_merge"


def is_lowered(op: Operation) -> bool:
    """Whether it is an If, Case or While that TensorFlow replaces with its functions' nodes before it places them."""
    return op.op_type in dialect.FUNCTIONAL_OPS and op.attributes.get(_LOWERED) is True


def is_resource(value: Value) -> bool:
    return value.dtype is RESOURCE


def _hands_on(op: Operation) -> bool:
    if is_lowered(op):
        # A loop gives back the resources that it takes, but a branch may give any.
        return op.op_type in dialect.WHILE_OPS or not any(map(is_resource, op.results))
    return op.op_type in HANDING_ON


class Traits:
    """Answers for one module, and the types of device that there are."""

    def __init__(self, module: Module, device_types: Sequence[DeviceType]) -> None:
        self.calls = CallGraph(module)
        self.release = release_named(module.op_sources.release or NEWEST)
        self._effects = Effects(module)
        self._device_types = device_types
        self._kernels: dict[Hashable, Kernels] = {}
        self.minded = functools.cache(self._minded)
        self.is_dataset = functools.cache(self._is_dataset)
        self._hands_on = functools.cache(_hands_on)
        self._takes_refs = functools.cache(self._type_takes_refs)

    def kernels(self, op: Operation) -> Kernels:
        op_type, attributes = op.op_type, op.attributes
        if op_type == ARGUMENT:
            op_type, attributes = "_Arg", {"T": op.result_types[0].dtype}
        minded = {name: attributes[name] for name in self.minded(op_type) if name in attributes}
        key = op_type, *map(attribute_key, minded.items())
        if key not in self._kernels:
            self._kernels[key] = self._find_kernels(op_type, minded)
        return self._kernels[key]

    def is_custom(self, op: Operation) -> bool:
        """Whether its kernels are unknown."""
        return op.op_type != ARGUMENT and self._effects.registry.is_custom(op.op_type)

    def is_stateful(self, op: Operation) -> bool:
        signature = self._effects.signature(op)
        return signature is None or signature.is_stateful

    def full_types(self, op: Operation) -> tuple[FullType, ...]:
        """Of its results, as far as they are known."""
        if isinstance(stated := op.attributes.get(dialect.FULL_TYPE), FullType):
            return stated.args
        outputs = signature.outputs if (signature := self._effects.signature(op)) else ()
        try:
            return specialize([output.full_type for output in outputs], op.attributes).args
        except FullTypeError:
            return ()

    def gives_ref(self, op: Operation) -> bool:
        """Whether its first result is a ref."""
        return self._effects.signature(op) is not None and self._effects.is_ref(Value(op))

    def returns_resource(self, op: Operation) -> bool:
        """Whether it is a call whose function says which nodes around it belong together."""
        if op.op_type not in dialect.PARTITIONED_CALLS:
            return False
        callee = self.calls.direct_callee(op)
        if callee is None or callee.is_generic or not any(map(is_resource, op.results)):
            return False
        return (len(op.inputs), len(op.result_types)) == (len(callee.arguments), len(callee.results))

    def tie(self, value: Value, user: Operation, position: int) -> str:
        """What passes along an edge that keeps its two ends on one device, or "" for any other edge."""
        dtype = value.dtype
        if dtype is VARIANT and self.is_dataset(user.op_type) and self.is_dataset(value.op.op_type):
            return "dataset"
        if dtype is RESOURCE:
            return "" if self._hands_on(user) else "resource"
        return "ref" if self._takes_refs(user.op_type) and self._effects.needs_ref(user, position) else ""

    def _minded(self, op_type: str) -> list[str]:
        """The attributes on which the choice of a kernel depends."""
        kernels = kernels_on(self.release, op_type, "cpu") + kernels_on(self.release, op_type, "gpu")
        return [*dict.fromkeys(name for kernel in kernels for name in kernel.constraints), LABEL]

    def _find_kernels(self, op_type: str, attributes: Attributes) -> Kernels:
        registry = self._effects.registry
        if registry.is_function(op_type):
            return tuple((kind, 0) for kind in self._device_types)
        signature = registry.find(op_type)
        attributes = signature.with_defaults(attributes) if signature else attributes
        plain = {name: value.base if isinstance(value, DType) else value for name, value in attributes.items()}
        found = {kind: find_kernel(self.release, placed_as(op_type), plain, kind) for kind in self._device_types}
        return ranked((kind, kernel.priority) for kind, kernel in found.items() if kernel)

    def _is_dataset(self, op_type: str) -> bool:
        signature = self._effects.registry.find(op_type) if _DATASET.fullmatch(op_type) else None
        return signature is not None and [output.dtype for output in signature.outputs] == [VARIANT]

    def _type_takes_refs(self, op_type: str) -> bool:
        signature = self._effects.registry.find(op_type)
        return signature is not None and any(arg.is_ref for arg in signature.inputs)
