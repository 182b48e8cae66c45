"""Describes an object graph without its numbering, which one new object shifts."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from irdump.compare.differences.fields import fields_of
from irdump.compare.differences.normal_form import UNORDERED_LIST, without_numbers
from irdump.ir import Graph, Shape
from irdump.ir.dims import proto_dims
from irdump.ir.model import Model
from irdump.model.writing import write_model
from irdump.protos.messages import Message, message_class
from irdump.protos.tensors import decode_shape

_LONGEST_PATH = 200


def meta_graph_of(model: Model) -> Message:
    """The model as a MetaGraphDef with no graph."""
    return message_class("MetaGraphDef").FromString(write_model(model))


def object_paths(edges: Sequence[Mapping[str, int]]) -> dict[int, str]:
    """The shortest path to each object that the root leads to, such as `root/layers/0`."""
    paths = {0: "root"} if edges else {}
    pending = list(paths)
    for parent in pending:
        for name, child in sorted(edges[parent].items()):
            if child not in paths and 0 <= child < len(edges):
                paths[child] = _bounded(f"{paths[parent]}/{name}")
                pending.append(child)
    return paths


def _bounded(path: str) -> str:
    """The paths of a long chain would take quadratic memory."""
    if len(path) <= _LONGEST_PATH:
        return path
    return f"{hashlib.sha256(path.encode()).hexdigest()[:16]}...{path[-_LONGEST_PATH // 2 :]}"


def slot_edges(slots: Iterable[tuple[int, str, int]], labels: Mapping[int, str]) -> dict[str, int]:
    """An optimiser's slot variables as children, named after the variables that they belong to."""
    return {f"{name} of {labels.get(variable)}": slot for variable, name, slot in slots}


class SavedObjects:
    """The objects that `tf.saved_model.load` makes."""

    def __init__(self, model: Model) -> None:
        meta_graph = meta_graph_of(model)
        self._nodes = meta_graph.object_graph_def.nodes
        self._functions = meta_graph.object_graph_def.concrete_functions
        self._assets = message_class("MetaGraphDef").FromString(model.stored).asset_file_def
        """As in the file, since objects name them by position."""
        self._edges = [{child.local_name: child.node_id for child in node.children} for node in self._nodes]
        self._unordered = self._edges[0].get(UNORDERED_LIST) if self._edges else None
        # A variable's name outlasts its place in a list.
        names = {n: node.variable.name for n, node in enumerate(self._nodes) if node.HasField("variable")}
        tally = Counter(names.values())
        named = {position: f"variable {name}" for position, name in names.items() if tally[name] == 1}
        owners = self._paths() | named
        for edges, node in zip(self._edges, self._nodes, strict=True):
            slots = ((s.original_variable_node_id, s.slot_name, s.slot_variable_node_id) for s in node.slot_variables)
            edges |= slot_edges(slots, owners)
            edges |= {f"dependency {one.local_name}": one.node_id for one in node.dependencies}
            for name, saveable in node.saveable_objects.items():
                edges |= {f"save {name}": saveable.save_function, f"restore {name}": saveable.restore_function}
        self._labels = self._paths() | named

    def _paths(self) -> dict[int, str]:
        """What only the unordered list holds has no path that lasts, so the list is the last resort."""
        ordered = [{} if position == self._unordered else edges for position, edges in enumerate(self._edges)]
        return object_paths(self._edges) | object_paths(ordered)

    def _label(self, position: int) -> str:
        return self._labels.get(position, f"object {position}")

    def _described_functions(self, position: int) -> list[Message]:
        node = self._nodes[position]
        names = [*node.function.concrete_functions, node.bare_concrete_function.concrete_function_name]
        return [self._functions[name] for name in names if name in self._functions]

    def reached_by(self, signature: str | None) -> list[int]:
        """The positions of a signature's function and all that it captures, or with None of every object."""
        if signature is None:
            return list(range(len(self._nodes)))
        found = [position for position, label in self._labels.items() if label == "root/signatures"]
        found = [self._edges[position][signature] for position in found if signature in self._edges[position]]
        seen = set(found)
        for position in found:
            if 0 <= position < len(self._nodes):
                captured = (bound for one in self._described_functions(position) for bound in one.bound_inputs)
                fresh = sorted({*self._edges[position].values(), *captured} - seen)
                seen.update(fresh)
                found += fresh
        return [position for position in found if 0 <= position < len(self._nodes)]

    def described(self, signature: str | None, graph: Graph | None) -> dict[str, str]:
        """All that is said of the objects that `reached_by` gives, but for the shapes that the graph has too."""
        declared = {
            (without_numbers(op.name), proto_dims(shape.dims))
            for op in graph or ()
            if op.op_type == "VarHandleOp" and isinstance(shape := op.attributes.get("shape"), Shape)
        }
        return {
            f"{self._label(position)} {path}": text
            for position in self.reached_by(signature)
            for path, text in self._description(position, declared)
        }

    def _description(self, position: int, declared: Container[object]) -> Iterator[tuple[str, str]]:
        children = {name: self._label(child) for name, child in self._edges[position].items()}
        if position == self._unordered:
            yield from ((f"holds {label}", "yes") for label in children.values())
        else:
            yield from ((f"child {name}", label) for name, label in children.items())
        node = _without(self._nodes[position], "children", "dependencies", "slot_variables", "saveable_objects")
        variable = node.variable
        if (
            node.HasField("variable")
            and (without_numbers(variable.name), decode_shape(variable.shape).dims) in declared
        ):
            variable.ClearField("shape")
        if node.HasField("asset") and 0 <= node.asset.asset_file_def_index < len(self._assets):
            yield "asset", self._assets[node.asset.asset_file_def_index].filename
            node.ClearField("asset")
        yield from fields_of(node).items()
        for number, function in enumerate(self._described_functions(position)):
            yield f"trace {number} captures", ", ".join(map(self._label, function.bound_inputs))
            fields = fields_of(_without(function, "bound_inputs"))
            yield from ((f"trace {number} {path}", text) for path, text in fields.items())


def _without(message: Message, *fields: str) -> Message:
    copy = type(message)()
    copy.CopyFrom(message)
    for field in fields:
        copy.ClearField(field)
    return copy
