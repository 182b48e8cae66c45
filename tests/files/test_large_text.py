import subprocess
import sys

import pytest

import irdump
from irdump.files.reading import as_text
from irdump.files.recognition import recognise
from irdump.text.parsing.parser import parse_lifted
from irdump.text.printing.printer import Printer
from tests.support import run

GRAPH = b"module { tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {} }\n"


@pytest.mark.parametrize("comment", [b"// plain\n", b"// \xc3\xa9\r\n", b"// \xff \xe2\x82\xac\r"])
def test_a_large_text_is_read_as_a_small_one_is(tmp_path, comment):
    data = GRAPH + comment * 200_000 + b"// \xe2\x82"
    (tmp_path / "large.mlir").write_bytes(data)
    assert recognise(str(tmp_path / "large.mlir")).text == as_text(data, "")


def test_a_large_text_is_not_held_twice(tmp_path):
    """In a process of its own, since under a tracer such as coverage's, Python copies a string to extend it."""
    size = (tmp_path / "large.mlir").write_bytes(GRAPH + b"// plain\n" * 1_000_000)
    program = (
        "import sys, tracemalloc; from irdump.files.recognition import recognise; sys.settrace(None)\n"
        "tracemalloc.start(); recognise(sys.argv[1]); print(tracemalloc.get_traced_memory()[1])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program, tmp_path / "large.mlir"])) < 1.5 * size


DIGITS = (bytes(range(251)) * 2400).hex().upper()
BYTES = f"tensor<{len(DIGITS) // 2}xui8>"


def constant(name, value=f'dense<"0x{DIGITS}"> : {BYTES}', before=""):
    return f'%{name} = NoOp name("{name}") {{{before}value = {value}}}\n'


def module(*lines):
    return f"module {{\ntfg.graph #tf_type.version<producer = 1, min_consumer = 0> {{\n{''.join(lines)}}}\n}}\n"


@pytest.mark.parametrize("shift", ["", " "], ids=["even", "odd"])
def test_the_digits_of_long_constants_are_not_held(tmp_path, shift):
    text = module(shift, constant("a"), constant("b", before="\n"), constant("c"))
    (tmp_path / "frozen.mlir").write_text(text, newline="\r\n")
    content = recognise(str(tmp_path / "frozen.mlir"))
    assert len(content.text) < 1000
    assert str(parse_lifted(content.text, "", content.constants)) == str(irdump.parse(text))


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("// " + constant("b"), 0),
        (constant("b", f'dense<"0x{DIGITS}"> : tensor<!tf_type.string>'), 0),
        (constant("b", f'dense<"0x{DIGITS}?"> : tensor<!tf_type.string>'), 0),
        (constant("b", f'dense<"0x{DIGITS}"> // The weights.\n : {BYTES}'), 0),
        (constant("b", f'dense<"0x{DIGITS}0"> : {BYTES}'), 1),
        (constant("b", f'dense<"0x{DIGITS}00"> : {BYTES}'), 1),
        (constant("b", f'dense<"0x{DIGITS}"> : {BYTES}, ?'), 1),
        (constant("b", f'dense<"0x{DIGITS}'), 1),
    ],
    ids=["comment", "string", "string that is no hex", "two lines", "odd", "too long", "error after it", "no end"],
)
def test_what_only_looks_like_a_long_constant_reads_as_from_a_pipe(tmp_path, line, status):
    (path := tmp_path / "frozen.mlir").write_text(text := module(constant("a"), line))
    from_file, from_pipe = run("dump", path), run("dump", "-", stdin=text.encode())
    assert from_file.exit_code == status
    assert (from_file.stdout, from_file.stderr.replace(str(path), "<stdin>")) == (from_pipe.stdout, from_pipe.stderr)


def test_a_long_string_is_printed_in_pieces():
    string = "\\00" * 1_000_000
    chunks = list(Printer(irdump.parse(module(constant("a", f'dense<"{string}"> : tensor<!tf_type.string>')))).chunks())
    assert f'dense<"{string}">' in "".join(chunks)
    assert max(map(len, chunks)) < len(string) / 10
