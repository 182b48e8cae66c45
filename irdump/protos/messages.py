"""TensorFlow's message classes, in private descriptor pools, so that they never clash with TensorFlow's own.

The same bytes can be read through three schemas:

- `message_class` is TensorFlow's, unchanged. It serves the text format, and the messages that callers get.
- `raw_class` is what import and export use. Nodes stay bytes, to be read many at once as `NodeColumns`, and so do
  their attributes, so that each distinct one is decoded once. Floats are bit patterns, so NaN payloads survive. Maps
  are lists of entries, so their order is fixed. A `NamedOpList` is an OpList of which only the names are decoded.
- In the merged schema no message repeats, so a whole file folds into one small tree that shows its unknown fields.

A fourth, behind `model_class`, is the raw schema with the messages that collections hold. A dump never loads it.
"""

from __future__ import annotations

import functools
import os
from types import FunctionType
from typing import Any, TypeAlias

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from irdump.protos import wire

Message: TypeAlias = Any
"""The classes are made at run time, so their fields have no static types."""

MAX_BYTES = 2**31 - 1
"""Protobuf's limit on a message."""


def read_data(name: str) -> bytes:
    """A file that tests/tools/regenerate_data.py wrote. importlib.resources would add 15 ms to every start."""
    with open(os.path.join(os.path.dirname(__file__), "data", f"{name}.binpb"), "rb") as file:
        return file.read()


@functools.cache
def _pool(schema: str) -> Any:
    pool: Any = descriptor_pool.DescriptorPool()
    file_set = read_data(schema)
    for file in wire.fields(file_set):
        pool.AddSerializedFile(file_set[file.start : file.end])
    return pool


@functools.cache
def _class(schema: str, name: str) -> Any:
    return class_of(_pool(schema).FindMessageTypeByName(f"tensorflow.{name}"))


def class_of(descriptor: Any) -> Any:
    """The class of a message in a private pool. Bad bytes raise DecodeError under every back end of protobuf."""
    message_type: Any = message_factory.GetMessageClass(descriptor)
    merge = message_type.MergeFromString
    if isinstance(merge, FunctionType):  # The pure-Python back end, which lets bad UTF-8 through as it is.

        def merge_or_refuse(message: Message, serialized: bytes) -> Any:
            try:
                return merge(message, serialized)
            except UnicodeDecodeError as error:
                raise DecodeError(str(error)) from None

        message_type.MergeFromString = merge_or_refuse
    return message_type


def message_class(name: str) -> Any:
    """The class of a message such as `GraphDef`, in TensorFlow's own schema."""
    return _class("schema", name)


def raw_class(name: str) -> Any:
    """The class of a message in the raw schema."""
    return _class("raw_schema", name)


def model_class(name: str) -> Any:
    """The class of a message that surrounds a graph, in the model schema."""
    return _class("model_schema", name)


def sample(name: str, data: bytes) -> tuple[Message, list[str]]:
    """Read `data` as a message `name` in the merged schema. Raises DecodeError.

    Returns a message that has the last value of every field, and the unknown fields, each as `NodeDef.9`.
    """
    parts = _merged_parts(name, data)
    unknown = [
        f"{part.DESCRIPTOR.name}.{field.field_number}"
        for part in parts
        for field in UnknownFieldSet(part)  # type: ignore[attr-defined]
    ]
    return parts[0], list(dict.fromkeys(unknown))


def fields_used(name: str, data: bytes) -> list[str]:
    """Those that a message `name` has anywhere in it, each as `NodeDef.name`."""
    used = [
        f"{part.DESCRIPTOR.name}.{field.name}" for part in _merged_parts(name, data) for field, _ in part.ListFields()
    ]
    return list(dict.fromkeys(used))


def _merged_parts(name: str, data: bytes) -> list[Message]:
    """The message in the merged schema, and then all that are inside it."""
    parts = [_class("merged_schema", name).FromString(data)]
    for message in parts:
        known = message.DESCRIPTOR.fields
        parts += [getattr(message, f.name) for f in known if f.message_type and message.HasField(f.name)]
    return parts


def type_name(message: object) -> str:
    """`GraphDef` for a GraphDef of any pool; "" for what is no message."""
    return str(getattr(getattr(message, "DESCRIPTOR", None), "name", ""))


__all__ = [
    "MAX_BYTES",
    "DecodeError",
    "Message",
    "class_of",
    "fields_used",
    "message_class",
    "model_class",
    "raw_class",
    "sample",
    "type_name",
]
