"""Turns a function into a FunctionDef, in the raw schema."""

from __future__ import annotations

import functools

from irdump.errors import quote
from irdump.graphdef.node_export import BodyExporter, NodeEncoder
from irdump.ir import OPAQUE, Attributes, Dictionary, DType, FullType, Function, Integer, Symbol, TensorType
from irdump.protos.attributes import encode_attribute, encode_entries, encode_full_type
from irdump.protos.messages import Message
from irdump.protos.tensors import MalformedError, encode_shape
from irdump.tfg import dialect, function_fields
from irdump.tfg.names import UniqueNames


def _encode_arg(arg: Message, name: str, value_type: TensorType, attributes: Attributes, *, is_generic: bool) -> None:
    arg.name = name
    arg.is_ref = dialect.IS_REF in attributes
    arg.description = str(attributes.get("tfg.description", ""))
    for field in ("type_attr", "number_attr", "type_list_attr") if is_generic else ():
        setattr(arg, field, str(attributes.get(f"tfg.{field}", "")))
    declared = attributes.get("tfg.type")
    if isinstance(declared, DType) and (is_generic or value_type is OPAQUE):
        arg.type = declared.number
    elif not (arg.type_attr or arg.type_list_attr):
        arg.type = value_type.dtype.number
    if isinstance(full_type := attributes.get("tfg.experimental_full_type"), FullType):
        encode_full_type(full_type, arg.experimental_full_type)
    for held in function_fields.handle_data(name, attributes):
        encode_shape(held.shape, arg.handle_data.add(dtype=held.dtype.number).shape)


def _encode_attribute_defs(declared: dict[str, Dictionary], signature: Message) -> None:
    order = {attr.name: position for position, attr in enumerate(signature.attr)}
    signature.ClearField("attr")
    for name in sorted(declared, key=lambda name: (order.get(name, len(order)), name)):
        fields = declared[name]
        attr = signature.attr.add(name=name, type=str(fields.get("function_type", "")))
        attr.description = str(fields.get("description", ""))
        if isinstance(minimum := fields.get("minimum"), int | Integer):
            attr.has_minimum, attr.minimum = True, minimum.value if isinstance(minimum, Integer) else int(minimum)
        for field in fields.keys() & {"default_value", "allowed_values"}:
            encode_attribute(fields[field], getattr(attr, field))


def _encode_attributes(function: Function, proto: Message) -> None:
    attributes, signature = function.attributes, proto.signature
    signature.description = str(attributes.get("description", ""))
    signature.is_stateful = dialect.IS_STATEFUL in attributes
    encode_entries(function_fields.own_attributes(attributes), proto.attr)
    if isinstance(attributes.get(dialect.ATTRIBUTE_DEFS), Dictionary):
        _encode_attribute_defs(function_fields.attribute_defs(attributes), signature)
    if resource_ids := function_fields.resource_ids(attributes):
        keys, values = resource_ids
        if keys.is_elided or values.is_elided:
            raise MalformedError(f"its {dialect.RESOURCE_ID_KEYS} were elided from the text")
        for key, value in zip(keys.values(), values.values(), strict=True):
            proto.resource_arg_unique_id.add(key=key % 2**32, value=value % 2**32)


def _export(function: Function, body: BodyExporter, proto: Message) -> None:
    signature = proto.signature
    signature.MergeFromString(function.unprinted)
    signature.name = function.name
    _encode_attributes(function, proto)
    encode_arg = functools.partial(_encode_arg, is_generic=function.is_generic)
    for position, argument in enumerate(function.arguments):
        encode_arg(signature.input_arg.add(), body.names[argument], argument.result_types[0], argument.attributes)
        own = function_fields.argument_attributes(argument.attributes)
        if own or "tfg.arg_attrs" in argument.attributes:
            entry = proto.arg_attr.add(key=position)
            entry.value.SetInParent()
            encode_entries(own, entry.value.attr)

    assert function.terminator, "the verifier checks this"
    unique = UniqueNames([*(result.name for result in function.results), *function.control_outputs])
    returns: dict[str, str] = {}
    for result, spelling in zip(function.results, body.spell_inputs(function.terminator), strict=True):
        name = result.name or unique.claim("output")
        encode_arg(signature.output_arg.add(), name, result.type, result.attributes)
        if returns.setdefault(name, spelling) != spelling:
            raise MalformedError(f"two of its results are named {quote(name)}")
    control_returns: dict[str, str] = {}
    for name, op in zip(function.control_outputs, function.terminator.controls, strict=True):
        signature.control_output.append(name := name or unique.claim("control_output"))
        if control_returns.setdefault(name, body.names[op]) != body.names[op]:
            raise MalformedError(f"two of its control outputs are named {quote(name)}")
    for entries, targets in (proto.ret, returns), (proto.control_ret, control_returns):
        for name in sorted(targets):
            entries.add(key=name, value=targets[name])


def export_function(encoder: NodeEncoder, function: Function, library: Message) -> None:
    """Add the function and its gradient to a FunctionDefLibrary."""
    body, proto = BodyExporter(encoder, function), library.function.add()
    body.export_nodes(proto.node_def)
    try:
        _export(function, body, proto)
        if isinstance(gradient := function.attributes.get(dialect.GRADIENT), Symbol):
            library.gradient.add(function_name=function.name, gradient_func=gradient.name)
    except ValueError as error:
        encoder.problems.append(f"function {quote(function.name)}: {error}")
