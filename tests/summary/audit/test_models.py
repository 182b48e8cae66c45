"""What a model may do with its checkpoint and its assets, and what makes each node run."""

import pytest

from tests.summary.audit.models import (
    STRING,
    asset,
    audited,
    brief,
    call,
    const,
    func,
    function,
    init_op,
    library,
    meta_graph,
    node,
    of_model,
    placeholder,
    saved_model,
    signature,
    text,
)
from tests.support import DATA

SAVER = 'saver_def { filename_tensor_name: "prefix:0" save_tensor_name: "saved:0" restore_op_name: "restored" }'
SERVING = signature("serve", "x:0")
READ = node("n", "ReadFile", "p")
VOCABULARY = asset("p:0", "words.txt")


@pytest.mark.parametrize("model", sorted((DATA / "whole_models").iterdir()), ids=lambda path: path.name)
def test_an_ordinary_model_passes(model):
    assert audited(model)["findings"] == []


def test_the_saver_and_the_assets_are_seen_and_expected():
    shards = ["checkpoint .part-?????-of-?????", "checkpoint _temp/part-?????-of-?????"]
    assert brief(audited(DATA / "whole_models/vocabulary")["expected"]) == [
        ("read", "RestoreV2", ["checkpoint"], ["restore"]),
        ("write", "SaveV2", shards, ["save"]),
        ("write", "MergeV2Checkpoints", shards, ["save"]),
        ("write", "MergeV2Checkpoints", ["checkpoint"], ["save"]),
        (
            "read",
            "text_file_init/InitializeTableFromTextFileV2",
            ["asset vocab.txt"],
            ["init", "load t._initialize"],
        ),
    ]


def saver(*more, restores=(), saves=(), path="prefix"):
    graph = const("x", "") + const("prefix", "/default") + "".join(more)
    graph += node("restore", "RestoreV2", path) + node("restored", "NoOp", "^restore", *restores)
    return graph + node("save", "SaveV2", path) + node("saved", "Identity", "prefix", "^save", *saves, T=STRING)


def appended(suffix):
    return const("suffix", suffix) + node("longer", "StringJoin", "prefix", "suffix", N="i: 2")


@pytest.mark.parametrize("suffix", ["", ".part", "_temp/part", "_temp_09af/part"])
def test_a_saver_may_name_its_shards(tmp_path, suffix):
    assert of_model(tmp_path, saver(appended(suffix), path="longer"), SAVER, SERVING) == []


@pytest.mark.parametrize("suffix", ["/../../x", "_temp/part/../../../x", ".py", "_temp/part\n"])
def test_a_saver_may_not_compute_another_path(tmp_path, suffix):
    assert brief(of_model(tmp_path, saver(appended(suffix), path="longer"), SAVER, SERVING)) == [
        ("read", "restore", [f"checkpoint {suffix}"], ["restore"]),
        ("write", "save", [f"checkpoint {suffix}"], ["save"]),
    ]


@pytest.mark.parametrize(
    ("graph", "part", "expected"),
    [
        (saver(restores=["^save"]), "", ("write", "save", ["checkpoint"], ["restore", "save"])),
        (
            saver(node("w", "WriteFile", "prefix", "x"), saves=["^w"]),
            "",
            ("write", "w", ["checkpoint"], ["save"]),
        ),
        (
            saver(),
            init_op("restored"),
            ("read", "restore", ["checkpoint", "constant /default"], ["restore", "init"]),
        ),
        (
            saver(),
            signature("dump", "saved:0", to="prefix:0"),
            ("write", "save", ["checkpoint", "constant /default", "input to"], ["signature dump", "save"]),
        ),
        (
            saver(node("spare", "NoOp", "^save")),
            "",
            ("write", "save", ["checkpoint", "constant /default"], ["save"]),
        ),
    ],
    ids=["saves on load", "writes another file", "restores in the init op", "saves on request", "saves if fetched"],
)
def test_a_saver_that_does_more_than_it_should(tmp_path, graph, part, expected):
    assert brief(of_model(tmp_path, graph, SAVER, SERVING, part)) == [expected]


def test_a_string_that_can_be_overwritten_in_place_is_not_trusted(tmp_path):
    def updating(dtype):
        update = node("update", "InplaceUpdate", "prefix", T=f"type: {dtype}", dtype="type: DT_FLOAT")
        return of_model(tmp_path, saver(update, restores=["^update"]), SAVER, SERVING)

    assert updating("DT_FLOAT") == []
    assert brief(updating("DT_STRING"))[0] == ("read", "restore", ["checkpoint", "computed"], ["restore"])


def test_an_asset_is_expected_only_where_the_loader_feeds_it(tmp_path):
    graph = const("p", "/home/words.txt") + READ
    assert of_model(tmp_path, graph, VOCABULARY, init_op("n")) == []
    found = of_model(tmp_path, graph, VOCABULARY, signature("serve", "n:0"))
    assert brief(found) == [("read", "n", ["constant /home/words.txt"], ["signature serve"])]
    restoring = 'saver_def { restore_op_name: "n" }'
    found = of_model(tmp_path, graph, VOCABULARY, restoring, signature("serve", "p:0"))
    assert brief(found) == [("read", "n", ["asset words.txt", "constant /home/words.txt"], ["restore"])]


