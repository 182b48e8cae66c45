import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import irdump
from irdump.errors import printable
from irdump.ir import Function, Graph, Module, Operation
from irdump.viewer.dot import dot_chunks
from tests.support import DATA, module_from, run
from tests.viewer.pages import BROKEN, MARKUP, MODEL

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
SVG = "{http://www.w3.org/2000/svg}"


def drawn(source):
    """What Graphviz draws without a warning: the lines of text of each node, edge and cluster."""
    result = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True)
    assert result.stderr == b""
    found = {"node": [], "edge": [], "cluster": []}
    for group in ElementTree.fromstring(result.stdout).iter(f"{SVG}g"):
        found.get(group.get("class"), []).append([text.text for text in group.iter(f"{SVG}text")])
    return found


def dot_of(module):
    return "".join(dot_chunks(module))


def test_nodes_edges_and_functions():
    text = dot_of(module_from(MODEL))
    assert 'b0n4 [label="sum\\nPartitionedCall\\n@twice"]' in text
    assert "b0n3 -> b0n4\n  b0n0 -> b0n4 [style=dashed]\n" in text
    assert 'subgraph cluster_b1 {\n    label="@twice"' in text
    assert text.count("->") == 9


def test_a_selection_says_how_many_edges_lead_out_of_it(tmp_path):
    (tmp_path / "m.pbtxt").write_text(MODEL)
    text = run("dump", tmp_path / "m.pbtxt", "--format", "dot", "--around", "net/a/left", "--shapes").stdout
    assert 'label="x\\nPlaceholder\\n(2 more edges)"' in text
    assert 'label="net/a/left\\nNeg"]' in text
    assert text.count('[label="?x3xf32"]') == text.count("->") == 2
    assert "twice" not in text


def test_a_missing_input_is_drawn():
    assert 'label="ghost\\nmissing"' in dot_of(module_from(BROKEN))


def test_many_callees_are_cut_short():
    branches = " ".join(f'func {{ name: "f{number}" }}' for number in range(11))
    module = module_from(f'node {{ name: "n" op: "NoOp" attr {{ key: "_all" value {{ list {{ {branches} }} }} }} }}')
    assert '@f7\\nand 3 more"' in dot_of(module)


def test_a_region_is_a_cluster_that_leads_to_its_op():
    text = dot_of(irdump.load(DATA / "edge/text/if_region.mlir"))
    assert text.count('label="region ') == text.count("[style=dotted]") > 0


@needs_graphviz
@pytest.mark.parametrize(
    "name",
    [
        MARKUP,
        '"] x -> y [label="',
        "back\\",
        r"\N\G\l\n",
        "<b>x</b>",
        "{a|<p>b}",
        "&#60;&lt;",
        "a\nb\0\x1b",
        "größe😀",
        "\udcff",
    ],
)
def test_graphviz_shows_any_name_as_it_is(name):
    module = Module(Graph(operations=[Operation(name, name)]), [Function(name=name, operations=[Operation("NoOp")])])
    picture = drawn(dot_of(module))
    assert sorted(picture["node"]) == sorted([[printable(name)] * 2, ["NoOp"]])
    assert (picture["cluster"], picture["edge"]) == ([[f"@{printable(name)}"]], [])


@needs_graphviz
def test_graphviz_takes_a_very_long_name():
    ((name, _),) = drawn(dot_of(Module(Graph(operations=[Operation("NoOp", "a" + "\\" * 50_000 + "z")]))))["node"]
    assert name == "a" + "\\" * 59 + "..." + "\\" * 59 + "z"


@needs_graphviz
@pytest.mark.parametrize("file", ["valid/v1_loop.pbtxt", "valid/generic_function.pbtxt", "text/while_region.mlir"])
def test_graphviz_draws_every_operation(file):
    module = irdump.load(DATA / "edge" / file)
    count = sum(len(body.walk()) + sum(len(region.arguments) for region in body.regions()) for body in module.bodies())
    assert len(drawn(dot_of(module))["node"]) == count
