"""The parent's side of a run. Where a child is started, a stand-in for TensorFlow fails in it."""

import os

import pytest

from irdump.check.sessions import Failure, Job, RunError, Setup, explain, run_jobs, xla_flags
from irdump.errors import UsageError

JOB = Job(file="a.pb", graph_def=b"", mode="xla", setup=Setup(), fetches=[], runs=[])


def run_with_stand_in(source, tmp_path, monkeypatch, seconds=None):
    (tmp_path / "tensorflow.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    run_jobs([JOB], "--flag", seconds)


def test_no_tensorflow(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match=r"a checked run needs TensorFlow, which cannot be imported \(none here\)"):
        run_with_stand_in("raise ImportError('none here')", tmp_path, monkeypatch)


def test_a_crash_is_an_error_that_quotes_the_fatal_line(tmp_path, monkeypatch):
    source = (
        "import os\nos.write(2, f'F0000 {os.environ[\"TF_XLA_FLAGS\"]}\\n @ 0x1\\n'.encode())\nos.kill(os.getpid(), 9)"
    )
    with pytest.raises(RunError) as caught:
        run_with_stand_in(source, tmp_path, monkeypatch)
    assert (
        str(caught.value)
        == "a.pb: error[run]: TensorFlow crashed on the graph with XLA (signal 9)\n  note: F0000 --flag"
    )


def test_a_child_that_never_ends_is_stopped(tmp_path, monkeypatch):
    with pytest.raises(RunError, match="had not finished the graph with XLA after 1 second, and was stopped"):
        run_with_stand_in("import threading\nthreading.Event().wait()", tmp_path, monkeypatch, seconds=1)


def test_the_users_flags_override_the_defaults_but_cannot_compile_the_plain_run(monkeypatch):
    monkeypatch.setenv("TF_XLA_FLAGS", "--tf_xla_min_cluster_size=9 --tf_xla_auto_jit=2")
    last = dict(flag.split("=") for flag in xla_flags('a"b').split())
    assert (last["--tf_xla_min_cluster_size"], last["--tf_xla_auto_jit"]) == ("9", "0")
    assert last["--tf_xla_persistent_cache_directory"] == f'"{os.getcwd()}/a\\"b"'


@pytest.mark.parametrize(
    ("failure", "lines"),
    [
        (
            Failure("run", "{{function_node f}} Incompatible shapes: [2] vs. [3]\n\t [[{{node f/add}}]]", "'x' 2"),
            [
                "a.pb: error[run]: TensorFlow cannot run the graph with XLA: Incompatible shapes: [2] vs. [3]",
                "  note: at node 'f/add'",
                "  note: the inputs were 'x' 2",
                "  help: if the generated inputs are to blame, pass --input-shape or --inputs",
            ],
        ),
        (
            Failure(
                "run", "2 root error(s) found.\n  (0) INVALID_ARGUMENT: Serialized HLO does not match.\n\t [[c_1]]"
            ),
            [
                "a.pb: error[run]: TensorFlow cannot run the graph with XLA: Serialized HLO does not match.",
                "  help: an entry of the persistent cache is stale; irdump cache list shows which",
            ],
        ),
        (
            Failure("load", "bad \x1b value\n\t for attr 'a'\n\t; NodeDef: {{node out}}; Op<name=MatMul>"),
            [
                "a.pb: error[run]: TensorFlow cannot load the graph with XLA: bad \\x1b value",
                "  note: at node 'out'",
                "  note: for attr 'a'",
                "  help: irdump verify says more on what is wrong with a graph",
            ],
        ),
        (
            Failure("initialise", ""),
            ["a.pb: error[run]: TensorFlow cannot initialise the graph with XLA: it gives no reason"],
        ),
    ],
)
def test_tensorflows_messages_are_unwrapped(failure, lines):
    assert str(explain(JOB, failure)).splitlines() == lines
