import concurrent.futures
import os
import pathlib
import subprocess
import sys

import pytest

import irdump
from irdump import DumpConfig, dump_graph_to_file
from irdump.dump.folder import INDEX_FILE
from irdump.protos.messages import message_class
from tests.reference.cases import TFREF, expected_text
from tests.support import DATA, graph_bytes

CASE = "edge/valid/function_calls.pbtxt"
GRAPH = message_class("GraphDef").FromString(graph_bytes((DATA / CASE).read_text()))
BROKEN = graph_bytes('node { name: "a" op: "NoOp" input: "^gone" }')


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_DUMP_GRAPH_PREFIX", str(tmp_path / "new/dumps"))
    monkeypatch.delenv("TF_DUMP_GRAPH_FMT", raising=False)
    monkeypatch.delenv("TEST_UNDECLARED_OUTPUTS_DIR", raising=False)
    return tmp_path / "new/dumps"


def test_the_default_is_a_text_proto_in_a_folder_that_is_created(folder):
    path = dump_graph_to_file("graph", GRAPH)
    assert path == str(folder / "graph.pbtxt")
    assert str(irdump.load(path)) == expected_text(CASE)


def test_our_dumper_is_in_force_until_it_is_undone(monkeypatch):
    monkeypatch.setenv("TF_DUMP_GRAPH_FMT", "BIN")
    with irdump.use_mlir_for_graph_dump(DumpConfig()):
        inner = irdump.set_graph_dumper(lambda graph, library, file: file.write(b"custom"), ".txt")
        assert pathlib.Path(dump_graph_to_file("a", GRAPH)).read_text() == "custom"
        inner.restore()
        inner.restore()
        path = pathlib.Path(dump_graph_to_file("a", GRAPH))
        assert (path.name, path.read_text()) == ("a.mlir", expected_text(CASE))
    assert message_class("GraphDef").FromString(pathlib.Path(dump_graph_to_file("a", GRAPH)).read_bytes()) == GRAPH


def test_a_library_that_is_passed_is_dumped():
    assert len(irdump.load(dump_graph_to_file("a", graph_bytes('node { op: "NoOp" }'), GRAPH.library)).functions) == 2


def test_names_are_made_legal_and_unique_and_the_index_keeps_their_order(folder):
    for name in "../a/b[0]*?\\\n", "z", "z", "z", "a", "x" * 999:
        dump_graph_to_file(name, GRAPH)
    names = ["_._a_b_0_____.pbtxt", "z.pbtxt", "z_1.pbtxt", "z_2.pbtxt", "a.pbtxt", "x" * 200 + ".pbtxt"]
    assert (folder / INDEX_FILE).read_text().splitlines() == names
    assert set(os.listdir(folder)) == {*names, INDEX_FILE}


