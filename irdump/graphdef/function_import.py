"""Imports a FunctionDef: its signature, its attributes and what it returns."""

from __future__ import annotations

import functools

from irdump.graphdef.generic_import import GenericImporter
from irdump.graphdef.node_import import Locate, NodeImporter, unresolved
from irdump.graphdef.node_kinds import NodeKinds
from irdump.graphdef.spellings import note_spellings
from irdump.ir import (
    OPAQUE,
    UNIT,
    Attribute,
    Attributes,
    Dictionary,
    Function,
    Integer,
    Module,
    Operation,
    Placeholder,
    Result,
    Tensor,
    TensorType,
    Undecodable,
    Value,
)
from irdump.ir.import_facts import UntypedParameter
from irdump.ir.operations import ARGUMENT, RETURN
from irdump.ir.types import DTYPES, INT32
from irdump.protos import wire
from irdump.protos.attributes import decode_attribute, decode_entries, decode_full_type
from irdump.protos.messages import Message, raw_class
from irdump.protos.node_columns import NodeColumns, read_nodes
from irdump.protos.tensors import MalformedError, decode_dtype, decode_shape
from irdump.tfg import dialect

_PLACEHOLDER_TAG = b"\x4a"
"""Starts an AttrValue's `placeholder`. An entry without this byte needs no closer look."""


def _is_generic(nodes: list[NodeColumns], kinds: NodeKinds) -> bool:
    entries = {entry for batch in nodes for of_node in batch.entries for entry in of_node if len(entry) < 4096}
    values = (kinds.attributes([entry], ()).popitem()[1] for entry in entries if _PLACEHOLDER_TAG in entry)
    return any(isinstance(value, Placeholder) and value.name for value in values)


def _arg_attributes(arg: Message, *, is_generic: bool) -> dict[str, Attribute]:
    """A SavedModel's functions take hundreds of variables, which differ in little but their names."""
    name = arg.name.encode()
    nameless = arg.SerializeToString().removeprefix(b"\n" + wire.encode_varint(len(name)) + name)
    attributes = dict(_nameless_arg_attributes(nameless, is_generic))
    if not name:
        attributes[dialect.ARGUMENT_NAME] = ""
    return attributes


@functools.lru_cache(maxsize=256)
def _nameless_arg_attributes(data: bytes, is_generic: bool) -> Attributes:
    arg = raw_class("OpDef.ArgDef").FromString(data)
    texts = ["description", *(["type_attr", "number_attr", "type_list_attr"] if is_generic else [])]
    attributes: dict[str, Attribute] = {f"tfg.{field}": text for field in texts if (text := getattr(arg, field))}
    if arg.is_ref:
        attributes[dialect.IS_REF] = UNIT
    if arg.HasField("experimental_full_type"):
        attributes["tfg.experimental_full_type"] = decode_full_type(arg.experimental_full_type)
    if is_generic and arg.type:
        attributes["tfg.type"] = DTYPES.get(arg.type) or Undecodable(f"{arg.type} is not a data type")
    if arg.handle_data:
        try:
            attributes[dialect.HANDLE_DATA] = tuple(
                TensorType(decode_dtype(part.dtype), decode_shape(part.shape).dims) for part in arg.handle_data
            )
        except MalformedError as error:
            attributes[dialect.HANDLE_DATA] = Undecodable(str(error))
    return attributes


def _attribute_def(attr: Message) -> Dictionary:
    fields = Dictionary(
        {key: text for key, text in [("function_type", attr.type), ("description", attr.description)] if text}
    )
    for field in "default_value", "allowed_values":
        if attr.HasField(field):
            fields[field] = decode_attribute(getattr(attr, field))
    if attr.has_minimum or attr.minimum:
        fields["minimum"] = Integer((attr.minimum + 2**31) % 2**32 - 2**31, INT32)
    return fields