def test_an_asset_may_be_neither_written_nor_extended(tmp_path):
    graph = placeholder("p") + const("up", "/../../x") + node("j", "StringJoin", "p", "up", N="i: 2")
    graph += node("r", "ReadFile", "j") + node("w", "WriteFile", "p", "r")
    assert brief(of_model(tmp_path, graph, VOCABULARY, init_op("w"))) == [
        ("read", "r", ["asset words.txt /../../x"], ["init"]),
        ("write", "w", ["asset words.txt"], ["init"]),
    ]


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/etc/x", "..\\x", "C:x", "x\0"])
def test_an_asset_whose_name_leaves_the_model(tmp_path, name):
    found = of_model(tmp_path, placeholder("p") + READ, asset("p:0", name), init_op("n"))
    assert brief(found) == [("read", None, [f"asset {name}"], []), ("read", "n", [f"asset {name}"], ["init"])]


@pytest.mark.parametrize(
    ("link", "target", "passes"),
    [
        ("assets/words.txt", "other.txt", True),
        ("assets/words.txt", "../../outside", False),
        ("assets/deep/words.txt", "/etc/hostname", False),
        ("assets/folder", "..", False),
        ("assets", "..", False),
        ("variables/variables.index", "../../outside", False),
    ],
)
def test_a_link_may_not_leave_the_model(tmp_path, link, target, passes):
    (tmp_path / link).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / link).symlink_to(target)
    found = of_model(tmp_path, placeholder("p") + READ, VOCABULARY, init_op("n"))
    assert brief(found) == ([] if passes else [("read", None, [f"constant {target}"], [])])


def handle(name, shared="path"):
    return node(name, "VarHandleOp", dtype=STRING, shared_name=f's: "{shared}"')


@pytest.mark.parametrize(
    ("other", "writer", "also"),
    [
        (handle("other", "unrelated"), "AssignVariableOp", None),
        (handle("other"), "AssignVariableOp", ["asset words.txt", "constant /secret"]),
        (handle("other"), "ResourceScatterUpdate", ["asset words.txt", "computed"]),
        (handle("other", ""), "AssignVariableOp", ["computed"]),
        (node("other", "_VarHandlesOp"), "AssignVariableOp", ["computed"]),
    ],
)
def test_a_variable_holds_an_asset_until_anything_else_may_be_put_in_it(tmp_path, other, writer, also):
    graph = placeholder("a") + handle("v") + node("init", "AssignVariableOp", "v", "a", dtype=STRING)
    graph += node("p", "ReadVariableOp", "v", dtype=STRING) + READ
    graph += const("c", "/secret") + other + node("change", writer, "other", "c", dtype=STRING)
    parts = asset("a:0", "words.txt"), init_op("init"), signature("serve", "n:0"), signature("change", "change")
    assert brief(of_model(tmp_path, graph, *parts)) == ([("read", "n", also, ["signature serve"])] if also else [])


def test_a_ref_variable_holds_an_asset_too(tmp_path):
    graph = placeholder("a") + node("p", "VariableV2", dtype=STRING) + node("init", "Assign", "p", "a", T=STRING) + READ
    parts = asset("a:0", "words.txt"), init_op("init"), signature("serve", "n:0")
    assert of_model(tmp_path, graph, *parts) == []
    graph += node("change", "ScatterUpdate", "p", T=STRING)
    assert len(of_model(tmp_path, graph, *parts, signature("change", "change:0"))) == 1


def test_a_function_is_trusted_with_an_asset_only_if_all_its_calls_are_followed(tmp_path):
    graph = placeholder("a") + call("init", "reads", "a")
    parts = asset("a:0", "words.txt"), init_op("init")
    assert of_model(tmp_path, graph + library(function("reads", READ)), *parts) == []
    mapped = node("map", "MapDataset", "a", f=func("reads"))
    found = of_model(tmp_path, graph + mapped + library(function("reads", READ)), *parts, signature("s", "map:0"))
    assert brief(found) == [("read", "n", ["asset words.txt", "computed"], ["init", "signature s"])]


def test_the_optimiser_may_call_another_function_of_the_same_interface(tmp_path):
    same = 'attr { key: "api_implements" value { s: "i" } }'
    graph = const("x", "") + call("y", "f", "x") + library(function("f", more=same), function("g", READ, more=same))
    assert brief(of_model(tmp_path, graph, signature("s", "y:0"))) == [("read", "n", ["computed"], ["signature s"])]


def objects(child, captured="asset { asset_file_def_index: 0 }"):
    return f"""object_graph_def {{
        nodes {{ children {{ node_id: 1 local_name: "part" }} }}
        nodes {{ {child} }}
        nodes {{ function {{ concrete_functions: "f" }} }}
        nodes {{ {captured} }}
        concrete_functions {{ key: "f" value {{ bound_inputs: 3 }} }} }}"""


