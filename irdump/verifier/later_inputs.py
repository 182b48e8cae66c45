"""The inputs that an op came to take in a later release, with no change to its signature or its list of kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from irdump.analysis.shapes import Shapes
from irdump.ir import Function, Operation
from irdump.tfg.releases import releases_before
from irdump.verifier.subject import Subject

_AUTO_SELECT = 3


class LaterInput(NamedTuple):
    description: str
    since: str
    refused_by: Literal["loader", "kernel", "CPU kernel"]
    """In the releases before it. XLA's kernels are not meant."""
    holds: Callable[[Operation, Shapes], bool]
    """Whether a node is known to have such an input."""

    def cause(self, op: Operation, release: str) -> str:
        """Worded to follow the node's name."""
        where = " on a CPU" if self.refused_by == "CPU kernel" else ""
        return f"is {op.op_type} with {self.description}, which TensorFlow {release} cannot run{where}"


def _selects_algorithm(op: Operation, shapes: Shapes) -> bool:
    return len(op.inputs) > 3 and shapes.values(op.inputs[3]) == (_AUTO_SELECT,)


def _has_groups(op: Operation, shapes: Shapes) -> bool:
    match [shapes.shape(value) for value in op.inputs], op.attributes.get("data_format", "NHWC"):
        case [(_, _, _, int(depth)), (_, _, int(filter_depth), _)], "NHWC":
            return depth != filter_depth
    return False


def _has_batch(op: Operation, shapes: Shapes) -> bool:
    return any(len(shapes.shape(value) or ()) > 3 for value in op.inputs)


def _has_two_sizes(op: Operation, shapes: Shapes) -> bool:
    return bool(op.inputs) and shapes.shape(op.inputs[0]) == (2,)


def _broadcasts(op: Operation, shapes: Shapes) -> bool:
    match [shapes.shape(value) for value in op.inputs]:
        case [(*left, _, _), (*right, _, _)]:
            return len(left) != len(right) or any(a and b and a != b for a, b in zip(left, right, strict=True))
    return False


_BY_OP = {
    "Conv2D": LaterInput("groups", "2.5", "CPU kernel", _has_groups),
    "Conv2DBackpropInput": LaterInput("just a height and a width", "2.3", "loader", _has_two_sizes),
    "EncodePng": LaterInput("a batch of images", "2.13", "loader", _has_batch),
    "MatrixTriangularSolve": LaterInput("batches that broadcast", "2.2", "loader", _broadcasts),
    **dict.fromkeys(
        [
            *("StatelessRandomNormalV2", "StatelessTruncatedNormalV2", "StatelessRandomUniformV2"),
            *("StatelessRandomUniformIntV2", "StatelessRandomUniformFullIntV2"),
        ],
        LaterInput("the algorithm 'auto_select'", "2.7", "kernel", _selects_algorithm),
    ),
}


def refused_inputs(subject: Subject, release: str) -> Iterator[tuple[Operation, Function | None, LaterInput]]:
    """The nodes whose inputs that release refuses. Shapes are inferred only if there may be one."""
    lacking = {op_type: later for op_type, later in _BY_OP.items() if release in releases_before(later.since)}
    for body in subject.bodies if lacking else ():
        for op in body.of_types(lacking):
            if lacking[op.op_type].holds(op, subject.shapes):
                yield op, body.function, lacking[op.op_type]
