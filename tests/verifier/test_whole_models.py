"""`verify` on a model with its checkpoint and assets. TensorFlow's loaders confirm each verdict."""

import json
import random
import shutil

import numpy as np
import pytest

import irdump
from irdump import Builder
from irdump.model.checkpoint.bundle import Checkpoint
from irdump.verifier.checks import examine
from irdump.verifier.model.loaders import ONLY_PYTHON_FAILS, ONLY_SERVING_FAILS
from tests.model import mutations
from tests.model.checkpoint.writer import Bundle
from tests.model.mutations import DOUBLE, FLOAT, INT32, LFS_POINTER, add_no_op, meta_graph_in, restored_keys
from tests.passes.graphs import variable
from tests.support import DATA, run
from tests.whole_models import FOLDER, NAMES, called, meta_graph_of, served

SHARD = "variables/variables.data-00000-of-00001"
HALF = 19
ELEMENTS = {"output_types": ["float"], "output_shapes": [[]]}
CASES = {}


def case(model, codes, words, who=None):
    """`who` is the note on the one loader that fails, and `codes` ends in ? for a note on a model that runs."""

    def register(edit):
        CASES[edit.__name__] = model, edit, codes, words, who
        return edit

    return register


def on_meta_graph(edit):
    def edit_folder(folder):
        with meta_graph_in(folder) as meta_graph:
            edit(meta_graph)

    edit_folder.__name__ = edit.__name__
    return edit_folder


def node(meta_graph, name):
    return next(one for one in meta_graph.graph_def.node if one.name == name)


def saved_variable(meta_graph, name):
    return next(one.variable for one in meta_graph.object_graph_def.nodes if one.variable.name == name)


@case("stateful", "checkpoint-file", "variables.data-00000-of-00001 is missing")
def missing_shard(folder):
    (folder / SHARD).unlink()


@case("stateful", "checkpoint-file", "is cut short")
def short_shard(folder):
    (folder / SHARD).write_bytes((folder / SHARD).read_bytes()[:9])


@case("stateful", "checkpoint-file", "Git LFS pointer")
def shard_is_a_pointer(folder):
    (folder / SHARD).write_bytes(LFS_POINTER)


@case("v1_nested", "checkpoint-file", "checksum")
def flipped_weight(folder):
    (folder / SHARD).write_bytes(b"\x01" + (folder / SHARD).read_bytes()[1:])


@case("v1_nested", "checkpoint-file", "variables")
def no_variables_folder(folder):
    shutil.rmtree(folder / "variables")


@case("custom_gradient", "checkpoint-file", "variables", ONLY_PYTHON_FAILS)
def no_variables_folder_and_no_variables(folder):
    shutil.rmtree(folder / "variables")


@case("v1_nested", "checkpoint-key", "did you mean 'scale'?")
@on_meta_graph
def misspelt_key(meta_graph):
    restored_keys(meta_graph)[0][0] = b"scales"


@case(
    "v1_nested",
    "checkpoint-key checkpoint-key",
    "2 of the checkpoint's keys have no prefix where the model asks for 'new/'",
)
@on_meta_graph
def other_prefix(meta_graph):
    for keys in restored_keys(meta_graph):
        keys[:] = [b"new/" + key for key in keys]


@case("stateful", "checkpoint-key", "for the variable 'steps'", ONLY_SERVING_FAILS)
@on_meta_graph
def key_that_only_the_saver_asks_for(meta_graph):
    (keys,) = restored_keys(meta_graph)
    keys[:] = [key.replace(b"steps/", b"step/") for key in keys]


@case("stateful", "checkpoint-key", "'count/.ATTRIBUTES/VARIABLE_VALUE', for the variable 'steps'", ONLY_PYTHON_FAILS)
@on_meta_graph
def object_that_the_checkpoint_lacks(meta_graph):
    next(one for one in meta_graph.object_graph_def.nodes[0].children if one.local_name == "steps").local_name = "count"


@case("stateful", "checkpoint-type", "the variable 'steps' is f64, but the checkpoint holds i64", ONLY_PYTHON_FAILS)
@on_meta_graph
def object_of_another_type(meta_graph):
    saved_variable(meta_graph, "steps").dtype = DOUBLE


