"""What the page is told for its map."""

import shutil

import numpy as np
import pytest

import irdump
from irdump.viewer import map_data, map_weights
from irdump.viewer.map_folds import CONSTANTS, GRADIENTS, SETUP, UNUSED
from tests.support import DATA, run
from tests.viewer.maps import DTYPE, FLOAT, TRAINING, constant, dense, node, placeholder
from tests.viewer.pages import MODEL, blocks, snapshot_in

TRAINED = DATA / "whole_models/keras_with_captured_constants"


def snapshot_of(source, tmp_path, *options):
    if isinstance(source, str):
        (tmp_path / "graph.pbtxt").write_text(source)
        source = tmp_path / "graph.pbtxt"
    result = run("view", source, "-o", "-", *options)
    assert result.exit_code == 0
    return snapshot_in(result.stdout)


def folds_of(snapshot):
    return dict(zip(snapshot["nodes"]["name"], snapshot["map"]["folds"], strict=True))


def test_a_training_graph_keeps_only_its_forward_pass(tmp_path):
    assert folds_of(snapshot_of(TRAINING, tmp_path)) == {
        **dict.fromkeys(["x", "logits", "loss"], 0),
        **dict.fromkeys(["w", "w/read"], CONSTANTS),
        **dict.fromkeys(["w/Initializer/ones", "w/Assign", "init"], SETUP),
        **dict.fromkeys(["gradients/logits_grad/MatMul", "update", "train"], GRADIENTS),
        "rate": CONSTANTS | GRADIENTS,
    }


def test_a_graph_of_constants_alone_is_not_folded_away(tmp_path):
    assert folds_of(snapshot_of(constant("a") + node("b", "Neg", "a"), tmp_path)) == {"a": 0, "b": 0}


def test_a_frozen_graph_does_not_show_the_node_that_waited_for_its_variables(tmp_path):
    graph = placeholder() + dense("layer", "x") + node("NoOp", "NoOp", "^layer/kernel", attributes="")
    folds = folds_of(snapshot_of(graph + node("y", "Identity", "layer/out", "^NoOp"), tmp_path))
    assert (folds["NoOp"], folds["y"]) == (CONSTANTS, 0)


def test_a_product_of_weights_stays_since_it_has_a_cost(tmp_path):
    graph = placeholder() + constant("a", 4, 4) + dense("merged", "a") + node("y", "MatMul", "x", "merged/out")
    assert folds_of(snapshot_of(graph, tmp_path))["merged/MatMul"] == 0


def test_what_no_result_of_a_function_needs_is_folded(tmp_path):
    spare = f'node_def {{ name: "spare" op: "Neg" input: "v" {FLOAT} }} ret {{'
    assert folds_of(snapshot_of(MODEL.replace("ret {", spare), tmp_path))["spare"] == UNUSED


@pytest.mark.parametrize("model", ["attention", "bilstm", "convnet"])
def test_a_saved_model_starts_behind_its_wrappers(model, tmp_path):
    data = snapshot_of(DATA / "models" / model, tmp_path)["map"]
    first = data["starts"][0]
    invocation = data["invocations"][first["invocation"]]
    assert (first["label"], data["starts"][-1]["label"]) == ("serving_default", "graph")
    assert "signature_wrapper" not in data["regions"][invocation["region"]]["label"]
    assert len(invocation["shapes"]) > 20


def test_each_variable_has_the_statistics_of_its_own_values(tmp_path):
    stored = irdump.variables(TRAINED)
    weights = snapshot_of(TRAINED, tmp_path)["map"]["weights"]
    assert len(weights) > 4
    for weight in weights:
        values, shown = stored[weight["name"]], dict(weight["values"])
        assert weight["type"].endswith("x".join(map(str, values.shape)))
        found = [float(shown[title]) for title in ("min", "max", "mean")]
        assert found == pytest.approx([values.min(), values.max(), np.mean(values, dtype=float)], rel=1e-4, abs=1e-9)


def test_weights_past_the_limit_are_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(map_weights, "_MOST_BYTES_READ", 0)
    weights = snapshot_of(TRAINED, tmp_path)["map"]["weights"]
    assert {weight["values"][0][1].split(";")[0] for weight in weights} == {"not read"}


def test_damaged_values_give_no_statistics(tmp_path):
    model = shutil.copytree(TRAINED, tmp_path / "model")
    (shard,) = model.glob("variables/*.data-*")
    shard.write_bytes(b"\1" * shard.stat().st_size)
    weights = snapshot_of(model, tmp_path)["map"]["weights"]
    assert weights
    assert not any("mean" in dict(weight["values"] or ()) for weight in weights)


def test_calls_that_multiply_are_followed_within_a_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(map_data, "_NODES_FOR_REPEATED_CALLS", 100)

    def function(level):
        op = f"f{level + 1}" if level < 30 else "Neg"
        attributes, output = (FLOAT, "y") if op == "Neg" else ("", "r")
        return f"""function {{
          signature {{ name: "f{level}" input_arg {{ name: "v" type: DT_FLOAT }}
            output_arg {{ name: "r" type: DT_FLOAT }} }}
          node_def {{ name: "a" op: "{op}" input: "v" {attributes} }}
          node_def {{ name: "b" op: "{op}" input: "a:{output}:0" {attributes} }}
          ret {{ key: "r" value: "b:{output}:0" }} }}"""

    library = f"library {{ {' '.join(map(function, range(31)))} }}"
    data = snapshot_of(placeholder() + node("y", "f0", "x", attributes="") + library, tmp_path)["map"]
    assert 64 < len(data["invocations"]) < 120


def test_two_models_give_two_steps_and_what_changed_beside_the_graph(tmp_path):
    result = run("view", DATA / "keyed_model", TRAINED, "-o", "-")
    data = blocks(result.stdout)
    (timeline,) = data["manifest"]["folder"]["graphs"]
    assert [step["name"] for step in timeline["steps"]] == ["old", "new"]
    assert any("variable" in note and "scale" in note for note in data[timeline["diffs"]][1]["notes"])
    assert "<title>keyed_model → keras_with_captured_constants" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-", "-"], "standard input"),
        ([DATA / "models/convnet"] * 2 + ["--checkpoint", DATA / "models/convnet"], "--checkpoint is for one graph"),
        ([DATA / "models/convnet", DATA.parents[1] / "docs/examples/dumps"], "is a folder of dumps"),
    ],
)
def test_what_makes_no_pair_is_refused(arguments, message):
    result = run("view", *arguments, "-o", "-")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_the_page_does_not_replace_the_new_model(tmp_path):
    (new := tmp_path / "new.pbtxt").write_text(MODEL)
    assert run("view", DATA / "models/convnet", new, "-o", new).exit_code == 2
    assert new.read_text() == MODEL


def test_a_signature_that_looks_up_a_table_is_a_start_too(tmp_path):
    assert snapshot_of(DATA / "whole_models/vocabulary", tmp_path)["map"]["starts"][0]["label"] == "serving_default"


def test_what_a_saver_does_before_it_reads_a_variable_is_setup(tmp_path):
    variable = node("v", "VarHandleOp", attributes=f'{DTYPE} attr {{ key: "shape" value {{ shape {{}} }} }}')
    graph = placeholder() + dense("dense", "x") + variable + node("keep", "DisableCopyOnRead", "v", attributes="")
    assert folds_of(snapshot_of(graph, tmp_path))["keep"] & SETUP
