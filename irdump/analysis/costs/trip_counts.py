"""How often a loop's body runs, where a counter goes in constant steps up to a constant."""

from __future__ import annotations

from collections.abc import Callable

from irdump.analysis.frames import Frame
from irdump.analysis.shapes.visits import Facts, fact_of
from irdump.ir import Operation, Region, Value
from irdump.tfg import dialect


def known_integer(facts: Facts, value: Value) -> int | None:
    """Of a scalar. A flag counts as one."""
    shape, elements, _ = fact_of(facts, value)
    return elements[0] if shape == () and elements and isinstance(elements[0], int) else None


def for_trips(op: Operation, facts: Facts) -> int | None:
    start, limit, step = [*(known_integer(facts, value) for value in op.inputs[:3]), None, None, None][:3]
    return None if start is None or limit is None or not step else max(0, -((start - limit) // step))


def while_trips(op: Operation, facts: Facts, test: tuple[Region, Facts], body: tuple[Region, Facts]) -> int | None:
    """The test and the body each come with the facts that hold in every iteration."""
    (test_region, test_facts), (body_region, body_facts) = test, body
    if not (test_region.terminator and test_region.terminator.inputs and body_region.terminator):
        return None
    carried = zip(op.inputs, body_region.arguments, body_region.terminator.inputs, strict=False)
    variables = dict(zip(test_region.arguments, carried, strict=False))

    def counter(tested: Operation) -> tuple[int | None, int | None]:
        if tested not in variables:
            return None, None
        first, current, following = variables[tested]
        return known_integer(facts, first), _step(body_facts, following, current)

    return _trips(test_facts, test_region.terminator.inputs[0], counter)


def frame_trips(frame: Frame, facts: Facts) -> int | None:
    """Of a v1 loop."""

    def counter(merge: Operation) -> tuple[int | None, int | None]:
        entered = [value for value in merge.inputs if value.op.op_type in dialect.ENTER_OPS]
        following = [value for value in merge.inputs if value.op.op_type in dialect.NEXT_ITERATION_OPS]
        if merge.op_type not in dialect.MERGE_OPS or not len(entered) == len(following) == 1:
            return None, None
        return known_integer(facts, entered[0]), _step(facts, following[0], merge)

    tests = [op.inputs[0] for op in frame.operations if op.op_type == "LoopCond" and op.inputs]
    return _trips(facts, tests[0], counter) if len(tests) == 1 else None


def _source(value: Value) -> Operation:
    op, seen = value.op, set()
    while op.op_type in ("Identity", "Switch", "NextIteration") and op.inputs and op not in seen:
        seen.add(op)
        op = op.inputs[0].op
    return op


def _step(facts: Facts, following: Value, current: Operation) -> int | None:
    addition = _source(following)
    if addition.op_type in ("Add", "AddV2") and len(addition.inputs) == 2:
        for counter, step in (addition.inputs, addition.inputs[::-1]):
            if _source(counter) is current:
                return known_integer(facts, step)
    return None


def _trips(facts: Facts, verdict: Value, counter: Callable[[Operation], tuple[int | None, int | None]]) -> int | None:
    """`counter` gives the start and the step of a loop variable. Every part of a conjunction must be understood."""
    bounds: list[int] = []
    pending, seen = [_source(verdict)], set()
    for op in pending:
        if op in seen or known_integer(facts, Value(op)):
            continue
        seen.add(op)
        if op.op_type == "LogicalAnd":
            pending += map(_source, op.inputs)
            continue
        if op.op_type not in ("Less", "LessEqual") or len(op.inputs) != 2:
            return None
        (start, step), limit = counter(_source(op.inputs[0])), known_integer(facts, op.inputs[1])
        if start is None or limit is None or step is None or step <= 0:
            return None
        bounds.append(len(range(start, limit + (op.op_type == "LessEqual"), step)[: 2**62]))
    return min(bounds, default=None)
