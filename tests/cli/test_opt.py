import re
import sys

import pytest

import irdump
from tests.passes.programs import PROGRAMS, V1_OPS, op_types
from tests.support import EXAMPLES, run

DUPLICATES = PROGRAMS / "duplicates.pb"


def test_lists_the_passes():
    lines = run("opt", "--list-passes").stdout.splitlines()
    assert len(lines) == 15
    assert re.fullmatch(r"cse +Merge the nodes that compute the same value\.", lines[8])


@pytest.mark.parametrize(
    ("suffix", "kind"), [("pb", "GraphDef (binary)"), ("pbtxt", "GraphDef (text)"), ("mlir", "TFG")]
)
def test_the_suffix_picks_the_format(suffix, kind, tmp_path):
    result = run(
        "opt", PROGRAMS / "cond_in_while.pb", "--feed", "n:0", "--fetch", "out0", "-o", tmp_path / f"a.{suffix}"
    )
    module = irdump.load(tmp_path / f"a.{suffix}")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "")
    assert module.origin.format.startswith(kind)
    assert op_types(module).isdisjoint(V1_OPS)


def test_prints_text_and_takes_a_signature():
    text = run("opt", EXAMPLES / "scaler", "--signature", "serving_default").stdout
    assert "ReadVariableOp" in text
    assert "tfg.func" not in text


@pytest.mark.parametrize(
    ("flags", "banners"),
    [
        (["before-all"], ["Before cse", "Before inline"]),
        (["after-all"], ["After cse", "After inline"]),
        (["after-change"], ["After cse"]),
        (["after-all", "after-change"], ["After cse"]),
    ],
)
def test_prints_between_passes_on_stderr(flags, banners):
    result = run("opt", DUPLICATES, "-p", "cse,inline", *(f"--mlir-print-ir-{flag}" for flag in flags))
    assert re.findall(r"// -----// IR Dump (.*) //----- //\nmodule \{", result.stderr) == banners
    assert result.stdout == run("opt", DUPLICATES, "-p", "cse", "-p", "inline").stdout


def test_timing():
    report = run("opt", DUPLICATES, "-p", "cse,inline", "--mlir-timing").stderr
    assert re.findall(r"%\)  (.*)", report) == ["cse", "inline (no change)", "Rest", "Total"]


@pytest.mark.parametrize("output", ["-", "bare.pb"])
def test_warns_when_the_result_has_lost_the_values_of_its_variables(output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("opt", EXAMPLES / "scaler", "--signature", "serving_default", "-o", output)
    assert result.exit_code == 0
    assert "warning: the result reads 1 variable that nothing in it initialises: 'offset'" in result.stderr


def test_dumps_each_stage_as_text(tmp_path):
    result = run("opt", DUPLICATES, "-p", "cse,cse", "--dump-dir", tmp_path)
    names = (tmp_path / "irdump_index.txt").read_text().split()
    assert names == ["before_cse.mlir", "after_cse.mlir", "after_cse_1.mlir"]
    assert (tmp_path / names[-1]).read_text() == result.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([DUPLICATES, "-p", "csee"], 2, "there is no pass 'csee'; did you mean 'cse'?"),
        ([DUPLICATES, "-p", "prune"], 2, "prune needs to know what to keep"),
        ([DUPLICATES, "-p", "cse", "--xla-launch"], 2, "drop -p"),
        ([DUPLICATES, "-p", "cse", "--devices", "CPU:0"], 2, "add place to -p"),
        ([DUPLICATES, "--soft-placement"], 2, "name the devices with --devices"),
        ([DUPLICATES, "--devices", "TPU:0"], 2, "'TPU:0' is not the name of a CPU or a GPU"),
        ([DUPLICATES, "-p", "grappler"], 2, "the pass 'grappler' needs TensorFlow"),
        ([DUPLICATES, "--grappler"], 2, "--grappler needs TensorFlow"),
        ([DUPLICATES, "--signature", "x"], 2, "the model has no signature 'x'; it has none"),
        ([DUPLICATES, "--fetch", "out9"], 1, "duplicates.pb: error[refused]: the fetch 'out9' is not in the graph"),
        ([PROGRAMS / "ref_variable_write.pb"], 1, "eliminate-ref-variables: 'while/AssignAdd' (AssignAdd) needs"),
    ],
)
def test_a_failure_leaves_the_output_file_alone(arguments, status, message, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    (tmp_path / "out.pb").write_text("old")
    result = run("opt", *arguments, "-o", tmp_path / "out.pb")
    assert (result.exit_code, (tmp_path / "out.pb").read_text()) == (status, "old")
    assert message in result.stderr
