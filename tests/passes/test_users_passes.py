"""A pass from outside the package has the tools that ours use, and cannot harm what it does not touch."""

import ast
import inspect
import re

import attrs
import pytest

import irdump
import irdump.ir
import irdump.passes
from irdump.ir import FuncRef, Function, Operation
from irdump.passes import PASSES, BodyBuilder, Endpoints, PassManager
from tests.passes import programs
from tests.passes.graphs import edges, unary_function
from tests.support import ROOT, module_from, node_named
from tests.verifier.cases import T, X, node
from tests.whole_models import FOLDER, NAMES


def test_the_built_in_cse_imports_only_public_names():
    tree = ast.parse(inspect.getsource(inspect.getmodule(PASSES["cse"].transform)))
    imports = [one for one in ast.walk(tree) if isinstance(one, ast.ImportFrom) and one.module.startswith("irdump")]
    assert {alias.name for one in imports for alias in one.names} - {
        *irdump.ir.__all__,
        *irdump.passes.__all__,
    } == set()


@pytest.mark.parametrize("name", programs.NAMES)
def test_the_cse_of_the_manual_does_what_ours_does(name):
    page = (ROOT / "docs/guides/write-a-pass.md").read_text()
    (source,) = re.findall(r"```python\n([^`]*def merge_equal_nodes[^`]*)```", page)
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


def mappings_in(part):
    """Each dict in a model, the inner ones first."""
    if isinstance(part, dict):
        return [*mappings_in(tuple(part.values())), part]
    if attrs.has(type(part)):
        return mappings_in(attrs.astuple(part, recurse=False))
    return [found for one in part for found in mappings_in(one)] if isinstance(part, tuple) else []


@pytest.mark.parametrize("name", NAMES)
def test_a_write_to_the_model_does_not_reach_the_callers(name):
    def empty_the_model(module, endpoints):
        for mapping in mappings_in(module.model):
            mapping.clear()

    module = irdump.load(FOLDER / name)
    assert module.signatures
    assert not PassManager([empty_the_model]).run(module).module.signatures
    assert module.model == irdump.load(FOLDER / name).model


def test_a_copy_does_not_read_the_model():
    module = three_alike()
    module.model = lambda: pytest.fail("the model was read")
    assert str(module.copy()) == str(module)


def drop_init_op(module, endpoints):
    module.graph.remove({op for op in module.graph if op.name == module.model.init_op})


def test_the_pass_that_loses_a_name_of_the_model_is_warned_of_once(caplog):
    module = irdump.load(FOLDER / "v1_nested")
    result = PassManager(["inline", drop_init_op, "cse", drop_init_op]).run(module).module
    assert caplog.messages == [
        "the pass 'drop-init-op' lost 1 name that the model needs, "
        "such as 'init_all_tables' for its collection 'saved_model_main_op'"
    ]
    caplog.clear()
    PassManager([drop_init_op]).run(result)
    assert caplog.messages == []


def test_the_passes_that_lose_names_by_design_are_not_warned_of(caplog):
    module = irdump.load(FOLDER / "v1_nested")
    PassManager(["functionalize"]).run(module)
    PassManager(["prune"]).run(module, Endpoints().with_signature(module, "serving_default"))
    assert caplog.messages == []
