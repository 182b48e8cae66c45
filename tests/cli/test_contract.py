"""What all commands promise alike: exit statuses, the wording of errors, `-o`, and no raw control character."""

import json
import pathlib
import re
import shutil

import pytest

from tests.support import DATA, EXAMPLES, run

DENSE = EXAMPLES / "dense.pbtxt"
FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
LOUD = r"a\033[31m\007b\302\233"
LOUD_FILE = "loud\x1b[31m\x07.pbtxt"
FILES = {
    "empty.pb": "",
    "prose.txt": "hello there\n",
    "broken.pbtxt": f'node {{ name: "y" op: "Neg" input: "x" {FLOAT} }}',
    "function.pbtxt": f"""
        signature {{ name: "f" input_arg {{ name: "x" type: DT_FLOAT }} output_arg {{ name: "y" type: DT_FLOAT }} }}
        node_def {{ name: "n" op: "Neg" input: "x" {FLOAT} }} ret {{ key: "y" value: "n:y:0" }}""",
    LOUD_FILE: f"""
        node {{ name: "{LOUD}" op: "Placeholder" device: "{LOUD}" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
        node {{ name: "y{LOUD}" op: "Relu" input: "{LOUD}" {FLOAT} attr {{ key: "{LOUD}" value {{ s: "{LOUD}" }} }} }}
        node {{ name: "custom" op: "X{LOUD}" }}""",
}
DEMAND_WELL_FORMED = ["dump", "export -o out.pb", "opt", "resources --all", "nodes write -o nodes"]
TAKE_BROKEN_GRAPHS = ["info", "view -o out.html", "dump --no-verify --format dot"]
READERS = [*DEMAND_WELL_FORMED, *TAKE_BROKEN_GRAPHS, "verify", "audit", "fix -o out.pb"]
REPORTERS = [
    ("verify", DENSE),
    ("audit", DENSE),
    ("info", DENSE),
    ("resources", DENSE),
    ("variables", EXAMPLES / "scaler"),
    ("diff", DENSE, DENSE),
    ("trace", EXAMPLES / "dumps"),
    ("cache", "list", EXAMPLES / "xla_cache"),
]
WRITERS = [*REPORTERS, ("dump", DENSE), ("export", DENSE), ("opt", DENSE), ("view", DENSE)]
WRITERS += [("freeze", EXAMPLES / "scaler")]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def said(*arguments, status):
    result = run(*arguments)
    text = result.stdout + result.stderr
    assert result.exit_code == status, text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
    return text


def first_word(arguments):
    return arguments[0]


@pytest.mark.parametrize("command", READERS)
def test_bad_input_has_the_same_status_and_words_in_every_command(command):
    words = command.split()
    assert "irdump: error: cannot open absent\\x07: No such file" in said(*words, "absent\a", status=2)
    assert "empty.pb: error[not-a-graph]: the file is empty" in said(*words, "empty.pb", status=1)
    assert "prose.txt: error[not-a-graph]" in said(*words, "prose.txt", status=1)
    if command in TAKE_BROKEN_GRAPHS:
        said(*words, "broken.pbtxt", status=0)
    else:
        code = "unaudited" if command == "audit" else "missing-input"
        assert f"broken.pbtxt: error[{code}]" in said(*words, "broken.pbtxt", status=1)


@pytest.mark.parametrize("command", READERS)
def test_every_command_takes_a_lone_function_regions_and_control_characters(command):
    said(*command.split(), "function.pbtxt", status=0)
    said(*command.split(), DATA / "edge/text/if_region.mlir", status=0)
    text = said(*command.split(), LOUD_FILE, status=int(command.split()[0] in ("verify", "audit", "fix")))
    assert command not in DEMAND_WELL_FORMED or text.count("warning[unknown-op]") == 1


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("arguments", REPORTERS, ids=first_word)
def test_a_report_goes_to_the_output_file_as_it_would_to_stdout(arguments, form):
    assert said(*arguments, "--format", form, "-o", "report", status=0) == ""
    assert pathlib.Path("report").read_text() == run(*arguments, "--format", form).stdout != ""


def test_verify_writes_the_faults_of_all_files_to_the_output():
    assert said("verify", "broken.pbtxt", "prose.txt", "-o", "report", status=1) == ""
    assert re.findall(r"error\[(.*?)]", pathlib.Path("report").read_text()) == ["missing-input", "not-a-graph"]


