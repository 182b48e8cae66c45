"""Each pass alone, and the whole pipeline, on graphs whose results TensorFlow recorded."""

import pytest

import irdump
from irdump.execution.state import ALL_PASSES, GraphExecutionState
from irdump.passes import PASSES, PassManager, RefusalError
from tests.passes import programs

REFUSED_BY_PASS = {
    ("ref_variable_write", "eliminate-ref-variables"),
    ("ref_variable_write", "functionalize"),
    ("ref_variable_read", "functionalize"),
    ("switch_without_merge", "functionalize"),
}
WITH_VARIABLES = "cond_side_effect", "dynamic_rnn", "identity_chains", "ref_variable_read", "ref_variable_write"
REFUSED_BY_PASS |= {(name, "freeze") for name in (*WITH_VARIABLES, "v2_control_flow", "v2_must_compile")}
REFUSED_BY_PIPELINE = {"ref_variable_write", "switch_without_merge"}


def after_each_pass(name, passes):
    """The verified results of the passes that change the program."""
    module, endpoints = programs.load(name)
    for each in passes.values():
        try:
            result = PassManager([each]).run(module, endpoints)
        except RefusalError:
            assert (name, each.name) in REFUSED_BY_PASS
            continue
        assert [fault for fault in irdump.verify(result.module, internal=True) if fault.is_error] == []
        assert result.changed == (irdump.to_text(result.module) != irdump.to_text(module)) or each.name == "grappler"
        if result.changed:
            yield result.module


def after_pipeline(name, **options):
    module, endpoints = programs.load(name)
    state = GraphExecutionState(module, **options)
    try:
        result = state.create_optimized_graph(endpoints.feeds, endpoints.fetches, endpoints.targets)
    except RefusalError:
        assert name in REFUSED_BY_PIPELINE
        return
    assert result.is_optimized
    assert programs.op_types(result.module).isdisjoint(programs.V1_OPS)
    assert [fault for fault in irdump.verify(result.module, internal="use_grappler" in options) if fault.is_error] == []
    yield result.module


@pytest.mark.parametrize("name", programs.NAMES)
def test_results_verify_and_keep_what_is_fed_and_fetched(name):
    _, endpoints = programs.load(name)
    for module in *after_each_pass(name, PASSES), *after_pipeline(name):
        assert {op.name for op in module.graph} >= endpoints.fed_nodes | endpoints.wanted_nodes


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", programs.NAMES)
def test_each_pass_alone_keeps_the_values(name):
    for module in after_each_pass(name, ALL_PASSES):
        programs.check(module, name)


@pytest.mark.tensorflow
@pytest.mark.parametrize("options", [{}, {"build_xla_launch": True}, {"use_grappler": True}], ids=str)
@pytest.mark.parametrize("name", programs.NAMES)
def test_the_pipeline_keeps_the_values(name, options):
    for module in after_pipeline(name, **options):
        programs.check(module, name)
