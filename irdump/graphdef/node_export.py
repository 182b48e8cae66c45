"""Turns the operations of a graph or a function into NodeDefs, in the raw schema."""

from __future__ import annotations

from collections import Counter

from irdump.errors import quote
from irdump.graphdef.locations import encode_debug_info
from irdump.ir import Attribute, Attributes, FullType, Function, Graph, Integer, Module, Operation, Tensor, Value
from irdump.ir.attributes import attribute_key, walk_attribute
from irdump.ir.operations import ARGUMENT, GET_RESULT
from irdump.protos.attributes import encode_full_type, encode_node_entry
from irdump.protos.messages import Message, raw_class
from irdump.protos.tensors import MalformedError
from irdump.protos.weights import EMPTY_ENTRY
from irdump.tfg import dialect
from irdump.tfg.names import UniqueNames
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import SignatureError

_NOT_ATTRIBUTES = frozenset({dialect.NAME, dialect.DEVICE, dialect.FULL_TYPE, dialect.OUTPUT_NAMES})


class NodeEncoder:
    """Serialises each distinct attribute of one export once, and gathers what cannot be exported."""

    def __init__(self, module: Module, *, strip_defaults: bool) -> None:
        self.module = module
        self.registry = Registry.of(module)
        self.problems: list[str] = []
        self.elided: list[str] = []
        self.lifted: set[Operation] = set()
        """The nodes whose `value` is left empty."""
        self._strip_defaults = strip_defaults
        # By identity: the module keeps all these objects alive, and equal ones are nearly always the same object.
        self._entries: dict[tuple[str, int], bytes] = {}
        self._fields: dict[tuple[str, int], dict[str, list[bytes]]] = {}

    def fields(self, op: Operation) -> dict[str, list[bytes]]:
        """The NodeDef fields that come from its attributes."""
        key = op.op_type, id(op.attributes)
        is_lifted = op in self.lifted
        if not is_lifted and (fields := self._fields.get(key)):
            return fields
        problems = len(self.problems) + len(self.elided)
        attributes = self._without_defaults(op) if self._strip_defaults else op.attributes
        fields = {
            "attr": [self._entry(op, key, attributes[key]) for key in sorted(attributes.keys() - _NOT_ATTRIBUTES)]
        }
        if isinstance(full_type := attributes.get(dialect.FULL_TYPE), FullType):
            proto = raw_class("FullTypeDef")()
            encode_full_type(full_type, proto)
            fields["experimental_type"] = [proto.SerializeToString()]
        elif full_type is not None:
            fields["attr"].append(self._entry(op, dialect.FULL_TYPE, full_type))
        is_small = not is_lifted and sum(map(len, fields["attr"])) < 4096
        if is_small and problems == len(self.problems) + len(self.elided):
            self._fields[key] = fields
        return fields

    def _without_defaults(self, op: Operation) -> Attributes:
        signature = self.registry.find(op.op_type)
        defaults = signature.defaults() if signature and not self.registry.is_function(op.op_type) else {}
        return {
            key: value
            for key, value in op.attributes.items()
            if key not in defaults or attribute_key(value) != attribute_key(defaults[key])
        }

    def _entry(self, op: Operation, key: str, value: Attribute) -> bytes:
        if key == "value" and op in self.lifted:
            return EMPTY_ENTRY
        if entry := self._entries.get((key, id(value))):
            return entry
        try:
            entry = encode_node_entry(key, value)
        except ValueError as error:
            if any(isinstance(part, Tensor) and part.is_elided for part in walk_attribute(value)):
                self.elided.append(op.label)
            else:
                cause = (
                    error if isinstance(error, MalformedError) else "a name in it is not UTF-8, or a number too large"
                )
                self.problems.append(f"attribute {quote(key)} of {op.label}: {cause}")
            return b""
        if len(entry) < 4096:
            self._entries[key, id(value)] = entry
        return entry


