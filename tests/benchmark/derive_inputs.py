"""From train_100k.pb in the current folder, write a copy with one node changed and a graph of ten copies."""

import pathlib

from irdump.protos.messages import message_class

GraphDef = message_class("GraphDef")


def copy_under(scope, data):
    graph = GraphDef.FromString(data)
    for node in graph.node:
        node.name = scope + node.name
        node.input[:] = [f"^{scope}{name[1:]}" if name.startswith("^") else scope + name for name in node.input]
        if "_class" in node.attr:
            located = node.attr["_class"].list.s
            located[:] = [name.replace(b"loc:@", f"loc:@{scope}".encode()) for name in located]
    return graph.SerializeToString()


def main():
    data = pathlib.Path("train_100k.pb").read_bytes()
    edited = GraphDef.FromString(data)
    next(node for node in edited.node if node.op == "AddV2").op = "Sub"
    pathlib.Path("train_100k_edited.pb").write_bytes(edited.SerializeToString())
    pathlib.Path("train_1m.pb").write_bytes(b"".join(copy_under(f"r{number}/", data) for number in range(10)))


if __name__ == "__main__":
    main()
