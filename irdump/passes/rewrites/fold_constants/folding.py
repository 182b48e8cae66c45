"""Replaces each node whose result is known with a Const, and drops the constants that are then unused.

Known are small constants that are not fed, and the shapes of constants and of the placeholders whose shape the user
states. A placeholder's own `shape` does not count, since TensorFlow's C++ session does not hold a feed to it. The new
Const waits for all that the node and its inputs waited for, which keeps it in its branch or loop.
"""

from __future__ import annotations

import math
from collections.abc import Hashable

from irdump.analysis.order import topological_order
from irdump.ir import Attributes, DType, Function, Graph, Module, Operation, Shape, Tensor, Value
from irdump.ir.dims import fixed_dims
from irdump.ir.types import INT32, INT64
from irdump.passes.interface import Endpoints
from irdump.passes.protection import Protection, protected_bodies
from irdump.tfg.dialect import PLACEHOLDER_OPS
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import SignatureError

_TOTAL_BYTES = 1 << 26
"""Of the results that one run adds. A tiny result is always allowed, as it is no larger than its node."""
_TINY_BYTES = 256
_MOST_COPIED_CONTROLS = 8
"""Past this many, waiting for the input itself keeps a chain of folds from making quadratically many edges."""
_SHAPE_READERS = frozenset({"Shape", "Size", "Rank"})
_OBSOLETE_MARKS = frozenset({"_kernel", "_gradient_op_type"})


def fold_constants(module: Module, endpoints: Endpoints, *, functions: bool = True) -> bool:
    """Compute the small values that depend on constants alone."""
    evaluator = Evaluator(module)
    bodies = protected_bodies(module, endpoints, functions=functions)
    stated = _stated_shapes(module.graph, endpoints) if module.graph else {}
    changed = False
    for op, sizes in stated.items():  # The result may rely on the shape, so it must declare it.
        if op.attributes.get("shape") != Shape(sizes):
            op.attributes, changed = {**op.attributes, "shape": Shape(sizes)}, True
    return sum(_Folder(body, protection, evaluator, stated).run() for body, protection in bodies) > 0 or changed


def _stated_shapes(graph: Graph, endpoints: Endpoints) -> dict[Operation, tuple[int, ...]]:
    """The placeholders whose whole shape the user states."""
    stated = {}
    for op in graph if endpoints.input_shapes else ():
        sizes = fixed_dims(endpoints.input_shapes.get(op.name))
        if op.op_type in PLACEHOLDER_OPS and sizes is not None and not op.controls:
            stated[op] = sizes
    return stated


class Evaluator:
    """Runs each distinct computation once, within the budget."""

    def __init__(self, module: Module) -> None:
        self._registry = Registry.of(module)
        self._results: dict[Hashable, tuple[Attributes, list[Tensor] | None]] = {}
        self._budget = _TOTAL_BYTES

    def results(self, op: Operation, inputs: list[Tensor]) -> list[Tensor] | None:
        key = (op.op_type, id(op.attributes), *inputs)
        if key not in self._results:
            self._results[key] = op.attributes, self._compute(op, inputs)  # The mapping keeps its id taken.
        results = self._results[key][1]
        size = sum(len(result.data) for result in results or ())
        if size > _TINY_BYTES:
            self._budget -= size
            if self._budget < 0:
                self._results[key] = op.attributes, None
                return None
        return results

    def _compute(self, op: Operation, inputs: list[Tensor]) -> list[Tensor] | None:
        from irdump.passes.rewrites.fold_constants.kernels import KERNELS, evaluate  # It imports numpy.

        signature = self._registry.find(op.op_type)
        if signature is None or op.op_type not in KERNELS:
            return None
        attributes = signature.with_defaults(op.attributes)
        try:
            if signature.input_dtypes(attributes) != [tensor.dtype for tensor in inputs]:
                return None
            return evaluate(op.op_type, attributes, inputs, signature.output_dtypes(attributes))
        except SignatureError:
            return None


