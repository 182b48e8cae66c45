"""A model is found from any path that people name it by."""

import json
import os
import pathlib
import shutil

import pytest

import irdump
from irdump.errors import FileAccessError, NotAGraphError, UsageError
from irdump.file_marks import TABLE_END
from tests.files.layouts import META_GRAPH, SHARD, bare_graph, checkpoints, files_below, saved_models, write
from tests.support import run


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parts(path, **options):
    origin = irdump.load(path, **options).origin
    return origin.file, origin.checkpoint, origin.assets


def verified(*arguments):
    return json.loads(run("verify", "--format", "json", *arguments).stdout)


def notes(code, *arguments):
    found = (note for file in verified(*arguments)["files"] for note in file["notes"])
    return {os.path.dirname(note["file"]): note["message"] for note in found if note["code"] == code}


@pytest.mark.parametrize("path", ["m", "m/", "m/saved_model.pb", "m/variables", "m/variables/variables.index"])
def test_a_saved_model(path):
    saved_models("m")
    assert parts(path) == ("m/saved_model.pb", "m/variables/variables", "m/assets")


def test_with_no_variables_a_folder_is_still_a_whole_model_and_a_file_is_a_graph_alone():
    saved_models("m")
    shutil.rmtree("m/variables")
    assert parts("m") == ("m/saved_model.pb", "m/variables/variables", "m/assets")
    assert parts("m/saved_model.pb") == ("m/saved_model.pb", "", "")


def test_content_tells_what_goes_with_a_graph_of_another_name():
    saved_models("m")
    os.rename("m/saved_model.pb", "m/old.pb")
    assert parts("m/old.pb") == ("m/old.pb", "m/variables/variables", "m/assets")
    checkpoints("a", "b", meta=False)
    write("a.pb", META_GRAPH.SerializeToString())
    bare_graph("b.pb")
    assert (parts("a.pb"), parts("b.pb")) == (("a.pb", "a", ""), ("b.pb", "", ""))


@pytest.mark.parametrize("suffix", ["", ".meta", ".index", f".{SHARD}"])
def test_a_checkpoint_by_its_prefix_or_any_of_its_files(suffix):
    checkpoints("t/model.ckpt-1", "t/model.ckpt-10")
    assert parts(f"t/model.ckpt-1{suffix}") == ("t/model.ckpt-1.meta", "t/model.ckpt-1", "")


def test_a_meta_graph_is_alone_only_if_no_file_of_its_checkpoint_is_there():
    checkpoints("model-1", "model-10")
    os.remove("model-1.index")
    assert parts("model-1.meta") == ("model-1.meta", "model-1", "")
    os.remove(f"model-1.{SHARD}")
    assert parts("model-1.meta") == parts("model-1") == ("model-1.meta", "", "")


@pytest.mark.parametrize(
    ("state", "step", "is_noted"),
    [
        (None, 100, False),
        ('model_checkpoint_path: "model.ckpt-20"\nall_model_checkpoint_paths: "model.ckpt-100"', 20, False),
        ('model_checkpoint_path: "/gone/run/model.ckpt-20"', 20, False),
        ('model_checkpoint_path: "model.ckpt-20-?????-of-00002"', 20, False),
        ('model_checkpoint_path: "gs://bucket/run/model.ckpt-20"', 20, False),
        ('model_checkpoint_path: "../elsewhere/model.ckpt-20"', 20, False),
        (r'model_checkpoint_path: "C:\\run\\model.ckpt-20"', 20, False),
        ("# model_checkpoint_path: 'model.ckpt-9'\r\nmodel_checkpoint_path : 'model.ckpt-\\0620'\r\n", 20, False),
        ('model_checkpoint_path: "model.ckpt-20"'.encode("utf-16"), 20, False),
        ('model_checkpoint_path: "model.ckpt-500"', 100, True),
        ("model_checkpoint_path: model.ckpt-20", 100, True),
        ("", 100, True),
        (b"\0\1\2", 100, True),
    ],
)
def test_the_latest_checkpoint_of_a_training_folder(state, step, is_noted):
    checkpoints("t/model.ckpt-9", "t/model.ckpt-20", "t/model.ckpt-100", "elsewhere/model.ckpt-20")
    write("t/model.ckpt-200.meta", META_GRAPH.SerializeToString())
    if state is not None:
        write("t/checkpoint", state)
        assert parts("t/checkpoint") == parts("t")
    assert parts("t") == (f"t/model.ckpt-{step}.meta", f"t/model.ckpt-{step}", "")
    assert bool(notes("latest-checkpoint", "t")) == is_noted


def test_checkpoints_with_no_steps_are_not_chosen_between():
    checkpoints("t/vgg16.ckpt", "t/vgg19.ckpt")
    with pytest.raises(UsageError, match=r"name one, such as t/vgg16\.ckpt"):
        irdump.load("t")
    assert len(verified("t")["files"]) == 2


