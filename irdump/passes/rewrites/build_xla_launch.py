"""Turns each partitioned call that has `_XlaMustCompile` into an XlaLaunch.

XlaLaunch takes the operands whose values XLA must know, then the other tensors, then the resources. Where the call has
another order, it launches a copy of the function with its arguments in that one. Calls within compiled code stay.
"""

from __future__ import annotations

import attrs

from irdump.analysis.calls import CallGraph
from irdump.analysis.rewritable import is_rewritable
from irdump.errors import quote
from irdump.ir import Attribute, FuncRef, Function, Graph, Module, Operation, Tensor
from irdump.ir.types import INT32, RESOURCE
from irdump.passes.interface import Endpoints, RefusalError
from irdump.passes.rewrites.replacing import become
from irdump.tfg import dialect
from irdump.tfg.names import UniqueNames
from irdump.tfg.registry import Registry
from irdump.tfg.signatures import slots

_MUST_COMPILE = "_XlaMustCompile"
_SHAPE_READERS = frozenset({"Shape", "ShapeN", "Size", "Rank", "VariableShape"})
# What op signatures call the inputs that settle a result's shape. Taking too many costs only recompilations.
_SHAPE_INPUTS = {
    *("axis", "concat_dim", "dim", "dimension", "perm", "reduction_indices", "split_dim"),
    *("begin", "delta", "end", "limit", "size", "size_splits", "start", "strides"),
    *("dims", "element_shape", "filter_sizes", "input_sizes", "orig_input_shape", "output_shape", "s0", "s1", "shape"),
    *("block_shape", "crops", "depth", "fft_length", "k", "ksize", "leading_dims", "multiples", "paddings"),
    *("max_num_elements", "max_output_size", "max_size", "num_elements", "num_samples", "num_segments"),
}


def build_xla_launch(module: Module, endpoints: Endpoints) -> bool:
    """Turn partitioned calls with _XlaMustCompile into XlaLaunch."""
    marked = {body: [op for op in body if _must_compile(op)] for body in module.bodies()}
    if not any(marked.values()):
        return False
    calls = CallGraph(module)
    roots = [function for function in module.functions if function.attributes.get(f"tf.{_MUST_COMPILE}") is True]
    roots += [_callee(op, body, calls, module) for body, ops in marked.items() for op in ops]
    compiled = calls.reachable(roots)
    launcher = _Launcher(module, compiled)
    for body in compiled:
        del marked[body]
    launches = [(op, body) for body, ops in marked.items() for op in ops]
    for op, body in launches:
        launcher.convert(op, _callee(op, body, calls, module))
    return bool(launches)


def _must_compile(op: Operation) -> bool:
    return op.op_type in dialect.PARTITIONED_CALLS and op.attributes.get(_MUST_COMPILE) is True


def _callee(op: Operation, body: Graph | Function, calls: CallGraph, module: Module) -> Function:
    callee, caller = calls.direct_callee(op), body if isinstance(body, Function) else None
    if callee is None:
        raise RefusalError(f"{op.label} calls a function that is not in the library", op, caller)
    if not all(is_rewritable(function, module) for function in (callee, caller) if function):
        raise RefusalError(f"{op.label} calls, or is in, a function that is generic or passes whole lists", op, caller)
    if len(callee.arguments) != len(op.inputs):
        raise RefusalError(f"the inputs of {op.label} do not match the arguments of {quote(callee.name)}", op, caller)
    return callee


class _Launcher:
    def __init__(self, module: Module, compiled: list[Graph | Function]) -> None:
        self._module = module
        self._registry = Registry.of(module)
        self._calls = CallGraph(module)
        self._names = UniqueNames(function.name for function in module.functions)
        self._reordered: dict[Function, str] = {}
        self._constants: set[Operation] = set()
        """The arguments of compiled functions whose values XLA must know."""
        for body in compiled:
            assert isinstance(body, Function), "nothing calls the graph"
            self._constants |= self._find_constants(body)

    def convert(self, op: Operation, callee: Function) -> None:
        constants, args, resources = [], [], []
        for position, (value, argument) in enumerate(zip(op.inputs, callee.arguments, strict=True)):
            if value.dtype is RESOURCE:
                resources.append(position)
            elif argument in self._constants:
                constants.append(position)
            else:
                args.append(position)
        order = constants + args + resources
        reference = op.attributes["f"]
        assert isinstance(reference, FuncRef), "the call graph has checked this"
        if order != sorted(order):
            if callee not in self._reordered:
                self._reordered[callee] = self._add_reordered(callee, order)
            reference = attrs.evolve(reference, name=self._reordered[callee])
        become(
            op,
            "XlaLaunch",
            [op.inputs[position] for position in order],
            Tconstants=tuple(op.inputs[position].dtype.base for position in constants),
            Targs=tuple(op.inputs[position].dtype.base for position in args),
            Nresources=len(resources),
            Tresults=tuple(value.dtype for value in op.results),
            function=reference,
        )

    def _find_constants(self, function: Function) -> set[Operation]:
        pending = [source for op in function for source in self._shape_sources(op)]
        needed: set[Operation] = set()
        while pending:
            op = pending.pop()
            if op not in needed and op.op_type not in _SHAPE_READERS:
                needed.add(op)
                pending += [value.op for value in op.inputs]
        return {
            arg for arg in function.arguments if arg in needed and arg.result_types[0].dtype.kind in ("int", "bool")
        }

    def _shape_sources(self, op: Operation) -> list[Operation]:
        sources = [
            op.inputs[position].op
            for call in self._calls.calls(op)
            for position, argument in call.arguments.items()
            if argument in self._constants and position < len(op.inputs)
        ]
        signature = None if self._registry.is_function(op.op_type) else self._registry.find(op.op_type)
        roles = [arg.name for arg in slots(signature.inputs, op.attributes)] if signature else []
        return sources + [value.op for value, role in zip(op.inputs, roles, strict=False) if role in _SHAPE_INPUTS]

    def _add_reordered(self, function: Function, order: list[int]) -> str:
        (copy,) = Module(None, [function]).copy().functions
        copy.name = self._names.claim(f"{function.name}_launch")
        copy.arguments = [copy.arguments[position] for position in order]
        attributes: dict[str, Attribute] = dict(function.attributes)
        attributes.pop(dialect.GRADIENT, None)
        shapes = attributes.pop(dialect.INPUT_SHAPES, None)
        if isinstance(shapes, tuple) and len(shapes) == len(order):
            attributes[dialect.INPUT_SHAPES] = tuple(shapes[position] for position in order)
        keys = attributes.get(dialect.RESOURCE_ID_KEYS)
        if isinstance(keys, Tensor) and not keys.is_elided and keys.count <= len(order):
            moved = {old: new for new, old in enumerate(order)}
            positions = [moved.get(key, key) for key in keys.values()]
            attributes[dialect.RESOURCE_ID_KEYS] = Tensor.of_values(INT32, keys.shape, positions)
        copy.attributes = attributes
        self._module.functions.append(copy)
        return copy.name
