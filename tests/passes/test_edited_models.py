"""`opt --saved-model`: a model stays whole, and the same for both loaders, through every edit and pass."""

import pathlib
import shutil

import pytest

import irdump
from irdump.ir.model import Model, ModelSignature, SignatureTensor
from irdump.ir.types import FLOAT32
from irdump.passes import PASSES, Endpoints, PassManager, RefusalError
from irdump.passes.whole_models import kept_whole
from irdump.protos.messages import message_class
from tests import edited_models
from tests.edited_models import Edit
from tests.files import layouts
from tests.support import DATA, run
from tests.whole_models import FOLDER, NAMES, meta_graph_of

KEYED = DATA / "keyed_model"
OUT = pathlib.Path("out")
ALONE = "-p", "none"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(source, *options):
    result = run("opt", source, *options, "--saved-model", "-o", OUT)
    assert (result.exit_code, result.stderr) == (0, "")
    module = irdump.load(OUT)
    assert [fault for fault in irdump.verify(module) if fault.is_error] == []
    return module


def python_signatures(folder):
    """For each that the objects have: its keywords, and the names of its function's first arguments."""
    meta_graph = meta_graph_of(folder)
    objects = meta_graph.object_graph_def.nodes
    functions = {function.signature.name: function.signature for function in meta_graph.graph_def.library.function}
    (holder,) = [objects[child.node_id] for child in objects[0].children if child.local_name == "signatures"]
    found = {}
    for child in holder.children:
        bare = objects[child.node_id].bare_concrete_function
        arguments = [argument.name for argument in functions[bare.concrete_function_name].input_arg]
        found[child.local_name] = dict(zip(bare.argument_keywords, arguments, strict=False))
    return found


def with_objects_edited(edit):
    shutil.copytree(KEYED, "m")
    meta_graph = meta_graph_of(KEYED)
    objects = meta_graph.object_graph_def.nodes
    (holder,) = [objects[child.node_id] for child in objects[0].children if child.local_name == "signatures"]
    edit(meta_graph, holder)
    layouts.write("m/saved_model.pb", message_class("SavedModel")(meta_graphs=[meta_graph]).SerializeToString())
    return pathlib.Path("m").absolute()


def share_an_object(meta_graph, holder):
    holder.children.add(local_name="alias", node_id=holder.children[0].node_id)
    meta_graph.signature_def["alias"].CopyFrom(meta_graph.signature_def[holder.children[0].local_name])


@pytest.mark.parametrize("name", NAMES)
def test_pruning_keeps_what_the_loaders_run(name):
    before, after = irdump.load(FOLDER / name).model, written(FOLDER / name, "--signature", "serving_default").model
    assert (after.saver, after.init_op, after.assets) == (before.saver, before.init_op, before.assets)
    assert (bool(after.object_graph), after.items("variables")) == (
        bool(before.object_graph),
        before.items("variables"),
    )


def test_pruning_drops_the_collections_of_what_it_removed():
    assert "queue_runners" in irdump.load(layouts.MODEL).model.collections
    module = written(layouts.MODEL, "-p", "prune", "--signature", "serving_default")
    assert "queue_runners" not in module.model.collections
    assert "probes" in module.model.collections


def test_a_pruned_signature_leaves_the_objects_too():
    assert list(written(KEYED, "--signature", "odd").model.callable_signatures) == ["odd"]
    assert list(python_signatures(OUT)) == ["odd"]


def test_a_signature_that_a_feed_has_cut_goes_and_that_is_said():
    result = run("opt", FOLDER / "v1_cond", "--feed=cond/Merge", "--fetch=cond/Merge", "--saved-model", "-o", OUT)
    assert (result.exit_code, "no signature left" in result.stderr, irdump.load(OUT).signatures) == (0, True, {})


def test_an_input_keeps_its_constant_default():
    b = irdump.Builder()
    b.op("Neg", b.op("PlaceholderWithDefault", 0.5, name="rate", shape=[]), name="y")
    ends = [{name: SignatureTensor(f"{name}:0", FLOAT32.tensor)} for name in ("rate", "y")]
    b.module.model = Model(signatures={"serve": ModelSignature(*ends)})
    result = PassManager("prune").run(kept_whole(b.module), Endpoints("rate", "y")).module
    assert [op.op_type for op in result.graph] == ["Const", "PlaceholderWithDefault", "Neg"]


def test_pythons_function_takes_its_arguments_in_the_order_of_the_new_keys():
    written(KEYED, *ALONE, "--rename=left=zebra", "--pin=training=false", "--rename=serving_default=main")
    assert list(python_signatures(OUT)["main"].items()) == [("right", "right"), ("zebra", "left")]


