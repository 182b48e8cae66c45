"""Replaces calls, by name or partitioned, with copies of their functions' bodies.

The call itself stays as an Identity of the results, so its name, its users and its control edges hold. The copy starts
after the call's control inputs and the effects behind its operands, and that Identity waits for the copy's effects.
"""

from __future__ import annotations

from irdump.analysis.effects import Effects, has_v1_control_flow
from irdump.analysis.order import topological_order
from irdump.analysis.rewritable import is_rewritable
from irdump.ir import Function, Graph, Module, Operation, Value
from irdump.ir.locations import CallSite
from irdump.ir.operations import ARGUMENT
from irdump.passes.interface import Endpoints
from irdump.passes.rewrites.inline.inlinable import Inlinable, Template
from irdump.passes.rewrites.replacing import become
from irdump.tfg.colocation import with_colocation_renamed
from irdump.tfg.devices import parse_device
from irdump.tfg.dialect import ENTER_OPS
from irdump.tfg.names import UniqueNames

_MOST_ADDED_NODES = 500_000
"""Calls that each make two calls grow exponentially, so those that would pass this stay calls."""
_LONGEST_PREFIX = 200
_DEEPEST_LOCATION = 64


def inline(module: Module, endpoints: Endpoints, *, functions: bool = True) -> bool:
    """Replace calls with the bodies of their functions."""
    if not module.functions:
        return False
    inliner = _Inliner(module)
    calls = inliner.inlinable.calls
    # From the top down, so that no time goes into a function whose every call is inlined.
    bodies: list[Graph | Function] = [module.graph] if module.graph else []
    if functions:
        called = {callee for body in module.bodies() for callee in calls.callees(body)}
        bodies += [function for function in module.functions if function not in called]
    seen = set(bodies)
    changed = False
    for body in bodies:
        if isinstance(body, Graph) or is_rewritable(body, module):
            changed = inliner.expand(body) or changed
        if functions:
            callees = [callee for callee in calls.callees(body) if callee not in seen]
            bodies += callees
            seen.update(callees)
    return changed


class _Inliner:
    def __init__(self, module: Module) -> None:
        self.effects = Effects(module)
        self.inlinable = Inlinable(module, self.effects)
        self._budget = _MOST_ADDED_NODES

    def expand(self, body: Graph | Function) -> bool:
        """Inline the calls in the body, and those that come with them."""
        chosen = set()
        for op in body:
            template = self.inlinable.template(op)
            if template and self.inlinable.sizes[template.function] <= self._budget:
                self._budget -= self.inlinable.sizes[template.function]
                chosen.add(op)
        if not chosen:
            return False
        host = _Host(body, self.effects)
        operations: list[Operation] = []
        pending = [(op, op in chosen, host.has_v1_control_flow) for op in reversed(body.operations)]
        while pending:
            op, may_inline, is_v1 = pending.pop()
            if may_inline and (template := self.inlinable.template(op)):
                is_v1 = is_v1 or template.has_v1_control_flow
                pending.append((op, False, is_v1))
                pending += [(new, True, is_v1) for new in reversed(_Splice(host, op, template, is_v1).run())]
            else:
                operations.append(op)
        body.operations = operations
        if isinstance(body, Function):
            self.inlinable.forget(body)
        return True


class _Host:
    """The body that calls are inlined into."""

    def __init__(self, body: Graph | Function, effects: Effects) -> None:
        self.effects = effects
        self.has_v1_control_flow = has_v1_control_flow(body)
        self.after_effects = effects.add_dependents(set(), topological_order(body))
        self.names = UniqueNames(op.name for op in (*body.arguments, *body))
        self.frames = UniqueNames(str(op.attributes.get("frame_name")) for op in body if op.op_type in ENTER_OPS)


