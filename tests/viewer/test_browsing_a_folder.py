"""Following a node through a folder's page, and links into it, in Chromium."""

import functools
import re
import urllib.parse

import pytest

import irdump
from irdump.compare.history.story import Story, follow
from irdump.compare.history.wording import story_lines
from tests.support import DATA
from tests.viewer.chromium import cut_texts, items, line_with, press, selected
from tests.viewer.pages import MODEL, blocks, write_dumps

pytestmark = pytest.mark.browser

MAIN = "__inference_step_69"
PADDING = "".join(f'node {{ name: "pad{number}" op: "NoOp" }}\n' for number in range(100))
PRODUCT = """
node { name: "product" op: "MatMul" input: "x" input: "%s" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "w" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: 5 } dim { size: 2 } } } } }
node { name: "any" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
"""


def title(page):
    return page.locator("#step h2")


def test_it_opens_with_the_error_in_sight(view, expect, tmp_path):
    passes = {"Start": PADDING + MODEL, "Break": PADDING + MODEL.replace("^x", "^gone")}
    page = view(write_dumps(tmp_path / "dumps", passes))
    expect(selected(page)).to_have_text("sum")
    expect(page.locator("#listing .remark").first).to_be_in_viewport()


def test_a_shape_error_is_red_if_shapes_are_checked(view, expect, tmp_path):
    good, bad = PRODUCT % "any" + MODEL, PRODUCT % "w" + MODEL
    folder = write_dumps(tmp_path / "dumps", {"Start": good, "Break": bad, "Idle": bad, "Mend": good})
    expect(view(folder).locator("#chart .error")).to_have_count(0)
    page = view(folder, "", "--shapes")
    expect(page.locator("#chart button")).to_have_class(["plain", "error", "error", "plain"])
    expect(page.locator("#step")).to_contain_text("BreakStops verifying here.")
    expect(selected(page)).to_have_text("product")


def told(story, event):
    """The lines that `trace --node` has for an event, without their columns."""
    alone = Story(story.folder, event.node, story.order, {"": (event,)})
    lines = [line for line in story_lines(alone) if line.startswith("  ")]
    start = lines[0].index(event.step.name) + len(event.step.name) + 2
    return [line[start:] for line in lines]


def course(track):
    return track[0]["function"] is None, *((one["step"], one["kind"], "fused" in str(one["lines"])) for one in track)


def main_tracks(tmp_path):
    """The name of the largest graph in the page that is open, and its tracks."""
    data = blocks((tmp_path / "page.html").read_text())
    graph = max(data["manifest"]["folder"]["graphs"], key=lambda graph: len(graph["steps"]))
    return graph["name"], data[graph["tracks"]]


@pytest.mark.parametrize("has_fusions", [False, True])
def test_history_tells_what_trace_tells(view, expect, dumps, tmp_path, has_fusions):
    folder = DATA / "fusion_dumps" if has_fusions else dumps
    page = view(folder)
    graph, tracks = main_tracks(tmp_path)
    names = [track[0]["node"] for track in tracks]
    # One node for each course of events. A name that is in several functions means them all to `trace`.
    samples = {course(track): track[0] for track in tracks if names.count(track[0]["node"]) == 1}
    seen, load = [], functools.cache(irdump.load)
    for first in samples.values():
        story = follow(folder, first["node"], graph=graph, load=load)
        seen += story.events[graph]
        place = {key: first[key] for key in ("function", "node") if first[key]}
        page.evaluate("(query) => (location.hash = query)", urllib.parse.urlencode(place))
        expect(selected(page)).to_have_text(first["node"])
        shown = items(page, "History").evaluate_all(
            "(all) => all.map((item) => [...item.querySelectorAll('.subject .whole, .told')].map((x) => x.textContent))"
        )
        assert sorted(shown) == sorted([event.step.name, *told(story, event)] for event in story.events[graph])
    if has_fusions:
        assert {event.kind for event in seen if event.fusion} >= {"changed", "removed"}
    else:
        assert {event.kind for event in seen} == {"present", "added", "inlined", "changed", "removed"}


def test_history_is_in_sight_and_whole(view, expect, dumps):
    page = view(dumps, "#node=folded_sum")
    page.set_viewport_size({"width": 1024, "height": 700})
    expect(items(page, "History").first).to_be_in_viewport()
    assert cut_texts(page, "#details") == []


