import concurrent.futures
import os
import signal
import threading

import pytest

import irdump
from irdump.errors import ParseError
from irdump.ir import Float, Integer, dtype_named
from irdump.text.parsing.linking import Linker
from irdump.text.parsing.parser import parse_text
from tests.reference.cases import expected_text
from tests.support import DATA, node_named, run

GRAPH = "tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {\n%s\n}"
F32 = "tensor<*xf32>"


def refusal(text):
    with pytest.raises(ParseError) as caught:
        irdump.parse(text, "g.mlir")
    return caught.value


def attribute(text):
    return irdump.parse(GRAPH % f"NoOp {{a = {text}}}").graph.operations[0].attributes["a"]


def test_a_graph_needs_no_module_around_it():
    assert str(irdump.parse(GRAPH % '%c = NoOp name("n")')).startswith(
        "module {\n  tfg.graph #tf_type.version<producer = 1"
    )


def test_takes_what_other_mlir_tools_write():
    text = "#a-b = 1\nbuiltin.module {" + GRAPH % "NoOp {a = #a-b}" + "}\n{-#\n dialect_resources: { builtin: {} }\n#-}"
    assert irdump.parse(text).graph.operations[0].attributes == {"a": 1}


def test_a_syntax_error_shows_its_place_and_what_was_expected():
    assert str(refusal(GRAPH % '  %c = NoOp name("n") {a = 1; b = 2}')).splitlines() == [
        "g.mlir:2:29: error[syntax]: expected `,`, `:` or `}`, found ';'",
        '      %c = NoOp name("n") {a = 1; b = 2}',
        "                                ^",
    ]


def test_a_value_defined_twice_points_to_both_places():
    said = str(refusal(GRAPH % "%c = NoOp\n%d = NoOp\n %c = NoOp"))
    assert "g.mlir:4:2: error[syntax]: %c is defined twice" in said
    assert "g.mlir:2:1: note: it is first defined here" in said


def test_a_use_of_another_type_points_to_both_places():
    said = str(refusal((DATA / "edge/invalid/use_type_differs_from_definition.mlir").read_text()))
    assert "g.mlir:6:22: error[syntax]: %source is used as tensor<*xi32>, but its type is tensor<*xf32>" in said
    assert "g.mlir:5:5: note: it is defined here as tensor<*xf32>" in said


def test_an_error_in_the_middle_of_printed_lines_has_its_column():
    lines = [f"    %v{n}, %c{n} = Neg(%v{max(n - 1, 0)}) : ({F32}) -> ({F32})" for n in range(9)]
    lines[4] = lines[4].replace("(%v3)", "(%v33)")
    error = refusal(GRAPH % "\n".join(lines))
    assert (error.line, error.column, error.cause, error.help) == (
        6,
        20,
        "%v33 is never defined",
        "did you mean '%v3'?",
    )


