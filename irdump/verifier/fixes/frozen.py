"""Fixes for the ops that still take a variable which freezing has made a constant.

The variable is then at rest: every read gives its frozen value. An update changes nothing, but still gives what it
would have stored.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

from irdump.analysis.uses import Uses
from irdump.errors import quote
from irdump.ir import Attributes, Diagnostic, DType, Operation, Value
from irdump.ir.diagnostics import Fix
from irdump.ir.types import BOOL, INT32, RESOURCE
from irdump.tfg import dialect
from irdump.tfg.editor import Editor
from irdump.tfg.plain_values import as_tensor
from irdump.tfg.signatures import SignatureError, slots
from irdump.verifier.attributes import as_exported
from irdump.verifier.subject import Subject

_Rewrite: TypeAlias = Callable[[Editor, Operation, DType], None]

_FORWARDERS = frozenset({"Identity", "RefIdentity"}).union(
    dialect.SWITCH_OPS, dialect.MERGE_OPS, dialect.ENTER_OPS, dialect.EXIT_OPS, dialect.NEXT_ITERATION_OPS
)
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
    planners: dict[object, _Planner] = {}
    for fault in faults:
        body = fault.function or subject.module.graph
        if body and fault.operation and fault.operand is not None:
            planner = planners.get(body) or planners.setdefault(body, _Planner(subject, Uses(body)))
            yield planner.fix_for(fault.operation.inputs[fault.operand])
        else:
            yield None


class _Planner:
    def __init__(self, subject: Subject, uses: Uses) -> None:
        self._subject = subject
        self._uses = uses
        self._constants: dict[Operation, Operation | None] = {}
        self._fixes: dict[Operation, Fix | None] = {}
        self._rewritten: set[Operation] = set()
        """An optimiser's op takes several variables, and so is in several fixes."""

    def fix_for(self, value: Value) -> Fix | None:
        constant = self._constant_behind(value.op)
        if constant and constant not in self._fixes:
            self._fixes[constant] = self._plan(constant)
        return self._fixes[constant] if constant else None

    def _constant_behind(self, op: Operation) -> Operation | None:
        path = []
        while op not in self._constants:
            self._constants[op] = op if op.op_type == "Const" else None
            path.append(op)
            if op.op_type in _FORWARDERS and op.inputs:
                op = op.inputs[0].op
        self._constants.update(dict.fromkeys(path, self._constants[op]))
        return self._constants[op]

    def _plan(self, constant: Operation) -> Fix | None:
        """None if some use cannot be mended, or may get a live variable too."""
        dtype = Value(constant).dtype
        takers: dict[Operation, None] = {}
        carriers = [constant]
        seen = {constant}
        for carrier in carriers:
            results = carrier.results if carrier.op_type in dialect.SWITCH_OPS else carrier.results[:1]
            for user, position in (use for value in results for use in self._uses.of_value(value)):
                forwards = user.op_type in _FORWARDERS and (not position or user.op_type in dialect.MERGE_OPS)
                takes_variable = self._takes_variable(user, position)
                if takes_variable and not self._can_rewrite(user, dtype):
                    return None
                if takes_variable:
                    takers[user] = None
                if user not in seen and (forwards or (takes_variable and _gives_the_variable(user))):
                    seen.add(user)
                    carriers.append(user)
        for op in takers:
            variables = [value.op for n, value in enumerate(op.inputs) if self._takes_variable(op, n)]
            if not all(source in seen or self._constant_behind(source) for source in variables):
                return None
        action = f"make the uses of {quote(constant.name)} read its frozen value, and store nothing"
        return Fix(action, functools.partial(self._apply, takers, dtype), self._risk(takers))

    def _takes_variable(self, op: Operation, position: int) -> bool:
        if not (signature := self._subject.registry.find(op.op_type)):
            return op.inputs[position].dtype is RESOURCE
        try:
            attributes = as_exported(signature, op.attributes)
            is_ref = slots(signature.inputs, attributes)[position].is_ref
            return is_ref or signature.input_dtypes(attributes)[position] is RESOURCE
        except (SignatureError, IndexError):
            return False

    def _can_rewrite(self, op: Operation, dtype: DType) -> bool:
        other_faults = {fault.code for fault in self._subject.blamed.get(op, ())} - {"ref-input", "input-type"}
        if other_faults or not (self._subject.registry.find(op.op_type) and _rewrite_of(op.op_type)):
            return False
        stated = op.attributes.get("dtype", op.attributes.get("T", dtype))
        return not op.result_types or stated in (dtype, RESOURCE)

    def _risk(self, takers: Collection[Operation]) -> str:
        for op in takers:
            users = [use.user for use in self._uses.of_value(Value(op))] if _is_ref_update(op.op_type) else []
            if any(user not in takers and user.op_type not in _FORWARDERS for user in users):
                return f"{op.label} gives the frozen value, and not the updated one"
        return ""

    def _apply(self, takers: Collection[Operation], dtype: DType, editor: Editor) -> None:
        for op in takers:
            if op not in self._rewritten and (rewrite := _rewrite_of(op.op_type)):
                self._rewritten.add(op)
                rewrite(editor, op, dtype)


def _gives_the_variable(op: Operation) -> bool:
    """Whether the result of an op that takes a variable is a ref to it."""
    return op.op_type in ("Assign", "AssignAdd", "AssignSub") or bool(_is_ref_update(op.op_type))
