"""A module never differs from itself, however broken it is."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import irdump
from irdump.compare import diff
from tests.compare.graphs import FLOAT, call, function, library, lines, node
from tests.graphs import graph_defs
from tests.support import DATA, module_from

TEXTS = [path.read_text(errors="replace") for path in sorted((DATA / "edge").glob("*/*.mlir"))]
VALUE = re.compile(r"%[\w$.-]+")
STRING = re.compile(r'"[^"\n]*"')
CHAINED = """
tfg.func generic @f(%x: !tf_type.tensor {tfg.name = "x"}) -> (!tf_type.tensor {tfg.name = "y"}) {
  %node, %ctl = Unique(%x) name("node") : (!tf_type.tensor) -> (!tf_type.tensor)
  %first = get_result(%node) "idx" : 0
  %second = get_result(%first) "y" : 0
  return(%second) : !tf_type.tensor
}
"""


def compare_with_itself(read):
    """Returns whether the input could be read at all."""
    try:
        module = read()
    except irdump.InputError:
        return False
    for other in module, module.copy(), read():
        found = diff(module, other)
        assert (lines(found), found.renumbered) == ([], ())
    return True


@st.composite
def edited(draw, texts):
    """Text with a few values or strings replaced by others of the same text, or lines dropped or repeated."""
    text = draw(texts)
    for kind in draw(st.lists(st.sampled_from([VALUE, VALUE, STRING, None]), max_size=3)):
        if kind is None:
            rows = text.splitlines(keepends=True)
            row = draw(st.integers(0, len(rows)))
            rows[row : row + 1] *= draw(st.sampled_from([0, 2]))
            text = "".join(rows)
        elif matches := list(kind.finditer(text)):
            old, new = (draw(st.sampled_from(matches)) for _ in range(2))
            text = text[: old.start()] + new[0] + text[old.end() :]
    return text


printed_graphs = graph_defs().map(lambda data: irdump.to_text(irdump.import_graph(data)))
many_examples = settings(max_examples=3 * settings().max_examples)


def assert_text_equal_to_itself(text):
    compare_with_itself(lambda: irdump.parse(text))


@many_examples
@given(edited(st.sampled_from([CHAINED, *TEXTS])))
@example(CHAINED)
@example(CHAINED.replace("get_result(%node)", "get_result(%second)"))
def test_edited_examples(text):
    assert_text_equal_to_itself(text)


@settings(max_examples=settings().max_examples // 2)
@given(edited(printed_graphs))
def test_edited_text_of_generated_graphs(text):
    assert_text_equal_to_itself(text)


@st.composite
def broken_graphs(draw):
    """Names repeat or are missing, and inputs make cycles or name nothing, in the graph and in its functions."""
    names, callees = st.sampled_from(["a", "b", "c", ""]), st.sampled_from(["f", "f_1", "f_2"])
    sources = st.sampled_from(["a", "b", "c", "a:1", "^a", "^b", "a:y:0", "b:y:0", "gone", "^gone"])

    def body(field):
        text = ""
        for _ in range(draw(st.integers(0, 5))):
            op = draw(st.sampled_from(["Neg", "AddV2", "NextIteration", "f", "call"]))
            if op == "call":
                text += call(draw(names), draw(callees), draw(sources), field)
            else:
                text += node(draw(names), op, *draw(st.lists(sources, max_size=2)), extra=FLOAT, field=field)
        return text

    functions = [
        function(name, body("node_def"), arguments=draw(st.lists(names, max_size=2)), returned=draw(sources))
        for name in draw(st.lists(callees, max_size=3))
    ]
    return body("node") + library(*functions) + "versions { producer: 2000 }"


@many_examples
@given(broken_graphs())
def test_broken_graphs(text):
    assert compare_with_itself(lambda: module_from(text))


def test_every_example_file():
    paths = sorted((DATA / "edge").glob("*/*.*"))
    assert sum(compare_with_itself(lambda path=path: irdump.load(path)) for path in paths) > 100


@pytest.mark.parametrize(("old", "new"), [('"idx"', '"other"'), ('"y" : 0', '"y" : 1'), ("(%node)", "(%x)")])
def test_a_change_in_a_chain_of_get_results_is_still_found(old, new):
    assert not diff(irdump.parse(CHAINED), irdump.parse(CHAINED.replace(old, new))).is_equal
