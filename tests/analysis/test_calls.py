from irdump.analysis.calls import CallGraph, functions_named_in
from irdump.ir import Dictionary, FuncRef, Symbol
from irdump.tfg.builder import Builder


def chain(depth):
    """`f0` negates, each other function calls the one before, and the graph calls the last."""
    b, callee = Builder(), "Neg"
    for level in range(depth):
        function = b.function(f"f{level}", ["a:float"], ["r:float"])
        function.returns(function.op(callee, *function.arguments))
        callee = f"f{level}"
    b.op("PartitionedCall", [b.placeholder("x", "float")], f=callee)
    return b.module


def test_references_are_found_at_any_depth():
    inner = FuncRef("outer", Dictionary(g=FuncRef("inner")))
    attributes = {"f": inner, "branches": (FuncRef(""), Symbol("branch")), "note": "text"}
    assert functions_named_in(attributes) == ["outer", "inner", "branch"]


def test_callees_come_before_their_callers_however_deep():
    module = chain(1100)
    assert CallGraph(module).reachable([module.graph]) == [*module.functions, module.graph]


def test_a_recursive_function_is_listed_once():
    module = chain(2)
    first, second = module.functions
    first.operations[0].op_type = second.name
    assert CallGraph(module).reachable([second]) == [first, second]


def test_an_op_hides_a_function_of_its_name():
    module = chain(1)
    module.functions[0].name = "Neg"
    assert CallGraph(module).callees(module.functions[0]) == []
