"""Fixes for what an earlier release lacks."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from irdump.errors import quote
from irdump.ir import Diagnostic, Operation, Tensor
from irdump.ir.diagnostics import Fix
from irdump.tfg.editor import Editor, remove_attribute
from irdump.tfg.later_attributes import can_do_without
from irdump.tfg.registry import builtin_signature
from irdump.verifier.subject import Subject


def _constant_input(op: Operation, position: int) -> list[object]:
    source = op.inputs[position].op if position < len(op.inputs) else op
    value = source.attributes.get("value") if source.op_type == "Const" else None
    return list(value.values()) if isinstance(value, Tensor) and value.count < 3 and not value.is_elided else []


def _has_one_type(op: Operation) -> bool:
    return op.attributes.get("Ta") is op.attributes.get("Tb") is op.attributes.get("Tout")


def _needs_no_alignment(position: int, op: Operation) -> bool:
    """One diagonal fills its row, so it is aligned either way."""
    return op.attributes.get("align") == "LEFT_LEFT" or len(set(_constant_input(op, position))) == 1


class OlderForm(NamedTuple):
    """An op that computes exactly what a later one does. It keeps those of the attributes that it has too."""

    op_type: str
    holds: Callable[[Operation], bool] = lambda _: True
    """Whether it does so for this node."""
    inputs: int | None = None
    """How many of the inputs it takes, if not all."""
    renamed: Mapping[str, str] = {}
    """The later op's name for each attribute, where that differs."""


OLDER_FORMS = {
    "DisableCopyOnRead": OlderForm("NoOp", inputs=0),
    "BatchMatMulV3": OlderForm("BatchMatMulV2", _has_one_type, renamed={"T": "Tout"}),
    "StatelessCase": OlderForm("Case"),
    "CheckNumericsV2": OlderForm("CheckNumerics"),
    "QuantizeAndDequantizeV4": OlderForm("QuantizeAndDequantizeV2"),
    "MatrixDiagV3": OlderForm("MatrixDiagV2", functools.partial(_needs_no_alignment, 1)),
    "MatrixDiagPartV3": OlderForm("MatrixDiagPartV2", functools.partial(_needs_no_alignment, 1)),
    "MatrixSetDiagV3": OlderForm("MatrixSetDiagV2", functools.partial(_needs_no_alignment, 2)),
    "ImageProjectiveTransformV3": OlderForm(
        "ImageProjectiveTransformV2", lambda op: _constant_input(op, 3) == [0], inputs=3
    ),
}


def later_ops(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    """One fault stands for all the nodes of its op, so the fix has to serve each."""
    for fault in faults:
        op_type = fault.operation.op_type if fault.operation and subject.module.op_sources.is_named else ""
        form = OLDER_FORMS.get(op_type)
        nodes = [op for body in subject.bodies for op in body.of_types({op_type})] if form else []
        if form and subject.registry.is_in_runtime(form.op_type) and all(map(form.holds, nodes)):
            yield Fix(f"replace each {op_type} with a {form.op_type}", functools.partial(_replace, nodes, form))
        else:
            yield None


def _replace(nodes: list[Operation], form: OlderForm, editor: Editor) -> None:
    """An attribute that the release lacks on the older op stays, to be judged by itself."""
    older = builtin_signature(form.op_type)
    assert older, "each older form is an op of TensorFlow"
    for op in nodes:
        names = {key: form.renamed.get(key, key) for key in older.attributes}
        attributes = {key: op.attributes[name] for key, name in names.items() if name in op.attributes}
        editor.rewrite(op, form.op_type, op.inputs[: form.inputs], attributes, waits=True)


def later_attributes(subject: Subject, faults: Sequence[Diagnostic]) -> Iterator[Fix | None]:
    """Where the runtime ignores the attribute, removing it would mend nothing."""
    is_refused = subject.release.refuses_unknown_attributes

    def remove(op: Operation, key: str, _: Editor) -> None:
        remove_attribute(op, key)

    for fault in faults:
        op, key = fault.operation, fault.attribute
        if op and key and (fault.is_error or is_refused):
            risk = "" if can_do_without(op.op_type, key, op.attributes) else "the node may compute something else"
            yield Fix(f"remove the attribute {quote(key)}", functools.partial(remove, op, key), risk)
        else:
            yield None
