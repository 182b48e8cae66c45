"""What the release wrote still opens whole, and its commands and a program written for it still give its answers.

tests/tools/record_release.py makes tests/data/released with the release itself. Nothing there is edited by hand.
"""

import contextlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import irdump
from irdump.codes import CODES
from irdump.compare import diff
from tests.compatibility.commands import EXPORTS, GRAPHS, PRINTS, RUNS, TEXT, WRITES, answer
from tests.meaning import graph_meaning
from tests.support import DATA, run

RELEASED = DATA / "released"
ANSWERS = json.loads((RELEASED / "answers.json").read_text())
PROSE = {"message", "notes", "help", "not_checked", "reason", "description", "warning"}
"""The JSON keys whose wording may change."""
CORRECTED = "verify inputs/faults/debug-info --format json"
"""The release passed this model with a warning, but TensorFlow does not load it."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(RELEASED, tmp_path_factory.mktemp("released"), dirs_exist_ok=True)


@pytest.fixture(autouse=True)
def in_the_folder(folder):
    with contextlib.chdir(folder):
        yield


def as_released(today, released):
    """Today's JSON without the keys that are new, and with the release's wording."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {
            key: old if key in PROSE and type(today[key]) is type(old) else as_released(today[key], old)
            for key, old in released.items()
            if key in today
        }
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(as_released, today, released))
    return today


def meaning(module):
    return graph_meaning(irdump.export_graph(module).SerializeToString())


@pytest.mark.parametrize("name", TEXT)
def test_its_text_holds_the_whole_graph(name):
    source, *flags = TEXT[name].split()
    written = Path(f"written/{name}.mlir")
    assert run("dump", written, *flags).stdout == written.read_text()
    original, opened = irdump.load(f"inputs/{source}"), irdump.load(written)
    assert diff(original, opened).changes == ()


@pytest.mark.parametrize("name", GRAPHS)
def test_its_graphs_are_whole(name):
    assert meaning(irdump.load(f"written/{name}")) == meaning(irdump.load(f"inputs/{GRAPHS[name].split()[0]}"))


def test_its_model_is_whole():
    written = irdump.load("written/model")
    assert meaning(written) == meaning(irdump.load("inputs/scaler"))
    assert {name: value.tolist() for name, value in irdump.variables(written).items()} == {"offset": [0.5, 1.5]}
    assert diff("inputs/scaler", "written/model").is_equal


@pytest.mark.parametrize(("name", "command"), (PRINTS | EXPORTS).items(), ids=[*PRINTS, *EXPORTS])
def test_the_same_bytes_are_written(name, command, tmp_path):
    assert run(*command.split(), "-o", tmp_path / name).exit_code == 0
    assert (tmp_path / name).read_bytes() == Path("written", name).read_bytes()


@pytest.mark.parametrize("command", [command for command in ANSWERS if command != CORRECTED])
def test_a_command_gives_the_same_answer(command):
    done = run(*command.split())
    assert as_released(answer(command, done.exit_code, done.stdout, done.stderr), ANSWERS[command]) == ANSWERS[command]


def test_a_corrected_answer_keeps_its_code():
    done = run(*CORRECTED.split())
    (fault,) = json.loads(done.stdout)["files"][0]["diagnostics"]
    assert (ANSWERS[CORRECTED]["status"], done.exit_code, fault["code"]) == (0, 1, "debug-info")


def test_a_program_prints_the_same(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    program = Path(__file__).with_name("program.py")
    done = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", (RELEASED / "program.txt").read_text())


def test_every_command_line_was_recorded():
    assert set(RUNS.splitlines()) - {""} <= ANSWERS.keys()


def test_every_released_flag_is_run():
    """But for those that need TensorFlow, and `-o`, which is `--output`."""
    surface = (DATA / "released_surface.txt").read_text()
    flags = re.findall(r"(?m)^irdump (?!check)([a-z ]+) (?<!requires )(--(?!grappler)\S+)$", surface)
    lines = [re.split("[ =]", line) for line in [*WRITES, *ANSWERS]]
    used = {(" ".join(words[:length]), word) for words in lines for word in words for length in (1, 2)}
    assert flags and set(flags) - used == set()


def test_every_released_code_is_given():
    """But for `run`, which needs TensorFlow."""
    given = {code for found in ANSWERS.values() for code in found["codes"]}
    given.update(re.findall(r'"code": "([\w-]+)"', json.dumps(ANSWERS)))
    assert len(given) == 44 and given | {"run"} <= set(CODES)


@pytest.mark.parametrize(
    ("today", "is_kept"),
    [
        ({"faults": [{"line": 1, "message": "new words", "fix": None}], "more": 1}, True),
        ({"faults": [{"line": 2, "message": "old"}]}, False),
        ({"faults": [{"line": 1}]}, False),
        ({"faults": [{"line": 1, "message": None}]}, False),
        ({"faults": [{"line": 1, "message": "old"}] * 2}, False),
    ],
)
def test_what_counts_as_the_same_json(today, is_kept):
    released = {"faults": [{"line": 1, "message": "old"}]}
    assert (as_released(today, released) == released) == is_kept
