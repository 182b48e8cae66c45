"""Which calls can give way to their function's body, with no change in what the graph does."""

from __future__ import annotations

import attrs

from irdump.analysis.calls import CallGraph
from irdump.analysis.effects import MERE_READS, Effects, has_v1_control_flow
from irdump.analysis.order import topological_order
from irdump.analysis.rewritable import is_rewritable
from irdump.analysis.uses import needed_by
from irdump.ir import Attributes, Function, Module, Operation
from irdump.ir.operations import ARGUMENT
from irdump.tfg import dialect

# With one of these set, on the function or the call, the boundary means something to TensorFlow or a converter.
_BOUNDARY_MARKS = (
    *("_noinline", "_XlaMustCompile", "_XlaCompile", "_xla_compile_id", "_xla_outside_compilation", "_tpu_replicate"),
    *("_implements", "_reference", "api_implements", "executor_type"),
)


@attrs.frozen
class Template:
    """What is copied of a function."""

    function: Function
    operations: list[Operation]
    """Those that its returns need, in topological order."""
    effects: list[Operation]
    has_v1_control_flow: bool


class Inlinable:
    """Answers for one module."""

    def __init__(self, module: Module, effects: Effects) -> None:
        self.calls = CallGraph(module)
        self._module = module
        self._effects = effects
        self._templates: dict[Function, Template | None] = {}
        self.sizes: dict[Function, int] = {}
        """How many nodes inlining a function adds at most. One that is, or leads to, a recursive one has none."""
        for function in self.calls.reachable(module.functions):
            assert isinstance(function, Function), "nothing calls the graph"
            callees = [callee for op in function if (callee := self.calls.direct_callee(op))]
            if all(callee in self.sizes for callee in callees):
                own = len(function.arguments) + len(function.operations) + 1
                self.sizes[function] = min(own + sum(map(self._size_within, callees)), 1 << 62)

    def template(self, call: Operation) -> Template | None:
        """None if the operation is no call, or one that must stay."""
        callee = self.calls.direct_callee(call)
        if callee is None or callee not in self.sizes or _is_marked(call.attributes, ""):
            return None
        # TensorFlow gives each call a gradient of this kind, which is the function's own.
        if not str(call.attributes.get("_gradient_op_type", "PartitionedCall")).startswith("PartitionedCall"):
            return None
        given = [value.dtype.base for value in call.inputs], [value.dtype for value in call.results]
        if given != ([arg.result_types[0].dtype for arg in callee.arguments], [r.type.dtype for r in callee.results]):
            return None
        return self._template_of(callee)

    def forget(self, function: Function) -> None:
        """To be called once a function has been edited."""
        self._templates.pop(function, None)

    def _size_within(self, callee: Function) -> int:
        return self.sizes[callee] if self._template_of(callee) else 0

    def _template_of(self, function: Function) -> Template | None:
        if function not in self._templates:
            self._templates[function] = self._make_template(function)
        return self._templates[function]

    def _make_template(self, function: Function) -> Template | None:
        assert function.terminator, "the verifier checks this"
        if dialect.GRADIENT in function.attributes or _is_marked(function.attributes, "tf."):
            return None
        if not is_rewritable(function, self._module):
            return None
        if any(dialect.IS_REF in argument.attributes for argument in function.arguments):
            return None
        needed = needed_by(function.terminator.sources())
        effects = [op for op in function if not self._effects.is_pure(op)]
        # An effect that no return waits for runs under some of TensorFlow's executors, and not under others.
        if any(owns_state(op) if op in needed else op.op_type not in MERE_READS for op in effects):
            return None
        is_v1 = has_v1_control_flow(function)
        if is_v1 and (function.terminator.controls or any(map(_merges_argument, function))):
            return None  # Deadness stops at the function's boundary, and would cross it.
        operations = [op for op in topological_order(function) if op in needed]
        return Template(function, operations, [op for op in effects if op in needed], is_v1)


def _is_marked(attributes: Attributes, prefix: str) -> bool:
    return any(attributes.get(prefix + mark) for mark in _BOUNDARY_MARKS)


def owns_state(op: Operation) -> bool:
    """Whether all calls share something that goes with this node: a seeded generator, or a resource of its name."""
    attributes = op.attributes
    is_named_by_node = attributes.get("shared_name") == "" or attributes.get("var_name") == ""
    return is_named_by_node or bool(attributes.get("seed") or attributes.get("seed2"))


def _merges_argument(op: Operation) -> bool:
    return op.op_type in dialect.MERGE_OPS and any(value.op.op_type == ARGUMENT for value in op.inputs)
