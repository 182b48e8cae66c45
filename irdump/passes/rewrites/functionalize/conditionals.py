"""Turns Switches and Merges into Ifs and Cases, in one sweep that puts each node into a branch for its guard."""

from __future__ import annotations

from collections.abc import Iterable

from irdump.analysis.order import topological_order
from irdump.ir import Function, Operation, Region, Tensor, TensorType, Value
from irdump.ir.types import BOOL, INT32
from irdump.passes.rewrites.functionalize.blocks import Block, Blocks, Conditional
from irdump.passes.rewrites.functionalize.guards import ALWAYS, NEVER, Choice, Guard, Guards
from irdump.passes.rewrites.functionalize.library import Library, become_identity, passed_type
from irdump.tfg.dialect import MERGE_OPS, SWITCH_OPS


def replace_conditionals(
    region: Region, guards: Guards, needed: set[Operation], fetched: Iterable[Value], library: Library
) -> list[Function]:
    """Keep the `needed` nodes, of which each Merge stays as an Identity. Returns the new functions."""
    placer = _Placer(region, guards, needed, fetched)
    for op in guards.order:
        if op in needed:
            placer.place(op)
    if region.terminator:
        placer.connect(region.terminator, ALWAYS)
    functions = placer.blocks.finish(library)
    region.operations = topological_order(Region(placer.blocks.top.operations))
    return functions


