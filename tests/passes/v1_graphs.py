"""v1 control flow for the builder, and small graphs of it with the values that TensorFlow computes from them."""

from irdump.ir import Value
from irdump.tfg.builder import Builder

CASES = {}
"""By name: a function that fills a builder, and the value of `out` for x = 3 and (p, q) = FF, FT, TF, TT."""
FEEDS = [{"x": 3, "p": p, "q": q} for p in (False, True) for q in (False, True)]


def switch(b, value, predicate, **options):
    return b.op("Switch", value, predicate, **options).results


def cond(b, predicate, value, then, otherwise, **options):
    false, true = switch(b, value, predicate)
    return b.op("Merge", [otherwise(false), then(true)], **options)


def constant(b, value, after):
    """A constant that is in the frame, and under the guard, of a value."""
    return b.op("Const", value=value, dtype="int32", after=[b.op("Identity", after)])


def plus(b, value, amount, **options):
    return b.op("AddV2", value, constant(b, amount, value), **options)


class Loop:
    """A loop that runs while its one variable is below a limit. `close` gives it a body."""

    def __init__(self, b, start, limit, frame="loop"):
        self.b, self.frame = b, frame
        self.enter = b.op("Enter", start, frame_name=frame)
        self.merge = b.op("Merge", [self.enter, self.enter])
        self.less = b.op("Less", self.merge, b.op("Const", value=limit, dtype="int32", after=[self.merge]))
        self.test = b.op("LoopCond", self.less)
        self.switch = b.op("Switch", self.merge, self.test)
        self.last, self.value = self.switch.results

    def invariant(self, value):
        return self.b.op("Enter", value, frame_name=self.frame, is_constant=True)

    def close(self, following, **options):
        self.next_iteration = self.b.op("NextIteration", following, **options)
        self.merge.inputs = [Value(self.enter), Value(self.next_iteration)]
        return self.b.op("Exit", self.last)


def variable(b):
    """The handle of a variable, and the node that sets it to 0."""
    handle = b.op("VarHandleOp", dtype="int32", shape=[], shared_name="count")
    return handle, b.op("AssignVariableOp", handle, 0)


def built(fill):
    b = Builder()
    result = fill(b, b.placeholder("x", "int32"), b.placeholder("p", "bool"), b.placeholder("q", "bool"))
    b.op("Identity", result, name="out")
    return b.module


def case(*expected):
    def register(fill):
        CASES[fill.__name__] = fill, list(expected)
        return fill

    return register


@case(-3, -3, 13, 103)
def nested_conditionals(b, x, p, q):
    def inner(value):
        return cond(b, switch(b, q, p)[1], value, lambda v: plus(b, v, 100), lambda v: plus(b, v, 10))

    return cond(b, p, x, inner, lambda v: b.op("Neg", v))


@case(3, 3, 4, 4)
def the_same_predicate_twice(b, x, p, q):
    def inner(value):
        again = b.op("Identity", switch(b, p, p)[1])
        return cond(b, again, value, lambda v: plus(b, v, 1), lambda v: cond(b, q, v, lambda w: w, lambda w: w))

    return cond(b, p, x, inner, lambda v: v)


@case(3, 3, 3, 3)
def a_merge_of_a_branch_that_never_runs(b, x, p, q):
    false, true = switch(b, x, p)
    never = b.op("Merge", [b.op("AddV2", false, true), b.op("Mul", true, false)])
    return b.op("Merge", [never, false, true])


@case(3, 3, 16, 16)
def a_later_conditional_uses_an_earlier_branch(b, x, p, q):
    false, true = switch(b, x, p)
    inside = plus(b, true, 1)
    return cond(b, p, b.op("Merge", [false, inside]), lambda v: b.op("Mul", v, inside), lambda v: v)


@case(2, 2, 1, 0)
def value_index_of_three_inputs(b, x, p, q):
    false, true = switch(b, x, p)
    return b.op("Merge", [*switch(b, true, q)[::-1], false]).results[1]


@case(3, 3, 3, 9)
def independent_predicates_meet(b, x, p, q):
    (not_p, with_p), (not_q, with_q) = switch(b, x, p), switch(b, x, q)
    under_q = b.op("Merge", [b.op("Mul", with_p, with_q), switch(b, not_p, q)[1]])
    return b.op("Merge", [not_q, under_q])


