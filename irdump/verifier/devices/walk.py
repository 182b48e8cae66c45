"""Follows a run back from its outputs, through the functions that it calls.

A function is placed when it is called, without the nodes that its results do not need. What that function calls is
inlined first, so that unused results and arguments drop out too.
"""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.ir import Attributes, Function, Graph, Operation, Value
from irdump.ir.operations import ARGUMENT
from irdump.tfg import dialect
from irdump.tfg.calling import BY_OP_NAME
from irdump.tfg.kernels import XLA_MODULE, is_before
from irdump.verifier.subject import Subject

MUST_COMPILE = "_XlaMustCompile"
XLA_CLUSTER = "_xla_compile_id"
"""On each node that `tf.xla.experimental.compile` made."""
TPU_CLUSTER = "_tpu_replicate"
_LOWERED = "_lower_using_switch_merge"
_INTERFACE = f"{dialect.USER_PREFIX}api_implements"
_PREFERRED_DEVICE = f"{dialect.USER_PREFIX}api_preferred_device"
_GRADIENT_PARTNERS = [f"{dialect.USER_PREFIX}{way}_function_name" for way in ("forward", "backward")]
_NO_INLINE = f"{dialect.USER_PREFIX}_noinline"


class Certainty(enum.IntEnum):
    """How sure it is that a node is given a kernel."""

    NEVER = 0
    UNSERVED = 1
    """No entry point needs it. Python places it all the same, if it calls the function that holds it."""
    SOME_RUNS = 2
    """In a function that is called for some inputs only."""
    LOWERED_BRANCH = 3
    """It is given one whatever the inputs, but what it calls is not."""
    ALWAYS = 4


Mode = Literal["placed", "softly placed", "inherited", "compiled"]
"""How a node gets its device.

Grappler places a function softly as it inlines it. A function that no placer sees inherits the device of its caller.
"""


class Context(NamedTuple):
    mode: Mode
    certainty: Certainty