@case(
    "stateful", "checkpoint-shape", "the variable 'steps' is i64 5, but the checkpoint holds scalar", ONLY_PYTHON_FAILS
)
@on_meta_graph
def object_of_another_shape(meta_graph):
    saved_variable(meta_graph, "steps").shape.dim.add(size=5)


@case("v1_sliced", "checkpoint-shape", "the variable 'net/bias' is f32 3, but the checkpoint holds 4x3")
@on_meta_graph
def key_of_another_shape(meta_graph):
    for keys in restored_keys(meta_graph):
        keys[:] = [key.replace(b"bias", b"kernel") for key in keys]


@case("v1_sliced", "checkpoint-shape", "is the slice '7 4 0,3:0,4' of 'net/table', but the checkpoint holds 6x4")
@on_meta_graph
def slice_of_another_shape(meta_graph):
    for one in meta_graph.graph_def.node:
        if one.name.endswith("shape_and_slices"):
            specs = one.attr["value"].tensor.string_val
            specs[:] = [spec.replace(b"6 4 0,3", b"7 4 0,3") for spec in specs]


def add_to_checkpoint(folder, add):
    old, new = irdump.variables(folder), Bundle()
    for key in old:
        new.add(key, old[key])
    add(new).write(folder / "variables/variables")


def add_nodes(meta_graph, builder):
    meta_graph.graph_def.node.extend(irdump.export_graph(builder.module).node)


def also_restore(folder, key, dtype, slice_spec=""):
    b = Builder()
    keys, slices = (b.constant([text], name=name) for name, text in [("keys", key), ("slices", slice_spec)])
    with meta_graph_in(folder) as meta_graph:
        add_nodes(meta_graph, b)
        inputs = [meta_graph.saver_def.filename_tensor_name, keys.name, slices.name]
        meta_graph.graph_def.node.add(name="more", op="RestoreV2", input=inputs).attr["dtypes"].list.type.append(dtype)
        node(meta_graph, meta_graph.saver_def.restore_op_name).input.append("^more")


@case("v1_sliced", "checkpoint-shape", "is all of 'part', but the checkpoint lacks part of that")
def missing_slice(folder):
    add_to_checkpoint(folder, lambda bundle: bundle.add_sliced("part", np.ones(4), [[(0, 2)]]))
    also_restore(folder, "part", DOUBLE)


@case("v1_sliced", "checkpoint-shape", "TensorFlow cannot join or cut slices of f16")
def slices_that_cannot_be_joined(folder):
    add_to_checkpoint(folder, lambda bundle: bundle.add_sliced("halves", np.ones(4, "f2"), [[(0, 2)], [(2, 2)]]))
    also_restore(folder, "halves", HALF)


@case("v1_sliced", "", "")
def slices_that_are_joined(folder):
    add_to_checkpoint(folder, lambda bundle: bundle.add_sliced("halves", np.ones(4), [[(0, 2)], [(2, 2)]]))
    also_restore(folder, "halves", DOUBLE)


@case("vocabulary", "missing-asset", "did you mean 'vocab2.txt'?")
def missing_vocabulary(folder):
    (folder / "assets/vocab.txt").rename(folder / "assets/vocab2.txt")


@case("stateful", "missing-asset?", "but nothing opens it")
def missing_asset_that_nothing_opens(folder):
    shutil.rmtree(folder / "assets")


@case("vocabulary", "missing-asset?", "is a Git LFS pointer")
def vocabulary_is_a_pointer(folder):
    (folder / "assets/vocab.txt").write_bytes(LFS_POINTER)


@case("stateful", "debug-info", "saved_model_debug_info.pb cannot be read")
def damaged_debug_info(folder):
    (folder / "debug").mkdir()
    (folder / "debug/saved_model_debug_info.pb").write_bytes(b"\x0a\x7f")


@case("v1_sliced", "model-signature", "the signature 'scaled' needs the placeholder 'rate'")
@on_meta_graph
def omitted_input(meta_graph):
    del meta_graph.signature_def["scaled"].inputs["rate"]


