import contextlib
import random
import re
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lark.parsers.lalr_parser_state import ParserState

import irdump
from irdump import PrintFlags
from irdump.errors import ParseError
from irdump.text.literals import bytes_literal, unquote
from irdump.text.parsing.parser import parse_text
from tests.edits import edit_text, randoms, sound_modules
from tests.graphs import graph_defs

GRAPH = "module {\ntfg.graph #tf_type.version<producer = 1, min_consumer = 0> {\n%s\n}\n}"
F32 = "tensor<*xf32>"
GENERIC = PrintFlags(generic=True, debug_info=True, hex_larger_than=2)
FORMS = [
    PrintFlags(),
    GENERIC,
    PrintFlags(debug_info=True, value_users=True),
    PrintFlags(debug_info=True, local_scope=True, hex_larger_than=-1),
]
LAYOUTS = {
    "as printed": lambda text: text,
    "tabs": lambda text: re.sub(r"(?m)^ +", "\t", text),
    "no indent": lambda text: re.sub(r"(?m)^ +", "", text),
    "line ends": lambda text: text.replace("\n", "  \r\n"),
    "comments": lambda text: text.replace("\n", ' // {a = "b"} loc(#c)\n\n  // %d = NoOp\n'),
}
FUNCTION = f"""tfg.func @f(%x: {F32} {{tfg.name = "x"}},
    %y: {F32} loc("y.py":1:2))
  -> ({F32} {{tfg.name = "z"}})
  attributes {{tf._shapes = [#tf_type.shape<2>, #tf_type.shape<*>], is_stateful}} {{
  %z, %c = A(%x, %y) [%x.ctl] name("z\\22") : ({F32}, {F32}) -> ({F32}) loc(callsite(fused["a", "b"] at "c"))
  %d = Call device("/cpu:0") name("d") {{f = #tf_type.func<@f, {{}}>, value = dense<[[1, 2]]> : tensor<1x2xi32>}}
  return(%z) [%c {{tfg.name = "c"}}] : {F32}
}}
"""


def outcome(text, *, fast_path):
    """All that a caller can see of a parse, but for the column of an error."""
    try:
        module = parse_text(text, "", fast_path=fast_path)
    except ParseError as error:
        return error.line, error.cause, error.help
    ops = [op for body in module.bodies() for op in (*body.arguments, *body.walk())]
    return irdump.to_text(module, GENERIC), [part.line for part in (*ops, *module.functions)]


def assert_agrees(text):
    assert outcome(text, fast_path=True) == outcome(text, fast_path=False)


def tokens_for_lark(text):
    """How many tokens Lark's parser is fed."""
    with mock.patch.object(ParserState, "feed_token", autospec=True, side_effect=ParserState.feed_token) as feed:
        with contextlib.suppress(ParseError):
            irdump.parse(text)
        return feed.call_count


def nodes(count, odd_line=""):
    lines = [f'%v{n}, %c{n} = Neg(%v0) name("n{n}") {{n = {n}}} : ({F32}) -> ({F32})' for n in range(count)]
    return GRAPH % "\n".join([*lines[: count // 2], odd_line, *lines[count // 2 :]])


@given(graph_defs(), randoms())
def test_reads_printed_text_in_any_layout_as_the_grammar_does(data, random):
    module = irdump.import_graph(data)
    for flags in random.sample(FORMS, 2):
        assert_agrees(random.choice(list(LAYOUTS.values()))(irdump.to_text(module, flags)))


@given(randoms())
def test_reads_and_refuses_edited_text_as_the_grammar_does(random):
    module = random.choice([random.choice(sound_modules()), irdump.parse(FUNCTION)])
    text = irdump.to_text(module, random.choice(FORMS))
    for edited in edit_text(text, random), edit_text(text, random), text[: random.randrange(len(text))]:
        assert_agrees(edited)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('{a = "x", b = ["y"]}', '{a = "}", b = [""]}'),
        ('{a = "x"}', '{a = "\\41"}'),
        ('{"a" = "x"}', '{"b" = "y"}'),
        ('{a = #s, "b" = 1}', '{a = #s, "c" = 1}'),
        ('{a = dense<"x"> : tensor<!tf_type.string>}', '{a = dense<"y"> : tensor<!tf_type.string>}'),
        ("{a = 1}", "{a = 1 : i32}"),
        ("{a = 1}", "{b = {a = (f32) -> f32}}"),
        ("", "\n: () -> (tensor<f32>)"),
    ],
)
def test_a_node_takes_nothing_from_one_that_only_looks_like_it(first, second):
    assert_agrees('#s = "s"\n' * ("#s" in first) + GRAPH % f"%a = A {first}\n%b = A {second}\n%c = A")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("@f", "private @g"),
        ("%y", "%x"),
        (f"%y: {F32}", "%y: i32"),
        (f"%y: {F32}", f"%y: {F32} loc(#nowhere)"),
        ("-> (", "// {\n-> ("),
        ("return(%x)", "return(%y)"),
        (f"(%x) : {F32}", f"(%x) : {F32}\n, {F32}"),
        ("return(%x)", 'return(%x) [%y.ctl {tfg.name = "c"}]'),
        ("return(%x)", 'return(%x) {_mlir_name = "r"}'),
    ],
)
def test_a_function_takes_nothing_from_one_that_only_looks_like_it(old, new):
    first = f"tfg.func @f(%x: {F32},\n%y: {F32})\n-> ({F32}) {{\nreturn(%x) : {F32}\n}}\n"
    second = first.replace(old, new)
    assert_agrees(first + first + second + second + first)


