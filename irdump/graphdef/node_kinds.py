"""What follows from a node's op and attributes alone, worked out once for all the nodes that share them."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from irdump.errors import quote
from irdump.ir import Attribute, Attributes, FullType, TensorType, Undecodable
from irdump.ir.import_facts import UnusableAttribute
from irdump.protos.attributes import decode_full_type, decode_node_entry
from irdump.protos.messages import raw_class
from irdump.protos.node_columns import NodeColumns
from irdump.tfg import dialect
from irdump.tfg.full_types import FullTypeError, specialize
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import MAX_RESULTS, OpSignature, SignatureError, ports

_SMALL = 4096
"""Keeping a larger entry as a key would hold every weight in memory twice."""

_MANY_RESULTS = 100
"""A node with more is worked out by itself, so that each counts towards the limit."""


class Layout(NamedTuple):
    """The results of a node."""

    types: tuple[TensorType, ...]
    outputs: Mapping[str, range]
    """The results that each named output stands for."""
    first_output: str = ""
    """What follows a node's name where a function uses its first result, such as `:output:0`."""


OPEN = Layout((), {})
"""For results that are unknown, and have to be inferred from their uses."""

NodeKind: TypeAlias = tuple[str, Attributes, tuple[TensorType, ...], Layout, tuple[UnusableAttribute, ...]]
"""The op type, attributes, result types, layout and faults of the nodes that have the same `_Key`."""

_Key: TypeAlias = tuple[str, tuple[bytes, ...], tuple[bytes, ...]]
"""An op type, the serialised entries of the attributes, and the parts of a serialised full type."""


class _Entries(dict[bytes, tuple[str, Attribute]]):
    """Decodes each serialised attribute entry when it is first asked for."""

    def __missing__(self, entry: bytes) -> tuple[str, Attribute]:
        decoded = decode_node_entry(entry)
        if len(entry) < _SMALL:
            self[entry] = decoded
        return decoded


class _Op:
    """What import needs of a signature."""

    def __init__(self, signature: OpSignature, *, is_function: bool) -> None:
        self.signature = signature
        self.defaults = signature.defaults()
        self.unwritten = set(self.defaults)
        """The attributes that no node so far has had."""
        outputs = signature.outputs
        self.deciders = [
            name for arg in outputs for name in (arg.type_attr, arg.number_attr, arg.type_list_attr) if name
        ]
        self.layouts: dict[tuple[Attribute | None, ...], Layout] = {}
        """By the values of the `deciders`."""
        self.full_types = [arg.full_type for arg in outputs]
        # MakeIterator has no outputs, but TensorFlow registers a type constructor for it.
        self.implies_full_type = (any(self.full_types) or signature.name == "MakeIterator") and not is_function


class NodeKinds:
    """The kinds met in one import."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self._known: dict[_Key, NodeKind] = {}
        self._entries = _Entries()
        self._ops: dict[str, _Op] = {}
        self._results_left = 2 * MAX_RESULTS
        self._decode_full_type = functools.cache(_full_type)

    def attributes(self, entries: Sequence[bytes], full_types: Sequence[bytes]) -> dict[str, Attribute]:
        """A raw NodeDef's `attr` and `experimental_type`, with no defaults."""
        decoded = dict(map(self._entries.__getitem__, entries))
        if full_types:
            decoded[dialect.FULL_TYPE] = self._decode_full_type(b"".join(full_types))
        return decoded

    def of(self, nodes: NodeColumns) -> list[NodeKind]:
        known = self._known.get
        keys = zip(nodes.op_types, nodes.entries, nodes.full_types, strict=True)
        return [known(key) or self._add(key) for key in keys]

    def _add(self, key: _Key) -> NodeKind:
        kind = self._work_out(*key)
        if len(kind[2]) <= _MANY_RESULTS and sum(map(len, key[1])) < _SMALL:
            self._known[key] = kind
        return kind

    def defaulted_attributes(self) -> dict[str, set[str]]:
        return {op_type: op.unwritten for op_type, op in self._ops.items() if op.unwritten}

    def can_afford(self, count: int) -> bool:
        """Take from the results that an import may have, since a few bytes can ask for any number."""
        if count > self._results_left:
            return False
        self._results_left -= count
        return True

    def _work_out(self, op_type: str, entries: Sequence[bytes], full_types: Sequence[bytes]) -> NodeKind:
        attributes, layout = self.attributes(entries, full_types), OPEN
        causes: dict[str, str] = {}
        if "" in attributes:
            causes[""] = "has an attribute with an empty name"
        if op := self._ops.get(op_type) or self._find(op_type):
            if op.unwritten:
                op.unwritten.difference_update(attributes)
            op_type, attributes = op.signature.name, op.defaults | attributes
            try:
                deciding = tuple(map(attributes.get, op.deciders))
                layout = op.layouts.get(deciding) or self._lay_out(op, attributes)
                if len(layout.types) <= _MANY_RESULTS:
                    op.layouts[deciding] = layout
                if op.implies_full_type and dialect.FULL_TYPE not in attributes:
                    attributes[dialect.FULL_TYPE] = specialize(op.full_types, attributes)
            except SignatureError as error:
                if not isinstance(attributes.get(error.attribute or ""), Undecodable):
                    causes[error.attribute or ""] = f"has results that cannot be worked out: {error}"
            except FullTypeError as error:
                causes[error.attribute] = f"has a full type that cannot be worked out: {error}"
        if not causes:
            return op_type, attributes, layout.types, layout, ()
        unusable = tuple(UnusableAttribute(name, attributes.get(name), cause) for name, cause in causes.items())
        return op_type, attributes, layout.types, layout, unusable

    def _find(self, op_type: str) -> _Op | None:
        if signature := self.registry.find(op_type):
            self._ops[op_type] = _Op(signature, is_function=self.registry.is_function(op_type))
        return self._ops.get(op_type)

    def _lay_out(self, op: _Op, attributes: Attributes) -> Layout:
        types: list[TensorType] = []
        outputs: dict[str, range] = {}
        for arg, positions in ports(op.signature.outputs, attributes):
            if len(positions) > _MANY_RESULTS and not self.can_afford(len(positions)):
                cause = f"output {quote(arg.name)} takes the graph past its limit of {2 * MAX_RESULTS:,} listed results"
                raise SignatureError(cause, arg.number_attr or arg.type_list_attr)
            outputs.setdefault(arg.name, positions)
            types += [dtype.tensor for dtype in arg.dtypes(attributes)]
        first = next((f":{name}:0" for name, positions in outputs.items() if 0 in positions), "")
        return Layout(tuple(types), outputs, first)


def _full_type(data: bytes) -> FullType:
    return decode_full_type(raw_class("FullTypeDef").FromString(data))
