"""Which nodes of a graph are listed, and with which path."""

import pytest

from irdump.summary.audit.graphs import MOST_EMBEDDINGS
from tests.summary.audit.models import STRING, brief, call, const, func, function, library, node, of_graph, placeholder
from tests.summary.audit.models import text as literal
from tests.support import graph_bytes

READ = node("n", "ReadFile", "p")
READS_A_SECRET = const("p", "/secret") + READ


def strings(*values):
    return f"list {{ {' '.join(f's: {literal(value)}' for value in values)} }}"


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        ("ReadFile", ["p"], {}, [("read", "there")]),
        ("WriteFile", ["p", "empty"], {}, [("write", "there")]),
        ("MatchingFiles", ["p"], {}, [("list", "there")]),
        ("RpcClient", ["p"], {}, [("network", "there")]),
        ("Rpc", ["p", "empty", "empty"], {}, [("network", "there")]),
        ("PyFunc", [], {"token": 's: "pyfunc_0"'}, [("python", "pyfunc_0")]),
        ("ImmutableConst", [], {"memory_region_name": 's: "f"'}, [("read", "f")]),
        ("PrintV2", ["p"], {}, []),
        ("PrintV2", ["p"], {"output_stream": 's: "log(info)"'}, []),
        ("PrintV2", ["p"], {"output_stream": 's: "file://f"'}, [("write", "file://f")]),
        ("CacheDataset", ["p", "empty"], {}, []),
        ("CacheDataset", ["empty", "p"], {}, [("write", "there")]),
        ("DecodeProtoV2", ["p"], {}, []),
        ("DecodeProtoV2", ["p"], {"descriptor_source": 's: "f"'}, [("read", "f")]),
        ("DebugIdentity", ["p"], {}, []),
        (
            "DebugIdentity",
            ["p"],
            {"debug_urls": strings("file://f", "grpc://h.invalid")},
            [("write", "file://f"), ("network", "grpc://h.invalid")],
        ),
        ("_Send", ["p"], {"recv_device": 's: "/job:localhost/task:0"'}, []),
        ("_Send", ["p"], {"recv_device": 's: "/job:localhost2"'}, [("network", "/job:localhost2")]),
        ("NoOp", [], {"device": "/device:GPU:0"}, []),
        ("NoOp", [], {"device": "/job:ps/task:1"}, [("network", "/job:ps/task:1")]),
    ],
)
def test_an_op_is_listed_with_its_target_unless_that_makes_it_idle(op, inputs, attributes, expected):
    found = of_graph(const("p", "there") + const("empty", "") + node("n", op, *inputs, **attributes))
    assert brief(found) == [(kind, "n", [f"constant {target}"], ["fetch"]) for kind, target in expected]


@pytest.mark.parametrize(
    ("op", "kind"),
    [("Mystery", "unknown-op"), ("IfRegion", "unknown-op"), ("XlaCallModule", "unaudited"), ("Abort", "process")],
)
def test_an_op_with_no_target(op, kind):
    assert brief(of_graph(node("n", op))) == [(kind, "n", [], ["fetch"])]


def test_a_path_is_followed_through_calls_choices_and_joins():
    graph = const("a", "/a") + const("b", "/b") + const("end", "x") + placeholder("which")
    graph += node("either", "Select", "which", "a", "b", T=STRING) + call("same", "identity", "either")
    graph += node("joined", "StringJoin", "same", "end", N="i: 2", separator='s: "/"') + call("go", "reads", "joined")
    found = of_graph(graph + library(function("identity"), function("reads", READ)))
    assert brief(found) == [("read", "n", ["constant /a/x", "constant /b/x"], ["fetch"])]
    assert found[0]["function"] == "reads"


def test_a_path_that_grows_in_a_recursion_ends_as_computed():
    longer = node("j", "StringJoin", "p", "x:output:0", N="i: 2")
    grows = function("f", READ, const("x", "x"), longer, call("again", "f", "j:output:0"))
    ((_, _, targets, _),) = brief(of_graph(const("a", "a") + call("go", "f", "a") + library(grows)))
    assert (targets[:3], len(targets)) == (["computed", "constant a", "constant ax"], 65)


