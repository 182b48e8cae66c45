import filecmp
import os
import shutil
import stat

import pytest

import irdump
from irdump.files.writing import write_file
from tests.support import EXAMPLES, run

MODEL = EXAMPLES / "scaler"


@pytest.mark.parametrize(
    ("name", "kind"), [("a.pb", "GraphDef (binary)"), ("a.PBTXT", "GraphDef (text)"), ("a.mlir", "TFG (text)")]
)
def test_the_suffix_picks_the_format(name, kind, tmp_path):
    irdump.save(module := irdump.load(MODEL), tmp_path / name)
    saved = irdump.load(tmp_path / name)
    assert (saved.origin.format, str(saved)) == (kind, str(module))


def test_a_write_that_fails_half_way_leaves_the_old_file_and_nothing_else(tmp_path):
    def blocks():
        yield b"half"
        raise OSError(28, "No space left on device")

    (tmp_path / "out").write_text("old")
    with pytest.raises(irdump.FileAccessError, match="No space left"):
        write_file(tmp_path / "out", blocks())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_file(tmp_path / "link", [b"new"])
    assert ((tmp_path / "real").read_text(), stat.S_IMODE((tmp_path / "real").stat().st_mode)) == ("new", 0o600)


def edit_into(target, old, new):
    text = run("dump", MODEL).stdout
    assert old in text
    return run("export", "-", "--into", MODEL, "-o", target, stdin=text.replace(old, new))


def test_into_keeps_all_but_the_graph_and_its_fingerprint(tmp_path):
    assert edit_into(tmp_path / "copy", "dense<3.000000e+00>", "dense<10.0>").exit_code == 0
    copy = irdump.load(tmp_path / "copy")
    assert "dense<1.000000e+01>" in str(copy)
    assert copy.signatures == irdump.load(MODEL).signatures
    assert filecmp.dircmp(MODEL, tmp_path / "copy").left_only == ["fingerprint.pb"]
    variables = os.listdir(MODEL / "variables")
    assert filecmp.cmpfiles(MODEL / "variables", tmp_path / "copy/variables", variables, shallow=False)[0] == variables


def modes(folder):
    return {path.relative_to(folder): stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("target_exists", [False, True])
def test_into_keeps_a_private_model_private(target_exists, tmp_path):
    model = shutil.copytree(MODEL, tmp_path / "model", ignore=shutil.ignore_patterns("fingerprint.pb"))
    for path in [model, *model.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o400)
    if target_exists:
        (tmp_path / "copy").mkdir(0o755)
    assert run("export", model, "--into", model, "-o", tmp_path / "copy").exit_code == 0
    assert modes(tmp_path / "copy") == modes(model)


@pytest.mark.parametrize("target", [".", "new/deep"])
def test_into_fills_the_working_directory_and_renames_nothing_onto_a_folder(target, tmp_path, monkeypatch):
    def as_on_windows(source, destination, rename=os.rename):
        if os.path.isdir(destination):
            raise PermissionError(13, "Access is denied")
        rename(source, destination)

    monkeypatch.setattr(os, "rename", as_on_windows)
    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.chdir(tmp_path)
    assert run("export", MODEL, "--into", MODEL, "-o", target).exit_code == 0
    assert sorted(os.listdir(target)) == ["saved_model.pb", "variables"]


def test_into_leaves_an_empty_folder_empty_if_the_last_move_fails(tmp_path, monkeypatch):
    def rename(source, destination, rename=os.rename):
        if destination.endswith("saved_model.pb"):
            assert (tmp_path / "variables").is_dir()
            raise OSError(28, "No space left on device")
        rename(source, destination)

    monkeypatch.setattr(os, "rename", rename)
    assert (run("export", MODEL, "--into", MODEL, "-o", tmp_path).exit_code, os.listdir(tmp_path)) == (2, [])


def test_into_names_the_file_that_it_cannot_copy(tmp_path):
    model = shutil.copytree(MODEL, tmp_path / "model")
    (model / "variables/gone").symlink_to("nowhere")
    result = run("export", model, "--into", model, "-o", tmp_path / "copy")
    assert (result.exit_code, os.listdir(tmp_path)) == (2, ["model"])
    assert result.stderr == f"irdump: error: cannot copy {model}/variables/gone: No such file or directory\n"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('name("serving_default_x")', 'name("x")', "its signature 'serving_default'"),
        ("@__inference_scale", "@f", "objects call"),
    ],
)
def test_into_refuses_a_graph_that_the_rest_of_the_model_no_longer_fits(old, new, words, tmp_path):
    result = edit_into(tmp_path / "copy", old, new)
    assert (result.exit_code, os.listdir(tmp_path)) == (1, [])
    assert words in result.stderr


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        (MODEL, MODEL, "exists already"),
        (MODEL, MODEL / "inner", "is inside"),
        (MODEL, "-", "cannot go to standard output"),
        (EXAMPLES / "dense.pbtxt", "new", "not a SavedModel"),
    ],
)
def test_into_never_touches_what_is_there(source, target, words):
    result = run("export", MODEL, "--into", source, "-o", target)
    assert result.exit_code == 2
    assert words in result.stderr


@pytest.mark.tensorflow
def test_tensorflow_computes_with_the_edited_constant(tmp_path):
    import tensorflow as tf

    edit_into(tmp_path / "copy", "dense<3.000000e+00>", "dense<10.0>")
    model, x = tf.saved_model.load(str(tmp_path / "copy")), tf.constant([[1.0, 2.0]])
    assert model.signatures["serving_default"](x=x)["y"].numpy().tolist() == [[10.5, 21.5]]
    assert model.scale(x)["y"].numpy().tolist() == [[10.5, 21.5]]
