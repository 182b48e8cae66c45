import re

import pytest

import irdump
from irdump.ir import Operation, Region, Value
from irdump.ir.operations import GET_RESULT
from irdump.verifier.well_formed import check_well_formed, require_well_formed
from tests.support import DATA, module_from, node_named, run
from tests.verifier.cases import NEG, T, X, attr, const, dtype, dtypes, func, function, generic, library, node, out

F32, I32, I1 = "tensor<*xf32>", "tensor<*xi32>", "tensor<*xi1>"


def words_of(module):
    return "\n".join(" ".join([str(one), *one.notes, one.help]) for one in check_well_formed(module))


def in_function(*lines):
    arguments = f'%x: {F32} {{tfg.name = "x"}}, %i: {I32} {{tfg.name = "i"}}, %p: {I1} {{tfg.name = "p"}}'
    return irdump.parse("\n".join([f"tfg.func @f({arguments}) -> () {{", *lines, "return", "}"]))


@pytest.mark.parametrize("path", sorted((DATA / "edge/invalid").iterdir()), ids=lambda path: path.name)
def test_what_tensorflows_dumper_refuses_is_refused_naming_the_culprit(path):
    culprit = re.search(r"(?:#|//) culprit: (.*)", path.read_text())[1]
    for result in run("dump", path), run("verify", path):
        assert result.exit_code == 1
        assert culprit.lower() in (result.stdout + result.stderr).replace(str(path), "").lower()


def test_what_tensorflows_dumper_accepts_is_well_formed():
    paths = [path for folder in ("valid", "text", "lax", "shapes") for path in (DATA / "edge" / folder).iterdir()]
    graphs = [path for path in paths if path.suffix in (".pbtxt", ".mlir")]
    assert len(graphs) > 80
    assert [path.name for path in graphs if any(one.is_error for one in check_well_formed(irdump.load(path)))] == []


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (
            const("input") + node("y", "Neg", "inptu", T),
            "reads 'inptu', but no node has that name did you mean 'input'?",
        ),
        (out(inputs="x ^gone"), "waits for 'gone'"),
        (out(inputs="x:2"), "reads result 2 of 'x', which has 1 result"),
        (function("f", NEG, "n:z:0"), "of 'f' reads 'n:z:0', but 'n' has no output 'z' its outputs are 'y'"),
        (function("f", NEG, "n:y:1"), "the output 'y' of 'n' has 1 tensor"),
        (function("f", NEG, "^n"), "gives the control edge '^n' as a result"),
        (node("a", ""), "'a' has no op"),
        (node("a", "graph"), "the dialect keeps for itself"),
        (library(function(), function()), "two functions are named 'f'"),
        (function().replace("ret {", f"{attr('a', 'type: DT_INVALID')} ret {{"), "'tf.a' that cannot be read"),
        (generic().replace('attr { name: "T"', 'attr { name: ""'), "declares an attribute with no name"),
        (X + node("c", "Case", "", attr("branches", "list {}"), dtypes("Tout", "")), "needs at least 1"),
        (
            const("i", "INT32")
            + node("c", "Case", "i", dtypes("Tin", ""), dtypes("Tout", ""), dtypes("branches", "BOOL")),
            "'branches' that is not a list of functions",
        ),
        (X + node("w", "While", "x", dtypes("T", "FLOAT"), dtype("BOOL", "cond"), func("body", "f")), "wrong kind"),
    ],
)
def test_faults_of_a_graph_def(graph, words):
    assert words in words_of(module_from(graph))


def test_one_wrong_type_in_a_loop_is_one_error():
    loop = node("w", "While", "i", dtypes("T", "INT32"), func("cond", "f"), func("body", "f"))
    (fault,) = check_well_formed(module_from(const("i", "INT32") + loop + function()))
    assert "'f' as its condition" in fault.message
    assert len(fault.notes) == 2


