"""Passes on a model's text do not know what it feeds. They spare its paths, and `export --into` warns of the rest."""

import pytest

import irdump
from irdump import Builder
from irdump.protos.messages import message_class
from tests.passes.graphs import edges
from tests.support import run


def saved(builder, folder):
    """As a SavedModel whose signature feeds k and fetches y."""
    model = message_class("SavedModel")(saved_model_schema_version=1)
    meta_graph = model.meta_graphs.add()
    meta_graph.meta_info_def.tags.append("serve")
    meta_graph.graph_def.CopyFrom(irdump.export_graph(builder.module))
    signature = meta_graph.signature_def["serving_default"]
    signature.inputs["k"].name, signature.outputs["y"].name = "k:0", "y:0"
    folder.mkdir()
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    return folder


def put_back(make, passes, folder, *, as_text):
    """What `--into` says."""
    make(b := Builder())
    model = saved(b, folder / "model")
    assert run("dump", model, "-o", folder / "a.mlir").exit_code == 0
    assert run("opt", folder / "a.mlir" if as_text else model, "-p", passes, "-o", folder / "a.pb").exit_code == 0
    result = run("export", folder / "a.pb", "--into", model, "-o", folder / "out")
    assert result.exit_code == 0, result.stderr
    return result.stderr


def folded(b):
    k = b.constant(1.0, name="k")
    b.op("Identity", k, name="z")
    b.op("Neg", b.op("Mul", b.op("Identity", k), 3.0, name="reader"), name="y")


def merged(b):
    b.op("Sub", b.constant(1.0, name="k"), b.constant(1.0), name="y")


def merged_behind_an_identity(b):
    b.op("Neg", b.constant(1.0, name="k"))
    b.op("Identity", b.constant(1.0), name="y")


def merged_inner_tensor(b):
    x = b.placeholder("x", "float")
    b.op("Sub", b.op("Neg", x, name="k"), b.op("Neg", x), name="y")


CHANGES = [
    (folded, "fold-constants", "reader"),
    (merged, "cse", "y"),
    (merged_behind_an_identity, "cse", "y"),
    (merged_inner_tensor, "cse", "y"),
]


@pytest.mark.parametrize(("make", "passes", "reader"), CHANGES)
def test_into_warns_of_a_feed_that_has_other_readers(make, passes, reader, tmp_path):
    said = put_back(make, passes, tmp_path, as_text=True)
    assert said.startswith("irdump: warning: 'k:0' is fed for the SavedModel's signature 'serving_default'")
    assert f"such as '{reader}'" in said and "run irdump opt on the model itself" in said


@pytest.mark.parametrize("make", [make for make, _, _ in CHANGES])
def test_it_is_silent_if_the_passes_had_the_model(make, tmp_path):
    assert put_back(make, "remove-identities,fold-constants,cse", tmp_path, as_text=False) == ""


def test_it_is_silent_about_equal_readers_that_are_merged(tmp_path):
    def make(b):
        k = b.constant(1.0, name="k")
        b.op("Sub", b.op("Neg", k), b.op("Neg", k), name="y")

    assert put_back(make, "cse", tmp_path, as_text=False) == ""


def test_it_is_silent_about_the_readers_of_a_placeholder(tmp_path):
    def make(b):
        k = b.placeholder("k", "float")
        b.op("Sub", b.op("Mul", k, 2.0), b.op("Mul", k, 2.0), name="y")

    assert put_back(make, "cse", tmp_path, as_text=True) == ""


@pytest.mark.parametrize(("as_text", "inputs"), [(True, ["a", "k", "b"]), (False, ["a", "k", "a"])])
def test_cse_merges_what_may_be_a_path_only_if_it_has_the_model(as_text, inputs, tmp_path):
    def make(b):
        b.op("StringJoin", [b.constant("vocab.txt", name=name) for name in "akb"], name="y")

    assert put_back(make, "cse", tmp_path, as_text=as_text) == ""
    assert edges(irdump.load(tmp_path / "out").graph)["y"] == inputs
