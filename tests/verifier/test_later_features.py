"""What later releases take with no change to an op's signature: inputs, and objects.

Each boundary was seen in the real releases on both sides of it.
"""

import json

import pytest
from google.protobuf import text_format

import irdump
from irdump.protos.messages import message_class
from tests.analysis.shapes.cases import Case
from tests.support import run
from tests.verifier.test_releases import FLOAT, UNCALLED, findings, model_file

GROUPED = "Conv2D 2x9x8x4 3x2x2x6 strides=[1,1,1,1]"
TOO_OLD = [("error", "version")]


@pytest.fixture
def saved(tmp_path):
    def save(line):
        graph_def = irdump.export_graph(Case.parse(line).module())
        (tmp_path / "graph.pb").write_bytes(graph_def.SerializeToString())
        return tmp_path / "graph.pb"

    return save


def oldest(path):
    return json.loads(run("info", path, "--format", "json").stdout)["oldest_release"]


@pytest.mark.parametrize(
    ("line", "plain", "before", "since"),
    [
        ("StatelessRandomUniformV2 =[2] 1 2 =3", "StatelessRandomUniformV2 =[2] 1 2 =1", "2.6", "2.7"),
        ("EncodePng 2x4x4x3", "EncodePng 4x4x3", "2.12", "2.13"),
        ("MatrixTriangularSolve 2x2x3x3 2x3x4", "MatrixTriangularSolve ?x3x3 2x3x4", "2.1", "2.2"),
        ("MatrixTriangularSolve 1x3x3 2x3x4", "MatrixTriangularSolve * 2x3x4", "2.1", "2.2"),
        ("Conv2DBackpropInput =[8,8] 3x3x3x4 2x4x4x4", "Conv2DBackpropInput =[2,8,8,3] 3x3x3x4 2x4x4x4", "2.2", "2.3"),
    ],
)
def test_an_input_that_an_op_took_only_later_holds_the_model_there(saved, line, plain, before, since):
    assert findings(saved(line), runtime=before) == TOO_OLD
    assert findings(saved(line), runtime=since) == findings(saved(line)) == []
    assert oldest(saved(line)) == since
    assert findings(saved(plain), runtime=before) == []


@pytest.mark.parametrize(
    ("line", "options", "exit_code", "said"),
    [
        (GROUPED, "--runtime 2.4 --device cpu", 1, "with groups, which TensorFlow 2.4 cannot run on a CPU"),
        (GROUPED, "--runtime 2.4 --strict", 0, "the model needs a GPU"),
        (GROUPED, "--runtime 2.4 --device gpu", 0, "0 warnings"),
        (GROUPED, "--runtime 2.5 --device cpu", 0, "0 warnings"),
        (GROUPED, "--runtime 2.4 --device cpu --no-shapes", 0, "not checked: shapes"),
        (GROUPED.replace("3x2x2x6", "3x2x4x6"), "--runtime 2.4 --device cpu", 0, "0 warnings"),
    ],
)
def test_a_grouped_convolution_needs_a_gpu_at_first(saved, line, options, exit_code, said):
    done = run("verify", saved(line), *options.split())
    assert done.exit_code == exit_code and said in done.stdout


ONE = """node { name: "y" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
    attr { key: "value" value { tensor { dtype: DT_FLOAT } } } }"""
IDENTITY = f"""library {{ function {{
    signature {{ name: "f" input_arg {{ name: "a" type: DT_FLOAT }} output_arg {{ name: "b" type: DT_FLOAT }} }}
    node_def {{ name: "n" op: "Neg" input: "a" {FLOAT} }} ret {{ key: "b" value: "n:y:0" }} }} }}"""
ROOT = 'nodes { user_object {} children { local_name: "signatures" } }'


def as_binary(path):
    text = path.read_text()
    path.unlink()
    path = path.with_suffix(".pb")
    path.write_bytes(text_format.Parse(text, message_class("SavedModel")()).SerializeToString())
    return path


def taking(value):
    signature = f"canonicalized_input_signature {{ tuple_value {{ values {{ {value} }} }} }}"
    return f'concrete_functions {{ key: "f" value {{ {signature} }} }}'


