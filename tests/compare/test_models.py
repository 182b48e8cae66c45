"""`diff` of whole models and of checkpoints."""

import json
import os
import shutil
import tracemalloc

import numpy as np
import pytest

import irdump
from irdump.compare import Elements, diff, trace
from irdump.model.checkpoint.bundle import Checkpoint
from irdump.protos.messages import message_class
from tests import whole_models
from tests.compare import model_pairs
from tests.compare.model_pairs import LARGE, editing
from tests.support import EXAMPLES, run

SHARD = "variables/variables.data-00000-of-00001"
NESTED = whole_models.FOLDER / "v1_nested"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return model_pairs.unpack(tmp_path_factory.mktemp("models"))


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "copy"


def parts(found):
    return [(change.kind, change.part, change.name) for change in found.model_changes]


def elements(found):
    return {one.name: detail.elements for one in found.model_changes for detail in one.details if detail.elements}


def shown(*arguments):
    done = run("diff", *arguments)
    return done.exit_code, done.stdout.splitlines()


def node_named(meta_graph, name):
    return next(node for node in meta_graph.graph_def.node if node.name == name)


def function_like(meta_graph, name):
    return next(function for function in meta_graph.graph_def.library.function if name in function.signature.name)


def test_a_retrained_model(models):
    status, lines = shown(models / "mlp", models / "mlp_retrained")
    assert (status, lines[-1]) == (1, "3 variables changed")
    assert lines[:2] == [
        "~ variable 'dense/kernel'",
        "      value: f32 8x16 (128 of 128 elements differ, by at most 0.970254)",
    ]
    assert shown(models / "mlp", models / "mlp_retrained", "--ignore", "weights")[0] == 0
    assert (
        "\x1b[33m~ variable 'dense/kernel'" in shown(models / "mlp", models / "mlp_retrained", "--color=always")[1][0]
    )


@pytest.mark.tensorflow
def test_the_figures_are_those_of_tensorflows_reader(models):
    import tensorflow as tf

    old, new = (tf.train.load_checkpoint(f"{models / name}/variables/variables") for name in ("mlp", "mlp_retrained"))
    expected = []
    for key in sorted(old.get_variable_to_shape_map().keys() - {"_CHECKPOINTABLE_OBJECT_GRAPH"}):
        gaps = np.abs(old.get_tensor(key).astype(float) - new.get_tensor(key))
        expected += [Elements(np.count_nonzero(gaps), gaps.size, gaps.max())] if gaps.any() else []
    assert list(elements(diff(models / "mlp", models / "mlp_retrained")).values()) == expected
    assert f"{expected[0].largest_difference:.6g}" == "0.970254"


def test_two_checkpoints_by_themselves_in_little_memory(models):
    diff(models / "layers/ckpt", models / "layers/ckpt")  # What is imported on first use does not count.
    tracemalloc.start()
    found = diff(models / "values_old/ckpt", models / "values_new/ckpt.index")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert elements(found) == {
        "became_nan": Elements(3, 3, 0.5),
        "zeros": Elements(1, 2, 0),
        "half": Elements(1, 2, 120000),
        "complex": Elements(1, 2, 5),
        "near_the_limit": Elements(1, 2, 1),
        "far_apart": Elements(2, 2, 255),
        "flags": Elements(1, 2),
        "words": Elements(1, 3),
        "large": Elements(3, LARGE, 7),
    }
    assert "~ variable 'retyped'\n      dtype: f32 -> i32\n" in str(found)
    assert (len(found.model_changes), found.changes, found.notes) == (10, (), ())
    assert peak < 4 * LARGE * 0.75


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (
            "layers_inserted",
            [("added", "norm", "name key dtype shape"), *(("changed", n, "key") for n in ("dense", "dense_1"))],
        ),
        ("layers_built_again", [("changed", "dense_1", "name"), ("changed", "dense_2", "name")]),
        ("layers_reordered", [("changed", "dense_1", "key"), ("changed", "dense", "key")]),
    ],
)
def test_variables_are_paired_when_keys_or_names_shift(models, other, expected):
    found = diff(models / "layers/ckpt", models / other / "ckpt").model_changes
    assert [(one.kind, one.name, " ".join(detail.kind for detail in one.details)) for one in found] == expected


