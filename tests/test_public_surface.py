"""The public surface is a promise: tests/data/public_surface.txt may gain lines, but never lose one."""

import importlib
import inspect
import re

import click
import pytest

from irdump.cli.main import main
from tests.support import DATA, ROOT, run

PACKAGES = ["irdump", "irdump.ir", "irdump.passes", "irdump.compare"]


def commands(command=main, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


def parameters(function):
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in signature.parameters.values()
    ]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty)).replace("Ellipsis", "...")


def surface():
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            member = getattr(package, name)
            yield f"{package.__name__}.{name}{parameters(member) if inspect.isfunction(member) else ''}"
    for path, command in commands():
        options = [
            option for parameter in command.params if isinstance(parameter, click.Option) for option in parameter.opts
        ]
        yield from (" ".join(["irdump", *path, option]) for option in options)


def test_the_surface_is_the_pinned_one():
    assert sorted(surface()) == (DATA / "public_surface.txt").read_text().splitlines()


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_is_in_the_reference(package):
    named = set(re.findall(r"`(\w+)", (ROOT / "docs/python.md").read_text()))
    assert set(importlib.import_module(package).__all__) - named == set()


def test_the_manual_imports_nothing_private():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert set(re.findall(r"from (irdump[\w.]*) import", pages)) - set(PACKAGES) == set()


def test_an_unknown_name_is_an_attribute_error():
    assert not any(hasattr(importlib.import_module(package), "nothing") for package in PACKAGES)


@pytest.mark.parametrize("path", [path for path, _ in commands()], ids=" ".join)
def test_every_command_has_an_example_in_its_help(path):
    assert re.search(rf"Examples?:\n +.*irdump {' '.join(path)}", run(*path, "--help").stdout)
