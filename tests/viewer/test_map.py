"""Drives the map in Chromium."""
# ruff: noqa: RUF001

import itertools
import json
import random
import re
from xml.etree import ElementTree

import pytest

from irdump.viewer import folder_page
from tests.support import DATA, run
from tests.viewer.maps import TRAINING, branching_network, dense, node, placeholder, residual_network
from tests.viewer.pages import BROKEN, MARKUP, MODEL, no_ops, write_dumps

pytestmark = pytest.mark.browser

RESIDUAL = residual_network([2, 5, 3])


def box(page, label):
    return page.locator("#map-view").get_by_role("treeitem", name=label, exact=True).first


def labels(page, level=None):
    """Of the drawn boxes, or of those at one depth, in the order of the data."""
    boxes = page.locator(f".map-box[aria-level='{level}']" if level else ".map-box")
    return boxes.evaluate_all("boxes => boxes.map((box) => box.ariaLabel)")


def texts(page, label):
    return box(page, label).locator("text").all_text_contents()


def toggle(page, *path):
    for label in path:
        box(page, label).locator(".toggle").dispatch_event("click")


def closed(page):
    page.get_by_role("button", name="Close all").click()
    return page


def current(page):
    return page.locator(".map-box[aria-selected=true]")


def marks(page):
    """By label, for the boxes that have any."""
    found = {label: box(page, label).locator(".mark").all_text_contents() for label in labels(page)}
    return {label: shown for label, shown in found.items() if shown}


def rectangles(page, selector):
    return page.locator(selector).evaluate_all("all => all.map((one) => one.getBoundingClientRect().toJSON())")


def camera(page):
    transform = page.locator("#map-view > svg > g").get_attribute("transform")
    return [float(number) for number in re.findall(r"-?[\d.]+(?:e-?\d+)?", transform)]


def test_layers_with_flat_names_are_grouped_by_prefix(view):
    page = closed(view(RESIDUAL))
    assert labels(page) == ["x", "stage1", "stage2", "stage3", "probabilities"]
    assert texts(page, "stage2") == ["stage2", "160 params", "5 × block · 10 MatMul · 10 Relu", "160 MACs"]
    assert page.locator("#map-foot").inner_text() == "320 params · 320 MACs · for a batch of 1"
    assert page.locator("#map-view .shape").all_text_contents() == ["1×4"] * 4
    toggle(page, "stage2", "stage2_block1")
    assert labels(page, 3) == ["stage2_block1_a", "stage2_block1_b", "stage2_block1_add"]


def test_the_first_screen_opens_a_block_and_shows_everything(view):
    page = view(RESIDUAL)
    assert "stage1_block1_add" in labels(page)
    (pane,) = rectangles(page, "#map-view")
    assert all(pane["top"] <= one["top"] and one["bottom"] <= pane["bottom"] for one in rectangles(page, ".map-box"))


def test_blocks_are_found_by_their_shape_and_repeats_are_stacked(view):
    page = closed(view(branching_network(["Relu", "Tanh", "Tanh", "Tanh", "Tanh", "Sigmoid"])))
    assert labels(page, 1) == ["x", "dense", "dense_1", "dense_2", "mixed0", "mixed1", "mixed2 … mixed4", "mixed5"]
    assert texts(page, "mixed2 … mixed4")[0] == "3 more like the above"


def test_a_prefix_that_data_leaves_and_enters_again_makes_no_group(view):
    names = ["x", "a_first", "b", "a_second", "c", "d", "e_one", "e_two"]
    graph = placeholder() + "".join(node(name, "Neg", source) for source, name in itertools.pairwise(names))
    assert labels(view(graph), 1) == [*names[:-2], "e"]