def test_a_graph_that_is_written_once_serves_later_steps():
    checkpoints("t/model-50", meta=False)
    bare_graph("t/graph.pbtxt")
    assert parts("t") == ("t/graph.pbtxt", "t/model-50", "")
    assert parts("t/graph.pbtxt") == ("t/graph.pbtxt", "", "")
    assert verified("t")["skipped"] == []
    checkpoints("t/model-0", "t/other-7")
    assert parts("t") == ("t/model-0.meta", "t/model-50", "")
    assert verified("t")["skipped"] == []


@pytest.mark.parametrize("path", ["t", "t/ckpt-1", "t/ckpt-1.index", f"t/ckpt-1.{SHARD}"])
def test_a_checkpoint_by_itself_is_not_a_graph(path):
    checkpoints("t/ckpt-1", meta=False)
    with pytest.raises(NotAGraphError, match="irdump variables t/ckpt-1 "):
        irdump.load(path)


def test_the_highest_version():
    saved_models("s/9", "s/0010", "s/v11")
    assert parts("s")[0] == "s/0010/saved_model.pb"
    saved_models("s/12/export")
    with pytest.raises(NotAGraphError, match=r"(?s)s/12: .* highest version.*did you mean s/12/export\?"):
        irdump.load("s")


def test_another_checkpoint():
    saved_models("m", "n")
    checkpoints("t/ckpt-1", meta=False)
    assert parts("m", checkpoint=pathlib.Path("t")) == ("m/saved_model.pb", "t/ckpt-1", "m/assets")
    assert parts("m", checkpoint="n")[1] == "n/variables/variables"
    assert "t/ckpt-1\n" in run("info", "m", "--checkpoint", "t/ckpt-1.index").stdout
    with pytest.raises(FileAccessError, match="cannot open typo"):
        irdump.load("m", checkpoint="typo")
    with pytest.raises(NotAGraphError, match="no checkpoint"):
        irdump.load("m", checkpoint="m/assets/words.txt")


@pytest.mark.parametrize("damaged", ["t/model-1", "t/model-2", "t/model-3"])
def test_verify_reads_the_checkpoint_of_each_graph_and_the_latest(damaged):
    checkpoints("t/model-1", "t/model-2")
    checkpoints("t/model-3", meta=False)
    saved_models("m")
    assert verified("t")["ok"]
    shard = pathlib.Path(f"{damaged}.{SHARD}")
    shard.write_bytes(bytes(byte ^ 1 for byte in shard.read_bytes()))
    assert not verified("t")["ok"]
    assert not verified("m", "--checkpoint", damaged)["ok"]
    assert verified("t", "--no-checksums")["ok"]


def test_unsupported_formats_are_named():
    write("chunked/saved_model.cpb", b"\x83\xafp\xd1")
    for command in "dump", "info", "verify":
        result = run(command, "chunked")
        assert result.exit_code == 1
        assert "chunked SavedModel, which is not supported" in result.stdout + result.stderr
    write("old/model.ckpt.meta", META_GRAPH.SerializeToString())
    write("old/model.ckpt", bytes(40) + TABLE_END)
    for path in "old", "old/model.ckpt", "old/model.ckpt.meta":
        assert "single-file format (V1), which is not supported" in run("info", path).stdout


@pytest.mark.parametrize("command", ["dump", "dump -o out.mlir", "export -o -", "info", "resources", "view -o -"])
@pytest.mark.parametrize(("folder", "model"), [("s", "s/2"), ("t", "t/model-2.meta")])
def test_commands_take_a_folder_as_its_model(command, folder, model):
    saved_models("s/1", "s/2")
    checkpoints("t/model-1", "t/model-2")
    result = run(*command.split(), folder)
    assert (result.exit_code, result.stdout_bytes) == (0, run(*command.split(), model).stdout_bytes)
    assert not os.path.isdir("out.mlir")


def test_each_graph_of_a_folder_is_still_verified_and_converted():
    saved_models("all/s/1", "all/s/2")
    checkpoints("all/t/model-1", "all/t/model-2")
    checkpoints("all/t/lone", meta=False)
    write("all/t/checkpoint", 'model_checkpoint_path: "model-2"')
    shutil.make_archive("all/packed", "zip", "all/s")
    report = verified("all")
    graphs = ["all/s/1/saved_model.pb", "all/s/2/saved_model.pb", "all/t/model-1.meta", "all/t/model-2.meta"]
    assert [file["file"] for file in report["files"]] == graphs
    assert [file["file"] for file in report["skipped"]] == ["all/packed.zip", f"all/t/lone.{SHARD}", "all/t/lone.index"]
    assert [file["file"] for file in verified("all/t", "--checkpoint", "all/t/lone")["files"]] == graphs[-1:]
    assert run("dump", "all/t", "-o", "texts").exit_code == 0
    assert files_below("texts") == ["texts/model-1.meta.mlir", "texts/model-2.meta.mlir"]