def test_a_default_follows_its_key():
    written(KEYED, *ALONE, "--rename=offset=shift")
    assert list(meta_graph_of(OUT).signature_def["defaulted"].defaults) == ["shift"]
    shutil.rmtree(OUT)
    written(KEYED, *ALONE, "--pin=offset=[[1,2]]")
    assert list(meta_graph_of(OUT).signature_def["defaulted"].defaults) == []


@pytest.mark.parametrize("rename", ["left=a/b", "left=lambda", "left=self", "aB=a_b"])
def test_a_key_that_python_cannot_pass_is_refused_for_a_whole_model_alone(rename):
    result = run("opt", KEYED, "--rename", rename, "--saved-model", "-o", OUT)
    assert (result.exit_code, "by keyword" in result.stderr, OUT.exists()) == (1, True, False)
    assert run("opt", KEYED, *ALONE, "--rename", rename, "-o", "g.pb").exit_code == 0


@pytest.mark.parametrize("option", ["--rename=left=first", "--pin=training=true", "--input-shape=left=2,2"])
def test_an_edit_that_cannot_reach_python_is_refused(option):
    def misname(meta_graph, holder):
        meta_graph.object_graph_def.nodes[holder.children[0].node_id].bare_concrete_function.argument_keywords[1] = "z"

    result = run("opt", with_objects_edited(misname), option, "--saved-model", "-o", OUT)
    assert (result.exit_code, "would reach one loader and not the other" in result.stderr) == (1, True)


def test_a_pass_that_loses_what_a_loader_needs_is_refused():
    def drop_restore(module, endpoints):
        module.graph.operations = [op for op in module.graph if op.name != "save/restore_all"]

    with pytest.raises(RefusalError, match="lost 'save/restore_all', which its saver needs"):
        PassManager([drop_restore]).run(kept_whole(irdump.load(layouts.MODEL)))


def test_an_op_that_the_c_api_cannot_import_is_refused():
    def compile_calls(meta_graph, _holder):
        for node in meta_graph.graph_def.node:
            node.attr["_XlaMustCompile"].b = node.name == "PartitionedCall"

    result = run("opt", with_objects_edited(compile_calls), "-p", "build-xla-launch", "--saved-model", "-o", OUT)
    assert (result.exit_code, "XlaLaunch" in result.stderr, OUT.exists()) == (1, True, False)


def test_a_fault_that_would_move_from_one_signature_to_the_load_is_refused():
    def lose_kernel(meta_graph, _holder):
        (function,) = [one for one in meta_graph.graph_def.library.function if "inference_odd" in one.signature.name]
        node = function.node_def.add(name="bytes", op="Cast", input=[function.signature.input_arg[0].name])
        node.attr["SrcT"].type, node.attr["DstT"].type = 1, 4
        function.node_def.add(name="product", op="MatMul", input=["bytes:y:0"] * 2).attr["T"].type = 4
        function.signature.control_output.append("product")
        function.control_ret["product"] = "product"

    result = run("opt", with_objects_edited(lose_kernel), "-p", "inline", "--saved-model", "-o", OUT)
    assert (result.exit_code, "would not load" in result.stderr, OUT.exists()) == (1, True, False)


@pytest.mark.parametrize(("option", "is_stale"), [("--rename=x=pixels", True), ("--input-shape=x=4,2", False)])
def test_warm_up_requests_for_the_old_keys_are_warned_of(option, is_stale):
    layouts.saved_models("m")
    layouts.write("m/assets.extra/tf_serving_warmup_requests", "")
    result = run("opt", "m", *ALONE, option, "--saved-model", "-o", OUT)
    assert (result.exit_code, "written for the old signatures" in result.stderr) == (0, is_stale)


def test_other_meta_graphs_are_left_and_that_is_said():
    layouts.saved_models("m")
    proto = message_class("SavedModel")(meta_graphs=[meta_graph_of(layouts.MODEL)] * 2)
    proto.meta_graphs[1].meta_info_def.tags[:] = ["other"]
    layouts.write("m/saved_model.pb", proto.SerializeToString())
    result = run("opt", "m", *ALONE, "--tags=other", "--rename=x=pixels", "--saved-model", "-o", OUT)
    assert "only one of the model's 2 meta graphs" in result.stderr
    inputs = [list(irdump.load(OUT, tags=tags).signatures["serving_default"].inputs) for tags in ("serve", "other")]
    assert inputs == [["x"], ["pixels"]]


