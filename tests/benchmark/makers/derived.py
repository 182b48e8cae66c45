"""Inputs that are made from a binary GraphDef."""

import pathlib

import tensorflow as tf
from google.protobuf import text_format


def _read(source):
    return tf.compat.v1.GraphDef.FromString(pathlib.Path(source).read_bytes())


def text_proto(source, out):
    out.write_text(text_format.MessageToString(_read(source)))


def with_one_node_changed(source, out):
    graph = _read(source)
    next(node for node in graph.node if node.op == "AddV2").op = "Sub"
    out.write_bytes(graph.SerializeToString())


def ten_copies(source, out):
    out.write_bytes(b"".join(_under(f"r{number}/", _read(source)).SerializeToString() for number in range(10)))


def _under(scope, graph):
    for node in graph.node:
        node.name = scope + node.name
        node.input[:] = [f"^{scope}{name[1:]}" if name.startswith("^") else scope + name for name in node.input]
        if "_class" in node.attr:
            located = node.attr["_class"].list.s
            located[:] = [name.replace(b"loc:@", f"loc:@{scope}".encode()) for name in located]
    return graph
