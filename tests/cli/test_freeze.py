"""`irdump freeze`."""

import pathlib
import shutil

import numpy as np
import pytest

import irdump
from tests.model.checkpoint.writer import Bundle
from tests.support import EXAMPLES, node_named, run
from tests.whole_models import FOLDER

SCALER = EXAMPLES / "scaler"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["out.pb", "out.pbtxt", "out.mlir"])
def test_it_writes_a_graph_that_needs_no_variables(name):
    result = run("freeze", SCALER, "-o", name)
    assert result.stdout == "input  serving_default_x:0  f32 ?x2  (x)\noutput StatefulPartitionedCall:0  f32 ?x2  (y)\n"
    assert node_named(irdump.load(name).graph, "offset").op_type == "Const"
    assert run("verify", "--strict", name).exit_code == 0


def test_with_the_graph_on_stdout_the_rest_goes_to_stderr():
    run("freeze", SCALER, "-o", "out.pb")
    result = run("freeze", SCALER, "-o", "-")
    assert result.stdout_bytes == pathlib.Path("out.pb").read_bytes()
    assert result.stderr.startswith("input  serving_default_x:0")


def test_it_says_what_a_table_and_an_asset_need():
    shutil.copytree(FOLDER / "vocabulary", "model")
    assert run("freeze", "model", "-o", "out.pb").stdout.splitlines()[2:] == [
        "needs  one run of the node 'init_all_tables' at the start of each session, to fill its tables",
        "needs  the file 'model/assets/vocab.txt': feed its path to 'asset_path_initializer:0' in that run",
    ]
    (initializer,) = node_named(irdump.load("out.pb").graph, "init_all_tables").controls
    assert initializer.op_type == "InitializeTableFromTextFileV2"
    shutil.rmtree("model/assets")
    assert "vocab.txt', which is missing" in run("freeze", "model", "-o", "out.pb").stdout


def test_a_fetch_takes_the_place_of_the_signature():
    assert run("freeze", SCALER, "--fetch", "offset/Read/ReadVariableOp", "-o", "out.pb").stdout.startswith(
        "output offset/"
    )
    assert [op.name for op in irdump.load("out.pb").graph] == ["offset", "offset/Read/ReadVariableOp"]


@pytest.mark.parametrize("flags", [[], ["--keep-devices"]])
def test_devices_are_cleared_unless_they_are_to_be_kept(flags):
    builder = irdump.Builder()
    builder.op("Neg", 1.0, name="y", device="/GPU:0")
    irdump.save(builder.module, "placed.pb")
    run("freeze", "placed.pb", "--fetch", "y", "-o", "out.pb", *flags)
    assert node_named(irdump.load("out.pb").graph, "y").device == "/GPU:0" * len(flags)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([EXAMPLES / "dense.pbtxt"], 2, "name the outputs with --fetch"),
        ([SCALER, "--signature", "other"], 2, "has no signature 'other'"),
        ([SCALER, "--fetch", "ofset"], 1, "did you mean 'offset'?"),
        (["alone.pb", "--fetch", "StatefulPartitionedCall"], 1, "no checkpoint to take its value from"),
        (["damaged"], 1, "error[checkpoint-file]"),
    ],
)
def test_a_failure_leaves_the_output_as_it_was(arguments, status, words):
    irdump.save(irdump.load(SCALER), "alone.pb")
    shutil.copytree(SCALER, "damaged")
    pathlib.Path("damaged/variables/variables.data-00000-of-00001").write_bytes(b"\1" * 1000)
    pathlib.Path("out.pb").write_text("earlier")
    result = run("freeze", *arguments, "-o", "out.pb")
    assert (result.exit_code, pathlib.Path("out.pb").read_text()) == (status, "earlier")
    assert words in result.stderr


def test_the_pin_that_a_refusal_suggests_leads_to_a_frozen_graph():
    builder = irdump.Builder()
    average = builder.op("VariableV2", name="average", dtype="float", shape=[])
    branches = builder.op("RefSwitch", average, builder.placeholder("training", "bool", []))
    updated = builder.op("AssignAdd", branches.results[1], builder.placeholder("x", "float", []))
    builder.op("Merge", [builder.op("Neg", branches), updated], name="y")
    irdump.save(builder.module, "train.pb")
    command = (
        "freeze",
        "train.pb",
        "--checkpoint",
        Bundle().add("average", np.float32(2)).write("model"),
        "-o",
        "out.pb",
    )
    refused = run(*command, "--fetch", "y")
    assert refused.exit_code == 1
    assert "--pin 'training=false'" in refused.stderr
    assert run(*command, "--fetch", "y", "--pin", "training=false").stdout == "output y:0  f32\n"
    assert {op.op_type for op in irdump.load("out.pb").graph} <= {"Const", "Identity", "IdentityN", "Neg"}


def test_it_prints_the_names_and_shapes_that_edits_give():
    edits = "--rename", "serving_default_x=image", "--input-shape", "x=1,2"
    assert run("freeze", SCALER, "-o", "out.pb", *edits).stdout.startswith("input  image:0  f32 1x2  (x)\n")


def test_a_graph_that_would_not_load_is_not_written(tmp_path):
    broken = EXAMPLES / "frozen_in_training.pbtxt"
    done = run("freeze", broken, "--fetch", "bn/AssignAdd", "-o", tmp_path / "out.pb")
    assert done.exit_code == 1 and "error[ref-input]" in done.stderr and "irdump fix" in done.stderr
    assert not (tmp_path / "out.pb").exists()


def test_it_says_that_an_input_has_a_default_and_that_a_python_function_is_needed():
    builder = irdump.Builder()
    rate = builder.op("PlaceholderWithDefault", 1.0, name="rate", shape=[])
    builder.op("PyFunc", [rate], name="y", token="pyfunc_0", Tout=["float"])
    irdump.save(builder.module, "graph.pb")
    first, _, last = run("freeze", "graph.pb", "--fetch", "y", "-o", "out.pb").stdout.splitlines()
    assert first == "input  rate:0  f32 scalar  optional"
    assert last.startswith("needs  the Python function 'pyfunc_0'")
