import base64
import hashlib
import re

import irdump
from irdump.viewer.graph_page import graph_page
from tests.support import DATA, EXAMPLES, ROOT, module_from, run
from tests.viewer.pages import BROKEN, MARKUP, MODEL, no_ops, snapshot_in


def view(path, *options):
    result = run("view", path, "-o", "-", *options)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def test_nodes_edges_and_calls():
    data = snapshot_in(graph_page(module_from(MODEL)))
    assert data["nodes"]["name"] == ["x", "net/a/left", "net/a/right", "net/sum_of_both", "sum", "v", "sum", ""]
    assert data["edges"] == {
        "count": [0, 1, 1, 2, 2, 0, 2, 1],
        "back": [1, 2, 2, 1, 1, 4, 1, 1, 1],
        "port": [0, 0, 0, 0, 0, -1, 0, 0, 0],
    }
    assert data["spellings"] == {"5": ["%v", "%v.ctl"]}
    call = data["kinds"][data["nodes"]["kind"][4]]
    assert (call["device"], [data["bodies"][body]["symbol"] for body in call["callees"]]) == (
        "/device:CPU:0",
        ["@twice"],
    )
    assert ["Tin", "[f32]"] in [data["attributes"][number] for number in call["attributes"]]


def test_a_broken_graph_has_each_fault_on_its_line(tmp_path):
    (tmp_path / "broken.pbtxt").write_text(BROKEN)
    data = snapshot_in(view(tmp_path / "broken.pbtxt", "--shapes"))
    assert [(found["code"], found["line"], found["operand"]) for found in data["diagnostics"]] == [
        ("missing-input", 3, 1),
        ("missing-input", 4, 0),
    ]
    assert data["spellings"]["3"][0] == "%undefined.ghost"


def test_a_functions_fault_is_on_its_first_line():
    data = snapshot_in(
        graph_page(module_from(MODEL.replace("library {", 'library { function { signature { name: "twice" } }')))
    )
    (fault,) = [found for found in data["diagnostics"] if found["node"] is None]
    assert data["lines"][fault["line"]].startswith("  tfg.func @twice(")


def test_shapes(tmp_path):
    (tmp_path / "m.pbtxt").write_text(MODEL)
    for options, result in ([], "*xf32"), (["--shapes"], "?x3xf32"), (["--input-shape", "x=5,3"], "5x3xf32"):
        assert snapshot_in(view(tmp_path / "m.pbtxt", *options))["lines"][3].endswith(f"-> (tensor<{result}>)")


def test_a_saved_model_has_its_signatures_and_the_name_of_its_folder():
    page = view(EXAMPLES / "scaler")
    data = snapshot_in(page)
    (serving,) = [signature for signature in data["signatures"] if signature["name"] == "serving_default"]
    assert [end["role"] for end in serving["endpoints"]] == ["in", "out"]
    assert all(end["node"] in data["nodes"]["name"] for end in serving["endpoints"])
    assert "<title>scaler · irdump</title>" in page
    assert str(EXAMPLES) not in page + str(data)


def test_source_locations():
    graph, traces = DATA / "edge/valid/debug_original_names.pbtxt", DATA / "not_graphs/stack_traces.pbtxt"
    frames = [frame for stack in snapshot_in(view(graph, "--debug-info", traces))["stacks"] for frame in stack]
    assert frames and all(re.fullmatch(r".+\.py:\d+", frame) for frame in frames)


def test_markup_in_names_never_reaches_the_html():
    module = irdump.import_graph(no_ops([MARKUP]))
    module.origin.file = "<img src=x>.pb"
    page = graph_page(module)
    assert "<img" not in page
    assert snapshot_in(page)["nodes"]["name"] == [MARKUP]


def test_the_policy_allows_just_the_assets_and_every_asset_is_there():
    page = graph_page(module_from(""))
    policy = re.search('Content-Security-Policy" content="([^"]*)"', page)[1]
    inlined = [text for _, text in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)]
    assets = [path.read_text("utf-8") for path in (ROOT / "irdump/viewer/assets").iterdir() if path.suffix != ".html"]
    assert sorted(inlined) == sorted(assets)
    digests = {base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in assets}
    assert set(re.findall("'sha256-([^']*)'", policy)) == digests
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy


def test_bad_input_leaves_the_output_alone(tmp_path):
    (tmp_path / "out.html").write_text("before")
    assert run("view", DATA / "not_graphs/b.h5", "-o", tmp_path / "out.html").exit_code == 1
    assert run("view", tmp_path / "absent.pb", "-o", tmp_path / "out.html").exit_code == 2
    assert (tmp_path / "out.html").read_text() == "before"
