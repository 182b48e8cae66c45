"""The pre-commit hooks: their pattern of files, and the command that they run."""

import json
import os
import pathlib
import re
import shutil
import subprocess

import pytest

from tests.files.layouts import checkpoints, write
from tests.support import DATA, EXAMPLES, ROOT, run

HOOK = (ROOT / ".pre-commit-hooks.yaml").read_text()
CHANGED, DELETED = (entry.split() for entry in re.findall(r"entry: irdump (.*)", HOOK))
FILES = re.compile(re.search(r"files: \|\n +((?:.*\n)+?)  \S", HOOK)[1])
SHARD = "variables/variables.data-00000-of-00001"


def git(*arguments):
    identity = "-c", "user.name=A", "-c", "user.email=a@example.com"
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("GIT_", "PRE_COMMIT"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init")
    shutil.copytree(DATA / "whole_models/vocabulary", "models/a")
    shutil.copytree(EXAMPLES / "scaler", "models/b")
    commit()


def commit():
    git("add", "--all")
    git("commit", "--message", "Change")


def hook(*options, files=None, entry=CHANGED):
    """Run it as pre-commit does, on what is staged. Gives whether each model that it checked is ok."""
    git("add", "--all")
    files = git("diff", "--cached", "--name-only", "--diff-filter=d").splitlines() if files is None else files
    result = run(*entry, *options, "--format", "json", *filter(FILES.search, files))
    found = [(each["file"], each["ok"]) for each in json.loads(result.stdout or '{"files": []}')["files"]]
    assert result.exit_code == (not all(is_ok for _, is_ok in found)), result.stderr
    return found


def deletion_hook():
    return hook(files=[], entry=DELETED)


def test_each_model_is_checked_once_whichever_of_its_files_changed():
    files = git("ls-files").splitlines()
    assert hook(files=files) == [("models/a/saved_model.pb", True), ("models/b/saved_model.pb", True)]
    for file in files:
        assert hook(files=[file]) == [(f"{file[: len('models/a')]}/saved_model.pb", True)]
    assert "require_serial: true" in HOOK


def test_damaged_weights_fail():
    shard = pathlib.Path("models/b", SHARD)
    shard.write_bytes(bytes(shard.stat().st_size))
    assert hook() == [("models/b/saved_model.pb", False)]


@pytest.mark.parametrize("path", ["a/assets", "b/variables", f"b/{SHARD}"])
def test_a_file_that_is_deleted_or_moved_away_fails_its_model(path, monkeypatch):
    failure = [(f"models/{path[0]}/saved_model.pb", False)]
    os.rename(f"models/{path}", "elsewhere")
    assert deletion_hook() == failure
    commit()
    assert deletion_hook() == []
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~1")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    assert deletion_hook() == failure
    assert "always_run: true" in HOOK.partition("id: irdump-verify-deleted")[2]


def test_a_model_that_the_configuration_leaves_out_may_lose_a_file():
    os.remove(f"models/b/{SHARD}")
    assert hook(files=["models/a/saved_model.pb"]) == [("models/a/saved_model.pb", True)]


def test_a_whole_model_may_be_deleted():
    shutil.rmtree("models/a")
    assert deletion_hook() == []


def test_a_checkpoint_is_checked_with_its_graph():
    checkpoints("run/model-9", "run/model-10")
    write("run/checkpoint", 'model_checkpoint_path: "model-10"')
    assert sorted(hook()) == [("run/model-10.meta", True), ("run/model-9.meta", True)]
    commit()
    os.remove("run/model-9.index")
    assert deletion_hook() == [("run/model-9.meta", False)]


@pytest.mark.parametrize("graph", ["run/graph.pbtxt", "run/model-0.meta", "model-0.meta"])
def test_a_graph_that_was_written_once_is_checked_with_the_latest_checkpoint(graph):
    prefix = os.path.join(os.path.dirname(graph), "model-9")
    checkpoints(prefix)
    os.rename(f"{prefix}.meta", graph)
    assert [is_ok for _, is_ok in hook(files=[graph])] == [True]
    write(f"{prefix}.data-00000-of-00001", b"")
    assert [is_ok for _, is_ok in hook(files=[graph])] == [False]


def test_a_saved_model_may_not_lose_its_graph_alone():
    os.remove("models/b/saved_model.pb")
    git("add", "--all")
    result = run(*DELETED)
    assert result.exit_code == 2 and "cannot open models/b/saved_model.pb" in result.stderr


def test_unrelated_files_pass():
    write("site/assets/notes.txt", "node {")
    write("ansible/variables/all.yaml", "name: x")
    write("stray/fingerprint.pb", b"\x08\x01")
    write("stray/debug/saved_model_debug_info.pb", b"")
    write("search.index", "words")
    write("checkpoint", "charlie")
    shutil.copytree(EXAMPLES / "diverged", "weights_alone")
    assert hook() == []


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("site/assets/graph.pbtxt", "node {"),
        ("frozen.pb", "version https://git-lfs.github.com/spec/v1\n"),
        ("frozen.pb", "prose"),
        ("run/model.meta", "prose"),
        ("models/b/saved_model.pb", "prose"),
        ("models/b/other/graph.pbtxt", 'node { name: "a" op: "NoOp" input: "^b" }'),
    ],
)
def test_a_bad_graph_fails(file, content):
    write(file, content)
    assert hook() == [(file, False)]


def test_a_graph_may_be_committed_without_its_weights():
    write("graph_only/saved_model.pb", (EXAMPLES / "scaler/saved_model.pb").read_bytes())
    assert hook() == [("graph_only/saved_model.pb", True)]


def test_the_options_are_those_of_verify():
    write("custom.pbtxt", 'node { name: "a" op: "Custom" }')
    assert (hook(), hook("--strict")) == ([("custom.pbtxt", True)], [("custom.pbtxt", False)])


def test_a_failure_of_git_is_no_pass(monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "absent")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    result = run(*DELETED)
    assert result.exit_code == 2 and "git cannot list the deleted files" in result.stderr
