"""What a GraphDef means, as plain data: the same for every encoding of a tensor. A NaN attribute counts as quiet.

It uses none of irdump's decoders.
"""

import math

from irdump.protos.messages import raw_class
from tests.graphs import FIXED, RESOURCE, STRING


def split_content(content, count):
    """Lengths, which are all below 128 in these tests, and then the bytes."""
    offset = count
    return [content[offset : (offset := offset + length)] for length in content[:count]]


def elements(tensor):
    count = math.prod(dim.size for dim in tensor.tensor_shape.dim)
    content = tensor.tensor_content
    if tensor.dtype in FIXED:
        size, field = FIXED[tensor.dtype]
        part = size // 2 if "complex" in field else size
        content = content or b"".join((item % 256**part).to_bytes(part, "little") for item in getattr(tensor, field))
        listed = [content[start : start + size] for start in range(0, len(content), size)] or [bytes(size)]
    elif content:
        listed = split_content(content, count)
    else:
        handles = tensor.resource_handle_val if tensor.dtype == RESOURCE else tensor.variant_val
        listed = list(tensor.string_val) if tensor.dtype == STRING else [h.SerializeToString() for h in handles] + [b""]
    listed = (listed or [b""])[:count]
    while len(listed) > 1 and listed[-1] == listed[-2]:
        listed.pop()
    return listed


def meaning(message):
    name = message.DESCRIPTOR.name
    if name == "TensorProto":
        return message.dtype, [dim.size for dim in message.tensor_shape.dim], elements(message)
    fields = {}
    for field, value in message.ListFields():
        if field.name in ("node", "node_def"):
            value = [raw_class("NodeDef").FromString(node) for node in value]
        elif name == "NodeDef" and field.name == "attr":
            value = [raw_class("NodeDef.AttrEntry").FromString(entry) for entry in value]
        elif field.name == "experimental_type":
            value = [raw_class("FullTypeDef").FromString(entry) for entry in value]
        elif field.name == "f":
            fields["f"] = [
                bits | 0x400000 if bits & 0x7FFFFFFF > 0x7F800000 else bits
                for bits in ([value] if isinstance(value, int) else value)
            ]
            continue
        elif not field.message_type:
            fields[field.name] = value if isinstance(value, str | bytes | int) else list(value)
            continue
        if hasattr(value, "DESCRIPTOR"):
            fields[field.name] = meaning(value)
        elif value[0].DESCRIPTOR.name.endswith("Entry"):
            fields[field.name] = {entry.key: meaning(entry).get("value") or {} for entry in value}
        else:
            fields[field.name] = [meaning(item) for item in value]
    return fields


def graph_meaning(data):
    return meaning(raw_class("GraphDef").FromString(data))
