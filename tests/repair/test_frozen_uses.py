"""Uses of a frozen variable that are reported as something other than `ref-input`."""

import pytest

import irdump
from tests.support import module_from, node_named

FLOAT = "{ type: DT_FLOAT }"
INPUTS = f"""
node {{ name: "t" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_BOOL }} }} }}
node {{ name: "v" op: "Const" attr {{ key: "dtype" value {FLOAT} }}
       attr {{ key: "value" value {{ tensor {{ dtype: DT_FLOAT tensor_shape {{}} float_val: 3 }} }} }} }}
node {{ name: "live" op: "VarHandleOp" attr {{ key: "dtype" value {FLOAT} }}
       attr {{ key: "shape" value {{ shape {{}} }} }} }}
"""


def branch(name, handle, taken="DT_RESOURCE"):
    return f"""node {{ name: "{name}" op: "If" input: ["t", "{handle}"]
        attr {{ key: "Tcond" value {{ type: DT_BOOL }} }}
        attr {{ key: "Tin" value {{ list {{ type: [{taken}] }} }} }}
        attr {{ key: "Tout" value {{ list {{ type: DT_FLOAT }} }} }}
        attr {{ key: "then_branch" value {{ func {{ name: "read" }} }} }}
        attr {{ key: "else_branch" value {{ func {{ name: "read" }} }} }} }}"""


def library(dtype="DT_FLOAT"):
    return f"""library {{ function {{
        signature {{ name: "read" input_arg {{ name: "h" type: DT_RESOURCE }}
                    output_arg {{ name: "y" type: {dtype} }} }}
        node_def {{ name: "r" op: "ReadVariableOp" input: "h" attr {{ key: "dtype" value {{ type: {dtype} }} }} }}
        ret {{ key: "y" value: "r:value:0" }} }} }}"""


def test_a_branch_takes_the_value_in_place_of_the_handle():
    repair = irdump.fix(module_from(INPUTS + branch("y", "v") + library()))
    assert [fault.code for fault in repair.fixed] == ["control-flow"]
    assert not any(fault.is_error for fault in repair.remaining)
    assert [op.op_type for op in repair.module.functions[0]] == ["Identity"]


@pytest.mark.parametrize(
    "graph",
    [
        pytest.param(branch("y", "v") + branch("z", "live") + library(), id="a live variable goes there too"),
        pytest.param(branch("y", "v") + library("DT_INT32"), id="it is read as another type"),
        pytest.param(branch("y", "v", "DT_RESOURCE, DT_RESOURCE") + library(), id="an input is missing"),
    ],
)
def test_a_branch_is_left_alone_if(graph):
    repair = irdump.fix(module_from(INPUTS + graph))
    assert not repair.fixed and repair.remaining[0].is_error


def test_an_update_behind_a_switch_that_freezing_has_retyped():
    graph = f"""
    node {{ name: "s" op: "Switch" input: ["v", "t"] attr {{ key: "T" value {FLOAT} }} }}
    node {{ name: "u" op: "AssignSubVariableOp" input: ["s:1", "v"] attr {{ key: "dtype" value {FLOAT} }} }}"""
    repair = irdump.fix(module_from(INPUTS + graph))
    assert [(fault.code, fault.fix.risk) for fault in repair.fixed] == [("input-type", "")]
    assert node_named(repair.module.graph, "u").op_type == "NoOp"


def test_a_read_of_an_argument_that_freezing_has_retyped():
    graph = branch("y", "v", "DT_FLOAT") + library().replace("DT_RESOURCE", "DT_FLOAT")
    repair = irdump.fix(module_from(INPUTS + graph))
    assert [fault.code for fault in repair.fixed] == ["input-type"]
    assert [op.op_type for op in repair.module.functions[0]] == ["Identity"]
