import random
import re
import time
import tracemalloc

import pytest
from google.protobuf import text_format
from hypothesis import given

from irdump.errors import ParseError
from irdump.protos import text_library
from irdump.protos.messages import message_class
from irdump.protos.text_proto import format_text_proto, parse_text_proto
from tests.edits import edit_text, randoms
from tests.graphs import graph_defs
from tests.protos.text_readers import with_fast_path, with_library

GraphDef = message_class("GraphDef")
NODE = 'node {\n  name: "n"\n  op: "Const"\n  attr {\n    key: "a"\n    value {\n      %s\n    }\n  }\n}\n'
PLAIN = NODE % "i: 1"

LAYOUTS = {
    "as written": lambda text: text,
    "comments": lambda text: "# {\n" + text.replace("\n", '  # "a" }\n\n#\n'),
    "tabs": lambda text: re.sub(r"(?m)^ +", "\t", text),
    "no indent": lambda text: re.sub(r"(?m)^ +", "", text),
    "line ends": lambda text: text.replace("\n", " \r\n"),
    "one line": lambda text: re.sub(r"\n *", " ", text),
    "angle brackets": lambda text: re.sub(r"(?m)^( *)\}$", r"\1>", text.replace(" {\n", ": <\n")),
    "separators": lambda text: re.sub(r"(?<!\{)\n", " ,\n", text),
    "single quotes": lambda text: re.sub(r'(?m)^( *\w+: )"(.*)"$', r"\1'\2'", text),
    "split strings": lambda text: re.sub(r'(?m)^( *\w+: )"(\w?)', r'\1"\2"\n"', text),
    "lists": lambda text: re.sub(r"(?m)^( *(?:input|[a-z]+_val)): (.*)$", r"\1: [\2] \1: []", text),
}


@pytest.fixture
def library_words(monkeypatch):
    """All that the library is given."""
    words, parse_lines = [], text_format.ParseLines

    def recording(lines, *args, **options):
        return parse_lines((words.append(line) or line for line in lines), *args, **options)

    monkeypatch.setattr(text_library.text_format, "ParseLines", recording)
    return words


def test_reads_every_layout_without_the_library(library_words):
    @given(graph_defs())
    def check(data):
        written = format_text_proto(GraphDef.FromString(data))
        wanted = text_format.Parse(written, GraphDef()).SerializeToString(deterministic=True), ()
        library_words.clear()
        for layout in LAYOUTS.values():
            assert with_fast_path(layout(written)) == wanted
        assert not library_words

    check()


@given(graph_defs(), randoms())
def test_reads_and_refuses_edited_text_as_the_library_does(data, random):
    written = format_text_proto(GraphDef.FromString(data)) or PLAIN
    for layout in random.sample(list(LAYOUTS.values()), 3):
        text = layout(written)
        for edited in edit_text(text, random), text[: random.randrange(len(text))]:
            assert with_fast_path(edited) == with_library(edited)


@pytest.mark.parametrize(
    "text",
    [
        'node {\n  name: "a"\n  name: "b"\n}\n',
        'node { name: "" name: "a" name: "b" }',
        'node {\n  name: "\\377"\n}\n',
        "version: 2147483648\n",
        NODE % 'i: 1\n s: "both"',
        NODE % "list { i: [1, 2,] }",
        NODE % "list { i: [1 2] }",
        NODE % "i: [1]",
        NODE % "i:",
        NODE % "i 1",
        NODE % ", i: 1",
        NODE % "i: 1,, ",
        NODE % 's: "\\x"',
        NODE % 's: "open',
        "library { function {} } library {}",
        'node { name: "a" attr {} op: "A" } node { op: "B" attr {} op: "A" }',
        'node { name: "a" attr {} } node < name: "a" attr {} }',
        "node { attr { value {} } attr { value <} } }",
        'node: "a"\n',
        "version {\n}\n",
        'node {\n  name: "a"\n',
        "node { attr { }",
        "node { >",
        "node {} }",
    ],
)
def test_the_library_says_what_is_wrong_and_where(text):
    with pytest.raises(text_format.ParseError) as wanted:
        text_format.Parse(text, GraphDef())
    with pytest.raises(ParseError) as said:
        parse_text_proto("GraphDef", text)
    assert (said.value.line, said.value.column) == (wanted.value.GetLine(), wanted.value.GetColumn())
    assert str(said.value) == with_library(text)


