"""Turns each frame of v1 Enter and Exit nodes into a While, the innermost first.

A frame has two parts. Its *header* depends only on Merges and Enters, so it runs before every iteration and once more
at the end. Its *body* is behind the true side of the loop's Switches. The While's condition holds the header nodes that
the LoopCond depends on. The While's body holds all that the NextIterations depend on, so a header node may be in both.
"""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Iterable

import attrs

from irdump.analysis.frames import Frame, Frames
from irdump.analysis.order import topological_order
from irdump.errors import counted, quote
from irdump.ir import FuncRef, Function, Graph, Operation, Region, Shape, Value
from irdump.passes.interface import RefusalError
from irdump.passes.rewrites.functionalize.library import Library, Loop, argument, become_identity, passed_type
from irdump.tfg.names import UniqueNames

LOOP_OPS = frozenset({"Enter", "Exit", "NextIteration", "LoopCond"})


def replace_loops(body: Graph | Function, library: Library, *, knows_results: bool) -> None:
    """Each While takes the name of its LoopCond, and each Exit stays as an Identity."""
    frames = Frames(body)
    _check_frames(body, frames)
    members: dict[Frame | None, list[Operation]] = defaultdict(list)
    for op in body.operations:
        members[frames.of(op)].append(op)
    position = {op: n for n, op in enumerate(body.operations)}
    for frame in reversed(frames.loops):
        operations = topological_order(Region(sorted(members[frame], key=position.__getitem__)))
        loop = _Frame(frame.name, operations, library)
        replacement = loop.outline(keep_state=isinstance(body, Function), knows_results=knows_results)
        place = min((position[op] for op in replacement if op in position), default=position[operations[0]])
        position.update(dict.fromkeys(replacement, place))
        members[frame.parent] += replacement
    body.operations = sorted(members[None], key=position.__getitem__)


def _check_frames(body: Graph | Function, frames: Frames) -> None:
    for conflict in frames.conflicts:
        op = conflict.operation
        found, expected = (
            f"the loop {quote(frame.name)}" if frame else "outside all loops"
            for frame in (conflict.found, conflict.expected)
        )
        source = op.sources()[conflict.operand]
        raise RefusalError(f"{op.label} takes {source.label} from {found}, where it needs one from {expected}", op)
    for op in body.operations:
        if not frames.is_certain(op):
            raise RefusalError(f"{op.label} is behind a cycle that is no loop, or an Enter with no frame_name", op)
        if op.op_type in LOOP_OPS and not frames.of(op):
            raise RefusalError(f"the {op.op_type} {op.label} is in no loop: no Enter leads to it", op)
    for source in body.terminator.sources() if body.terminator else ():
        if frame := frames.of_results(source):
            raise RefusalError(f"{source.label} is returned from inside the loop {quote(frame.name)}", source)


class _Part(enum.IntEnum):
    """Where a node of a frame is. It is in the highest part that any of its sources is in."""

    HEADER = 0
    HEADER_WITH_STATE = 1
    """It has state, or depends on a node that has, so it cannot be copied."""
    TRIGGERED = 2
    """It waits for the body through a ControlTrigger, so it also runs at the end, when the body does not."""
    BODY = 3


