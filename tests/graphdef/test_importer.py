import gc
import types

import pytest

import irdump
from irdump.ir import OPAQUE, CallSite, FileLocation, NameLocation
from irdump.protos.messages import message_class, raw_class
from irdump.protos.text_proto import parse_text_proto
from irdump.verifier.well_formed import check_well_formed
from tests.graphs import raw_graph_bytes
from tests.support import DATA, graph_bytes, module_from, node_named, run

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
SOURCE = 'op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }'
CALL = 'node { name: "call" op: "f" } library { function { signature { name: "f" description: "own" } } }'


def message(name, text):
    return message_class(name).FromString(parse_text_proto(name, text))


def test_a_library_that_is_passed_replaces_the_graphs_own():
    library = message("FunctionDefLibrary", 'function { signature { name: "f" description: "passed" } }')
    assert irdump.import_graph(graph_bytes(CALL)).functions[0].attributes == {"description": "own"}
    assert irdump.import_graph(graph_bytes(CALL), library).functions[0].attributes == {"description": "passed"}
    assert irdump.import_graph(graph_bytes(CALL), b"").functions == []


def test_takes_messages_and_whatever_has_a_graph_def():
    graph_def = message("GraphDef", CALL)
    graph = types.SimpleNamespace(as_graph_def=lambda: graph_def)
    model = message("SavedModel", f"meta_graphs {{ graph_def {{ {CALL} }} }}")
    for source in graph_def, graph, types.SimpleNamespace(graph=graph), model, model.meta_graphs[0]:
        assert str(irdump.import_graph(source)) == str(module_from(CALL))


def test_a_function_def_joins_its_library():
    function, library = message("FunctionDef", 'signature { name: "g" }'), message("GraphDef", CALL).library
    assert [f.name for f in irdump.import_graph(function, library).functions] == ["g", "f"]
    assert [f.name for f in irdump.import_graph(library.function[0], library).functions] == ["f"]


def test_refuses_what_is_no_graph():
    with pytest.raises(TypeError, match="expected a GraphDef or its bytes, not str"):
        irdump.import_graph("model.pb")
    with pytest.raises(irdump.InputError, match="not the message"):
        irdump.import_graph(b"\xff\xff")


def test_leaves_the_garbage_collector_alone():
    settings, frozen = (gc.isenabled(), gc.get_threshold()), gc.get_freeze_count()
    irdump.export_graph(irdump.parse(str(module_from(CALL))))
    assert (gc.isenabled(), gc.get_threshold()) == settings
    assert gc.get_freeze_count() <= frozen  # A frozen object may still be freed.


def test_of_nodes_that_share_a_name_a_use_takes_the_latest_earlier_one():
    reader = f'op: "Neg" input: "x" {FLOAT}'
    nodes = [f'name: "early" {reader}', f'name: "x" {SOURCE}', f'name: "x" {SOURCE}', f'name: "late" {reader}']
    early, first, second, late = module_from("".join(f"node {{ {node} }}" for node in nodes)).graph.operations
    assert (early.inputs[0].op, late.inputs[0].op) == (first, second)


def test_results_of_an_unknown_op_are_inferred_from_their_uses():
    module = module_from(
        f'node {{ name: "user" op: "Neg" input: "custom:2" {FLOAT} }} node {{ name: "custom" op: "Mystery" }}'
        'node { name: "other" op: "Mystery" input: "custom" }'
    )
    assert list(map(str, node_named(module.graph, "custom").result_types)) == [
        str(OPAQUE),
        str(OPAQUE),
        "tensor<*xf32>",
    ]
    assert node_named(module.graph, "user").inputs[0].port == 2


IN_FUNCTION = """library { function {
    signature { name: "f" output_arg { name: "a" type: DT_INT32 } output_arg { name: "b" type: DT_BOOL } }
    node_def { name: "custom" op: "Mystery" }
    ret { key: "a" value: "custom:scores:1" } ret { key: "b" value: "custom:found:0" } } }"""
