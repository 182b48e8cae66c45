"""Fusions, patterns and the order of graphs in `trace`. tests/tools/make_fusion_dumps.py has the dumps' program."""

import json

import pytest

import irdump
from irdump.compare import follow, trace
from irdump.errors import UsageError
from tests.compare.graphs import attr, const, function, library, node, placeholder, write_folder
from tests.support import DATA, node_named, run

DUMPS = DATA / "fusion_dumps"
X = placeholder("x")


def story(*arguments):
    return [" ".join(line.split()) for line in run("trace", *arguments).stdout.splitlines()]


def fusions(folder):
    steps = [step for timeline in trace(folder).timelines for step in timeline.steps]
    return [(step, fusion) for step in steps for fusion in step.fusions]


def test_each_layer_of_a_real_run_is_found_with_its_members():
    found = [(fusion.node.split("/")[0], fusion.op, [one.op for one in fusion.members]) for _, fusion in fusions(DUMPS)]
    assert sorted(found) == [
        ("chain", "_UnaryOpsComposition", ["Tanh", "Exp", "Sqrt"]),
        ("conv", "_FusedConv2D", ["Conv2D"]),
        ("gelu", "_FusedMatMul", ["MatMul", "BiasAdd", "Neg", "Mul", "Erfc", "Mul"]),
        ("leaky", "LeakyRelu", ["Mul"]),
        ("norm", "_FusedBatchNormEx", ["Relu"]),
        ("norm", "_UnaryOpsComposition", ["Relu", "Sin"]),
        ("padded", "_MklNativePadWithConv2D", ["Pad"]),
        ("relu", "_FusedMatMul", ["MatMul", "BiasAdd"]),
        ("residual", "_FusedConv2D", ["Conv2D", "BiasAdd", "AddV2"]),
        ("sum", "AddN", ["AddV2", "AddV2"]),
        ("swish", "_MklSwish", ["Sigmoid"]),
        ("transposed", "MatMul", ["Transpose", "MatMul"]),
    ]


def test_the_members_of_a_composition_are_the_ops_that_tensorflow_lists():
    compositions = [(step, fusion) for step, fusion in fusions(DUMPS) if fusion.op == "_UnaryOpsComposition"]
    assert compositions
    for step, fusion in compositions:
        listed = node_named(irdump.load(step.path).graph, fusion.node).attributes["op_names"]
        assert tuple(member.op for member in fusion.members) == listed


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("relu/BiasAdd", "remapper fused into _FusedMatMul 'relu/Relu'"),
        ("relu/Relu", "took in MatMul 'relu/MatMul', BiasAdd 'relu/BiasAdd'"),
        ("norm/Relu", "remapper fused into _FusedBatchNormEx 'norm/FusedBatchNormV3'"),
        ("chain/Exp", "arithmetic_optimizer fused into _UnaryOpsComposition 'chain/Sqrt/unary_ops_composition'"),
        ("padded/Pad", "MklLayoutRewritePass fused into _MklNativePadWithConv2D 'padded/Conv2D'"),
    ],
)
def test_the_story_tells_of_the_fusion_and_of_no_bypass(name, line):
    lines = story(DUMPS, "--node", name)
    assert any(shown.endswith(line) for shown in lines)
    assert not any("users now read" in shown for shown in lines)


def test_json_and_the_list_of_changes_have_the_fusion():
    (graph,) = json.loads(run("trace", DUMPS, "--node", "relu/BiasAdd", "--format", "json").stdout)["graphs"]
    last = graph["events"][-1]
    assert (last["kind"], last["replacements"], last["fusion"]["node"]) == ("removed", [], "relu/Relu")
    assert "_MklSwish 'swish/mul' took in Sigmoid 'swish/Sigmoid'" in story(DUMPS, "--changes")


def two_dumps(tmp_path, old, new):
    return write_folder(tmp_path / "dumps", {"0.pbtxt": old, "1.pbtxt": new})


TWO = const("two", "float_val: 2")
OUT = node("out", "Abs", "y")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TWO + node("a", "Neg", "two") + node("y", "Neg", "a"), TWO + const("y", "float_val: 2")),
        (node("a", "Neg", "x") + node("y", "Neg", "a"), node("y", "Identity", "x")),
        (node("a", "Identity", "x") + node("y", "MatMul", "a", "a"), node("y", "_MklMatMul", "x", "x")),
    ],
    ids=["folded", "cancelled", "another kernel"],
)
def test_a_simplification_is_no_fusion(tmp_path, old, new):
    folder = two_dumps(tmp_path, X + old + OUT, X + new + OUT)
    assert trace(folder).timelines[0].steps[1].diff.changes
    assert fusions(folder) == []


def test_a_fusion_in_a_function(tmp_path):
    old = node("m", "MatMul", "a", "a", field="node_def") + node("y", "BiasAdd", "m:product:0", "a", field="node_def")
    extra = attr("T", "type: DT_FLOAT") + attr("num_args", "i: 1")
    new = node("y", "_FusedMatMul", "a", "a", "a", field="node_def", extra=extra)
    graph = X + node("call", "f", "x", extra="")
    folder = two_dumps(
        tmp_path,
        graph + library(function("f", old, returned="y:output:0")),
        graph + library(function("f", new, returned="y:product:0")),
    )
    assert story(folder, "--node", "m")[-1].endswith("MatMul 'm' in function 'f': fused into _FusedMatMul 'y'")


def test_a_pattern_follows_every_node_that_it_matches():
    found = follow(DUMPS, "re*/BiasAdd")
    assert sorted(found.matches) == ["relu/BiasAdd", "residual/BiasAdd"]
    (events,) = found.events.values()
    assert sorted(event.fusion.node for event in events if event.kind == "removed") == ["relu/Relu", "residual/Relu"]
    assert story(DUMPS, "--node", "re*/BiasAdd")[0].startswith("'re*/BiasAdd' matches 2 names in 1 graph")
    with pytest.raises(UsageError, match="there is no node"):
        follow(DUMPS, "nothing*")


@pytest.mark.parametrize("name", ["a*", "a[b]"])
def test_an_exact_name_wins_over_a_pattern_even_if_it_comes_late(tmp_path, name):
    first = X + node("ab", "Neg", "x")
    found = follow(two_dumps(tmp_path, first, first + node(name, "Abs", "x")), name)
    assert ([event.node for events in found.events.values() for event in events], found.matches) == ([name], ())


def test_the_text_puts_the_graph_that_matters_first_and_json_keeps_the_order_of_the_run(tmp_path):
    sizes = {"__wrapped__Neg": 9, "small": 2, "large": 5, "broken": 1}
    files = {}
    for name, size in sizes.items():
        graph = X + "".join(node(f"{name}{n}", "Neg", "x") for n in range(size))
        files[f"{name}.0000.main.initial.pbtxt"] = graph
        files[f"{name}.0001.main.before_bridge.pbtxt"] = graph + node("y", "Abs", "gone" if name == "broken" else "x")
    folder = write_folder(tmp_path / "dumps", files)
    titles = [line.partition(":")[0] for line in story(folder) if line.endswith(": 2 dumps")]
    assert titles == ["broken", "large", "small", "__wrapped__Neg"]
    listed = json.loads(run("trace", folder, "--format", "json").stdout)["graphs"]
    assert listed[0]["name"] == "__wrapped__Neg"
