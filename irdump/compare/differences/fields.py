"""Spells out a message field by field, so that two can be compared whatever they hold."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.ir.dims import shape_text
from irdump.protos.messages import Message, type_name
from irdump.protos.tensors import decode_shape


def fields_of(message: Message) -> dict[str, str]:
    """Each value that is set, by a path such as `variable.shape`. The order of a map's entries plays no part."""
    return {path.removeprefix("."): text for path, text in _fields(message, "") if path}


def _fields(value: object, path: str) -> Iterator[tuple[str, str]]:
    """Protobuf's limit on nesting bounds the recursion."""
    kind = type_name(value)
    if kind == "TensorShapeProto":
        yield path, shape_text(decode_shape(value).dims)
    elif kind:
        yield from _message_fields(value, path)
    else:
        yield path, repr(value)


def _message_fields(message: Message, path: str) -> Iterator[tuple[str, str]]:
    if not (present := message.ListFields()):
        yield path, "{}"
    for field, value in present:
        inner = f"{path}.{field.name}"
        if hasattr(value, "items"):
            items = [(f"{inner}[{key!r}]", value[key]) for key in sorted(value)]
        elif field.enum_type and isinstance(value, int) and value in field.enum_type.values_by_number:
            items = [(inner, field.enum_type.values_by_number[value].name)]
        elif not hasattr(value, "append"):
            items = [(inner, value)]
        elif field.message_type and field.message_type.name.endswith("Entry"):  # A map, in the model schema.
            items = list({f"{inner}[{e.key!r}]": e.value for e in sorted(value, key=lambda entry: entry.key)}.items())
        elif field.message_type:
            items = [(f"{inner}[{position}]", item) for position, item in enumerate(value)]
        else:
            items = [(inner, list(value))]
        for item_path, item in items:
            yield from _fields(item, item_path)