class BodyExporter:
    """Exports the nodes of one body, and spells the values in it."""

    def __init__(self, encoder: NodeEncoder, body: Graph | Function) -> None:
        self._encoder = encoder
        self._body = body
        self._in_function = isinstance(body, Function)
        self._nodes = [op for op in body.operations if op.op_type != GET_RESULT]
        self._output_spellings: dict[Operation, list[str]] = {}
        members = [*body.arguments, *self._nodes]
        self.names = {op: op.name for op in members}
        """The exported name of each argument and node. Unnamed ones get a fresh name."""
        taken = set(self.names.values())
        if "" in taken:
            unique = UniqueNames(taken)
            for op in members:
                self.names[op] = op.name or unique.claim("arg" if op.op_type == ARGUMENT else op.op_type)
        self._has_ambiguous_names = len(taken) < len(members) or any(":" in name or name[:1] == "^" for name in taken)

    def export_nodes(self, node_defs: Message) -> None:
        if self._has_ambiguous_names:
            self._check_names()
        names, fields, node_def = self.names, self._encoder.fields, raw_class("NodeDef")
        debug_info = self._encoder.module.origin.node_debug_info
        order = self._nodes
        if isinstance(self._body, Function) and self._body.source_order:
            rank = {op: position for position, op in enumerate(self._body.source_order)}
            order = sorted(order, key=lambda op: rank.get(op, len(rank)))
        for op in order:
            if self._in_function:
                inputs = self.spell_inputs(op)
            else:
                inputs = [f"{names[source]}:{port}" if port else names[source] for source, port in op.inputs]
            if op.controls:
                inputs += [f"^{names[source]}" for source in op.controls]
            try:
                node = node_def(name=names[op], op=op.op_type, input=inputs, device=op.device, **fields(op))
                if op in debug_info or op.location:
                    node.experimental_debug_info = (
                        debug_info[op] if op in debug_info else encode_debug_info(op.location)
                    )
                node_defs.append(node.SerializeToString())
            except ValueError:
                self._encoder.problems.append(f"{op.label} has a name, device, input or location that is not UTF-8")

    def spell_inputs(self, op: Operation) -> list[str]:
        """The data inputs of a node or the return of a function."""
        spellings = [self._spell(value) for value in op.inputs]
        for position, original in enumerate(self._encoder.module.origin.whole_output_inputs.get(op, ())):
            if spellings[position : position + 1] == [f"{original}:0"]:
                spellings[position] = original
        return spellings

    def _spell(self, value: Value) -> str:
        op = value.op
        if op.op_type == ARGUMENT:
            return self.names[op]
        if op.op_type == GET_RESULT:
            output, number = op.attributes["name"], op.attributes["number"]
            assert isinstance(number, Integer), "the verifier checks this"
            node = self.names[op.inputs[0].op]
            return f"{node}:{output}:{number.value}" if output or number.value else node
        if op not in self._output_spellings:
            self._output_spellings[op] = self._spell_outputs(op)
        spellings = self._output_spellings[op]
        if value.port >= len(spellings):
            self._encoder.problems.append(
                f"the outputs of {op.label} ({quote(op.op_type)}) have no known names, which inputs in a function need:"
                f" check its attributes, pass the op's signature, or list the names in `{dialect.OUTPUT_NAMES}`"
            )
            spellings += [""] * len(op.result_types)  # So that it is said once.
        return self.names[op] + spellings[value.port]

    def _spell_outputs(self, op: Operation) -> list[str]:
        """What follows the node's name, for each result whose output is known."""
        outputs = self._output_names(op)
        if isinstance(self._body, Function) and self._body.is_generic:
            outputs += [""] * (len(op.result_types) - len(outputs))
        seen: Counter[str] = Counter()
        spellings = []
        for port, output in enumerate(outputs):
            if output:
                spellings.append(f":{output}:{seen[output]}")
            else:
                spellings.append(f":{port}" if port else "")
            seen[output] += 1
        return spellings

    def _output_names(self, op: Operation) -> list[str]:
        if signature := self._encoder.registry.find(op.op_type):
            try:
                return signature.output_names(signature.with_defaults(op.attributes))
            except SignatureError:
                return []
        if isinstance(listed := op.attributes.get(dialect.OUTPUT_NAMES), tuple):
            return list(map(str, listed))
        return [""] if len(op.result_types) == 1 else []

    def _check_names(self) -> None:
        """Refuse an input whose name would be read as another node's. Other repeated names are fine."""
        meant = {self.names[op]: op for op in reversed([*self._body.arguments, *self._nodes])}
        for user in self._body.walk():
            for source in user.sources():
                name = self.names.get(source)
                if name is not None and (meant[name] is not source or ":" in name or name[:1] == "^"):
                    cause = "another node has that name too" if meant[name] is not source else "of its `:` or `^`"
                    self._encoder.problems.append(f"{user.label} cannot name its input {quote(name)}, because {cause}")
            if user in self.names:
                meant[self.names[user]] = user