@pytest.mark.parametrize(
    "field", ["i: 0x1F", "f: 1.5f", "b: True", 's: "\\u00e9"', "list { i: 1 i: 010 i: - 2 }", "list { i: [1, 0x2] }"]
)
def test_an_unusual_spelling_sends_only_its_field_to_the_library(field, library_words):
    text = f"graph_def {{ {PLAIN * 50}{NODE % field}{PLAIN * 50} }}"
    read = with_fast_path(text, "MetaGraphDef")
    assert 0 < len(library_words) < 12
    assert read == with_library(text, "MetaGraphDef")


@pytest.mark.parametrize("colon", [": ", ":", " : "])
def test_a_run_of_unusual_numbers_goes_to_the_library_at_once(colon, monkeypatch):
    calls = []
    read_spans = text_library.read_spans
    monkeypatch.setattr(text_library, "read_spans", lambda *given: calls.append(given) or read_spans(*given))
    text = NODE % ("list { " + f"f{colon}1.5f " * 100 + f"i{colon}7 " * 3 + "}")
    listed = GraphDef.FromString(parse_text_proto("GraphDef", text)).node[0].attr["a"].list
    assert (listed.f, listed.i, len(calls)) == ([1.5] * 100, [7] * 3, 1)


def test_a_text_that_ends_in_a_string_of_many_quotes_is_refused_in_linear_time():
    start = time.process_time()
    said = with_fast_path('node { attr { value { s: "[' + r"{\"a\": 1}, " * 30_000)
    assert "may be truncated" in said
    assert time.process_time() - start < 5  # A search from each quote takes minutes.


@pytest.mark.parametrize("cut", ["node { na", "node { attr { value { type: DT_FLO"])
def test_half_a_name_at_the_end_is_truncation_and_no_misspelling(cut):
    assert "may be truncated" in with_fast_path(cut)
    assert "may be truncated" not in with_fast_path(f"{cut} ")


def test_a_name_that_is_not_utf_8_is_a_syntax_error():
    assert with_fast_path(NODE % "type: \udc90DT_FLOAT").startswith("7:13: error[syntax]: DataType has no value")


def test_an_expanded_any_is_left_to_the_library():
    text = "meta_info_def { any_info { [type.googleapis.com/tensorflow.VersionDef] { producer: 3 } } tags: 'a' }"
    data, _ = with_fast_path(text, "MetaGraphDef")
    assert message_class("MetaGraphDef").FromString(data).meta_info_def.any_info.value == b"\x08\x03"


@pytest.mark.parametrize("ending", [NODE % "j: 1" + "}", PLAIN[:-9], "", "} graph_def {}", "} }"])
def test_an_error_at_the_end_does_not_send_the_rest_to_the_library(ending, library_words):
    text = f"graph_def {{ {PLAIN * 100}{ending}"
    said = with_fast_path(text, "MetaGraphDef")
    assert len(library_words) < 20
    assert said == with_library(text, "MetaGraphDef")
    assert "error[syntax]" in said


@pytest.mark.parametrize("ending", ['"  # The weights.', '\\u00e9"', '" j: 1', '" s: "again"', "", '\\xZ"'])
def test_a_long_string_takes_memory_in_proportion_to_its_length(ending):
    content = random.Random(0).randbytes(300_000)
    literal = format_text_proto(message_class("AttrValue")(s=content)).strip().removesuffix('"')
    text = NODE % (literal + ending)
    with_fast_path(NODE % "j: 1")  # The imports do not count.
    tracemalloc.start()
    try:
        outcome = with_fast_path(text)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 5 * len(text)
    if ending.endswith(("weights.", 'e9"')):
        assert GraphDef.FromString(outcome[0]).node[0].attr["a"].s.removesuffix("\xe9".encode()) == content
    else:
        assert outcome.startswith("7:")
