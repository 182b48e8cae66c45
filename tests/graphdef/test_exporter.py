import subprocess
import sys

import pytest

import irdump
from irdump.errors import ExportError
from irdump.graphdef.exporter import export_bytes
from irdump.protos.messages import raw_class
from tests.meaning import graph_meaning
from tests.support import DATA, EXAMPLES, graph_bytes, module_from, run

GRAPH = "tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {\n%s\n}"

UNPRINTED = """
version: 3 versions { producer: 9 } debug_info { files: "model.py" }
node { name: "n" op: "NoOp"
  attr { key: "_shape" value { shape { dim { size: 2 name: "batch" } } } }
  attr { key: "_ref" value { type: DT_FLOAT_REF } }
  experimental_debug_info { original_node_names: ["a@b", "a@b"] original_func_names: ["", "", "f"] } }
library {
  function {
    signature { name: "concrete" summary: "s" is_commutative: true is_distributed_communication: true
                attr { name: "unused" type: "int" default_value { i: 3 } } deprecation { version: 4 } } }
  function {
    signature { name: "generic" input_arg { name: "xs" type_list_attr: "T" }
                output_arg { name: "ys" type_list_attr: "T" }
                attr { name: "T" type: "list(type)" has_minimum: true } attr { name: "A" type: "int" } }
    node_def { name: "second" op: "IdentityN" input: "first:output" attr { key: "T" value { placeholder: "T" } } }
    node_def { name: "first" op: "IdentityN" input: "xs" attr { key: "T" value { placeholder: "T" } }
               experimental_debug_info { original_node_names: "old" } }
    ret { key: "ys" value: "second:output" } }
  gradient { function_name: "concrete" gradient_func: "generic" }
  gradient { function_name: "generic" gradient_func: "concrete" }
  gradient { function_name: "Neg" gradient_func: "concrete" }
  registered_gradients { gradient_func: "concrete" registered_op_type: "Custom" } }
"""


def test_what_the_text_has_no_place_for_survives_the_ir_and_a_copy_of_it():
    assert graph_meaning(export_bytes(module_from(UNPRINTED).copy())) == graph_meaning(graph_bytes(UNPRINTED))


@pytest.mark.parametrize("path", sorted(DATA.glob("models/*/saved_model.pb")), ids=lambda path: path.parent.name)
def test_a_real_model_comes_back_as_it_was_saved(path):
    original = raw_class("SavedModel").FromString(path.read_bytes()).meta_graphs[0].graph_def
    exported = export_bytes(irdump.parse(str(irdump.load(path))), strip_default_attrs=True)

    def without_implied_types(data):
        graph = graph_meaning(data)
        for node in graph["node"] + [node for f in graph["library"]["function"] for node in f.get("node_def", [])]:
            node.pop("experimental_type", None)
            node.pop("experimental_debug_info", None)
        return graph

    assert without_implied_types(exported) == without_implied_types(original.SerializeToString())


def test_the_bytes_are_the_same_in_every_process():
    command = [sys.executable, "-m", "irdump", "export", EXAMPLES / "scaler", "-o", "-"]
    assert subprocess.check_output(command) == export_bytes(irdump.load(EXAMPLES / "scaler"))


def test_stripping_leaves_out_just_the_attributes_that_have_their_default():
    exported = irdump.export_graph(
        irdump.load(DATA / "edge/valid/attr_defaults_filled.pbtxt"), strip_default_attrs=True
    )
    attributes = {node.name: set(node.attr) for node in exported.node}
    assert (attributes["product"], attributes["spelled"]) == ({"T"}, {"T", "transpose_b"})


def test_a_splat_is_not_expanded():
    assert len(export_bytes(irdump.load(DATA / "edge/valid/tensor_huge_splat.pbtxt"))) < 200


