import json

import pytest

from tests.support import run
from tests.verifier.cases import T, attr, dtype, node, out

UNCHECKED = "not checked: a particular device, run-time values\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "all").mkdir()
    contents = {"bad.pbtxt": out(inputs="x x"), "good.pbtxt": out(), "odd.pbtxt": out(attr("new", "i: 1"))}
    for name, text in (contents | {"notes.txt": "Dear reader,", "torn.pbtxt": "node { name:"}).items():
        (tmp_path / "all" / name).write_text(text)


def test_a_sound_graph_gets_one_line():
    result = run("verify", "all/good.pbtxt")
    assert (result.exit_code, result.stdout) == (0, f"all/good.pbtxt: 0 errors, 0 warnings; {UNCHECKED}")


def test_strict_fails_on_a_warning():
    assert run("verify", "all/odd.pbtxt").exit_code == 0
    result = run("verify", "--strict", "all/odd.pbtxt")
    assert result.exit_code == 1
    assert result.stdout.endswith(f"0 errors, 1 warning (--strict); {UNCHECKED}")


def test_in_a_folder_what_is_no_graph_is_skipped_and_no_file_stops_the_rest():
    result = run("verify", "all")
    assert (result.exit_code, result.stderr) == (1, "")
    assert "all/notes.txt: note: skipped" in result.stdout
    assert "error[syntax]" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("4 files, 2 failed, 1 skipped: 2 errors, 1 warning;")


def test_a_file_that_is_named_is_never_skipped():
    result = run("verify", "all/notes.txt")
    assert result.exit_code == 1
    assert "error[not-a-graph]" in result.stdout


def test_a_folder_with_no_graph_fails(tmp_path):
    (tmp_path / "empty").mkdir()
    result = run("verify", "empty")
    assert result.exit_code == 1
    assert "no graph" in result.stdout


def test_a_file_that_cannot_be_opened_is_status_2_after_the_others_are_done():
    result = run("verify", "absent.pb", "all/bad.pbtxt")
    assert result.exit_code == 2
    assert "absent.pb" in result.stderr
    assert "error[input-count]" in result.stdout


def test_json():
    result = run("verify", "--format", "json", "all", "absent.pb")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], report["errors"], report["warnings"]) == (2, False, 3, 1)
    assert [entry["ok"] for entry in report["files"]] == [False, True, True, False, False]
    assert [entry["file"] for entry in report["skipped"]] == ["all/notes.txt"]
    bad, odd, torn, absent = (one for entry in report["files"] for one in entry["diagnostics"])
    wanted = {"code": "input-count", "file": "all/bad.pbtxt", "function": None, "node": "out", "op": "Neg", "input": 1}
    assert bad.items() >= wanted.items()
    assert (odd["severity"], odd["attribute"]) == ("warning", "new")
    assert (torn["code"], torn["line"], absent["code"]) == ("syntax", 1, "unreadable")
    assert bad.keys() == torn.keys() == absent.keys()


def test_colour_is_only_on_request():
    assert "\033[" not in run("verify", "all/bad.pbtxt").stdout
    assert "\033[" in run("verify", "--color", "always", "all/bad.pbtxt").stdout


def test_an_input_shape_is_checked_through_the_graph():
    inputs = "".join(node(name, "Placeholder", "", dtype("FLOAT", "dtype")) for name in "ab")
    graph = inputs + node("product", "MatMul", "a b", T)
    assert run("verify", "-", stdin=graph).exit_code == 0
    result = run("verify", "-", "--input-shape", "a=2,3", "--input-shape", "b=2,3", stdin=graph)
    assert result.exit_code == 1
    assert "error[shape-mismatch]" in result.stdout
    assert run("verify", "-", "--input-shape", "c=1", stdin=graph).exit_code == 2
    assert run("verify", "-", "--input-shape", "a=1", "--no-shapes", stdin=graph).exit_code == 2
    assert "not checked: shapes," in run("verify", "-", "--no-shapes", stdin=graph).stdout
