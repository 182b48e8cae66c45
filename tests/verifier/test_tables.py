"""A bare graph whose table has lost its initialiser."""

import pytest

import irdump
from irdump.verifier.checks import examine
from tests.support import EXAMPLES, run
from tests.whole_models import FOLDER, meta_graph_of

OUTPUT = meta_graph_of(FOLDER / "vocabulary").signature_def["serving_default"].outputs["v"].name


@pytest.fixture(autouse=True)
def frozen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("freeze", FOLDER / "vocabulary", "-o", "frozen.pb").exit_code == 0


def findings(path, **options):
    verdict = examine(irdump.load(path), **options)
    return [(one.severity, one.code) for one in (*verdict.diagnostics, *verdict.notes) if one.code != "needs-variables"]


def test_opt_and_verify_say_that_it_was_pruned():
    assert findings("frozen.pb") == []
    done = run("opt", "frozen.pb", "--fetch", OUTPUT, "-o", "pruned.pb")
    assert "the result looks up 1 table that nothing in it fills" in done.stderr
    assert findings("pruned.pb") == [("note", "uninitialized-table")]
    assert findings("pruned.pb", internal=True) == []


@pytest.mark.parametrize("source", ["frozen.pb", FOLDER / "vocabulary"])
def test_the_target_that_opt_suggests_keeps_it(source):
    arguments = "opt", source, "--fetch", OUTPUT, "-o", "pruned.pb"
    target = run(*arguments).stderr.partition("--target ")[2].split()[0]
    assert "table" not in run(*arguments, "--target", target).stderr
    assert findings("pruned.pb") == []


def test_opt_suggests_no_target_if_its_input_has_no_initialiser():
    run("opt", "frozen.pb", "--fetch", OUTPUT, "-o", "pruned.pb")
    said = run("opt", "pruned.pb", "-o", "again.pb").stderr
    assert "the input has no initialiser either" in said and "--target" not in said


def test_any_node_of_a_bare_graph_may_be_the_initialiser():
    assert run("export", EXAMPLES / "sentiment", "-o", "bare.pb").exit_code == 0
    assert findings("bare.pb") == []


@pytest.mark.tensorflow
def test_the_frozen_graph_runs_with_its_models_assets_and_the_pruned_one_does_not():
    done = run("check", FOLDER / "vocabulary", "frozen.pb")
    assert done.exit_code == 0 and "identical" in done.stdout
    run("opt", "frozen.pb", "--fetch", OUTPUT, "-o", "pruned.pb")
    assert "Table not initialized" in run("check", FOLDER / "vocabulary", "pruned.pb").stderr


@pytest.mark.tensorflow
@pytest.mark.parametrize("kind", ["dense", "saved twice"])
def test_check_fills_a_frozen_table_that_has_inputs_or_is_handed_on(kind):
    import tensorflow as tf

    model = tf.Module()
    if kind == "dense":
        model.table = tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "e", "d", initial_num_buckets=8)
        model.table.insert(["b"], tf.constant([7], tf.int64))
    else:
        words = tf.lookup.TextFileInitializer(str(FOLDER / "vocabulary/assets/vocab.txt"), tf.string, -2, tf.int64, -1)
        model.table = tf.lookup.StaticHashTable(words, -1)
    model.find = tf.function(lambda: model.table.lookup(tf.constant(["b"])), input_signature=[])
    tf.saved_model.save(model, "first", signatures=model.find)
    loaded = tf.saved_model.load("first")
    tf.saved_model.save(loaded, "second", signatures=loaded.signatures)
    folder = "first" if kind == "dense" else "second"
    assert run("freeze", folder, "-o", "out.pb").exit_code == 0
    done = run("check", folder, "out.pb")
    assert done.exit_code == 0 and "identical" in done.stdout, done.output
