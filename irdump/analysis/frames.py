"""The frames of v1 loops: which operation runs in which loop, and where the graph contradicts itself on that."""

from __future__ import annotations

from collections import defaultdict

import attrs

from irdump.ir import Operation, Region
from irdump.ir.operations import GET_RESULT, UNRESOLVED
from irdump.tfg.dialect import ENTER_OPS, EXIT_OPS, MERGE_OPS, NEXT_ITERATION_OPS


@attrs.define(eq=False, repr=False)
class Frame:
    """One v1 loop. As in TensorFlow, the name identifies it. None stands for the frame outside all loops."""

    name: str
    parent: Frame | None
    operations: list[Operation] = attrs.Factory(list)
    """Those directly in it, its Enters and Exits too, each after its inputs but for the back edges."""

    def __repr__(self) -> str:
        return f"<Frame {self.name!r}>"


@attrs.frozen
class FrameConflict:
    """An edge that comes from another frame than it must."""

    operation: Operation
    operand: int
    """Counts the data inputs and then the control inputs."""
    found: Frame | None
    expected: Frame | None
    """The frame of the operation's other inputs, or for an Enter that of its loop's other Enters."""


class Frames:
    """The frames of a region's own operations. It takes any graph, however broken, in linear time."""

    def __init__(self, region: Region) -> None:
        self.loops: list[Frame] = []
        """Each before the loops that are nested in it."""
        self.conflicts: list[FrameConflict] = []
        """Just the first on any path, since the frames behind a conflict are guesses."""
        self._frames: dict[Operation, Frame | None] = {}
        self._by_name: dict[str, Frame] = {}
        self._guessed: set[Operation] = set()
        if any(op.op_type in ENTER_OPS or op.op_type in EXIT_OPS for op in region.operations):
            self._place_all(region)

    def of(self, op: Operation) -> Frame | None:
        """The frame that it is in. An Enter is in the frame that it opens, and an Exit in the one that it leaves."""
        return self._frames.get(op)

    def of_results(self, op: Operation) -> Frame | None:
        """The frame that its users are in."""
        frame = self._frames.get(op)
        return frame.parent if frame and op.op_type in EXIT_OPS else frame

    def is_certain(self, op: Operation) -> bool:
        """False behind a conflict, a missing input or a cycle that is no loop."""
        return op not in self._guessed

    def _place_all(self, region: Region) -> None:
        members = set(region.operations)
        users: dict[Operation, list[Operation]] = defaultdict(list)
        waiting: dict[Operation, int] = {}
        for op in region.operations:
            sources = [source for source in op.sources() if source in members]
            if op.op_type in MERGE_OPS:
                sources = [source for source in sources if not is_back_edge(source, op)]
            waiting[op] = len(sources)
            for source in sources:
                users[source].append(op)
        ready = [op for op, count in waiting.items() if not count]
        for op in ready:
            if not self._place_with_sources(op):
                self._place(op)
            for user in users.get(op, ()):
                waiting[user] -= 1
                if not waiting[user]:
                    ready.append(user)
        self._guessed |= members - self._frames.keys()
        for op in ready:
            if op.op_type in MERGE_OPS and self.is_certain(op):
                back_edges = [(n, source) for n, source in enumerate(op.sources()) if is_back_edge(source, op)]
                self._compare(op, back_edges, self.of(op))

    def _place_with_sources(self, op: Operation) -> bool:
        """The fast path, for a node that opens no frame and whose sources surely agree on one."""
        if self._guessed or op.op_type in MERGE_OPS or op.op_type in ENTER_OPS:
            return False
        frames = set()
        for source in op.sources():
            if source.op_type == UNRESOLVED:
                return False
            frames.add(self.of_results(source))
        if len(frames) > 1:
            return False
        frame = self._frames[op] = next(iter(frames), None)
        if frame:
            frame.operations.append(op)
        return True

    def _place(self, op: Operation) -> None:
        sources = op.sources()
        edges = [(position, source) for position, source in enumerate(sources) if not is_back_edge(source, op)]
        # A forgotten Enter is the usual fault, so an input from within a loop outvotes one from outside.
        frame = next(filter(None, (self.of_results(source) for _, source in edges)), None)
        is_guess = any(source in self._guessed or source.op_type == UNRESOLVED for _, source in edges)
        is_guess = is_guess or bool(sources and not edges) or not self._compare(op, edges, frame)
        if op.op_type in ENTER_OPS:
            name = op.attributes.get("frame_name")
            is_guess = is_guess or not isinstance(name, str)
            outer, frame = frame, self._entered(name if isinstance(name, str) else "", frame)
            is_guess = is_guess or not self.is_certain(frame.operations[0] if frame.operations else op)
            if not is_guess and frame.parent is not outer:
                self.conflicts.append(FrameConflict(op, 0, outer, frame.parent))
                is_guess = True
        self._frames[op] = frame
        if frame:
            frame.operations.append(op)
        if is_guess:
            self._guessed.add(op)

    def _entered(self, name: str, parent: Frame | None) -> Frame:
        if name not in self._by_name:
            self._by_name[name] = Frame(name, parent)
            self.loops.append(self._by_name[name])
        return self._by_name[name]

    def _compare(self, op: Operation, edges: list[tuple[int, Operation]], expected: Frame | None) -> bool:
        for position, source in edges:
            if self.of_results(source) is not expected and self.is_certain(source):
                self.conflicts.append(FrameConflict(op, position, self.of_results(source), expected))
                return False
        return True


def is_back_edge(source: Operation, user: Operation) -> bool:
    """Whether this edge closes a v1 loop."""
    if user.op_type not in MERGE_OPS:
        return False
    origin = source.inputs[0].op if source.op_type == GET_RESULT and source.inputs else source
    return origin.op_type in NEXT_ITERATION_OPS