class _Frame:
    """One loop, whose nested loops are Whiles already."""

    def __init__(self, name: str, operations: list[Operation], library: Library) -> None:
        self._name = name
        self._operations = operations
        self._library = library
        loop_conds = self._of_type("LoopCond")
        if len(loop_conds) != 1:
            raise self._refusal(
                f"it has {counted(len(loop_conds), 'LoopCond')}, and needs one", (loop_conds or operations)[-1]
            )
        self._loop_cond = loop_conds[0]
        self._enter_of: dict[Operation, Operation] = {}
        """For each variable's Merge, the Enter that gives its first value. An invariant's Enter maps to itself."""
        self._next_iterations: dict[Operation, Operation] = {}
        """The NextIteration of each variable's Merge."""
        self._loop_value_of: dict[Operation, Operation] = {}
        """Maps each Merge, Switch and Enter to the Merge of its variable, or to the Enter of its invariant."""
        self._control_inputs: list[Operation] = []
        """The control inputs of the loop's Merges, Switches and Exits. They move to the condition."""
        self._parts: dict[Operation, _Part] = {}
        self._origins: dict[Operation, Value] = {}
        """What each chain of plain Identities forwards."""
        self._enters = set(self._of_type("Enter"))
        for op in operations:
            self._classify(op)

    def _of_type(self, op_type: str) -> list[Operation]:
        return [op for op in self._operations if op.op_type == op_type]

    def _refusal(self, cause: str, op: Operation) -> RefusalError:
        return RefusalError(f"the loop {quote(self._name)} cannot become a While: {cause}", op)

    def _classify(self, op: Operation) -> None:
        if op.op_type == "Enter":
            if op.attributes.get("is_constant"):
                self._enter_of[op] = self._loop_value_of[op] = op
        elif op.op_type == "Merge" and any(value.op.op_type == "NextIteration" for value in op.inputs):
            start, *next_iterations = sorted((value.op for value in op.inputs), key=lambda source: source.op_type)
            if start not in self._enters or start.attributes.get("is_constant") or len(next_iterations) != 1:
                raise self._refusal(f"{op.label} must merge one NextIteration and one Enter that is not constant", op)
            self._enter_of[op], self._next_iterations[op], self._loop_value_of[op] = start, next_iterations[0], op
            self._control_inputs += op.controls
        elif op.op_type == "Switch" and self._origin(op.inputs[1]).op is self._loop_cond:
            data = self._origin(op.inputs[0])
            if data.op not in self._enter_of or data.port:
                raise self._refusal(f"{op.label} switches on the LoopCond, but carries no loop variable", op)
            self._loop_value_of[op] = data.op
            self._control_inputs += op.controls
        else:
            if op.op_type == "Identity" and not op.controls:
                self._origins[op] = self._origin(op.inputs[0])
            self._parts[op] = self._part(op)

    def _origin(self, value: Value) -> Value:
        return self._origins.get(value.op, value)

    def _part(self, op: Operation) -> _Part:
        if any(source.op_type == "Switch" and source in self._loop_value_of for source, _ in op.inputs):
            return _Part.BODY
        part = max((self._parts.get(source, _Part.HEADER) for source in op.sources()), default=_Part.HEADER)
        if op.op_type == "ControlTrigger":
            return min(part, _Part.TRIGGERED)
        return _Part.HEADER_WITH_STATE if part is _Part.HEADER and self._library.has_state(op) else part

    def outline(self, *, keep_state: bool, knows_results: bool) -> list[Operation]:
        """The nodes that replace the frame. With `keep_state`, as in a function, unused stateful nodes are kept."""
        exits = {op: self._exited(op) for op in self._of_type("Exit")}
        effects = [op for op in self._parts if keep_state and self._library.has_state(op)]
        next_iterations = list(self._next_iterations.values())
        in_body = self._needed(
            [*next_iterations, *(op for op in effects if self._parts[op] >= _Part.TRIGGERED)], is_body=True
        )
        result_node = self._condition_result()
        in_condition = self._needed([result_node, *(op for op in effects if self._parts[op] < _Part.TRIGGERED)])

        for op in () if knows_results else self._parts:
            if op not in in_body and op not in in_condition:
                self._library.check_droppable(op)
        condition_inputs = {self._loop_value_of[op] for op in in_condition if op in self._loop_value_of}
        used = (
            condition_inputs
            | {self._loop_value_of[op] for op in in_body if op in self._loop_value_of}
            | {*exits.values()}
        )
        carried = [
            *self._next_iterations,
            *(op for op in self._enter_of if op not in self._next_iterations and op in used),
        ]
        for op in self._loop_cond, *next_iterations:
            become_identity(op, op.inputs)
        copies = {op: attrs.evolve(op) for op in self._operations if op in in_condition and op in self._parts}
        moved = {op: op for op in self._operations if op in in_body and op in self._parts}
        loop = Loop(
            self._function("cond", carried, copies, [result_node]),
            self._function("body", carried, moved, [self._next_iterations.get(op, op) for op in carried]),
            len(self._next_iterations),
            [slot for slot, op in enumerate(carried) if op in condition_inputs],
        )
        self._library.add_loop(loop)
        return self._replacement(loop, carried, exits)

    def _condition_result(self) -> Operation:
        """The node whose value the condition returns."""
        if not self._control_inputs:
            return self._loop_cond
        name = UniqueNames(op.name for op in self._operations).claim(f"{self._loop_cond.name}/ordered")
        result_node = Operation("", name, (), list(dict.fromkeys(self._control_inputs)), self._loop_cond.result_types)
        become_identity(result_node, [Value(self._loop_cond)])
        self._operations.append(result_node)
        self._parts[result_node] = _Part.HEADER
        return result_node

    def _exited(self, op: Operation) -> Operation:
        """The Merge or the invariant whose last value an Exit gives."""
        value = self._origin(op.inputs[0])
        self._control_inputs += op.controls
        while value.op.op_type == "Identity":  # An optimiser puts one after each gradient, to gate it.
            self._control_inputs += value.op.controls
            value = self._origin(value.op.inputs[0])
        if value.op.op_type != "Switch" or value.op not in self._loop_value_of or value.port:
            raise self._refusal(f"the Exit {op.label} does not take the false side of a Switch on the LoopCond", op)
        return self._loop_value_of[value.op]

    def _needed(self, roots: Iterable[Operation], *, is_body: bool = False) -> set[Operation]:
        """What the roots need within one iteration, up to the nodes that carry the loop's values."""
        needed = set(pending := list(roots))
        while pending:
            op = pending.pop()
            if op in self._loop_value_of:
                continue
            if is_body and self._parts.get(op, _Part.HEADER) >= _Part.TRIGGERED:
                # The body runs after the condition, so it needs no control edge from the condition's side effects.
                self._control_inputs += filter(self._is_uncopyable, op.controls)
                op.controls = [source for source in op.controls if not self._is_uncopyable(source)]
            self._check(op, is_body=is_body)
            for source in op.sources():
                if source not in needed:
                    needed.add(source)
                    pending.append(source)
        return needed

    def _is_uncopyable(self, op: Operation) -> bool:
        return self._parts.get(op) is _Part.HEADER_WITH_STATE

    def _check(self, op: Operation, *, is_body: bool) -> None:
        if op in self._enters:
            raise self._refusal(f"the Enter {op.label} is not constant, and has another user than a Merge", op)
        part = self._parts[op]
        if part >= _Part.TRIGGERED and not is_body:
            raise self._refusal(f"its condition waits for {op.label}, which is in its body", op)
        if is_body and part in (_Part.HEADER_WITH_STATE, _Part.TRIGGERED) and self._library.has_state(op):
            raise self._refusal(f"its body uses {op.label}, which has state and runs once more than the body", op)
        for source, port in op.inputs:
            if source in self._loop_value_of and port != (source.op_type == "Switch"):
                result = "false side" if source.op_type == "Switch" else "value_index"
                raise self._refusal(f"{op.label} uses the {result} of {source.label}", op)
        for source in op.sources():
            if source.op_type == "NextIteration":
                raise self._refusal(f"{op.label} uses the NextIteration {source.label}, but is no Merge", op)

    def _function(
        self, role: str, carried: list[Operation], nodes: dict[Operation, Operation], results: list[Operation]
    ) -> Function:
        """`nodes` maps each node of the frame that goes into the function to itself or to its copy."""
        arguments = {op: argument(self._enter_of[op].inputs[0].op.name, passed_type(Value(op))) for op in carried}

        def inside(value: Value) -> Value:
            loop_value = self._loop_value_of.get(value.op)
            return Value(arguments[loop_value]) if loop_value else Value(nodes[value.op], value.port)

        for op in nodes.values():
            op.inputs = [inside(value) for value in op.inputs]
            op.controls = [nodes[source] for source in op.controls if source in nodes]
        returned = [(inside(Value(op)), passed_type(Value(op))) for op in results]
        name = f"{self._loop_cond.name.removesuffix('/LoopCond')}_{role}"
        return self._library.function(name, list(arguments.values()), list(nodes.values()), returned)

    def _replacement(self, loop: Loop, carried: list[Operation], exits: dict[Operation, Operation]) -> list[Operation]:
        # An Enter with control inputs stays as an Identity, so that each input of the While keeps its own guard.
        enters = [self._enter_of[op] for op in carried]
        ordered = {
            op: Operation("", op.name, (), op.controls, op.result_types, device=op.device, location=op.location)
            for op in enters
            if op.controls
        }
        for op, identity in ordered.items():
            become_identity(identity, op.inputs)
        types = tuple(op.result_types[0] for op in loop.body.arguments)
        call = Operation(
            "While", self._loop_cond.name, device=self._loop_cond.device, location=self._loop_cond.location
        )
        call.inputs, call.result_types = [Value(ordered[op]) if op in ordered else op.inputs[0] for op in enters], types
        call.attributes = {
            "T": tuple(result.dtype for result in types),
            "body": FuncRef(loop.body.name),
            "cond": FuncRef(loop.condition.name),
            # With none listed, TensorFlow takes each result to have the shape of its input.
            "output_shapes": (Shape(None),) * len(types),
            "parallel_iterations": enters[0].attributes.get("parallel_iterations", 10),
        }
        slots = {op: slot for slot, op in enumerate(carried)}
        for op, loop_value in exits.items():
            become_identity(op, [Value(call, slots[loop_value])])
            op.controls = ()
        return [*ordered.values(), call, *exits]
