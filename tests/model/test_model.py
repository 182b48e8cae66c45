"""The typed model: reading, writing, and listing and rewriting its names."""

import subprocess
import sys

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irdump
from irdump.ir import TensorType
from irdump.ir.model import ControlFlowContext, Holder, SignatureTensor, Unreadable
from irdump.ir.types import FLOAT32
from irdump.model.reading import read_model
from irdump.model.writing import write_model
from irdump.protos.messages import message_class, model_class
from irdump.protos.text_proto import parse_text_proto
from tests.support import EXAMPLES
from tests.whole_models import FOLDER, NAMES, called, in_session, meta_graph_of

MetaGraphDef = message_class("MetaGraphDef")


def model_of(text):
    return read_model(parse_text_proto("MetaGraphDef", text))


def without_graph(name):
    meta_graph = meta_graph_of(FOLDER / name)
    meta_graph.ClearField("graph_def")
    return meta_graph


@pytest.mark.parametrize("name", NAMES)
def test_writing_loses_nothing(name):
    original = without_graph(name)
    newer = b"\xf8\x07\x01"  # A field from a later TensorFlow.
    for part in original, original.saver_def, *original.signature_def.values(), *original.object_graph_def.nodes:
        part.MergeFromString(newer)
    written = MetaGraphDef.FromString(write_model(read_model(original.SerializeToString())))
    assert written.SerializeToString(deterministic=True) == original.SerializeToString(deterministic=True)


def strings_in(message):
    for field, value in message.ListFields():
        for item in value if not isinstance(value, str | bytes | int) and hasattr(value, "append") else [value]:
            if field.message_type:
                yield from strings_in(item)
            elif isinstance(item, str):
                yield field.name, item


@pytest.mark.parametrize("name", NAMES)
def test_no_name_escapes_a_renaming(name):
    """Looks at every string of the written messages, without asking the model which are names."""
    module = irdump.load(FOLDER / name)
    old = {op.name for op in module.graph} | {function.name for function in module.functions}
    written = model_class("MetaGraphDef").FromString(write_model(module.model.rewritten(lambda one: f"new/{one.name}")))
    written.meta_info_def.ClearField("stripped_op_list")
    messages = [written]
    packed = {"cond_context": "CondContextDef", "while_context": "WhileContextDef", "queue_runners": "QueueRunnerDef"}
    for entry in written.collection_def:
        if kind := "VariableDef" if "variables" in entry.key else packed.get(entry.key):
            messages += map(model_class(kind).FromString, entry.value.bytes_list.value)
        messages += [model_class("AssetFileDef").FromString(item.value) for item in entry.value.any_list.value]
    left = {(field, text) for one in messages for field, text in strings_in(one) if text.partition(":")[0] in old}
    # These are Python's names and signature keys, which only happen to be those of nodes too.
    assert {field for field, _ in left} <= {"name", "local_name", "key", "string_value", "argument_keywords"}
    assert not any(":" in text for _, text in left)
    assert all(one.name.startswith("new/") for one in read_model(written.SerializeToString()).references())


def test_lists_captured_constants_and_nested_contexts():
    keras = irdump.load(FOLDER / "keras_with_captured_constants").model
    assert "Const" in {one.name for one in keras.references() if one.use == "constant"}
    model = irdump.load(FOLDER / "v1_nested").model
    (loop,) = model.items("while_context")
    assert [type(inner) for inner in loop.nested] == [ControlFlowContext] * 2
    held = {one.name for one in model.references() if one.holder == Holder("collection", "while_context")}
    assert "while/cond/switch_t:0" in held
    assert ([(one.filename, one.tensor) for one in model.assets], model.init_op) == (
        [("words.txt", "words:0")],
        "init_all_tables",
    )


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", ["v1_cond", "v1_nested", "keras_with_captured_constants"])
def test_tensorflow_runs_a_model_whose_nodes_are_all_renamed(name, tmp_path):
    import shutil

    module = irdump.load(FOLDER / name)
    for op in module.graph:
        op.name = f"new/{op.name}"
        op.attributes = {key: value for key, value in op.attributes.items() if key != "_class"}
    model = module.model.rewritten(lambda one: one.name if one.is_function or one.function else f"new/{one.name}")
    meta_graph = MetaGraphDef.FromString(write_model(model, irdump.export_graph(module).SerializeToString()))
    shutil.copytree(FOLDER / name, tmp_path / "new", ignore=shutil.ignore_patterns("fingerprint.pb"))
    (tmp_path / "new/saved_model.pb").write_bytes(
        message_class("SavedModel")(meta_graphs=[meta_graph]).SerializeToString()
    )
    assert in_session(tmp_path / "new") == in_session(FOLDER / name)
    assert called(tmp_path / "new") == called(FOLDER / name)


def test_edits_of_a_signature_are_written():
    model = model_of("""signature_def { key: "s" value { method_name: "m"
        inputs { key: "gone" value { name: "a:0" } }
        inputs { key: "x" value { name: "x:0" dtype: DT_FLOAT tensor_shape { unknown_rank: true } } }
        outputs { key: "y" value { coo_sparse { values_tensor_name: "v:0" indices_tensor_name: "i:0" } } } } }""")
    inputs = {
        "x": SignatureTensor("x:0", TensorType(FLOAT32, (None, 2))),
        "more": SignatureTensor("m:0", FLOAT32.tensor),
    }
    edited = attrs.evolve(model, signatures={"s": attrs.evolve(model.signatures["s"], inputs=inputs)})
    edited = edited.rewritten(lambda one: one.name.upper())
    assert read_model(write_model(edited)) == edited
    assert edited.signatures["s"].outputs["y/values"].tensor == "V:0"
    assert MetaGraphDef.FromString(write_model(edited)).signature_def["s"].method_name == "m"


def test_a_resource_variable_with_no_snapshot_has_an_implied_one():
    model = model_of(r"""collection_def { key: "variables" value { bytes_list { value: "\n\003v:0(\001" } } }""")
    assert [one.name for one in model.references()] == ["v:0", "v/Read/ReadVariableOp:0"]
    renamed = model.rewritten(lambda one: one.name.replace("v:", "w:"))
    assert read_model(write_model(renamed)) == renamed


@given(st.sampled_from(["variables", "cond_context", "while_context", "queue_runners", "savers"]), st.binary())
def test_any_bytes_in_a_collection_are_read_and_written(key, data):
    meta_graph = MetaGraphDef()
    meta_graph.collection_def[key].bytes_list.value.append(data)
    model = read_model(meta_graph.SerializeToString())
    assert read_model(write_model(model)) == model
    if isinstance(model.items(key)[0], Unreadable):
        assert MetaGraphDef.FromString(write_model(model)) == meta_graph


def test_import_graph_keeps_the_model_and_finds_what_load_finds(tmp_path):
    meta_graph = meta_graph_of(FOLDER / "v1_cond")
    assert irdump.import_graph(meta_graph).model == irdump.load(FOLDER / "v1_cond").model
    next(iter(meta_graph.signature_def["serving_default"].outputs.values())).name = "gone:0"
    (tmp_path / "m.meta").write_bytes(meta_graph.SerializeToString())
    for module in irdump.import_graph(meta_graph), irdump.load(tmp_path / "m.meta"):
        assert [fault.code for fault in irdump.verify(module)] == ["model-signature"]


def test_a_dump_does_not_read_the_model():
    script = f"import irdump, sys; str(irdump.load({str(EXAMPLES / 'scaler')!r})); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "irdump.graphdef.importer" in modules
    assert {"irdump.ir.model", "irdump.model"}.isdisjoint(modules)
