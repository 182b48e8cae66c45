"""Finds which way each condition goes, by following constants through a body and into the functions that it calls.

A value counts as constant if it has that value whenever it is live. What is dead follows TensorFlow's executor:

- A node is dead if a data input is, or a node that it waits for. Waiting for a live Switch is not.
- A Merge is dead if all its data inputs are, whatever it waits for.
- A ControlTrigger never is, and a Send or a Recv runs to pass deadness on.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import attrs

from irdump.analysis.calls import Call, CallGraph
from irdump.analysis.frames import is_back_edge
from irdump.analysis.order import topological_order
from irdump.ir import Function, Graph, Module, Operation, Tensor, Value
from irdump.ir.types import BOOL, INT32
from irdump.passes.protection import Protection
from irdump.passes.rewrites.fold_constants.folding import Evaluator
from irdump.passes.rewrites.inline.inlinable import owns_state
from irdump.tfg import dialect

BRANCH_OPS = dialect.IF_OPS | dialect.CASE_OPS
_FORWARDING_OPS = dialect.ENTER_OPS | {"Identity", "IdentityN", "Snapshot", "StopGradient", "PreventGradient"}
_NEVER_DEAD = dialect.TRANSFER_OPS | {"ControlTrigger"}
_NAMED_ELSEWHERE = (dialect.GRADIENT, "tf.api_implements", "tf._implements")
"""A function with one of these may be swapped for another or differentiated by name, so it is never copied."""
_LARGEST_ARGUMENT = 64
"""In elements. Larger constants are weights, which decide nothing."""
_DEEPEST_CALL = 64
_MOST_VISITS = 2_000_000
"""Of nodes in functions with constant arguments, whose combinations can grow exponentially."""

_Arguments = tuple[tuple[Operation, Tensor], ...]


@attrs.define(eq=False)
class Plan:
    """What can be folded in a body, given its constant arguments. Calls that decide the same share one."""

    body: Graph | Function
    taken: dict[Operation, int] = attrs.Factory(dict)
    """The live result of each Switch, and the function of each If and Case, whose condition is constant."""
    dead: set[Operation] = attrs.Factory(set)
    callees: dict[Operation, dict[int, Plan]] = attrs.Factory(dict)
    """By their positions, the functions of a node in which its arguments decide more than any call's would."""

    def is_dead(self, value: Value) -> bool:
        op = value.op
        return op in self.dead or (op.op_type in dialect.SWITCH_OPS and self.taken.get(op, value.port) != value.port)

    def dead_sources(self, op: Operation) -> list[Operation]:
        """The dead nodes that it depends on directly, and the Switches whose dead results it reads."""
        read = [value.op for value in op.inputs if self.is_dead(value)]
        return read + [source for source in op.controls if source in self.dead]


class Planner:
    """Answers for one module, which must not change meanwhile."""

    def __init__(self, module: Module, protections: Mapping[Graph | Function, Protection]) -> None:
        self.calls = CallGraph(module)
        self.evaluator = Evaluator(module)
        self.protections = protections
        self._outcomes: dict[tuple[Graph | Function, _Arguments], tuple[Plan, list[Tensor | None]]] = {}
        self._plans: dict[Hashable, Plan] = {}
        self._open: set[Graph | Function] = set()
        self._visits = 0
        callers = Counter(one for body in module.bodies() for op in body for one in self.calls.named_by(op))
        self._followed = {
            function
            for function in module.functions
            if function in protections and function.attributes.keys().isdisjoint(_NAMED_ELSEWHERE)
            if callers[function] < 2 or not any(map(owns_state, function))  # Copies would not share that state.
        }

    def plan(self, body: Graph | Function) -> Plan:
        """The one that holds for any arguments."""
        return self._outcome(body, ())[0]

    def follow(self, callee: Function, arguments: _Arguments) -> tuple[Plan | None, list[Tensor | None]]:
        """The plan for one call, if it is not the general one, and its constant results."""
        if callee not in self._followed or callee in self._open or len(self._open) > _DEEPEST_CALL:
            return None, []
        plan, results = self._outcome(callee, arguments if self._visits < _MOST_VISITS else ())
        return None if plan is self.plan(callee) else plan, results

    def _outcome(self, body: Graph | Function, arguments: _Arguments) -> tuple[Plan, list[Tensor | None]]:
        if (body, arguments) not in self._outcomes:
            self._visits += len(body.operations) if arguments else 0
            self._open.add(body)
            walk = _Walk(self, body, arguments, loops_may_die=True)
            if not walk.run():
                walk = _Walk(self, body, arguments, loops_may_die=False)
                walk.run()
            self._open.remove(body)
            plan = walk.plan
            callees = frozenset((op, *entry) for op, plans in plan.callees.items() for entry in plans.items())
            plan = self._plans.setdefault((body, frozenset(plan.taken.items()), callees), plan)
            returned = body.terminator.inputs if body.terminator else ()
            self._outcomes[body, arguments] = plan, [walk.constants.get(value) for value in returned]
        return self._outcomes[body, arguments]


