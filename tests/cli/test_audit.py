"""`irdump audit`: its text, and its folders and archives."""

import json
import pathlib
import shutil
import stat
import tarfile
import zipfile

import pytest

from tests.summary.audit.models import asset, call, const, function, init_op, library, meta_graph, node, saved_model
from tests.support import DATA, run

WRITES = const("p", "a\x1b[31m") + call("go", "f", "p") + library(function("f", node("w", "WriteFile", "p", "p")))


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved_model(tmp_path / "all/bad", meta_graph(WRITES, init_op("go")))
    shutil.copytree(DATA / "whole_models/vocabulary", "all/good")
    (tmp_path / "all/notes.txt").write_text("hello there\n")


def said(*arguments, status):
    result = run("audit", *arguments)
    assert result.exit_code == status, result.output
    return result.stdout


def test_a_finding_says_what_where_and_when():
    assert said("all/bad", status=1).splitlines() == [
        "all/bad/saved_model.pbtxt: error[write]: 'w' (WriteFile) writes a file",
        "  path: 'a\\x1b[31m'",
        "  in: the function 'f'",
        "  runs: on load, in the init op",
        "all/bad/saved_model.pbtxt: 1 finding",
    ]
    assert "\x1b[31m" in said("all/bad", "--color", "always", status=1)


def test_a_clean_model_is_one_line():
    line = "all/good/saved_model.pb: 0 findings; 5 expected uses of a checkpoint or an asset\n"
    assert said("all/good", status=0) == line


@pytest.mark.parametrize("form", ["", "zip", "gztar"])
def test_each_model_of_a_folder_or_an_archive_is_audited(form):
    path = pathlib.Path(shutil.make_archive("packed", form, "all")).name if form else "all"
    report = json.loads(said(path, "--format", "json", status=1))
    assert [(file["file"], file["ok"]) for file in report["files"]] == [
        (f"{path}/bad/saved_model.pbtxt", False),
        (f"{path}/good/saved_model.pb", True),
    ]
    assert [file["file"] for file in report["skipped"]] == [f"{path}/notes.txt"]
    said(f"{path}/good", status=0)


def test_a_link_in_an_archive_is_reported_although_it_is_not_unpacked():
    pathlib.Path("all/good/assets/link").symlink_to("/etc/hostname")
    with tarfile.open("m.tar", "w") as tar:
        tar.add("all/good", "m")
    assert "m.tar: error[unaudited]: 'm/assets/link' is a link" in said("m.tar", status=1)

    link = zipfile.ZipInfo("assets/link")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile("m.zip", "w") as archive:
        archive.write("all/good/saved_model.pb", "saved_model.pb")
        archive.writestr(link, "/etc/hostname")
    assert "m.zip: error[unaudited]: 'assets/link' is a link" in said("m.zip", status=1)


@pytest.mark.parametrize(("target", "status"), [("saved_model.pb", 0), ("/etc/hostname", 1)])
def test_a_hard_link_in_an_archive_passes_if_it_is_a_copy(target, status):
    link = tarfile.TarInfo("assets/link")
    link.type, link.linkname = tarfile.LNKTYPE, target
    with tarfile.open("m.tar", "w") as tar:
        tar.add("all/good/saved_model.pb", "saved_model.pb")
        tar.addfile(link)
    said("m.tar/saved_model.pb", status=status)


@pytest.mark.parametrize(("name", "content"), [("saved_model.cpb", "x"), ("frozen.pb", ""), ("torn.pbtxt", "node {")])
def test_a_graph_that_cannot_be_read_fails_its_folder(name, content):
    shutil.rmtree("all/bad")
    said("all", status=0)
    pathlib.Path("all", name).write_text(content)
    assert said("all", status=1).endswith("1 file could not be audited\n")


def test_nothing_to_audit_is_no_pass():
    pathlib.Path("empty").mkdir()
    assert "no graph was found" in said("empty", status=1)
    assert "holds no graph" in said("all/good", shutil.make_archive("none", "tar", "empty"), status=1)
    assert "'w' (WriteFile)" in said("absent", "all/bad", status=2)


def test_the_text_names_the_loaders_paths():
    graph = node("p", "Placeholder") + const("s", ".x") + node("j", "StringJoin", "p", "s") + node("n", "ReadFile", "j")
    saved_model(pathlib.Path("m"), meta_graph(graph, asset("p:0", "words"), init_op("n")))
    assert "  path: the asset 'words' + '.x'\n" in said("m", status=1)


def test_a_signature_that_tensorflow_saved():
    first, path, _, runs, last = said(DATA / "audit/writes_a_file", status=1).splitlines()
    assert first.endswith("error[write]: 'log_request' (WriteFile) writes a file")
    assert (path, runs) == ("  path: 'requests.log'", "  runs: from the signature 'serving_default'")
    assert last.endswith("1 finding; 4 expected uses of a checkpoint or an asset")


def test_the_report_does_not_replace_a_file_of_the_model():
    assert "would replace" in run("audit", "all", "-o", "all/good/saved_model.pb").stderr
