"""The functions that `functionalize` makes: their names, their signatures, and whether they have state."""

from __future__ import annotations

import re
from collections.abc import Sequence

import attrs

from irdump.analysis.effects import MERE_READS, Effects
from irdump.ir import OPAQUE, UNIT, FuncRef, Function, Module, Operation, Result, TensorType, Value
from irdump.ir.operations import ARGUMENT, RETURN
from irdump.passes.interface import RefusalError
from irdump.tfg import dialect
from irdump.tfg.names import UniqueNames

_DROPPABLE_PREFIXES = ("Stack", "TensorArray", "Random", "TruncatedNormal", "Assert", "Print")
"""Prefixes of stateful ops that are safe to drop: their state lasts one run, or they only draw numbers or report."""


@attrs.frozen
class Loop:
    """The functions behind a While that stands for a v1 loop. They still hold v1 conditionals."""

    condition: Function
    body: Function
    first_invariant: int
    """The While's inputs are the loop variables, and from here on the invariants."""
    condition_inputs: Sequence[int]
    """The inputs that the condition depends on."""


class Library:
    """Makes the functions for one module. The caller adds to the module those that stay in use."""

    def __init__(self, module: Module) -> None:
        self._effects = Effects(module)
        self.registry = self._effects.registry
        self._names = UniqueNames(function.name for function in module.functions)
        self._loops: dict[str, Loop] = {}
        self._side_effects: dict[Function, Operation | None] = {}

    def add_loop(self, loop: Loop) -> None:
        self._loops[loop.body.name] = loop
        self._side_effects[loop.body] = next(filter(None, map(self._side_effect, (*loop.condition, *loop.body))), None)

    def loop_of(self, op: Operation) -> Loop | None:
        """Found by the name of its body, because a While in a loop's condition may be copied."""
        body = op.attributes.get("body") if op.op_type == "While" else None
        return self._loops.get(body.name) if isinstance(body, FuncRef) else None

    def has_state(self, op: Operation) -> bool:
        """Whether it matters how often this runs."""
        if loop := self.loop_of(op):
            return dialect.IS_STATEFUL in loop.condition.attributes or dialect.IS_STATEFUL in loop.body.attributes
        return self._effects.has_state(op)

    def check_droppable(self, op: Operation) -> None:
        """Refuse a side effect that no result needs. This is for a graph with no fetches, where any node may be run.

        Dropping the node would lose its effect, and keeping it in a function would run it when nothing asked for it.
        """
        if effect := self._side_effect(op):
            cause = f"{effect.label} ({effect.op_type}) may have a side effect, but no Merge or Exit waits for it"
            raise RefusalError(cause, effect, help="if it is not needed, name what is with --fetch")

    def _side_effect(self, op: Operation) -> Operation | None:
        """The node, or one in its loop, that may change what a later run sees."""
        if loop := self.loop_of(op):
            return self._side_effects[loop.body]
        is_harmless = op.op_type in MERE_READS or op.op_type.startswith(_DROPPABLE_PREFIXES)
        return op if not is_harmless and self.has_state(op) else None

    def needs_ref(self, op: Operation, position: int) -> bool:
        """Whether this input is known to have to be a ref."""
        return self.registry.find(op.op_type) is not None and self._effects.needs_ref(op, position)

    def function(
        self,
        name: str,
        arguments: list[Operation],
        operations: list[Operation],
        results: Sequence[tuple[Value, TensorType]],
        control_results: Sequence[Operation] = (),
    ) -> Function:
        """A function of these operations. The arguments' names are changed to ones that a signature allows."""
        names = UniqueNames(op.name for op in operations)
        for op in arguments:
            op.name = names.claim(re.sub(r"^(?![a-z])", "arg", re.sub(r"[^a-z0-9]", "_", op.name.lower())))
        return Function(
            operations,
            arguments,
            Operation(RETURN, "", [value for value, _ in results], control_results),
            name=self._names.claim(re.sub(r"^(?![A-Za-z])", "f", re.sub(r"[^A-Za-z0-9]", "_", name))),
            results=[Result(names.claim(f"result{n}"), result_type) for n, (_, result_type) in enumerate(results)],
            control_outputs=[names.claim(f"done{n}") for n in range(len(control_results))],
            attributes={dialect.IS_STATEFUL: UNIT} if any(map(self.has_state, operations)) else {},
        )


def passed_type(value: Value) -> TensorType:
    """The type with which a value goes into a function or comes out of one."""
    if value.type is OPAQUE:
        cause = f"a result of {value.op.label} has to pass through a function, but its type is not known"
        raise RefusalError(cause, value.op, help="pass the op's signature with --op-defs")
    return value.dtype.base.tensor


def argument(name: str, value_type: TensorType) -> Operation:
    return Operation(ARGUMENT, name, result_types=(value_type,))


def become_identity(op: Operation, values: Sequence[Value]) -> None:
    """Make the node forward these values as its first results. It keeps its name, its device and its controls."""
    op.inputs, op.result_types = values, op.result_types[: len(values)]
    dtypes = tuple(result.dtype for result in op.result_types)
    op.op_type = "Identity" if len(values) == 1 else "IdentityN"
    op.attributes = {"T": dtypes[0] if len(values) == 1 else dtypes}
