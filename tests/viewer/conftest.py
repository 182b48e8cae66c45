"""Fixtures for Chromium. Any error in a page's console, and any request beyond its own file, fails the test."""

import shutil

import pytest

from tests.support import DATA, run
from tests.viewer.chromium import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    return expect


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(viewport={"width": 1440, "height": 860})


@pytest.fixture
def view(context, tmp_path):
    """Opens the page for a path, or for a graph in text or in bytes."""
    page = context.new_page()
    complaints = []
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: request.url.startswith(tmp_path.as_uri()) or complaints.append(request.url))

    def opened(source, fragment="", *options, status=0):
        if isinstance(source, str | bytes):
            (tmp_path / "graph").write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / "graph"
        assert run("view", source, "-o", tmp_path / "page.html", *options).exit_code == status
        page.goto("about:blank")
        page.goto((tmp_path / "page.html").as_uri() + fragment)
        page.wait_for_selector(".code:focus")
        return page

    yield opened
    page.close()
    assert complaints == []


@pytest.fixture
def dumps(tmp_path):
    shutil.unpack_archive(DATA / "dump_folder/dumps.tar.gz", tmp_path)
    return tmp_path / "dumps"
