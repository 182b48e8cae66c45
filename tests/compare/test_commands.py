"""`irdump diff`, `trace`, `capture` and `info` as a user runs them."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from irdump.cli import options
from irdump.dump.folder import INDEX_FILE
from tests.compare.graphs import SAMPLE, attr, const, function, node, placeholder, write_folder
from tests.support import DATA, EXAMPLES, graph_bytes, run

X = placeholder("x")
OLD, NEW = X + node("y", "Neg", "x"), X + node("y", "Abs", "x") + node("z", "Neg", "y")


@pytest.fixture
def pair(tmp_path):
    write_folder(tmp_path, {"1.pbtxt": OLD, "2.pbtxt": NEW})
    return tmp_path / "1.pbtxt", tmp_path / "2.pbtxt"


def test_diff_prints_the_changes_and_exits_with_1(pair):
    done = run("diff", *pair)
    expected = "in the graph\n  + Neg 'z'\n  ~ Abs 'y'\n      op: Neg -> Abs\n1 node added, 1 with another op\n"
    assert (done.exit_code, done.stdout) == (1, expected)
    assert run("diff", *pair, "--stat").stdout.splitlines()[0] == "the graph: 1 node added, 1 with another op"
    assert "\x1b[32m  + Neg 'z'\x1b[0m\n" in run("diff", *pair, "--color", "always").stdout
    assert run("diff", pair[0], "-", stdin=graph_bytes(OLD)).exit_code == 0


def test_diff_as_json(pair):
    found = json.loads(run("diff", *pair, "--format", "json").stdout)
    assert (found["equal"], found["counts"]) == (False, {"added": 1, "replaced": 1})
    detail = {"kind": "op", "old": "Neg", "new": "Abs", "key": "", "elements": None}
    assert found["changes"][1] == {"kind": "changed", "function": None, "node": "y", "op": "Abs", "details": [detail]}


def test_a_model_saved_twice_differs_only_in_its_numbers():
    done = run("diff", *sorted((DATA / "reports").glob("same_model_saved_twice_*")))
    note = "note: 1 function was renumbered: '__inference_flip_12' -> '__inference_flip_57'"
    assert (done.exit_code, done.stdout) == (0, f"{note}\nno differences\n")


def test_diff_refuses_what_it_cannot_compare(pair):
    assert [run("diff", *files).exit_code for files in [pair[:1], ("-", "-"), (pair[0], "nowhere")]] == [2, 2, 2]
    done = run("diff", pair[0], DATA / "reports/truncated_graph.pb")
    assert (done.exit_code, done.stdout, "truncated" in done.stderr) == (1, "", True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_diff_is_a_git_driver(tmp_path):
    def git(*arguments):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["git", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    git("init")
    git("config", "diff.irdump.command", f"{shlex.quote(sys.executable)} -m irdump diff --")
    (tmp_path / ".gitattributes").write_text("*.pb diff=irdump\n")
    many = "".join(placeholder(f"input_{n}") for n in range(9))
    for name, text in {"-edited.pb": OLD, "deleted.pb": const("c", "float_val: 1"), "moved.pb": many}.items():
        (tmp_path / name).write_bytes(graph_bytes(text))
    git("add", ".")
    tree = git("write-tree").strip()
    (tmp_path / "-edited.pb").write_bytes(graph_bytes(NEW))
    (tmp_path / "deleted.pb").unlink()
    (tmp_path / "moved.pb").rename(tmp_path / "there.pb")
    (tmp_path / "new.pb").write_bytes(graph_bytes(node("n", "NoOp", extra="")))
    (tmp_path / "other.pb").write_text("no graph")
    git("add", ".")
    edited, deleted, new, other, moved = git("diff", "--cached", "-M", tree).split("irdump diff ")[1:]
    assert edited.startswith("a/-edited.pb b/-edited.pb\n") and "op: Neg -> Abs" in edited
    assert "- Const 'c'" in deleted and "+ NoOp 'n'" in new
    assert "b/other.pb: error[not-a-graph]" in other
    assert moved == "a/moved.pb b/there.pb\nno differences\n"


def test_git_passes_just_the_path_of_an_unmerged_file(monkeypatch):
    monkeypatch.setenv("GIT_DIFF_PATH_TOTAL", "1")
    done = run("diff", "model.pb")
    assert (done.exit_code, done.stdout) == (0, "model.pb is unmerged\n")


def test_the_driver_does_not_fail_on_what_is_no_graph():
    done = run("diff", "m.pb", "/dev/null", ".", ".", DATA / "reports/git_lfs_pointer.pb", "0" * 40, "100644")
    assert done.exit_code == 0 and "b/m.pb: error[not-a-graph]" in done.stdout


def test_trace_as_text_and_json(pair, tmp_path, monkeypatch):
    monkeypatch.setattr(options, "_NODES_BETWEEN_COLLECTIONS", 1)
    done = run("trace", tmp_path, "--changes")
    assert (done.exit_code, done.stderr) == (0, "")
    assert "      file: 2.pbtxt\n      in the graph\n        + Neg 'z'\n" in done.stdout
    (graph,) = json.loads(run("trace", tmp_path, "--format", "json").stdout)["graphs"]
    assert [(step["file"], step["node_count"]) for step in graph["steps"]] == [(str(pair[0]), 2), (str(pair[1]), 3)]
    (graph,) = json.loads(run("trace", tmp_path, "--node", "z", "--format", "json").stdout)["graphs"]
    assert [(event["pass"], event["kind"], event["op"]) for event in graph["events"]] == [("2", "added", "Neg")]


def test_trace_warns_of_a_guess_and_of_a_bad_file(tmp_path):
    write_folder(tmp_path, {"a.pbtxt": OLD, "b.pbtxt": "node {", "c.pbtxt": NEW, "d.pbtxt": NEW})
    done = run("trace", tmp_path)
    assert done.exit_code == 1 and "1 node added" in done.stdout
    assert "b.pbtxt is skipped" in done.stderr and "the order is a guess" in done.stderr


def test_trace_explains_what_it_cannot_find(tmp_path):
    for arguments, status, words in [
        ([tmp_path], 1, "no file in this folder holds a graph"),
        ([tmp_path / "nowhere"], 2, "cannot open the folder"),
        ([EXAMPLES / "dumps", "--node", "scalde"], 2, "did you mean 'scaled'?"),
        ([EXAMPLES / "dumps", "--graph", "train"], 2, "it has '__inference_step_"),
    ]:
        done = run("trace", *arguments)
        assert done.exit_code == status and words in done.stderr


def test_capture_sets_the_environment_and_records_the_order(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_DUMP_GRAPH_FMT", "MLIR")
    monkeypatch.setenv("TF_CPP_VMODULE", "executor=1")
    script = (
        'cd "$TF_DUMP_GRAPH_PREFIX"; echo "$TF_DUMP_GRAPH_FMT $TF_CPP_VMODULE" > log;'
        " touch -t 202001010000 b.pbtxt; touch a.pbtxt; exit 3"
    )
    done = run("capture", "-o", tmp_path / "dumps", "sh", "-c", script)
    assert done.exit_code == 3 and "2 dumps written" in done.stderr
    assert (tmp_path / "dumps/log").read_text() == "TXT meta_optimizer=4,executor=1\n"
    assert (tmp_path / "dumps" / INDEX_FILE).read_text() == "b.pbtxt\na.pbtxt\n"
    assert "export TF_DUMP_GRAPH_NAME_FILTER='*'\n" in run("capture", "-o", tmp_path / "new", "--print-env").stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_capture_ends_its_program_when_it_is_ended(tmp_path, number):
    # The program sends the signal itself, once irdump has nothing left to do but wait.
    program = (
        "import os, signal, time; signal.signal(signal.SIGTERM, lambda *_: exit(print('terminated')));"
        f" time.sleep(0.2); os.kill(os.getppid(), {number:d}); time.sleep(20)"
    )
    command = [sys.executable, "-m", "irdump", "capture", "-o", tmp_path, "--", sys.executable, "-c", program]
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    assert (done.returncode, done.stdout, done.stderr) == (-number, "terminated\n", "")


def test_capture_says_what_went_wrong(tmp_path):
    (tmp_path / "file").touch()
    for folder, program, status, words in [
        ("new", ["true"], 1, "nothing was dumped"),
        ("new", ["sh", "-c", "kill $$"], 143, "nothing was dumped"),
        ("new", [tmp_path / "missing"], 2, "cannot run"),
        ("new", [], 2, "name the program"),
        (".", ["true"], 2, "is not empty"),
        ("file", ["true"], 2, "cannot write"),
    ]:
        done = run("capture", "-o", tmp_path / folder, "--", *program)
        assert done.exit_code == status and words in done.stderr


@pytest.mark.tensorflow
def test_a_fresh_capture_tells_the_histories(tmp_path, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")
    monkeypatch.setenv("TF_XLA_FLAGS", "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_min_cluster_size=2")
    assert run("capture", "-o", tmp_path, "--", sys.executable, SAMPLE / "program.py").exit_code == 0
    done = run("trace", tmp_path)
    assert done.exit_code == 0 and "verify" not in done.stdout
    for name, pass_name, words in [
        ("unused_sin", "model_pruner", "removed"),
        ("unused_sin", "Placer", "device"),
        ("folded_sum", "constant_folding", "AddV2 -> Const"),
        ("times_one", "dependency_optimizer", "removed"),
        ("loop", "LowerFunctionalOpsPass", "While -> NoOp"),
        ("loop", "EncapsulateSubgraphsPass", "into function 'cluster_"),
    ]:
        told = run("trace", tmp_path, "--node", name).stdout
        assert any(pass_name in line and words in line for line in told.splitlines()), told


def info(text):
    return json.loads(run("info", "-", "--format", "json", stdin=text).stdout)


def test_info_on_a_saved_model():
    done = run("info", EXAMPLES / "scaler")
    shown = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert shown[shown.index("signature serving_default") + 1] == "inputs x f32 ?x2 serving_default_x:0"
    assert "parameters 2 in 1 variable" in shown
    found = json.loads(run("info", EXAMPLES / "scaler", "--format", "json").stdout)
    assert (list(found["signatures"]), found["likely"], len(found["functions"])) == (["serving_default"], None, 4)


def test_info_guesses_the_ends_of_a_training_graph():
    def variable(name, shared):
        shape = attr("shape", "shape { dim { size: 3 } dim { size: 4 } }") + attr("shared_name", f's: "{shared}"')
        return node(name, "VariableV2", extra=attr("dtype", "type: DT_FLOAT") + shape)

    found = info(
        placeholder("x", attr("shape", "shape { dim { size: -1 } dim { size: 3 } }"))
        + "".join([variable("w", "w"), variable("w_again", "w"), variable("v", ""), const("zeros", "", 3, 4)])
        + node("w/Assign", "Assign", "w", "zeros")
        + node("y", "MatMul", "x", "w", extra=attr("T", "type: DT_FLOAT") + 'device: "/gpu:0"')
        + node("gradients/g", "Neg", "x")
        + node("step", "ApplyGradientDescent", "w", "zeros", "zeros")
        + placeholder("save/filename")
        + node("log", "MyLogger", "x", extra="")
    )
    assert found["likely"] == {
        "inputs": [{"name": "x", "tensor": "x:0", "dtype": "float", "shape": [None, 3]}],
        "outputs": [{"name": "y", "tensor": "y:0", "dtype": "float", "shape": [None, 4]}],
    }
    assert (found["parameter_count"], found["custom_ops"], found["devices"]) == (24, {"MyLogger": 1}, {"/gpu:0": 1})


def test_info_on_functions_and_on_a_huge_constant():
    lone = function("f").strip().removeprefix("function {").removesuffix("}")
    assert [end["name"] for ends in info(lone)["likely"].values() for end in ends] == ["a", "r"]
    assert "\nnodes           1 in 1 function\n" in run("info", "-", stdin=lone).stdout
    returning = X + node("out", "_Retval", "x") + const("big", "float_val: 1", 2**20, 2**20)
    assert info(returning)["likely"]["outputs"][0]["name"] == "out"
    assert "big  f32 1048576x1048576  4.0 TiB" in run("info", "-", stdin=returning).stdout


def test_info_sums_up_a_broken_graph_too():
    for path in [*(DATA / "edge/invalid").iterdir(), *(DATA / "edge/odd").glob("*.pbtxt")]:
        done = run("info", path)
        assert "\nnodes " in done.stdout or "error[syntax]" in done.stderr, path.name