class Walk:
    """Follows edges and calls back from some roots. It visits a node at most once in each context."""

    def __init__(self, subject: Subject) -> None:
        self._calls = CallGraph(subject.module)
        self._graph_nodes = set(subject.module.graph or ())
        self._obeys_must_compile = not is_before(subject.release, "2.2")
        self._for_cpu = {_interface(one): one for one in subject.module.functions if _prefers(one, "CPU")}
        self._seen: set[tuple[Operation | Value | Function, Context]] = set()
        self._pending: list[tuple[Operation | Value | Function, Context]] = []
        self._passed: dict[tuple[Operation, Context], list[tuple[Value, Context]]] = defaultdict(list)
        """For each argument of an inlined function, what its callers pass."""
        self._inlined: dict[tuple[Operation, Context], list[tuple[Function, Context]]] = {}
        """For each inlined call, the functions that give its results."""
        self._fed: set[Value] = set()
        self.reached: dict[Mode, dict[Operation, Certainty]] = {mode: {} for mode in get_args(Mode)}
        self.sources: dict[Operation, list[Operation]] = defaultdict(list)
        """Across inlined calls: the nodes that give each argument, and each call's results."""

    def start(self, roots: Iterable[Operation | Value | Function], context: Context, fed: Iterable[Value] = ()) -> None:
        """A function among the roots is one that Python calls."""
        self._fed = set(fed)
        # Another entry point may feed less, and so need more.
        self._seen.difference_update([(part, context) for part in self._graph_nodes] if self._seen else ())
        for root in roots:
            if isinstance(root, Function) and self._must_compile(root.attributes, dialect.USER_PREFIX):
                self._need(root, context._replace(mode="compiled"))
            else:
                self._need(root, context)
        while self._pending:
            part, inner = self._pending.pop()
            if isinstance(part, Function):
                self._visit_function(part, inner)
            elif isinstance(part, Value):
                self._visit_result(part, inner)
            else:
                self._visit_node(part, inner)

    def _need(self, part: Operation | Value | Function, context: Context) -> None:
        if isinstance(part, Value):
            if part in self._fed:
                return
            self._need(part.op, context)
            if not self._calls.convention(part.op):
                return
        if (part, context) not in self._seen:
            self._seen.add((part, context))
            self._pending.append((part, context))

    def _must_compile(self, attributes: Attributes, prefix: str = "") -> bool:
        return self._obeys_must_compile and attributes.get(prefix + MUST_COMPILE) is True

    def _visit_function(self, function: Function, context: Context) -> None:
        is_pruned = context.certainty > Certainty.UNSERVED or context.mode == "compiled"
        for op in [] if is_pruned else function.operations:
            self._need(op, context)
        if function.terminator:
            self._need(function.terminator, context)

    def _visit_result(self, value: Value, context: Context) -> None:
        is_loop = value.op.op_type in dialect.WHILE_OPS
        for callee, inner in self._inline(value.op, context):
            for returned in callee.terminator.inputs[value.port : value.port + 1] if callee.terminator else ():
                self.sources[value.op].append(returned.op)
                self._need(returned, inner)
            for argument in callee.arguments[value.port : value.port + 1] if is_loop else ():
                self._need(argument, inner)

    def _visit_node(self, op: Operation, context: Context) -> None:
        inner = context
        if XLA_CLUSTER in op.attributes or self._must_compile(op.attributes):
            inner = context._replace(mode="compiled")
        if TPU_CLUSTER not in op.attributes:
            for mode in {inner.mode} if XLA_CLUSTER in op.attributes else {context.mode, inner.mode}:
                self.reached[mode][op] = max(context.certainty, self.reached[mode].get(op, Certainty.NEVER))
        for source in op.controls:
            self._need(source, context)
        if op.op_type == ARGUMENT:
            for value, outer in self._passed.get((op, context), ()):
                self._need(value, outer)
        elif not self._inline(op, context):
            for value in op.inputs:
                self._need(value, context)
            for region in op.regions:
                if region.terminator:
                    self._need(region.terminator, self._context_within(op, inner))
            for callee in self._callees(op, inner):
                self._need(callee, self._context_within(op, inner))

    def _inline(self, op: Operation, context: Context) -> list[tuple[Function, Context]]:
        """Bind the arguments of a call that is inlined, and give what it takes its results from. Else give nothing."""
        if (op, context) in self._inlined:
            return self._inlined[op, context]
        if not self._is_inlined(op, context):
            return []
        inner = self._context_within(op, context)
        calls = self._calls.calls(op)
        self._inlined[op, context] = [(call.callee, inner) for call in calls if call.gives != "nothing"]
        for value in op.inputs[: calls[0].first_carried]:
            self._need(value, context)
        for call in calls:
            for position, argument in call.arguments.items():
                self._pass(op.inputs[position], context, argument, inner)
                if op.op_type in dialect.WHILE_OPS:
                    self._pass(Value(op, position), context, argument, inner)
            if call.gives == "nothing" or (context.certainty == Certainty.UNSERVED and context.mode != "compiled"):
                self._need(call.callee, inner)
            for effect in call.callee.terminator.controls if call.callee.terminator else ():
                self._need(effect, inner)
        return self._inlined[op, context]

    def _pass(self, value: Value, outer: Context, argument: Operation, inner: Context) -> None:
        self._passed[argument, inner].append((value, outer))
        self.sources[argument].append(value.op)
        if (argument, inner) in self._seen:
            self._need(value, outer)

    def _is_inlined(self, op: Operation, context: Context) -> bool:
        convention = self._calls.convention(op)
        if not convention or TPU_CLUSTER in op.attributes or not (callees := self._calls.named_by(op)):
            return False
        if any(callee is None or callee.is_generic for callee in callees):
            return False
        if context.mode == "compiled":
            return convention.is_direct
        if op in self._graph_nodes or XLA_CLUSTER in op.attributes or self._must_compile(op.attributes):
            return False
        return (convention.is_direct and not any(map(_is_kept, callees))) or is_lowered(op)

    def _callees(self, op: Operation, context: Context) -> Sequence[Function]:
        if "TPU" in op.op_type or TPU_CLUSTER in op.attributes or op.op_type == XLA_MODULE:
            return ()
        functions = self._calls.functions
        names = [op.op_type] if self._calls.convention(op) is BY_OP_NAME else functions_named_in(op.attributes)
        if op.op_type in dialect.CASE_OPS and op.inputs and op.inputs[0].op.op_type == "DeviceIndex":
            names = _branch_for_cpu(names, op.inputs[0].op)
        callees = [functions[name] for name in names if name in functions]
        if context.mode == "compiled":
            return callees
        # Of the functions that implement one interface, the optimiser calls the one that suits the device.
        return [self._for_cpu.get(_interface(one), one) if _prefers(one, "GPU") else one for one in callees]

    def _context_within(self, op: Operation, context: Context) -> Context:
        """That of the functions or regions which a node runs."""
        mode, certainty = context
        if mode == "compiled" or op.op_type.startswith("Xla"):
            return Context("compiled", certainty)
        is_branch = dialect.REGION_OPS.get(op.op_type, op.op_type) in dialect.IF_OPS | dialect.CASE_OPS
        if is_lowered(op):
            return Context(mode, min(certainty, Certainty.LOWERED_BRANCH) if is_branch else certainty)
        is_call, is_dataset = op.op_type in dialect.PARTITIONED_CALLS, "Dataset" in op.op_type
        is_sure = is_call or is_dataset or op.op_type in dialect.WHILE_OPS or self._calls.convention(op) is BY_OP_NAME
        if not is_sure or certainty == Certainty.LOWERED_BRANCH:
            certainty = min(certainty, Certainty.SOME_RUNS)
        if is_call and not _is_kept(self._calls.direct_callee(op)):
            return Context("softly placed", certainty)
        return Context("placed" if is_call or is_dataset else "inherited", certainty)