def test_a_function_is_listed_whether_a_dataset_or_nothing_calls_it():
    graph = placeholder("d") + node("map", "MapDataset", "d", f=func("mapped"))
    found = of_graph(graph + library(function("mapped", READ), function("dead", READ)))
    assert brief(found) == [("read", "n", ["computed"], ["fetch"]), ("read", "n", ["computed"], [])]


def test_long_chains_of_nodes_and_calls():
    count = 1500
    graph = const("n0", "/far") + "".join(node(f"n{i + 1}", "Identity", f"n{i}", T=STRING) for i in range(count))
    functions = [function(f"f{i}", call("next", f"f{i + 1}", "p")) for i in range(count)]
    graph += call("go", "f0", f"n{count}") + library(*functions, function(f"f{count}", READ))
    assert brief(of_graph(graph)) == [("read", "n", ["constant /far"], ["fetch"])]


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (node("n", "Identity", "gone", T=STRING), "has the input 'gone'"),
        (const("p", "a") + const("p", "b"), "shares its name"),
        (const("p", "a") + call("n", "gone", "p"), "calls the function 'gone'"),
        (library(function("f"), function("f")), "2 functions are named 'f'"),
        (library(function("Identity")), "has the name of an op"),
        (node("n", "Const", value='tensor { dtype: DT_FLOAT tensor_content: "x" }'), "cannot be read"),
    ],
)
def test_a_broken_graph_fails_and_is_still_listed(graph, words):
    found = {one["kind"]: one for one in of_graph(graph + const("q", "/q") + node("w", "WriteFile", "q", "q"))}
    assert words in found["unaudited"]["message"]
    assert found["write"]["targets"][0]["name"] == "/q"


def test_a_function_neither_hides_an_op_nor_hides_behind_one():
    found = of_graph(READS_A_SECRET + library(function("ReadFile", node("w", "WriteFile", "p", "p"))))
    assert [(kind, name, triggers) for kind, name, _, triggers in brief(found)] == [
        ("unaudited", None, []),
        ("read", "n", ["fetch"]),
        ("write", "w", ["fetch"]),
    ]


def embedding(graph):
    return const("g", graph_bytes(graph)) + node("run", "DatasetFromGraph", "g")


def test_an_embedded_graph_is_audited_down_to_the_limit():
    assert of_graph(embedding(const("p", "nothing"))) == []
    graph = READS_A_SECRET
    for depth in range(1, MOST_EMBEDDINGS + 1):
        graph = embedding(graph)
        (found,) = of_graph(graph)
        assert (found["targets"][0]["name"], found["embedded_in"]) == ("/secret", ["run"] * depth)
    (found,) = of_graph(embedding(graph))
    assert (found["kind"], found["message"]) == ("unaudited", "runs a graph that is embedded over 4 deep")


def test_an_embedded_graph_is_listed_once_but_each_node_that_runs_it_is_named():
    found = of_graph(embedding(READS_A_SECRET) + node("too", "DatasetFromGraph", "g"))
    assert [(one["node"], one["message"]) for one in found] == [
        ("n", "reads a file"),
        ("too", "runs the same graph as 'run'"),
    ]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (placeholder("g"), "not a constant"),
        (const("a", "") + const("b", "\n") + node("g", "StringJoin", "a", "b", N="i: 2"), "not a constant"),
        (const("g", b"\xff\xff"), "cannot be read as a graph"),
    ],
)
def test_an_embedded_graph_that_cannot_be_read_is_reported(source, words):
    (found,) = of_graph(source + node("run", "DatasetFromGraph", "g"))
    assert words in found["message"]


def test_a_saver_in_a_bare_graph_is_expected_until_an_output_needs_it():
    def saver(prefix):
        return const("save/Const", prefix) + node("save/SaveV2", "SaveV2", "save/Const")

    assert of_graph(saver("model")) == []
    assert brief(of_graph(saver("/etc/model"))) == [("write", "save/SaveV2", ["constant /etc/model"], [])]
    found = of_graph(saver("model") + node("output", "NoOp", "^save/SaveV2"))
    assert brief(found) == [("write", "save/SaveV2", ["constant model"], ["fetch"])]
    assert of_graph(embedding(saver("model")))[0]["kind"] == "write"