def test_equal_values_that_would_be_restored_elsewhere(models):
    status, lines = shown(models / "tied_to_first/ckpt", models / "tied_to_second/ckpt")
    assert (status, lines) == (
        1,
        ["~ the checkpoint", "      root child tied: root/a -> root/b", "the checkpoint changed"],
    )


def test_a_wider_layer_shows_its_variables_and_counts_the_shapes(models):
    pair = models / "mlp", models / "mlp_wide"
    status, lines = shown(*pair)
    assert (status, len(lines), lines[:2]) == (1, 17, ["~ variable 'dense/kernel'", "      shape: 8x16 -> 8x32"])
    found = json.loads(run("diff", *pair, "--format", "json").stdout)
    count = len(found["changes"])
    assert count > 80 and found["consequences"] == list(range(count)) and len(found["model_changes"]) == 7
    assert f"{count} changed shapes follow from this, which --all lists" in lines
    assert sum(line.startswith("  ~ ") for line in shown(*pair, "--all")[1]) == count
    # With no weights, the nodes of the variables are the causes.
    assert sum("~ " in line for line in shown(*pair, "--ignore", "weights")[1]) == 7


@pytest.mark.parametrize("base", ["mlp", "mlp_wide"])
@pytest.mark.parametrize("name", ["functional/dense_1/Softmax", "StatefulPartitionedCall"])
def test_a_shape_that_changed_with_no_cause_is_shown(models, copy, base, name):
    with editing(models / base, copy) as meta_graph:
        nodes = [*meta_graph.graph_def.node, *function_like(meta_graph, "inference___call__").node_def]
        next(node for node in nodes if node.name == name).attr["_output_shapes"].list.shape[0].dim[1].size = 99
    status, lines = shown(models / "mlp", copy)
    assert status == 1 and sum("x99>" in line for line in lines) == 1


def test_two_exports_from_one_script_are_equal(models):
    assert shown(models / "exported_once", models / "exported_again") == (0, ["no differences"])


@pytest.mark.parametrize("listed", [True, False], ids=["constant", "objects"])
def test_the_order_of_any_other_list_counts(models, copy, listed):
    with editing(models / "exported_once", copy) as meta_graph:
        strings = node_named(meta_graph, "Const").attr["value"].tensor.string_val
        graph = message_class("TrackableObjectGraph").FromString(strings[0])
        first, second = (graph if listed else meta_graph.object_graph_def).nodes[1].children[:2]
        first.node_id, second.node_id = second.node_id, first.node_id
        strings[0] = graph.SerializeToString()
    expected = "1 node changed (value)" if listed else "the object graph changed"
    assert shown(models / "exported_once", copy)[1][-1] == expected


def test_assets_are_compared_by_content(models, copy):
    shutil.copytree(models / "heads", copy)
    (copy / "assets/words.txt").write_text("red\ngreet\n")
    (copy / "assets.extra").mkdir()
    (copy / "assets.extra/warmup").touch()
    assert shown(models / "heads", copy) == (
        1,
        [
            "+ asset 'assets.extra/warmup'",
            "~ asset 'words.txt'",
            "      differs from line 2 on: 10 bytes -> 10 bytes",
            "1 asset added, 1 changed",
        ],
    )
    assert diff(models / "heads", copy, ignore="assets").is_equal


def _flip_a_bit(path):
    data = path.read_bytes()
    path.write_bytes(bytes([data[0] ^ 1]) + data[1:])


def _make_a_pipe(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        (SHARD, os.unlink),
        (SHARD, _flip_a_bit),
        (SHARD, lambda path: os.truncate(path, 6)),
        ("variables/variables.index", _flip_a_bit),
        ("variables", shutil.rmtree),
        ("assets/words.txt", os.unlink),
        ("assets/words.txt", _make_a_pipe),
    ],
)
def test_what_cannot_be_read_is_never_equal(models, copy, file, damage):
    damage(shutil.copytree(models / "heads", copy) / file)
    for other in models / "heads", copy:
        status, lines = shown(other, copy)
        assert (status, lines[-1]) == (1, "1 file could not be read") and str(copy / file) in lines[0]
    found = json.loads(run("diff", copy, copy, "--format", "json", "--stat").stdout)
    assert (found["equal"], len(found["unreadable"])) == (False, 1)


