import pytest

import irdump
from irdump.execution.grappler import grappler
from irdump.execution.state import GraphExecutionState
from irdump.ir.module import Unprinted
from irdump.passes import PassManager, RefusalError
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, kinds, unary_function

pytestmark = pytest.mark.tensorflow


def test_takes_the_constant_branch_and_places_nothing():
    module, endpoints = programs.load("dead_branches")
    graph = apply([grappler], module, endpoints.fetches, endpoints.feeds).graph
    assert "Log" not in kinds(graph).values()
    assert {op.device for op in graph} == {""}


def test_with_no_fetch_it_keeps_the_nodes_that_nothing_uses():
    b = Builder()
    b.op("Mul", 6, 7, name="answer")
    assert kinds(apply([grappler], b.module).graph) == {"answer": "Const"}


def test_functions_can_be_left_as_they_are():
    module, endpoints = programs.load("v2_control_flow")
    state = GraphExecutionState(module, use_grappler=True, optimize_functions=False)
    result = state.create_optimized_graph(endpoints.feeds, endpoints.fetches)
    originals = module.functions_by_name()
    assert result.is_optimized
    assert all(kinds(function) == kinds(originals[function.name]) for function in result.module.functions)


def test_a_registered_gradient_stays_with_its_function():
    b = Builder()
    unary_function(b, "gradient")
    b.op("Mul", 6, 7, name="answer")
    b.module.origin.unprinted = Unprinted(registered_gradients=(("gradient", "Custom"),))
    module = apply([grappler], b.module)
    assert module.origin.unprinted.registered_gradients == (("gradient", "Custom"),)
    assert [function.name for function in module.functions] == ["gradient"]


def test_refuses_what_grappler_cannot_take():
    b = Builder()
    b.op("Mystery", results=["float"])
    with pytest.raises(RefusalError, match=r"grappler: Grappler failed: .*Mystery"):
        PassManager([grappler]).run(b.module)
    with pytest.raises(RefusalError, match="needs a graph"):
        PassManager([grappler]).run(irdump.Module())