def test_a_removed_node_stays_selected(view, expect, dumps):
    page = view(dumps, "#pass=Placer&node=unused_sin")
    press(page, "]", "]")
    expect(title(page)).to_have_text("common_subgraph_elimination")
    page.reload()
    expect(page.locator("#details header")).to_contain_text("unused_sinRemoved by model_pruner.")
    expect(page.locator("#notice")).to_be_hidden()
    page.get_by_text("Show it before").click()
    expect(line_with(page, '"unused_sin"')).to_have_attribute("aria-selected", "true")


def test_the_selection_follows_a_node_into_a_function_and_back(view, expect, dumps, tmp_path):
    page = view(dumps)
    _, tracks = main_tracks(tmp_path)
    moved = next(track[-1] for track in tracks if track[-1]["function"] and not track[0]["function"])
    page = view(dumps, f"#pass=MarkForCompilationPass&node={moved['node']}")
    press(page, "]")
    expect(page).to_have_url(re.compile(f"function={moved['function']}&node={moved['node']}$"))
    expect(selected(page)).to_have_text(moved["node"])
    press(page, "[")
    expect(page).to_have_url(re.compile(f"pass=MarkForCompilationPass&node={moved['node']}$"))


def test_search_finds_a_node_of_an_earlier_dump(view, expect, dumps):
    page = view(dumps, "#pass=BuildXlaOpsPass")
    page.fill("#search", "unused_si")
    expect(page.locator("#results .row")).to_have_text(["unused_sinSinin an earlier dump"])
    press(page, "Enter")
    expect(items(page, "History").last).to_contain_text("removed")


def test_the_link_to_a_passs_changes_has_names(view, expect, dumps):
    page = view(dumps)
    rows = page.locator("#passes .row", has_text="common_subgraph_elimination")
    expect(rows.locator(".repeat")).to_have_text(["#2"])
    rows.last.click()
    expect(title(page)).to_have_text("common_subgraph_elimination#2")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_text("Copy link").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    fragment = "#" + page.evaluate("navigator.clipboard.readText()").partition("#")[2]
    assert fragment == f"#graph={MAIN}&pass=common_subgraph_elimination&repeat=2&view=changes"
    page = view(dumps, fragment)
    expect(page.locator("#step")).to_contain_text("Grappler 1common_subgraph_elimination#2")
    expect(page.locator("#changes")).to_be_visible()


def test_a_link_by_numbers_opens_what_it_did_in_the_release(view, expect, dumps):
    page = view(dumps, "#graph=4&step=19&view=changes")
    expect(page.locator('#passes .title[aria-expanded="true"]')).to_contain_text(MAIN)
    expect(page.locator("#step")).to_contain_text("Dump 19 of 55 · Grappler 0constant_folding")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_link_to_what_is_gone_says_so(view, expect, tmp_path):
    page = view(write_dumps(tmp_path / "dumps", {"Start": MODEL, "Next": MODEL}))
    for fragment, lacking in {
        "graph=main&pass=Gone": "pass “Gone”",
        "graph=main&pass=Next&repeat=2": "pass “Next #2”",
        "graph=other&pass=Next": "graph “other”",
        "graph=1&step=3": "dump 3",
        "graph=2&step=2": "graph “2”",
    }.items():
        page.evaluate("(query) => (location.hash = query)", fragment)
        expect(page.locator("#notice")).to_have_text(f"There is no {lacking} here, so this is Start of main.")


@pytest.mark.parametrize("control", ["#chart button:last-child", '[aria-label="Next change"]'])
def test_enter_works_after_a_click_on_the_timeline(view, expect, tmp_path, control):
    page = view(write_dumps(tmp_path / "dumps", {"Start": MODEL, "Edit": MODEL.replace('"Neg"', '"Exp"')}))
    page.locator(control).click()
    expect(title(page)).to_have_text("Edit")
    press(page, "Enter")
    expect(line_with(page, "Exp(")).to_be_visible()
    expect(selected(page)).to_have_text("net/a/left")


def test_the_header_and_the_list_count_alike(view, expect, tmp_path):
    page = view(write_dumps(tmp_path / "dumps", {"Start": MODEL, "Next": MODEL}))
    expect(page.locator('#passes [aria-selected="true"] .aside')).to_have_text("5")
    expect(page.locator("#totals")).to_have_text("5 nodes · 1 function with 1 node")
