"""Fixes for the ops that still take a variable which freezing has made a constant.

After the fix, every read gives the frozen value. An update stores nothing, but still gives what it would have stored.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal, TypeAlias

from irdump.analysis.calls import CallGraph
from irdump.analysis.resources.handles import Handles
from irdump.analysis.uses import Uses
from irdump.codes import Code
from irdump.errors import quote
from irdump.ir import Attributes, Diagnostic, DType, Operation, Region, Tensor, Value
from irdump.ir.diagnostics import Fix
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import BOOL, INT32, RESOURCE, Dims
from irdump.tfg import dialect
from irdump.tfg.editor import Editor
from irdump.tfg.plain_values import as_tensor
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import SignatureError, slots
from irdump.verifier.attributes import as_exported
from irdump.verifier.fixes.retyping import retype
from irdump.verifier.functions import check_functions
from irdump.verifier.subject import Subject

_Rewrite: TypeAlias = Callable[[Editor, Operation, DType], None]

CODES: tuple[Code, ...] = "ref-input", "input-type", "control-flow"
"""What such a use is reported as: directly, behind a Switch or an Enter, and on an If, a Case or a While."""

_FORWARDERS = dialect.FORWARDING_OPS | dialect.SWITCH_OPS
_is_ref_update = re.compile(r"(Sparse)?Apply[A-Z]|Scatter|StridedSliceAssign|CountUpTo").match
_is_resource_update = re.compile(
    r"Assign\w*VariableOp|Resource((Sparse)?Apply[A-Z]|Scatter|StridedSliceAssign)|DisableCopyOnRead|DestroyResourceOp"
).match


def _forward(editor: Editor, op: Operation, dtype: DType) -> None:
    editor.rewrite(op, op.op_type.removeprefix("Ref"), op.inputs, {**_declared(op), "T": dtype})


def _read(editor: Editor, op: Operation, dtype: DType) -> None:
    editor.rewrite(op, "Identity", op.inputs[:1], {"T": dtype}, waits=True)


def _assign(editor: Editor, op: Operation, dtype: DType) -> None:
    editor.rewrite(op, "Identity", op.inputs[1:], {"T": dtype}, waits=True)


def _combine(op_type: str, editor: Editor, op: Operation, dtype: DType) -> None:
    editor.rewrite(op, op_type, op.inputs, {"T": dtype})


def _skip(editor: Editor, op: Operation, _: DType) -> None:
    editor.rewrite(op, "NoOp", (), {}, waits=True)


def _is_initialized(editor: Editor, op: Operation, _: DType) -> None:
    editor.rewrite(op, "Const", (), {"dtype": BOOL, "value": as_tensor(True)}, waits=True)


def _shape(editor: Editor, op: Operation, dtype: DType) -> None:
    editor.rewrite(op, "Shape", op.inputs, {"T": dtype, "out_type": op.result_types[0].dtype})


def _gather(editor: Editor, op: Operation, dtype: DType) -> None:
    batch_dims = op.attributes.get("batch_dims", 0)
    types = {"Tparams": dtype, "Tindices": op.attributes["Tindices"], "Taxis": INT32}
    axis = editor.constant(op, batch_dims, INT32)
    editor.rewrite(op, "GatherV2", [*op.inputs, axis], {**types, "batch_dims": batch_dims})


def _gather_nd(editor: Editor, op: Operation, dtype: DType) -> None:
    editor.rewrite(op, "GatherNd", op.inputs, {"Tparams": dtype, "Tindices": op.attributes["Tindices"]})


_REWRITES: dict[str, _Rewrite] = {
    **dict.fromkeys(_FORWARDERS, _forward),
    "ReadVariableOp": _read,
    "Assign": _assign,
    "AssignAdd": functools.partial(_combine, "AddV2"),
    "AssignSub": functools.partial(_combine, "Sub"),
    "IsVariableInitialized": _is_initialized,
    "VarIsInitializedOp": _is_initialized,
    "VariableShape": _shape,
    "ResourceGather": _gather,
    "ResourceGatherNd": _gather_nd,
}


def _declared(op: Operation) -> Attributes:
    return {key: value for key, value in op.attributes.items() if key[:1] != "_"}


def _rewrite_of(op_type: str) -> _Rewrite | None:
    if _is_ref_update(op_type):
        return _read
    return _skip if _is_resource_update(op_type) else _REWRITES.get(op_type)


def uses_of_constants(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    """One fix mends all the uses of a constant, since each depends on the one before it."""
    planner = _Planner(subject)
    return map(planner.fix_for, faults)


class _Planner:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._uses = functools.cache(Uses)
        self._variable_inputs = functools.cache(functools.partial(_variable_inputs, subject.registry))
        self._fix = functools.cache(self._plan)
        self._constants: dict[Operation, Operation | None] = {}
        self._rewritten: set[Operation] = set()
        """An optimiser's op takes several variables, and so is in several fixes."""

    def fix_for(self, fault: Diagnostic) -> Fix | None:
        op, body = fault.operation, fault.function or self._subject.module.graph
        if not (op and body):
            return None
        positions = sorted(self._variable_inputs(op)) if fault.operand is None else [fault.operand]
        constants = [self._constant_behind(op.inputs[n].op) for n in positions if n in self._variable_inputs(op)]
        if not (constant := next(filter(None, constants), None)):
            return None
        if constant.op_type == ARGUMENT and "ref" in self._variable_inputs(op).values():
            return None  # Freezing does not cause this: the caller may pass a live variable.
        return self._fix(constant, body) or self._fix_through_calls(constant)

    def _constant_behind(self, op: Operation) -> Operation | None:
        path = []
        while op not in self._constants:
            self._constants[op] = op if _is_frozen(op) else None
            path.append(op)
            if op.op_type in _FORWARDERS and op.inputs:
                op = op.inputs[0].op
        self._constants.update(dict.fromkeys(path, self._constants[op]))
        return self._constants[op]

    def _plan(self, constant: Operation, body: Region) -> Fix | None:
        """None if some use cannot be mended, or may get a live variable too."""
        dtype, uses = Value(constant).dtype, self._uses(body)
        takers: dict[Operation, None] = {}
        carriers = [constant]
        seen = {constant}
        for carrier in carriers:
            results = carrier.results if carrier.op_type in dialect.SWITCH_OPS else carrier.results[:1]
            for user, position in (use for value in results for use in uses.of_value(value)):
                forwards = user.op_type in _FORWARDERS and (not position or user.op_type in dialect.MERGE_OPS)
                takes_variable = position in self._variable_inputs(user)
                if takes_variable and not self._can_rewrite(user, dtype):
                    return None
                if takes_variable:
                    takers[user] = None
                if user not in seen and (forwards or (takes_variable and _gives_the_variable(user))):
                    seen.add(user)
                    carriers.append(user)
        for op in takers:
            variables = [op.inputs[position].op for position in self._variable_inputs(op)]
            if not all(source in seen or self._constant_behind(source) for source in variables):
                return None
        return Fix(_action(constant), functools.partial(self._apply, takers, dtype), _risk(takers, uses))

    def _fix_through_calls(self, constant: Operation) -> Fix | None:
        constants, edit = self._plan_through_calls
        return Fix(_action(constant), edit) if edit and constant in constants else None

    @functools.cached_property
    def _plan_through_calls(self) -> tuple[set[Operation], Callable[[Editor], None] | None]:
        """The constants that go into functions as handles. One edit serves all, since one call may take many."""
        if not self._can_follow_calls():
            return set(), None
        handles = Handles(self._subject.module, self._is_stand_in)
        groups = [
            (group, {self._constant_behind(value.op) for value in filter(handles.is_source, group.values)})
            for group in handles.groups()
        ]
        passed = (sources for group, sources in groups if any(value.op.op_type == ARGUMENT for value in group.values))
        constants = {source for sources in passed for source in sources if source}
        typed = []
        for group, sources in groups:
            if constants.isdisjoint(sources):
                continue
            (dtype, shape), *others = set(map(_dtype_and_shape, sources))
            is_mendable = all(use.role != "other" and self._can_rewrite(use.user, dtype) for use in group.uses)
            if not is_mendable or dtype is RESOURCE or any(other is not dtype for other, _ in others):
                return set(), None
            typed.append((group, dtype, None if others else shape))

        def edit(editor: Editor) -> None:
            retype(handles, typed)
            for group, dtype, _ in typed:
                self._apply([use.user for use in group.uses], dtype, editor)

        return constants, edit

    def _can_follow_calls(self) -> bool:
        """Whether the module is sound but for its dtypes."""
        subject, calls = self._subject, CallGraph(self._subject.module)
        for op, faults in subject.blamed.items():
            if any(fault.code not in CODES for fault in faults):
                return False
            counts = {len(call.callee.results) for call in calls.calls(op) if call.gives != "nothing"}
            if counts and not (self._variable_inputs(op) and counts == {len(op.result_types)}):
                return False
        has_regions = any(op.regions for body in subject.bodies for op in body.operations)
        return not has_regions and not any(fault.is_error for fault in check_functions(subject))

    def _is_stand_in(self, op: Operation, position: int) -> bool:
        return self._variable_inputs(op).get(position) == "handle"

    def _can_rewrite(self, op: Operation, dtype: DType) -> bool:
        other_faults = {fault.code for fault in self._subject.blamed.get(op, ())}.difference(CODES)
        if other_faults or not (self._subject.registry.find(op.op_type) and _rewrite_of(op.op_type)):
            return False
        if isinstance(batch_dims := op.attributes.get("batch_dims"), int) and batch_dims < 0:
            return False  # It is then no axis of the variable.
        stated = op.attributes.get("dtype", op.attributes.get("T", dtype))
        return not op.result_types or stated in (dtype, RESOURCE)

    def _apply(self, takers: Collection[Operation], dtype: DType, editor: Editor) -> None:
        for op in takers:
            if op not in self._rewritten and (rewrite := _rewrite_of(op.op_type)):
                self._rewritten.add(op)
                rewrite(editor, op, dtype)


