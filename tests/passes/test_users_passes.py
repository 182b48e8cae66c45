"""A pass from outside the package has the tools that ours use, and cannot harm what it does not touch."""

import ast
import inspect
import re

import pytest

import irdump
import irdump.ir
import irdump.passes
from irdump.ir import FuncRef, Function, Operation
from irdump.passes import PASSES, BodyBuilder, PassManager
from tests.passes import programs
from tests.passes.graphs import edges, unary_function
from tests.support import ROOT, module_from, node_named
from tests.verifier.cases import T, X, node


def test_the_built_in_cse_imports_only_public_names():
    tree = ast.parse(inspect.getsource(inspect.getmodule(PASSES["cse"].transform)))
    imports = [one for one in ast.walk(tree) if isinstance(one, ast.ImportFrom) and one.module.startswith("irdump")]
    assert {alias.name for one in imports for alias in one.names} - {
        *irdump.ir.__all__,
        *irdump.passes.__all__,
    } == set()


@pytest.mark.parametrize("name", programs.NAMES)
def test_the_cse_of_the_manual_does_what_ours_does(name):
    (source,) = re.findall(r"```python\n([^`]*def merge_equal_nodes[^`]*)```", (ROOT / "docs/passes.md").read_text())
    exec(source, names := {})
    module, endpoints = programs.load(name)
    theirs, ours = (PassManager([one]).run(module, endpoints).module for one in (names["merge_equal_nodes"], "cse"))
    assert str(theirs) == str(ours)


def three_alike():
    return module_from(X + node("a", "Neg", "x", T) + node("b", "Neg", "x", T) + node("c", "Neg", "x", T))


def test_a_write_to_attributes_changes_that_node_alone():
    def mark(module, endpoints):
        node_named(module.graph, "a").attributes["_mark"] = True
        return True

    module = three_alike()
    before = str(module)
    result = PassManager([mark]).run(module).module
    assert [op.name for op in result.graph if "_mark" in op.attributes] == ["a"]
    assert str(module) == before
    assert node_named(result.graph, "b").attributes is node_named(result.graph, "c").attributes


def test_so_does_one_to_a_function_and_its_parts():
    def mark(module, endpoints):
        (function,) = module.functions
        for part in module, module.graph, function, *function.arguments, *function.results:
            part.attributes["tf._mark"] = True
        return True

    b = irdump.Builder()
    unary_function(b, "f")
    before = str(b.module)
    assert str(PassManager([mark]).run(b.module).module).count("tf._mark") == 5
    assert str(b.module) == before


@pytest.mark.parametrize("make", [lambda: Operation("NoOp"), lambda: Function(name="f"), lambda: FuncRef("f")])
def test_a_new_object_has_attributes_of_its_own(make):
    make().attributes["_mark"] = True
    assert make().attributes == {}


def test_a_builder_adds_to_an_existing_body():
    module = three_alike()
    builder = BodyBuilder(module, module.graph)
    late = Operation("NoOp", "late")
    module.graph.operations.append(late)
    builder.op("Mul", node_named(module.graph, "a"), 2, name="double", after=[late])
    assert edges(module.graph)["double"] == ["a", "Const", "^late"]
    assert irdump.verify(module) == []
    with pytest.raises(irdump.UsageError, match="the name 'a' is taken"):
        builder.op("NoOp", name="a")
