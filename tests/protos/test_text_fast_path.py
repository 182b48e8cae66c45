import pytest
from hypothesis import given
from hypothesis import strategies as st

from irdump.errors import ParseError
from irdump.protos.messages import message_class
from irdump.protos.text_fast_path import encode_quickly
from irdump.protos.text_proto import format_text_proto, parse_with_library
from tests.graphs import graph_defs

GraphDef = message_class("GraphDef")


def canonical(data):
    return GraphDef.FromString(data).SerializeToString(deterministic=True)


def assert_agrees_or_gives_up(text):
    if (data := encode_quickly(text, GraphDef.DESCRIPTOR)) is not None:
        assert canonical(data) == parse_with_library("GraphDef", text)


@given(graph_defs(), st.randoms(use_true_random=True))
def test_reads_what_machines_write_as_the_library_does_and_no_more(data, random):
    text = format_text_proto(GraphDef.FromString(data))
    assert canonical(encode_quickly(text, GraphDef.DESCRIPTOR)) == parse_with_library("GraphDef", text)
    lines = text.splitlines(keepends=True)
    lines[random.randrange(len(lines))] = random.choice([*lines, "", "# note\n"])
    assert_agrees_or_gives_up("".join(lines))


@pytest.mark.parametrize(
    "text",
    [
        'node {\n  name: "a"\n  name: "b"\n}\n',
        'node {\n  name: "\\377"\n}\n',
        "version: 2147483648\n",
        'node {\n  attr {\n    value {\n      i: 1\n      s: "both"\n    }\n  }\n}\n',
        'node: "a"\n',
        "version {\n}\n",
        'node {\n  name: "a"\n',
    ],
)
def test_leaves_every_error_to_the_library(text):
    assert encode_quickly(text, GraphDef.DESCRIPTOR) is None
    with pytest.raises(ParseError):
        parse_with_library("GraphDef", text)
