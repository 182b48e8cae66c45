"""Turns a list of NodeDefs into linked operations. This is the hot loop of a dump."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.graphdef.locations import NodeLocations
from irdump.graphdef.node_kinds import OPEN, Layout, NodeKinds
from irdump.graphdef.open_results import OpenResults
from irdump.graphdef.spellings import note_spellings
from irdump.ir import OPAQUE, Function, Graph, Module, Operation, Value
from irdump.ir.operations import UNRESOLVED
from irdump.protos.messages import Message
from irdump.tfg import dialect
from irdump.tfg.names import CONTROL_PORT, parse_input

_new_tuple = tuple.__new__  # Half the time of calling a NamedTuple.


def unresolved(spelling: str) -> Operation:
    """The stand-in for an input that names nothing."""
    return Operation(UNRESOLVED, spelling, result_types=(OPAQUE,))


class NodeImporter:
    """Imports the nodes of the graph, or of one concrete function."""

    def __init__(self, module: Module, kinds: NodeKinds, locations: NodeLocations, body: Graph | Function) -> None:
        function = body if isinstance(body, Function) else None
        self._body = body
        self._module = module
        self._kinds = kinds
        self._locations = locations
        self._function = function
        self._defined: dict[str, tuple[Operation, Layout]] = {}
        self._first_of_repeated: dict[str, tuple[Operation, Layout]] = {}
        self._usual: dict[str, Value] = {}
        """Values under their usual spellings, which is how nearly every input is found."""
        self._early: list[tuple[Operation, list[str], list[Value | Operation | None]]] = []
        """The nodes that have an input which is not defined yet."""
        self._open = OpenResults(kinds)
        for argument in reversed(function.arguments) if function else ():
            self._defined[argument.name] = argument, Layout(argument.result_types, {})
            if ":" not in argument.name and "^" not in argument.name:
                self._usual[argument.name] = Value(argument)

    def import_nodes(self, nodes: Iterable[Message]) -> None:
        defined, usual, known_kinds = self._defined, self._usual, self._kinds.known
        usual_value, operations, in_graph = usual.get, self._body.operations, self._function is None
        for node in nodes:
            name, op_type, entries, full_types = node.name, node.op, node.attr[:], node.experimental_type
            kind = None if full_types else known_kinds.get((op_type, *entries))
            op_type, attributes, layout, unusable = kind or self._kinds.make(op_type, entries, full_types[:])
            types, _, first_output = layout
            op = Operation(op_type, name, (), (), types, attributes, node.device)
            if spellings := node.input[:]:
                inputs = tuple(map(usual_value, spellings))
                if all(inputs):
                    op.inputs = inputs  # type: ignore[assignment]
                else:
                    self._link_unusual(op, spellings, inputs)
            if debug_info := node.experimental_debug_info:
                op.location = self._locations.locate(op, debug_info)
            if layout is OPEN:
                self._open.add(op)
            if unusable:
                self._module.import_facts.unusable_attributes[op] = unusable
            if (earlier := defined.setdefault(name, (op, layout)))[0] is not op:
                self._first_of_repeated.setdefault(name, earlier)
                defined[name] = op, layout
                usual.clear()
            if types and ":" not in name and "^" not in name:
                usual[name if in_graph else name + first_output] = _new_tuple(Value, (op, 0))
                if in_graph and name and len(types) == 2:
                    usual[f"{name}:1"] = _new_tuple(Value, (op, 1))
            operations.append(op)
        for op, spellings, found in self._early:
            pairs = zip(spellings, found, strict=True)
            self._link(op, spellings, [source or self.find(spelling, early=True) for spelling, source in pairs])

    def _link_unusual(self, op: Operation, spellings: list[str], usual: tuple[Value | None, ...]) -> None:
        count = usual.index(None)
        rest = [self._defined.get(s[1:]) if s[:1] == "^" and ":" not in s else None for s in spellings[count:]]
        if all(rest):  # Nothing but control inputs at the end.
            op.inputs, op.controls = usual[:count], [found[0] for found in rest if found]  # type: ignore[assignment]
            return
        sources = [value or self.find(spelling) for spelling, value in zip(spellings, usual, strict=True)]
        if all(sources):
            self._link(op, spellings, sources)
        else:
            self._early.append((op, spellings, sources))

    def find(self, spelling: str, *, early: bool = False) -> Value | Operation | None:
        """The value that an input names, or for a control input the operation.

        Of nodes that share a name, a use takes the latest one so far, and one that came `early` takes the first.
        """
        node, output, port = name = parse_input(spelling)
        found = (early and self._first_of_repeated.get(node)) or self._defined.get(node)
        if not found:
            return None
        op, layout = found
        if port == CONTROL_PORT:
            return op
        if layout is OPEN:
            return self._open.value(op, name)
        ports = layout.outputs.get(output, ()) if output else range(len(layout.types))
        return _new_tuple(Value, (op, ports[port])) if port < len(ports) else None

    def finish(self) -> None:
        """Settle the results of unknown ops, now that all their uses are known."""
        self._open.settle(self._body)
        if self._function:
            for op, layout in self._defined.values():
                if layout.outputs and self._kinds.registry.is_custom(op.op_type):
                    names = tuple(name for name, ports in layout.outputs.items() for _ in ports)
                    op.attributes = {**op.attributes, dialect.OUTPUT_NAMES: names}

    def _link(self, op: Operation, spellings: list[str], found: list[Value | Operation | None]) -> None:
        inputs: list[Value] = []
        controls: list[Operation] = []
        for spelling, source in zip(spellings, found, strict=True):
            if source is None:
                is_control = parse_input(spelling).port == CONTROL_PORT
                source = unresolved(spelling) if is_control else Value(unresolved(spelling))
            if isinstance(source, Operation):
                controls.append(source)
            else:
                inputs.append(source)
        op.inputs, op.controls = inputs or (), controls or ()
        note_spellings(self._module, self._function, op, spellings)
