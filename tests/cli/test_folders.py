"""Nothing in a folder of graphs is passed over in silence."""

import os
import pathlib
import shutil

import pytest

from tests.support import DATA, EXAMPLES, run

FOLDER_COMMANDS = ["verify models", "dump models -o texts"]


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    shutil.copy(EXAMPLES / "dense.pbtxt", "models")


@pytest.fixture
def locked(monkeypatch):
    """A folder that cannot be listed. Its mode would not keep root out."""
    os.mkdir("models/locked")

    def refusing(function):
        def call(path="."):
            if str(path).endswith("locked"):
                raise PermissionError(13, "Permission denied", path)
            return function(path)

        return call

    monkeypatch.setattr(os, "scandir", refusing(os.scandir))
    monkeypatch.setattr(os, "listdir", refusing(os.listdir))


@pytest.mark.parametrize("command", FOLDER_COMMANDS)
def test_a_dangling_link_fails_and_the_rest_is_done(command):
    os.symlink("nowhere", "models/a.pb")
    result = run(*command.split())
    assert (result.exit_code, "cannot open models/a.pb: No such file" in result.stderr) == (2, True)
    assert "2 files, 1 failed" in result.stdout or "1 graph converted, 1 failed" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        *FOLDER_COMMANDS,
        "verify models/locked models/dense.pbtxt",
        "info models/locked",
        "export models/dense.pbtxt --into models/locked -o new",
        "export scaler --into scaler -o models/locked",
    ],
)
def test_a_folder_that_cannot_be_read_fails(command, locked):
    os.symlink(EXAMPLES / "scaler", "scaler")
    result = run(*command.split())
    assert (result.exit_code, "models/locked: Permission denied" in result.stderr) == (2, True)


def test_a_linked_model_is_verified_and_a_linked_folder_is_named():
    os.symlink(EXAMPLES / "scaler", "models/latest")
    os.symlink(".", "models/loop")
    os.mkfifo("models/pipe")
    result = run("verify", "models")
    assert (result.exit_code, "models/loop: note: skipped" in result.stdout) == (0, True)
    assert "2 files, 0 failed, 1 skipped" in result.stdout


@pytest.mark.parametrize("data", [b"", (DATA / "reports/git_lfs_pointer.pb").read_bytes(), b"<html>Sign in"])
@pytest.mark.parametrize(("name", "status"), [("model.pb", 1), ("model.ckpt.meta", 1), ("table.csv", 0)])
def test_strict_fails_on_a_model_whose_content_is_missing(data, name, status):
    pathlib.Path("models", name).write_bytes(data)
    assert run("verify", "models").exit_code == 0
    result = run("verify", "--strict", "models")
    assert (result.exit_code, f"{name}: error[not-a-graph]" in result.stdout) == (status, bool(status))
