import json

import pytest

import irdump
from irdump.ir import Shape
from irdump.passes import Endpoints, PassManager, RefusalError
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, edges, kinds, ref_variable
from tests.sessions import graph_def_of
from tests.support import EXAMPLES, module_from, node_named

# Model-labelled from the rules of TensorFlow's serving runtime, which cuts the inputs of a fed Const alone.
PREPARED = json.loads((programs.PROGRAMS / "prepared.json").read_text())
ALSO_CUT = {"fed_intermediates": {"unfed", "offset/input"}}


@pytest.mark.parametrize("name", programs.NAMES)
def test_removes_and_adds_the_listed_nodes(name):
    module, endpoints = programs.load(name)
    passes = "prune" if "error" in PREPARED[name] else "prune,eliminate-ref-variables"
    before, after = kinds(module.graph).keys(), kinds(PassManager(passes).run(module, endpoints).module.graph).keys()
    assert before - after == set(PREPARED[name]["removed"]) | ALSO_CUT.get(name, set())
    assert after - before == set(PREPARED[name].get("added", ()))


@pytest.mark.parametrize("name", ["while_fetch_exit", "fed_intermediates"])
def test_a_second_pruning_changes_nothing(name):
    module, endpoints = programs.load(name)
    stages = PassManager("prune,prune").run(module, endpoints).stages
    assert [stage.changed for stage in stages] == [True, False]


def test_a_fed_node_becomes_a_placeholder_of_its_recorded_shape():
    b = Builder()
    hidden = b.op("Exp", b.placeholder("x", "float"), name="hidden", _output_shapes=(Shape((-1, 3)),))
    b.op("Neg", hidden, name="y")
    graph = apply("prune", b.module, "y", feeds="hidden:0").graph
    assert kinds(graph) == {"hidden": "Placeholder", "y": "Neg"}
    assert node_named(graph, "hidden").attributes["shape"] == Shape((-1, 3))


def split_graph():
    b = Builder()
    parts = b.op("Unpack", b.placeholder("x", "float"), name="parts", num=2)
    b.op("Sub", *parts.results, name="y")
    return b.module


def test_feeding_every_used_result_cuts_the_node_and_keeps_their_names():
    graph = apply("prune", split_graph(), "y", feeds=["parts:0", "parts:1"]).graph
    assert "x" not in kinds(graph)
    assert edges(graph)["y"] == ["parts", "parts:1"]


@pytest.mark.tensorflow
def test_tensorflow_feeds_the_results_of_a_cut_node():
    feeds = {"parts:0": 5.0, "parts:1": 2.0}
    assert programs.evaluate(graph_def_of(apply("prune", split_graph(), "y", feeds)), ["y:0"], feeds) == [3]


def test_a_fed_node_that_must_still_run_keeps_its_inputs():
    assert edges(apply("prune", split_graph(), "y", feeds="parts:1").graph)["parts"] == ["x"]
    b = Builder()
    step = b.op("AssignAdd", ref_variable(b), 1.0, name="step")
    b.op("NoOp", name="done", after=[b.op("Neg", step, name="fed")])
    assert edges(apply("prune", b.module, feeds="fed", targets="done").graph)["fed"] == ["step"]


def test_a_fed_variable_stays_a_ref():
    b = Builder()
    b.op("Assign", ref_variable(b), 1.0, name="set")
    assert kinds(apply("prune", b.module, "set", feeds="v").graph)["v"] == "VariableV2"


@pytest.mark.parametrize(("port", "op_type"), [(0, "Placeholder"), (1, "IdentityN")])
def test_a_feed_cuts_off_an_unknown_op(port, op_type):
    module = module_from(f"""
      node {{ name: "custom" op: "Mystery" }}
      node {{ name: "y" op: "Neg" input: "custom:{port}" attr {{ key: "T" value {{ type: DT_INT32 }} }} }}""")
    pruned = apply("prune", module, "y", feeds=f"custom:{port}")
    assert kinds(pruned.graph)["custom"] == op_type
    assert irdump.verify(irdump.import_graph(irdump.export_graph(pruned))) == []


def test_colocation_keeps_no_node_and_goes_with_it():
    b = Builder()
    b.placeholder("gone", "float")
    x = b.placeholder("x", "float")
    b.op("Neg", b.op("Neg", x, name="a", _class=["loc:@gone"]), name="b", _class=["loc:@gone", "loc:@x"])
    graph = apply("prune", b.module, "b").graph
    assert [op.attributes.get("_class") for op in graph] == [None, None, ("loc:@x",)]


def test_refuses_a_partition():
    b = Builder()
    x = b.placeholder("x", "float")
    ends = {"send_device": "a", "recv_device": "b", "send_device_incarnation": 1}
    b.op("_Send", x, name="out", tensor_name="t", **ends)
    with pytest.raises(RefusalError, match="prune: 'out' is a _Send"):
        apply("prune", b.module, "x")


def test_refuses_a_feed_inside_a_loop():
    module, endpoints = programs.load("while_simple")
    with pytest.raises(RefusalError, match="'while/Identity' cannot be fed, because it is inside the loop"):
        apply("prune", module, endpoints.fetches, feeds="while/Identity")


def test_needs_something_to_keep():
    with pytest.raises(irdump.UsageError, match="name a fetch, a target"):
        apply("prune", split_graph())


def test_a_signature_gives_the_feeds_and_fetches():
    module = irdump.load(EXAMPLES / "scaler")
    endpoints = Endpoints().with_signature(module, "serving_default")
    names = kinds(PassManager("prune").run(module, endpoints).module.graph)
    assert names.keys() >= endpoints.fed_nodes | endpoints.wanted_nodes
    assert "saver_filename" in kinds(module.graph).keys() - names.keys()
    with pytest.raises(irdump.UsageError, match=r"no signature 'predict'; it has .*'serving_default'"):
        Endpoints().with_signature(module, "predict")
