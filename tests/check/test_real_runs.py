"""`irdump check` on real TensorFlow. Each call starts a process that imports it, so a test asks much of one."""

import json
import shutil

import numpy as np
import pytest

import irdump
from irdump.tfg.builder import Builder
from tests.support import EXAMPLES, run

pytestmark = pytest.mark.tensorflow


@pytest.fixture(autouse=True)
def in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TF_XLA_FLAGS", raising=False)


def report_of(*arguments, status=0):
    result = run("check", *arguments, "--format", "json")
    assert result.exit_code == status, result.stderr or result.stdout
    return json.loads(result.stdout)


def graph_with_two_clusters():
    """Its function is called by op name, and the node `h` in it, which is kept out of XLA, splits it."""
    builder = Builder()
    function = builder.function("TestFn", ["a:float", "b:float", "c:float"], ["m:float"])
    a, b, c = function.arguments
    e = function.op("Mul", function.op("Add", a, b), c)
    f = function.op("Add", e, a)
    h = function.op("Add", function.op("Mul", f, b), f, name="h", _XlaCompile=False)
    total = function.op("Add", h, e)
    for _ in range(3):
        total = function.op("Add", total, h)
    function.returns(total)
    builder.op("TestFn", *(builder.placeholder(name, "float", [None, 4]) for name in "abc"), name="m")
    return builder.module


