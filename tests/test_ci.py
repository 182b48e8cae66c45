"""`.ci/run`, on a PATH where all that it starts is a stand-in that logs its arguments; and the rule on skips."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

PLUMBING = ["bash", "chmod", "cp", "dirname", "env", "grep", "head", "mktemp", "realpath", "rm", "tail", "wc"]
TOOLS = ["chromium", "firefox", "dot", "git", "g++"]
VENV = [f".venv/bin/{name}" for name in ("pip", "irdump", "tox", "python")]
INSTALL = "apt-get install -qq --no-install-recommends chromium firefox-esr graphviz"


def stand_in(path, body='echo "${0##*/} $*" >>"$LOG"; [ "$CI" ] && [ "$*" != "$FAILING" ]'):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def ci(tmp_path):
    """Runs a copy of the script, and gives its process and the commands that it ran."""

    def ran(installed=TOOLS, user=1000, has_corpus=True, **variables):
        project, folder, log = tmp_path / "project", tmp_path / "bin", tmp_path / "log"
        shutil.copytree(ROOT / ".ci", project / ".ci")
        shutil.copy(ROOT / "README.md", project)
        for name in [*VENV, "tests/reference/tfref"]:
            stand_in(project / name)
        for name in ["python3", *installed]:
            stand_in(folder / name)
        stand_in(folder / "id", f"echo {user}")
        for name in PLUMBING:
            (folder / name).symlink_to(shutil.which(name))
        if has_corpus:
            stand_in(tmp_path / "shared/conformance.py")
            (tmp_path / "shared/cases/models/writes_a_file").mkdir(parents=True)
        log.touch()
        environment = {"PATH": str(folder), "LOG": str(log), **variables}
        done = subprocess.run([folder / "bash", project / ".ci/run"], env=environment, capture_output=True, text=True)
        return done, log.read_text().splitlines()

    return ran


def test_with_the_corpus_everything_runs(ci):
    done, commands = ci()
    assert done.returncode == 0 and "left out" not in done.stdout
    assert "/conformance.py print" in commands[-2] and "/cases.py faults" in commands[-1]


def test_without_the_corpus_the_rest_runs_and_the_end_says_so(ci):
    done, commands = ci(has_corpus=False)
    assert done.returncode == 0
    environments = [command.split()[-1] for command in commands if command.startswith("tox -q")]
    assert environments == ["test", "lint", "install", "browser", "tensorflow"]
    compared = [command.partition("tests.tools.compare_")[2].split()[0] for command in commands if " exec " in command]
    assert " ".join(compared) == "kernels kernels placement edited shapes checkpoints mutants graph_mutants frozen"
    assert all(name in done.stdout.partition("left out")[2] for name in ("judge-passes", "conformance.py", "cases.py"))


def test_a_corpus_that_is_asked_for_must_be_there(ci):
    done, commands = ci(CONFORMANCE="nowhere")
    assert (done.returncode, commands) == (1, []) and "nowhere" in done.stderr


def test_a_failing_step_fails_the_run(ci):
    done, commands = ci(has_corpus=False, FAILING="-q -e lint")
    assert (done.returncode, commands[-1]) == (1, "tox -q -e lint")


@pytest.mark.parametrize(("user", "prefix"), [(0, ""), (1000, "sudo env DEBIAN_FRONTEND=noninteractive ")])
def test_missing_tools_are_installed_before_any_test(ci, user, prefix):
    _, commands = ci(["git", "g++", "apt-get", "sudo"], user)
    assert commands[1] == prefix + INSTALL


@pytest.mark.parametrize("available", ["apt-get", "sudo"])
def test_tools_that_cannot_be_installed_are_named(ci, available):
    done, commands = ci(["git", "g++", available])
    assert (done.returncode, commands) == (1, []) and done.stderr.endswith(": chromium firefox-esr graphviz\n")


@pytest.mark.parametrize(("value", "summary"), [("", "2 skipped, 1 xfailed"), ("true", "1 xfailed, 2 errors")])
def test_a_skip_fails_in_ci_alone(tmp_path, value, summary):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_module')\n")
    (tmp_path / "test_marks.py").write_text(
        "import pytest\n"
        "@pytest.mark.skipif(True, reason='needs a tool')\ndef test_skipped(): pass\n"
        "@pytest.mark.xfail\ndef test_known(): assert False\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    environment = os.environ | {"CI": value, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == bool(value) and summary in done.stdout
