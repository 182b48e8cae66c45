"""Whether a file is named as a graph. That decides what to say of a file, and never how it is read."""

import re

GRAPH_SUFFIX = re.compile(r"\.(?:pb|pbtxt|txtpb|textproto|mlir)(?:\.gz)?$")


def has_graph_suffix(file: str) -> bool:
    return bool(GRAPH_SUFFIX.search(file))


def is_named_as_graph(file: str) -> bool:
    """A checkpoint's meta graph counts too."""
    return has_graph_suffix(file) or file.endswith(".meta")
