"""Checks the README and the manual: their examples, links, index and length.

Examples run a page at a time, in a folder that holds `docs/examples`.

- A `console` block is commands after `$ ` and what they print, stdout then stderr, in which `...` stands for any text.
- A `python` block must run, and a `pycon` block is a doctest. They share their names within a page.
- A block with `title="NAME"` is first saved as that file.
- `tensorflow` after the language leaves the block to the environment that has TensorFlow.
"""

import doctest
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from irdump.passes import PASSES
from tests.support import EXAMPLES, ROOT, run
from tests.tools.public_surface import commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE_EXAMPLES = ROOT / "tests/report/code_examples.md"
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PLAIN_COMMAND = re.compile(r"irdump ([^|;&<>$*`\\]*)(?:\| (.*))?")
"""One in which a shell has only quotes to read, and what it is piped into."""


def name_of(page):
    return str(page.relative_to(ROOT))


def cases():
    for page in [*PAGES, CODE_EXAMPLES]:
        blocks = BLOCK.findall(page.read_text())
        if any(language in ("console", "python", "pycon") for language, _, _ in blocks):
            yield pytest.param(blocks, False, id=name_of(page))
        if any("tensorflow" in options.split() for _, options, _ in blocks):
            yield pytest.param(blocks, True, id=f"{name_of(page)}-tensorflow", marks=pytest.mark.tensorflow)


def tidy(text):
    return "".join(f"{line.rstrip()}\n" for line in text.strip("\n").splitlines())


def run_in_shell(command, stdin=b""):
    path = f"{pathlib.Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-c", command], input=stdin, capture_output=True, env={**os.environ, "PATH": path})
    return done.stdout.decode(), done.stderr.decode()


def run_here_if_plain(command):
    """Most of a small command's time is start-up, which this process has behind it."""
    if not (plain := PLAIN_COMMAND.fullmatch(command)):
        return run_in_shell(command)
    done = run(*shlex.split(plain[1]))
    stdout, stderr = run_in_shell(plain[2], done.stdout_bytes) if plain[2] else (done.stdout, "")
    return stdout, done.stderr + stderr


def run_console(block, run_command):
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        printed = tidy("".join(run_command(command)))
        pattern = ".*?".join(map(re.escape, re.split(r"(?m)^ *\.\.\.\n|\.\.\.", tidy(expected))))
        assert re.fullmatch(pattern, printed, re.DOTALL), f"$ {command}\n{printed}"


def run_doctest(block, names):
    test = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed
    names.update(test.globs)


@pytest.mark.parametrize(("blocks", "has_tensorflow"), list(cases()))
def test_examples_do_what_the_page_says(blocks, has_tensorflow, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, options, block in blocks:
        if title := re.search(r'title="([^"]+)"', options):
            (tmp_path / title[1]).write_text(block)
        elif "tensorflow" in options.split() and not has_tensorflow:
            continue
        elif language == "console":
            run_console(block, run_in_shell if has_tensorflow else run_here_if_plain)
        elif language == "python":
            exec(block, names)
        elif language == "pycon":
            run_doctest(block, names)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", BLOCK.sub("", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_index_lists_every_page_under_its_title():
    index = ROOT / "docs/README.md"
    titles = {page: page.read_text().splitlines()[0].removeprefix("# ") for page in PAGES if page.name != index.name}
    entries = {f"- [{title}]({page.relative_to(index.parent)})" for page, title in titles.items()}
    assert entries == {line for line in index.read_text().splitlines() if line.startswith("- [")}


def test_every_pass_has_a_section():
    headings = re.findall(r"^## (.*)", (ROOT / "docs/reference/passes.md").read_text(), re.MULTILINE)
    assert set(PASSES) - set(headings) == set()


def test_every_command_is_listed():
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/reference/commands.md").read_text())
    assert {path[0] for path, _ in commands() if path} - set(listed) == set()


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 26_000


@pytest.mark.tensorflow
def test_the_readme_model_fails_in_tensorflow_until_it_is_mended(tmp_path):
    import tensorflow as tf

    def score(folder):
        model = tf.saved_model.load(str(folder))
        return model.signatures["serving_default"](word=tf.constant(["good"]))["score"].numpy().tolist()

    with pytest.raises(tf.errors.FailedPreconditionError, match="Table not initialized"):
        score(EXAMPLES / "sentiment")
    run("fix", EXAMPLES / "sentiment", "-o", tmp_path / "mended")
    assert score(tmp_path / "mended") == [1.0]
