import attrs
import pytest

from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply, edges, kinds, ref_variable, unary_function, variable


def is_merged(make, **endpoints):
    """Whether two nodes from `make(builder, x, y, n)`, for n of 0 and 1, become one."""
    b = Builder()
    x, y = b.placeholder("x", "float"), b.placeholder("y", "float")
    ref_variable(b, "ref")
    unary_function(b, "pure")
    random = b.function("random", ["a:float"], ["r:float"])
    random.returns(random.op("RandomUniform", [2], dtype="float"))
    random.function.attributes = {}
    unary_function(b, "calls_random", "random")
    pair = [make(b, x, y, n) for n in range(2)]
    pair[1].name = "second"
    b.op("IdentityN", pair, name="out")
    first, second = edges(apply("cse", b.module, **{"fetches": "out", **endpoints}).graph)["out"]
    return first == second


SAME = {
    "nested": lambda b, x, y, n: b.op("Sin", b.op("Mul", x, 2.0)),
    "commuted": lambda b, x, y, n: b.op("AddV2", *((x, y) if n else (y, x))),
    "controls in another order": lambda b, x, y, n: b.op("Neg", x, after=[x, y][:: n or -1]),
    "NaN": lambda b, x, y, n: b.constant(float("nan")),
    "a pure call": lambda b, x, y, n: b.op("PartitionedCall", [x], f="pure"),
}
DIFFERENT = {
    "not commutative": lambda b, x, y, n: b.op("Sub", *((x, y) if n else (y, x))),
    "joined strings": lambda b, x, y, n: b.op("Add", *(("a", "b") if n else ("b", "a"))),
    "a sum in another order": lambda b, x, y, n: b.op("AddN", [x, x, y] if n else [y, x, x]),
    "signed zeros": lambda b, x, y, n: b.constant(-0.0 if n else 0.0),
    "devices": lambda b, x, y, n: b.op("Neg", x, device=f"/device:GPU:{n}"),
    "controls": lambda b, x, y, n: b.op("Neg", x, after=[y] * n),
    "colocation": lambda b, x, y, n: b.op("Neg", x, _class=["loc:@y" if n else "loc:@x"]),
    "placeholders": lambda b, x, y, n: b.placeholder(f"p{n}", "float"),
    "defaults": lambda b, x, y, n: b.op("PlaceholderWithDefault", x, shape=[]),
    "random": lambda b, x, y, n: b.op("RandomUniform", [2], dtype="float"),
    "variables": lambda b, x, y, n: variable(b, f"v{n}"),
    "reads of a ref": lambda b, x, y, n: b.op("Neg", b.graph.operations[2]),
    "writes of a ref": lambda b, x, y, n: b.op("AssignAdd", b.graph.operations[2], x),
    "unknown ops": lambda b, x, y, n: b.op("Mystery", x, results=["float"]),
    "files": lambda b, x, y, n: b.op("ReadFile", "path"),
    "a call that hides state": lambda b, x, y, n: b.op("PartitionedCall", [x], f="calls_random"),
    "a call by name that hides state": lambda b, x, y, n: b.op("calls_random", x),
}


@pytest.mark.parametrize("case", SAME)
def test_merges(case):
    assert is_merged(SAME[case])


@pytest.mark.parametrize("case", DIFFERENT)
def test_keeps_apart(case):
    assert not is_merged(DIFFERENT[case])


@pytest.mark.parametrize("endpoints", [{"feeds": "Const"}, {"feeds": "second"}, {"fetches": ["out", "second"]}])
def test_keeps_fed_and_fetched_nodes_apart(endpoints):
    assert not is_merged(lambda b, x, y, n: b.constant(1.0), **endpoints)


def test_keeps_a_buffer_that_is_overwritten():
    b = Builder()
    x = b.placeholder("x", "float")
    b.op("Neg", x, name="read")
    b.op("InplaceAdd", b.op("Identity", b.op("Neg", x, name="written")), [0], x, name="out")
    assert "written" in kinds(apply("cse", b.module, ["out", "read"]).graph)


def test_elided_constants_are_not_equal():
    b = Builder()
    pair = [b.constant([1.0, 2.0]), b.constant([1.0, 2.0])]
    elided = {**pair[0].attributes, "value": attrs.evolve(pair[0].attributes["value"], data=b"", is_elided=True)}
    for op in pair:
        op.attributes = elided
    b.op("Sub", *pair, name="out")
    assert edges(apply("cse,fold-constants", b.module, "out").graph)["out"] == ["Const", "Const_1"]


def test_three_equal_sines_become_one():
    module, endpoints = programs.load("duplicates")
    op_types = list(kinds(apply("cse", module, endpoints.fetches).graph).values())
    assert [op_types.count(op) for op in ("Sin", "Sub", "RandomUniform")] == [1, 2, 2]


def test_a_flag_is_not_the_number_one():
    b = Builder()
    x = b.placeholder("x", "float")
    b.op(
        "AddN", [b.op("Neg", x, name=name, _mark=mark) for name, mark in [("a", 1), ("b", True), ("c", 1)]], name="out"
    )
    assert edges(apply(["cse"], b.module, ["out"]).graph)["out"] == ["a", "b", "a"]
