"""Turns NodeDefs into linked operations. This is the hot loop of a dump, so it works a column at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, repeat
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from irdump.graphdef.node_kinds import OPEN, Layout, NodeKinds
from irdump.graphdef.open_results import OpenResults
from irdump.graphdef.spellings import note_spellings
from irdump.ir import OPAQUE, Function, Graph, Module, Operation, Value
from irdump.ir.operations import UNRESOLVED
from irdump.protos.node_columns import NodeColumns
from irdump.tfg import dialect
from irdump.tfg.names import CONTROL_PORT, parse_input

if TYPE_CHECKING:
    from irdump.ir import Location

Locate: TypeAlias = Callable[[Operation, bytes], "Location"]
"""Gives a node's location, from its serialised `experimental_debug_info`."""

_Item = TypeVar("_Item")

_new_tuple = tuple.__new__  # Half the time of calling a NamedTuple.


def unresolved(spelling: str) -> Operation:
    """The stand-in for an input that names nothing."""
    return Operation(UNRESOLVED, spelling, result_types=(OPAQUE,))


class NodeImporter:
    """Imports the nodes of the graph, or of one concrete function."""

    def __init__(self, module: Module, kinds: NodeKinds, locate: Locate, body: Graph | Function) -> None:
        self._body = body
        self._module = module
        self._kinds = kinds
        self._locate = locate
        self._function = body if isinstance(body, Function) else None
        self._defined: dict[str, Operation] = {}
        self._layouts: dict[Operation, Layout] = {}
        """Of the nodes, and not of a function's arguments."""
        self._open = OpenResults(kinds)

    def import_nodes(self, batches: Iterable[NodeColumns]) -> None:
        inputs: list[tuple[str, ...]] = []
        for batch in batches:
            self._body.operations += self._operations(batch)
            inputs += batch.inputs
        self._link_all(inputs)

    def _operations(self, batch: NodeColumns) -> list[Operation]:
        """With all but their inputs."""
        op_types, attributes, result_types, layouts, unusable = zip(*self._kinds.of(batch), strict=True)
        no_edges = repeat(())
        ops = list(map(Operation, op_types, batch.names, no_edges, no_edges, result_types, attributes, batch.devices))
        self._layouts.update(zip(ops, layouts, strict=True))
        for op, debug_info in _where_any(ops, batch.debug_info):
            op.location = self._locate(op, debug_info)
        self._module.import_facts.unusable_attributes.update(_where_any(ops, unusable))
        for op in compress(ops, map(operator.is_, layouts, repeat(OPEN))):
            self._open.add(op)
        return ops

    def _link_all(self, inputs: list[tuple[str, ...]]) -> None:
        """Of nodes that share a name, a use takes the latest one so far, or else the first."""
        members = [*self._body.arguments, *self._body.operations]
        self._defined = {op.name: op for op in reversed(members)}
        has_repeats = len(self._defined) < len(members)
        repeated = {op.name for op in members if self._defined[op.name] is not op} if has_repeats else set()
        usual_value = self._usual_values(members, repeated).get
        for op, spellings in zip(self._body.operations, inputs, strict=True):
            if spellings:
                values = tuple(map(usual_value, spellings))
                if all(values):
                    op.inputs = values  # type: ignore[assignment]
                else:
                    self._link(op, spellings, values)
            if has_repeats:
                self._defined[op.name] = op

    def _usual_values(self, members: list[Operation], repeated: set[str]) -> dict[str, Value]:
        """Results under their usual spellings, which is how nearly every input is found."""
        names = "".join(self._defined)
        if repeated or ":" in names or "^" in names:
            members = [op for op in members if op.name not in repeated and ":" not in op.name and "^" not in op.name]
        if not self._function:  # Many gradient ops have two results.
            first = {op.name: _new_tuple(Value, (op, 0)) for op in members if op.result_types}
            first.update({f"{op.name}:1": Value(op, 1) for op in members if len(op.result_types) == 2 and op.name})
            return first
        layout = self._layouts.get
        return {
            op.name + layout(op, OPEN).first_output: _new_tuple(Value, (op, 0)) for op in members if op.result_types
        }

    def _link(self, op: Operation, spellings: Sequence[str], known: Sequence[Value | None]) -> None:
        """Link any inputs, of which some are `known` already."""
        count = known.index(None)
        awaited = [
            self._defined.get(one[1:]) if one[:1] == "^" and ":" not in one else None for one in spellings[count:]
        ]
        if all(awaited):  # The rest are control inputs, as is usual.
            op.inputs, op.controls = known[:count], awaited  # type: ignore[assignment]
            return
        inputs: list[Value] = []
        controls: list[Operation] = []
        for spelling, value in zip(spellings, known, strict=True):
            source = value or self.find(spelling) or _dangling(spelling)
            if isinstance(source, Operation):
                controls.append(source)
            else:
                inputs.append(source)
        op.inputs, op.controls = inputs or (), controls or ()
        note_spellings(self._module, self._function, op, spellings)

    def find(self, spelling: str) -> Value | Operation | None:
        """The value that an input names, or for a control input the operation."""
        node, output, port = name = parse_input(spelling)
        op = self._defined.get(node)
        if op is None or port == CONTROL_PORT:
            return op
        layout = self._layouts.get(op)
        if layout is OPEN:
            return self._open.value(op, name)
        if not output:
            return _new_tuple(Value, (op, port)) if port < len(op.result_types) else None
        ports = layout.outputs.get(output, ()) if layout else ()
        return _new_tuple(Value, (op, ports[port])) if port < len(ports) else None

    def finish(self) -> None:
        """Settle the results of unknown ops, now that all their uses are known."""
        self._open.settle(self._body)
        if not self._function:
            return
        custom = set(filter(self._kinds.registry.is_custom, {op.op_type for op in self._layouts}))
        for op, layout in self._layouts.items() if custom else ():
            if op.op_type in custom and layout.outputs and self._defined[op.name] is op:
                names = tuple(name for name, ports in layout.outputs.items() for _ in ports)
                op.attributes = {**op.attributes, dialect.OUTPUT_NAMES: names}


def _where_any(ops: list[Operation], column: Sequence[_Item]) -> Iterable[tuple[Operation, _Item]]:
    """The operations whose item in the column is not empty, each with that item."""
    return zip(compress(ops, column), filter(None, column), strict=True)


def _dangling(spelling: str) -> Value | Operation:
    is_control = parse_input(spelling).port == CONTROL_PORT
    return unresolved(spelling) if is_control else Value(unresolved(spelling))