@pytest.mark.parametrize(
    "odd_line",
    [
        '%x = NoOp {a = "one, b = two", c = {d = 1, e = 2}}',
        "%x = NoOp {a = 1} // {b = 2}",
        "%x = NoOp {a = 1} // was {a = 1, z = 3}",
        '%x = NoOp {a = "//", z = 3} // loc(#nowhere)',
        '%x = NoOp name("x")\n  {a = 1}',
        '%x = NoOp name("x") loc("a}")',
        '%x = tfg.NoOp {_mlir_name = "x", flag}',
        '%x = "tfg.NoOp"(%c0) {_mlir_name = "x"} : (!tf_type.control) -> !tf_type.control',
        '%x = NoOp {big = dense<"0x' + "0102" * 2000 + '"> : tensor<4000xi8>, z = 1}',
        "%y,\n%x = Const : () -> (tensor<f32>)",
    ],
)
def test_the_fast_path_is_not_fooled(odd_line):
    text = GRAPH % "\n".join(["%c0 = NoOp", "%c1 = NoOp", odd_line, "%c2 = NoOp [%x]", "%c3 = NoOp"])
    assert str(parse_text(text, "", fast_path=True)) == str(parse_text(text, "", fast_path=False))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("%c = ", "expected the name of an op"),
        ("%c = NoOp {a = }", "expected an attribute value"),
        ("%c = NoOp : ", "a type"),
        ("%c = NoOp loc(3)", "expected a location"),
        ("%c = NoOp name(\u201cn\u201d)", "curly quotes"),
        ("%c =\xa0NoOp", "no-break spaces"),
        ("\x1b[36m%c\x1b[0m = NoOp", "a terminal's colours"),
        ("# note", "a comment starts with //"),
        ("%c = NoOp {a = 1, a = 2}\n%d = NoOp\n%e = NoOp", "given twice"),
        ('%c = NoOp name("\\q")', "unknown escape"),
        ("%c#1 = NoOp", "`#` picks a result"),
        ("%c:2 = NoOp", "has 1 result, the last of them its control, but names 2"),
        ("%c:9999999999999 = NoOp", "but names 9,999,999,999,999"),
        ("%c = NoOp\n%d = NoOp [%c#1]", "%c has no result #1"),
        (f"%x, %c = A : () -> ({F32})\n%d = NoOp [%x]", "is used as !tf_type.control"),
        ("%x, %c = A : () -> (f32)", "must have a tensor type"),
        ("NoOp {a = (f32) -> f32}", "cannot be a function type"),
        ("NoOp {a = [{b = array<i32: 1>}]}", "cannot stand inside an attribute"),
        ("NoOp {a = 300 : i8}", "does not fit i8"),
        ("NoOp {a = 1.5 : i32}", "expected an integer"),
        ("NoOp {a = 1 : f8E5M2}", "a number cannot have the type"),
        ("NoOp {a = float32}", "did you mean 'f32'?"),
        ("NoOp {a = #nowhere}", "unknown attribute or alias"),
        ("NoOp {a = complex<f16>}", "f32 or f64 parts"),
        ("NoOp {a = !tf_type.string<tensor<f32>>}", "only a resource or variant"),
        ("NoOp {a = tensor<2x*xf32>}", "`*` stands alone"),
        ("NoOp {a = tensor<tensor<f32>>}", "cannot have elements of type"),
        ("NoOp {a = #tf_type.shape<2x>}", "expected a size"),
        ("NoOp {a = #tf_type.full_type<tensro>}", "did you mean 'tensor'?"),
        ("NoOp {a = #tf_type.version<producer = 1, min_consumer = 1, bad_consumers = [f32]>}", "32-bit integers"),
        ("NoOp {a = dense<1> : tensor<?xi32>}", "a known shape"),
        ("NoOp {a = dense<1> : tensor<-1xi32>}", "unknown dimension"),
        ("NoOp {a = dense<1> : tensor<!tf_type.f32ref>}", "ref type"),
        ("NoOp {a = dense<1> : tensor<!tf_type.qint8>}", "no dense form"),
        ("NoOp {a = dense<> : tensor<2xi32>}", "has no elements"),
        ("NoOp {a = dense<[[1], [2, 3]]> : tensor<2x2xi32>}", "differ in shape"),
        ("NoOp {a = dense<true> : tensor<f32>}", "expected an element of type f32"),
        ("NoOp {a = dense<1> : tensor<!tf_type.string>}", "expected an element of type !tf_type.string"),
        ('NoOp {a = dense<"0x010"> : tensor<2xi8>}', "pairs of hex digits"),
        ('NoOp {a = dense<"0x010203"> : tensor<2xi8>}', "has 3 bytes, but tensor<2xi8> takes 2"),
        ('NoOp {a = dense<"0x0102"> : tensor<2xi1>}', "neither 00 nor 01"),
        ('NoOp {a = #tf_type<tensor_proto : "0x41"> : tensor<si4>}', "must be the hex of"),
        (f'NoOp {{a = #tf_type<tensor_proto : "0x{b"tftensor$dtype: 0".hex()}"> : tensor<si4>}}', "cannot be read"),
        (f'NoOp {{a = #tf_type<tensor_proto : "0x{b"tftensor$dtype: 1".hex()}"> : tensor<si4>}}', "holds tensor<f32>"),
        ("NoOp loc(#never)", "never defined"),
        ('"tf.Add"() : () -> ()', "another dialect"),
        ('"tfg.get_result"() : () -> ()', "wrong number of results"),
        ('"tfg.A"() : (tensor<f32>) -> !tf_type.control', "lists 1 operand type"),
        ("module {}", "cannot stand inside"),
        ('NoOp name("a") {_mlir_name = "b"}', "name is given twice"),
    ],
)
def test_syntax_errors_are_explained(body, words):
    error = refusal(GRAPH % body)
    assert words in str(error)
    assert error.line >= 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GRAPH % "" + GRAPH % "", "a second time"),
        ("module {}\n" + GRAPH % "", "must be all of the file"),
        ("%x = " + GRAPH % "", "has no results to name"),
        ("#a = 1\n#a = 2", "defined twice"),
        ("#a = loc(unknown)\n#a = loc(unknown)", "defined twice"),
        ("tfg.func @f() { return", "may be truncated"),
        ("tfg.func @f() -> (!tf_type.control, tensor<f32>) { return }", "data result after a control"),
        ("tfg.func @f() { %c = NoOp return [%c {a = 1}] }", "no attribute but tfg.name"),
        ('"tfg.func"() <{sym_name = "f"}> ({}) : () -> ()', "needs a function_type"),
        ('"tfg.graph"() : () -> ()', "has one region"),
        ('#a = loc("n"(#a))\n' + GRAPH % "NoOp loc(#a)", "holds itself"),
        ('#a = loc(callsite("n" at #a))\n' + GRAPH % "NoOp loc(#a)", "holds itself"),
        (GRAPH % ("NoOp {a = " + "[" * 5000 + "]" * 5000 + "}"), "nests more than 64 deep"),
        (GRAPH % ("NoOp {a = dense<" + "[" * 5000 + "]" * 5000 + "> : tensor<f32>}"), "nests more than 254 deep"),
        (GRAPH % ("WhileRegion {\n" * 900 + "} do {}\n" * 900), "nested more than 64 deep"),
        ("#a0 = [1, 1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(40)), "more than 1,000,000 parts"),
        (f'#a0 = "{"x" * 2000}"\n' + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(18)), "1,000,000 parts"),
    ],
    ids=lambda value: value[:40],
)
def test_structure_and_limits(text, words):
    assert words in str(refusal(text))


