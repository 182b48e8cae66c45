"""What follows from a node's op and attributes alone, worked out once for all the nodes that share them."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from irdump.errors import quote
from irdump.ir import Attribute, Attributes, TensorType, Undecodable
from irdump.protos.attributes import decode_full_type, decode_node_entry
from irdump.protos.messages import raw_class
from irdump.tfg import dialect
from irdump.tfg.full_types import FullTypeError, specialize
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import MAX_RESULTS, OpSignature, SignatureError

_LARGEST_SHARED_ENTRY = 4096
"""Keeping a larger entry as a key would hold every weight in memory twice."""


@attrs.define
class NodeKind:
    """Shared by the nodes that have the same op and the same serialised attributes."""

    op_type: str
    attributes: Attributes
    result_types: tuple[TensorType, ...] = ()
    outputs: dict[str, range] = attrs.Factory(dict)
    """The results that each named output stands for."""
    is_open: bool = False
    """Whether the results are unknown, and have to be inferred from their uses."""
    faults: list[tuple[str, str, str | None]] = attrs.Factory(list)
    """Each is a code, what to say after the node's name, and the attribute at fault."""
    needs_care: bool = False
    """Whether there is more to do for such a node than to link it."""


class NodeKinds:
    """The kinds met in one import."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.known: dict[tuple[str | bytes, ...], NodeKind] = {}
        """By the op type, then the serialised attribute entries."""
        self._entries: dict[bytes, tuple[str, Attribute]] = {}
        self._layouts: dict[tuple[object, ...], tuple[tuple[TensorType, ...], dict[str, range]]] = {}
        self._defaults: dict[OpSignature, Attributes] = {}
        self._result_count = 0

    def attributes(self, entries: Sequence[bytes], full_types: Sequence[bytes]) -> dict[str, Attribute]:
        """A raw NodeDef's `attr` and `experimental_type`, with no defaults."""
        decoded: dict[str, Attribute] = {}
        for entry in entries:
            if len(entry) > _LARGEST_SHARED_ENTRY:
                key, value = decode_node_entry(entry)
            else:
                key, value = self._entries.get(entry) or self._entries.setdefault(entry, decode_node_entry(entry))
            decoded[key] = value
        if full_types:
            decoded[dialect.FULL_TYPE] = decode_full_type(raw_class("FullTypeDef").FromString(b"".join(full_types)))
        return decoded

    def make(self, op_type: str, entries: Sequence[bytes], full_types: Sequence[bytes]) -> NodeKind:
        """A kind that is not `known` yet."""
        attributes = self.attributes(entries, full_types)
        kind = NodeKind(op_type, attributes)
        if "" in attributes:
            kind.faults.append(("bad-attribute", "has an attribute with an empty name", ""))
        if signature := self.registry.find(op_type):
            if signature not in self._defaults:
                self._defaults[signature] = signature.defaults()
            kind.attributes = attributes = {**self._defaults[signature], **attributes}
            try:
                self._lay_out(kind, signature)
                self._imply_full_type(signature, attributes)
            except SignatureError as error:
                kind.is_open = True
                if not isinstance(attributes.get(error.attribute or ""), Undecodable):
                    code = "bad-attribute" if error.attribute in attributes else "missing-attribute"
                    kind.faults.append((code, f"has results that cannot be worked out: {error}", error.attribute))
            except FullTypeError as error:
                kind.faults.append(("bad-attribute", f"has a full type that cannot be worked out: {error}", None))
        else:
            kind.is_open = True
        kind.needs_care = kind.is_open or bool(kind.faults)
        if not full_types and sum(map(len, entries)) <= _LARGEST_SHARED_ENTRY:
            self.known[op_type, *entries] = kind
        return kind

    def _lay_out(self, kind: NodeKind, signature: OpSignature) -> None:
        attributes = kind.attributes
        names = [name for arg in signature.outputs for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)]
        key = (signature, *[attributes.get(name) for name in names if name])
        if key not in self._layouts:
            types: list[TensorType] = []
            outputs: dict[str, range] = {}
            for arg in signature.outputs:
                dtypes = arg.dtypes(attributes)
                if self._result_count + len(dtypes) > 2 * MAX_RESULTS:
                    cause = (
                        f"output {quote(arg.name)} takes the graph past its limit of {2 * MAX_RESULTS:,} listed results"
                    )
                    raise SignatureError(cause, arg.number_attr or arg.type_list_attr)
                self._result_count += len(dtypes) - 1
                outputs.setdefault(arg.name, range(len(types), len(types) + len(dtypes)))
                types += [dtype.tensor for dtype in dtypes]
            self._layouts[key] = tuple(types), outputs
        kind.result_types, kind.outputs = self._layouts[key]

    def _imply_full_type(self, signature: OpSignature, attributes: dict[str, Attribute]) -> None:
        declared = [arg.full_type for arg in signature.outputs]
        # MakeIterator has no outputs, but TensorFlow registers a type constructor for it.
        implied = (any(declared) or signature.name == "MakeIterator") and not self.registry.is_function(signature.name)
        if implied and dialect.FULL_TYPE not in attributes:
            attributes[dialect.FULL_TYPE] = specialize(declared, attributes)
