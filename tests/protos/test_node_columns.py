from hypothesis import given
from hypothesis import strategies as st

from irdump.protos.messages import raw_class
from irdump.protos.node_columns import read_nodes

# With the mark that separates the nodes, and with the empty value that stands for an absent one.
TEXTS = st.sampled_from(["a", "é", "", "\0"])
BYTES = TEXTS.map(str.encode)
PARTS = st.fixed_dictionaries(
    {},
    optional={
        "name": TEXTS,
        "op": TEXTS,
        "input": st.lists(TEXTS, max_size=2),
        "device": TEXTS,
        "attr": st.lists(BYTES, max_size=2),
        "experimental_debug_info": BYTES,
        "experimental_type": st.lists(BYTES, max_size=2),
    },
).map(lambda fields: raw_class("NodeDef")(**fields).SerializeToString())


def by_protobuf(data):
    node = raw_class("NodeDef").FromString(data)
    inputs, entries, full_types = tuple(node.input), tuple(node.attr), tuple(node.experimental_type)
    return node.name, node.op, inputs, node.device, entries, node.experimental_debug_info, full_types


def by_columns(nodes):
    return [row for batch in read_nodes(nodes) for row in zip(*batch, strict=True)]


@given(st.lists(st.lists(PARTS, max_size=2).map(b"".join), max_size=4))
def test_columns_hold_what_protobuf_reads_from_each_node(nodes):
    assert by_columns(nodes) == list(map(by_protobuf, nodes))


def test_a_large_node_is_read_alone_and_in_its_place():
    sizes = [1, 1, 1 << 18, 1, 1]
    nodes = [
        raw_class("NodeDef")(name=str(n), attr=[bytes(size + 1)]).SerializeToString() for n, size in enumerate(sizes)
    ]
    assert [batch.names for batch in read_nodes(nodes)] == [["0", "1"], ["2"], ["3", "4"]]