@case("stateful", "model-signature", "needs the placeholder 'serving_default_x'", ONLY_SERVING_FAILS)
@on_meta_graph
def omitted_input_of_a_call(meta_graph):
    del meta_graph.signature_def["serving_default"].inputs["x"]


@case("v1_sliced", "model-signature", "says that 'rate' is i32, but 'rate:0' is f32", ONLY_SERVING_FAILS)
@on_meta_graph
def input_of_another_type(meta_graph):
    meta_graph.signature_def["scaled"].inputs["rate"].dtype = INT32


@case("v1_sliced", "model-signature?", "says that 'scaled' is i32")
@on_meta_graph
def output_of_another_type(meta_graph):
    meta_graph.signature_def["scaled"].outputs["scaled"].dtype = INT32


@case("v1_sliced", "uninitialized-variable", "the signature 'scaled' reads the variable 'offset', which nothing")
@on_meta_graph
def idle_main_op(meta_graph):
    meta_graph.collection_def["saved_model_main_op"].node_list.value[:] = [add_no_op(meta_graph)]


@case("v1_nested", "uninitialized-table", "which nothing fills", ONLY_SERVING_FAILS)
@on_meta_graph
def no_main_op(meta_graph):
    del meta_graph.collection_def["saved_model_main_op"]


@case("vocabulary", "uninitialized-variable", "reads the variable 'emb'", ONLY_SERVING_FAILS)
@on_meta_graph
def idle_restore(meta_graph):
    meta_graph.saver_def.restore_op_name = add_no_op(meta_graph)


def as_signature(build):
    """Adds a signature whose output is what `build` makes."""

    def edit_folder(folder):
        b = Builder()
        b.op("Identity", build(b), name="added")
        with meta_graph_in(folder) as meta_graph:
            add_nodes(meta_graph, b)
            meta_graph.signature_def["added"].outputs["y"].name = "added:0"
            meta_graph.signature_def["added"].outputs["y"].dtype = FLOAT

    edit_folder.__name__ = build.__name__
    return edit_folder


def read(b, handle, *after):
    return b.op("ReadVariableOp", handle, dtype="float", after=after)


@case("v1_sliced", "uninitialized-variable", "reads the variable 'v', which nothing")
@as_signature
def counter_with_no_first_value(b):
    handle = variable(b)
    return read(b, handle, b.op("AssignVariableOp", handle, b.op("Neg", read(b, handle))))


@case("v1_sliced", "", "")
@as_signature
def counter_that_is_reset_first(b):
    handle = variable(b)
    first = read(b, handle, b.op("AssignVariableOp", handle, 1.0))
    return read(b, handle, b.op("AssignVariableOp", handle, b.op("Neg", first)))


@case("v1_sliced", "uninitialized-iterator", "reads the iterator 'batches'")
@as_signature
def iterator_with_no_dataset(b):
    return b.op("IteratorGetNext", iterator(b), **ELEMENTS)


@case("v1_sliced", "", "")
@as_signature
def iterator_with_a_dataset(b):
    handle, dataset = iterator(b), b.op("TensorDataset", [1.0], output_shapes=ELEMENTS["output_shapes"])
    return b.op("IteratorGetNext", handle, after=[b.op("MakeIterator", dataset, handle)], **ELEMENTS)


def iterator(b):
    return b.op("IteratorV2", name="batches", shared_name="", container="", **ELEMENTS)


@case("v1_sliced", "missing-asset?", "opens a file that is not an asset")
@as_signature
def file_outside_the_model(b):
    return b.op("Cast", b.op("StringLength", b.op("ReadFile", __file__)), DstT="float")


@case("vocabulary", "uninitialized-table", "without experimental_is_anonymous", ONLY_SERVING_FAILS)
@on_meta_graph
def anonymous_table(meta_graph):
    (table,) = (one for one in meta_graph.graph_def.node if one.op == "HashTableV2")
    table.op = "AnonymousHashTable"
    for key in set(table.attr) - {"key_dtype", "value_dtype"}:
        del table.attr[key]


