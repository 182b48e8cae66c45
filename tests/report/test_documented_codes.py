"""The manual explains each code in the registry, and code_examples.md has an example that gives it.

Its `shellsession` blocks run here, in this process. Its `console` blocks need a shell, and `test_docs.py` runs them.
"""

import re
import shlex

import pytest

from irdump.codes import CODES
from tests.support import ROOT, run
from tests.test_docs import BLOCK, CODE_EXAMPLES, tidy

SECTION = re.compile(r"^### `([a-z-]+)`\n(.*?)(?=^#+ |\Z)", re.MULTILINE | re.DOTALL)
SECTIONS = dict(SECTION.findall(CODE_EXAMPLES.read_text()))


def test_the_page_has_just_the_codes_of_the_registry():
    explained = SECTION.findall((ROOT / "docs/reference/diagnostics.md").read_text())
    assert [code for code, text in explained if text.strip()] == list(SECTIONS) == list(CODES)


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
