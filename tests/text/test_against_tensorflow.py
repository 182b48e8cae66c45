"""The text under tests/data/expected was written by TensorFlow's own dumper."""

import pytest
from pygments.lexers import get_lexer_by_name
from pygments.token import Error, Text

import irdump
from irdump.graphdef.exporter import export_bytes
from tests.reference.cases import ALL_CASES, INPUTS, PRETTY, SKIP, TRACES, USERS, expected_text
from tests.support import DATA, run


@pytest.mark.parametrize(("path", "flags"), ALL_CASES)
def test_prints_as_tensorflow_does(path, flags, monkeypatch):
    monkeypatch.chdir(DATA)
    result = run("dump", *flags.split(), path)
    assert (result.exit_code, result.stdout) == (0, expected_text(path, flags))


@pytest.mark.parametrize(
    ("path", "flags"), [case for case in ALL_CASES if not {PRETTY, SKIP, USERS} & {*case[1].split()}]
)
def test_tensorflows_text_prints_back_unchanged(path, flags):
    text = expected_text(path, flags)
    if "nameloc" in flags:  # The text has the names, but not the locations that they came from.
        text, flags = expected_text(path), ""
        result = run("dump", "-", stdin=expected_text(path, "--mlir-use-nameloc-as-prefix"))
    else:
        result = run("dump", *flags.replace(TRACES, "").split(), "-", stdin=text)
    assert (result.exit_code, result.stdout) == (0, text)


@pytest.mark.parametrize("path", [path for path in INPUTS if path.endswith(".pbtxt")])
def test_tensorflows_text_exports_to_the_graph_that_prints_it(path):
    text = expected_text(path)
    assert str(irdump.import_graph(export_bytes(irdump.parse(text)))) == text


def test_the_lexer_has_a_token_for_all_of_every_text():
    texts = [expected_text(*case) for case in ALL_CASES] + [path.read_text() for path in DATA.glob("*/**/*.mlir")]
    lexer = get_lexer_by_name("tfg")
    assert not [value for text in set(texts) for kind, value in lexer.get_tokens(text) if kind is Error]
    # Plain `Text` is the lexer's last resort, which TensorFlow's parseable text must not need.
    assert not [value for path in INPUTS for kind, value in lexer.get_tokens(expected_text(path)) if kind is Text]
