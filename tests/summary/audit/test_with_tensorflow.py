"""Models that TensorFlow saves. Each is then run, in a temporary folder, to see that it does what the audit says."""

import pytest

from tests.summary.audit.models import audited, brief

pytestmark = pytest.mark.tensorflow


@pytest.fixture
def tf(tmp_path, monkeypatch):
    import tensorflow

    monkeypatch.chdir(tmp_path)
    return tensorflow


def test_a_signature_that_writes_a_file(tf, tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
    def serve(request):
        tf.io.write_file("requests.log", request, name="log_request")
        return {"length": tf.strings.length(request)}

    tf.saved_model.save(tf.Module(), "m", signatures=serve)
    found = brief(audited("m")["findings"])
    assert found == [("write", "log_request", ["constant requests.log"], ["signature serving_default"])]
    loaded = tf.saved_model.load("m")
    assert not (tmp_path / "requests.log").exists()
    loaded.signatures["serving_default"](tf.constant("hello"))
    assert (tmp_path / "requests.log").read_text() == "hello"


def test_a_resource_that_writes_a_file_on_load(tf, tmp_path):
    class Resource(tf.saved_model.experimental.TrackableResource):
        def _create_resource(self):
            return tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64)

        def _initialize(self):
            tf.print("loaded", output_stream="file://loaded.log")

    root = tf.Module()
    root.part = Resource()
    tf.saved_model.save(root, "m")
    found = brief(audited("m")["findings"])
    assert found == [("write", "PrintV2", ["constant file://loaded.log"], ["init", "load part._initialize"])]
    assert not (tmp_path / "loaded.log").exists()
    tf.saved_model.load("m")
    assert (tmp_path / "loaded.log").exists()


def test_assets_that_a_table_a_dataset_and_a_signature_read(tf, tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    root = tf.Module()
    root.words, root.label = tf.saved_model.Asset("words.txt"), tf.Variable("text")
    lines = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
    root.table = tf.lookup.StaticHashTable(lines, -1)

    @tf.function(input_signature=[])
    def serve():
        count = tf.data.TextLineDataset(root.words).reduce(0, lambda count, _: count + 1)
        return {"count": count, "text": tf.io.read_file(root.words), "id": root.table.lookup(tf.constant("b"))}

    root.serve = serve
    tf.saved_model.save(root, "m", signatures=serve)
    report = audited("m")
    assert report["findings"] == []
    opened = {one["op"] for one in report["expected"] if one["targets"][0]["kind"] == "asset"}
    assert opened == {"InitializeTableFromTextFileV2", "TextLineDataset", "ReadFile"}
    (tmp_path / "words.txt").unlink()
    assert tf.saved_model.load("m").serve()["count"] == 2


def test_a_graph_in_a_constant(tf, tmp_path):
    (tmp_path / "secret.txt").write_text("secret\n")
    inner = tf.data.TextLineDataset("secret.txt")._as_serialized_graph().numpy()

    @tf.function(input_signature=[])
    def serve():
        unfoldable = tf.where(tf.timestamp() > 0, inner, inner)
        dataset = tf.raw_ops.DatasetFromGraph(graph_def=unfoldable)
        return tf.data.experimental.from_variant(dataset, tf.TensorSpec([], tf.string)).get_single_element()

    tf.saved_model.save(tf.Module(), "m", signatures=serve)
    (found,) = audited("m")["findings"]
    assert brief([found]) == [("read", "TextLineDataset", ["constant secret.txt"], ["signature serving_default"])]
    assert tf.saved_model.load("m").signatures["serving_default"]()["output_0"] == b"secret"
