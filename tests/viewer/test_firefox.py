"""Opening, links and Back in Firefox, from `file://`. They look at the address and the details, not at the layout."""

import contextlib

import pytest

from tests.support import run
from tests.viewer.firefox import firefox
from tests.viewer.pages import BROKEN, MARKUP, MODEL, no_ops

pytestmark = pytest.mark.browser

STATE = """
const text = (selector) => document.querySelector(selector)?.textContent ?? null;
return {
  address: location.hash,
  page: location.href.split("#")[0],
  node: text("#details:not([hidden]) h2"),
  op: text("#details:not([hidden]) .badge"),
  verdict: text("#verdict"),
  notice: text("#notice"),
  step: text("#step h2"),
  box: document.querySelector(".map-box[aria-selected=true]")?.getAttribute("aria-label") ?? null,
};
"""


class Tab:
    def __init__(self, driver, folder):
        self.driver, self._folder = driver, folder
        self.url = (folder / "page.html").as_uri()

    def open(self, source, fragment=""):
        """Opens the page for a path, or for a graph in bytes, from a blank page."""
        if isinstance(source, bytes):
            (self._folder / "graph").write_bytes(source)
            source = self._folder / "graph"
        assert run("view", source, "-o", self._folder / "page.html").exit_code == 0
        self.driver.navigate("about:blank")
        self.driver.navigate(self.url + fragment)

    def click(self, selector):
        self._wait().until(lambda driver: driver.find_elements("css selector", selector))[0].click()

    def press(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def expect(self, **wanted):
        from marionette_driver.errors import TimeoutException

        def state():
            return {key: value for key, value in self.driver.execute_script(STATE).items() if key in wanted}

        with contextlib.suppress(TimeoutException):  # The assertion says what differs.
            self._wait().until(lambda _: state() == wanted)
        assert state() == wanted

    def _wait(self):
        from marionette_driver import Wait

        return Wait(self.driver, timeout=30)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as started:
        yield started


@pytest.fixture
def tab(driver, tmp_path):
    return Tab(driver, tmp_path)


def test_a_page_opens(tab):
    tab.open(MODEL.encode())
    tab.expect(verdict="No problems", notice="", node=None)


def test_a_broken_graph_opens_at_its_error_and_back_leaves_it(tab):
    tab.open(BROKEN.encode())
    tab.expect(verdict="2 errors", node="first")
    tab.driver.go_back()
    tab.expect(page="about:blank")


def test_links(tab):
    tab.open(MODEL.encode(), "#function=twice&node=sum")
    tab.expect(node="sum", op="AddV2")
    tab.driver.navigate(f"{tab.url}#node=sum:0")
    tab.expect(node="sum", op="PartitionedCall")
    tab.driver.navigate(f"{tab.url}#node=gone")
    tab.expect(node=None, notice="There is no node “gone” here.")


def test_a_link_to_a_box_of_the_map_and_back(tab):
    tab.open(MODEL.encode(), "#box=net/a/")
    tab.expect(box="a", notice="")
    tab.click('.map-box[aria-label="x"] .title')
    tab.expect(box="x", node="x", address="#node=x")
    tab.driver.go_back()
    tab.expect(box="a", node=None)


def test_the_address_of_a_name_with_markup_survives_a_reload(tab):
    tab.open(no_ops([MARKUP], ["after", MARKUP]), "#node=after")
    tab.click('#details [aria-label="Control inputs"] button')
    tab.expect(node=MARKUP)
    tab.driver.refresh()
    tab.expect(node=MARKUP, notice="")


def test_back_and_forward_retrace_the_selection(tab):
    way = ["net/sum_of_both", "net/a/left", "x"]
    tab.open(MODEL.encode(), f"#node={way[0]}")
    for name in way[1:]:
        tab.click('#details [aria-label="Inputs"] button')
        tab.expect(node=name, address=f"#node={name}")
    for name in reversed(way[:-1]):
        tab.driver.go_back()
        tab.expect(node=name, address=f"#node={name}", page=tab.url)
    tab.driver.go_forward()
    tab.expect(node=way[1])
    tab.press("b")
    tab.expect(node=way[0])


def test_links_and_back_in_a_folder(tab, dumps):
    tab.open(dumps, "#graph=4&step=19&node=folded_sum")
    tab.expect(step="constant_folding", node="folded_sum", op="Const")
    tab.click('[aria-label="Previous change"]')
    address = "#graph=__inference_step_69&pass=common_subgraph_elimination&node=folded_sum"
    tab.expect(step="common_subgraph_elimination", op="AddV2", address=address)
    tab.driver.go_back()
    tab.expect(step="constant_folding", op="Const")
    tab.open(dumps, address)
    tab.expect(step="common_subgraph_elimination", node="folded_sum", notice="")
