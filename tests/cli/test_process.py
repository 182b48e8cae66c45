"""The command as a process: its standard streams, and signals."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support import DATA, EXAMPLES, graph_bytes, run

DENSE = EXAMPLES / "dense.pbtxt"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DENSE, "good.pbtxt")
    shutil.copy(DATA / "edge/invalid/missing_data_input.pbtxt", "bad.pbtxt")
    (tmp_path / "custom.pbtxt").write_text('node { name: "a" op: "Custom" }')


def in_shell(line, **streams):
    script = f'irdump() {{ "$0" -m irdump "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", script, sys.executable], **(streams or {"capture_output": True}), text=True)


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize(
    ("command", "status"),
    [("verify custom.pbtxt bad.pbtxt", 1), ("verify good.pbtxt", 0), ("diff good.pbtxt bad.pbtxt", 1), ("-h", 0)],
)
def test_a_closed_pipe_is_quiet_and_keeps_the_status(command, status, closed_pipe):
    done = in_shell(f"irdump {command}", stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (status, "")


def test_the_output_is_written_though_nobody_reads_stderr(closed_pipe, tmp_path):
    streams = {"stdout": closed_pipe, "stderr": closed_pipe}
    assert in_shell("irdump opt custom.pbtxt -p cse --mlir-print-ir-after-all -o out.pb", **streams).returncode == 0
    assert run("diff", "custom.pbtxt", "out.pb").exit_code == 0
    assert in_shell("irdump dump absent.pb", **streams).returncode == 2


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ("dump - <&-", 2, "cannot open <stdin>: Bad file descriptor"),
        ("verify good.pbtxt >&-", 2, "cannot write standard output: Bad file descriptor"),
        ("dump custom.pbtxt -o out.mlir <&- >&- 2>&- && test -s out.mlir", 0, ""),
        ("verify - -o good.pbtxt <good.pbtxt", 2, "would replace"),
    ],
)
def test_closed_and_redirected_streams(command, status, said):
    done = in_shell(f"irdump {command}")
    assert (done.returncode, said in done.stderr, done.stderr.count("\n")) == (status, True, bool(said))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
@pytest.mark.parametrize("command", ["--help", "--version", "cache list -h"])
def test_help_on_a_full_disk(command):
    done = in_shell(f"irdump {command} >/dev/full")
    assert done.returncode == 2
    assert done.stderr == "irdump: error: cannot write standard output: No space left on device\n"


def test_a_short_write_is_an_error_though_python_is_unbuffered(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    done = in_shell("ulimit -f 1; irdump dump good.pbtxt >out.mlir")
    assert (done.returncode, done.stderr) == (2, "irdump: error: cannot write standard output: File too large\n")


@pytest.mark.parametrize("output", ["/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/5 5>>log", "link >>log"])
def test_an_open_descriptor_is_appended_to(output, tmp_path):
    (tmp_path / "log").write_text("before\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    assert in_shell(f"irdump dump good.pbtxt -o {output}").returncode == 0
    assert (tmp_path / "log").read_text() == "before\n" + run("dump", DENSE).stdout


def test_the_pure_python_back_end_of_protobuf_refuses_bytes_as_the_others_do(tmp_path, monkeypatch):
    graph = graph_bytes('node { name: "a" op: "NoOp" attr { key: "_key" value { f: -1 } } }')
    (tmp_path / "newer.pb").write_bytes(graph + b"\xa8\6\1")
    (tmp_path / "torn.pb").write_bytes(graph.replace(b"_key", b"_k\xe2y"))
    expected = run("verify", "newer.pb", "torn.pb")
    assert "warning[unknown-field]" in expected.stdout
    monkeypatch.setenv("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", "python")
    done = in_shell("irdump verify newer.pb torn.pb")
    assert (done.returncode, done.stdout, done.stderr) == (1, expected.stdout, "")


# Each makes the process say "ready" at the moment that matters, and wait there.
WHILE_IMPORTING = "sys.addaudithook(lambda event, names: event == 'import' and names[0] == 'click' and wait())"
IN_A_FINALISER = """
class Garbage:
    __del__ = lambda self: wait()
def hook(event, names):
    if event == 'import' and names[0] == 'click':
        Garbage()
        time.sleep(60)
sys.addaudithook(hook)
"""
WHILE_WRITING = """
import multiprocessing
multiprocessing.set_start_method("fork")
sys.addaudithook(lambda event, names: event == "os.rename" and ".partial" in names[0] and wait())
"""
PROGRAM = """
import os, signal, sys, time
from irdump.__main__ import run
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
def wait():
    os.write(1, b"ready\\n")
    for _ in range(6000):
        time.sleep(0.01)
{}
run()
"""


def signalled(moment, command, *numbers, whole_group=False):
    """The status and stderr. Reading those to their end also waits for every worker."""
    arguments = [sys.executable, "-c", PROGRAM.format(moment), *command.split()]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            for number in numbers:
                (os.killpg if whole_group else os.kill)(process.pid, number)
            said = process.communicate(timeout=30)[1]
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return process.returncode, said.decode()


STATUSES = {signal.SIGINT: 130, signal.SIGTERM: -signal.SIGTERM, signal.SIGHUP: -signal.SIGHUP}


@pytest.mark.parametrize("moment", [WHILE_IMPORTING, IN_A_FINALISER], ids=["importing", "finaliser"])
def test_ctrl_c_during_start_up(moment):
    assert signalled(moment, "dump good.pbtxt", signal.SIGINT) == (130, "")


@pytest.mark.parametrize(
    ("command", "number"),
    [
        ("dump ../good.pbtxt -o out", signal.SIGINT),
        ("dump ../good.pbtxt -o out", signal.SIGHUP),
        ("opt ../good.pbtxt --dump-dir .", signal.SIGTERM),
        ("export ../model --into ../model -o .", signal.SIGTERM),
    ],
)
def test_a_signal_leaves_no_partial_file(command, number, tmp_path, monkeypatch):
    os.symlink(EXAMPLES / "scaler", "model")
    os.mkdir("outputs")
    monkeypatch.chdir("outputs")
    assert signalled(WHILE_WRITING, command, number) == (STATUSES[number], "")
    assert (os.listdir(), list(tmp_path.glob("*.partial"))) == ([], [])


@pytest.mark.parametrize(
    ("number", "whole_group"), [(signal.SIGTERM, False), (signal.SIGHUP, True), (signal.SIGINT, True)]
)
def test_a_signal_stops_the_workers(number, whole_group):
    os.mkdir("graphs")
    for name in range(40):
        shutil.copy(DENSE, f"graphs/{name}.pbtxt")
    assert signalled(WHILE_WRITING, "dump graphs -o texts", number, whole_group=whole_group) == (STATUSES[number], "")
    assert os.listdir("texts") == []


def test_a_signal_that_is_ignored_stays_ignored():
    as_by_nohup = f"signal.signal(signal.SIGHUP, signal.SIG_IGN)\n{WHILE_WRITING}"
    assert signalled(as_by_nohup, "dump good.pbtxt -o out", signal.SIGHUP, signal.SIGINT) == (130, "")
