"""`verify --runtime`, op libraries, Python callbacks and the oldest release.

What each release is expected to do was seen in the real one, as `tox -e compare-releases` sees it.
"""

import json

import pytest

import irdump
from irdump.protos.messages import raw_class
from irdump.tfg.op_libraries import library_of
from irdump.tfg.op_lists import NEWEST
from irdump.tfg.registry import GRAPH_DEF_VERSION
from irdump.tfg.releases import RELEASES, release_named
from tests.support import EXAMPLES, ROOT, graph_bytes, run

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
X = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'


def attribute(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }}'


def matmul(*attributes):
    return f'{X} node {{ name: "y" op: "MatMul" input: "x" input: "x" {FLOAT} {" ".join(attributes)} }}'


def text_table(offset):
    return f"""
        node {{ name: "t" op: "Placeholder" {attribute("dtype", "type: DT_RESOURCE")} }}
        node {{ name: "f" op: "Placeholder" {attribute("dtype", "type: DT_STRING")} }}
        node {{ name: "y" op: "InitializeTableFromTextFileV2" input: "t" input: "f" {attribute("key_index", "i: -2")}
                {attribute("value_index", "i: -1")} {attribute("offset", f"i: {offset}")} }}"""


def gather(policy):
    return f"""{X} node {{ name: "i" op: "Placeholder" {attribute("dtype", "type: DT_INT32")} }}
        node {{ name: "y" op: "GatherNd" input: "x" input: "i" {attribute("Tparams", "type: DT_FLOAT")}
                {attribute("Tindices", "type: DT_INT32")} {attribute("bad_indices_policy", f's: "{policy}"')} }}"""


ERFINV = f'{X} node {{ name: "y" op: "Erfinv" input: "x" {FLOAT} }}'
BITPACK = f'{X} node {{ name: "y" op: "CompareAndBitpack" input: "x" input: "x" {FLOAT} }}'
FLOAT8 = f'node {{ name: "x" op: "Placeholder" {attribute("dtype", "type: DT_FLOAT8_E5M2")} }}'
SHAPE_3 = "shape { dim { size: 3 } }"
BATCH_NORM_GRADIENT = f"""{X} node {{ name: "c" op: "Placeholder" {attribute("dtype", "type: DT_FLOAT")}
    {attribute("shape", SHAPE_3)} }}
    node {{ name: "y" op: "FusedBatchNormGrad" input: ["x", "x", "c", "c", "c"] {FLOAT}
    {attribute("is_training", "b: false")}
    {attribute("_output_shapes", f"list {{ shape {{ unknown_rank: true }} {SHAPE_3 * 4} }}")} }}"""
UNCALLED = f"""library {{ function {{ signature {{ name: "f" input_arg {{ name: "a" type: DT_FLOAT }} }}
    node_def {{ name: "e" op: "Erfinv" input: "a" {FLOAT} }} }} }}"""
UNSIGNED_WHERE = f"""node {{ name: "x" op: "Placeholder" {attribute("dtype", "type: DT_UINT32")} }}
    node {{ name: "y" op: "Where" input: "x" {attribute("T", "type: DT_UINT32")} }}"""
GRAD_A = attribute("grad_a", "b: true")


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "graph.pb").write_bytes(graph_bytes(text))
        return tmp_path / "graph.pb"

    return save


def findings(path, **options):
    return [(fault.severity, fault.code) for fault in irdump.verify(irdump.load(path, **options))]


