"""`python page_open.py PAGE.html` prints the seconds from navigation to the first rendered rows of IR."""

import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2]))

from tests.viewer.chromium import chromium

# The page's own clock starts at navigation. A task queued from an animation frame runs once that frame is painted.
WATCH = """
window.firstRows = new Promise((resolve) => {
  new MutationObserver((_, observer) => {
    if (!document.querySelector("#listing .row")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, subtree: true });
});
"""


def seconds_to_open(path):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(WATCH)
        page.wait_for_timeout(2000)  # A browser that has just started is still busy with itself.
        page.goto(pathlib.Path(path).resolve().as_uri())
        page.wait_for_selector("#listing .row")
        return page.evaluate("window.firstRows") / 1000


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"{seconds_to_open(sys.argv[1]):.2f}")