@pytest.mark.parametrize("arguments", WRITERS, ids=first_word)
def test_an_output_that_cannot_be_written_is_status_2(arguments):
    assert said(*arguments, "-o", "prose.txt/out", status=2).startswith("irdump: error: cannot write prose.txt/out")
    assert "that names a folder" in said(*arguments, "-o", "new/", status=2)
    assert not pathlib.Path("new").exists()
    assert "the name is empty" in said(*arguments, "-o", "", status=2)


def test_cache_alter_alters_only_if_it_can_open_its_output():
    shutil.copytree(EXAMPLES / "xla_cache", "cache")
    said("cache", "alter", "cache", "-o", "prose.txt/out", status=2)
    assert "stale" not in said("cache", "list", "cache", status=0)
    said("cache", "alter", "cache", "--format", "json", "-o", "report", status=0)
    assert len(json.loads(pathlib.Path("report").read_text())["altered"]) == 2


def test_opt_fails_if_it_cannot_make_its_dump_folder():
    assert said("opt", DENSE, "--dump-dir", "prose.txt/d", status=2).startswith("irdump: error: cannot create")


@pytest.mark.parametrize("passes", [(), ("-p", "cse")])
def test_opt_fails_if_it_can_write_no_stage(passes, monkeypatch):
    def on_a_full_disk(*_):
        raise OSError(28, "No space left on device")

    pathlib.Path("stages").mkdir()
    pathlib.Path("stages/before_cse.mlir").write_text("from an earlier run")
    monkeypatch.setattr("irdump.dump.folder.open", on_a_full_disk, raising=False)
    text = said("opt", DENSE, *passes, "--dump-dir", "stages", status=2)
    assert text.endswith("No space left on device\nirdump: error: no stage could be written to stages\n")


def test_opt_takes_the_name_of_its_dump_folder_as_it_is():
    said("opt", DENSE, "-p", "cse", "--dump-dir", "sponge", status=0)
    assert pathlib.Path("sponge/after_cse.mlir").exists()


def test_what_the_library_logs_is_worded_as_a_warning():
    pathlib.Path("stages/irdump_index.txt").mkdir(parents=True)
    result = run("opt", DENSE, "-p", "cse", "--dump-dir", "stages")
    assert result.stderr.startswith("irdump: warning: before_cse.mlir is missing from irdump_index.txt")


@pytest.mark.parametrize("command", ["trace", "view -o page.html", "dump -o texts", "verify", "audit"])
def test_a_damaged_file_in_a_folder_is_status_1(command):
    pathlib.Path("dumps").mkdir()
    shutil.copy(DENSE, "dumps/1_first.pbtxt")
    pathlib.Path("dumps/2_torn.pbtxt").write_text("node {")
    assert "2_torn.pbtxt" in said(*command.split(), "dumps", status=1)


@pytest.mark.parametrize(
    ("arguments", "cause", "command"),
    [
        ("verfy", "there is no command 'verfy'; did you mean 'verify'?", "irdump"),
        ("empty.pb", "there is no command 'empty.pb'; did you mean 'irdump dump empty.pb'?", "irdump"),
        ("zzz", "there is no command 'zzz'", "irdump"),
        ("--zzz", "no such option", "irdump"),
        ("export a", "missing option '-o' / '--output'", "irdump export"),
        ("dump a b\a", "got unexpected extra argument (b\\x07)", "irdump dump"),
        ("dump a --depth 2", "--depth has no effect without --around", "irdump dump"),
        ("check - -", "only one of the two graphs can come from standard input", "irdump check"),
        ("capture -o d --print-env -- true", "--print-env runs nothing", "irdump capture"),
        ("cache list", "missing argument 'DIR'", "irdump cache list"),
    ],
)
def test_wrong_usage_is_worded_as_other_errors_are(arguments, cause, command):
    error, advice = said(*arguments.split(), status=2).splitlines()
    assert error.startswith(f"irdump: error: {cause}")
    assert advice == f"  help: see {command} --help"


@pytest.mark.parametrize("arguments", [(), ("cache",)])
def test_a_group_with_no_command_lists_its_commands(arguments):
    assert "Commands:" in said(*arguments, status=2)


@pytest.mark.tensorflow
def test_check_writes_its_report_to_the_output():
    assert said("check", DENSE, DENSE, "--format", "json", "-o", "report", status=0) == ""
    assert json.loads(pathlib.Path("report").read_text())["matches"] is True