MYSTERY = """op { name: "Mystery" attr { name: "n" type: "int" default_value { i: 2 } }
    output_arg { name: "scores" type: DT_INT32 number_attr: "n" } output_arg { name: "found" type: DT_BOOL } }"""


@pytest.mark.parametrize("op_defs", [None, MYSTERY])
def test_the_output_names_of_a_custom_op_survive_the_text(op_defs):
    module = irdump.import_graph(graph_bytes(IN_FUNCTION), op_defs=op_defs and message("OpList", op_defs))
    (function,) = irdump.export_graph(irdump.parse(str(module))).library.function
    assert dict(function.ret) == {"a": "custom:scores:1", "b": "custom:found:0"}
    assert set(function.node_def[0].attr) == ({"n"} if op_defs else set())
    assert [warning.code for warning in check_well_formed(module)] == ([] if op_defs else ["unknown-op"])


def test_a_model_s_own_op_list_gives_signatures(tmp_path):
    path = tmp_path / "model.meta"
    path.write_text(f"meta_info_def {{ stripped_op_list {{ {MYSTERY} }} }} graph_def {{ {IN_FUNCTION} }}")
    result = run("dump", path)
    assert (result.stderr, "-> (tensor<*xi32>, tensor<*xi32>, tensor<*xi1>)" in result.stdout) == ("", True)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (
            f'node {{ name: "u" op: "Unpack" {FLOAT} attr {{ key: "num" value {{ i: 9999999999 }} }} }}',
            "from 0 to 1,000,000",
        ),
        (
            "".join(
                f'node {{ name: "u{n}" op: "Unpack" {FLOAT} attr {{ key: "num" value {{ i: {999990 + n} }} }} }}'
                for n in range(5)
            ),
            "limit of 2,000,000 listed results",
        ),
        (
            'node { name: "c" op: "Mystery" } node { name: "u" op: "Mystery" input: "c:99999999999" }',
            "reads result 99999999999",
        ),
        (
            'node { name: "c" op: "NoOp" attr { key: "v" value { tensor { dtype: DT_FLOAT float_val: [1, 2]'
            " tensor_shape { dim { size: 99999999999 } } } } } }",
            "limit of 2 GiB",
        ),
        ('node { name: "d" op: "TensorDataset" }', "full type that cannot be worked out"),
        ('node { name: "p" op: "Placeholder" attr { key: "dtype" value { type: 77 } } }', "77 is not a data type"),
        ('library { function { signature { name: "f" input_arg { name: "x" } } } }', "gives 'x' no valid type"),
        ('library { function { signature { name: "f" } attr { key: "" value { } } } }', "empty name"),
        (
            'library { function { signature { name: "f" input_arg { name: "x" type: 20 handle_data { } } } } }',
            "DT_INVALID",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_refuses_quickly_what_cannot_be_imported(graph, words):
    assert words in "\n".join(str(fault) for fault in check_well_formed(module_from(graph)) if fault.is_error)


def test_records_spellings_that_only_the_runtime_refuses():
    module = irdump.load(DATA / "edge/valid/function_list_outputs.pbtxt")
    assert {(fault.code, fault.operation.name) for fault in irdump.verify(module)} >= {
        ("input-spelling", "no_output_name")
    }
    module = module_from(f'node {{ name: "x" {SOURCE} }} node {{ name: "y" op: "Neg" input: "x:output:0" {FLOAT} }}')
    assert [fault.code for fault in irdump.verify(module)] == ["input-spelling"]


def test_a_long_chain_imports_prints_and_exports():
    graph_def = message("GraphDef", f'node {{ name: "n0" {SOURCE} }}')
    for number in range(20_000, 0, -1):
        graph_def.node.add(name=f"n{number}", op="NoOp", input=[f"^n{number - 1}"])
    exported = irdump.export_graph(irdump.parse(str(irdump.import_graph(graph_def))))
    assert [list(node.input) for node in exported.node] == [list(node.input) for node in graph_def.node]


TRACES = """files: "model.py" frames_by_id { key: 1 value { file_index: 0 line: 7 } }
    traces_by_id { key: 2 value { frame_id: [1, 1] } }
    name_to_trace_id { key: "a" value: 2 } traces { key: "b@f" value { file_line_cols { file_index: 0 line: 9 } } }"""
TRACED = """node { name: "a" op: "NoOp" } node { name: "untraced" op: "NoOp" }
    library { function { signature { name: "f" } node_def { name: "b" op: "NoOp" } } }"""


@pytest.mark.parametrize("where", ["embedded", "beside"])
def test_the_model_s_own_debug_info_is_used_only_on_request_and_then_for_every_node(where, tmp_path):
    embedded = f"debug_info {{ {TRACES} }}" if where == "embedded" else ""
    (tmp_path / "saved_model.pbtxt").write_text(f"meta_graphs {{ graph_def {{ {TRACED} {embedded} }} }}")
    if where == "beside":
        (tmp_path / "debug").mkdir()
        (tmp_path / "debug/saved_model_debug_info.pb").write_bytes(parse_text_proto("GraphDebugInfo", TRACES))
    assert "model.py" not in run("dump", tmp_path, "--mlir-print-debuginfo").stdout
    module = irdump.load(tmp_path, debug_info="auto")
    frame = FileLocation("model.py", 7, 1)
    assert [op.location for op in module.graph] == [CallSite((NameLocation("a", frame), frame)), None]
    assert module.functions[0].operations[0].location == NameLocation("b@f", FileLocation("model.py", 9, 1))
    assert irdump.export_graph(module) == irdump.export_graph(irdump.load(tmp_path))


def test_a_signalling_nan_attribute_prints_quiet_as_in_tensorflow():
    entry = raw_class("NodeDef.AttrEntry")(key="a", value={"f": 0x7F800001}).SerializeToString()
    graph_def = raw_graph_bytes([{"op": "NoOp", "attr": [entry]}])
    assert "{a = 0x7FC00001 : f32}" in str(irdump.import_graph(graph_def))


@pytest.mark.parametrize(
    "function",
    [
        f'node_def {{ name: "u" op: "Unpack" {FLOAT} attr {{ key: "num" value {{ i: 900000 }} }} }}',
        'node_def { name: "u" op: "Mystery" } node_def { name: "v" op: "Mystery" input: "u:out:900000" }',
    ],
    ids=["declared", "inferred"],
)
def test_the_limit_on_results_holds_over_alike_nodes_and_all_functions(function):
    functions = "".join(f'function {{ signature {{ name: "f{n}" }} {function} }}' for n in range(50))
    module = module_from(f"library {{ {functions} }}")
    assert sum(len(op.result_types) for function in module.functions for op in function) < 2_000_000
    assert any(fault.is_error for fault in check_well_formed(module))


def test_a_meta_graph_message_brings_its_op_list():
    meta_graph = message(
        "MetaGraphDef", f"meta_info_def {{ stripped_op_list {{ {MYSTERY} }} }} graph_def {{ {IN_FUNCTION} }}"
    )
    assert check_well_formed(irdump.import_graph(meta_graph)) == []


def test_the_bytes_of_another_message_are_not_an_empty_graph():
    with pytest.raises(irdump.InputError, match="no node and no function"):
        irdump.import_graph((DATA / "not_graphs/fingerprint.pb").read_bytes())


def test_a_truncated_node_is_refused_and_not_joined_to_the_next():
    cut = raw_class("NodeDef")(name="first", op="NoOp").SerializeToString()[:-2]
    graph_def = raw_class("GraphDef")(node=[cut, raw_class("NodeDef")(name="second").SerializeToString()])
    with pytest.raises(irdump.InputError, match="not the message"):
        irdump.import_graph(graph_def.SerializeToString())
