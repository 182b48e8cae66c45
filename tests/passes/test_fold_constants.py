import pytest

import irdump
from irdump.passes.rewrites.fold_constants import folding as fold_constants
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, edges, kinds
from tests.support import node_named, run

PASS = "fold-constants"


def value_of(region, name):
    return node_named(region, name).attributes["value"].values()


def test_folds_all_but_what_depends_on_the_feed():
    module, endpoints = programs.load("foldable_constants")
    left = set(kinds(apply(PASS, module, endpoints.fetches, endpoints.feeds).graph).values())
    assert left == {"Placeholder", "Const", "Reshape", "Mul", "AddV2", "Identity"}


def test_shape_arithmetic_on_a_placeholder_leaves_one_constant():
    b = Builder()
    x = b.op("Identity", b.placeholder("x", "float", [2, 3]))
    rows, columns = b.op("Unpack", b.op("Shape", x), num=2).results
    b.op("Pack", [b.op("Mul", rows, columns), b.op("Rank", x), b.op("Size", x)], name="out")
    graph = apply(PASS, b.module, "out", x=(2, None)).graph
    assert kinds(graph) == {"x": "Placeholder", "out": "Const"}
    assert value_of(graph, "out") == [6, 2, 6]


@pytest.mark.parametrize("shape", [(None, 3), (2**20, 2**20)])
def test_a_size_that_is_open_or_too_large_stays(shape):
    b = Builder()
    b.op("Size", b.placeholder("x", "float"), name="out")
    assert kinds(apply(PASS, b.module, "out", x=shape).graph)["out"] == "Size"


@pytest.mark.parametrize("feeds", [(), "x"])
def test_a_declared_shape_is_not_folded_since_a_feed_need_not_have_it(feeds):
    b = Builder()
    b.op("Shape", b.placeholder("x", "float", [2, 3]), name="out")
    assert kinds(apply(PASS, b.module, "out", feeds).graph)["out"] == "Shape"


def test_a_stated_shape_is_folded_and_declared_by_the_whole_pipeline(tmp_path):
    b = Builder()
    b.op("Shape", b.placeholder("x", "float", [None, 3]), name="out")
    b.placeholder("pruned", "float")
    irdump.save(b.module, tmp_path / "g.pb")
    result = run("opt", tmp_path / "g.pb", "--fetch", "out", "--input-shape", "x=4,3", "--input-shape", "pruned=1")
    assert (result.stderr, "dense<[4, 3]>" in result.stdout, "shape<4x3>" in result.stdout) == ("", True, True)
    assert run("opt", tmp_path / "g.pb", "--input-shape", "x=4,5").exit_code == 2


@pytest.mark.parametrize("fed", ["rate", "same", "negative"])
def test_nothing_is_assumed_about_a_feed(fed):
    b = Builder()
    b.op("Abs", b.op("Neg", b.op("Identity", b.constant(1.0, name="rate"), name="same"), name="negative"), name="out")
    assert kinds(apply(PASS, b.module, "out", feeds=fed).graph)["out"] == "Abs"


def test_a_folded_node_stays_in_its_branch_and_on_its_device():
    b = Builder()
    pivot = b.op("Identity", b.op("Switch", True, b.placeholder("p", "bool")).results[1], name="pivot")
    two = b.op("Identity", 2.0, after=[pivot])
    b.op("Neg", two, name="out", after=[b.op("NoOp", name="first")], device="/device:CPU:0", _class=["loc:@p"])
    graph = apply(PASS, b.module, "out").graph
    out = node_named(graph, "out")
    assert (value_of(graph, "out"), edges(graph)["out"]) == ([-2], ["^first", "^pivot"])
    assert (out.device, out.attributes["_class"]) == ("/device:CPU:0", ("loc:@p",))


def test_control_edges_do_not_pile_up_along_a_chain():
    b = Builder()
    total = b.constant(0)
    for _ in range(300):
        total = b.op("AddV2", total, 1, after=[b.op("NoOp")])
    graph = apply(PASS, b.module, total.name).graph
    assert value_of(graph, total.name) == [300]
    assert sum(len(op.controls) for op in graph) < 600
    assert list(kinds(apply("prune,fold-constants,prune", b.module, total.name).graph).values()).count("NoOp") == 300


def test_folds_inside_a_function():
    b = Builder()
    f = b.function("f", [], ["r:int32"])
    f.returns(f.op("Mul", 6, 7, name="answer"))
    (function,) = apply(PASS, b.module).functions
    assert (kinds(function), value_of(function, "answer")) == ({"answer": "Const"}, [42])


def test_the_results_of_one_run_are_bounded(monkeypatch):
    monkeypatch.setattr(fold_constants, "_TOTAL_BYTES", 10_000)
    b = Builder()
    for _ in range(4):
        b.op("Range", 0, 1000, 1)
    b.op("Neg", 1, name="tiny")
    found = kinds(apply(PASS, b.module).graph)
    assert (list(found.values()).count("Range"), found["tiny"]) == (2, "Const")


def test_an_ill_typed_node_stays():
    b = Builder()
    b.op("AddV2", b.constant(1.0), b.constant(1), name="out")
    assert kinds(apply(PASS, b.module).graph)["out"] == "AddV2"