def test_a_dump_folder_has_no_more_dumps_for_a_checkpoint_or_an_archive_in_it():
    checkpoints("d/model-1")
    bare_graph("d/after.pb")
    shutil.make_archive("packed", "gztar", "d")
    os.rename("packed.tar.gz", "d/packed.tar.gz")
    said = run("trace", "d", "--format", "json").stdout
    assert ("after.pb" in said, "packed" in said, "model-1.index" in said) == (True, False, False)
    assert "a dump folder holds several" in run("view", "d", "-o", "-", "--input-shape", "x=1").stderr


def test_a_bare_graph_in_the_place_of_a_saved_model_fails_only_verify():
    bare_graph("all/m/saved_model.pb")
    for path in "all", "all/m":
        (fault,) = verified(path)["files"][0]["diagnostics"]
        assert (fault["code"], fault["severity"], "GraphDef" in fault["message"]) == (
            "not-a-saved-model",
            "error",
            True,
        )
    for command in "verify all/m/saved_model.pb", "dump all/m", "info all/m", "opt all/m -p cse":
        assert run(*command.split()).exit_code == 0, command


@pytest.mark.parametrize(
    ("folders", "noted"),
    [
        ("s/v1", {"s/v1": "not a number"}),
        ("s/1.0 s/version_2", {"s/1.0": "not a number", "s/version_2": "not a number"}),
        ("s/1 s/best", {"s/best": "not a number"}),
        ("s/1/export", {"s/1/export": "too deep"}),
        ("s/1/1612345678", {"s/1/1612345678": "too deep"}),
        ("s/1 s/2/export", {"s/1": "will try version '2'", "s/2/export": "too deep"}),
        ("s/1 s/0002", {}),
        ("s/resnet s/mobilenet_v2 s/vgg16", {}),
        ("s/2024/resnet s/2024/bert", {}),
        ("s/v1/1 s/v2/1", {}),
    ],
)
def test_a_version_that_serving_will_not_see(folders, noted):
    saved_models(*folders.split())
    found = notes("version-folder", "s")
    assert found.keys() == noted.keys()
    assert all(words in found[folder] for folder, words in noted.items())


def test_a_note_is_shown_and_never_counted():
    saved_models("s/v1")
    result = run("verify", "--strict", "--color", "always", "s")
    assert (result.exit_code, "note[version-folder]" in result.stdout) == (0, True)
    assert "0 errors, 0 warnings;" in result.stdout
    assert verified("s")["files"][0]["diagnostics"] == []


def test_export_into_the_highest_version():
    saved_models("s/1", "s/2")
    checkpoints("t/model-1")
    write("s/2/assets.extra/mark", "two")
    assert run("export", "s", "--into", "s", "-o", "s/3").exit_code == 0
    assert pathlib.Path("s/3/assets.extra/mark").read_text() == "two"
    result = run("export", "s", "--into", "t", "-o", "new")
    assert (result.exit_code, "t is not a SavedModel" in result.stderr) == (2, True)


@pytest.mark.parametrize("recorded", ["/elsewhere/run/", "./", None])
def test_a_checkpoint_whose_prefix_ends_in_a_slash(recorded, monkeypatch):
    checkpoints("run/")
    bare_graph("run/frozen.pb")
    if recorded:
        checkpoints("run/older-5", meta=False)
        write("run/checkpoint", f'model_checkpoint_path: "{recorded}"')
    for path in "run", "run/", "run/.meta", "run/.index":
        assert parts(path) == ("run/.meta", "run/", "")
    assert [file["file"] for file in verified("run")["files"]] == ["run/.meta", "run/frozen.pb"]
    assert run("variables", "run").exit_code == 0
    assert run("variables", shutil.make_archive("packed", "zip", ".", "run")).exit_code == 0
    monkeypatch.chdir("run")
    assert parts(".meta") == parts(".index") == ("./.meta", "./", "")


def test_a_hidden_file_by_itself_is_no_checkpoint():
    checkpoints("run/model")
    write("run/.index", "of another tool")
    assert parts("run") == ("run/model.meta", "run/model", "")


def test_the_last_line_of_verify_names_checkpoints_that_were_skipped():
    saved_models("all/export")
    write("all/notes.txt", "hello")
    assert "checkpoints" not in run("verify", "all").stdout
    checkpoints("all/training/ckpt-1", meta=False)
    assert "checkpoints with no graph" in run("verify", "all").stdout.splitlines()[-1].partition("not checked: ")[2]