def with_default(value):
    spec = f'fullargspec {{ named_tuple_value {{ values {{ key: "defaults" value {{ {value} }} }} }} }}'
    return f"nodes {{ function {{ function_spec {{ {spec} }} }} }}"


def saved_by(input_signature):
    function = f'concrete_function_name: "f" function_spec {{ input_signature {{ {input_signature} }} }}'
    saveable = 'saveable_objects { key: "table" value { save_function: 1 restore_function: 1 } }'
    nodes = f"nodes {{ bare_concrete_function {{ {function} }} }} nodes {{ user_object {{}} {saveable} }}"
    return nodes + ' concrete_functions { key: "f" }'


def spec(name, fields=0):
    state = "values { none_value {} } " * fields
    return taking(f"type_spec_value {{ type_spec_class: {name} type_state {{ tuple_value {{ {state} }} }} }}")


@pytest.mark.parametrize(
    ("objects", "refusing", "loading"),
    [
        (with_default("tensor_value { dtype: DT_FLOAT }"), "2.0 2.12", "2.13"),
        (taking("numpy_value { dtype: DT_FLOAT }"), "2.13", "2.14"),
        (spec("EXTENSION_TYPE_SPEC"), "2.5", "2.6"),
        (spec("REGISTERED_TYPE_SPEC"), "2.5", "2.6"),
        (spec("ROW_PARTITION_SPEC"), "2.2", "2.3"),
        (spec("VARIABLE_SPEC", 3), "2.0", "2.1 2.9"),
        (spec("VARIABLE_SPEC", 4), "2.4 2.9 2.10", "2.5 2.8 2.11"),
        (saved_by("none_value {}"), "2.11 2.12", "1.15 2.10 2.13"),
        (saved_by("tuple_value {}"), "", "1.15 2.11 2.12"),
        (spec("RAGGED_TENSOR_SPEC"), "", "1.15 2.0"),
        ('nodes { captured_tensor { name: "a:0" concrete_function: "f" } }', "2.5", "2.6"),
    ],
)
def test_pythons_loader_refuses_an_object_that_came_later(tmp_path, objects, refusing, loading):
    path = as_binary(model_file(tmp_path, ONE + IDENTITY, f"object_graph_def {{ {ROOT} {objects} }}"))
    assert all(findings(path, runtime=release) == [("warning", "version")] for release in refusing.split())
    assert not any(findings(path, runtime=release) for release in [None, *loading.split()])
    assert oldest(path) == loading.split()[0]


def test_a_later_object_is_an_error_in_a_model_that_only_python_can_run(tmp_path):
    objects = f"object_graph_def {{ {ROOT} {spec('EXTENSION_TYPE_SPEC')} }}"
    (tmp_path / "model.pbtxt").write_text(f"meta_graphs {{ graph_def {{ {ONE} {IDENTITY} }} {objects} }}")
    assert findings(as_binary(tmp_path / "model.pbtxt"), runtime="2.5") == TOO_OLD


def test_a_session_of_the_first_release_does_not_look_into_a_function_that_no_node_calls(tmp_path):
    path = as_binary(model_file(tmp_path, ONE + UNCALLED))
    assert findings(path, runtime="1.15") == [("warning", "unknown-op")]
    assert findings(path, runtime="2.0") == [("error", "unknown-op")]


def test_pythons_loader_at_first_loses_the_branches_of_a_case(tmp_path):
    library = """library {
        function { signature { name: "branch" } }
        function { signature { name: "f" input_arg { name: "n" type: DT_INT32 } }
            node_def { name: "c" op: "Case" input: "n" attr { key: "Tin" value { list {} } }
                attr { key: "Tout" value { list {} } }
                attr { key: "branches" value { list { func { name: "branch" } } } } } } }"""
    one = 'attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "value" value { tensor { dtype: DT_FLOAT } } }'
    objects = f"object_graph_def {{ {ROOT} }}"
    path = model_file(tmp_path, f'node {{ name: "y" op: "Const" {one} }} {library}', objects)
    assert findings(path, runtime="2.2") == [("warning", "version")]
    assert findings(path, runtime="2.3") == []
