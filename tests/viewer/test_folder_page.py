from unittest import mock

import pytest

from irdump.compare.history import tracing
from irdump.viewer import folder_page
from tests.support import DATA, run
from tests.viewer.pages import MODEL, blocks, write_dumps

EDITED = MODEL.replace('"Neg"', '"Exp"').replace('"Abs"', '"Sin"')
PASSES = {
    "Start": MODEL,
    "Idle": MODEL,
    "Edit": EDITED,
    "Break": EDITED.replace('input: "^x"', 'input: "^gone"'),
    "Undo": MODEL,
}


@pytest.fixture
def folder(tmp_path):
    return write_dumps(tmp_path / "dumps", PASSES)


def view(folder, *options, status=0):
    result = run("view", folder, "-o", "-", *options)
    assert result.exit_code == status
    data = blocks(result.stdout)
    (graph,) = data["manifest"]["folder"]["graphs"]
    return data, graph, result.stderr


def test_each_step_has_its_changes_and_equal_dumps_are_stored_once(folder):
    data, graph, _ = view(folder, "--shapes")
    start, idle, edit, broken, undo = graph["steps"]
    assert [step["name"] for step in graph["steps"]] == list(PASSES)
    assert (idle["isUnchanged"], idle["snapshot"], undo["snapshot"]) == (True, None, start["snapshot"])
    assert (edit["breaks"], broken["breaks"]) == (False, True)
    assert data[broken["snapshot"]]["diagnostics"][0]["code"] == "missing-input"
    assert "Exp(" in data[edit["snapshot"]]["lines"][3] and "?x3xf32" in data[edit["snapshot"]]["lines"][3]
    changes = data[graph["diffs"]][2]["changes"]
    assert [(change["node"], change["op"]) for change in changes] == [("net/a/left", "Exp"), ("net/a/right", "Sin")]
    assert str(folder) not in str(data)


def test_each_pair_of_dumps_is_compared_once(folder):
    with mock.patch.object(tracing, "diff_graphs", wraps=tracing.diff_graphs) as compared:
        view(folder)
    assert compared.call_count == 3


def test_the_changes_say_what_was_fused():
    data = blocks(run("view", DATA / "fusion_dumps", "-o", "-").stdout)
    diffs = [diff for graph in data["manifest"]["folder"]["graphs"] for diff in data[graph["diffs"]]]
    said = {(change["node"], *change["details"][:1]) for diff in diffs for change in diff["changes"]}
    assert ("relu/BiasAdd", "fused into _FusedMatMul 'relu/Relu'") in said
    assert ("relu/Relu", "took in MatMul 'relu/MatMul', BiasAdd 'relu/BiasAdd'") in said


def test_past_the_size_limit_the_ir_stays_where_the_graph_breaks(folder, monkeypatch):
    monkeypatch.setattr(folder_page, "_IR_BYTES", 1)
    _, graph, warnings = view(folder)
    assert [step["name"] for step in graph["steps"] if step["snapshot"]] == ["Break"]
    assert "not the IR of 3 dumps" in warnings


def test_long_diffs_are_cut_and_say_so(folder, monkeypatch):
    monkeypatch.setattr(folder_page, "_CHANGES_A_STEP", 1)
    monkeypatch.setattr(folder_page, "_DETAILS_A_CHANGE", 0)
    data, graph, _ = view(folder)
    diff = data[graph["diffs"]][2]
    assert [change["details"] for change in diff["changes"]] == [["and 1 more"]]
    assert diff["notes"] == ["and 1 more change, which irdump diff lists"]


def test_an_unreadable_dump_is_named(folder):
    (folder / "main.0009.graph_opt_pass.after_opt_group_0_phase_0_Cut.pbtxt").write_text('node { name: "')
    data, _, warnings = view(folder, status=1)
    assert "Cut.pbtxt is skipped" in warnings
    assert str(folder) not in str(data)


def test_a_gap_is_marked_and_its_changes_are_not_credited_to_the_next_pass(folder):
    for name in "Edit", "Undo":
        next(folder.glob(f"*{name}.pbtxt")).write_text("")
    _, graph, _ = view(folder, status=1)
    assert [step["name"] for step in graph["steps"]] == ["Start", "Idle", "Edit or Break"]
    assert [step["gap"] and step["gap"][-10:] for step in graph["steps"]] == [None, None, "Edit.pbtxt"]
    assert graph["gap"].endswith("Undo.pbtxt")


def test_what_cannot_be_shown(folder, tmp_path):
    assert run("view", folder, "-o", "-", "--input-shape", "x=1,3").exit_code == 2
    (tmp_path / "empty").mkdir()
    result = run("view", tmp_path / "empty", "-o", "-")
    assert (result.exit_code, result.stdout) == (1, "")