def test_tensorflow_notices_an_altered_cache_entry(monkeypatch, tmp_path):
    irdump.save(graph_with_two_clusters(), "graph.pb")
    cache = tmp_path / 'a "cache" folder'
    arguments = "graph.pb", "--xla", "--cache-dir", cache, "--batch"

    def entries():
        return json.loads(run("cache", "list", cache, "--format", "json").stdout)["entries"]

    report = report_of(*arguments, "1,2,4")
    assert [one["outputs"][0]["shapes"] for one in report["runs"]] == [[[n, 4]] * 2 for n in (1, 2, 4)]
    assert (report["xla_clusters"], report["cache"]["entries_written"]) == (2, 6)
    expected = sorted([f"f32[{n},4]"] * count for n in (1, 2, 4) for count in (2, 3))
    assert sorted(entry["parameters"] for entry in entries()) == expected
    assert all(entry["matches_fingerprint"] for entry in entries())

    # A new process finds each entry, in whatever order, and so rewrites none.
    stamps = {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    report_of(*arguments, "4,1,2")
    assert {path: path.stat().st_mtime_ns for path in cache.iterdir()} == stamps

    assert run("cache", "alter", cache).exit_code == 0
    assert [(entry["module"][-8:], entry["matches_fingerprint"]) for entry in entries()] == [("_altered", False)] * 6
    refused = run("check", *arguments, "1,2,4")
    assert refused.exit_code == 1
    assert "TensorFlow cannot run the graph with XLA: Serialized HLO does not match.\n" in refused.stderr

    monkeypatch.setenv("TF_XLA_FLAGS", "--tf_xla_disable_strict_signature_checks=true")
    assert report_of(*arguments, "1,2,4")["matches"]
    assert [entry["module"][-8:] for entry in entries()] == ["_altered"] * 6


def test_a_model_with_random_variables_and_a_table_from_an_asset(tmp_path):
    import tensorflow as tf

    (tmp_path / "words.txt").write_text("zero\none\ntwo\n")
    model = tf.Module()
    lines = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
    model.table, model.scale = tf.lookup.StaticHashTable(lines, -1), tf.Variable([10.0, 20.0], name="scale")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def serve(words):
        return {"scaled": tf.cast(model.table.lookup(words), tf.float32) * model.scale + 0.5}

    tf.saved_model.save(model, "model", signatures=serve)
    (tmp_path / "words.txt").unlink()
    np.savez("inputs.npz", words=["two", "one"])
    # With no saver left, the edited graph must copy the variable. It still fills its table from the model's asset.
    module = irdump.load("model")
    saver = {op for op in module.graph if any(source.name == "saver_filename" for source in [op, *op.sources()])}
    module.graph.remove(saver)
    (tmp_path / "edited.mlir").write_text(irdump.to_text(module).replace("5.000000e-01", "7.500000e-01"))

    report = report_of("edited.mlir", "model", "--inputs", "inputs.npz", status=1)
    (output,) = report["runs"][0]["outputs"]
    assert (output["name"], output["differing"], output["worst"]["values"]) == ("scaled", 2, [20.75, 20.5])
    assert "copied" in report["sides"][0]["variables"]
    assert [side["runs_by_itself"] for side in report["sides"]] == [False, True]

    shutil.copytree("model", "lost", ignore=shutil.ignore_patterns("words.txt"))
    refused = run("check", "model", "lost")
    assert (refused.exit_code, "lost/assets/words.txt" in refused.stderr) == (1, True)


def test_every_kind_of_output_and_of_variable():
    def graph(constant):
        builder = Builder()
        for dtype in "half", "bfloat16", "complex64", "int64", "bool", "string", "qint8", "float8_e5m2":
            builder.op("Identity", builder.placeholder(f"{dtype}_in", dtype, [None]), name=dtype)
        noise = builder.op("RandomUniform", [2], dtype="float", name=f"noise{constant}")
        ref = builder.op("VariableV2", name="ref", dtype="float", shape=[2])
        builder.op("Assign", ref, noise)
        builder.op("Neg", ref, name="initialised")
        handle = builder.op("VarHandleOp", name="word", shared_name="word", dtype="string", shape=[])
        builder.op("ReadVariableOp", handle, dtype="string", name="generated")
        builder.op("Neg", builder.op("RandomUniform", [2], dtype="float", name="dropout"), name="seeded")
        builder.op("Log", float(constant), name="nan")
        builder.op("AsString", constant, name="text")
        builder.op("Fill", [constant + 2], 1.0, name="shape")
        irdump.save(builder.module, f"{constant}.pb")
        return f"./{constant}.pb"

    outputs = {output["name"]: output for output in report_of(graph(-1), graph(1), status=1)["runs"][0]["outputs"]}
    assert (len(outputs), [name for name in outputs if not outputs[name]["matches"]]) == (14, ["nan", "text", "shape"])
    assert (outputs["nan"]["worst"]["values"], outputs["text"]["worst"]["values"]) == (["nan", 0], ["-1", "1"])
    assert (outputs["shape"]["shapes"], outputs["bfloat16"]["dtypes"]) == ([[1], [3]], ["bfloat16"] * 2)


def test_a_failing_kernel_is_named():
    builder = Builder()
    builder.op("AddV2", builder.placeholder("x", "float", [None]), [1.0, 2.0], name="sum")
    irdump.save(builder.module, "graph.pb")
    result = run("check", "graph.pb", "graph.pb", "--batch", "2,3")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines()[:3] == [
        "graph.pb: error[run]: TensorFlow cannot run the graph: Incompatible shapes: [3] vs. [2]",
        "  note: at node 'sum'",
        "  note: the inputs were 'x:0' 3",
    ]


def test_one_graph_gives_its_outputs_from_a_checkpoint():
    prefix = EXAMPLES / "diverged/model.ckpt"
    builder = Builder()
    builder.op("Neg", builder.op("VariableV2", name="kernel", dtype="float", shape=[2]), name="y")
    builder.op("AsString", builder.placeholder("n", "int32", []), name="text")
    irdump.save(builder.module, "graph.pb")
    np.savez("inputs.npz", n=42)
    arguments = "--checkpoint", prefix, "--inputs", "inputs.npz", "--fetch", "y,text", "-o", "outputs.npz"
    assert run("check", "graph.pb", *arguments).exit_code == 0
    with np.load("outputs.npz") as outputs:
        np.testing.assert_array_equal(outputs["y"], -irdump.variables(prefix)["kernel"])
        assert outputs["text"].tolist() == b"42"
