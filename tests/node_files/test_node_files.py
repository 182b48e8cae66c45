import json
import os
import pathlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irdump
from irdump.errors import FileAccessError, UsageError
from irdump.ir import Operation, Undecodable
from irdump.ir.types import INT32
from irdump.node_files.host_memory import HOST_INPUTS
from irdump.node_files.records import read_node_file
from irdump.node_files.writer import DIRECTORY_VARIABLE, NodeFileWriter
from irdump.protos.messages import message_class, raw_class
from irdump.protos.text_proto import parse_text_proto
from irdump.tfg.builder import Builder
from irdump.tfg.registry import builtin_signature
from tests.support import DATA, EXAMPLES, run

GRAPH = DATA / "node_files/graph.pb"
(REAL,) = (DATA / "node_files").glob("node_defs*")
FLOATS = np.zeros((2, 5), np.float32)
NodeDef = message_class("NodeDef")


def node_defs(path):
    """Read with none of the code under test."""
    data, found = pathlib.Path(path).read_bytes(), []
    while data:
        end = 8 + int.from_bytes(data[:8], "little")
        found.append(NodeDef.FromString(data[8:end]))
        data = data[end:]
    return found


def of_the_graph(path):
    """The records, without what only the runtime adds."""
    nodes = [node for node in node_defs(path) if node.op not in ("_Arg", "_Retval")]
    for node in nodes:
        node.attr.pop("_XlaHasReferenceVars", None)
    return set(map(str, nodes))


def node(op, attributes=""):
    return parse_text_proto("NodeDef", f'op: "{op}" name: "n" input: "x" device: "/CPU:0" {attributes}')


def framed(text):
    data = parse_text_proto("NodeDef", f'name: "NodeFileWriter" {text}')
    return len(data).to_bytes(8, "little") + data


