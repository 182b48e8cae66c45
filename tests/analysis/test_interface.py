import json

import pytest

import irdump
from irdump.analysis.interface import likely_outputs
from irdump.check.runnable import Runnable
from irdump.check.wiring import default_fetches
from irdump.passes import Endpoints
from irdump.passes.protection import protected_bodies
from tests.passes import programs
from tests.passes.graphs import unary_function, variable
from tests.support import run


def outputs(module):
    return list(likely_outputs(module, module.graph))


@pytest.mark.parametrize("name", programs.NAMES)
def test_info_check_and_the_passes_agree_on_the_outputs(name):
    module, _ = programs.load(name)
    summary = json.loads(run("info", programs.PROGRAMS / f"{name}.pb", "--format", "json").stdout)
    shown = [output["name"] for output in summary["likely"]["outputs"]]
    assert default_fetches(Runnable(module)) == shown
    assert {fetch.removesuffix(":0") for fetch in programs.case_of(name)["fetches"]} <= set(shown)
    _, protection = next(protected_bodies(module, Endpoints(), functions=False))
    assert {value.op for value in likely_outputs(module, module.graph).values()} <= protection.kept


def test_a_result_that_waits_for_an_assignment_is_an_output():
    assert "out0" in outputs(programs.load("cond_side_effect")[0])


def test_a_call_that_saves_is_no_output():
    b = irdump.Builder()
    saver = b.function("saver", ["path:string"], ["r:string"])
    saver.returns(*saver.arguments, after=[saver.op("SaveV2", *saver.arguments, ["v"], [""], [1.0])])
    unary_function(b, "f")
    b.op("Identity", b.op("saver", b.placeholder("path", "string")), name="saved")
    b.op("f", b.placeholder("x", "float"), name="y")
    assert outputs(b.module) == ["y"]


def test_gradients_are_outputs_unless_an_optimiser_leaves_them_over():
    b = irdump.Builder()
    x = b.placeholder("x", "float")
    b.op("Neg", x, name="loss")
    b.op("Abs", x, name="gradients/spare")
    assert outputs(b.module) == ["loss", "gradients/spare"]
    b.op("ResourceApplyGradientDescent", variable(b), 0.1, x)
    assert outputs(b.module) == ["loss"]


def test_the_read_that_follows_an_optimisers_assignment_is_no_output():
    builder = irdump.Builder()
    handle = builder.op("VarHandleOp", name="w", dtype="float", shape=[])
    builder.op("ReadVariableOp", handle, name="y", dtype="float")
    builder.op("ResourceApplyGradientDescent", handle, 0.1, 1.0)
    builder.op("AssignVariableOp", handle, 2.0, name="update")
    again = builder.op("ReadVariableOp", handle, name="again", dtype="float")
    again.controls = [op for op in builder.module.graph if op.name == "update"]
    assert outputs(builder.module) == ["y"]
