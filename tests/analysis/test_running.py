import pytest

from irdump import Builder
from irdump.analysis.running import Runs
from irdump.analysis.uses import needed_by
from irdump.ir import Value
from irdump.ir.model import Model, ModelSignature, SignatureTensor
from irdump.verifier.model.entry_points import EntryPoints
from tests.passes.graphs import ref_variable, variable


def reads(b, root):
    run = Runs(b.module, b.graph).of(needed_by([root]))
    return {op.name: is_certain for op, is_certain in run.reads.items()}


def with_reader_and_ignorer():
    b = Builder()
    for name in "reads", "ignores":
        f = b.function(name, ["v:resource"], ["r:float"])
        f.returns(f.op("ReadVariableOp", *f.arguments, dtype="float") if name == "reads" else 0.0)
    return b


def test_two_calls_of_one_function_keep_their_variables_apart():
    b = with_reader_and_ignorer()
    first, _ = (b.op("reads", variable(b, name)) for name in ("a", "b"))
    assert reads(b, first) == {"a": True}


@pytest.mark.parametrize(("other", "is_certain"), [("reads", True), ("ignores", False)])
def test_a_read_is_certain_only_if_every_branch_makes_it(other, is_certain):
    b = with_reader_and_ignorer()
    branch = b.op("If", b.placeholder("p", "bool"), [variable(b)], then_branch="reads", else_branch=other)
    assert reads(b, branch) == {"v": is_certain}


def test_a_read_behind_a_switch_is_not_certain():
    b = Builder()
    switch = b.op("RefSwitch", ref_variable(b), b.placeholder("p", "bool"))
    assert reads(b, b.op("Identity", switch.results[1])) == {"v": False}


def test_a_handle_is_followed_out_of_a_call():
    b = Builder()
    f = b.function("same", ["v:resource"], ["r:resource"])
    f.returns(f.op("Identity", *f.arguments))
    assert reads(b, b.op("ReadVariableOp", b.op("same", variable(b)), dtype="float")) == {"v": True}


def test_an_unknown_op_may_fill_what_it_is_given():
    b = Builder()
    v = variable(b)
    b.op("Mystery", v, results=[])
    assert Runs(b.module, b.graph).of(set(b.graph)).fills == {v}


def test_a_long_chain_of_calls_does_not_recurse():
    b = with_reader_and_ignorer()
    callee = "reads"
    for number in range(3000):
        f = b.function(f"f{number}", ["v:resource"], ["r:float"])
        f.returns(f.op(callee, *f.arguments))
        callee = f"f{number}"
    assert reads(b, b.op(callee, variable(b))) == {"v": True}


@pytest.mark.parametrize(("callee", "unfed"), [("reads", ["p"]), ("ignores", [])])
def test_a_placeholder_that_a_call_ignores_need_not_be_fed(callee, unfed):
    b = with_reader_and_ignorer()
    y = b.op(callee, b.placeholder("p", "resource"), name="y")
    model = Model(signatures={"s": ModelSignature({}, {"y": SignatureTensor("y:0", Value(y).type)})})
    assert [op.name for _, op in EntryPoints(b.module, b.graph, model).unfed_by_signatures()] == unfed


@pytest.mark.parametrize(("source", "is_filled"), [("reads", False), ("ignores", True)])
def test_a_call_that_assigns_what_another_has_read_fills_nothing(source, is_filled):
    b = with_reader_and_ignorer()
    f = b.function("assigns", ["v:resource", "x:float"])
    f.returns(after=[f.op("AssignVariableOp", *f.arguments)])
    handle = variable(b)
    call = b.op("assigns", handle, b.op(source, handle))
    assert (handle in Runs(b.module, b.graph).of(needed_by([call])).fills) == is_filled