@pytest.mark.parametrize(
    ("child", "triggers"),
    [
        ('children { node_id: 2 local_name: "__call__" }', ["method part.__call__"]),
        ('children { node_id: 2 local_name: "_initialize" }', ["load part._initialize"]),
        ('dependencies { node_id: 2 local_name: "_create_resource" }', ["load part._create_resource"]),
        ('saveable_objects { key: "k" value { restore_function: 2 } }', ["restore"]),
        ("", ["method object 2"]),
    ],
)
def test_the_functions_of_the_object_graph(tmp_path, child, triggers):
    graph = placeholder("p") + const("x", "/secret") + library(function("f", READ))
    assert of_model(tmp_path, graph, VOCABULARY, objects(child)) == []
    found = of_model(tmp_path, graph, VOCABULARY, objects(child, 'constant { operation: "x" }'))
    assert brief(found) == [("read", "n", ["constant /secret"], triggers)]


def test_without_an_init_op_python_runs_the_table_initializers(tmp_path):
    tables = 'collection_def { key: "table_initializer" value { node_list { value: "n" } } }'
    assert brief(of_model(tmp_path, const("p", "/f") + READ, tables))[0][3] == ["init"]


def test_a_node_that_nothing_reaches_fails_too(tmp_path):
    found = of_model(tmp_path, const("x", "") + const("p", "/f") + READ, SERVING)
    assert brief(found) == [("read", "n", ["constant /f"], [])]


def test_loading_comes_first_among_many_triggers(tmp_path):
    signatures = [signature(f"A{count}", "n:0") for count in range(30)]
    (found,) = of_model(tmp_path, const("p", "/f") + READ, *signatures, init_op("n"))
    assert (found["triggers"][0]["kind"], len(found["triggers"]), found["has_more_triggers"]) == ("init", 10, True)


def test_an_entry_point_that_is_not_there(tmp_path):
    (found,) = of_model(tmp_path, const("x", ""), init_op("gone"))
    assert found["message"] == "the model runs 'gone', which is not in its graph"


def test_the_models_own_op_list_vouches_for_nothing(tmp_path):
    listed = 'meta_info_def { stripped_op_list { op { name: "Mystery" } op { name: "WriteFile" } } }'
    found = of_model(tmp_path, node("a", "Mystery") + node("b", "WriteFile"), listed)
    assert [one["kind"] for one in found] == ["unknown-op", "write"]


def test_every_meta_graph_is_audited_even_one_that_no_tags_pick(tmp_path):
    tags = 'meta_info_def { tags: "serve" }'
    saved_model(tmp_path, meta_graph(const("x", ""), tags), meta_graph(const("p", "/f") + READ, tags))
    (found,) = audited(tmp_path)["findings"]
    assert (found["node"], found["tags"]) == ("n", ["serve"])
    (found,) = audited("-", stdin=(tmp_path / "saved_model.pbtxt").read_text())["findings"]
    assert "other meta graphs" in found["message"]


@pytest.mark.parametrize("name", ["saved_model.pbtxt", "model.meta"])
def test_a_file_that_reads_as_another_kind_than_its_name_says(tmp_path, name):
    (tmp_path / name).write_text(const("x", ""))
    (found,) = audited(tmp_path / name)["findings"]
    assert found["message"].endswith("but reads as a GraphDef")


@pytest.mark.parametrize(
    ("config", "kinds"),
    [
        ('{"layers": [{"class_name": "Dense"}, {"class_name": "TFOpLambda"}]}', []),
        ('{"layers": [{"class_name": "L\\u0061mbda", "config": {"name": "twice"}}]}', ["python"]),
        ('{"class_name": ', ["unaudited"]),
    ],
)
def test_a_keras_lambda_layer_in_either_place_for_metadata(tmp_path, config, kinds):
    within = f"object_graph_def {{ nodes {{ user_object {{ metadata: {text(config)} }} }} }}"
    assert [one["kind"] for one in of_model(tmp_path, const("x", ""), within)] == kinds
    entry = bytes([0x2A, len(config)]) + config.encode()
    (tmp_path / "keras_metadata.pb").write_bytes(bytes([0x0A, len(entry)]) + entry)
    assert [one["kind"] for one in of_model(tmp_path, const("x", ""))] == kinds
    (tmp_path / "keras_metadata.pb").write_bytes(b"\x0a\x7f")
    assert [one["kind"] for one in of_model(tmp_path, const("x", ""))] == ["unaudited"]


def test_a_variable_that_only_a_fetched_node_changes_is_not_trusted(tmp_path):
    graph = placeholder("a") + handle("v") + node("init", "AssignVariableOp", "v", "a", dtype=STRING)
    graph += const("c", "/secret") + node("change", "AssignVariableOp", "v", "c", dtype=STRING)
    graph += node("p", "ReadVariableOp", "v", "^change", dtype=STRING) + READ
    found = of_model(tmp_path, graph, asset("a:0", "words.txt"), init_op("init"))
    assert brief(found) == [("read", "n", ["asset words.txt", "constant /secret"], ["fetch"])]
