"""Imports inside the shapes package go one way, those for type checking included."""

import ast
import graphlib
from pathlib import Path

from irdump.analysis import shapes

FOLDER = Path(shapes.__file__).parent
PREFIX = f"{shapes.__name__}."


def imports_of(path):
    nodes = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
    return {node.module.removeprefix(PREFIX) for node in nodes if node.module.startswith(PREFIX)}


IMPORTS = {".".join(path.relative_to(FOLDER).with_suffix("").parts): imports_of(path) for path in FOLDER.rglob("*.py")}


def test_no_import_closes_a_cycle():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    assert order.index("propagation") < order.index("engine")


def test_the_rules_know_nothing_of_the_engine():
    used = {name for module, names in IMPORTS.items() if module.startswith("rules.") for name in names}
    assert {name for name in used if not name.startswith("rules")} == {"facts"}