IF = f"%r, %c = IfRegion %p then {{ yield(%x) : {F32} }} else {{ yield(%x) : {F32} }} : ({I1}) -> {F32}"
BLOCK = f"^bb0(%a: {F32}, %ac: !tf_type.control):"
WHILE = (
    f"%r, %c = WhileRegion(%x) {{ {BLOCK} condition %p : {I1} (%a) : {F32} }} do {{ {BLOCK} yield(%a) : {F32} }}"
    f" {{parallel_iterations = 1 : i64}} : ({F32}) -> {F32}"
)


@pytest.mark.parametrize(
    ("text", "edit", "words"),
    [
        (IF, lambda op: None, ""),
        (WHILE, lambda op: None, ""),
        (IF, lambda op: setattr(op, "regions", op.regions[:1]), "has 1 region, but needs 2"),
        (IF, lambda op: setattr(op, "inputs", [*op.inputs] * 2), "has 2 inputs, but takes 1"),
        (IF, lambda op: setattr(op, "op_type", "Neg"), "has regions, which 'Neg' does not take"),
        (WHILE, lambda op: setattr(op, "attributes", {}), "lacks 'parallel_iterations'"),
        (WHILE, lambda op: setattr(op, "result_types", ()), "0 results where 1 is needed by its inputs"),
    ],
)
def test_faults_of_regions(text, edit, words):
    module = in_function(text)
    edit(module.functions[0].operations[0])
    assert words in words_of(module) if words else not words_of(module)


def test_a_value_of_a_region_is_not_visible_outside_it():
    module = in_function(WHILE, f'%n, %d = Neg(%x) name("n") {{T = f32}} : ({F32}) -> ({F32})')
    loop, neg = module.functions[0].operations
    neg.inputs = [Value(loop.regions[0].arguments[0])]
    assert "which is not in its graph" in words_of(module)


@pytest.mark.parametrize(
    ("declared", "returned", "fits"),
    [
        ("tensor<2x?xf32>", "tensor<2x3xf32>", True),
        ("tensor<2x4xf32>", "tensor<2x3xf32>", False),
        ("tensor<2xf32>", "tensor<2x3xf32>", False),
        ("tensor<!tf_type.resource<tensor<2xf32>>>", "tensor<*x!tf_type.resource>", True),
        ("tensor<!tf_type.resource<tensor<2xf32>>>", "tensor<!tf_type.resource<tensor<2xi32>>>", False),
    ],
)
def test_a_return_needs_compatible_types_not_equal_ones(declared, returned, fits):
    module = irdump.parse(f"tfg.func @f(%x: {returned}) -> ({declared}) {{ return(%x) : {returned} }}")
    assert (not words_of(module)) == fits


def test_a_return_has_a_control_for_each_control_output():
    module = module_from(function())
    module.functions[0].control_outputs = ["done"]
    assert "declares 1 control output, but its return has 0" in words_of(module)


def test_get_result_picks_a_named_output_of_a_node():
    module = module_from(generic())
    region: Region = module.functions[0]
    (pick,) = [op for op in region if op.op_type == GET_RESULT]
    region.operations.append(Operation(GET_RESULT, "", pick.results, (), pick.result_types, pick.attributes))
    pick.attributes = {}
    assert "needs a string `name`" in words_of(module)
    assert "not from another get_result" in words_of(module)


def test_all_unknown_ops_are_one_warning_with_a_node_and_a_function_each():
    module = module_from(out(op="Rellu") + node("again", "Rellu", "x") + function("f", node("m", "Mystery", "x")))
    (warning,) = require_well_formed(module)
    assert warning.operation is node_named(module.graph, "out")
    assert warning.notes == (
        "'Rellu' is used by 'out' in the graph; did you mean 'Relu'?",
        "'Mystery' is used by 'm' in function 'f'",
    )


def test_every_fault_is_gathered():
    with pytest.raises(irdump.VerificationError, match="2 errors") as caught:
        require_well_formed(module_from(out(inputs="gone") + node("far", "Neg", "x:1", T)))
    assert [one.code for one in caught.value.diagnostics] == ["missing-input", "bad-result"]