class _Folder:
    def __init__(
        self,
        body: Graph | Function,
        protection: Protection,
        evaluator: Evaluator,
        stated: dict[Operation, tuple[int, ...]],
    ) -> None:
        self._stated = stated
        self._body = body
        self._protection = protection
        self._evaluator = evaluator
        self._tensors: dict[Value, Tensor] = {}
        self._shapes: dict[Value, tuple[int, ...]] = {}
        self._waits: dict[Operation, list[Operation]] = {}
        """For each operation whose results or shapes are known, what a Const in its place must wait for."""
        self._bypassed: set[Operation] = set()

    def run(self) -> bool:
        order = topological_order(self._body)
        shapes = self._shapes
        for op in order:
            if not op.inputs:
                self._visit_source(op)
            elif op.inputs[0] in shapes and op not in self._protection.replaceable:
                if op.op_type == "Identity" and len(op.inputs) == 1:
                    self._see_through(op)
                elif op.op_type in _SHAPE_READERS and len(op.inputs) == 1:
                    self._settle(op, _measure(op, shapes[op.inputs[0]]))
                elif all(value in self._tensors for value in op.inputs):
                    self._settle(op, self._evaluator.results(op, [self._tensors[value] for value in op.inputs]))
        if self._bypassed:
            self._drop_unused(order)
        return bool(self._bypassed)

    def _visit_source(self, op: Operation) -> None:
        if op.op_type == "Const" and op not in self._protection.replaceable:
            tensor = op.attributes.get("value")
            if isinstance(tensor, Tensor):
                value = Value(op)
                self._tensors[value], self._shapes[value], self._waits[op] = tensor, tensor.shape, [*op.controls]
        elif op in self._stated:
            self._shapes[Value(op)], self._waits[op] = self._stated[op], []

    def _see_through(self, op: Operation) -> None:
        """Not made a Const itself, which would copy every weight of a frozen model."""
        source, value = op.inputs[0], Value(op)
        self._shapes[value], self._waits[op] = self._shapes[source], self._all_waits(op)
        if source in self._tensors:
            self._tensors[value] = self._tensors[source]

    def _settle(self, op: Operation, results: list[Tensor] | None) -> None:
        if not results or [result.dtype for result in results] != [value.dtype for value in op.results]:
            return
        self._waits[op] = self._all_waits(op)
        for value, result in zip(op.results, results, strict=True):
            self._tensors[value], self._shapes[value] = result, result.shape
        if len(results) == 1:  # A node with several keeps its name for them, and goes once its users are folded.
            self._bypassed.update(value.op for value in op.inputs)
            marks = {key: mark for key, mark in op.attributes.items() if key[:1] == "_" and key not in _OBSOLETE_MARKS}
            op.op_type, op.inputs, op.controls = "Const", (), self._waits[op]
            op.attributes = {**marks, "dtype": results[0].dtype, "value": results[0]}

    def _all_waits(self, op: Operation) -> list[Operation]:
        waits = list(op.controls)
        for source, _ in op.inputs:
            inherited = self._waits[source]
            waits += inherited if len(inherited) <= _MOST_COPIED_CONTROLS else [source]
        return list(dict.fromkeys(waits)) if waits else waits

    def _drop_unused(self, order: list[Operation]) -> None:
        used = set(self._protection.kept).union(self._body.terminator.sources() if self._body.terminator else ())
        used.update(source for op in order if op not in self._waits for source in op.sources())
        dropped = set()
        for op in filter(self._waits.__contains__, reversed(order)):
            if op in self._bypassed and op not in used and op not in self._stated:
                dropped.add(op)
                self._bypassed.update(value.op for value in op.inputs)
            else:
                used.update(op.sources())
        self._body.remove(dropped)


def _measure(op: Operation, shape: tuple[int, ...]) -> list[Tensor] | None:
    dtype = op.attributes.get("out_type", INT32)
    numbers = {"Shape": shape, "Size": (math.prod(shape),), "Rank": (len(shape),)}[op.op_type]
    if not isinstance(dtype, DType) or dtype not in (INT32, INT64) or max(numbers, default=0) >> 8 * dtype.size - 1:
        return None
    return [Tensor.of_values(dtype, (len(shape),) if op.op_type == "Shape" else (), numbers)]
