"""Passes keep what a model names, `export --into` refuses a graph that has lost it, and `verify` reports that."""

import functools

import pytest

import irdump
from irdump.analysis.references import dangling
from irdump.execution.state import ALL_PASSES
from irdump.passes import PASSES, Endpoints, PassManager
from irdump.protos.messages import message_class
from tests.support import run
from tests.whole_models import FOLDER, NAMES, called, in_session, meta_graph_of, served

CLEAN_UPS = "inline,remove-identities,fold-constants,cse,remove-dead-functions"
LOSING = {"prune", "functionalize", "freeze"}
"""These remove named nodes by design."""


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("passes", [*sorted(PASSES.keys() - LOSING), CLEAN_UPS])
@pytest.mark.parametrize("has_fetches", [False, True])
def test_a_pass_keeps_what_the_model_names(name, passes, has_fetches):
    module = irdump.load(FOLDER / name)
    endpoints = Endpoints().with_signature(module, "serving_default") if has_fetches else None
    result = PassManager(passes).run(module, endpoints).module
    assert list(dangling(module.model, result)) == []


@pytest.mark.parametrize("name", NAMES)
def test_the_whole_pipeline_drops_the_parts_of_the_model_that_it_has_emptied(name):
    module = irdump.load(FOLDER / name)
    ends = Endpoints().with_signature(module, "serving_default")
    result = irdump.GraphExecutionState(module).create_optimized_graph(ends.feeds, ends.fetches).module
    assert irdump.verify(result) == []
    assert (list(result.signatures), result.model.saver) == (["serving_default"], None)


@functools.cache
def original_outputs(name):
    return in_session(FOLDER / name), called(FOLDER / name)


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("passes", [*ALL_PASSES, CLEAN_UPS, "the pipeline"])
def test_both_loaders_run_what_into_writes(name, passes, tmp_path):
    signature = ["--signature", "serving_default"] if passes == "prune" else []
    chosen = [] if passes == "the pipeline" else ["-p", passes]
    assert run("opt", FOLDER / name, *chosen, *signature, "-o", tmp_path / "g.pb").exit_code == 0
    result = run("export", tmp_path / "g.pb", "--into", FOLDER / name, "-o", tmp_path / "out")
    if passes in ("prune", "freeze"):
        assert (result.exit_code, "which the SavedModel needs" in result.stderr) == (1, True)
    else:
        assert result.exit_code == 0, result.stderr
        assert (in_session(tmp_path / "out"), called(tmp_path / "out")) == original_outputs(name)
        served(tmp_path / "out")


@pytest.mark.parametrize("name", NAMES)
def test_the_pipelines_result_goes_back_into_its_model_less_the_contexts_of_v1_control_flow(name, tmp_path):
    assert run("opt", FOLDER / name, "-o", tmp_path / "g.pb").exit_code == 0
    result = run("export", tmp_path / "g.pb", "--into", FOLDER / name, "-o", tmp_path / "out")
    assert result.exit_code == 0, result.stderr
    before, after = irdump.load(FOLDER / name), irdump.load(tmp_path / "out")
    contexts = before.model.collections.keys() & {"cond_context", "while_context"}
    assert after.model.collections.keys() == before.model.collections.keys() - contexts
    assert result.stderr.count("warning") == len(contexts)
    assert all(f"leaves out the items of the collection '{key}'" in result.stderr for key in contexts)
    assert irdump.verify(after) == []


LOST_CONTEXT = "v1_nested", "while/cond/switch_t", "collection 'while_context'"
LOSSES = [
    ("keras_with_captured_constants", "Const", "object graph"),
    ("v1_nested", "words", "collection 'saved_model_assets'"),
    ("v1_nested", "shift/read", "collection 'trainable_variables'"),
    ("v1_nested", "fifo_queue_Close", "collection 'queue_runners'"),
    ("v1_nested", "init_all_tables", "collection 'saved_model_main_op'"),
    ("v1_nested", "save/restore_all", "saver"),
]


def with_node_renamed(name, node):
    module = irdump.load(FOLDER / name)
    for op in module.graph:
        op.name = "moved" if op.name == node else op.name
        op.attributes = {key: value for key, value in op.attributes.items() if key != "_class"}
    return module


@pytest.mark.parametrize(("name", "node", "holder"), LOSSES)
def test_a_lost_name_is_refused_and_reported(name, node, holder, tmp_path):
    module = with_node_renamed(name, node)
    faults = irdump.verify(module)
    assert {fault.code for fault in faults} == {"model-reference"}
    assert any(fault.message.startswith(f"the model's {holder} names '{node}") for fault in faults)
    irdump.save(module, tmp_path / "g.pb")
    result = run("export", tmp_path / "g.pb", "--into", FOLDER / name, "-o", tmp_path / "out")
    assert (result.exit_code, (tmp_path / "out").exists()) == (1, False)
    assert f"no node '{node}', which the SavedModel needs for its " in result.stderr


def test_a_lost_name_of_a_context_is_reported():
    name, node, holder = LOST_CONTEXT
    (fault,) = irdump.verify(with_node_renamed(name, node))
    assert fault.message.startswith(f"the model's {holder} names '{node}")


@pytest.mark.tensorflow
def test_v1_control_flow_runs_without_its_context(tmp_path):
    name, node, _ = LOST_CONTEXT
    irdump.save(with_node_renamed(name, node), tmp_path / "g.pb")
    assert run("export", tmp_path / "g.pb", "--into", FOLDER / name, "-o", tmp_path / "out").exit_code == 0
    assert (in_session(tmp_path / "out"), called(tmp_path / "out")) == original_outputs(name)


@pytest.mark.tensorflow
@pytest.mark.parametrize(("name", "node", "holder"), [*LOSSES, LOST_CONTEXT])
def test_tensorflow_fails_on_each_of_those(name, node, holder, tmp_path):
    import shutil

    meta_graph = meta_graph_of(FOLDER / name)
    meta_graph.graph_def.CopyFrom(irdump.export_graph(with_node_renamed(name, node)))
    shutil.copytree(FOLDER / name, tmp_path / "m", ignore=shutil.ignore_patterns("fingerprint.pb"))
    (tmp_path / "m/saved_model.pb").write_bytes(
        message_class("SavedModel")(meta_graphs=[meta_graph]).SerializeToString()
    )
    with pytest.raises(Exception, match=node):
        (called if holder == "object graph" else in_session)(tmp_path / "m")


def test_a_captured_constant_must_stay_a_constant():
    module = irdump.load(FOLDER / "keras_with_captured_constants")
    (op,) = [op for op in module.graph if op.name == "Const"]
    op.op_type, op.attributes = "Placeholder", {"dtype": op.attributes["dtype"]}
    assert "which must be a Const" in str(irdump.verify(module)[0])


def test_an_item_that_cannot_be_read_is_reported():
    meta_graph = meta_graph_of(FOLDER / "v1_cond")
    meta_graph.collection_def["variables"].bytes_list.value.append(b"not a message")
    (fault,) = irdump.verify(irdump.import_graph(meta_graph))
    assert fault.message == "the model's collection 'variables' holds an item that is no VariableDef"
