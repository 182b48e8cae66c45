import pytest

import irdump
from irdump.analysis.selection import select
from irdump.ir import Operation
from tests.compare.graphs import attr, call, function, library, node, placeholder
from tests.support import DATA, EXAMPLES, module_from, run

CHAIN = placeholder("a") + node("b", "Neg", "a") + node("c", "Neg", "b") + node("scope/d", "NoOp", "^c", "^gone")
MODULE = module_from(CHAIN + call("p", "__inference_f_1", "a") + library(function("__inference_f_1"), function("g")))


def selected(module=MODULE, **asked):
    return sorted(part.name or part.op_type for part in select(module, **asked) if isinstance(part, Operation))


def test_a_neighbourhood_reaches_both_ways_along_both_kinds_of_edge():
    assert selected(around=["c"], depth=0) == ["c"]
    assert selected(around=["c:0"]) == ["b", "c", "scope/d"]
    assert selected(around=["^c"], depth=10**9) == ["a", "b", "c", "p", "scope/d"]
    assert selected(around=["p", "c"], depth=0) == ["c", "p"]


def test_a_node_is_looked_for_in_the_graph_first():
    assert {MODULE.graph, *MODULE.functions} & select(MODULE, around=["a"]) == {MODULE.graph}
    assert {MODULE.graph, *MODULE.functions} & select(MODULE, around=["inner"]) == {*MODULE.functions}
    assert selected(function="g", around=["a"]) == ["a", "inner"]
    assert selected(function="@g") == ["a", "inner", "tfg.return"]


def test_picking_an_output_is_not_a_step():
    body = node("u", "Neg", "a", extra=attr("T", 'placeholder: "T"'), field="node_def")
    module = module_from(library(function("f", body + node("inner", "Neg", "u:y:0", field="node_def"))))
    assert selected(module, around=["u"]) == ["a", "inner", "tfg.get_result", "u"]


def test_a_node_in_a_region_brings_the_operation_that_holds_it():
    module = irdump.load(DATA / "edge/text/while_region.mlir")
    holder = next(op for body in module.bodies() for op in body if op.regions)
    nested = holder.regions[-1].operations[0]
    nested.name = "nested"
    assert {nested, holder} <= select(module, around=["nested"], depth=0)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"around": ["d"]}, "there is no node 'd'; did you mean 'scope/d'?"),
        ({"around": ["inenr"], "function": "g"}, "there is no node 'inenr' in function 'g'; did you mean 'inner'?"),
        ({"around": ["zzz"]}, "there is no node 'zzz'"),
        ({"function": "f"}, "there is no function 'f'; did you mean '__inference_f_1'?"),
    ],
)
def test_an_unknown_name_gets_a_suggestion(asked, message):
    with pytest.raises(irdump.UsageError) as raised:
        select(MODULE, **asked)
    assert str(raised.value) == message


def test_a_part_is_printed_with_the_lines_of_the_whole():
    whole = run("dump", EXAMPLES / "dense.pbtxt").stdout.splitlines()
    assert run("dump", EXAMPLES / "dense.pbtxt", "--around", "relu").stdout.splitlines() == whole[:2] + whole[4:]
    done = run("dump", EXAMPLES / "dense.pbtxt", "--function", "f")
    assert (done.exit_code, "the file has no functions" in done.stderr) == (2, True)
