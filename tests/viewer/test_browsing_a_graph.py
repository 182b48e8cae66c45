"""What the page for one graph counts, finds and shows, in Chromium."""

import re

import pytest

import irdump
from tests.support import EXAMPLES
from tests.viewer.chromium import cut_texts, items, line_with, press, selected
from tests.viewer.pages import MODEL, no_ops

pytestmark = pytest.mark.browser

AWAITING = MODEL.replace('name: "r" type: DT_FLOAT }', 'name: "r" type: DT_FLOAT } control_output: "done"').replace(
    "  ret {", '  node_def { name: "done" op: "NoOp" } control_ret { key: "done" value: "done" }\n  ret {'
)


def results(page):
    return page.locator("#results .row > :first-child")


def test_results_and_inputs_are_counted_by_edge_and_apart_from_controls(view, expect):
    page = view(AWAITING, "#function=twice")
    expect(items(page, "Returns")).to_contain_text(["sum"])
    expect(items(page, "Returns")).to_have_count(1)
    expect(items(page, "Control returns")).to_have_text(["doneNoOp"])
    items(page, "Returns").click()
    expect(page.locator("#drawing h3")).to_have_text(["2 inputs", "1 user"])
    items(page, "Inputs").first.click()
    expect(items(page, "Users")).to_have_count(1)
    line_with(page, "PartitionedCall(").locator(".op").click()
    expect(page.locator("#drawing h3").first).to_have_text("1 input, 1 control")


def test_back_retraces_clicks_on_lines(view, expect):
    page = view(MODEL)
    for name in "net/a/left", "net/a/right", "net/sum_of_both":
        line_with(page, f'name("{name}")').locator(".op").click()
    for name in "net/a/right", "net/a/left":
        page.go_back()
        expect(selected(page)).to_have_text(name)


def test_enter_accepts_the_match_that_was_tried(view, expect):
    page = view(MODEL)
    page.fill("#search", "net/")
    press(page, "ArrowDown", "ArrowDown", "Enter")
    expect(selected(page)).to_have_text("net/a/right")
    press(page, "/", "Enter")
    expect(selected(page)).to_have_text("net/sum_of_both")


def test_tensor_names_and_signature_keys_are_shown_found_and_linked(view, expect):
    ((key, output),) = irdump.load(EXAMPLES / "scaler").signatures["serving_default"].outputs.items()
    node = output.tensor.partition(":")[0]
    page = view(EXAMPLES / "scaler")
    expect(items(page, "Signature serving_default").last).to_contain_text(output.tensor)
    for text in output.tensor, key, f"^{node}":
        page.fill("#search", text)
        press(page, "Enter")
        expect(selected(page)).to_have_text(node)
        press(page, "Escape", "Escape")
        expect(selected(page)).to_have_count(0)
    for text in output.tensor, key:
        page = view(EXAMPLES / "scaler", f"#node={text}")
        expect(selected(page)).to_have_text(node)
    expect(items(page, "Signatures")).to_contain_text([f"{key}serving_default {output.tensor}"])
    expect(items(page, "Results")).to_contain_text([output.tensor])
    page = view(EXAMPLES / "scaler", f"#node={node}:7")
    expect(page.locator("#notice")).to_have_text(f"There is no node “{node}:7” here.")


def test_a_filter_may_have_a_space_and_capitals(view, expect):
    page = view(MODEL.replace('x"', 'in"'))
    queries = {"op: neg": ["net/a/left"], "OP:abs": ["net/a/right"], "sum:z:0 in: @twice": ["sum"], "in:0": ["in"]}
    for query, found in queries.items():
        page.fill("#search", query)
        expect(results(page)).to_have_text(found)


def test_a_match_far_to_the_right_is_brought_into_sight(view, expect):
    names = [f"n{number}" for number in range(600)]
    page = view(no_ops(*([name] for name in names), ["near_end", *names[:100]], ["far_end", *names]))
    page.fill("#search", "near_end")
    press(page, "Enter")
    expect(page.locator('#listing [aria-selected="true"] mark')).to_be_in_viewport(ratio=0.9)
    page.fill("#search", "far_end")
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text('name("far_end")')


def test_inputs_have_their_position_and_a_placeholder_its_declared_shape(view, expect):
    page = view(MODEL)
    expect(items(page, "Inputs")).to_have_text(["xtensor<?x3xf32>"])
    line_with(page, "net/a/left").locator(".op").click()
    expect(items(page, "Inputs")).to_have_text(["0xPlaceholder tensor<?x3xf32>"])
    page = view(MODEL, "#node=net/sum_of_both", "--input-shape", "x=5,3")
    expect(items(page, "Inputs")).to_have_text(["0…/a/leftNeg tensor<5x3xf32>", "1…/a/rightAbs tensor<5x3xf32>"])


@pytest.mark.parametrize("name", ["twice", "two times"])
def test_an_op_count_finds_what_it_counted(view, expect, name):
    page = view(MODEL.replace("twice", name), f"#function={name}")
    items(page, "Op types").get_by_text("AddV2").click()
    expect(results(page)).to_have_text(["sum"])
    page.locator("#home").click()
    items(page, "Op types").get_by_text("AddV2").click()
    expect(results(page)).to_have_text(["net/sum_of_both", "sum"])


def test_a_functions_node_leads_to_its_callers(view, expect):
    page = view(MODEL, "#function=twice&node=sum")
    items(page, "Function called by").click()
    expect(page).to_have_url(re.compile("#node=sum$"))


def test_the_outline_is_in_the_order_of_the_data(view, expect):
    layers = """
    node { name: "out" op: "Neg" input: "b/mul" }
    node { name: "b/w" op: "Const" } node { name: "a/w" op: "Const" }
    node { name: "b/mul" op: "Mul" input: "between" input: "b/w" }
    node { name: "between" op: "Neg" input: "a/mul" }
    node { name: "a/mul" op: "Mul" input: "x" input: "a/w" }
    node { name: "x" op: "Placeholder" }
    """
    page = view(layers)
    page.get_by_role("tab", name="Outline").click()
    expect(page.locator("#outline .label")).to_have_text(["graph", "x", "a", "between", "b", "out"])


def test_nothing_in_the_overview_is_cut_in_a_narrow_window(view):
    page = view(EXAMPLES / "scaler", "", "--shapes")
    page.set_viewport_size({"width": 1024, "height": 700})
    assert cut_texts(page, "#overview") == []


def test_the_ir_keeps_room_when_the_window_shrinks(view):
    page = view(MODEL)
    for splitter, position in ("#dock-splitter", (900, 100)), ("#side-splitter", (1000, 100)):
        page.locator(splitter).hover()
        page.mouse.down()
        page.mouse.move(*position)
        page.mouse.up()
    page.set_viewport_size({"width": 900, "height": 500})
    listing, dock = (page.locator(pane).bounding_box() for pane in ("#listing", "#dock"))
    assert listing["height"] >= 100 and listing["width"] >= 150
    assert dock["y"] + dock["height"] <= 500
