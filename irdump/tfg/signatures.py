"""What an op or a function takes and gives: an `OpDef`, as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from irdump.errors import quote
from irdump.ir import Attribute, Attributes, Dictionary, DType, FullType, Function, Integer
from irdump.ir.types import DTYPES
from irdump.protos.attributes import decode_attribute, decode_full_type
from irdump.protos.messages import Message, raw_class
from irdump.tfg.dialect import ATTRIBUTE_DEFS, IS_REF, IS_STATEFUL

MAX_RESULTS = 1_000_000
"""The most tensors that one list of a node's inputs or results may have."""


class SignatureError(ValueError):
    """A node's attributes do not say how many tensors an input or output is, or of which types."""

    def __init__(self, cause: str, attribute: str | None = None) -> None:
        super().__init__(cause)
        self.attribute = attribute


def _unusable(attribute: str, attributes: Attributes, wanted: str) -> SignatureError:
    cause = f"must be {wanted}" if attribute in attributes else "is missing"
    return SignatureError(f"attribute {quote(attribute)} {cause}", attribute)


class ArgDef(NamedTuple):
    """A named input or output, which is one tensor or a list of them."""

    name: str
    dtype: DType | None = None
    type_attr: str = ""
    number_attr: str = ""
    type_list_attr: str = ""
    is_ref: bool = False
    full_type: FullType | None = None

    def length(self, attributes: Attributes) -> int:
        """How many tensors it is on a node with these attributes."""
        if self.type_list_attr:
            return len(self.dtypes(attributes))
        count = attributes.get(self.number_attr) if self.number_attr else 1
        count = count.value if isinstance(count, Integer) else count
        if not isinstance(count, int):
            raise _unusable(self.number_attr, attributes, "an integer")
        if not 0 <= count <= MAX_RESULTS:
            raise _unusable(self.number_attr, attributes, f"a count from 0 to {MAX_RESULTS:,}, not {count}")
        return count

    def dtypes(self, attributes: Attributes) -> Sequence[DType]:
        """The type of each of its tensors on a node with these attributes, leaving `is_ref` aside."""
        if self.type_list_attr:
            listed = attributes.get(self.type_list_attr)
            if not isinstance(listed, tuple) or not all(isinstance(item, DType) for item in listed):
                raise _unusable(self.type_list_attr, attributes, "a list of types")
            return listed  # type: ignore[return-value]
        count = self.length(attributes)
        if not self.dtype and not self.type_attr:
            raise SignatureError(f"{quote(self.name)} has no type in the signature")
        dtype = self.dtype or attributes.get(self.type_attr)
        if not isinstance(dtype, DType):
            raise _unusable(self.type_attr, attributes, "a type")
        return (dtype,) * count


def ports(args: Sequence[ArgDef], attributes: Attributes) -> list[tuple[ArgDef, range]]:
    """Each input or output, with the positions of its tensors on a node. Raises SignatureError."""
    found, start = [], 0
    for arg in args:
        stop = start + arg.length(attributes)
        found.append((arg, range(start, stop)))
        start = stop
    return found


def known_ports(args: Sequence[ArgDef], attributes: Attributes) -> list[tuple[ArgDef, range]]:
    """As `ports`, but empty if the attributes do not say."""
    try:
        return ports(args, attributes)
    except SignatureError:
        return []


def slots(args: Sequence[ArgDef], attributes: Attributes) -> list[ArgDef]:
    """For each tensor, the input or output that it belongs to. Empty if the attributes do not say."""
    return [arg for arg, positions in known_ports(args, attributes) for _ in positions]


class AttrDef(NamedTuple):
    """An attribute that an op declares."""

    name: str
    type: str
    """Such as `int` or `list(type)`."""
    default: Attribute | None = None
    minimum: int | None = None
    """Of the value, or of a list's length."""
    allowed: tuple[Attribute, ...] | None = None


