"""Every cycle is a v1 loop, closed by a NextIteration that feeds a Merge, and every edge keeps to its frame."""

from __future__ import annotations

from collections.abc import Iterator

from irdump.analysis.frames import Frame, FrameConflict, Frames, is_back_edge
from irdump.errors import counted, quote
from irdump.ir import Diagnostic, Function, Operation, Region
from irdump.ir.operations import GET_RESULT
from irdump.tfg import dialect
from irdump.verifier.cycles import cycle_text, find_cycles
from irdump.verifier.subject import BodyIndex, Subject

_FRAME_OPS = dialect.ENTER_OPS | dialect.EXIT_OPS


def check_loops(subject: Subject) -> Iterator[Diagnostic]:
    for body in subject.bodies:
        has_frames = not body.op_types.isdisjoint(_FRAME_OPS)
        for region in body.regions:
            if len(body.regions) > 1 or not _is_in_order(body):
                yield from _cycles(region, body.function)
            if has_frames:
                yield from _frame_faults(region, body.function)


def _is_in_order(body: BodyIndex) -> bool:
    """Whether each operation comes after all that it waits for, as in most graphs. Then there is no cycle."""
    doubtful = body.out_of_order(body.region)
    position = {op: index for index, op in enumerate(body.operations)} if doubtful else {}
    return all(position.get(source, -1) < position[op] for op in doubtful for source in _awaited(op))


def _awaited(op: Operation) -> list[Operation]:
    """A Merge need not wait for a back edge, provided that it has another data input to start from."""
    sources = [value.op for value in op.inputs]
    if op.op_type in dialect.MERGE_OPS:
        sources = [source for source in sources if not is_back_edge(source, op)] or sources
    sources += op.controls
    for region in op.regions:
        sources += [source for inner in region.walk() for source in inner.sources()]
    return sources


def _cycles(region: Region, function: Function | None) -> Iterator[Diagnostic]:
    for first, *awaited in find_cycles({op: _awaited(op) for op in region.operations}):
        nodes = [op for op in (first, *reversed(awaited)) if op.op_type != GET_RESULT] or [first]
        op, sources, closing = nodes[0], first.sources(), awaited[0] if awaited else first
        is_loop = any(node.op_type in dialect.NEXT_ITERATION_OPS | dialect.MERGE_OPS for node in nodes)
        yield Diagnostic(
            "cycle",
            f"{op.label} depends on itself, through a cycle of {counted(len(nodes), 'node')}",
            op,
            function,
            operand=sources.index(closing) if op is first and closing in sources else None,
            label="closes the cycle",
            notes=(f"the cycle is {cycle_text([node.label for node in nodes])}",),
            help="a loop closes only where a NextIteration feeds a Merge that has another data input"
            if is_loop
            else "remove one of these edges; rerouting all users of a node to a new user of it often causes this",
        )


def _where(frame: Frame | None) -> str:
    return f"in the frame {quote(frame.name)}" if frame else "outside all loops"


def _frame_faults(region: Region, function: Function | None) -> Iterator[Diagnostic]:
    frames = Frames(region)
    yield from (_conflict(conflict, function) for conflict in frames.conflicts)
    for op in region.operations:
        if op.op_type in dialect.EXIT_OPS and frames.of(op) is None and frames.is_certain(op):
            cause = f"{op.label} leaves a loop, but its input is outside all loops"
            yield Diagnostic("frame", cause, op, function, operand=0, help="remove it, or restore the loop's Enter")
    for frame in frames.loops:
        certain = list(filter(frames.is_certain, frame.operations))
        if not frame.name and certain:
            cause = f"{certain[0].label} enters a frame that has no name"
            yield Diagnostic("frame", cause, certain[0], function, attribute="frame_name", help="name the frame")
        # The loops that TensorFlow adds to count iterations for a gradient are exempt there too.
        tests = [op for op in certain if op.op_type == "LoopCond" and "LoopCounter" not in op.name]
        if len(tests) > 1:
            cause = f"{tests[1].label} is a second LoopCond {_where(frame)}, after {tests[0].label}"
            yield Diagnostic("frame", cause, tests[1], function, help="give each loop a `frame_name` of its own")


def _conflict(conflict: FrameConflict, function: Function | None) -> Diagnostic:
    op, found, expected = conflict.operation, conflict.found, conflict.expected
    sources = op.sources()
    if op.op_type in dialect.ENTER_OPS and not conflict.operand:
        cause = f"enters its frame from {_where(found)}, but the frame's other Enters are {_where(expected)}"
        cause, advice = cause.replace("from in ", "from ", 1), "give each loop a `frame_name` of its own"
    else:
        cause = f"is {_where(expected)}, but its input {sources[conflict.operand].label} is {_where(found)}"
        advice = "a value gets into a loop only through an Enter, and out of it only through an Exit"
    return Diagnostic("frame", f"{op.label} {cause}", op, function, operand=conflict.operand, help=advice)
