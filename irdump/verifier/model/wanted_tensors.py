"""What each of TensorFlow's loaders asks of a checkpoint."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from irdump.analysis.running import Restored, Run
from irdump.analysis.storage import storage_of
from irdump.ir import DType, Operation, Shape
from irdump.ir.dims import known_dims
from irdump.ir.model import ObjectGraph
from irdump.ir.types import UNKNOWN_DTYPE, Dims
from irdump.model.checkpoint.bundle import CheckpointObject
from irdump.protos.messages import model_class

_VALUE = "VARIABLE_VALUE"


class Wanted(NamedTuple):
    """One tensor that a loader asks for."""

    key: str
    dtype: DType
    variable: str = ""
    """The name of the variable that gets it, if that is known."""
    shape: Dims | None = None
    """What that variable must have."""
    operation: Operation | None = None
    """The variable's node."""
    slice_spec: str = ""
    is_matched: bool = True
    """False for an object that the checkpoint's object graph lacks. `key` is then the one that it would have."""


def _declared_shape(variable: Operation) -> Dims | None:
    shape = variable.attributes.get("shape")
    dims = known_dims(shape.dims) if isinstance(shape, Shape) else None
    return None if variable.op_type == "Variable" and not dims else dims  # To that op, no sizes mean any shape.


def wanted_by_restore(run: Run) -> Iterator[Wanted]:
    """By a session that runs a saver's restore op."""
    assigned: dict[Restored, list[Wanted]] = {}
    for variable, assignments in run.assignments.items():
        for tensor, op in assignments:
            # An Assign may be told to take any shape. All that reads a resource variable relies on the declared one.
            shape = (
                _declared_shape(variable)
                if op.op_type != "Assign" or op.attributes.get("validate_shape", True)
                else None
            )
            wanted = Wanted(tensor.key, tensor.dtype, storage_of(variable).name, shape, variable, tensor.slice_spec)
            assigned.setdefault(tensor, []).append(wanted)
    for tensor in dict.fromkeys(run.restored):
        yield from assigned.get(tensor) or [Wanted(tensor.key, tensor.dtype, slice_spec=tensor.slice_spec)]


def wanted_by_default_saver(variables: Iterable[Operation]) -> Iterator[Wanted]:
    """By the saver that Python makes for a graph that has none. It asks for each variable under its node's name."""
    for op in variables:
        if isinstance(dtype := op.attributes.get("dtype"), DType):
            yield Wanted(op.name, dtype, op.name, _declared_shape(op), op)


def wanted_by_objects(graph: ObjectGraph, stored: Sequence[CheckpointObject]) -> Iterator[Wanted]:
    """By `tf.saved_model.load`, which matches its objects with the checkpoint's by the names of their children."""
    matches = _matches(graph, stored)
    for position, path in _paths(graph).items():
        saved = graph.objects[position]
        if position in matches:
            if saved.type and (key := stored[matches[position]].keys.get(_VALUE)):
                yield Wanted(key, saved.type.dtype, saved.name, saved.type.shape)
        elif saved.type:
            yield Wanted(f"{path}.ATTRIBUTES/{_VALUE}", saved.type.dtype, saved.name, is_matched=False)
        else:  # A mutable table, for one, saves its state through functions.
            for entry in model_class("SavedObject").FromString(saved.stored).saveable_objects[:1]:
                yield Wanted(f"{path}.ATTRIBUTES/{entry.key}", UNKNOWN_DTYPE, is_matched=False)


def _matches(graph: ObjectGraph, stored: Sequence[CheckpointObject]) -> dict[int, int]:
    """The position of each object's counterpart in the checkpoint."""
    objects = graph.objects
    matches = {0: 0} if objects else {}
    pending, taken = list(matches), {0}
    for position in pending:
        for name, counterpart in stored[matches[position]].children.items():
            child = objects[position].children.get(name, -1)
            if 0 <= child < len(objects) and child not in matches and counterpart not in taken:
                matches[child] = counterpart
                taken.add(counterpart)
                pending.append(child)
    return matches


def _paths(graph: ObjectGraph) -> dict[int, str]:
    """The shortest path to each object that a checkpoint would hold, as its keys spell it."""
    paths = {0: ""} if graph.objects else {}
    pending = list(paths)
    for position in pending:
        for name, child in graph.objects[position].children.items():
            if 0 <= child < len(graph.objects) and child not in paths:
                paths[child] = f"{paths[position]}{name.replace('.', '..').replace('/', '.S')}/"
                pending.append(child)
    return paths
