"""Prints the public surface of the installed irdump, a line an item: `python public_surface.py DOCS`.

DOCS is the manual of that irdump, which decides what members are public. The JSON of `check` needs TensorFlow.
This file imports nothing of the tests, so that it also runs on a release.
"""

import ast
import enum
import functools
import importlib
import inspect
import json
import pathlib
import re
import shutil
import sys
import tempfile

import click
from click.testing import CliRunner

from irdump.cli.main import main

ROOT = pathlib.Path(__file__).resolve().parents[2]
PINNED = ROOT / "tests/data/public_surface.txt"
PACKAGES = ["irdump", "irdump.ir", "irdump.passes", "irdump.compare"]

JSON = " --format json: "
JSON_SAMPLES = {
    "audit": ["{data}/audit/writes_a_file"],
    "cache alter": ["{scratch}/xla_cache"],
    "cache list": ["{examples}/xla_cache"],
    "check": [
        "{examples}/dense.pbtxt",
        "{examples}/dense.pbtxt {scratch}/changed.pbtxt",
        "{examples}/dense.pbtxt --xla --cache-dir {scratch}/cache",
    ],
    "diff": [
        "{examples}/dense.pbtxt {scratch}/changed.pbtxt",
        "{data}/whole_models/vocabulary {data}/whole_models/custom_gradient",
    ],
    "fix": [
        "{examples}/frozen_in_training.pbtxt --dry-run",
        "{data}/edge/invalid/missing_control_input.pbtxt --dry-run",
    ],
    "info": ["{examples}/scaler", "{data}/whole_models/vocabulary", "{examples}/dense.pbtxt"],
    "nodes show": ["{data}/node_files"],
    "nodes write": ["{examples}/dense.pbtxt -o {scratch}/nodes"],
    "resources": ["{examples}/scaler --all", "{data}/resources/nested_calls.pb", "{scratch}/unused.pbtxt --all"],
    "trace": [
        "{scratch}/dumps --changes",
        "{scratch}/dumps --node weights",
        "{data}/fusion_dumps",
        "{data}/fusion_dumps --node relu/*",
    ],
    "variables": ["{examples}/scaler --stats", "{examples}/scaler offset --values"],
    "verify": ["{examples}/frozen_in_training.pbtxt"],
}
"""For each command, arguments that together make it write every key."""
UNUSED_RESOURCE = """
node { name: "v" op: "VarHandleOp" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape {} } } }
"""
KEYED_BY_DATA = re.compile(r"(^|\.)(counts|renumbered|ops|custom_ops|devices|functions|signatures|attributes|inputs)$")
"""The paths of the objects whose keys depend on the input."""