@case("v1_sliced", "model-signature", "both feeds 'rate:0' and fetches it", ONLY_SERVING_FAILS)
@on_meta_graph
def echoed_input(meta_graph):
    meta_graph.signature_def["scaled"].outputs["echo"].CopyFrom(meta_graph.signature_def["scaled"].inputs["rate"])


@case("v1_sliced", "uninitialized-variable", "reads the variable 'offset'", ONLY_SERVING_FAILS)
@on_meta_graph
def local_variable_and_no_main_op(meta_graph):
    del meta_graph.collection_def["saved_model_main_op"]


@case("custom_gradient", "checkpoint-file", "variables.data-00000-of-00001 is missing", ONLY_PYTHON_FAILS)
def missing_shard_and_no_variables(folder):
    missing_shard(folder)


@case("v1_nested", "model-reference", "must hold one init op, and holds 2")
@on_meta_graph
def two_main_ops(meta_graph):
    meta_graph.collection_def["saved_model_main_op"].node_list.value.append(add_no_op(meta_graph))


@case("vocabulary", "model-reference model-reference", "the init op needs the placeholder 'asset_path_initializer'")
@on_meta_graph
def unlisted_asset(meta_graph):
    del meta_graph.asset_file_def[:]


@case("stateful", "model-reference", "a child 'labels' that is no object", ONLY_PYTHON_FAILS)
@on_meta_graph
def child_that_names_nothing(meta_graph):
    next(one for one in meta_graph.object_graph_def.nodes[0].children if one.local_name == "labels").node_id = 999


@case("stateful", "model-reference", "names 'gradient_1', but no function", ONLY_PYTHON_FAILS)
@on_meta_graph
def described_function_that_is_gone(meta_graph):
    meta_graph.object_graph_def.concrete_functions["gradient_1"].bound_inputs.append(1)


@case("v1_sliced", "serving-signature?", "no signature 'serving_default', only 'scaled'")
@on_meta_graph
def no_default_signature(meta_graph):
    del meta_graph.signature_def["serving_default"]


def renamed_child(parent, name):
    def edit(meta_graph):
        children = meta_graph.object_graph_def.nodes[parent].children
        next(one for one in children if one.local_name == name).local_name += "_old"

    edit.__name__ = f"renamed_child_{name}"
    return on_meta_graph(edit)


case("stateful", "model-reference", "no child 'signatures'", ONLY_PYTHON_FAILS)(renamed_child(0, "signatures"))
case("stateful", "checkpoint-key", "'counts_old/.ATTRIBUTES/table'", ONLY_PYTHON_FAILS)(renamed_child(0, "counts"))
case("stateful", "model-reference", "'_create_resource'", ONLY_PYTHON_FAILS)(renamed_child(3, "_create_resource"))
case("vocabulary", "model-reference", "no child '_initialize'", ONLY_PYTHON_FAILS)(renamed_child(1, "_initialize"))
case("vocabulary", "", "")(renamed_child(1, "_destroy_resource"))


@case("stateful", "", "")
def mutable_table_with_no_initializer(folder):
    renamed_child(3, "_initialize")(folder)


@case("stateful", "model-reference", "a child 'last' whose name is no index", ONLY_PYTHON_FAILS)
@on_meta_graph
def list_with_a_named_item(meta_graph):
    meta_graph.object_graph_def.nodes[1].children.add(local_name="last", node_id=4)


@case("stateful", "model-reference", "what kind of thing object 1 is", ONLY_PYTHON_FAILS)
@on_meta_graph
def object_of_no_kind(meta_graph):
    meta_graph.object_graph_def.nodes[1].ClearField("user_object")


@case("stateful", "model-reference", "object 1 depend on something that is no object", ONLY_PYTHON_FAILS)
@on_meta_graph
def dependency_that_names_nothing(meta_graph):
    meta_graph.object_graph_def.nodes[1].dependencies.add(local_name="x", node_id=999)


@case("stateful", "model-reference", "object 3 depend on something that is no object", ONLY_PYTHON_FAILS)
@on_meta_graph
def save_function_that_names_nothing(meta_graph):
    meta_graph.object_graph_def.nodes[3].saveable_objects["table"].save_function = 999


