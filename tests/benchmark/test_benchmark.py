"""The benchmark's own checks can fail. Nothing here depends on a time."""

import sys

from irdump.passes import PASSES
from tests.benchmark import inputs, rows, table
from tests.benchmark.measuring import Measurement, Run
from tests.benchmark.programs import IRDUMP
from tests.benchmark.rows import Row
from tests.benchmark.run import run_row
from tests.support import EXAMPLES


def python(code):
    return [sys.executable, "-S", "-c", code]


def test_every_pass_has_a_row():
    assert {row.work.split()[0] for row in rows.PASSES} >= {*PASSES, "pin", "rename", "set-input-shapes"}


def test_a_pass_that_changes_nothing_fails_its_row(tmp_path):
    command = [IRDUMP, "opt", str(EXAMPLES / "dense.pbtxt"), "-p", "inline"]
    line, is_well = run_row(Row("inline", command, command, check="changes its input"), tmp_path, turns=1, seconds=0)
    assert not is_well
    assert "no change to" in line


def test_a_different_text_or_a_failed_command_fails_its_row(tmp_path):
    for ours, expected in ("print(1)", True), ("print(2)", False), ("print(1); raise SystemExit(1)", False):
        row = Row("print", python(ours), python("print(1)"), check="same text")
        assert run_row(row, tmp_path, turns=1, seconds=0)[1] is expected


def test_a_ratio_is_the_median_of_the_turns_with_their_spread():
    measurement = Measurement([Run(1, 30), Run(3, 30), Run(8, 30)], [Run(2, 100), Run(2, 100), Run(10, 100)])
    assert table.line(Row("work", [], [], 0.8, 0.2), measurement) == (
        "| work | 3.00 s, 30 MB | 0.80 (0.50-1.50) ≤0.8 | 0.30 **misses 0.2** |",
        False,
    )


def test_only_missing_inputs_are_made(tmp_path, monkeypatch):
    recipes = {
        "old": python("print('remade')"),
        "first": python("print('made')"),
        "second": [*python("import shutil, sys; shutil.copy(*sys.argv[1:])"), "first", inputs.OUT],
    }
    monkeypatch.setattr(inputs, "RECIPES", recipes)
    (tmp_path / "old").write_text("kept\n")
    inputs.make_missing(["diff", "old", "second"], tmp_path)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {"old": "kept\n", "first": "made\n", "second": "made\n"}
