"""The public surface is a promise.

tests/data/public_surface.txt lists today's, so that each addition is deliberate. tests/data/released_surface.txt lists
the release's, as tests/tools/public_surface.py printed it, and is never rewritten: today's code must still honour it.
"""

import hashlib
import importlib
import inspect
import re

import pytest

from tests.support import DATA, ROOT, run
from tests.tools import public_surface
from tests.tools.public_surface import JSON, JSON_SAMPLES, PACKAGES, commands

PINNED = public_surface.PINNED.read_text().splitlines()
RELEASED = (DATA / "released_surface.txt").read_text().splitlines()
CHECK_KEYS = f"irdump check{JSON}"


@pytest.fixture(scope="module", params=["plain", pytest.param("check", marks=pytest.mark.tensorflow)])
def surfaces(request):
    """Today's lines, the pinned and the released ones. The JSON of `check` is apart, as it needs TensorFlow."""
    is_check = request.param == "check"
    today = set(public_surface.json_lines(name for name in JSON_SAMPLES if (name == "check") == is_check))
    if not is_check:
        today.update(public_surface.python_lines(ROOT / "docs"), public_surface.command_lines())
    return today, *({line for line in lines if line.startswith(CHECK_KEYS) == is_check} for lines in (PINNED, RELEASED))


def signature_of(parameters):
    return inspect.signature(eval(f"lambda {parameters.removesuffix(')')}: None"))


def takes_every_call_of(new, old):
    """Whether each call that fits the signature `old` fits `new`, and gives each argument to the same parameter."""
    listed = list(old.parameters.values())
    variadic = [p for p in listed if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if not {p.kind for p in variadic} <= {p.kind for p in new.parameters.values()}:
        return False
    named = [p for p in listed if p not in variadic]
    for given in named, [p for p in named if p.default is p.empty]:
        for prefers_keywords in False, True:
            positional = [
                p.name
                for p in given
                if p.kind is p.POSITIONAL_ONLY or (p.kind is p.POSITIONAL_OR_KEYWORD and not prefers_keywords)
            ]
            try:
                bound = new.bind(*positional, **{p.name: p.name for p in given if p.name not in positional})
            except TypeError:
                return False
            if any(bound.arguments.get(p.name) != p.name for p in given):
                return False
    return True


def broken_promises(released, today):
    """The released lines that today's do not honour, and what a released command newly requires."""
    current = {name: parameters for name, _, parameters in (line.partition("(") for line in today)}

    def is_honoured(line):
        name, _, old = line.partition("(")
        new = current.get(name)
        if old and new:
            return takes_every_call_of(signature_of(new), signature_of(old))
        return new == old or " requires " in line

    released_commands = {re.split(" -| requires ", line)[0] for line in released}
    required = [line for line in today if " requires " in line and line.split(" requires ")[0] in released_commands]
    return sorted([line for line in released if not is_honoured(line)] + list(set(required) - set(released)))


def test_the_surface_is_the_pinned_one(surfaces):
    today, pinned, _ = surfaces
    changes = [f"add: {line}" for line in today - pinned] + [f"gone: {line}" for line in pinned - today]
    assert not changes, "\n".join(["tests/data/public_surface.txt is out of date", *sorted(changes)])


def test_the_released_surface_still_works(surfaces):
    today, _, released = surfaces
    assert released and broken_promises(released, today) == []


def test_the_released_surface_is_never_rewritten():
    digest = hashlib.sha256("\n".join(RELEASED).encode()).hexdigest()
    assert digest == "1bf22282e8c76e95f872d7b795178e7cad61f7be0c98e43f2426ee333be737d4"


@pytest.mark.parametrize(
    ("released", "today", "is_kept"),
    [
        ("f(a, b=...)", "f(a, b=..., c=..., *, d=...)", True),
        ("f(a, *, b)", "f(a=..., b=...)", True),
        ("f(a, /, *rest, **more)", "f(a, /, *others, b=..., **more)", True),
        ("f(a, b=...)", "f(a)", False),
        ("f(a, b=...)", "f(a, b)", False),
        ("f(a)", "f(a, *, b)", False),
        ("f(a)", "f(b)", False),
        ("f(a)", "f(a, /)", False),
        ("f(a, b=...)", "f(a, c=..., b=...)", False),
        ("f(a, b=...)", "f(a, *, b=...)", False),
        ("f(*rest)", "f()", False),
        ("f()", "g()", False),
        ("C.field", "C.field()", False),
        ("C.method()", "C.method", False),
        ("irdump x --format json: a", "irdump x --format json: a|irdump x --format json: b", True),
        ("irdump x --format json: a", "irdump x --format json: b", False),
        ("irdump x -o|irdump x requires -o", "irdump x -o|irdump y requires -o", True),
        ("irdump x -o", "irdump x -o|irdump x requires -o", False),
    ],
)
def test_what_counts_as_a_break(released, today, is_kept):
    assert (broken_promises(released.split("|"), today.split("|")) == []) == is_kept


def test_every_command_that_writes_json_has_samples():
    def writes_json(command):
        return any("json" in getattr(parameter.type, "choices", ()) for parameter in command.params)

    assert {" ".join(path) for path, command in commands() if writes_json(command)} == JSON_SAMPLES.keys()


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_is_in_the_reference(package):
    named = set(re.findall(r"`(\w+)", (ROOT / "docs/reference/python.md").read_text()))
    assert set(importlib.import_module(package).__all__) - named == set()


def test_the_manual_imports_nothing_private():
    pages = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    assert set(re.findall(r"from (irdump[\w.]*) import", pages)) - set(PACKAGES) == set()


def test_an_unknown_name_is_an_attribute_error():
    assert not any(hasattr(importlib.import_module(package), "nothing") for package in PACKAGES)


@pytest.mark.parametrize("path", [path for path, _ in commands()], ids=" ".join)
def test_every_command_has_an_example_in_its_help(path):
    assert re.search(rf"Examples?:\n +.*irdump {' '.join(path)}", run(*path, "--help").stdout)