@case("stateful", "model-reference", "has no description of the function '__inference_sig", ONLY_PYTHON_FAILS)
@on_meta_graph
def undescribed_function(meta_graph):
    described = meta_graph.object_graph_def.concrete_functions
    del described[next(name for name in described if "signature_wrapper" in name)]


@case("stateful", "model-reference", "has no objects", ONLY_PYTHON_FAILS)
@on_meta_graph
def no_objects(meta_graph):
    meta_graph.object_graph_def.ClearField("nodes")


@case("vocabulary", "model-reference", "has no output of the same name", ONLY_SERVING_FAILS)
@on_meta_graph
def init_op_under_another_key(meta_graph):
    outputs = meta_graph.signature_def["__saved_model_init_op"].outputs
    outputs["init"].name = outputs["__saved_model_init_op"].name
    del outputs["__saved_model_init_op"]


@case("vocabulary", "model-reference", "2 assets whose paths go to the one tensor", ONLY_SERVING_FAILS)
@on_meta_graph
def asset_listed_twice(meta_graph):
    meta_graph.asset_file_def.add().CopyFrom(meta_graph.asset_file_def[0])


@case("vocabulary", "missing-asset", "the asset 'vocab.txt' is a folder")
def folder_for_a_vocabulary(folder):
    (folder / "assets/vocab.txt").unlink()
    (folder / "assets/vocab.txt").mkdir()


@case("vocabulary", "missing-asset", "the asset 'vocab.txt' is empty")
def empty_vocabulary(folder):
    (folder / "assets/vocab.txt").write_text("")


def length_of_file(b, path):
    return b.op("Cast", b.op("StringLength", b.op("ReadFile", path)), DstT="float")


@case("v1_sliced", "missing-asset", "the model does not list it as an asset")
def asset_that_is_not_listed(folder):
    as_signature(lambda b: length_of_file(b, str(folder / "gone/words.txt")))(folder)
    (folder / "assets").mkdir(exist_ok=True)
    (folder / "assets/words.txt").write_text("a")


@pytest.mark.parametrize(("joins", "codes"), [(False, ["missing-asset"]), (True, [])])
def test_an_asset_may_be_a_folder_if_a_name_is_joined_to_it(joins, codes, tmp_path):
    def build(b):
        path = b.op("Identity", "words", name="path")
        return length_of_file(b, b.op("StringJoin", [path, b.op("Identity", "/a.txt")]) if joins else path)

    as_signature(build)(folder := shutil.copytree(FOLDER / "v1_sliced", tmp_path / "m"))
    (folder / "assets/words").mkdir(parents=True)
    with meta_graph_in(folder) as meta_graph:
        meta_graph.asset_file_def.add(filename="words").tensor_info.name = "path:0"
    assert [fault.code for fault in irdump.verify(irdump.load(folder))] == codes


@case("stateful", "checkpoint-shape", "table-keys' is 1 and its 'counts/.ATTRIBUTES/table-values' is 3")
def more_values_than_keys(folder):
    checkpoint, bundle = Checkpoint(str(folder / "variables/variables")), Bundle()
    for key in checkpoint.tensors:
        bundle.add(key, checkpoint.read(key).repeat(3) if key.endswith("table-values") else checkpoint.read(key))
    bundle.write(checkpoint.prefix)


@case("v1_sliced", "checkpoint-shape", "the slice '4 0,0' of 'part', which is malformed")
def slice_of_no_length(folder):
    add_to_checkpoint(folder, lambda bundle: bundle.add("part", np.ones(4)))
    also_restore(folder, "part", DOUBLE, "4 0,0")


def edited(name, tmp_path):
    model, edit, *_ = CASES[name]
    shutil.copytree(FOLDER / model, tmp_path / "m")
    edit(tmp_path / "m")
    return tmp_path / "m"


@pytest.mark.parametrize("name", CASES)
def test_each_fault_is_reported_once_with_its_cause(name, tmp_path):
    _, _, codes, words, who = CASES[name]
    verdict = examine(irdump.load(edited(name, tmp_path)))
    found = [*verdict.diagnostics, *verdict.notes]
    assert " ".join(one.code + "?" * (one.severity == "note") for one in found) == codes
    assert words in " ".join(part for one in found for part in (one.message, *one.notes, one.help))
    assert all(one.help for one in found)
    if len(found) == 1:
        assert [note for note in found[0].notes if note in (ONLY_PYTHON_FAILS, ONLY_SERVING_FAILS)] == [who] * bool(who)