@pytest.mark.parametrize(
    ("text", "runtime", "expected"),
    [
        (matmul(), "1.15", []),
        (matmul(attribute("grad_a", "b: false")), "2.4", [("error", "unknown-attribute")]),
        (matmul(GRAD_A), "2.4", [("error", "unknown-attribute")]),
        (matmul(GRAD_A), "2.5", []),
        (matmul(attribute("transpose", "b: true")), "2.8", [("warning", "unknown-attribute")]),
        (gather(""), "2.16", []),
        (gather("IGNORE"), "2.16", [("warning", "unknown-attribute")]),
        (gather("IGNORE"), "2.17", []),
        (ERFINV, "1.15", [("error", "unknown-op")]),
        (ERFINV, "2.1", []),
        (BITPACK, "2.5", []),
        (BITPACK, "2.6", [("error", "unknown-op")]),
        (FLOAT8, "2.11", [("error", "bad-attribute")]),
        (FLOAT8, "2.12", []),
        (UNSIGNED_WHERE, "2.3", [("error", "no-kernel")]),
        (BATCH_NORM_GRADIENT, "2.1", []),
        (BATCH_NORM_GRADIENT, "2.2", [("error", "output-shapes")]),
        (ERFINV + UNCALLED, "1.15", [("error", "unknown-op")]),
        (X + UNCALLED, "1.15", [("warning", "unknown-op")]),
        (X + "versions { min_consumer: 987 }", "2.8.4", []),
        (X + "versions { min_consumer: 987 }", "v2.7.0", [("error", "version")]),
        (X + "versions { bad_consumers: 987 }", "2.8", [("error", "version")]),
    ],
)
def test_a_release_refuses_what_it_lacks(saved, text, runtime, expected):
    assert findings(saved(text), runtime=runtime) == expected


@pytest.mark.parametrize(
    ("text", "oldest", "because"),
    [
        (matmul(), "1.15", None),
        (matmul(attribute("grad_a", "b: false")), "2.5", "'grad_a'"),
        (matmul(attribute("turbo", "b: true")), "2.5", "'turbo'"),
        (gather("IGNORE"), "2.17", "'bad_indices_policy'"),
        (text_table(0), "2.5", "'offset'"),
        (ERFINV, "2.1", "'Erfinv'"),
        (UNSIGNED_WHERE, "2.4", "no Where kernel"),
        (FLOAT8, "2.12", "f8E5M2"),
        (X + "versions { min_consumer: 987 }", "2.8", "min_consumer"),
        (X + "versions { min_consumer: 98765 }", None, "min_consumer"),
        (BITPACK + FLOAT8.replace('"x"', '"z"'), None, "'CompareAndBitpack'"),
        (X + 'node { name: "y" op: "Mine" } node { name: "z" op: "Neg" input: "x" }', "1.15", None),
    ],
)
def test_info_gives_the_oldest_release_and_what_holds_it_there(saved, text, oldest, because):
    summary = json.loads(run("info", saved(text), "--format", "json").stdout)
    assert summary["oldest_release"] == oldest
    assert [because in cause for cause in summary["oldest_release_because"]] == ([True] if because else [])
    assert f" {oldest or 'none'}" in run("info", saved(text)).stdout.partition("oldest release")[2].splitlines()[0]


def test_a_later_field_is_fatal_in_text_alone(saved, tmp_path):
    text = f'node {{ name: "x" op: "NoOp" experimental_type {{ type_id: TFT_PRODUCT }} }} {X.replace("x", "z", 1)}'
    (tmp_path / "graph.pbtxt").write_text(text)
    assert findings(tmp_path / "graph.pbtxt", runtime="1.15") == [("error", "unknown-field")]
    assert findings(tmp_path / "graph.pbtxt", runtime="2.8") == findings(saved(text), runtime="1.15") == []
    assert "experimental_type" in run("info", tmp_path / "graph.pbtxt").stdout


@pytest.mark.parametrize("version", ["1.14", "2", "2.80", "latest", ""])
def test_an_unknown_release_is_wrong_usage(version):
    done = run("verify", EXAMPLES / "dense.pbtxt", "--runtime", version)
    assert done.exit_code == 2 and "it knows 1.15, and 2.0 to" in done.stderr


@pytest.mark.parametrize(("release", "expected"), [("2.8", []), ("2.4", [("error", "unknown-attribute")])])
def test_a_list_of_ops_tells_its_release(saved, tmp_path, release, expected):
    listed = release_named(release).ops
    ops = raw_class("OpList")(op=list(map(listed.proto, listed.names)))
    (tmp_path / "ops.pb").write_bytes(ops.SerializeToString())
    assert findings(saved(matmul(GRAD_A)), op_defs=[tmp_path / "ops.pb"], builtin_ops=False) == expected


