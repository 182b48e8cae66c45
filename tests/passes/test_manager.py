import pytest

import irdump
from irdump.ir import Value
from irdump.passes import Observer, Pass, PassManager, RefusalError
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import kinds
from tests.support import DATA, module_from, node_named


def two_nodes():
    b = Builder()
    b.op("Neg", b.placeholder("x", "float"), name="y")
    return b


def neg_to_abs(module, endpoints):
    """Make it positive.

    Further lines are left out of the summary.
    """
    node_named(module.graph, "y").op_type = "Abs"
    return True


def drop_first(module, endpoints):
    del module.graph.operations[0]
    return False


def test_runs_a_users_function_on_a_copy():
    module = two_nodes().module
    result = PassManager([neg_to_abs, "cse"]).run(module)
    assert [(stage.name, stage.changed) for stage in result.stages] == [("neg-to-abs", True), ("cse", False)]
    assert (kinds(module.graph)["y"], kinds(result.module.graph)["y"]) == ("Neg", "Abs")
    assert Pass("positive", neg_to_abs).summary == "Make it positive."


def test_names_the_pass_that_broke_the_graph_though_it_claims_no_change():
    seen = []

    class Recorder(Observer):
        def after_pass(self, stage, module):
            seen.append((stage.name, len(module.graph.operations)))

    with pytest.raises(irdump.VerificationError, match="the pass 'drop-first' broke the graph") as caught:
        PassManager(["cse", drop_first, "inline"], observers=[Recorder()]).run(two_nodes().module)
    assert [fault.code for fault in caught.value.diagnostics] == ["missing-input"]
    assert seen == [("cse", 2), ("drop-first", 1)]


def test_does_not_blame_a_pass_for_an_old_fault_that_it_copies():
    b = Builder()
    f = b.function("f", ["a:float"], ["r:float"])
    f.returns(f.op("AddV2", *f.arguments, f.constant(1), name="mixed"))
    b.op("f", b.op("f", 1.0))
    module = PassManager("inline,remove-dead-functions").run(b.module).module
    assert len([fault for fault in irdump.verify(module, shapes=False) if fault.is_error]) == 2


def test_does_not_blame_a_pass_for_an_old_fault_that_it_renames():
    def rename(module, endpoints):
        node_named(module.graph, "mixed").name = "other"

    b = two_nodes()
    b.op("AddV2", b.constant(1.0), b.constant(1), name="mixed")
    assert PassManager([rename]).run(b.module).changed


def test_blames_a_pass_for_a_second_fault_of_an_old_kind():
    def misconnect(module, endpoints):
        node_named(module.graph, "y").inputs = [Value(node_named(module.graph, "one"))]
        return True

    b = two_nodes()
    b.op("AddV2", b.constant(1.0), b.constant(1, name="one"), name="mixed")
    with pytest.raises(irdump.VerificationError, match="'misconnect' broke") as caught:
        PassManager([misconnect]).run(b.module)
    assert [fault.operation.name for fault in caught.value.diagnostics] == ["y"]


def test_an_ill_formed_input_is_reported_as_such():
    with pytest.raises(irdump.VerificationError, match="the graph has 1 error"):
        PassManager("cse").run(module_from('node { name: "a" op: "NoOp" input: "^absent" }'))


def test_a_refusal_names_the_file_and_the_pass_and_harms_nothing():
    module, endpoints = programs.load("ref_variable_write")
    before = irdump.to_text(module)
    with pytest.raises(RefusalError, match=r"ref_variable_write.pb: error\[refused\]: eliminate-ref-variables: "):
        PassManager("prune,eliminate-ref-variables").run(module, endpoints)
    assert irdump.to_text(module) == before


def test_a_crash_says_which_pass_it_was_in():
    with pytest.raises(ZeroDivisionError) as caught:
        PassManager([Pass("divide", lambda module, endpoints: 1 / 0)]).run(two_nodes().module)
    assert caught.value.__notes__ == ["in the pass 'divide'"]


@pytest.mark.parametrize(("name", "hint"), [("prun", "did you mean 'prune'"), ("zzz", "the passes are prune, ")])
def test_an_unknown_pass(name, hint):
    with pytest.raises(irdump.UsageError, match=hint):
        PassManager([name])


def test_each_valid_graph_comes_through_the_clean_ups():
    """They hold generic functions, regions, unnamed nodes and unknown ops."""
    manager = PassManager("inline,remove-identities,fold-constants,cse,remove-dead-functions")
    paths = [*(DATA / "edge/valid").glob("*.pb*"), *(DATA / "edge/text").glob("*.mlir")]
    assert sum(manager.run(irdump.load(path)).changed for path in paths) > 10


def test_does_not_blame_inline_for_a_cycle_that_it_copies():
    b = Builder()
    f = b.function("f", ["a:float"], ["r:float"])
    first = f.op("Neg", *f.arguments, name="first")
    last = f.op("Neg", f.op("Neg", first, name="middle"), name="last")
    first.controls = [last]
    f.returns(last)
    b.op("f", b.op("f", 1.0))
    module = PassManager("inline,remove-dead-functions").run(b.module).module
    assert [fault.code for fault in irdump.verify(module)] == ["cycle", "cycle"]
