"""Drives the page in Chromium."""

import re

import pytest

from irdump.viewer import folder_page
from tests.support import DATA, run
from tests.viewer.chromium import line_with, press, selected
from tests.viewer.pages import BROKEN, MARKUP, MODEL, no_ops, write_dumps

pytestmark = pytest.mark.browser


def test_the_ir_is_shown_and_highlighted(view, expect, tmp_path):
    page = view(MODEL)
    dump = run("dump", tmp_path / "graph").stdout.splitlines()
    assert page.locator("#listing .row").all_text_contents() == [f"{n}{line}" for n, line in enumerate(dump, 1)]
    row = line_with(page, "net/a/left")
    expect(row.locator(".op")).to_have_text("Neg")
    expect(row.locator(".name")).to_have_text('"net/a/left"')
    expect(row.locator(".type")).to_have_text(["f32", "tensor<*xf32>", "tensor<*xf32>"])
    expect(page.locator("#totals")).to_have_text("5 nodes · 1 function with 1 node")
    expect(page.locator("#verdict")).to_have_text("No problems")


def test_markup_in_a_name_stays_text_in_every_pane(view, expect):
    page = view(no_ops([MARKUP], ["after", MARKUP, f"<b>{MARKUP}"]))
    expect(page.locator("#problems")).to_contain_text(f"<b>{MARKUP}")
    page.fill("#search", "<img")
    page.locator("#results .row").first.click()
    for pane in "#details h2", "#results", "#drawing", "#crumbs":
        expect(page.locator(pane)).to_contain_text(MARKUP.removeprefix("</"))
    press(page, "o")
    expect(page.locator("#outline")).to_contain_text(MARKUP)
    expect(line_with(page, "</script><img src=x").first).to_be_visible()
    page.reload()
    expect(selected(page)).to_have_text(MARKUP)
    assert (page.locator("img").count(), page.title()) == (0, "graph · irdump")


def test_search(view, expect):
    page = view(MODEL)
    press(page, "/")
    page.keyboard.type("sum")
    results = page.locator("#results .row > :first-child")
    expect(results).to_have_text(["sum", "sum", "net/sum_of_both", "graph"])  # The last for its min_consumer.
    expect(page.locator("#listing mark")).to_have_count(4)
    press(page, "Enter", "n", "n")
    expect(selected(page)).to_have_text("net/sum_of_both")
    press(page, "N")
    expect(page.locator("#crumbs")).to_have_text("@twicesum")
    for query, found in {
        "op:addv2 BOTH": ["net/sum_of_both"],
        "cpu:0": ["sum"],
        "%Abs": ["net/a/right", "net/sum_of_both"],
        "(.*": [],
    }.items():
        page.fill("#search", query)
        expect(results).to_have_text(found)
    press(page, "Escape")
    expect(page.locator("#outline")).to_be_visible()
    expect(page.locator("#listing")).to_be_focused()


def test_from_a_value_to_its_definition_and_its_users(view, expect):
    page = view(MODEL)
    line_with(page, "net/a/right").get_by_text("%Placeholder").click()
    expect(selected(page)).to_have_text("x")
    expect(page.locator('#listing [aria-selected="true"]')).to_contain_text('name("x")')
    expect(page.locator('#listing [data-related="users"]')).to_have_count(3)
    users = page.get_by_role("region", name="Users", exact=True).locator("li")
    expect(users).to_have_text(["net/a/leftNeg", "net/a/rightAbs", "sumcontrolPartitionedCall"])
    page.go_back()
    expect(selected(page)).to_have_text("net/a/right")
    users.get_by_text("sum_of_both").click()
    expect(selected(page)).to_have_text("net/sum_of_both")


def test_into_a_function_and_back_to_its_caller(view, expect):
    page = view(MODEL, "#node=sum")
    press(page, "f")
    expect(page.locator("#overview h2")).to_have_text("@twice")
    line_with(page, "AddV2(%v").get_by_text("%v").first.click()
    expect(page.locator("#details .badge")).to_have_text("argument")
    line_with(page, "PartitionedCall(").get_by_text("@twice").click()
    page.get_by_role("region", name="Called by").get_by_role("button").first.click()
    expect(page.locator("#details .badge")).to_have_text("PartitionedCall")


