"""What all commands promise alike: exit statuses, the wording of errors, `-o`, and no raw control character."""

import json
import pathlib
import pkgutil
import re
import shutil

import pytest

from irdump.cli import commands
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


@pytest.mark.parametrize(("arguments", "heading"), [((), "Look at a model:"), (("cache",), "Commands:")])
def test_a_group_with_no_command_lists_its_commands(arguments, heading):
    assert heading in said(*arguments, status=2)


def test_the_help_lists_each_command_once_under_its_job():
    jobs = said("--help", status=0).partition("Show this message and exit.\n\n")[2].split("\n\n")
    listed = [re.findall(r"^  (\w+)  +\S", job, re.MULTILINE) for job in jobs]
    assert ["verify", "fix", "audit"] in listed
    modules = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert sorted(name for names in listed for name in names) == sorted(modules - {"precommit"})


@pytest.mark.parametrize("command", [command for command in READERS if command != "audit"])
def test_tags_on_a_file_that_has_none_is_a_warning(command):
    plain, tagged = (run(*command.split(), DENSE, *tags) for tags in ([], ["--tags", "serve"]))
    warning = f"irdump: warning: --tags has no effect on {DENSE}: only a SavedModel or a meta graph has tags\n"
    assert (tagged.exit_code, tagged.stderr) == (0, warning + plain.stderr)
    assert "--tags" not in run(*command.split(), EXAMPLES / "scaler/saved_model.pb", "--tags", "serve").stderr


@pytest.mark.parametrize("command", ["trace", "verify --internal"])
def test_tags_on_a_folder_of_graphs_is_one_warning(command):
    assert said(*command.split(), EXAMPLES / "dumps", "--tags", "serve", status=0).count("--tags has no") == 1


def test_tags_that_pick_the_meta_graph_to_replace_are_no_cause_for_a_warning():
    said("export", EXAMPLES / "scaler", "-o", "graph.pb", status=0)
    assert said("export", "graph.pb", "--into", EXAMPLES / "scaler", "--tags", "serve", "-o", "new", status=0) == ""


@pytest.mark.parametrize("command", [*DEMAND_WELL_FORMED, "freeze -o out.pb", "check"])
def test_a_broken_graph_leads_to_verify_and_fix(command):
    last = said(*command.split(), "broken.pbtxt", status=1).splitlines()[-1]
    assert last == "  help: irdump verify lists every fault, and says which of them irdump fix can mend"


@pytest.mark.parametrize("path", ["diverged", "diverged/model.ckpt"])
def test_verify_does_not_pass_a_checkpoint_with_no_graph_and_names_what_checks_it(path):
    assert re.search("irdump variables .*--stats checks", said("verify", EXAMPLES / path, status=1))


@pytest.mark.parametrize("command", ["fix", "opt --saved-model", "export model --into"])
def test_an_output_folder_is_named_as_it_was_given(command):
    shutil.copytree(EXAMPLES / "scaler", "model")
    words = [*command.split(), "model", "-o"]
    assert "irdump: error: cannot write prose.txt/out: Not a directory\n" in said(*words, "prose.txt/out", status=2)
    assert "irdump: error: prose.txt exists already" in said(*words, "prose.txt", status=2)


@pytest.mark.tensorflow
def test_check_writes_its_report_to_the_output():
    assert said("check", DENSE, DENSE, "--format", "json", "-o", "report", status=0) == ""
    assert json.loads(pathlib.Path("report").read_text())["matches"] is True
