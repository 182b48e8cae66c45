"""Whether a file is named as a graph. That decides what to say of a file, and never how it is read."""

import re

GRAPH_SUFFIX = re.compile(r"\.(?:pb|pbtxt|txtpb|textproto|mlir)(?:\.gz)?$")


def has_graph_suffix(file: str) -> bool:
    return bool(GRAPH_SUFFIX.search(file))
