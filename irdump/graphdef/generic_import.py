"""Imports the body of a generic function, in which no types are known and `get_result` picks outputs by name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irdump.graphdef.node_import import unresolved
from irdump.graphdef.node_kinds import NodeKinds
from irdump.graphdef.spellings import note_spellings
from irdump.ir import OPAQUE, Attributes, Function, Integer, Module, Operation, Value
from irdump.ir.operations import GET_RESULT, UNRESOLVED
from irdump.ir.types import INT32
from irdump.protos.node_columns import NodeColumns


class GenericImporter:
    """A node that is used before its definition takes its place at that use, and so does each `get_result`."""

    def __init__(self, module: Module, kinds: NodeKinds, function: Function) -> None:
        self._module = module
        self._kinds = kinds
        self._function = function
        self._made: list[Operation] = []
        self._nodes = {argument.name: argument for argument in reversed(function.arguments)}
        self._picks = {(argument, "", 0): Value(argument) for argument in function.arguments}

    def import_nodes(self, batches: Iterable[NodeColumns]) -> None:
        for batch in batches:
            for name, op_type, spellings, device, entries, debug_info, full_types in zip(*batch, strict=True):
                op = self._define(name, op_type, spellings)
                op.device, op.attributes = device, self._kinds.attributes(entries, full_types)
                if debug_info:
                    self._module.origin.node_debug_info[op] = debug_info

    def _define(self, name: str, op_type: str, spellings: Sequence[str]) -> Operation:
        sources = [self.find(spelling) for spelling in spellings]
        op = self._node(name.partition(":")[0])
        if op.op_type != UNRESOLVED:
            op = unresolved(name)
            self._function.operations.append(op)
            self._module.import_facts.redefinitions[op] = name
        op.op_type, op.name = op_type, name
        op.inputs = [source for source in sources if isinstance(source, Value)]
        op.controls = [source for source in sources if isinstance(source, Operation)]
        note_spellings(self._module, self._function, op, spellings)
        self._made.append(op)
        return op

    def find(self, spelling: str) -> Value | Operation:
        """The value that an input names, or for a control input the operation."""
        name, _, output = spelling.removeprefix("^").partition(":")
        op = self._node(name)
        if spelling.startswith("^"):
            return op
        number = 0
        if ":" in output:
            output, _, digits = output.rpartition(":")
            number = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else 0
        if (op, output, number) not in self._picks:
            attributes: Attributes = {"name": output, "number": Integer(number, INT32)}
            pick = Operation(GET_RESULT, "", [Value(op)], (), (OPAQUE,), attributes)
            self._function.operations.append(pick)
            self._made.append(pick)
            self._picks[op, output, number] = Value(pick)
        return self._picks[op, output, number]

    def finish(self) -> None:
        """Take out the nodes that were used and never defined, and have their users name them directly."""
        function = self._function
        function.source_order = self._made
        dangling = {pick: Value(op) for (op, _, _), pick in self._picks.items() if op.op_type == UNRESOLVED}
        function.rewire(dangling, {})
        function.operations = [op for op in function if op.op_type != UNRESOLVED and Value(op) not in dangling]

    def _node(self, name: str) -> Operation:
        if name not in self._nodes:
            self._nodes[name] = unresolved(name)
            self._function.operations.append(self._nodes[name])
        return self._nodes[name]