def fails(loader, folder):
    try:
        loader(folder)
    except Exception:
        return True
    return False


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", CASES)
def test_just_the_loaders_that_are_said_to_fail_do(name, tmp_path):
    _, _, codes, _, who = CASES[name]
    folder, is_error = edited(name, tmp_path), bool(codes) and not codes.endswith("?")
    assert fails(served, folder) == (is_error and who != ONLY_PYTHON_FAILS)
    assert fails(called, folder) == (is_error and who != ONLY_SERVING_FAILS)


@pytest.mark.parametrize("name", NAMES)
def test_a_sound_model_raises_nothing(name):
    verdict = examine(irdump.load(FOLDER / name))
    assert (verdict.diagnostics, verdict.notes) == ([], [])


def test_all_faults_come_at_once(tmp_path):
    folder = edited("missing_vocabulary", tmp_path)
    missing_shard(folder)
    with meta_graph_in(folder) as meta_graph:
        meta_graph.signature_def["serving_default"].inputs.clear()
    codes = {fault.code for fault in irdump.verify(irdump.load(folder))}
    assert codes == {"missing-asset", "checkpoint-file", "model-signature"}


def not_checked(*arguments):
    result = run("verify", *arguments, "--strict", "--format", "json")
    assert result.exit_code == 0
    return json.loads(result.stdout)["files"][0]["not_checked"][:-2]


def test_the_last_line_says_what_was_skipped(tmp_path):
    assert not_checked(FOLDER / "v1_cond") == []
    assert not_checked(FOLDER / "vocabulary") == ["the assets' contents"]
    assert not_checked(DATA / "models/convnet/saved_model.pb") == ["variables and assets"]
    assert "checksums and the weights' values" in not_checked(edited("flipped_weight", tmp_path), "--no-checksums")


def test_a_meta_graph_that_was_not_picked_is_not_checked(tmp_path):
    path = shutil.copytree(FOLDER / "v1_cond", tmp_path / "m") / "saved_model.pb"
    path.write_bytes(path.read_bytes() * 2)
    assert not_checked(tmp_path / "m") == ["other meta graphs"]


def test_a_checkpoint_in_the_old_format_is_a_note(tmp_path):
    (tmp_path / "m.meta").write_bytes(meta_graph_of(FOLDER / "v1_cond").SerializeToString())
    shutil.copyfile(FOLDER / "v1_cond/variables/variables.index", tmp_path / "m")  # Both formats are tables.
    verdict = examine(irdump.load(tmp_path / "m.meta"))
    assert (verdict.diagnostics, [note.code for note in verdict.notes]) == ([], ["checkpoint-file"])
    assert "the checkpoint's tensors" in verdict.unchecked


def test_serving_restores_nothing_from_a_checkpoint_in_the_old_format(tmp_path):
    variables = shutil.copytree(FOLDER / "v1_cond", tmp_path / "m") / "variables"
    (variables / "variables.index").rename(variables / "variables")
    (fault,) = irdump.verify(irdump.load(tmp_path / "m"))
    assert (fault.code, fault.severity, fault.notes[-1]) == ("checkpoint-file", "error", ONLY_SERVING_FAILS)


@pytest.mark.tensorflow
def test_only_python_restores_a_saved_model_from_the_old_format(tmp_path):
    import tensorflow as tf

    folder = shutil.copytree(FOLDER / "v1_cond", tmp_path / "m")
    weights = dict(irdump.variables(folder))
    for file in (folder / "variables").iterdir():
        file.unlink()
    tf.raw_ops.Save(filename=str(folder / "variables/variables"), tensor_names=[*weights], data=[*weights.values()])
    assert (fails(served, folder), fails(called, folder)) == (True, False)


