import re
import tracemalloc

import pytest
from pygments.token import Keyword, Name

import irdump
from irdump import PrintFlags
from irdump.ir import Graph, Module, Operation, Tensor, dtype_named
from irdump.text.highlight import terminal_chunks
from irdump.text.lexer import TfgLexer
from irdump.text.printing.printer import Printer
from tests.support import EXAMPLES, module_from, run


def holding(**attributes):
    return Module(Graph([Operation("NoOp", "n", attributes=attributes)]))


def test_flags_are_frozen():
    with pytest.raises(AttributeError):
        PrintFlags().generic = True


@pytest.mark.parametrize("dtype", ["uint8", "quint8"])
def test_a_large_constant_is_never_held_as_text(dtype):
    tensor = Tensor.of_bytes(dtype_named(dtype), (4_000_000,), b"ab" * 2_000_000)
    chunks = Printer(holding(value=tensor, listed=(1, tensor), flag=irdump.ir.UNIT)).chunks()
    tracemalloc.start()
    length = sum(map(len, chunks))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length > 16_000_000
    assert peak < 1_000_000


@pytest.mark.parametrize("flags", [PrintFlags(), PrintFlags(hex_larger_than=-1)])
def test_a_streamed_constant_reads_back(flags):
    tensor = Tensor.of_values(dtype_named("int16"), (2, 2500), range(3000))
    (op,) = irdump.parse(irdump.to_text(holding(value=tensor), flags)).graph.operations
    assert op.attributes["value"].values() == [*range(3000), *[2999] * 2000]


def test_the_lexer_tells_ops_values_and_types_apart():
    tokens = set(TfgLexer().get_tokens(str(irdump.load(EXAMPLES / "dense.pbtxt"))))
    assert {(Name.Function, "MatMul"), (Name.Variable, "%Relu"), (Keyword.Type, "f32"), (Name.Attribute, "T")} <= tokens
    assert TfgLexer.analyse_text("tfg.graph") > TfgLexer.analyse_text("func.func")


def uncoloured(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def test_colour_changes_nothing_but_the_colour():
    plain, coloured = (
        run("dump", EXAMPLES / "dense.pbtxt", "--color", choice).stdout for choice in ("never", "always")
    )
    assert coloured != plain
    assert uncoloured(coloured) == plain


def test_a_very_long_line_passes_through_the_colouring():
    module = holding(value=Tensor.of_bytes(dtype_named("uint8"), (100_000,), b"ab" * 50_000))
    assert uncoloured("".join(terminal_chunks(Printer(module).chunks()))) == str(module)


def test_a_notebook_shows_a_small_module_whole_and_its_names_as_text():
    page = module_from('node { name: "<script>" op: "NoOp" }')._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "The first" not in page


def test_a_notebook_shortens_a_large_module():
    page = Module(Graph([Operation("NoOp", f"n{number}" + "x" * 2000) for number in range(2000)]))._repr_html_()
    assert "The first 200 lines of Module of 2,000 nodes" in page
    assert len(page) < 400_000


def test_hex_is_the_same_past_the_size_at_which_numpy_takes_over():
    data = bytes(range(251)) * 40_000
    assert f'"0x{data.hex().upper()}"' in str(holding(value=Tensor.of_bytes(dtype_named("uint8"), (len(data),), data)))


def test_a_single_line_stops_short_of_a_huge_constant_that_cannot_be_elided():
    module = holding(value=Tensor.of_bytes(dtype_named("qint8"), (2_000_000_000,), b"\1"))
    line = Printer(module).line(module.graph.operations[0])
    assert line.startswith('%ctl = NoOp name("n") {value = #tf_type<tensor_proto')
    assert (line[-4:], len(line) < 1_000_000) == ("...}", True)
