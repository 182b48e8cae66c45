"""Tells the shapes that merely follow from another change from those that changed by themselves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from irdump.analysis.calls import CallGraph
from irdump.compare.differences.changes import Change, Detail, ModelChange
from irdump.compare.differences.normal_form import without_numbers
from irdump.ir import Function, Module, Operation
from irdump.ir.dims import shape_text
from irdump.ir.operations import ARGUMENT
from irdump.tfg import dialect

_SHAPES = frozenset({dialect.OUTPUT_SHAPES, dialect.USER_PREFIX + dialect.OUTPUT_SHAPES})
_RECORDS = _SHAPES | {dialect.HANDLE_DATA, dialect.INPUT_SHAPES, "output_shapes"}
"""The attributes in which TensorFlow writes down the shapes that it inferred."""


def _is_record(detail: Detail) -> bool:
    """A function's result has its position before the attribute's name."""
    is_named = detail.kind in ("attribute", "result") and detail.key.rpartition(" ")[2] in _RECORDS
    return is_named and detail.old is not None and detail.new is not None


def _is_only_records(change: Change) -> bool:
    return bool(change.details) and all(map(_is_record, change.details))


def _may_change_shapes(detail: Detail) -> bool:
    if detail.kind == "attribute":
        return not _is_record(detail) and not detail.key.startswith("_")
    return detail.kind in ("op", "input", "position", "function")


def _sizes(text: str | None) -> str:
    """`8x16`, from `#tf_type.shape<8x16>`."""
    return (text or "").partition("<")[2].removesuffix(">") or shape_text(())


def consequences(module: Module, changes: Sequence[Change], variables: Iterable[ModelChange]) -> tuple[int, ...]:
    """The positions of the changes that follow. `module` is the new side."""
    reshaped = {
        (without_numbers(variable.name), detail.old, detail.new)
        for variable in variables
        for detail in variable.details
        if detail.kind == "shape"
    }

    def repeats_a_variable(change: Change) -> bool:
        name = without_numbers(change.node or "")
        return (
            change.op in dialect.VARIABLE_OPS
            and any(
                detail.key == "shape" and (name, _sizes(detail.old), _sizes(detail.new)) in reshaped
                for detail in change.details
            )
            and all(detail.key == "shape" or _is_record(detail) for detail in change.details)
        )

    following = {position for position, change in enumerate(changes) if repeats_a_variable(change)}
    if any(map(_is_only_records, changes)):
        flow = _Flow(module, changes)
        following.update(n for n, change in enumerate(changes) if _is_only_records(change) and flow.explains(change))
    return tuple(sorted(following))


class _Flow:
    """Follows each change along the data edges and through calls, for as long as it may alter a shape."""

    def __init__(self, module: Module, changes: Sequence[Change]) -> None:
        self._changes = {(change.function, change.node): change for change in changes if change.kind != "removed"}
        self._places: dict[Operation, tuple[str | None, str | None]] = {}
        self._users: dict[Operation, list[Operation]] = defaultdict(list)
        calls = CallGraph(module)
        for body in module.bodies():
            function = body.name if isinstance(body, Function) else None
            for op in (*body.arguments, *body.walk()):
                # A function's own change has its results and the shapes of its arguments.
                self._places[op] = function, None if op is body.terminator else op.name
                for source, user in _edges(op, calls):
                    self._users[source].append(user)
        self._reached: set[Operation] = set()
        causes = [op for op in self._places if self._is_cause(op)]
        self._spread(causes + self._handles_of([op for op in causes if op.op_type in dialect.VARIABLE_OPS]))
        self._explained = {self._places[op] for op in self._reached if op in self._places}
        self._explained |= {(one.function, None) for one in changes if one.op == ARGUMENT}

    def explains(self, change: Change) -> bool:
        return (change.function, change.node) in self._explained

    def _change(self, op: Operation) -> Change | None:
        return self._changes.get(self._places[op]) if op in self._places else None

    def _details(self, op: Operation) -> tuple[Detail, ...]:
        return change.details if (change := self._change(op)) else ()

    def _is_cause(self, op: Operation) -> bool:
        """An argument's shape is declared, not inferred. So it is a cause, though its caller may explain it in turn."""
        change = self._change(op)
        if change is None or change.node is None:
            return False
        if op.op_type == ARGUMENT and any(map(_is_record, change.details)):
            return True
        return change.kind == "added" or any(map(_may_change_shapes, change.details))

    def _handles_of(self, variables: list[Operation]) -> list[Operation]:
        """The arguments whose handles changed as these variables did. Only the object graph calls some functions."""
        reshaped = {(_sizes(d.old), _sizes(d.new)) for op in variables for d in self._details(op) if d.key == "shape"}

        def held(text: str | None) -> str:
            """`8x16`, from `[tensor<8x16xf32>]`."""
            return _sizes(text).rpartition("x")[0] or shape_text(())

        handles = [
            op
            for op in self._places
            if any(d.key == dialect.HANDLE_DATA and (held(d.old), held(d.new)) in reshaped for d in self._details(op))
        ]
        self._reached.update(handles)
        return handles

    def _spread(self, pending: list[Operation]) -> None:
        for op in pending:
            if self._hands_on(op):
                fresh = [user for user in dict.fromkeys(self._users[op]) if user not in self._reached]
                self._reached.update(fresh)
                pending += fresh

    def _hands_on(self, op: Operation) -> bool:
        """Not if it gives floats in the shapes that it gave before. Integers may be sizes, and handles hold shapes."""
        details = self._details(op)
        if not op.result_types or any(result.dtype.kind != "float" for result in op.result_types):
            return True
        if _SHAPES.isdisjoint(op.attributes):
            return not (details and all(detail.elements for detail in details))
        change = self._change(op)
        is_new = change is not None and change.kind == "added"
        return is_new or any(_is_record(detail) or detail.kind == "op" for detail in details)


def _edges(op: Operation, calls: CallGraph) -> Iterator[tuple[Operation, Operation]]:
    """What a call gives is up to its function, and not to its inputs."""
    found = calls.calls(op)
    if all(call.gives == "nothing" for call in found):
        yield from ((value.op, op) for value in op.inputs)
    for call in found:
        yield from ((op.inputs[position].op, argument) for position, argument in call.arguments.items())
        if call.callee.terminator:
            yield call.callee.terminator, op