@pytest.mark.parametrize(("method", "severity"), [("classify", "note"), ("regress", "note"), ("predict", "error")])
def test_serving_feeds_examples_whatever_dtype_the_signature_states(method, severity, tmp_path):
    (tmp_path / "saved_model.pbtxt").write_text(f"""meta_graphs {{
        graph_def {{ node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_STRING }} }} }} }}
        signature_def {{ key: "serving_default" value {{
            method_name: "tensorflow/serving/{method}"
            inputs {{ key: "inputs" value {{ name: "x:0" dtype: DT_FLOAT }} }}
        }} }} }}""")
    verdict = examine(irdump.load(tmp_path))
    assert [(one.code, one.severity) for one in (*verdict.diagnostics, *verdict.notes)] == [
        ("model-signature", severity)
    ]


def test_a_note_is_no_diagnostic(tmp_path):
    result = run("verify", edited("no_default_signature", tmp_path), "--strict", "--format", "json")
    (report,) = json.loads(result.stdout)["files"]
    assert (result.exit_code, report["diagnostics"], report["warnings"]) == (0, [], 0)
    assert [note["code"] for note in report["notes"]] == ["serving-signature"]


def test_a_bare_graph_with_variables_gets_a_note(tmp_path):
    irdump.save(irdump.load(FOLDER / "v1_nested"), tmp_path / "g.pb")
    verdict = examine(irdump.load(tmp_path / "g.pb"))
    assert (verdict.diagnostics, [note.code for note in verdict.notes]) == ([], ["needs-variables"])
    assert "variables" in verdict.unchecked


WITHOUT_TENSORFLOW = [edit for edit in mutations.EDITS if "checkpoint_of" not in edit.__code__.co_names]


@pytest.mark.parametrize("seed", range(100))
def test_no_mutant_is_a_crash(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(mutations, "EDITS", WITHOUT_TENSORFLOW)
    mutations.mutate(FOLDER / NAMES[seed % len(NAMES)], tmp_path / "m", random.Random(seed))
    result = run("verify", tmp_path / "m")
    assert result.exit_code == ("error[" in result.stdout)


def with_a_second_listing(tmp_path, filename="vocab.txt", *, in_collection=False, has_objects=False):
    folder = shutil.copytree(FOLDER / "vocabulary", tmp_path / "m")
    with meta_graph_in(folder) as meta_graph:
        meta_graph.asset_file_def.add(filename=filename).tensor_info.CopyFrom(meta_graph.asset_file_def[0].tensor_info)
        if not has_objects:
            meta_graph.ClearField("object_graph_def")
        if in_collection:
            for asset in meta_graph.asset_file_def:
                url = "type.googleapis.com/tensorflow.AssetFileDef"
                listed = meta_graph.collection_def["saved_model_assets"].any_list.value
                listed.add(type_url=url, value=asset.SerializeToString())
            meta_graph.ClearField("asset_file_def")
    return folder


@pytest.mark.parametrize("in_collection", [False, True])
def test_fix_lists_an_asset_once(in_collection, tmp_path):
    folder = with_a_second_listing(tmp_path, in_collection=in_collection)
    assert run("fix", folder, "-o", tmp_path / "out").exit_code == 0
    assert [asset.filename for asset in irdump.load(tmp_path / "out").model.assets] == ["vocab.txt"]


@pytest.mark.tensorflow
def test_serving_loads_the_model_once_its_asset_is_listed_once(tmp_path):
    folder = with_a_second_listing(tmp_path, in_collection=True)
    run("fix", folder, "-o", tmp_path / "out")
    assert fails(served, folder) and not fails(served, tmp_path / "out")


@pytest.mark.parametrize("options", [{"filename": "other.txt"}, {"has_objects": True}])
def test_fix_does_not_choose_between_two_files_or_renumber_the_assets_of_objects(options, tmp_path):
    faults = irdump.verify(irdump.load(with_a_second_listing(tmp_path, **options)))
    assert [fault.fix for fault in faults if fault.code == "model-reference"] == [None]


def test_what_only_serving_fails_on_is_no_fault_of_a_meta_graph(tmp_path):
    (tmp_path / "model.meta").write_bytes(meta_graph_of(with_a_second_listing(tmp_path)).SerializeToString())
    assert irdump.verify(irdump.load(tmp_path / "model.meta")) == []
