import pytest

from irdump.passes import RefusalError
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, edges, kinds, ref_variable

PASS = "eliminate-ref-variables"


def test_one_identity_serves_all_the_ref_ops_of_a_variable():
    module, _ = programs.load("ref_variable_read")
    graph = apply(PASS, module).graph
    readers = [name for name, inputs in edges(graph).items() if "scale/identity" in inputs]
    assert sorted(kinds(graph)[name] for name in readers) == ["Enter", "Switch", "Switch"]
    assert not any(op.op_type.startswith("Ref") for op in graph)


def test_a_chain_of_ref_ops_becomes_plain():
    b = Builder()
    switch = b.op("RefSwitch", ref_variable(b), b.placeholder("p", "bool"), name="switch")
    taken = b.op("RefIdentity", switch.results[1], name="taken")
    b.op("RefMerge", [switch, taken], name="merge")
    plain = {"v/identity": "Identity", "switch": "Switch", "taken": "Identity", "merge": "Merge"}
    assert kinds(apply(PASS, b.module).graph) == {"v": "VariableV2", "p": "Placeholder", **plain}


def test_refuses_a_user_that_needs_the_ref():
    module, _ = programs.load("ref_variable_write")
    with pytest.raises(RefusalError, match=r"'while/AssignAdd' \(AssignAdd\) needs the ref"):
        apply(PASS, module)


def test_refuses_an_unknown_user():
    b = Builder()
    b.op("Mystery", b.op("RefSwitch", ref_variable(b), True), name="user", results=[])
    with pytest.raises(RefusalError, match=r"'user' \(Mystery\) is an unknown op, and may need the ref"):
        apply(PASS, b.module)


def test_refuses_a_switch_that_guards_against_an_uninitialised_variable():
    b = Builder()
    v = ref_variable(b)
    b.op("RefSwitch", v, b.op("Identity", b.op("IsVariableInitialized", v)), name="switch")
    with pytest.raises(RefusalError, match="'switch' may be given an uninitialised variable"):
        apply(PASS, b.module)


@pytest.mark.parametrize("through", ["predicate", "reader"])
def test_refuses_a_read_that_must_follow_a_write(through):
    b = Builder()
    v = ref_variable(b)
    write = b.op("Assign", v, 2.0, name="write")
    predicate = b.op("Identity", True, after=[write] * (through == "predicate"))
    b.op("Neg", b.op("RefSwitch", v, predicate), after=[write] * (through == "reader"))
    with pytest.raises(RefusalError, match="needs the ref to see what 'write' writes"):
        apply(PASS, b.module)


def test_takes_writes_that_the_identity_follows_or_that_are_to_another_variable():
    b = Builder()
    other = b.op("Assign", ref_variable(b, "w"), 1.0)
    write = b.op("Assign", ref_variable(b), 2.0, name="write")
    b.op("Neg", b.op("RefSwitch", write, True, name="switch"), after=[other])
    assert edges(apply(PASS, b.module).graph)["switch"][0] == "write/identity"


def test_refuses_a_generic_function():
    b = Builder()
    f = b.function("f")
    f.op("RefSwitch", ref_variable(f), True)
    f.returns()
    f.function.is_generic = True
    with pytest.raises(RefusalError, match=r"generic or passes whole lists \(in function 'f'\)"):
        apply(PASS, b.module)