def test_a_deep_call_stack_parses_and_prints_back():
    stack = "".join(f'callsite("m.py":{line}:1 at ' for line in range(1500)) + '"main"' + ")" * 1500
    text = irdump.to_text(irdump.parse(GRAPH % f"NoOp loc({stack})"), irdump.PrintFlags(debug_info=True))
    assert stack in irdump.to_text(irdump.parse(text), irdump.PrintFlags(debug_info=True, local_scope=True))


def test_pretty_locations_are_refused_by_the_name_of_their_flag():
    text = expected_text("edge/text/locations.mlir", "--mlir-pretty-debuginfo")
    assert "--mlir-pretty-debuginfo" in str(refusal(text))


def test_numbers_may_be_written_loosely():
    assert attribute("dense<[5, 1e-3]> : tensor<2xf64>").values() == [5.0, 0.001]
    assert attribute("3 : f32") == Float.of(3.0)
    assert attribute("200 : i8") == Integer(-56, dtype_named("int8"))
    assert attribute("1.0e99 : f16").bits == 0x7C00


def test_elided_constants_parse_verify_and_print_back():
    text = expected_text("edge/valid/tensor_content.pbtxt", "--mlir-elide-elementsattrs-if-larger=2")
    assert node_named(irdump.parse(text).graph, "i8").attributes["value"].is_elided
    assert run("dump", "-", stdin=text).stdout == text


def test_a_fault_in_parsed_text_points_to_its_line():
    result = run("dump", DATA / "edge/invalid/if_tout_mismatch.mlir")
    assert "if_tout_mismatch.mlir:6" in result.stderr


def test_threads_do_not_share_aliases():
    def parsed(number):
        return irdump.parse(f"#n = {number}\n" + GRAPH % "NoOp {a = #n}").graph.operations[0].attributes["a"]

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(parsed, range(200))) == list(range(200))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_another_thread_parses_can_parse(monkeypatch):
    text = "#n = 7\n" + GRAPH % "NoOp {a = #n}"
    is_parsing, may_go_on, link = threading.Event(), threading.Event(), Linker.module

    def paused(linker, statements):
        if not is_parsing.is_set():
            is_parsing.set()
            may_go_on.wait()
        return link(linker, statements)

    monkeypatch.setattr(Linker, "module", paused)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(irdump.parse, text)
        is_parsing.wait()
        if not (child := os.fork()):
            status = 1
            try:
                signal.alarm(30)  # Ends a child that hangs.
                status = irdump.parse(text).graph.operations[0].attributes["a"]
            finally:
                os._exit(status)
        may_go_on.set()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