def commands(command=main, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


def command_lines():
    for path, command in commands():
        name = " ".join(["irdump", *path])
        for option in [parameter for parameter in command.params if isinstance(parameter, click.Option)]:
            yield from (f"{name} {flag}" for flag in option.opts)
            if option.required:
                yield f"{name} requires {max(option.opts, key=len)}"
        arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
        yield from (f"{name} requires argument {n}" for n, argument in enumerate(arguments, 1) if argument.required)


def _key_paths(value, path):
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        is_keyed_by_data = KEYED_BY_DATA.search(path)
        for key, item in value.items():
            inner = f"{path}.{'*' if is_keyed_by_data else key}".removeprefix(".")
            if not is_keyed_by_data:
                yield inner
            yield from _key_paths(item, inner)


def _write_inputs(scratch):
    dense = (ROOT / "docs/examples/dense.pbtxt").read_text()
    changed = dense.replace(r"\000@", r"\000A")  # One weight becomes 8.
    (scratch / "changed.pbtxt").write_text(changed)
    (scratch / "unused.pbtxt").write_text(UNUSED_RESOURCE)
    (scratch / "dumps").mkdir()
    for number, text in enumerate([dense, changed, ""]):
        (scratch / f"dumps/{number}.pbtxt").write_text(text)
    shutil.copytree(ROOT / "docs/examples/xla_cache", scratch / "xla_cache")


def json_lines(names):
    """The keys that these commands write."""
    with tempfile.TemporaryDirectory() as scratch:
        _write_inputs(pathlib.Path(scratch))
        folders = {"scratch": scratch, "examples": ROOT / "docs/examples", "data": ROOT / "tests/data"}
        for name in names:
            for sample in JSON_SAMPLES[name]:
                words = [word.format(**folders) for word in f"{name} {sample} --format json".split()]
                written = CliRunner().invoke(main, words, catch_exceptions=False).stdout
                yield from (f"irdump {name}{JSON}{path}" for path in _key_paths(json.loads(written), ""))


class Manual:
    """A member is public once it is pinned, or if the manual names it together with its class.

    That is in one paragraph or row of a table, or as `.member` in an example on a page that names the class.
    """

    def __init__(self, docs):
        self._passages, self._examples = [], []
        for page in docs.rglob("*.md"):
            if page.stem not in ("architecture", "contributing") and page.parent.name != "internals":
                self._read(page.read_text())
        pinned = PINNED.read_text()
        self._passages += map(set, re.findall(r"(?m)^irdump\.(?:\w+\.)*(\w+)\.(\w+)", pinned))
        self._constructors = dict(re.findall(r"(\w+)\.__init__(.*)", pinned))

    def _read(self, page):
        used = re.findall(r"\.(\w+)", "\n".join(re.findall(r"(?ms)^```py.*?^```", page)))
        self._examples.append((set(re.findall(r"\w+", page)), set(used)))
        for passage in re.split(r"\n\n|\n(?=\|)", re.sub(r"(?ms)^```.*?^```", "", page)):
            self._passages.append(set(re.findall(r"\w+", " ".join(re.findall("`[^`]+`", passage)))))

    def has_parameter(self, cls, name):
        return name in re.findall(r"\w+", self._constructors.get(cls.__name__, ""))

    def has(self, cls, name):
        is_used = any(cls.__name__ in words and name in used for words, used in self._examples)
        return is_used or any({cls.__name__, name} <= passage for passage in self._passages)


def _parameters(function, is_public=lambda name: True):
    """Without types or the values of defaults. After a private parameter, the others are promised only by keyword."""
    kept, is_after_private = [], False
    for parameter in inspect.signature(function).parameters.values():
        is_required = parameter.default is parameter.empty
        if not (is_required or is_public(parameter.name)):
            is_after_private = True
        elif parameter.name != "self":
            by_keyword = is_after_private and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            kind = parameter.KEYWORD_ONLY if by_keyword else parameter.kind
            kept.append(inspect.Parameter(parameter.name, kind, default=parameter.empty if is_required else ...))
    return str(inspect.Signature(kept)).replace("Ellipsis", "...")


@functools.cache
def _member_names(cls):
    """Those of the class itself, and those that its methods assign to `self`."""
    tree = ast.parse(inspect.getsource(cls))
    stores = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    assigned = {node.attr for node in stores if ast.unparse(node.value) == "self"}
    return {name for name in {*vars(cls), *inspect.get_annotations(cls), *assigned} if not name.startswith("_")}


def _class_lines(name, cls, manual):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("irdump.")]
    members = {member for base in ours for member in _member_names(base)}

    def is_public(member):
        return any(manual.has(base, member) for base in ours)

    if any({"__init__", "__new__"} & vars(base).keys() for base in ours) and not issubclass(cls, enum.Enum):
        parameters = _parameters(cls, lambda parameter: is_public(parameter) or manual.has_parameter(cls, parameter))
        yield f"{name}.__init__{parameters}"
    for member in filter(is_public, members):
        value = getattr(cls, member, None)
        is_method = inspect.isfunction(value) or inspect.ismethod(value)
        yield f"{name}.{member}{_parameters(value) if is_method else ''}"


def python_lines(docs):
    manual, seen = Manual(docs), set()
    for package in map(importlib.import_module, PACKAGES):
        for short_name in package.__all__:
            name, value = f"{package.__name__}.{short_name}", getattr(package, short_name)
            yield f"{name}{_parameters(value) if inspect.isfunction(value) else ''}"
            if inspect.isclass(value) and value not in seen:
                seen.add(value)
                yield from _class_lines(name, value, manual)


if __name__ == "__main__":
    print(*sorted({*python_lines(pathlib.Path(sys.argv[1])), *command_lines(), *json_lines(JSON_SAMPLES)}), sep="\n")
