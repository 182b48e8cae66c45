import os
import pty
import shutil
import subprocess
import sys

import pytest

from tests.reference.cases import expected_text
from tests.support import DATA, EXAMPLES, run

CASE = "edge/valid/v1_loop.pbtxt"
BROKEN = DATA / "edge/invalid/missing_data_input.pbtxt"
IRDUMP = [sys.executable, "-m", "irdump"]


def test_a_broken_graph_is_not_printed_and_the_old_output_stays(tmp_path):
    (tmp_path / "out.mlir").write_text("old")
    result = run("dump", BROKEN, "-o", tmp_path / "out.mlir")
    assert (result.exit_code, result.stdout, (tmp_path / "out.mlir").read_text()) == (1, "", "old")
    assert "--no-verify" in result.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
def test_a_full_disk_exits_2_with_the_cause():
    result = run("dump", DATA / CASE, "-o", "/dev/full")
    assert (result.exit_code, result.stderr) == (2, "irdump: error: cannot write /dev/full: No space left on device\n")
    with open("/dev/full", "w") as full:
        done = subprocess.run([*IRDUMP, "dump", DATA / CASE], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "irdump: error: cannot write standard output: No space left on device\n",
    )


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*IRDUMP, "dump", DATA / CASE], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def on_a_terminal(*arguments, **environment):
    master, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    subprocess.run([*IRDUMP, *arguments], stdout=terminal, stderr=terminal, env=environment, check=True)
    shown = os.read(master, 1 << 16)
    os.close(terminal)
    os.close(master)
    return shown


def test_a_terminal_gets_colour_unless_it_is_refused():
    empty = DATA / "edge/valid/empty_graph.pbtxt"
    assert b"\x1b[" in on_a_terminal("dump", empty)
    assert b"\x1b[" not in on_a_terminal("dump", empty, NO_COLOR="1")


@pytest.mark.parametrize(
    "arguments",
    [
        ["dump", "gone.pb"],
        ["dump", DATA / "edge"],
        ["dump", DATA / CASE, "--input-shape", "x=one"],
        ["dump", DATA / CASE, "-o", DATA / "no/such/folder"],
        ["export", DATA / CASE, "-o", "out.mlir"],
        ["undump"],
    ],
)
def test_wrong_usage_exits_2(arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "rror: " in result.stderr


def test_a_folder_is_converted_past_its_bad_files(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    shutil.copytree(EXAMPLES / "scaler", tmp_path / "in/model")
    for name, source in {
        "a.pb": BROKEN,
        "b.pbtxt": DATA / CASE,
        "b.txt": DATA / CASE,
        "deep/c.pbtxt": DATA / CASE,
    }.items():
        shutil.copy(source, tmp_path / "in" / name)
    (tmp_path / "in/notes.txt").write_text("Not a graph.")
    for _ in range(2):  # The second run must not take the first one's outputs for inputs.
        result = run("dump", tmp_path / "in", "-o", out := tmp_path / "in/out")
        assert result.exit_code == 1
        assert result.stderr.endswith("4 graphs converted, 1 failed, 1 skipped\n")
    assert sorted(path.relative_to(out).as_posix() for path in out.rglob("*.mlir")) == [
        "b.pbtxt.mlir",
        "b.txt.mlir",
        "deep/c.mlir",
        "model.mlir",
    ]
    assert (out / "deep/c.mlir").read_text() == expected_text(CASE)
    assert "'ghost'" in result.stderr
    assert "notes.txt: note: skipped" in result.stderr


def test_converting_a_folder_in_place_overwrites_no_input(tmp_path):
    (tmp_path / "a.mlir").write_text(typed := "// mine\n" + expected_text(CASE))
    assert run("dump", tmp_path, "-o", tmp_path).exit_code == 0
    assert ((tmp_path / "a.mlir").read_text(), (tmp_path / "a.mlir.mlir").read_text()) == (typed, expected_text(CASE))


def test_a_folder_with_no_graph_is_an_error(tmp_path):
    result = run("dump", tmp_path, "-o", tmp_path / "out")
    assert (result.exit_code, "error[not-a-graph]: no file in" in result.stderr) == (1, True)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    shutil.copy(DATA / CASE, tmp_path)
    assert b"1/1" in on_a_terminal("dump", tmp_path, "-o", tmp_path / "out")