class _Splice:
    """The inlining of one call. With `is_v1`, the call may be dead or in a loop, and all of the copy must be too."""

    def __init__(self, host: _Host, call: Operation, template: Template, is_v1: bool) -> None:
        self._host = host
        self._call = call
        self._template = template
        self._is_v1 = is_v1
        is_usable = 0 < len(call.name) <= _LONGEST_PREFIX
        self._prefix = call.name if is_usable else "inlined"
        self._copies: dict[Operation, Operation] = {}

    def run(self) -> list[Operation]:
        """Returns the new operations."""
        gate = self._copy_arguments()
        self._copy_body(gate)
        added = [*self._copies.values()]
        added[len(self._call.inputs) : len(self._call.inputs)] = gate
        self._become_result(gate)
        used = {source for op in (*added, self._call) for source in op.sources()}
        added = [op for op in added if op in used]
        self._host.effects.add_dependents(self._host.after_effects, added)
        return added

    def _name(self, op: Operation) -> str:
        return self._host.names.claim(f"{self._prefix}/{op.name or op.op_type.removeprefix('tfg.')}")

    def _copy_arguments(self) -> list[Operation]:
        """Each becomes an Identity. Returns the NoOp that opens the copy, if it needs one."""
        call, host = self._call, self._host
        waits, reads = list(call.controls), []
        for argument, value in zip(self._template.function.arguments, call.inputs, strict=True):
            attributes = {"T": value.dtype.base}
            copy = Operation("Identity", self._name(argument), [value], (), argument.result_types, attributes)
            self._copies[argument] = copy
            if host.effects.is_ref(value):
                reads.append(copy)
            elif self._is_v1 or value.op in host.after_effects:
                waits.append(copy)
        for read in reads:  # A call reads a ref when it starts.
            read.controls = waits
        waits = waits + reads
        return [Operation("NoOp", host.names.claim(f"{self._prefix}/start"), controls=waits)] if waits else []

    def _copy_body(self, gate: list[Operation]) -> None:
        copies, operations = self._copies, self._template.operations
        for op in operations:
            copy = copies[op] = Operation(op.op_type, self._name(op), result_types=op.result_types)
            copy.device, copy.location = _placed(op.device, self._call.device), op.location or self._call.location
            if op.location and self._call.location:
                outer = self._call.location
                frames = outer.frames if isinstance(outer, CallSite) else (outer,)
                copy.location = CallSite((op.location, *frames[:_DEEPEST_LOCATION]))
        renamed = {op.name: copy.name for op, copy in copies.items()}
        frames_renamed: dict[str, str] = {}
        # Outside v1 control flow a constant need not wait, and it is of more use to the other clean-ups if it does not.
        free = {op for op in operations if op.op_type == "Const" and not op.controls and not self._is_v1}
        for op in operations:
            copy = copies[op]
            copy.inputs = [Value(copies[source], port) for source, port in op.inputs]
            copy.controls = [copies[source] for source in op.controls]
            if gate and op not in free and all(s.op_type == ARGUMENT or s in free for s in op.sources()):
                copy.controls = [*copy.controls, *gate]
            copy.attributes = with_colocation_renamed(op.attributes, renamed.get)
            if op.op_type in ENTER_OPS and isinstance(frame := op.attributes.get("frame_name"), str):
                if frame not in frames_renamed:
                    frames_renamed[frame] = self._host.frames.claim(f"{self._prefix}/{frame}")
                copy.attributes = {**copy.attributes, "frame_name": frames_renamed[frame]}

    def _become_result(self, gate: list[Operation]) -> None:
        call, template, copies = self._call, self._template, self._copies
        returns = template.function.terminator
        assert returns, "the verifier checks this"
        results = [Value(copies[source], port) for source, port in returns.inputs]
        # An effect in a branch or a loop cannot be waited for, but then a result depends on it.
        waits = [copies[op] for op in (*returns.controls, *(() if template.has_v1_control_flow else template.effects))]
        call.controls = list(dict.fromkeys([*waits, *gate]))
        dtypes = tuple(value.dtype for value in call.results)
        if len(dtypes) > 1:
            become(call, "IdentityN", results, T=dtypes)
        elif dtypes:
            become(call, "Identity", results, T=dtypes[0])
        else:
            become(call, "NoOp", results)


def _placed(device: str, caller: str) -> str:
    """A node takes the call's device if it has none, and the call's task if it names none."""
    if not device or not caller:
        return device or caller
    own, callers = parse_device(device), parse_device(caller)
    if not (own and callers) or str(own.task_only()) or not (task := str(callers.task_only())):
        return device
    return f"{task}/{device.removeprefix('/')}"