def test_values_in_regions_lead_to_their_own_definition(view, expect):
    page = view(DATA / "edge/text/while_region.mlir")
    block = line_with(page, "^bb0").last
    page.locator(
        "#listing .value", has_text=re.compile(f"^{block.locator('.value').first.text_content()}$")
    ).last.click()
    expect(block).to_have_attribute("aria-selected", "true")


def test_walking_the_neighbourhood(view, expect):
    page = view(MODEL, "#node=net/sum_of_both")
    press(page, "M")  # Without the map, there is room for two steps.
    expect(page.locator('.box[data-side="inputs"] b')).to_have_text(["Placeholder", "Neg", "Abs"])
    expect(page.locator("#drawing .edge")).to_have_count(5)
    for key, name in [
        ("ArrowLeft", "net/a/left"),
        ("J", "net/a/right"),
        ("h", "x"),
        ("h", "x"),
        ("ArrowRight", "net/a/right"),
    ]:
        press(page, key)
        expect(selected(page)).to_have_text(name)
    page.locator(".box", has_text="PartitionedCall").click()
    expect(selected(page)).to_have_text("sum")
    expect(page.locator("#drawing .edge.near.control")).to_have_count(1)
    press(page, "ArrowLeft", "ArrowDown")
    expect(selected(page)).to_have_text("x")


