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
    "repeat but for a carriage return": (b"ab\na\rb\n", {}, "has the same key on lines 1 and 2"),
    "empty line": (b"a\n\nb\n", {}, "has nothing on line 2"),
    "empty last line": (b"a\r\n\r\n", {}, "has nothing on line 2"),
    "just enough": (b"a\nb\n", {"vocab_size": 2}, ""),
    "too short": (b"a\nb\n", {"vocab_size": 3}, "has 2 lines, and the table needs 3"),
    "faults past the size": (b"a\nb\na\n\n", {"vocab_size": 2}, ""),
    "columns": (b"a\t1\nb\t2\textra\n", COLUMNS, ""),
    "lost column": (b"a\t1\nb 2\n", COLUMNS, "has 1 column on line 2, and the table needs 2"),
    "repeat with one value": (b"a\t1\nb\t2\na\t01\n", COLUMNS, ""),
    "repeat with two values": (b"a\t1\na\t2\n", COLUMNS, "has the same key on lines 1 and 2"),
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
        with pytest.raises(RuntimeError, match=r"same key|Invalid (content|vocab_size|number of columns)"):
            served(folder)
    else:
        served(folder)


def test_the_file_is_not_read_without_checksums_or_if_it_is_large(tmp_path, monkeypatch):
    module = irdump.load(model_with("repeat", tmp_path))
    assert irdump.verify(module, checksums=False) == []
    monkeypatch.setattr(vocabularies, "_MOST_BYTES", 5)
    assert irdump.verify(module) == []
