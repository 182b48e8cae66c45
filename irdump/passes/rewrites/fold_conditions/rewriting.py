"""Carries out a plan in one body.

A decided Switch becomes an Identity, and so does a Merge with one live input. A decided If or Case becomes a call. Dead
nodes go, but for those that something still needs: they stay with the Switches that keep them dead.
"""

from __future__ import annotations

from collections.abc import Iterable, Set

from irdump.analysis.effects import Effects
from irdump.analysis.frames import Frames, is_back_edge
from irdump.analysis.uses import Uses
from irdump.ir import Attributes, Operation, Tensor, Value
from irdump.ir.types import INT32
from irdump.passes.rewrites.fold_conditions.deciding import BRANCH_OPS, Plan
from irdump.passes.rewrites.fold_conditions.waiting import Waits, with_dead_loops
from irdump.passes.rewrites.replacing import become
from irdump.tfg import dialect
from irdump.tfg.calling import CONVENTIONS
from irdump.tfg.colocation import COLOCATION
from irdump.tfg.names import UniqueNames

_READ_ONLY_INPUTS = "_read_only_resource_inputs"
_BRANCH_MARKS = ("_lower_using_switch_merge", dialect.FULL_TYPE)


class Rewrite:
    """`named` are the values that are known by name outside the body, and `fed` the nodes that may be fed."""

    def __init__(self, plan: Plan, effects: Effects, named: Set[Value], fed: Set[Operation]) -> None:
        self._frames = Frames(plan.body)
        self._plan = plan = with_dead_loops(plan, self._frames, effects, fed)
        self._effects = effects
        self._named = named
        self._fed = fed
        self._uses = Uses(plan.body)
        self._waits = Waits(plan, self._uses, effects, fed)
        names = [op.name for op in plan.body.nodes()]
        self._scopes = _scopes(names)
        self._names = UniqueNames([*names, *self._scopes])
        self._added: dict[Operation, list[Operation]] = {}
        self._moved: dict[Value, Value] = {}
        self._joins: dict[Operation, list[Operation]] = {}
        """Each Merge and ControlTrigger that loses its dead inputs, with what it waits for in their place."""
        staying = self._staying()
        self.removed = plan.dead - staying
        self.switches = {op for op in plan.taken if op.op_type in dialect.SWITCH_OPS and op not in staying}
        """Those that become an Identity."""
        self.branches = [op for op in plan.taken if op.op_type in BRANCH_OPS]
        self.changes = bool(self.removed or self.switches or self.branches or self._joins)

    def loses(self, value: Value) -> bool:
        """Whether the name of this value will stand for nothing, or for something else."""
        op = value.op
        is_lost_index = value.port > 0 and op in self._joins and not self._is_index_used(op)
        return op in self.removed or op in self.switches or is_lost_index

    def apply(self) -> list[Operation]:
        """Returns the nodes that may have lost their last user."""
        plan, body = self._plan, self._plan.body
        released = [source for op in (*self.removed, *plan.taken, *self._joins) for source in op.sources()]
        gates = {op: self._gate(op, op.inputs[1]) for op in plan.taken if op in self.switches}
        gates |= {op: self._gate(op, op.inputs[0]) for op in self.branches}
        for op, waits in self._joins.items():
            self._fold_join(op, waits)
        for op, gate in gates.items():
            op.controls = list(dict.fromkeys([*op.controls, *gate]))
            if op in self.switches:
                self._fold_switch(op)
            else:
                self._fold_branch(op)
        body.operations = [new for op in body if op not in self.removed for new in (*self._added.get(op, ()), op)]
        body.rewire(self._moved, {})
        return released

    def _staying(self) -> set[Operation]:
        """The dead nodes and the decided Switches that must stay as they are. Fills `_joins`."""
        plan = self._plan
        pending = [value.op for value in self._named if value.op in plan.dead or value.op in plan.taken]
        for op in plan.body.walk():
            if op not in plan.dead and (sources := plan.dead_sources(op)):
                waits = self._waits_in_place_of(op, sources)
                if waits is None:
                    pending += sources
                else:
                    self._joins[op] = waits
        staying = set()
        while pending:
            if (op := pending.pop()) not in staying:
                staying.add(op)
                pending += plan.dead_sources(op)
        return staying

    def _waits_in_place_of(self, op: Operation, sources: list[Operation]) -> list[Operation] | None:
        """None if the live node cannot do without these dead ones."""
        waits = self._waits.effects_behind(sources)
        if op.op_type == "ControlTrigger":
            if self._frames.of(op) and not waits and self._plan.dead.issuperset(op.controls):
                waits = [self._waits.cause(sources[0])]  # It needs an input to stay in its loop.
        elif op.op_type not in dialect.MERGE_OPS or not self._can_shrink(op):
            return None
        frame = self._frames.of(op)
        fits = all(self._frames.of_results(source) is frame and source not in self._fed for source in waits)
        return waits if fits and op not in self._fed else None

    def _can_shrink(self, merge: Operation) -> bool:
        if any(is_back_edge(value.op, merge) for value in merge.inputs):
            return False
        live = sum(not self._plan.is_dead(value) for value in merge.inputs)
        can_give_index = live == len(merge.inputs) or (live == 1 and merge.op_type != "RefMerge")
        return can_give_index or not self._is_index_used(merge)

    def _is_index_used(self, merge: Operation) -> bool:
        index = Value(merge, 1)
        return index in self._named or bool(self._uses.of_value(index))

    def _add(self, before: Operation, role: str, new: Operation) -> Operation:
        new.name, new.device, new.location = self._names.claim(f"{before.name}/{role}"), before.device, before.location
        self._added.setdefault(before, []).append(new)
        return new

    def _add_identity(self, before: Operation, role: str, value: Value) -> Operation:
        dtype = value.dtype.base
        return self._add(before, role, Operation("Identity", "", [value], (), (dtype.tensor,), {"T": dtype}))

    def _gate(self, op: Operation, condition: Value) -> list[Operation]:
        """What keeps the node dead when its condition is, and behind the effects that lead to that."""
        if not self._waits.matters(condition.op):
            return []
        if condition.op.op_type in dialect.SWITCH_OPS:  # Waiting for it would not tell its results apart.
            return [self._add_identity(op, "pivot", condition)]
        return [condition.op]

    def _fold_switch(self, op: Operation) -> None:
        port = self._plan.taken[op]
        self._moved[Value(op, port)] = Value(op)
        _become_identity(op, op.inputs[0], port)

    def _fold_join(self, op: Operation, waits: Iterable[Operation]) -> None:
        plan = self._plan
        op.controls = list(dict.fromkeys([*(source for source in op.controls if source not in plan.dead), *waits]))
        live = {position: value for position, value in enumerate(op.inputs) if not plan.is_dead(value)}
        if len(live) == len(op.inputs):
            return
        if len(live) > 1:
            op.inputs, op.attributes = list(live.values()), {**op.attributes, "N": len(live)}
            return
        if any(map(self._waits.may_be_dead, op.controls)):  # A Merge does not die with what it waits for.
            op.controls = [self._add(op, "waits", Operation("ControlTrigger", controls=op.controls))]
        [(position, value)] = live.items()
        if not self._is_index_used(op):
            _become_identity(op, value, 0)
            return
        taken = self._add_identity(op, "taken", value)
        attributes: Attributes = {"dtype": INT32, "value": Tensor.of_values(INT32, (), [position])}
        index = self._add(op, "value_index", Operation("Const", "", (), [taken], (INT32.tensor,), attributes))
        become(op, "IdentityN", [Value(taken), Value(index)], T=(value.dtype.base, INT32))

    def _fold_branch(self, op: Operation) -> None:
        old = op.attributes
        callee = CONVENTIONS[op.op_type].references(old)[self._plan.taken[op]]
        op.op_type = "PartitionedCall" if op.op_type.startswith("Stateless") else "StatefulPartitionedCall"
        op.inputs = op.inputs[1:]
        signature = self._effects.signature(op)
        assert callee is not None, "the plan follows only functions that are there"
        new = {key: mark for key, mark in old.items() if key.startswith("_") and key not in _BRANCH_MARKS}
        if isinstance(positions := old.get(_READ_ONLY_INPUTS), tuple):
            new[_READ_ONLY_INPUTS] = tuple(position - 1 for position in positions if isinstance(position, int))
        new["Tin"] = tuple(value.dtype.base for value in op.inputs)
        new["Tout"] = tuple(value.dtype for value in op.results)
        op.attributes = {**(signature.defaults() if signature else {}), **new, "f": callee}
        if op.name in self._scopes or op in self._added:
            self._move_call(op)

    def _move_call(self, op: Operation) -> None:
        """TensorFlow inlines a call's nodes as `CALL/NODE`, and aborts if that is taken, as `cond/Identity` is."""
        call = self._add(op, "call", Operation(op.op_type, "", op.inputs, op.controls, op.result_types, op.attributes))
        op.controls = [call]  # Its results do not wait for its effects.
        if call.results:
            become(op, "IdentityN", call.results, T=op.attributes["Tout"])
        else:
            become(op, "NoOp", [])


def _scopes(names: Iterable[str]) -> set[str]:
    """`a` and `a/b`, for `a/b/c`."""
    scopes = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in scopes:
            scopes.add(name)
    return scopes


def _become_identity(op: Operation, value: Value, port: int) -> None:
    """Of the result at `port`, which becomes the first."""
    attributes = {key: op.attributes[key] for key in ("T", COLOCATION) if key in op.attributes}
    shapes = op.attributes.get(dialect.OUTPUT_SHAPES)
    if isinstance(shapes, tuple) and port < len(shapes):
        attributes[dialect.OUTPUT_SHAPES] = (shapes[port],)
    op.op_type = "RefIdentity" if op.op_type in dialect.REF_FLOW_OPS else "Identity"
    op.inputs, op.result_types, op.attributes = [value], op.result_types[port : port + 1], attributes