def test_the_siblings_write_protos_whichever_dumper_is_installed(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("TF_DUMP_GRAPH_FMT", "MLIR")
    with irdump.use_mlir_for_graph_dump():
        assert irdump.load(irdump.dump_graph_def_to_file("g", GRAPH, tmp_path)).origin.format == "GraphDef (text)"
        function = irdump.dump_function_def_to_file("f", GRAPH.library.function[0], tmp_path)
        assert irdump.load(function).origin.format == "FunctionDef (text)"
        assert (
            pathlib.Path(irdump.dump_proto_to_file("v", GRAPH.versions)).read_text()
            == "producer: 1882\nmin_consumer: 12\n"
        )
    assert "must be TXT or BIN" in caplog.text


def test_a_dash_logs_the_dump(caplog, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with irdump.use_mlir_for_graph_dump():
        assert dump_graph_to_file("a", GRAPH, dirname="-") is None
    assert expected_text(CASE) in caplog.text
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("word", ["sponge", "Test_Undeclared_Outputs_Dir"])
def test_sponge_means_the_test_outputs_folder(word, tmp_path, monkeypatch, caplog):
    assert dump_graph_to_file("a", GRAPH, dirname=word) is None
    assert "TEST_UNDECLARED_OUTPUTS_DIR is not set" in caplog.text
    monkeypatch.setenv("TEST_UNDECLARED_OUTPUTS_DIR", str(tmp_path))
    assert dump_graph_to_file("a", GRAPH, dirname=word) == str(tmp_path / "a.pbtxt")


def test_with_no_folder_there_is_a_warning_and_no_file(monkeypatch, caplog):
    monkeypatch.delenv("TF_DUMP_GRAPH_PREFIX")
    assert dump_graph_to_file("a", GRAPH) is None
    assert "TF_DUMP_GRAPH_PREFIX is not set" in caplog.text


def test_a_refused_graph_is_written_as_a_text_proto(folder, caplog, monkeypatch):
    monkeypatch.setenv("TF_DUMP_GRAPH_FMT", "BIN")
    with irdump.use_mlir_for_graph_dump():
        assert 'input: "^gone"' in pathlib.Path(dump_graph_to_file("a", BROKEN)).read_text()
    assert "error[missing-input]: 'a' waits for 'gone'" in caplog.text
    assert sorted(os.listdir(folder)) == ["a.pbtxt", INDEX_FILE]


def test_a_module_can_be_dumped_even_if_it_is_broken():
    assert dump_graph_to_file("sound", irdump.import_graph(GRAPH)).endswith("sound.pbtxt")
    assert (
        "// error[missing-input]" in pathlib.Path(dump_graph_to_file("broken", irdump.import_graph(BROKEN))).read_text()
    )


def test_an_empty_graph_is_not_an_empty_file():
    assert irdump.load(dump_graph_to_file("a", b"")).graph.operations == []


def failing(graph, library, file):
    file.write(b"half")
    raise OSError("no space")


@pytest.mark.parametrize("dumper", [failing, lambda *_: None, lambda graph, library, file: file.write(b"half") < 0])
def test_a_failed_dump_leaves_no_file(dumper, folder):
    with irdump.set_graph_dumper(dumper, ".txt"):
        assert dump_graph_to_file("a", GRAPH) is None
    assert not os.listdir(folder)


def test_nothing_raises(tmp_path, caplog):
    (tmp_path / "file").write_text("in the way")
    assert dump_graph_to_file("a", GRAPH, dirname=tmp_path / "file/dumps") is None
    assert dump_graph_to_file("a", object()) is None
    assert caplog.text.count("a is not dumped") == 2


def dump_many(count):
    return [dump_graph_to_file("same", GRAPH) for _ in range(count)]


def assert_all_are_there(paths, folder):
    assert len(set(paths)) == len(paths)
    assert sorted((folder / INDEX_FILE).read_text().splitlines()) == sorted(map(os.path.basename, paths))
    assert len(os.listdir(folder)) == len(paths) + 1


def test_sixteen_threads_never_share_a_file(folder):
    with irdump.use_mlir_for_graph_dump(), concurrent.futures.ThreadPoolExecutor(16) as pool:
        paths = [path for batch in pool.map(dump_many, [8] * 16) for path in batch]
    assert_all_are_there(paths, folder)
    assert {pathlib.Path(path).read_text() for path in paths} == {expected_text(CASE)}


def test_processes_never_share_a_file(folder):
    program = "import irdump\nfor _ in range(30): print(irdump.dump_graph_to_file('same', b''))"
    processes = [subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert_all_are_there([path for process in processes for path in process.communicate()[0].splitlines()], folder)


LIVE = """
@tf.function
def clipped(x):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: x * 2, lambda: -x)

function = clipped.get_concrete_function(tf.TensorSpec([None]))
irdump.dump_graph_to_file("live", function.graph)
irdump.use_mlir_for_graph_dump(irdump.DumpConfig())
irdump.dump_graph_to_file("live", function)
"""


@pytest.mark.tensorflow
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["irdump first", "tensorflow first"])
def test_a_live_function_dumps_as_tensorflow_would_dump_it(order, folder):
    imports = ["import irdump; str(irdump.import_graph(b''))", "import tensorflow as tf"][order]
    subprocess.run([sys.executable, "-c", "\n".join([*imports, LIVE])], check=True)
    assert (folder / "live.mlir").read_bytes() == subprocess.check_output([TFREF, folder / "live.pbtxt"])
    assert "StatelessIf(" in (folder / "live.mlir").read_text()
