"""Puts the assets and the data together as one HTML file that loads nothing else."""

from __future__ import annotations

import base64
import hashlib
import html
import importlib.resources
import json
import os
import string
import zlib

from irdump.errors import printable
from irdump.viewer.snapshot import Json

_STYLES = ["theme", "layout", "lists", "dock", "timeline", "map"]
_SCRIPTS = [
    # A file may use an earlier one as it loads, and any other later on.
    *["dom", "graph", "syntax", "lists", "panes", "address", "keys"],
    *["listing", "outline", "search", "problems", "drawing", "details", "overview"],
    *["changes", "passes", "tracks", "history", "timeline"],
    *["map_model", "map_boxes", "map_grouping", "map_marks", "map_captions", "map_layout", "map_drawing"],
    *["map_opening", "map_camera", "map_controls", "map_saving", "map_details", "map"],
    "app",
]


class Page:
    """Gathers blocks of data. Each is JSON, compressed and in base64, so that nothing in it can be taken for markup."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self.size = 0
        """Of the blocks so far, in bytes."""

    def add(self, value: object) -> str:
        """The name by which the page's `readBlock` finds the value. Equal values are stored once."""
        block = _encoded(value)
        if block not in self._names:
            self._names[block] = str(len(self._names))
            self.size += len(block)
        return self._names[block]

    def html(self, title: str, manifest: Json) -> str:
        """The whole page. It starts by reading `manifest`."""
        styles = [_asset(f"{name}.css") for name in _STYLES]
        scripts = [_asset(f"{name}.js") for name in _SCRIPTS]
        blocks = [(_encoded(manifest), "manifest"), *self._names.items()]
        policy = (
            f"default-src 'none'; script-src {_hashes(scripts)}; style-src {_hashes(styles)}; img-src data:; "
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        )
        return string.Template(_asset("page.html")).substitute(
            title=html.escape(printable(title)),
            policy=policy,
            styles="\n".join(f"<style>{style}</style>" for style in styles),
            data="\n".join(f'<script type="text/plain" id="block-{name}">{block}</script>' for block, name in blocks),
            scripts="\n".join(f"<script>{script}</script>" for script in scripts),
        )


def title_of(path: str) -> str:
    """The name of a file without its folders. A SavedModel goes by its own folder."""
    folder, name = os.path.split(os.path.abspath(path) if path else "module")
    return os.path.basename(folder) if name in ("saved_model.pb", "saved_model.pbtxt") else name


def _asset(name: str) -> str:
    return (importlib.resources.files("irdump.viewer") / "assets" / name).read_text("utf-8")


def _encoded(value: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode())).decode()


def _hashes(sources: list[str]) -> str:
    digests = (base64.b64encode(hashlib.sha256(source.encode()).digest()).decode() for source in sources)
    return " ".join(f"'sha256-{digest}'" for digest in digests)