def test_a_nan_payload_survives_a_text_proto(tmp_path):
    module = irdump.parse(GRAPH % 'NoOp name("n") {_nan = dense<0xFFC12345> : tensor<3xf32>}')
    irdump.save(module, tmp_path / "out.pbtxt")
    assert "dense<0xFFC12345>" in str(irdump.load(tmp_path / "out.pbtxt"))


def test_elided_constants_are_refused_by_name_and_nothing_is_written(tmp_path):
    text = run("dump", EXAMPLES / "dense.pbtxt", "--mlir-elide-elementsattrs-if-larger=1").stdout
    result = run("export", "-", "-o", tmp_path / "out.pb", stdin=text)
    assert result.exit_code == 1
    assert "leaves out the elements of 1 constant: 'weights'" in result.stderr
    assert not list(tmp_path.iterdir())


def test_unnamed_nodes_arguments_and_results_get_names():
    function = "tfg.func @f(%x: tensor<f32>) -> (tensor<f32>) { %c = NoOp [%x.ctl] return(%x) [%c] : tensor<f32> }"
    exported = irdump.export_graph(irdump.parse(GRAPH % '%a = NoOp %b = NoOp [%a] name("NoOp")' + function))
    assert [(node.name, list(node.input)) for node in exported.node] == [("NoOp_1", []), ("NoOp", ["^NoOp_1"])]
    (function,) = exported.library.function
    assert (dict(function.ret), dict(function.control_ret)) == ({"output": "arg"}, {"control_output": "NoOp"})


def test_other_number_types_become_the_one_that_a_graph_def_has():
    (node,) = irdump.export_graph(irdump.parse(GRAPH % 'NoOp name("n") {f = 0.5, i = 3 : i32, s = @g}')).node
    assert (node.attr["f"].f, node.attr["i"].i, node.attr["s"].func.name) == (0.5, 3, "g")


TWO = "tensor<f32>, tensor<f32>"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GRAPH % 'NoOp name("n") {a = [[1]]}', "attribute 'a' of 'n': a GraphDef has no place for a list there"),
        (GRAPH % 'NoOp name("\\FF")', "not UTF-8"),
        (GRAPH % '%a = NoOp name("n") %b = NoOp name("n") NoOp [%a] name("user")', "another node has that name too"),
        (GRAPH % '%a = NoOp name("n:1") NoOp [%a] name("user")', "because of its `:`"),
        (
            f'tfg.func @f() -> (tensor<f32>) {{ %x:2, %c = Mystery name("m") : () -> ({TWO})'
            f" return(%x#1) : tensor<f32> }}",
            "the outputs of 'm' ('Mystery') have no known names",
        ),
        (
            "tfg.func @f(%a: tensor<f32>, %b: tensor<f32>)"
            ' -> (tensor<f32> {tfg.name = "y"}, tensor<f32> {tfg.name = "y"})'
            f"{{ return(%a, %b) : {TWO} }}",
            "two of its results are named 'y'",
        ),
        ("tfg.func @f(%a: tensor<f32> {tfg.handle_data = 1}) { return }", "must be a list of tensor types"),
    ],
    ids=lambda value: value[-30:],
)
def test_refuses_what_a_graph_def_cannot_hold(text, words):
    with pytest.raises(ExportError) as caught:
        irdump.export_graph(irdump.parse(text))
    assert words in str(caught.value)


def test_refuses_a_module_that_is_not_well_formed():
    with pytest.raises(irdump.VerificationError, match="ghost"):
        irdump.export_graph(irdump.load(DATA / "edge/invalid/missing_data_input.pbtxt"))


def test_a_huge_tensor_of_mostly_blank_handles_is_not_expanded():
    tensor = 'dtype: DT_RESOURCE tensor_shape { dim { size: 400000000 } } resource_handle_val { name: "a" }'
    data = graph_bytes(f'node {{ name: "n" op: "NoOp" attr {{ key: "a" value {{ tensor {{ {tensor} }} }} }} }}')
    assert export_bytes(irdump.import_graph(data)) == data