def test_the_keyboard_in_the_ir_and_the_outline(view, expect):
    page = view(MODEL)
    press(page, "j", "j", "ArrowDown", "ArrowDown", "ArrowDown", "k")
    expect(selected(page)).to_have_text("net/a/left")
    press(page, "o")
    labels = page.locator("#outline .row :is(.label, .tail)")
    expect(labels).to_have_text(["graph", "x", "net", "a", "left", "right", "sum_of_both", "sum", "twice"])
    press(page, "ArrowLeft", "ArrowLeft", "ArrowDown", "Enter")
    expect(selected(page)).to_have_text("net/sum_of_both")
    expect(labels).to_have_count(7)
    press(page, "i", "End")
    expect(page.locator("#position")).to_have_text(re.compile(r"line (\d+) of \1"))
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Walk to an input or a user")
    press(page, "Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_narrower_drawing_reaches_one_step(view, expect):
    page = view(MODEL, "#node=net/sum_of_both")
    page.locator("#side-splitter").hover()
    page.mouse.down()
    page.mouse.move(700, 300)
    page.mouse.up()
    expect(page.locator('.box[data-side="inputs"] b')).to_have_text(["Neg", "Abs"])
    page.locator("#side-splitter").press("ArrowLeft")
    expect(page.locator("#side")).to_have_css("width", "660px")


def test_light_and_dark(view, expect):
    page = view(MODEL)
    body, white = page.locator("body"), "rgb(255, 255, 255)"
    expect(body).to_have_css("background-color", white)
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", white)
    press(page, "t")
    expect(body).to_have_css("background-color", white)


def test_links(view, expect):
    page = view(MODEL, "#function=twice&node=sum")
    expect(page.locator("#details .badge")).to_have_text("AddV2")
    press(page, "j")
    expect(page).to_have_url(re.compile(r"#line=\d+$"))
    page.reload()
    expect(page.locator("#details .badge")).to_have_text("return")
    line_with(page, "net/a/left").locator(".op").click()
    expect(page).to_have_url(re.compile("#node=net/a/left$"))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_text("Copy link").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    page.goto(page.url.replace("left", "wrong"))
    expect(page.locator("#notice")).to_have_text("There is no node “net/a/wrong” here.")


def test_a_broken_graph_opens_at_its_first_fault(view, expect):
    page = view(BROKEN)
    expect(page.locator("#verdict")).to_have_text("2 errors")
    expect(page.locator('#listing [aria-selected="true"] + .remark')).to_contain_text("error[missing-input]: 'first'")
    expect(page.locator("#listing .fault")).to_have_text(["%undefined.ghost", "%undefined.phantom"])
    expect(page.locator(".box.missing")).to_have_text("missingghost")
    press(page, "e")
    expect(selected(page)).to_have_text("second")


def test_a_hundred_thousand_nodes_of_which_one_has_thousands_of_users(view, expect):
    chain = ([f"s{n // 1000}/n{n}", f"s{(n - 1) // 1000}/n{n - 1}" if n % 20 else "hub"] for n in range(100_000))
    page = view(no_ops(["hub"], *chain), "#node=hub")
    expect(page.locator("#drawing")).to_contain_text("5,000 users")
    page.get_by_text("Show more (4,992 left)").click()
    expect(page.get_by_role("region", name="Users", exact=True).locator("li")).to_have_count(108)
    page.get_by_label("Previous users").click()
    page.locator('.box.near[data-side="users"]').last.click()
    expect(selected(page)).to_have_text("s99/n99980")
    expect(line_with(page, '"s99/n99980"')).to_be_in_viewport()
    page.fill("#search", "op:NoOp")
    expect(page.locator("#result-count")).to_have_text("100,001")
    page.locator("#listing").evaluate("list => list.scrollTop = list.scrollHeight / 2")
    expect(line_with(page, '"s50/n50005"')).to_be_in_viewport()
    press(page, "ArrowUp")
    expect(selected(page)).to_have_text("s99/n99999")
    assert page.locator("#listing .row").count() < 60
    assert page.locator("*").count() < 4000


def test_a_list_taller_than_a_browser_allows(view, expect):
    page = view(MODEL)
    page.evaluate("""() => {
      const element = html("div.code", {id: "tall"});
      byId("listing").replaceWith(element);
      window.tall = new VirtualList(element, 21);
      tall.build = (index) => html("div", {}, `row ${index}.`);
      tall.reset(5_000_000);
      element.scrollTop = element.scrollHeight;
    }""")
    expect(page.get_by_text("row 4999999.")).to_be_in_viewport(ratio=0.8)
    for index in 3_456_789, 0:
        page.evaluate("index => tall.setCursor(index)", index)
        expect(page.get_by_text(f"row {index}.")).to_be_in_viewport(ratio=0.8)


def test_the_timeline_of_a_real_folder(view, expect, dumps):
    page = view(dumps)
    expect(line_with(page, "unused_sin")).to_have_count(1)
    expect(page.locator("#passes .fold").first).to_contain_text("changed nothing")
    page.locator("#passes .row", has_text="model_pruner").first.click()
    removed = page.locator("#changes .removed", has_text="unused_sin")
    removed.click()
    removed.get_by_text("show before this pass").click()
    expect(selected(page)).to_have_text("unused_sin")
    page.go_back()
    expect(page.locator("#step h2")).to_have_text("model_pruner")

    page.locator("#passes .row", has_text="constant_folding").first.click()
    page.locator("#changes .changed", has_text="folded_sum").first.click()
    expect(page.locator("#details .badge")).to_have_text("Const")
    expect(page.get_by_role("region", name="History")).to_contain_text("constant_folding")
    press(page, "d")
    expect(line_with(page, 'name("folded_sum")')).to_have_attribute("data-change", "changed")
    press(page, "[")
    expect(page.locator("#details .badge")).to_have_text("AddV2")
    press(page, "]")
    expect(page.locator("#step h2")).to_have_text("constant_folding")
    page.reload()
    expect(page.locator("#step h2")).to_have_text("constant_folding")
    expect(selected(page)).to_have_text("folded_sum")


def test_gaps_are_rows_of_the_timeline(view, expect, tmp_path):
    passes = {"Start": MODEL, "Lost": "", "Next": MODEL.replace('"Neg"', '"Exp"'), "Last": ""}
    page = view(write_dumps(tmp_path / "dumps", passes), status=1)
    rows = ["main", "Start", re.compile("gap: .*Lost.pbtxt"), "Lost or Next", re.compile("gap: .*Last.pbtxt")]
    expect(page.locator("#passes .row")).to_contain_text(rows)
    page.locator("#passes .gap").first.click()
    expect(page.locator("#step")).to_contain_text("Lost or NextAfter an unreadable dump. 1 node with another op")


def test_a_folder_opens_where_its_graph_breaks(view, expect, tmp_path, monkeypatch):
    monkeypatch.setattr(folder_page, "_IR_BYTES", 1)
    broken = MODEL.replace('input: "^x"', 'input: "^<img src=x>"')
    page = view(write_dumps(tmp_path / "dumps", {"Start": MODEL, "Break": broken, "Undo": MODEL}))
    expect(page.locator("#step")).to_contain_text("BreakStops verifying here.")
    expect(page.locator("#notice")).to_contain_text("not the IR of 2 dumps")
    expect(page.locator("#verdict")).to_have_text("1 error")
    press(page, "]")
    expect(page.locator("#changes")).to_contain_text("'<img src=x>' removed")
    press(page, "d")
    expect(page.locator("#listing")).to_have_class("code empty")
