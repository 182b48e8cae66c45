"""Each verdict here is that of the C++ reader, which the last test asks again."""

import pytest

from irdump.errors import quote
from irdump.protos.text_proto import parse_with_warnings
from irdump.protos.text_spellings import spelling_warnings
from tests.support import DATA, run

NUMBERS = {
    "i": ["+5", "1_000", "0b11", "0o17", "0x_1", "0_0", "+0x1", "\uff15"],
    "f": ["+1.5", "1_0.5", "+.5", "+inf", "inff", "infinityf", "nanf", "1.5ff", "1e1_0"],
    "type": ["+1", "0b1", "1_0"],
}
REFUSED = [(f"{field}: {number}", number) for field, numbers in NUMBERS.items() for number in numbers]
REFUSED += [(f's: "a{escape}"', escape) for escape in ["\\q", "\\8", "\\/", "\\e", "\\ ", "\\\xe9", "\0"]]
REFUSED += [(f"i:{space}1", space) for space in "\xa0\x1c\u2003\x85"]
REFUSED += [("s: '\\\\\\q'", "\\q"), ("# \0", "\0"), ("list { i: [1, +2] }", "+2"), ("f: -inff", "inff")]
REFUSED += [("tensor { dtype: DT_UINT32 uint32_val: -0 }", "uint32_val: -0")]
TAKEN = [f"i: {number}" for number in ["0x1F", "0X1f", "017", "-017", "00", "-0", "-0x1", "- 5", "1;", "1,", "\v1"]]
TAKEN += [f"f: {number}" for number in ["1.5F", "1f", "1e+5", "1E5f", ".5", "5.", "-.5", "5.f", "-Infinity", "NaN"]]
TAKEN += [r's: "\a\b\f\v\0\x1\X41\u00e9\U0001F600\?\777\'\"\\q"', 's: "+5 1_000 # \x01\xa0"', """s: "'" '"'"""]
TAKEN += ['i: 1 # +5 "\\q \xa0', "list < i: [1,2] >", "b: t", "type: DT_FLOAT", 'func { name: "inff" }']

pytestmark = pytest.mark.filterwarnings("ignore:.*invalid escape:DeprecationWarning")


def graph(line):
    """In the layout that TensorFlow writes, with `line` as line 7."""
    return (
        f'node {{\n  name: "n"\n  op: "NoOp"\n  attr {{\n    key: "_a"\n    value {{\n      {line}\n    }}\n  }}\n}}\n'
    )


def warnings(text):
    return parse_with_warnings("GraphDef", text, "")[1]


@pytest.mark.parametrize(("line", "spelling"), REFUSED)
def test_names_the_line_and_the_spelling(line, spelling):
    (warning,) = warnings(graph(line))
    assert warning.message.startswith(f"line 7 has {quote(spelling)},")


@pytest.mark.parametrize("line", TAKEN)
def test_is_silent_on_what_both_readers_take(line):
    assert not warnings(graph(line))
    assert not warnings(f" {graph(line)}")


def test_is_silent_on_the_files_that_tensorflow_dumps():
    for path in DATA.glob("edge/valid/*.pbtxt"):
        assert not spelling_warnings(path.read_text(errors="surrogateescape")), path


def test_many_make_one_short_warning():
    (warning,) = warnings(graph("i: +1") * 50)
    assert warning.notes[1:] == (*(f"line {n} has '+1'" for n in (17, 27, 37, 47)), "there are more")


def test_verify_warns_and_passes():
    result = run("verify", "-", stdin=graph("i: 1_000"))
    assert result.exit_code == 0
    assert "warning[python-only-spelling]: line 7 has '1_000'" in result.stdout


@pytest.mark.tensorflow
def test_the_cpp_reader_agrees():
    import tensorflow as tf

    def is_taken(line):
        try:
            tf.io.decode_proto([graph(line)], "tensorflow.GraphDef", ["version"], [tf.int32], message_format="text")
        except tf.errors.OpError:
            return False
        return True

    assert [line for line, _ in REFUSED if is_taken(line)] == []
    assert [line for line in TAKEN if not is_taken(line)] == []
