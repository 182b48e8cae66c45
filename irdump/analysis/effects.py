"""What running an operation does beside computing its results, and which values are refs to a variable."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.ir import Module, Operation, Region, Value
from irdump.ir.operations import ARGUMENT, GET_RESULT
from irdump.tfg import dialect
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import ArgDef, OpSignature, SignatureError, ports

IN_PLACE_OPS = frozenset({"InplaceAdd", "InplaceSub", "InplaceUpdate", "_ParallelConcatUpdate"})
"""These overwrite their first input."""

MERE_READS = frozenset({"VarHandleOp", "ReadVariableOp", "VarIsInitializedOp", "VariableShape", "ResourceGather"})
"""These are stateful, but change nothing."""
# Ops that touch state or draw random numbers, although their signatures do not say so.
_UNDECLARED_EFFECTS = IN_PLACE_OPS | {
    *("Abort", "BatchFunction", "Unbatch", "UnbatchGrad", "FractionalAvgPool", "FractionalMaxPool"),
    *("SamplingDataset", "ShuffleAndRepeatDataset", "ShuffleDataset"),
    *("MatchingFiles", "ReadFile", "InfeedEnqueuePrelinearizedBuffer"),
    *("DebugIdentity", "DebugNanCount", "DebugNumericSummary"),
    *(f"TensorArray{verb}V2" for verb in ("Close", "Concat", "Gather", "Read", "Scatter", "Size", "Split", "Write")),
}
_DISTINCT_OPS = {"TPUReplicatedInput", "TPUReplicatedOutput", "TPUCompilationResult"}.union(
    dialect.V1_CONTROL_FLOW, dialect.INPUT_OPS
)


def has_v1_control_flow(region: Region) -> bool:
    """Whether a value here can be dead, or be in the frame of a loop."""
    op_types = {op.op_type for op in region.operations}
    return not op_types.isdisjoint(dialect.V1_CONTROL_FLOW | dialect.RECEIVE_OPS)


class Effects:
    """Answers for one module. An op with no known signature may do anything."""

    def __init__(self, module: Module) -> None:
        self.registry = Registry.of(module)
        self._module = module
        self._acts = functools.cache(self._type_acts)
        self._may_give_ref = functools.cache(self._type_may_give_ref)
        self._may_call = functools.cache(self._type_may_call)

    def signature(self, op: Operation) -> OpSignature | None:
        """Of its op, or of the function that it calls by name. None for an unknown op."""
        return self.registry.find(op.op_type)

    def is_pure(self, op: Operation) -> bool:
        """Whether its results depend on its inputs alone, and running it changes nothing."""
        for value in op.inputs:
            if self.is_ref(value):
                return False
        return not self.has_state(op)

    def is_mergeable(self, op: Operation) -> bool:
        """Whether an equal operation could stand for it: it is pure, no input of the graph, and steers nothing."""
        is_elided = getattr(op.attributes.get("value"), "is_elided", False)  # Such constants only look alike.
        return bool(op.result_types) and op.op_type not in _DISTINCT_OPS and not is_elided and self.is_pure(op)

    def has_state(self, op: Operation) -> bool:
        """Whether it matters how often this runs, because of its op or of a function that it calls."""
        if self._acts(op.op_type):
            return True
        if not self._may_call(op.op_type):
            return False
        called = [op.op_type] if self.registry.is_function(op.op_type) else []
        return not self._pure_functions.issuperset(called + functions_named_in(op.attributes))

    def is_ref(self, value: Value) -> bool:
        """Whether the value may be a variable itself, which each user reads at its own time."""
        op = value.op
        if not self._may_give_ref(op.op_type):
            return False
        if op.op_type == ARGUMENT:
            return dialect.IS_REF in op.attributes or value.dtype.is_ref
        signature = self.signature(op)
        return signature is None or _is_ref_at(signature.outputs, op, value.port)

    def needs_ref(self, op: Operation, position: int) -> bool:
        """Whether this input of the operation may have to be a ref."""
        signature = self.signature(op)
        return signature is None or _is_ref_at(signature.inputs, op, position)

    def add_dependents(self, found: set[Operation], order: Iterable[Operation]) -> set[Operation]:
        """Add to `found`, of operations in topological order, those that touch state or wait for one that does."""
        for op in order:
            # Making a variable's handle neither reads nor writes it.
            if not found.isdisjoint(op.sources()) or (op.op_type != "VarHandleOp" and not self.is_pure(op)):
                found.add(op)
        return found

    def _type_acts(self, op_type: str) -> bool:
        if op_type in (ARGUMENT, GET_RESULT):
            return False
        signature = self.registry.find(op_type)
        if signature is None or signature.is_stateful or op_type in _UNDECLARED_EFFECTS:
            return True
        return any(arg.is_ref for arg in (*signature.inputs, *signature.outputs))

    def _type_may_give_ref(self, op_type: str) -> bool:
        signature = self.registry.find(op_type)
        return signature is None or any(arg.is_ref for arg in signature.outputs)

    def _type_may_call(self, op_type: str) -> bool:
        signature = self.registry.find(op_type)
        declared = signature.attributes.values() if signature else ()
        return self.registry.is_function(op_type) or any("func" in attribute.type for attribute in declared)

    @functools.cached_property
    def _pure_functions(self) -> set[str]:
        """By what they hold, since a function's own `is_stateful` is often left out."""
        calls = CallGraph(self._module)
        callers: dict[str, list[str]] = defaultdict(list)
        impure = []
        for function in self._module.functions:
            for callee in calls.callees(function):
                callers[callee.name].append(function.name)
            if dialect.IS_STATEFUL in function.attributes or any(self._acts(op.op_type) for op in function):
                impure.append(function.name)
        for name in impure:
            impure += callers.pop(name, ())
        return calls.functions.keys() - set(impure)


def _is_ref_at(arguments: tuple[ArgDef, ...], op: Operation, position: int) -> bool:
    if not any(argument.is_ref for argument in arguments):
        return False
    try:
        return any(argument.is_ref and position in positions for argument, positions in ports(arguments, op.attributes))
    except SignatureError:
        return True