def _is_frozen(op: Operation) -> bool:
    """TensorFlow 2's freezing gives a function's argument the variable's dtype, and leaves some uses of it."""
    if op.op_type == ARGUMENT:
        return not (Value(op).dtype is RESOURCE or Value(op).dtype.is_ref or dialect.IS_REF in op.attributes)
    return op.op_type == "Const"


def _action(constant: Operation) -> str:
    return f"make the uses of {quote(constant.name)} read its frozen value, and store nothing"


def _dtype_and_shape(constant: Operation | None) -> tuple[DType, Dims | None]:
    """None stands for a live variable, or any other handle."""
    if constant is None:
        return RESOURCE, None
    tensor = constant.attributes.get("value")
    return Value(constant).dtype, tensor.shape if isinstance(tensor, Tensor) else None


def _variable_inputs(registry: Registry, op: Operation) -> dict[int, Literal["ref", "handle"]]:
    """What the node takes at each position where that is a variable."""
    if not (signature := registry.find(op.op_type)):
        return {position: "handle" for position, value in enumerate(op.inputs) if value.dtype is RESOURCE}
    try:
        attributes = as_exported(signature, op.attributes)
        inputs = list(zip(slots(signature.inputs, attributes), signature.input_dtypes(attributes), strict=True))
    except SignatureError:
        return {}
    if len(inputs) != len(op.inputs):
        return {}
    return {
        position: "ref" if arg.is_ref else "handle"
        for position, (arg, dtype) in enumerate(inputs)
        if arg.is_ref or dtype is RESOURCE
    }


def _risk(takers: Collection[Operation], uses: Uses) -> str:
    for op in takers:
        users = [use.user for use in uses.of_value(Value(op))] if _is_ref_update(op.op_type) else []
        if any(user not in takers and user.op_type not in _FORWARDERS for user in users):
            return f"{op.label} gives the frozen value, and not the updated one"
    return ""


def _gives_the_variable(op: Operation) -> bool:
    """Whether the result of an op that takes a variable is a ref to it."""
    return op.op_type in ("Assign", "AssignAdd", "AssignSub") or bool(_is_ref_update(op.op_type))
