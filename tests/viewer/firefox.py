"""Starts the Firefox that is on PATH, with none of its own traffic."""

import contextlib
import os
import shutil
from unittest import mock

# Marionette's own preferences turn off updates, telemetry and the like. These stop whatever is left.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "gfx.webrender.software": True}


@contextlib.contextmanager
def firefox(folder):
    """Its profile and its log go into `folder`."""
    from marionette_driver.marionette import Marionette

    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        raise RuntimeError("no firefox is on PATH")
    with mock.patch.dict(os.environ, HOME=str(folder)):  # As root, Firefox refuses a home that is another user's.
        files = {"workspace": str(folder), "gecko_log": str(folder)}
        driver = Marionette(bin=path, app="fxdesktop", port=0, headless=True, prefs=PREFERENCES, **files)
    try:
        driver.start_session()
        driver.set_window_rect(width=1440, height=900)
        yield driver
    finally:
        driver.cleanup()