def test_what_one_side_lacks_is_said_to_be_not_compared(models, tmp_path):
    alone = shutil.copy(models / "heads/saved_model.pb", tmp_path)
    status, lines = shown(models / "heads", alone)
    assert (status, lines[-1]) == (0, "no differences; not compared: weights, assets")
    assert "note: weights were not compared: the new side has none" in lines
    assert json.loads(run("diff", alone, alone, "--format", "json").stdout)["not_compared"] == ["weights", "assets"]
    module = irdump.load(models / "mlp")
    assert diff(irdump.parse(str(module)), module).not_compared == ("weights", "signatures")
    for file in (models / "mlp_retrained/variables").iterdir():
        shutil.copy(file, tmp_path)
    found = diff(module, tmp_path / "variables")
    assert (found.not_compared, len(found.model_changes), found.changes) == (("graphs",), 3, ())


def _swap_captures(meta_graph):
    function = next(one for one in meta_graph.object_graph_def.concrete_functions.values() if len(one.bound_inputs) > 1)
    function.bound_inputs.reverse()


def _give_a_default(meta_graph):
    meta_graph.signature_def["numbers"].defaults["x"].float_val.append(1)


@pytest.mark.parametrize(
    ("edit", "verdict", "word"),
    [
        (lambda m: m.meta_info_def.tags.append("gpu"), "the tags changed", "tags"),
        (lambda m: setattr(m.saver_def, "restore_op_name", "NoOp"), "the saver changed", "saver"),
        (lambda m: m.collection_def["steps"].int64_list.value.append(1), "1 collection added", "collections"),
        (
            lambda m: m.collection_def["saved_model_main_op"].node_list.value.pop(),
            "1 collection changed",
            "collections",
        ),
        (_swap_captures, "the object graph changed", "objects"),
        (lambda m: setattr(m.asset_file_def[0].tensor_info, "name", "Const:0"), "the asset list changed", "assets"),
        (lambda m: setattr(m.signature_def["words"], "method_name", "x"), "the graph's signature changed", "signature"),
        (_give_a_default, "the graph's signature changed", "signature"),
        (lambda m: m.ClearField("signature_def"), "the graph's signature changed", "signature"),
    ],
)
def test_what_surrounds_the_graph(models, copy, edit, verdict, word):
    with editing(models / "heads", copy) as meta_graph:
        edit(meta_graph)
    status, lines = shown(models / "heads", copy)
    assert (status, lines[-1]) == (1, verdict)
    assert diff(models / "heads", copy, ignore=word).is_equal


def test_another_init_op(copy):
    with editing(NESTED, copy) as meta_graph:
        meta_graph.signature_def["__saved_model_init_op"].outputs["__saved_model_init_op"].name = "init"
    assert parts(diff(NESTED, copy, ignore="signature")) == [("changed", "init op", "")]


def test_a_renamed_node_is_one_change_though_the_saver_names_it(copy):
    with editing(NESTED, copy) as meta_graph:
        node_named(meta_graph, meta_graph.saver_def.restore_op_name).name = "load"
        meta_graph.saver_def.restore_op_name = "load"
    assert shown(NESTED, copy)[1][-1] == "1 node renamed"


@pytest.mark.parametrize("name", whole_models.NAMES)
def test_a_model_equals_itself(name):
    for signature in None, "serving_default":
        assert (
            str(diff(whole_models.FOLDER / name, whole_models.FOLDER / name, signature=signature)) == "no differences"
        )


def differing_signatures(old, new):
    return [key for key in ("words", "numbers") if not diff(old, new, signature=key).is_equal]


def test_a_signature_has_just_its_own_variables_and_assets(models, copy):
    assert differing_signatures(models / "heads", models / "heads_rescaled") == ["words"]
    assert elements(diff(models / "heads", models / "heads_rescaled", signature="words")) == {
        "scale": Elements(1, 1, 0.5)
    }
    (shutil.copytree(models / "heads", copy) / "assets/words.txt").write_text("blue\n")
    assert differing_signatures(models / "heads", copy) == ["words"]