def shown(*paths):
    result = run("nodes", "show", *paths, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["files"]


def written(model, folder, *more):
    result = run("nodes", "write", model, "-o", folder, "--format", "json", *more)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def writer(tmp_path):
    return NodeFileWriter(tmp_path)


class TestWriter:
    def test_is_off_unless_asked_for(self, monkeypatch):
        monkeypatch.delenv(DIRECTORY_VARIABLE, raising=False)
        assert NodeFileWriter.for_device("/device:CPU:0") is None

    def test_one_writer_and_one_file_a_device(self, monkeypatch, tmp_path):
        monkeypatch.setenv(DIRECTORY_VARIABLE, str(tmp_path / "new"))
        with ThreadPoolExecutor(4) as pool:
            (cpu,) = set(pool.map(lambda _: NodeFileWriter.for_device(), range(8)))
        odd = NodeFileWriter.for_device("/../GPU:\n0")
        assert set((tmp_path / "new").iterdir()) == {pathlib.Path(cpu.filename), pathlib.Path(odd.filename)}
        assert re.sub(r"\d+$", "", os.path.basename(cpu.filename)) == re.sub(r"\d+$", "", REAL.name)
        assert NodeFileWriter(tmp_path / "new").filename != cpu.filename

    def test_the_outputs_of_a_bazel_test(self, monkeypatch, tmp_path):
        monkeypatch.setenv(DIRECTORY_VARIABLE, "test_undeclared_outputs_dir")
        monkeypatch.delenv("TEST_UNDECLARED_OUTPUTS_DIR", raising=False)
        assert NodeFileWriter.for_device() is None
        monkeypatch.setenv("TEST_UNDECLARED_OUTPUTS_DIR", str(tmp_path))
        assert os.path.dirname(NodeFileWriter.for_device().filename) == str(tmp_path / "node_defs")

    def test_writes_each_of_tensorflows_records_again(self, writer):
        real = node_defs(REAL)
        for record in node_defs(REAL):
            shapes, dtypes = record.attr["_input_shapes"].list.shape, record.attr["_input_dtypes"].list.type
            inputs = []
            for position, (shape, dtype) in enumerate(zip(shapes, dtypes, strict=True)):
                sizes = [dim.size for dim in shape.dim]
                values = record.attr[f"_input_tensor_{position}"].tensor.int_val
                name = {1: "float32", 2: np.float64, 14: "bfloat16", 19: np.dtype("float16")}.get(dtype)
                inputs.append((sizes, name) if name else np.array(values, np.int32).reshape(sizes))
            for key in [key for key in record.attr if key.startswith("_input_")]:
                del record.attr[key]
            record.name, record.device = "some/node", "/CPU:0"
            assert writer.record(record, inputs)
            assert not writer.record(record.SerializeToString(), inputs)
        assert node_defs(writer.filename) == real

    def test_fills_in_defaults_and_flushes(self, writer):
        assert writer.record(Operation("LeakyRelu", "n"), [FLOATS])
        (record,) = node_defs(writer.filename)
        assert record.attr["alpha"].f == pytest.approx(0.2)

    @pytest.mark.parametrize(
        ("op", "inputs"),
        [
            ("AddV2", [FLOATS, FLOATS]),
            ("NoOp", []),
            ("HostConst", []),
            ("PartitionedCall", [FLOATS]),
            ("Neg", [np.zeros(2, np.int64)]),
            ("Neg", [np.zeros(2, np.int32)]),
            ("Neg", [((2,), "complex64")]),
            ("Neg", [((2,), "float_ref")]),
            ("StringLength", [np.array(["a"])]),
            ("AssignAdd", [FLOATS, FLOATS]),
            ("Max", [FLOATS, np.int32(0)]),
            ("Tile", [FLOATS, np.ones(11, np.int32)]),
            ("Tile", [((None,), "float"), ((11,), INT32)]),
            ("Custom", [np.int32(1)]),
        ],
    )
    def test_skips_what_tensorflow_skips(self, writer, op, inputs):
        assert not writer.record(node(op), inputs)
        assert os.path.getsize(writer.filename) == 0

    @pytest.mark.parametrize(("op", "inputs"), [("ControlTrigger", []), ("StopGradient", [((2,), "float8_e5m2")])])
    def test_records_what_is_close_to_being_skipped(self, writer, op, inputs):
        assert writer.record(node(op), inputs)

    def test_an_attribute_can_put_an_input_on_the_host(self, writer):
        assert writer.record(node("AddN", 'attr { key: "_input_hostmem" value { list { i: 0 } } }'), [np.int32(7)])
        assert node_defs(writer.filename)[0].attr["_input_tensor_0"].tensor.int_val == [7]

    def test_threads_write_each_record_once_and_whole(self, writer):
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda n: writer.record(node("Sin"), [((n // 8,), "float")]), range(400)))
        sizes = [record.attr["_input_shapes"].list.shape[0].dim[0].size for record in node_defs(writer.filename)]
        assert (sum(results), sorted(sizes)) == (50, list(range(50)))

    @pytest.mark.parametrize(
        ("given_node", "inputs", "error", "message"),
        [
            (node("Sin"), [((None, 2), "float")], UsageError, "'Sin': the shape of input 0 is not known"),
            (node("Tile"), [FLOATS, ((2,), "int32")], UsageError, "the value of input 1 is not known"),
            (node("Sin"), [((2,), "real")], UsageError, "'real' is not a data type"),
            (node("Sin"), [[1.0, 2.0]], TypeError, "an array or a pair"),
            (b"\xff", [], UsageError, "not a NodeDef"),
            ("Sin", [], TypeError, "expected a NodeDef"),
            (Operation("Sin", attributes={"a": Undecodable("it is bad")}), [], UsageError, "it is bad"),
        ],
    )
    def test_refuses(self, writer, given_node, inputs, error, message):
        with pytest.raises(error, match=message):
            writer.record(given_node, inputs)

    def test_a_record_that_could_not_be_written_is_tried_again(self, writer):
        with pytest.raises(FileAccessError, match="cannot create"):
            NodeFileWriter(writer.filename)
        os.remove(writer.filename)
        os.mkdir(writer.filename)
        with pytest.raises(FileAccessError, match="cannot write"):
            writer.record(node("Sin"), [FLOATS])
        os.rmdir(writer.filename)
        assert writer.record(node("Sin"), [FLOATS])


class TestShow:
    def test_json(self):
        (file,) = shown(REAL)
        assert [record["op"] for record in file["records"]] == [record.op for record in node_defs(REAL)]
        (split,) = [record for record in file["records"] if record["op"] == "SplitV"]
        assert split["inputs"] == [
            {"dtype": "float", "shape": [10], "values": None},
            {"dtype": "int32", "shape": [10], "values": [1] * 10},
            {"dtype": "int32", "shape": [], "values": [0]},
        ]
        assert split["attributes"] == {"T": "f32", "Tlen": "i32", "_XlaHasReferenceVars": "false", "num_split": "10"}

    def test_the_text_is_a_graph_that_has_the_same_records(self, tmp_path):
        text = run("nodes", "show", REAL.parent).stdout
        assert f"// {REAL}: 59 records\n" in text
        assert "(tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>)" in text
        (tmp_path / "replay.mlir").write_text(text)
        assert of_the_graph(written(tmp_path / "replay.mlir", tmp_path)["file"]) == of_the_graph(REAL)

    def test_empty_files_unknown_ops_and_odd_names(self, writer, tmp_path):
        assert f"// {writer.filename}: 0 records" in run("nodes", "show", writer.filename).stdout
        writer.record(node("\\033[2J"), [FLOATS])
        writer.record(node("Unpack"), [FLOATS])
        text = run("nodes", "show", tmp_path).stdout
        assert "Unpack(%Placeholder)" in text
        assert "\x1b" not in text

    @given(st.integers(0, REAL.stat().st_size))
    def test_any_cut_leaves_the_whole_records(self, tmp_path_factory, size):
        path = tmp_path_factory.getbasetemp() / "cut"
        path.write_bytes(REAL.read_bytes()[:size])
        ends = [end for end in np.cumsum([8 + record.ByteSize() for record in node_defs(REAL)]) if end <= size]
        file = read_node_file(str(path))
        assert (len(file.records), file.trailing_bytes) == (len(ends), size - max(ends, default=0))

    def test_a_cut_is_a_warning(self):
        result = run("nodes", "show", "-", "--format", "json", stdin=REAL.read_bytes()[:-1])
        (file,) = json.loads(result.stdout)["files"]
        assert (result.exit_code, file["truncated"], len(file["records"])) == (0, True, 58)
        assert result.stderr.startswith("<stdin>: warning[truncated]: the file is cut short")

    @pytest.mark.parametrize(
        ("data", "message"),
        [
            (GRAPH.read_bytes(), "not a node file"),
            (b"hello", "not a node file"),
            (REAL.read_bytes() + b"\xff" * 20, "record 60, at byte 9,833, is damaged"),
            (b"\1\0\0\0\0\0\0\0\xff", "it is not a NodeDef"),
            (framed('op: "Sin"'), "it lacks an op, or _input_dtypes"),
            (
                framed(
                    'op: "Sin" attr { key: "_input_dtypes" value { list { i: 1 } } }'
                    ' attr { key: "_input_shapes" value { list { shape {} } } }'
                ),
                "are not types and shapes",
            ),
            (
                framed(
                    'op: "Tile" attr { key: "_input_dtypes" value { list { type: DT_INT32 } } }'
                    ' attr { key: "_input_shapes" value { list { shape { dim { size: 9000000000 } } } } }'
                    ' attr { key: "_input_tensor_0" value { tensor { dtype: DT_INT32'
                    " tensor_shape { dim { size: 9000000000 } } } } }"
                ),
                "not a small int32 tensor",
            ),
        ],
        ids=["graph", "text", "tail", "bytes", "plain node", "kinds", "huge"],
    )
    def test_refuses_what_is_no_node_file(self, data, message):
        result = run("nodes", "show", "-", stdin=data)
        assert (result.exit_code, result.stdout, message in result.stderr) == (1, "", True)

    def test_a_folder_with_none(self, tmp_path):
        assert "the folder has no node files" in run("nodes", "show", tmp_path).stderr


class TestWrite:
    def test_gives_the_records_that_tensorflow_wrote(self, tmp_path):
        summary = written(GRAPH, tmp_path / "new")
        assert of_the_graph(summary["file"]) == of_the_graph(REAL)
        assert summary["records"] == len(node_defs(summary["file"])) == len(of_the_graph(REAL))
        assert summary["unknown"] == []
        assert summary["recorded"] + summary["skipped"] == len(
            raw_class("GraphDef").FromString(GRAPH.read_bytes()).node
        )

    def test_counts_the_nodes_whose_shapes_it_cannot_know(self, tmp_path):
        summary = written(EXAMPLES / "dense.pbtxt", tmp_path)
        assert (summary["records"], [entry["node"] for entry in summary["unknown"]]) == (0, ["dense", "relu"])
        summary = written(EXAMPLES / "dense.pbtxt", tmp_path, "--input-shape", "x=3,2")
        assert [record["inputs"][0]["shape"] for record in shown(summary["file"])[0]["records"]] == [[3, 2], [3, 2]]

    def test_goes_into_the_functions_that_are_called(self, tmp_path):
        builder = Builder()
        for name, op in ("called", "Sin"), ("unused", "Cos"):
            function = builder.function(name, ["a:float"], ["b:float"])
            function.returns(function.op(op, *function.arguments))
        builder.op("called", builder.placeholder("x", "float", [None]))
        for _ in range(6):
            builder.op("Tile", builder.constant([1.0]), builder.placeholder("", "int32", [1]))
        irdump.save(builder.module, tmp_path / "graph.pb")
        text = run("nodes", "write", tmp_path / "graph.pb", "-o", tmp_path).stdout
        assert "7 with unknown shapes\n  'Sin' (Sin) in function 'called': the shape of input 0 is not known\n" in text
        assert "(Tile): the value of input 1 is not known\n  and 2 more" in text
        summary = written(tmp_path / "graph.pb", tmp_path, "--input-shape", "x=4")
        assert [record.op for record in node_defs(summary["file"])] == ["Sin"]

    def test_a_generic_function_has_no_types(self, tmp_path):
        text = irdump.to_text(irdump.load(DATA / "edge/valid/generic_function.pbtxt"))
        (tmp_path / "generic.mlir").write_text(text.replace("AddV2(", "Pow("))
        summary = written(tmp_path / "generic.mlir", tmp_path)
        assert {entry["reason"] for entry in summary["unknown"]} == {"the type of input 0 is not known"}

    def test_a_broken_graph_writes_nothing(self, tmp_path):
        result = run("nodes", "write", DATA / "edge/invalid/missing_data_input.pbtxt", "-o", tmp_path / "new")
        assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])


@pytest.mark.tensorflow
def test_the_table_of_host_inputs_is_that_of_the_kernels():
    from tensorflow.python.framework import kernels

    expected = {}
    for kernel in kernels.get_all_registered_kernels().kernel:
        if kernel.device_type == "CPU" and kernel.host_memory_arg and not kernel.label:
            inputs = builtin_signature(kernel.op).inputs
            if not any(arg.is_ref or (arg.dtype not in (None, INT32) and arg.dtype.kind != "float") for arg in inputs):
                expected[kernel.op] = {arg.name for arg in inputs} & set(kernel.host_memory_arg)
    assert {op: names for op, names in expected.items() if names} == HOST_INPUTS


@pytest.mark.tensorflow
def test_the_writer_takes_tensorflows_objects(writer):
    import tensorflow as tf

    sine = tf.compat.v1.NodeDef(op="Sin")
    assert writer.record(sine, [tf.zeros([2], tf.bfloat16)])
    assert not writer.record(sine, [tf.TensorSpec([2], tf.bfloat16)])
    assert not writer.record(sine, [(tf.TensorShape([2]), tf.bfloat16)])
    assert not writer.record(sine, [tf.zeros([2], tf.bfloat16).numpy()])
    assert writer.record(tf.compat.v1.NodeDef(op="Tile"), [tf.zeros([2]), tf.constant([3])])
    assert node_defs(writer.filename)[1].attr["_input_tensor_1"].tensor.int_val == [3]


@pytest.mark.tensorflow
def test_a_model_with_calls_gives_the_records_of_a_real_run(tmp_path):
    environment = {**os.environ, DIRECTORY_VARIABLE: str(tmp_path / "real"), "TF_ENABLE_ONEDNN_OPTS": "0"}
    model, shape = DATA / "models/convnet", "keras_tensor_11=3,32,32,3"
    graph = tmp_path / "graph.pb"  # The model has no variables folder, so only its bare graph can be checked.
    assert run("export", model, "-o", graph).exit_code == 0
    options = "--input-shape", f"serving_default_{shape}", "--fetch", "StatefulPartitionedCall_1"
    command = [sys.executable, "-m", "irdump", "check", graph, graph, *options]
    subprocess.run(command, env=environment, check=True)

    def executions(path):
        return {(record["op"], json.dumps(record["inputs"])) for record in shown(path)[0]["records"]}

    real = {pair for pair in executions(tmp_path / "real") if pair[0] not in ("_Arg", "_Retval")}
    assert {op for op, _ in real} >= {"DepthwiseConv2dNative", "MaxPool", "Softmax"}
    assert executions(written(model, tmp_path, "--input-shape", shape)["file"]) == real