@case(0, 0, 0, 4)
def zeros_that_only_the_inner_predicate_guards(b, x, p, q):
    zero = b.constant(0)
    inner = b.op("Merge", [switch(b, zero, q)[0], plus(b, switch(b, switch(b, x, p)[1], q)[1], 1)])
    return b.op("Merge", [switch(b, zero, p)[0], b.op("Identity", inner)])


@case(0, 0, 3, 3)
def a_side_effect_behind_a_trigger(b, x, p, q):
    handle, reset = variable(b)
    added = b.op("AssignAddVariableOp", handle, switch(b, x, p)[1], after=[reset])
    return b.op("ReadVariableOp", handle, dtype="int32", after=[reset, b.op("ControlTrigger", after=[added])])


@case(3, 3, 3, 3)
def switches_that_order_nodes(b, x, p, q):
    handle, reset = variable(b)
    added = b.op("AssignAddVariableOp", handle, x, after=[reset])
    ordered = b.op("Switch", handle, b.op("Identity", p, after=[added]))
    reads = [b.op("ReadVariableOp", side, dtype="int32") for side in ordered.results]
    return b.op("Merge", reads, after=[ordered])


@case(3, 3, 4, 4)
def switch_n(b, x, p, q):
    sides = b.op("_SwitchN", x, b.op("Cast", p, DstT="int32"), num_outs=3).results
    return b.op("Merge", [plus(b, side, n) for n, side in enumerate(sides)])


@case(12, 12, 10, 10)
def a_conditional_in_a_loop(b, x, p, q):
    loop = Loop(b, x, 10)
    invariant = loop.invariant(x)
    return loop.close(
        cond(b, loop.invariant(p), loop.value, lambda v: plus(b, v, 1), lambda v: b.op("AddV2", v, invariant))
    )


@case(3, 3, 11, 11)
def a_loop_switches_on_the_predicate_around_it(b, x, p, q):
    def count(value):
        loop = Loop(b, value, 10)
        return loop.close(plus(b, switch(b, loop.value, loop.invariant(p))[1], 4))

    return cond(b, p, x, count, lambda v: v)


@case(21, 21, 21, 21)
def nested_loops(b, x, p, q):
    outer = Loop(b, x, 20, "outer")
    inner = Loop(b, outer.value, 8, "inner")
    return outer.close(plus(b, inner.close(plus(b, inner.value, 3)), 6))


@case(13, 13, 13, 13)
def the_body_uses_a_value_of_the_condition(b, x, p, q):
    loop = Loop(b, x, 10)
    return loop.close(b.op("AddV2", loop.value, loop.less.inputs[1]))


@case(9, 9, 9, 9)
def a_side_effect_in_the_condition_runs_once_more(b, x, p, q):
    handle, reset = variable(b)
    loop = Loop(b, x, 5)
    loop.enter.controls = [reset]
    added = b.op("AssignAddVariableOp", loop.invariant(handle), loop.invariant(x), after=[loop.merge])
    loop.last = b.op("Identity", loop.last, after=[added])
    last = loop.close(plus(b, loop.value, 1, after=[added]))
    return b.op("ReadVariableOp", handle, dtype="int32", after=[last])


@case(3, 3, 4, 4)
def a_function_with_a_conditional(b, x, p, q):
    f = b.function("Step", ["a:int32", "flag:bool"], ["result:int32"])
    a, flag = f.arguments
    f.returns(cond(f, flag, a, lambda v: plus(f, v, 1), lambda v: v))
    return b.op("Step", x, p)


@case(7, 7, 7, 7)
def a_function_runs_side_effects_that_nothing_uses(b, x, p, q):
    f = b.function("Count", ["a:int32", "handle:resource"], ["result:int32"])
    loop = Loop(f, f.arguments[0], 5)
    f.op("AssignAddVariableOp", loop.invariant(f.arguments[1]), loop.value)
    f.returns(loop.close(plus(f, loop.value, 1)))
    handle, reset = variable(b)
    return b.op("ReadVariableOp", handle, dtype="int32", after=[b.op("Count", x, handle, after=[reset])])