def may_be_compiled(subject: Subject) -> set[Operation]:
    """At least all that a walk finds the model itself to have compiled, in a fraction of a walk's time."""
    asking = Graph()
    roots: list[Graph | Function] = []
    for body in subject.bodies:
        own = [op for alike in body.kinds.values() if _asks_for_xla(alike[0]) for op in alike]
        asking.operations += own
        # A region can use any value of the body around it.
        if dialect.USER_PREFIX + MUST_COMPILE in body.region.attributes or any(op.regions for op in own):
            roots.append(body.region)
    bodies = CallGraph(subject.module).reachable([asking, *roots])
    return {op for body in bodies for op in body.walk()}


def _asks_for_xla(op: Operation) -> bool:
    return op.op_type.startswith("Xla") or MUST_COMPILE in op.attributes or XLA_CLUSTER in op.attributes


def _prefers(function: Function, device_type: str) -> bool:
    return _INTERFACE in function.attributes and function.attributes.get(_PREFERRED_DEVICE) == device_type


def _interface(function: Function) -> Hashable:
    """The forward and the backward function of a gradient have the same name for it as the plain one."""
    return function.attributes[_INTERFACE], *(name in function.attributes for name in _GRADIENT_PARTNERS)


def _is_kept(function: Function | None) -> bool:
    """Whether it stays a function, where others are inlined."""
    return function is not None and bool(function.attributes.get(_NO_INLINE) or _INTERFACE in function.attributes)


def is_lowered(op: Operation) -> bool:
    """Whether it is control flow that becomes Switches and Merges before it is placed."""
    return op.attributes.get(_LOWERED) is True and op.op_type in dialect.FUNCTIONAL_OPS


def _branch_for_cpu(branches: list[str], index: Operation) -> list[str]:
    """The last branch is for every device that is not listed."""
    devices = index.attributes.get("device_names")
    position = devices.index("CPU") if isinstance(devices, tuple) and "CPU" in devices else len(branches)
    return branches[position : position + 1] or branches[-1:]
