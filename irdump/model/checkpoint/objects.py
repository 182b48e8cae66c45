"""The object graph of a checkpoint, which says whose attribute each tensor is and what its variable was called."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from irdump.errors import counted
from irdump.protos.messages import DecodeError, model_class
from irdump.protos.tensors import MalformedError

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


@attrs.frozen
class CheckpointObject:
    """A node of the graph. Nodes refer to each other by position, and the first is the root."""

    children: Mapping[str, int]
    keys: Mapping[str, str]
    """The checkpoint key of each attribute."""
    slots: tuple[tuple[int, str, int], ...]
    """An optimizer's slots: the original variable's node, the slot's name, and the slot variable's node."""


@attrs.frozen
class ObjectGraph:
    objects: tuple[CheckpointObject, ...] = ()
    names: Mapping[str, str] = attrs.Factory(dict)
    """The name of the variable that each key was saved from, where that is recorded."""


def decode_object_graph(data: bytes) -> ObjectGraph:
    """Raises MalformedError."""
    try:
        nodes = model_class("TrackableObjectGraph").FromString(data).nodes
    except DecodeError:
        raise MalformedError("it is not a TrackableObjectGraph") from None
    objects = []
    names = {}
    for node in nodes:
        children = {child.local_name: child.node_id for child in node.children}
        slots = [(s.original_variable_node_id, s.slot_name, s.slot_variable_node_id) for s in node.slot_variables]
        for position in *children.values(), *(end for slot in slots for end in (slot[0], slot[2])):
            if not 0 <= position < len(nodes):
                raise MalformedError(f"it refers to object {position}, and has {counted(len(nodes), 'object')}")
        keys = {attribute.name: attribute.checkpoint_key for attribute in node.attributes}
        names.update({each.checkpoint_key: each.full_name for each in node.attributes if each.full_name})
        objects.append(CheckpointObject(children, keys, tuple(slots)))
    return ObjectGraph(tuple(objects), names)