def _function_attributes(proto: Message, *, is_generic: bool) -> dict[str, Attribute]:
    signature = proto.signature
    attributes = decode_entries(proto.attr, dialect.USER_PREFIX)
    if signature.description:
        attributes["description"] = signature.description
    if signature.is_stateful:
        attributes[dialect.IS_STATEFUL] = UNIT
    if ids := {entry.key: entry.value for entry in proto.resource_arg_unique_id}:
        keys = sorted(ids)
        attributes[dialect.RESOURCE_ID_KEYS] = Tensor.of_values(INT32, (len(keys),), keys)
        attributes[dialect.RESOURCE_ID_VALUES] = Tensor.of_values(INT32, (len(keys),), [ids[key] for key in keys])
    if is_generic and signature.attr:
        attributes[dialect.ATTRIBUTE_DEFS] = Dictionary({attr.name: _attribute_def(attr) for attr in signature.attr})
    return attributes


def _unprinted(signature: Message) -> bytes:
    rest = type(signature)()
    rest.CopyFrom(signature)
    for field in "name", "input_arg", "output_arg", "control_output", "description", "is_stateful":
        rest.ClearField(field)
    data: bytes = rest.SerializeToString()
    return data


class FunctionImporter:
    """Imports one FunctionDef in the raw schema."""

    def __init__(self, module: Module, kinds: NodeKinds, locate: Locate, proto: Message) -> None:
        self._module = module
        self._kinds = kinds
        self._proto = proto
        self._untyped: list[UntypedParameter] = []
        signature = proto.signature
        self._nodes = list(read_nodes(proto.node_def))
        is_generic = _is_generic(self._nodes, kinds)
        self._function = function = Function(
            name=signature.name,
            control_outputs=signature.control_output[:],
            attributes=_function_attributes(proto, is_generic=is_generic),
            is_generic=is_generic,
            unprinted=_unprinted(signature),
        )
        own = {entry.key: entry.value.attr for entry in proto.arg_attr[:]}
        function.arguments = [
            self._argument(arg, own.get(position)) for position, arg in enumerate(signature.input_arg[:])
        ]
        function.results = [
            Result(arg.name, self._type(arg), _arg_attributes(arg, is_generic=is_generic))
            for arg in signature.output_arg
        ]
        self._body = (
            GenericImporter(module, kinds, function) if is_generic else NodeImporter(module, kinds, locate, function)
        )

    def import_function(self) -> Function:
        function = self._function
        self._body.import_nodes(self._nodes)
        returns = {entry.key: entry.value for entry in self._proto.ret}
        control_returns = {entry.key: entry.value for entry in self._proto.control_ret[:]}
        spellings = [returns.get(result.name, "") for result in function.results]
        function.terminator = Operation(
            RETURN,
            inputs=[self._returned(spelling) for spelling in spellings],
            controls=[self._returned_control(control_returns.get(name)) for name in function.control_outputs],
        )
        note_spellings(self._module, function, function.terminator, spellings)
        self._body.finish()
        if self._untyped:
            self._module.import_facts.untyped_parameters[function] = self._untyped
        return function

    def _argument(self, arg: Message, own_entries: Message | None) -> Operation:
        attributes = _arg_attributes(arg, is_generic=self._function.is_generic)
        if own_entries is not None:
            own = self._kinds.attributes([entry.SerializeToString() for entry in own_entries[:]], ())
            if self._function.is_generic:
                attributes["tfg.arg_attrs"] = Dictionary(own)
            else:
                for key, value in own.items():
                    attributes[dialect.USER_PREFIX + key] = value
        return Operation(ARGUMENT, arg.name, result_types=(self._type(arg),), attributes=attributes)

    def _type(self, arg: Message) -> TensorType:
        if self._function.is_generic:
            return OPAQUE
        if dtype := DTYPES.get(arg.type):
            return dtype.tensor
        self._untyped.append(UntypedParameter(arg.name, arg.type_attr or arg.type_list_attr))
        return OPAQUE

    def _returned(self, spelling: str) -> Value:
        found = self._body.find(spelling) if spelling else None
        return found if isinstance(found, Value) else Value(unresolved(spelling))

    def _returned_control(self, node: str | None) -> Operation:
        if node is None:
            return unresolved("")
        found = self._body.find(f"^{node}")
        return found if isinstance(found, Operation) else unresolved(f"^{node}")
