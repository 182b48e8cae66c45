"""docs/diagnostics.md has a section for each code in the source, with an example that gives it.

Its `shellsession` blocks run here, in this process. Its `console` blocks need a shell, and `test_docs.py` runs them.
"""

import ast
import re
import shlex

import pytest

from tests.support import ROOT, run
from tests.test_docs import BLOCK, tidy

PAGE = (ROOT / "docs/diagnostics.md").read_text()
SECTIONS = dict(re.findall(r"^### `([a-z-]+)`\n(.*?)(?=^#+ |\Z)", PAGE, re.MULTILINE | re.DOTALL))


def candidates(tree, is_rule):
    """The expressions that give a code: to a diagnostic, to `code`, or in a rule as the head of a tuple."""
    for part in ast.walk(tree):
        match part:
            case ast.Call(func=ast.Name(id="Diagnostic") | ast.Attribute(attr="_fault"), args=[first, *_]):
                yield first
            case ast.Assign(targets=[ast.Name(id="code")], value=value):
                yield from (value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,)
            case ast.Yield(value=ast.Tuple(elts=[first, *_])) if is_rule:
                yield first


def test_the_page_has_just_the_codes_of_the_source():
    codes = {
        found.value
        for path in (ROOT / "irdump").rglob("*.py")
        for found in candidates(ast.parse(path.read_text()), path.parent.name == "verifier")
        if isinstance(found, ast.Constant) and re.fullmatch("[a-z][a-z-]+", str(found.value))
    }
    assert codes == SECTIONS.keys()


@pytest.mark.parametrize("code", SECTIONS)
def test_the_example_gives_its_code(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *inputs, (language, _, session) = BLOCK.findall(SECTIONS[code])
    assert f"[{code}]" in session
    assert language in ("console", "shellsession")
    if language == "shellsession":
        for _, options, text in inputs:
            (tmp_path / re.search(r'title="([^"]+)"', options)[1]).write_text(text)
        command, _, expected = session.partition("\n")
        result = run(*shlex.split(command)[2:])
        said = tidy(result.stdout + result.stderr)
        assert said.startswith(tidy(expected).removesuffix("...\n")) and expected.strip(".\n")