@attrs.frozen(eq=False, repr=False)
class OpSignature:
    """The signature of an op, or of a function that is called like one."""

    name: str
    inputs: tuple[ArgDef, ...]
    outputs: tuple[ArgDef, ...]
    attributes: Mapping[str, AttrDef]
    is_stateful: bool = False
    is_commutative: bool = False
    removed_in: int = 0
    """The GraphDef version from which the op is refused, or 0."""
    removal_note: str = ""

    def defaults(self) -> dict[str, Attribute]:
        return {name: attr.default for name, attr in self.attributes.items() if attr.default is not None}

    def with_defaults(self, attributes: Attributes) -> dict[str, Attribute]:
        """Parsed text and stripped graphs leave defaults out."""
        return {**self.defaults(), **attributes}

    def input_dtypes(self, attributes: Attributes) -> list[DType]:
        """Raises SignatureError, as `output_dtypes` and `output_names` do."""
        return [dtype for arg in self.inputs for dtype in arg.dtypes(attributes)]

    def output_dtypes(self, attributes: Attributes) -> list[DType]:
        return [dtype for arg in self.outputs for dtype in arg.dtypes(attributes)]

    def output_names(self, attributes: Attributes) -> list[str]:
        """For each result, the output that it belongs to."""
        return [arg.name for arg, positions in ports(self.outputs, attributes) for _ in positions]


def _arg_def(proto: Message) -> ArgDef:
    full_type = decode_full_type(proto.experimental_full_type) if proto.HasField("experimental_full_type") else None
    attribute_names = proto.type_attr, proto.number_attr, proto.type_list_attr
    return ArgDef(proto.name, DTYPES.get(proto.type), *attribute_names, proto.is_ref, full_type)


def _attr_def(proto: Message) -> AttrDef:
    default = decode_attribute(proto.default_value) if proto.HasField("default_value") else None
    allowed = decode_attribute(proto.allowed_values)
    minimum = proto.minimum if proto.has_minimum else None
    return AttrDef(proto.name, proto.type, default, minimum, allowed if isinstance(allowed, tuple) else None)


def signature_from_proto(op_def: Message) -> OpSignature:
    """From an OpDef in the raw schema."""
    return OpSignature(
        op_def.name,
        tuple(map(_arg_def, op_def.input_arg)),
        tuple(map(_arg_def, op_def.output_arg)),
        {attr.name: _attr_def(attr) for attr in op_def.attr},
        op_def.is_stateful,
        op_def.is_commutative,
        op_def.deprecation.version,
        op_def.deprecation.explanation,
    )


def _declared_attributes(function: Function) -> dict[str, AttrDef]:
    declared = {attr.name: _attr_def(attr) for attr in raw_class("OpDef").FromString(function.unprinted).attr}
    printed = function.attributes.get(ATTRIBUTE_DEFS)
    for name, fields in printed.items() if isinstance(printed, Dictionary) else ():
        if isinstance(fields, Dictionary):
            minimum, allowed = fields.get("minimum"), fields.get("allowed_values")
            declared[name] = AttrDef(
                name,
                str(fields.get("function_type", "")),
                fields.get("default_value"),
                minimum.value if isinstance(minimum, Integer) else None,
                allowed if isinstance(allowed, tuple) else None,
            )
    return declared


def function_signature(function: Function) -> OpSignature:
    """How a node calls this function by its name."""

    def arg_def(name: str, dtype: DType, attributes: Attributes) -> ArgDef:
        if not function.is_generic:
            return ArgDef(name, dtype, is_ref=IS_REF in attributes)
        fixed = attributes.get("tfg.type")
        return ArgDef(
            name,
            fixed if isinstance(fixed, DType) else None,
            str(attributes.get("tfg.type_attr", "")),
            str(attributes.get("tfg.number_attr", "")),
            str(attributes.get("tfg.type_list_attr", "")),
            IS_REF in attributes,
        )

    return OpSignature(
        function.name,
        tuple(arg_def(arg.name, arg.result_types[0].dtype, arg.attributes) for arg in function.arguments),
        tuple(arg_def(result.name, result.type.dtype, result.attributes) for result in function.results),
        _declared_attributes(function),
        IS_STATEFUL in function.attributes,
    )
