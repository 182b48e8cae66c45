"""Names the files that a folder of graphs is converted to."""

from __future__ import annotations

import os
from collections import Counter

from irdump.files.folders import graph_paths


def output_paths(folder: str, target: str, suffix: str) -> dict[str, str]:
    """Each input's output. It keeps its own suffix too where it would otherwise clash with another file."""
    outputs = os.path.join(os.path.realpath(target), "")
    is_apart = not os.path.join(os.path.realpath(folder), "").startswith(outputs)
    sources = [path for path in graph_paths(folder) if not (is_apart and os.path.realpath(path).startswith(outputs))]
    whole = {source: os.path.join(target, os.path.relpath(source, folder)) for source in sources}
    short = {source: os.path.splitext(path)[0] + suffix for source, path in whole.items()}
    claims = Counter(map(os.path.realpath, [*short.values(), *sources, *(path + suffix for path in whole.values())]))
    return {s: short[s] if claims[os.path.realpath(short[s])] == 1 else whole[s] + suffix for s in sources}
