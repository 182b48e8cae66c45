"""Finds the variables that are assigned a value of another shape than the one that they declare."""

from __future__ import annotations

from irdump.analysis.shapes.facts import UNKNOWN, Dims, Fact, Held, join_dims
from irdump.analysis.shapes.rules.node import Node
from irdump.ir.dims import compatible
from irdump.tfg.dialect import ASSIGN_OPS, REF_VARIABLE_OPS, VARIABLE_OPS

_VARIABLES = VARIABLE_OPS | REF_VARIABLE_OPS
WATCHED_OPS = _VARIABLES | ASSIGN_OPS


class ReshapedVariables:
    """Variables are told apart by their declared shape alone, as a handle does not say which one it stands for."""

    def __init__(self) -> None:
        self._found: set[Dims | None] = set()
        """The declared shapes that an assignment contradicts."""
        self._ignored: set[Dims | None] = set()
        """Those that were found before the current run of inference started."""
        self._restarts = 0

    def watch(self, node: Node, results: tuple[Fact, ...]) -> tuple[Fact, ...]:
        """The results of one of `WATCHED_OPS`, without the shape of a variable that is reshaped."""
        if node.op.op_type not in _VARIABLES:
            self._note_assignment(node)
        elif self._ignored and len(results) == 1:
            (fact,) = results
            if self._restarts > 1 or (fact.held[0].shape if fact.held else fact.shape) in self._ignored:
                return (Fact((), None, (Held(fact.held[0].dtype, None),)) if fact.held else UNKNOWN,)
        return results

    def needs_restart(self) -> bool:
        """Whether the last run found more. The second restart ignores every variable's shape, and so is the last."""
        if self._found <= self._ignored or self._restarts > 1:
            return False
        self._ignored |= self._found
        self._restarts += 1
        return True

    def _note_assignment(self, node: Node) -> None:
        if len(node.inputs) != 2 or node.optional("validate_shape") is True:
            return
        target, value = node.inputs
        if node.op.op_type == "Assign":
            if join_dims(target.shape, value.shape) != target.shape:
                self._found.add(target.shape)
        elif target.held and not compatible(target.held[0].shape, value.shape):
            self._found.add(target.held[0].shape)
