"""`verify` reads a vocabulary as the table's initialiser does. Serving's loader confirms each verdict."""

import shutil

import pytest

import irdump
from irdump.verifier.model import vocabularies
from tests.model.mutations import meta_graph_in
from tests.whole_models import FOLDER, served

COLUMNS = {"key_index": 0, "value_index": 1}
CASES = {
    "sound": (b"a\nb\n", {}, ""),
    "no last line break": (b"a\nb", {}, ""),
    "windows": (b"a\r\nb\r\n", {}, ""),
    "a last carriage return": (b"a\n\r", {}, ""),
    "spaces are a word": (b"a\n \na \n", {}, ""),
    "repeat": (b"a\nb\na\n", {}, "has the same key on lines 1 and 3"),
    "repeat but for a carriage return": (b"a\r\na\n", {}, "has the same key on lines 1 and 2"),
    "other carriage returns are letters": (b"ab\na\rb\nab\r\r\n\r\r\n", {}, ""),
    "empty line": (b"a\n\nb\n", {}, "has nothing on line 2"),
    "empty last line": (b"a\r\n\r\n", {}, "has nothing on line 2"),
    "just enough": (b"a\nb\n", {"vocab_size": 2}, ""),
    "too short": (b"a\nb\n", {"vocab_size": 3}, "has 2 lines, and the table needs 3"),
    "faults past the size": (b"a\nb\na\n\n", {"vocab_size": 2}, ""),
    "columns": (b"a\t1\nb\t2\textra\n", COLUMNS, ""),
    "lost column": (b"a\t1\nb 2\n", COLUMNS, "has 1 column on line 2, and the table needs 2"),
    "repeat with one value": (b"a\t1\nb\t2\na\t01\n", COLUMNS, ""),
    "repeat with two values": (b"a\t1\na\t2\n", COLUMNS, "has the same key on lines 1 and 2"),
    "repeat with two close values": (b"a\t7000000\na\t7000001\n", COLUMNS, "has the same key on lines 1 and 2"),
    "header": (b"word\tid\na\t1\n", COLUMNS, "has no integer in column 2 on line 1"),
    "float for an integer": (b"a\t1\nb\t2.0\n", COLUMNS, "has no integer in column 2 on line 2"),
    "signs and spaces": (b"a\t -1 \nb\t+2\n", COLUMNS, ""),
    "repeat in the key's column": (b"a\t1\na\t2\n", {"key_index": 0}, "has the same key on lines 1 and 2"),
}


def model_with(name, tmp_path):
    content, attributes, _ = CASES[name]
    folder = shutil.copytree(FOLDER / "vocabulary", tmp_path / "m")
    (folder / "assets/vocab.txt").write_bytes(content)
    with meta_graph_in(folder) as meta_graph:
        nodes = [node for function in meta_graph.graph_def.library.function for node in function.node_def]
        (reader,) = [node for node in nodes if node.op == "InitializeTableFromTextFileV2"]
        for key, value in attributes.items():
            reader.attr[key].i = value
    return folder


@pytest.mark.parametrize("name", CASES)
def test_the_first_fault_is_reported(name, tmp_path):
    cause = CASES[name][2]
    found = [(fault.code, fault.message) for fault in irdump.verify(irdump.load(model_with(name, tmp_path)))]
    assert found == [("vocabulary", f"the asset 'vocab.txt' {cause}")] * bool(cause)


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", CASES)
def test_serving_fails_on_just_those(name, tmp_path):
    folder = model_with(name, tmp_path)
    if CASES[name][2]:
        with pytest.raises(RuntimeError, match=r"same key|Invalid (content|vocab_size|number of columns)|not a valid"):
            served(folder)
    else:
        served(folder)


def test_the_file_is_not_read_without_checksums_or_if_it_is_large(tmp_path, monkeypatch):
    module = irdump.load(model_with("repeat", tmp_path))
    assert irdump.verify(module, checksums=False) == []
    monkeypatch.setattr(vocabularies, "_MOST_BYTES", 5)
    assert irdump.verify(module) == []


def _two_tables(tf, route, words, columns):
    """Fills tables from the two paths. `words` is read both ways, and only word to number minds a repeat."""

    def fill(path, key_index, value_index):
        key_dtype, value_dtype = (tf.int64, tf.string) if key_index == -1 else (tf.string, tf.int64)
        table = tf.raw_ops.HashTableV2(key_dtype=key_dtype, value_dtype=value_dtype, shared_name=f"t{key_index}")
        return tf.raw_ops.InitializeTableFromTextFileV2(
            table_handle=table, filename=path, key_index=key_index, value_index=value_index
        )

    if route == "one IdentityN":
        words, columns = tf.identity_n([words, columns])
    elif route == "one call":
        columns, words = tf.function(lambda *paths: paths[::-1])(words, columns)
    elif route == "two calls":
        words, columns = map(tf.function(tf.identity, input_signature=[tf.TensorSpec([], tf.string)]), [words, columns])
    elif route == "a branch not taken":
        columns = tf.cond(tf.compat.v1.placeholder_with_default(True, []), lambda: columns, lambda: words)
    return tf.group(fill(words, -1, -2), fill(columns, 0, 1), fill(words, -2, -1))


@pytest.mark.tensorflow
@pytest.mark.parametrize("route", ["direct", "one IdentityN", "one call", "two calls", "a branch not taken"])
def test_each_file_is_judged_by_all_of_its_own_readers(route, tmp_path):
    import tensorflow as tf

    folder, files = tmp_path / "m", {"words.txt": "a\nb\n", "columns.txt": "a\t1\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        paths = [tf.constant(str(tmp_path / name)) for name in files]
        builder, init = tf.compat.v1.saved_model.Builder(str(folder)), _two_tables(tf, route, *paths)
        builder.add_meta_graph_and_variables(session, ["serve"], assets_collection=paths, main_op=init)
        builder.save()

    def errors():
        return [fault.message for fault in irdump.verify(irdump.load(folder)) if fault.is_error]

    served(folder)
    assert errors() == []
    (folder / "assets/words.txt").write_text("a\nb\na\n")
    with pytest.raises(RuntimeError, match="same key"):
        served(folder)
    if route != "two calls":  # A path is not followed out of a function that several nodes call.
        assert errors() == ["the asset 'words.txt' has the same key on lines 1 and 3"]


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("key", "value", "sound", "faulty"),
    [
        ("int64", "string", "1\ta\n01\ta\n", "1\ta\n01\tb\n"),
        ("int32", "int32", "1\t2\n", "x\t2\n"),
        ("string", "string", "1\t1\n01\t1.0\n", "a\t1\na\t1.0\n"),
        ("string", "float32", "a\t1\na\t1.0\n", "a\t1\na\t1.5\n"),
    ],
)
def test_columns_are_read_as_the_dtypes_of_their_table(key, value, sound, faulty, tmp_path):
    import tensorflow as tf

    folder, file, model = tmp_path / "m", tmp_path / "pairs.txt", tf.Module()
    file.write_text(sound)
    initializer = tf.lookup.TextFileInitializer(str(file), key, 0, value, 1)
    model.table = tf.lookup.StaticHashTable(initializer, tf.zeros([], value))
    tf.saved_model.save(model, str(folder))
    served(folder)
    assert irdump.verify(irdump.load(folder)) == []
    (folder / "assets/pairs.txt").write_text(faulty)
    with pytest.raises(RuntimeError, match=r"same key|not a valid"):
        served(folder)
    assert [fault.code for fault in irdump.verify(irdump.load(folder))] == ["vocabulary"]