def test_an_input_that_goes_without_a_constant_for_it_is_refused():
    def drop_input(module, endpoints):
        del module.model.signatures["serving_default"].inputs["training"]

    with pytest.raises(RefusalError, match="'training' has left its signature"):
        PassManager([drop_input]).run(kept_whole(irdump.load(KEYED)))


def test_a_pass_that_loses_a_described_function_is_refused():
    def drop_gradient(module, endpoints):
        module.functions = [function for function in module.functions if "internal_grad_fn" not in function.name]

    with pytest.raises(RefusalError, match="has lost '__inference_internal_grad_fn"):
        PassManager([drop_gradient]).run(kept_whole(irdump.load(FOLDER / "custom_gradient")))


def test_an_archive_is_copied_with_its_weights():
    written(shutil.make_archive("m", "zip", layouts.MODEL), *ALONE)
    assert (OUT / f"variables/variables.{layouts.SHARD}").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["m"], "name it with -o"),
        (["m", "-o", "-"], "name it with -o"),
        (["m", "-o", "m"], "exists already"),
        (["a.meta", "-o", "out"], "needs the folder of a SavedModel"),
        (["m", "-o", "out", "--rename", "x"], "not of the form OLD=NEW"),
        (["m", "-o", "out", "--rename=x=a", "--rename=x=b"], "given twice"),
    ],
)
def test_usage_errors(arguments, cause):
    layouts.saved_models("m")
    layouts.checkpoints("a")
    result = run("opt", "--saved-model", *arguments)
    assert (result.exit_code, cause in result.stderr, OUT.exists()) == (2, True, False)


EVERY_PASS = ",".join(name for name in PASSES if name != "freeze")
EDITS = [
    *((FOLDER / name, Edit(("--signature", "serving_default"))) for name in NAMES),
    (layouts.MODEL, Edit(("-p", EVERY_PASS, "--signature", "serving_default"), shapes=("x",))),
    (layouts.MODEL, Edit(ALONE, (("shift", "scale"), ("scale", "shift"), ("words", "path"), ("x", "pixels")))),
    (FOLDER / "keras_with_captured_constants", Edit((), (("Const", "mean"), ("keras_tensor", "x")))),
    (FOLDER / "custom_gradient", Edit(("--grappler",))),
    (KEYED, Edit(ALONE, (("left", "right"), ("right", "left"), ("sum", "a"), ("parts", "z"), ("a-b", "z0")))),
    (KEYED, Edit((), (("odd", "defaulted"), ("defaulted", "odd"), ("offset", "a")), shapes=("left", "a-b"))),
    (KEYED, Edit((), (("right", "a"),), pins=("training", "aB", "offset"), shapes=("right",))),
    (KEYED, Edit(("--signature", "serving_default"), pins=("left", "right", "training"))),
]


@pytest.mark.tensorflow
@pytest.mark.parametrize(("folder", "edit"), EDITS)
def test_each_loader_computes_what_it_did(folder, edit):
    assert edited_models.loaders_that_run(folder) == list(edited_models.LOADERS)
    assert edited_models.apply(folder, edit, OUT).exit_code == 0
    assert list(edited_models.faults(folder, edit, OUT)) == []


@pytest.mark.tensorflow
def test_two_signatures_that_share_an_object_are_both_edited():
    folder, edit = with_objects_edited(share_an_object), Edit((), (("left", "z"),), pins=("training",))
    assert edited_models.apply(folder, edit, OUT).exit_code == 0
    assert list(edited_models.faults(folder, edit, OUT)) == []


@pytest.mark.tensorflow
def test_the_judge_sees_an_edit_that_python_missed(monkeypatch):
    monkeypatch.setattr("irdump.passes.python_signatures.PythonSignatures.follow", lambda *_, **__: None)
    edit = Edit(ALONE, (("left", "right"), ("right", "left")))
    assert edited_models.apply(KEYED, edit, OUT).exit_code == 0
    assert "tf.saved_model.load computes something else for serving_default" in edited_models.faults(KEYED, edit, OUT)


@pytest.mark.tensorflow
def test_python_knows_the_new_shape_and_can_save_the_model_again():
    import tensorflow as tf

    written(KEYED, "--input-shape=left=1,2", "--rename=right=a", "--pin=training=true", "--signature=serving_default")
    model = tf.saved_model.load("out")
    assert model.signatures["serving_default"].inputs[1].shape == (1, 2)
    tf.saved_model.save(model, "again", model.signatures)
    again = tf.saved_model.load("again")
    assert again.signatures["serving_default"](left=tf.ones([1, 2]), a=tf.ones([1, 2]))["sum"].numpy().tolist() == [
        [3, 4]
    ]
