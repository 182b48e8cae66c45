"""Starts the Chromium that is on PATH, with none of its own traffic, and finds the parts of a page in it."""

import contextlib
import shutil

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        raise RuntimeError("no chromium is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def selected(page):
    return page.locator("#details:visible h2")


def line_with(page, text):
    return page.locator("#listing .row", has_text=text)


def items(page, title):
    return page.get_by_role("region", name=title, exact=True).locator("li")


def cut_texts(page, pane):
    """The texts in a pane that are wider than their boxes."""
    is_cut = "(part) => part.clientWidth && part.scrollWidth > part.clientWidth + 1"
    return page.locator(f"{pane} span").evaluate_all(f"(all) => all.filter({is_cut}).map((part) => part.textContent)")