class _Walk:
    """One sweep over a body. With `loops_may_die`, the Merge of a loop is taken to be dead if its Enter is."""

    def __init__(self, planner: Planner, body: Graph | Function, arguments: _Arguments, *, loops_may_die: bool) -> None:
        self._planner = planner
        self._unknown = planner.protections[body].replaceable
        self._loops_may_die = loops_may_die
        self.plan = Plan(body)
        self.constants = {Value(op): tensor for op, tensor in arguments if op not in self._unknown}

    def run(self) -> bool:
        """False if a Merge that was taken to be dead has a live back edge."""
        plan = self.plan
        for op in topological_order(plan.body):
            if op in self._unknown:
                continue
            if plan.taken and self._is_dead(op):
                plan.dead.add(op)
                continue
            for value, tensor in zip(op.results, self._results(op), strict=False):
                if tensor is not None:
                    self.constants[value] = tensor
        return all(all(map(plan.is_dead, op.inputs)) for op in plan.dead if op.op_type in dialect.MERGE_OPS)

    def _is_dead(self, op: Operation) -> bool:
        plan = self.plan
        if op.op_type in dialect.MERGE_OPS:
            inputs = [value for value in op.inputs if not (self._loops_may_die and is_back_edge(value.op, op))]
            return bool(inputs) and all(map(plan.is_dead, inputs))
        return bool(plan.dead_sources(op)) and op.op_type not in _NEVER_DEAD

    def _results(self, op: Operation) -> Sequence[Tensor | None]:
        inputs = [self.constants.get(value) for value in op.inputs]
        if op.op_type == "Const":
            tensor = op.attributes.get("value")
            return [tensor] if isinstance(tensor, Tensor) and not tensor.is_elided else []
        if op.op_type in _FORWARDING_OPS:
            return inputs
        if op.op_type in dialect.SWITCH_OPS and len(inputs) == 2:
            if (port := _switch_port(op, inputs[1])) is not None:
                self.plan.taken[op] = port
            return inputs[:1] * len(op.result_types)
        if op.op_type in dialect.MERGE_OPS:
            live = [position for position, value in enumerate(op.inputs) if not self.plan.is_dead(value)]
            return [inputs[live[0]], Tensor.of_values(INT32, (), live)] if len(live) == 1 else []
        if convention := self._planner.calls.convention(op):
            return self._call(op, inputs) if convention.keeps_shapes and convention.kind != "for" else []
        known = [tensor for tensor in inputs if tensor is not None]
        return (known and len(known) == len(inputs) and self._planner.evaluator.results(op, known)) or []

    def _call(self, op: Operation, inputs: list[Tensor | None]) -> Sequence[Tensor | None]:
        calls = dict(enumerate(self._planner.calls.calls(op)))
        if not calls or len(calls) != len(self._planner.calls.named_by(op)):
            return []
        if op.op_type in BRANCH_OPS and inputs and (branch := _branch(op, inputs[0], len(calls))) is not None:
            self.plan.taken[op] = branch
            calls = {branch: calls[branch]}
        loop = next((call for call in calls.values() if call.gives == "next iteration"), None)
        if loop:
            inputs = [tensor if _is_invariant(loop, position) else None for position, tensor in enumerate(inputs)]
        outcomes = []
        for position, call in calls.items():
            passed = [(argument, inputs[place]) for place, argument in call.arguments.items()]
            small = tuple((argument, one) for argument, one in passed if one and one.count <= _LARGEST_ARGUMENT)
            plan, results = self._planner.follow(call.callee, small)
            outcomes.append(results)
            if plan:
                self.plan.callees.setdefault(op, {})[position] = plan
        if loop:
            return inputs
        return [each[0] if len(set(each)) == 1 else None for each in zip(*outcomes, strict=False)]


def _scalar(tensor: Tensor | None) -> object:
    is_plain = tensor and tensor.shape == () and tensor.dtype.kind in ("bool", "int", "uint", "float", "string")
    return tensor.values()[0] if tensor and is_plain else None


def _index(tensor: Tensor | None, count: int) -> int | None:
    """One that is out of range picks the last."""
    index = _scalar(tensor) if tensor and tensor.dtype is INT32 else None
    if not isinstance(index, int):
        return None
    return index if 0 <= index < count else count - 1


def _switch_port(op: Operation, condition: Tensor | None) -> int | None:
    if op.op_type == "_SwitchN":
        return _index(condition, len(op.result_types))
    verdict = _scalar(condition) if condition and condition.dtype is BOOL else None
    return None if verdict is None else int(bool(verdict))


def _branch(op: Operation, condition: Tensor | None, count: int) -> int | None:
    if op.op_type in dialect.CASE_OPS:
        return _index(condition, count)
    verdict = _scalar(condition)
    return None if verdict is None else int(not verdict)


def _is_invariant(body: Call, position: int) -> bool:
    """Whether a loop's body hands this argument on as it is."""
    returned = body.callee.terminator.inputs if body.callee.terminator else ()
    if position >= len(returned):
        return False
    op, seen = returned[position].op, set()
    while op.op_type == "Identity" and op.inputs and op not in seen:
        seen.add(op)
        op = op.inputs[0].op
    return op is body.arguments.get(position)