def test_the_data_is_small_and_of_the_built_in_release():
    assert sum(path.stat().st_size for path in (ROOT / "irdump/tfg/data/releases").iterdir()) < 1_000_000
    assert [release_named(name).wheel.rpartition(".")[0] for name in RELEASES] == list(RELEASES)
    assert release_named(NEWEST).graph_def_version == GRAPH_DEF_VERSION


def model_file(tmp_path, nodes, rest=""):
    signature = 'signature_def { key: "serving_default" value { outputs { key: "y" value { name: "y:0" } } } }'
    (tmp_path / "model.pbtxt").write_text(f"meta_graphs {{ graph_def {{ {nodes} }} {signature} {rest} }}")
    return tmp_path / "model.pbtxt"


@pytest.mark.parametrize(
    ("op_type", "said"),
    [
        ("CaseFoldUTF8", "import tensorflow_text"),
        ("TFText>RoundRobinTrim", "import tensorflow_text"),
        ("Addons>Resampler", "tensorflow-addons"),
        ("IO>DecodeWebP", "tensorflow-io"),
        ("SimpleMLInferenceOpWithHandle", "tensorflow-decision-forests"),
        ("TRTEngineOp", "TensorRT"),
        ("GatherTree", "tf.contrib"),
        ("Mine", "tf.load_op_library"),
    ],
)
def test_an_op_that_only_the_model_lists_needs_its_library(tmp_path, op_type, said):
    op = f'op {{ name: "{op_type}" output_arg {{ name: "y" type: DT_FLOAT }} }}'
    path = model_file(
        tmp_path, f'node {{ name: "y" op: "{op_type}" }}', f"meta_info_def {{ stripped_op_list {{ {op} }} }}"
    )
    assert findings(path) == [("warning", "unknown-op")] and said in run("verify", path).stdout
    assert findings(path, runtime=NEWEST) == [("error", "unknown-op")]
    (tmp_path / "ops.pbtxt").write_text(op)
    assert findings(path, op_defs=[tmp_path / "ops.pbtxt"], runtime=NEWEST) == []


def test_no_op_of_tensorflow_is_put_down_to_a_library_but_those_of_tensorrt():
    ops = {op_type for name in RELEASES for op_type in release_named(name).ops.names}
    assert {library.name for op_type in ops if (library := library_of(op_type))} == {"TensorRT"}


def callback(name):
    types = attribute("Tin", "list {}") + attribute("Tout", "list { type: DT_FLOAT }")
    return f"""name: "{name}" op: "PyFunc" {attribute("token", 's: "pyfunc_0"')} {types}"""


CALLING = f"""node {{ name: "y" op: "f" }} library {{ function {{
    signature {{ name: "f" output_arg {{ name: "out" type: DT_FLOAT }} }}
    node_def {{ {callback("p")} }} ret {{ key: "out" value: "p:output:0" }} }} }}"""


@pytest.mark.parametrize("nodes", [f"node {{ {callback('y')} }}", CALLING])
def test_a_callback_that_a_signature_runs_is_a_warning(tmp_path, nodes):
    assert findings(model_file(tmp_path, nodes)) == [("warning", "python-callback")]


def test_an_op_of_a_later_release_is_no_custom_op_and_the_offer_of_a_fix_names_the_target():
    *_, offer, last = run("verify", EXAMPLES / "scaler", "--runtime", "2.8", "--device", "cpu").stdout.splitlines()
    assert offer == "`irdump fix --runtime 2.8 --device cpu` can mend 1 of these"
    assert last.endswith("not checked: run-time values")


def test_a_callback_that_nothing_runs_is_a_note(tmp_path):
    one = attribute("dtype", "type: DT_FLOAT") + attribute("value", "tensor { dtype: DT_FLOAT }")
    done = run(
        "verify", "--strict", model_file(tmp_path, f'node {{ {callback("p")} }} node {{ name: "y" op: "Const" {one} }}')
    )
    assert done.exit_code == 0 and "note[python-callback]" in done.stdout
