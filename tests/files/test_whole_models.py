"""Writing a module with its own model, as the kind of thing that it was loaded from."""

import pathlib
import shutil

import attrs
import pytest

import irdump
from irdump.errors import UsageError
from irdump.files.model_copy import write_whole_model
from irdump.files.saving import as_text_proto
from irdump.ir import Operation
from irdump.protos.messages import message_class
from tests import whole_models
from tests.files import layouts
from tests.whole_models import meta_graph_of

OUT = pathlib.Path("out")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def _edited(path, **options):
    module = irdump.load(path, **options)
    module.graph.operations.append(Operation("ControlTrigger", "added"))
    module.model = attrs.evolve(module.model, tensorflow_version="2.22.99")
    return module


def _assert_is_edited(path, form, **options):
    module = irdump.load(path, **options)
    assert (module.origin.format, module.model.tensorflow_version) == (form, "2.22.99")
    assert module.graph.operations[-1].name == "added"
    assert not [fault for fault in irdump.verify(module) if fault.is_error]
    return module


def _saved_model():
    return message_class("SavedModel").FromString((layouts.MODEL / "saved_model.pb").read_bytes())


def _relative_files(folder):
    return [pathlib.Path(file).relative_to(folder) for file in layouts.files_below(folder)]


@pytest.mark.parametrize("source", ["versions/2", "versions", "versions/2/saved_model.pb", "m.zip"])
def test_a_folder_is_copied(source):
    layouts.saved_models("versions/2")
    shutil.make_archive("m", "zip", "versions")
    write_whole_model(_edited(source), "out")
    _assert_is_edited("out", "SavedModel (binary)")
    assert _relative_files("out") == _relative_files("versions/2")


def test_text_stays_text_and_other_meta_graphs_stay():
    layouts.saved_models("m")
    proto = _saved_model()
    proto.meta_graphs.add().CopyFrom(proto.meta_graphs[0])
    proto.meta_graphs[1].meta_info_def.tags[:] = ["other"]
    pathlib.Path("m/saved_model.pb").unlink()
    layouts.write("m/saved_model.pbtxt", as_text_proto("SavedModel", proto.SerializeToString()))
    write_whole_model(_edited("m", tags=["other"]), "out")
    _assert_is_edited("out", "SavedModel (text)", tags=["other"])
    assert str(irdump.load("out")) == str(irdump.load("m"))


def test_a_lone_file_stays_one():
    shutil.copy(layouts.MODEL / "saved_model.pb", "saved_model.pb")
    write_whole_model(_edited("saved_model.pb"), "out.pb")
    _assert_is_edited("out.pb", "SavedModel (binary)")


@pytest.mark.parametrize("target", ["new", "model-7"])
def test_a_meta_graph_has_its_checkpoint_beside_it(target):
    layouts.checkpoints("model-7")
    write_whole_model(_edited("model-7"), f"{target}.meta")
    assert _assert_is_edited(f"{target}.meta", "MetaGraphDef (binary)").origin.checkpoint == target
    assert len(layouts.files_below(".")) == 3 * len({target, "model-7"})


def test_a_checkpoint_that_was_paired_with_it_is_the_one_written():
    layouts.saved_models("m")
    layouts.checkpoints("later", meta=False)
    layouts.write("m/variables/variables.index", "stale")
    write_whole_model(_edited("m", checkpoint="later"), "out")
    assert (OUT / "variables/variables.index").read_bytes() == pathlib.Path("later.index").read_bytes()


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("m", "m", "exists already"),
        ("m", "m/inner", "is inside"),
        ("a.meta", "b.pb", "would replace the checkpoint b"),
        ("a.meta", "new", "needs a name such as"),
        ("graph.pb", "new", "neither a SavedModel nor a meta graph"),
    ],
)
def test_refusals_write_nothing(source, target, cause):
    layouts.saved_models("m")
    layouts.checkpoints("a", "b")
    layouts.bare_graph("graph.pb")
    before = layouts.files_below(".")
    with pytest.raises(UsageError, match=cause):
        write_whole_model(irdump.load(source), target)
    assert layouts.files_below(".") == before


def test_the_op_list_follows_the_graph():
    module = _edited(layouts.MODEL)
    module.graph.operations = [op for op in module.graph if op.op_type == "Placeholder" or op.name == "added"]
    write_whole_model(module, "out")
    assert [op.name for op in meta_graph_of(OUT).meta_info_def.stripped_op_list.op] == ["ControlTrigger", "Placeholder"]


@pytest.mark.parametrize("runtime", [None, "1.15"])
def test_no_node_gains_an_attribute(runtime):
    layouts.saved_models("m")
    proto = _saved_model()
    nodes = proto.meta_graphs[0].graph_def.node
    assert [node.attr.pop("validate_shape") for node in nodes if "validate_shape" in node.attr]
    layouts.write("m/saved_model.pb", proto.SerializeToString())
    write_whole_model(irdump.load("m", runtime=runtime), "out")
    written = {node.name: set(node.attr) for node in meta_graph_of(OUT).graph_def.node}
    assert all(written[node.name] <= set(node.attr) for node in nodes)


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", whole_models.NAMES)
def test_tensorflow_loads_the_copy(name):
    folder = whole_models.FOLDER / name
    write_whole_model(_edited(folder), "out")
    whole_models.served(OUT)
    assert whole_models.in_session(OUT) == whole_models.in_session(folder)
    assert whole_models.called(OUT) == whole_models.called(folder)