class _Placer:
    def __init__(self, region: Region, guards: Guards, needed: set[Operation], fetched: Iterable[Value]) -> None:
        self.blocks = Blocks(region)
        self._guards = guards
        users = [*needed, *filter(None, [region.terminator])]
        self._awaited = {source for op in users for source in op.controls}
        self._second_results = {op for op, port in (*fetched, *(v for user in users for v in user.inputs)) if port}
        self._latest: dict[Choice, Conditional] = {}
        self._selectors: dict[Choice, Value] = {}
        """The selector input of the latest Switch of each choice."""
        self._identities: dict[Operation, Operation] = {}
        """For each Switch with control edges, the IdentityN that takes them over."""
        self._arguments: dict[Operation, tuple[Conditional, int]] = {}
        """The argument that each Switch has become."""

    def place(self, op: Operation) -> None:
        guard = self._guards.of[op]
        if op.op_type in SWITCH_OPS:
            self._switch(op, guard)
        elif op.op_type in MERGE_OPS:
            self._merge(op, guard)
        else:
            self.blocks.add(op, self.connect(op, guard))
            if op.op_type == "ControlTrigger":
                op.op_type = "NoOp"

    def connect(self, op: Operation, guard: Guard) -> Block:
        """Pass the node's inputs to the open block for the guard, and return that block."""
        if guard is ALWAYS and all(self.blocks.block_of.get(source) is self.blocks.top for source in op.sources()):
            return self.blocks.top
        for value in op.inputs:
            self._leave(self._guards.of_value(value), guard)
        block = self._wait(op, guard)
        op.inputs = [self._pass_to(value, block) for value in op.inputs]
        return block

    def _wait(self, op: Operation, guard: Guard) -> Block:
        sources = [source for source in op.controls if self._guards.of[source] is not NEVER]
        for source in sources:
            self._leave(self._guards.of[source], guard)
        block = self._block(guard)
        op.controls = [
            awaited for source in sources if (awaited := self.blocks.wait(self._identities.get(source, source), block))
        ]
        if len(op.controls) > 1 and op in self._guards.of:  # A function's control returns are named, and may repeat.
            op.controls = list(dict.fromkeys(op.controls))
        return block

    def _leave(self, source: Guard, target: Guard) -> None:
        """Seal the conditional that an edge between these guards would leave."""
        if source is not target:
            for choice, _ in source.below(source.shared_with(target))[:1]:
                if choice in self._latest:
                    self._latest[choice].seal()

    def _block(self, guard: Guard) -> Block:
        """The open block for a guard. Opens the conditionals that it needs."""
        missing: list[tuple[Choice, int]] = []
        block = self.blocks.top
        while guard.choice:
            latest = self._latest.get(guard.choice)
            if latest and not latest.is_sealed:
                block = latest.branches[guard.side]
                break
            missing.append((guard.choice, guard.side))
            guard = guard.outer
        for choice, side in reversed(missing):
            selector = self._selectors.get(choice, choice.predicate.selector)
            self._leave(self._guards.of_value(selector), choice.outer)
            selector_type = (INT32 if selector.dtype is INT32 else BOOL).tensor
            self._latest[choice] = self.blocks.open(block, self._source(selector), selector_type, len(choice.sides))
            block = self._latest[choice].branches[side]
        return block

    def _source(self, value: Value, within: Conditional | None = None) -> Value:
        """Look through Switches: to an argument of an open conditional or of `within`, or else to the data."""
        while value.op.op_type in SWITCH_OPS:
            if value.op in self._arguments:
                conditional, slot = self._arguments[value.op]
                if conditional is within or not conditional.is_sealed:
                    return Value(conditional.branches[value.port].arguments[slot])
            value = Value(self._identities[value.op]) if value.op in self._identities else value.op.inputs[0]
        return value

    def _pass_to(self, value: Value, block: Block, value_type: TensorType | None = None) -> Value:
        source = self._source(value, block.conditional)
        if self.blocks.block_of[source.op] is block:
            return source
        return self.blocks.pass_to(source, value_type or passed_type(value), block)

    def _switch(self, op: Operation, guard: Guard) -> None:
        data, selector = op.inputs
        data_type = passed_type(Value(op))
        for value in op.inputs:
            self._leave(self._guards.of_value(value), guard)
        if op.controls or op in self._awaited or self._guards.selector(selector)[1]:
            types = data_type, (BOOL if op.op_type == "Switch" else INT32).tensor
            identity = Operation("", op.name, (), op.controls, types, device=op.device, location=op.location)
            become_identity(identity, op.inputs)
            self._guards.of[identity] = guard
            self.blocks.add(identity, self.connect(identity, guard))
            self._identities[op], data = identity, Value(identity)
        if choice := self._guards.choices.get(op):
            self._selectors[choice] = selector
            block = self._block(choice.sides[0])
            seen = self.blocks.pass_to(self._source(data), data_type, block)
            self._arguments[op] = self._latest[choice], self.blocks.slot_of[seen.op]

    def _merge(self, op: Operation, guard: Guard) -> None:
        plan, value_type = self._guards.merge_plans[op], passed_type(Value(op))
        values = {side: op.inputs[position] for side, position in plan.inputs.items()}
        for side, value in values.items():
            self._leave(self._guards.of_value(value), side)
        indices: dict[Guard, Value | int] = dict(plan.inputs)
        for choice in plan.choices:
            conditional = self._joining(choice, values)
            conditional.op.name = conditional.op.name or op.name
            conditional.op.location = conditional.op.location or op.location
            conditional.op.device = conditional.op.device or op.device
            branches = list(zip(choice.sides, conditional.branches, strict=True))
            given = [self._pass_to(values[side], branch, value_type) for side, branch in branches]
            if op in self._second_results:
                picked = [self._index(indices[side], branch) for side, branch in branches]
                indices[choice.outer] = conditional.add_result(picked, INT32.tensor)
            values[choice.outer] = conditional.add_result(given, value_type)
        block = self._wait(op, guard)
        forwarded = [self._pass_to(values[guard], block, value_type)]
        if op in self._second_results:
            forwarded.append(self._index(indices[guard], block))
        become_identity(op, forwarded)
        self.blocks.add(op, block)

    def _joining(self, choice: Choice, values: dict[Guard, Value]) -> Conditional:
        """The conditional that returns the merged value. A sealed one is reused if it needs no new input."""
        latest = self._latest.get(choice)
        if not latest or any(
            self.blocks.block_of[self._source(values[side], latest).op] is not branch
            for side, branch in zip(choice.sides, latest.branches, strict=True)
        ):
            self._block(choice.sides[0])
        return self._latest[choice]

    def _index(self, index: Value | int, block: Block) -> Value:
        if isinstance(index, Value):
            return self._pass_to(index, block, INT32.tensor)
        return self.blocks.add_source("Const", block, INT32.tensor, value=Tensor.of_values(INT32, (), [index]))
