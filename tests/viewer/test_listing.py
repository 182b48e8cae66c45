import pytest

import irdump
from irdump.errors import InputError
from irdump.ir import Graph, Module, Operation, Tensor, dtype_named
from irdump.ir.operations import ARGUMENT
from irdump.ir.types import STRING
from irdump.text.printing.printer import Printer
from irdump.viewer.listing import FLAGS, Listing
from tests.support import DATA, module_from
from tests.viewer.pages import MODEL


def lines_of(**attributes):
    return Listing(Module(Graph(operations=[Operation("NoOp", "n", attributes=attributes)]))).lines


def test_the_lines_are_those_of_a_dump():
    module = module_from(MODEL)
    assert Listing(module).lines == irdump.to_text(module).splitlines()


@pytest.mark.parametrize("folder", ["valid", "text", "invalid", "odd"])
def test_every_operation_is_on_its_line(folder):
    checked = 0
    for path in sorted((DATA / "edge" / folder).glob("*.[pm]*")):
        try:
            module = irdump.load(path)
        except InputError:
            continue
        listing, printer = Listing(module), Printer(module, FLAGS)
        for op, line in listing.line_of.items():
            start = f"{printer.names.data[op]}: " if op.op_type == ARGUMENT else printer.names.definition(op)
            assert start in listing.lines[line], path
            checked += 1
        for _, first, last in listing.spans:
            assert listing.lines[first].startswith("  tfg.") and listing.lines[last] == "  }", path
    assert checked > 20


def test_large_constants_are_elided_whatever_their_type():
    huge = Tensor.of_bytes(dtype_named("qint8"), (1 << 40,), b"\1")
    line = lines_of(a=Tensor.of_values(dtype_named("int32"), (17,), range(17)), b=huge, c=(huge,))[2]
    assert line.count("dense_resource<__elided__>") == 3


def test_long_strings_are_cut_and_stay_strings():
    line = lines_of(a="\\" * 5000, b=Tensor.of_strings(STRING, (), [b"x" * 100_000]), c="short")[2]
    assert len(line) < 1400
    assert 'x… 99,402 more characters">' in line
    assert line.endswith('c = "short"}')


def test_invisible_characters_are_spelled_out():
    assert 'name("a\\u202eb")' in Listing(Module(Graph(operations=[Operation("NoOp", "a\u202eb")]))).lines[2]