def _replace_the_addition(meta_graph):
    next(node for node in function_like(meta_graph, "inference_numbers").node_def if node.op == "AddV2").op = "Sub"


def _read_another_column(meta_graph):
    node = next(node for node in function_like(meta_graph, "initializer").node_def if node.op.startswith("Initialize"))
    node.attr["value_index"].i = 1


def _swap_restored_keys(meta_graph):
    node = next(node for node in function_like(meta_graph, "restore").node_def if node.name.endswith("tensor_names"))
    keys = node.attr["value"].tensor.string_val
    keys[0], keys[1] = keys[1], keys[0]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (_replace_the_addition, ["numbers"]),
        (_read_another_column, ["words"]),
        (lambda m: node_named(m, "NoOp").ClearField("input"), ["words"]),
        (lambda m: m.signature_def.pop("numbers"), ["numbers"]),
        (_swap_restored_keys, ["words", "numbers"]),
        (lambda m: setattr(m.saver_def, "restore_op_name", "NoOp"), ["words", "numbers"]),
        (lambda m: setattr(node_named(m, "saver_filename"), "op", "NoOp"), []),
    ],
)
def test_a_signature_has_its_functions_and_what_fills_its_resources(models, copy, edit, expected):
    with editing(models / "heads", copy) as meta_graph:
        edit(meta_graph)
    assert not diff(models / "heads", copy).is_equal
    assert differing_signatures(models / "heads", copy) == expected


def test_a_signature_keeps_the_weights_whose_keys_are_computed(models, tmp_path):
    for name in "heads", "heads_rescaled":
        with editing(models / name, tmp_path / name) as meta_graph:
            nodes = function_like(meta_graph, "restore").node_def
            restore = next(node for node in nodes if node.op == "RestoreV2")
            nodes.add(name="keys", op="Identity", input=[restore.input[1]]).attr["T"].type = 7
            restore.input[1] = "keys:output:0"
    assert list(elements(diff(tmp_path / "heads", tmp_path / "heads_rescaled", signature="words"))) == ["scale"]


def test_a_signature_leaves_out_a_variable_of_training(models):
    found = diff(models / "mlp", models / "mlp_retrained", signature="serving_default")
    assert list(elements(found)) == ["dense/kernel", "dense_1/kernel"] and len(found.model_changes) == 2


def test_a_signature_that_is_not_there(models):
    done = run("diff", models / "heads", models / "heads", "--signature", "word")
    assert done.exit_code == 2 and "they have 'numbers', 'words'" in done.stderr
    done = run("diff", models / "heads", models / "layers/ckpt", "--signature", "words")
    assert done.exit_code == 2 and "the new side has no signatures" in done.stderr


def test_a_diff_prints_as_the_command_does(models):
    found = diff(models / "mlp", models / "mlp_wide")
    assert f"{found}\n" == f"{found!r}\n" == run("diff", models / "mlp", models / "mlp_wide").stdout


def test_a_trace_reads_no_weights(models, tmp_path, monkeypatch):
    monkeypatch.delattr(Checkpoint, "__init__")
    for number, name in enumerate(["mlp", "mlp_wide"]):
        (tmp_path / f"{number}.meta").write_bytes(whole_models.meta_graph_of(models / name).SerializeToString())
        shutil.copy(models / name / "variables/variables.index", tmp_path / f"{number}.index")
    shutil.make_archive(tmp_path / "model", "zip", models / "mlp")
    (timeline,) = trace(tmp_path).timelines
    _, second = timeline.steps
    found = second.diff
    assert found.changes and not (found.model_changes or found.consequences or found.notes)


def as_driver(name, old, new):
    done = run("diff", name, old, "0" * 40, "100644", new, "0" * 40, "100644")
    assert (done.exit_code, done.stderr) == (0, "")
    return done.stdout.splitlines()[1:]


