import codecs
import gzip
import re
import subprocess
import sys

import pytest

import irdump
from irdump.errors import FileAccessError, InputError, NotAGraphError, UsageError
from irdump.files import reading
from irdump.protos.text_proto import parse_text_proto
from tests.graphs import raw_graph_bytes
from tests.reference.cases import expected_text
from tests.support import DATA, EXAMPLES, graph_bytes, run

CASE = "edge/valid/function_calls.pbtxt"
GRAPH, TEXT = (DATA / CASE).read_text(), expected_text(CASE)
WRAPPED = {"GraphDef": GRAPH, "MetaGraphDef": f"graph_def {{\n{GRAPH}}}"}
WRAPPED["SavedModel"] = f"saved_model_schema_version: 1 meta_graphs {{ {WRAPPED['MetaGraphDef']} }}"


@pytest.fixture
def load(tmp_path):
    def load_bytes(data, name="model.bin", **options):
        (tmp_path / name).write_bytes(data)
        return irdump.load(tmp_path / name, **options)

    return load_bytes


@pytest.mark.parametrize("kind", WRAPPED)
def test_a_kind_is_told_by_content(kind, load):
    for data, encoding in (WRAPPED[kind].encode(), "text"), (parse_text_proto(kind, WRAPPED[kind]), "binary"):
        module = load(data)
        assert (module.origin.format, str(module)) == (f"{kind} ({encoding})", TEXT)


@pytest.mark.parametrize("body", ["", 'node_def { name: "n" op: "NoOp" }'])
def test_a_lone_function_is_a_module_with_no_graph(body, load):
    text = f'signature {{ name: "f" input_arg {{ name: "x" type: DT_FLOAT }} }} {body}'
    for data in text.encode(), parse_text_proto("FunctionDef", text):
        module = load(data)
        assert (module.graph, module.functions[0].arguments[0].name) == (None, "x")


SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-unmarked": lambda text: text.encode("utf-16-be"),
    "utf-16-le-unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32-le-unmarked": lambda text: text.encode("utf-32-le"),
    "utf-32-be-unmarked": lambda text: text.encode("utf-32-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank-lines": lambda text: ("\n" * 2000 + text + "\n\n").encode(),
    "latin-1-comment": lambda text: (b"//" if text.startswith("module") else b"#") + b" gr\xf6\xdfe\n" + text.encode(),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("text", [GRAPH, TEXT], ids=["text proto", "tfg"])
def test_text_reads_alike_however_it_was_saved(way, text, load):
    assert str(load(SAVED[way](text))) == TEXT


def test_a_binary_graph_that_starts_as_utf_16_does_is_binary(load):
    empty_library, unknown_field = b"\x12\0", b"\xa8\6\1"
    module = load(empty_library + graph_bytes(GRAPH) + unknown_field)
    assert str(module) == TEXT


def test_the_marker_of_a_debug_string_is_skipped(load):
    assert str(load(b"goo.gle/debugproto   \n" + GRAPH.encode())) == TEXT


def test_standard_input_may_be_gzipped_binary():
    assert run("dump", "-", stdin=gzip.compress(graph_bytes(GRAPH))).stdout == TEXT


def test_unknown_fields_in_binary_warn_and_do_not_stop_the_job():
    node = b"\n\1a\x12\4NoOp\xa0\6\1"
    result = run("dump", "-", stdin=b"\n" + bytes([len(node)]) + node + b"\xa8\6\1")
    assert (result.exit_code, 'NoOp name("a")' in result.stdout) == (0, True)
    assert "field 101 of GraphDef, field 100 of NodeDef" in result.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('node { name: "a" inputs: "b" }', "1:18: error[syntax]: NodeDef has no field 'inputs'"),
        ('node { name: "a" inputs: "b" }', "did you mean 'input'?"),
        ('nodes { name: "a" }', "did you mean 'node'?"),
        ('node { attr { key: "T" value { type: DT_FLAOT } } }', "did you mean 'DT_FLOAT'?"),
        ('node {\n  name: "a"\n', "may be truncated"),
        ('// note\nnode { name: "a" }', "starts with #"),
        ("node { " + 'attr { key: "a" value { func { ' * 3000, "limit of 100"),
        ("node { " + 'attr { key: "a" value { func { ' * 40 + "}" * 121, "nest"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_in_a_text_proto_is_explained(text, words, load):
    with pytest.raises(InputError) as caught:
        load(text.encode())
    assert words in str(caught.value)


NOT_GRAPHS = [line.split("\t") for line in (DATA / "not_graphs/expected.tsv").read_text().splitlines()]


@pytest.mark.parametrize(("name", "word"), [(name, word) for name, _, word in NOT_GRAPHS])
def test_says_what_a_file_is_whatever_its_name(name, word, load):
    with pytest.raises(NotAGraphError) as caught:
        load((DATA / "not_graphs" / name).read_bytes())
    assert word in caught.value.cause
    assert caught.value.help


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ((DATA / "reports/git_lfs_pointer.pb").read_bytes(), "Git LFS"),
        ("<!DOCTYPE html>".encode("utf-16"), "HTML"),
        ((EXAMPLES / "scaler/fingerprint.pb").read_bytes(), "fingerprint"),
        (b'\n\x1d\x1a\x04root"\x0f_tf_keras_layer*\x04{"a}', "Keras metadata"),
        (b"ML\xefR\x0bMLIR19\0", "bytecode"),
        (b"# nothing but this\n", "empty but for comments"),
        (b"module {\n}\n", "no `tfg` graph"),
        (b"module {...}\n", "--mlir-print-skip-regions"),
        (b'model_checkpoint_path: "ckpt-1"', "checkpoint"),
        (b'op { name: "A" }', "--op-defs"),
        (parse_text_proto("OpList", 'op { name: "A" input_arg { name: "x" type: DT_FLOAT } }' * 2), "--op-defs"),
        (parse_text_proto("GraphDebugInfo", (DATA / "not_graphs/stack_traces.pbtxt").read_text()), "--debug-info"),
        (b"Dear reader,", "neither a text proto"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a GraphDef"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_things_that_are_no_graph(data, words, load):
    with pytest.raises(NotAGraphError) as caught:
        load(data)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (graph_bytes(GRAPH)[:140], "truncated: it ends at byte 140"),
        ((EXAMPLES / "scaler/saved_model.pb").read_bytes()[:3000], "truncated: it ends at byte 3,000"),
        (graph_bytes(GRAPH).replace(b"\n", b"\r\n"), "line ends were converted"),
        (graph_bytes(GRAPH) + b"\x07\x07", f"damaged at byte {len(graph_bytes(GRAPH))}"),
        (gzip.compress(GRAPH.encode())[:-9], "gzip stream is truncated"),
        (b"\x1f\x8bnot gzip at all", "gzip stream is damaged"),
        (GRAPH.encode("utf-16")[:-1], "starts as utf-16 text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_graph_is_told_from_a_file_of_another_kind(data, words, load):
    with pytest.raises(InputError, match=re.escape(words)) as caught:
        load(data)
    assert not isinstance(caught.value, NotAGraphError)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.pb").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(InputError, match="larger than 2 GiB"):
        irdump.load(tmp_path / "huge.pb")


def test_the_limit_holds_after_decompression_and_on_standard_input(load, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="decompressed, it is larger"):
        load(gzip.compress(b" " * 10_001))
    assert "larger than" in run("dump", "-", stdin=b" " * 10_001).stderr
    assert str(load(gzip.compress(GRAPH.encode()))) == TEXT


TWO_META_GRAPHS = b"""
meta_graphs { meta_info_def { tags: "train" } graph_def { node { name: "training" op: "NoOp" } } }
meta_graphs { meta_info_def { tags: ["serve", "gpu"] } graph_def { node { name: "serving" op: "NoOp" } }
  signature_def { key: "s" value {
    inputs { key: "sparse" value { dtype: DT_FLOAT coo_sparse { values_tensor_name: "v:0" } } }
    outputs { key: "ragged" value { composite_tensor { components { name: "c:0" dtype: DT_INT32 } } } } } } }"""


def test_tags_pick_a_meta_graph(load):
    assert load(TWO_META_GRAPHS).graph.operations[0].name == "training"
    assert 'name("serving")' in run("dump", "-", "--tags", "gpu,serve", stdin=TWO_META_GRAPHS).stdout
    with pytest.raises(UsageError, match="it has train or serve,gpu"):
        load(TWO_META_GRAPHS, tags=["serve"])


def test_a_model_s_signatures_are_kept(load):
    (x,) = irdump.load(EXAMPLES / "scaler").signatures["serving_default"].inputs.values()
    assert (x.tensor, str(x.type)) == ("serving_default_x:0", "tensor<?x2xf32>")
    signature = load(TWO_META_GRAPHS, tags="serve,gpu").signatures["s"]
    assert (signature.inputs["sparse/values"].tensor, signature.outputs["ragged/0"].tensor) == ("v:0", "c:0")


def test_side_files_are_checked(load, tmp_path):
    (tmp_path / "side").write_bytes(b"\x08\x01\x07")
    with pytest.raises(InputError, match="not an OpList"):
        load(GRAPH.encode(), op_defs=tmp_path / "side")
    with pytest.raises(UsageError, match="--op-defs"):
        load(GRAPH.encode(), builtin_ops=False)


def test_a_missing_file_and_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(FileAccessError, match=r"cannot open .*gone.pb: No such file"):
        irdump.load(tmp_path / "gone.pb")
    with pytest.raises(NotAGraphError, match=r"did you mean .*scaler"):
        irdump.load(EXAMPLES.parent)


def test_the_main_job_imports_nothing_heavy():
    program = "import sys, irdump; str(irdump.load(sys.argv[1])); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program, EXAMPLES / "scaler"], text=True).split()
    assert not {"tensorflow", "numpy", "lark", "pygments", "click"} & set(imported)


def test_raw_bytes_in_the_strings_of_a_text_proto_are_kept(load):
    module = load(b'node { op: "NoOp" attr { key: "a" value { s: "\x01gr\xf6" } } }')
    assert '{a = "\\01gr\\F6"}' in str(module)


def test_an_empty_side_file_is_refused(load, tmp_path):
    (tmp_path / "ops").touch()
    with pytest.raises(InputError, match="empty"):
        load(GRAPH.encode(), op_defs=[tmp_path / "ops"])


@pytest.mark.parametrize(
    "node",
    [
        {"name": "x" * 34, "op": "NoOp", "device": "d" * 47},  # Its lengths spell the start of JSON.
        {"name": "TFL3", "op": "NoOp"},
        {"name": "m" * 251 + "ustar", "op": "NoOp"},
        {"name": "x" * 2000, "op": "NoOp"},
    ],
    ids=["json", "tflite", "tar", "text"],
)
def test_a_binary_graph_that_looks_like_something_else_is_a_graph(node, load):
    assert load(raw_graph_bytes([node])).graph.operations[0].name == node["name"]


def test_a_plain_dump_imports_only_what_its_graph_needs():
    program = """import atexit, sys
from irdump.cli.main import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()"""
    command = [sys.executable, "-c", program, "dump", EXAMPLES / "dense.pbtxt"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "irdump.graphdef.importer" in imported
    unneeded = "ir.locations ir.model graphdef.function_import verifier.control_flow tfg.releases cli.overwriting"
    assert not {f"irdump.{name}" for name in unneeded.split()} & set(imported)