@pytest.mark.parametrize("seed", range(3))
def test_boxes_do_not_overlap_and_every_edge_is_drawn_downwards(view, seed):
    chance = random.Random(seed)
    sources = [chance.sample(range(number), min(number, chance.randint(1, 3))) for number in range(14)]
    page = view(
        no_ops(*([f"n{'x' * number}", *(f"n{'x' * one}" for one in own)] for number, own in enumerate(sources)))
    )
    places = dict(zip(labels(page), rectangles(page, ".map-box .body"), strict=True))
    assert len(places) == 14
    for a, b in itertools.combinations(places.values(), 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
    for number, own in enumerate(sources):
        assert all(places[f"n{'x' * one}"]["bottom"] < places[f"n{'x' * number}"]["top"] for one in own)
    assert page.locator("#map-view .edge.control").count() == sum(map(len, sources))


def test_a_cycle_is_drawn(view):
    page = view(no_ops(["a", "c"], ["b", "a"], ["c", "b"]))
    assert (sorted(labels(page)), page.locator("#map-view .head").count()) == (["a", "b", "c"], 3)


@pytest.mark.parametrize("reach", [1, 50, 20_000])
def test_a_large_flat_graph_draws_few_boxes_wherever_it_is_opened(view, reach, expect):
    chance = random.Random(reach)
    nodes = ([f"n{n}", f"n{n - 1}", f"n{chance.randrange(max(0, n - reach), n)}"] for n in range(1, 6000))
    page = view(no_ops(["n0"], *nodes), "#node=n4321")
    expect(current(page)).to_have_attribute("aria-label", "n4321")
    assert len(labels(page)) < 150


def test_folds_open_when_asked_for(view):
    page = view(TRAINING)
    assert labels(page) == ["x", "logits", "loss"]
    assert "16 params" in texts(page, "logits")
    for fold, label in ("gradients", "update"), ("constants", "rate"), ("setup", "init"):
        assert label not in labels(page)
        page.locator("#map-folds").get_by_text(fold).click()
        assert label in labels(page)


def test_a_folded_node_points_at_its_user_or_at_its_fold(view, expect):
    expect(current(view(TRAINING, "#node=w"))).to_have_attribute("aria-label", "logits")
    expect(view(TRAINING, "#node=update").locator(".holds-selection")).to_have_text("gradients")


def test_the_map_and_the_ir_keep_in_step(view, expect):
    page = closed(view(RESIDUAL))
    page.evaluate("location.hash = 'node=stage3_block2_b/MatMul'")
    expect(current(page)).to_have_attribute("aria-label", "MatMul")
    expect(current(page)).to_be_in_viewport()
    page.keyboard.press("Escape")
    assert "stage3_block2" not in labels(page)
    box(page, "probabilities").click()
    expect(page.locator("#listing [aria-selected=true]")).to_contain_text('name("probabilities")')


def test_a_box_has_details_and_a_link(view, expect):
    page = closed(view(RESIDUAL))
    box(page, "stage3").dblclick()
    box(page, "stage3_block2").click()
    expect(page.locator("#overview")).to_contain_text(re.compile(r"Parameters\s*32.*stage3_block2_b/kernel", re.S))
    expect(page).to_have_url(re.compile(r"#box=stage3_block2_\*$"))
    page.go_back()
    expect(current(page)).to_have_attribute("aria-label", "stage3")
    page = view(RESIDUAL, "#box=stage3_block2_*")
    expect(current(page)).to_have_attribute("aria-label", "stage3_block2")
    expect(view(RESIDUAL, "#box=stage9_*").locator("#notice")).to_contain_text("There is no box")


def test_a_link_to_a_box_opens_the_folds_that_it_needs(view, expect):
    graph = TRAINING + node("gradients/logits_grad/Neg", "Neg", "gradients/logits_grad/MatMul")
    page = view(graph)
    page.locator("#map-folds").get_by_text("gradients").click()
    box(page, "gradients").click()
    expect(page).to_have_url(re.compile("#box=gradients/logits_grad/&show=gradients$"))
    page.reload()
    expect(current(page)).to_have_attribute("aria-label", "gradients")


def test_keys_walk_open_and_close(view, expect):
    page = closed(view(RESIDUAL))
    for key in "m", "ArrowDown", "ArrowDown", "ArrowDown", "Enter", "ArrowDown":
        page.keyboard.press(key)
    expect(current(page)).to_have_attribute("aria-label", "stage2_block1")
    page.keyboard.press("Backspace")
    expect(current(page)).to_have_attribute("aria-label", "stage2")
    expect(current(page)).to_have_attribute("aria-expanded", "false")
    page.keyboard.press("M")
    expect(page.locator("#map")).to_be_hidden()


def test_pan_zoom_and_fit(view):
    page = view(RESIDUAL)
    x, y, scale = fitted = camera(page)
    box(page, "x").hover()
    page.mouse.down()
    middle = rectangles(page, ".map-box .body")[0]
    page.mouse.move(middle["x"] + middle["width"] / 2 + 30, middle["y"] + middle["height"] / 2 + 50, steps=2)
    page.mouse.up()
    assert camera(page) == pytest.approx([x + 30, y + 50, scale], abs=1)
    assert current(page).count() == 0
    page.keyboard.press("+")
    assert camera(page)[2] == pytest.approx(1.25 * scale)
    page.get_by_role("button", name="Fit").click()
    assert camera(page) == fitted
    page.locator("#map-view").dispatch_event("wheel", {"deltaY": 40})
    assert camera(page) == pytest.approx([x, y - 40, scale])
    page.locator("#map-view").dispatch_event("wheel", {"deltaY": 40, "ctrlKey": True})
    assert camera(page)[2] < scale


def test_a_call_opens_in_place(view, expect):
    page = view(MODEL, "#function=twice&node=sum")
    expect(current(page)).to_have_attribute("aria-level", "2")
    expect(page.locator(".map-box[aria-label=sum][aria-level='1']")).to_have_attribute("aria-expanded", "true")


def test_a_saved_model_starts_at_its_layers_and_a_loop_opens_at_its_body(view, expect):
    model = DATA / "models/bilstm"
    page = view(model)
    expect(page.locator("#map-start")).to_have_value("serving_default")
    assert not any("PartitionedCall" in label for label in labels(page))
    count = json.loads(run("info", model, "--format", "json").stdout)["multiply_adds"]
    assert f"≥ {count['count']} MACs" in page.locator("#map-foot").inner_text()
    page.locator("#search").fill("op:While")
    page.keyboard.press("Enter")
    page.keyboard.press("m")
    page.keyboard.press("Enter")
    expect(page.locator(".map-box[aria-label*=while_body]")).to_have_attribute("aria-expanded", "true")
    assert "placeholder_2" in labels(page)
    page.locator("#map-start").select_option("graph")
    assert "StatefulPartitionedCall" in labels(page)


def test_the_regions_of_an_op_open_in_place(view, expect):
    page = view(DATA / "expected/text/while_region.mlir")
    page.locator("#search").fill("op:Sub")
    page.keyboard.press("Enter")
    expect(current(page)).to_contain_text("Sub")
    expect(box(page, "region 1")).to_have_attribute("aria-expanded", "true")


def test_the_ir_opens_where_the_map_does(view, expect):
    page = view(DATA / "whole_models/keras_with_captured_constants")
    expect(page.locator("#listing")).to_contain_text('name("sequential')
    expect(page.locator("#listing")).not_to_contain_text("tfg.graph")


def test_a_node_lists_its_variables_with_their_statistics(view, expect):
    page = view(DATA / "whole_models/keras_with_captured_constants")
    page.locator("#search").fill("op:While")
    page.keyboard.press("Enter")
    variables = page.locator("#details").get_by_label("Variables")
    expect(variables).to_contain_text(re.compile(r"recurrent_kernel\s*f32 2x8\s*min -0\.\d+ max 0\.\d+ mean"))


def test_a_fault_is_marked_on_the_closed_box_that_holds_it(view):
    page = closed(view(RESIDUAL.replace('input: "stage2_block4_a/out"', 'input: "ghost"')))
    assert marks(page) == {"stage2": ["✕1"]}
    assert marks(closed(view(MODEL.replace('op: "AddV2" input: "v" input: "v"', 'op: "AddV2" input: "v"')))) == {
        "sum": ["✕1"]
    }
    assert {"ghost", "second"} <= set(labels(view(BROKEN)))


EDITED = residual_network([2, 4, 3]).replace(
    '"stage3_block1_a/out" op: "Relu"', '"stage3_block1_a/out" op: "Tanh"'
) + dense("stage1_block2_extra", "stage1_block1_add")


def test_two_models_open_at_the_changes(view, expect, tmp_path):
    (new := tmp_path / "new.pbtxt").write_text(EDITED)
    page = view(RESIDUAL, "", new)
    expect(page.locator("#changes")).to_contain_text("stage1_block2_extra/MatMul")
    assert marks(closed(page)) == {"stage1": ["+3"], "stage2": ["−7"], "stage3": ["~3"]}
    box(page, "stage3").click()
    expect(page.locator("#changes [aria-selected=true]")).to_contain_text("stage3_block1")
    page.keyboard.press("[")
    expect(page.locator("#step h2")).to_have_text("old")
    assert marks(page) == {}


def test_a_new_function_is_marked_on_its_call(view, tmp_path):
    (new := tmp_path / "new.pbtxt").write_text(MODEL)
    old = MODEL[: MODEL.index('node { name: "sum"')] + "versions { producer: 2000 }"
    assert marks(closed(view(old, "", new))) == {"sum": ["+2"]}


def test_a_pass_is_marked_in_full_and_open_boxes_stay_open(view, expect, tmp_path, monkeypatch):
    monkeypatch.setattr(folder_page, "_CHANGES_A_STEP", 2)
    page = closed(view(write_dumps(tmp_path / "dumps", {"first": RESIDUAL, "second": EDITED})))
    toggle(page, "stage1")
    page.keyboard.press("]")
    expect(box(page, "stage1_block2").locator(".mark")).to_have_text("+3")
    assert page.locator("#map-foot .chip").all_text_contents() == ["+3", "−7", "~3"]


def test_the_saved_svg_stands_alone_and_keeps_names_as_text(view):
    page = view(no_ops([MARKUP.replace("/", "|")], ["after", MARKUP.replace("/", "|")]))
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert download.value.suggested_filename == "graph.svg"
    elements = list(ElementTree.parse(download.value.path()).iter())
    assert {element.tag.split("}")[1] for element in elements} == {"svg", "g", "rect", "path", "text", "title"}
    assert any(MARKUP.replace("/", "|") in (element.text or "") for element in elements)
    fills = [element.get("fill") for element in elements if element.tag.endswith(("rect", "text"))]
    assert all(re.fullmatch(r"rgb\(\d+, \d+, \d+\)", fill) for fill in fills)