def test_archives_are_compared_whole_even_for_git(models, tmp_path):
    old, new = (shutil.make_archive(tmp_path / name, "zip", models / name) for name in ("heads", "heads_rescaled"))
    assert shown(old, new)[1][-1] == as_driver("model.zip", old, new)[-1] == "1 variable changed"


def test_the_git_driver_on_each_file_of_a_model(models, tmp_path):
    def of(file):
        """Git takes the old version out to a folder of its own, and gives the new one where it is."""
        return as_driver(f"m/{file}", shutil.copy(models / "heads" / file, tmp_path), models / "heads_rescaled" / file)

    assert run("diff", "m/fingerprint.pb", *[models / "heads/fingerprint.pb", "0", "0"] * 2).output == ""
    assert of("saved_model.pb")[-1] == "no differences; not compared: weights, assets"
    index = of("variables/variables.index")
    assert (index[0], index[-1]) == ("~ variable 'scale/.ATTRIBUTES/VARIABLE_VALUE'", "1 variable changed")
    assert of(SHARD)[-1] == "1 file changed"
    assert of("assets/words.txt") == ["no differences"]
    assert as_driver("c.index", "/dev/null", models / "layers/ckpt.index")[-1] == "2 variables added"
    (tmp_path / "c.index").write_text("version https://git-lfs")
    assert as_driver("c.index", tmp_path / "c.index", "/dev/null")[0].startswith("a/c.index: error[checkpoint-file]")


def test_weights_in_the_old_format_are_not_compared(tmp_path):
    (tmp_path / "m.meta").write_bytes(whole_models.meta_graph_of(NESTED).SerializeToString())
    shutil.copyfile(NESTED / "variables/variables.index", tmp_path / "m")  # Both formats are tables.
    status, lines = shown(tmp_path / "m.meta", tmp_path / "m.meta")
    assert (status, lines[-1]) == (0, "no differences; not compared: weights, assets")
    assert "old single-file format" in "".join(lines)


def _with_meta_graphs(target, *tags):
    file = shutil.copytree(NESTED, target) / "saved_model.pb"
    model = message_class("SavedModel").FromString(file.read_bytes())
    for tag in tags:
        model.meta_graphs.add().meta_info_def.tags.append(tag)
    file.write_bytes(model.SerializeToString())
    return target


def test_other_meta_graphs_count_by_their_tags_and_are_named_as_not_compared(tmp_path):
    train, evaluate = _with_meta_graphs(tmp_path / "a", "train"), _with_meta_graphs(tmp_path / "b", "eval")
    note = "note: other meta graphs were not compared: --tags picks one"
    assert shown(train, train) == (0, [note, "no differences; not compared: other meta graphs"])
    assert shown(NESTED, train) == (
        1,
        ["+ meta graph 'train'", note, "1 meta graph added; not compared: other meta graphs"],
    )
    packed = shutil.make_archive(train, "zip", train)
    assert parts(diff(packed, evaluate)) == [("removed", "meta graph", "train"), ("added", "meta graph", "eval")]
    assert diff(train, evaluate, ignore="tags").is_equal
    assert diff(irdump.load(train), irdump.load(evaluate)).not_compared == ("other meta graphs",)
    assert shown(NESTED, train, "--tags", "serve") == (0, ["no differences"])
    assert shown(NESTED, train, "--signature", "serving_default") == (0, ["no differences"])


def test_a_linked_folder_of_assets_is_compared_even_with_a_cycle(models, tmp_path):
    for side in "old", "new":
        linked = tmp_path / f"{side}_words"
        linked.mkdir()
        (linked / "more.txt").write_text(side)
        (linked / "again").symlink_to(linked)
        (shutil.copytree(models / "heads", tmp_path / side) / "assets/sub").symlink_to(linked)
    assert parts(diff(tmp_path / "old", tmp_path / "new")) == [("changed", "asset", "sub/more.txt")]


def test_a_bare_graph_and_a_bare_checkpoint_are_not_called_equal():
    done = run("diff", EXAMPLES / "dense.pbtxt", EXAMPLES / "diverged/model.ckpt")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "nothing to compare; graphs were not compared: the new side has none; weights" in done.stderr