def test_an_alias_that_is_defined_twice_is_reported_before_a_later_error():
    assert_agrees('#a = loc("a")\n#a = loc("b")\n#c = loc("c") ?')


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("flags", FORMS, ids=["custom", "generic", "comments", "local scope"])
def test_more_functions_are_no_more_work_for_lark(flags, layout):
    def text(count):
        functions = "".join(FUNCTION.replace("@f", f"@f{n}").replace(":1:", f":{n}:") for n in range(count))
        return LAYOUTS[layout](irdump.to_text(irdump.parse(functions), flags))

    assert_agrees(text(2))
    assert tokens_for_lark(text(9)) == tokens_for_lark(text(3))


@pytest.mark.parametrize(
    "odd_line", ["%x =\n NoOp", "NoOp", "%x = NoOp {a = 1; b = 2}", "%x = NoOp [%nowhere]", "% x = NoOp"]
)
def test_an_odd_line_costs_only_its_own_reading(odd_line):
    assert_agrees(nodes(6, odd_line))
    assert tokens_for_lark(nodes(60, odd_line)) == tokens_for_lark(nodes(6, odd_line))


def test_an_odd_line_leaves_its_functions_arguments_and_other_nodes_on_the_fast_path():
    def text(count):
        arguments = ", ".join(f'%a{n}: {F32} {{tfg.name = "a{n}"}}' for n in range(count))
        before, after = ("".join(f"%{stem}{n} = NoOp\n" for n in range(count)) for stem in "bc")
        return (
            f"tfg.func @f({arguments}) attributes {{a = {list(range(count))}}} {{\n{before}%x =\nNoOp\n{after}return }}"
        )

    assert_agrees(text(3))
    assert tokens_for_lark(text(30)) == tokens_for_lark(text(3))


@pytest.mark.parametrize("line", ["%%x = NoOp {a = %s}", "%%x =\n NoOp {a = %s}"])
@pytest.mark.parametrize(("element", "element_type"), [("1.5", "f32"), ("-1", "i64"), ('"a>"', "!tf_type.string")])
def test_a_longer_constant_is_no_more_work_for_lark(line, element, element_type):
    def text(count):
        return GRAPH % (
            line % f"dense<[{', '.join([f'[{element}, {element}]'] * count)}]> : tensor<{count}x2x{element_type}>"
        )

    assert_agrees(text(3))
    assert tokens_for_lark(text(500)) == tokens_for_lark(text(3))


@pytest.mark.parametrize(
    "line",
    [
        "%%x = NoOp {a = dense<%s> : tensor<!tf_type.string>}",
        '%%x = NoOp {a = dense<["", %s]> : tensor<2x!tf_type.string>}',
        "%%x = NoOp {a = [%s]}",
        "%%x = NoOp name(%s)",
        "%%x = NoOp loc(%s)",
        "%%x =\n NoOp {a = %s}",
        "%%x = NoOp {a = %s; b = 1}",
    ],
)
def test_a_long_string_takes_memory_in_proportion_to_its_length(line):
    literal = bytes_literal(random.Random(0).randbytes(200_000))
    text = GRAPH % (line % literal)
    outcome(GRAPH % (line % '""'), fast_path=True)  # The imports and the tables do not count.
    tracemalloc.start()
    try:
        with contextlib.suppress(ParseError):
            module = irdump.parse(text)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(text)
    assert ";" in line or literal in irdump.to_text(module, GENERIC)


@given(st.binary(max_size=300) | st.lists(st.sampled_from([b"\\", b'"', b"n", b"5C", b"\0"])).map(b"".join))
def test_a_string_is_spelled_a_byte_at_a_time_and_reads_back(data):
    for repeated in data, data * 70:
        assert bytes_literal(repeated)[1:-1] == "".join(bytes_literal(bytes([byte]))[1:-1] for byte in repeated)
        assert unquote(bytes_literal(repeated)) == repeated


@pytest.mark.parametrize("unit", [b"\\", b"\\\0", b"a\\\\41", b"\xff"])
def test_a_string_of_many_blocks_reads_back(unit):
    for lead in b"", b"a", b"ab":
        assert unquote(bytes_literal(lead + unit * 50_000)) == lead + unit * 50_000


def test_named_escapes_are_read_from_the_left():
    assert unquote(r'"\\n\n\\\t\"\5cn\\41"') == b'\\n\n\\\t"\\n\\41'
    for wrong in r'"\4"', r'"\x41"', r'"\4\n"', r'"\r"':
        with pytest.raises(ValueError, match="unknown escape"):
            unquote(wrong)
