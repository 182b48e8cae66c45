import csv
import re
import tarfile

import attrs
import pytest

import irdump
from irdump.ir import Module
from irdump.ir.model import Model, ModelSignature, SignatureTensor
from irdump.ir.module import OpSources, Unprinted
from irdump.ir.types import FLOAT32
from irdump.protos.text_proto import parse_text_proto
from irdump.report.rendering import render
from irdump.verifier.checks import examine
from irdump.verifier.well_formed import check_well_formed
from tests.support import DATA, module_from, run
from tests.verifier.cases import (
    CASES,
    NEG,
    T,
    X,
    attr,
    call,
    const,
    dtype,
    function,
    generic,
    gradient,
    library,
    node,
    out,
)

DEVICE = "a particular device"


def findings(module, **options):
    return " ".join(one.code + "?" * (not one.is_error) for one in irdump.verify(module, **options))


def report(module):
    return "".join(render(module, irdump.verify(module)))


def parsed(*lines):
    return irdump.parse("tfg.graph #tf_type.version<producer = 27, min_consumer = 0> {\n" + "\n".join(lines) + "\n}")


@pytest.mark.parametrize("name", CASES)
def test_each_case_gives_just_its_findings(name):
    case = CASES[name]
    module = module_from(case.graph)
    assert findings(module) == case.findings
    assert case.words in report(module)
    assert all(one.help for one in irdump.verify(module))


def survives_as_text(name):
    """Text spells no inputs, and has no place for a stray gradient or an empty name."""
    module = module_from(CASES[name].graph)
    is_lossy = (
        module.origin.unprinted != Unprinted()
        or module.origin.whole_output_inputs
        or any(attrs.astuple(module.import_facts, recurse=False))
        or name == "no name"
    )
    return not is_lossy and not any(one.is_error for one in check_well_formed(module))


def test_the_text_of_a_case_gives_the_same_findings():
    names = list(filter(survives_as_text, CASES))
    assert len(names) > 100
    found = {name: findings(irdump.parse(str(module_from(CASES[name].graph)))) for name in names}
    assert found == {name: CASES[name].findings for name in names}


@pytest.mark.parametrize("path", sorted((DATA / "edge/lax").iterdir()), ids=lambda path: path.stem)
def test_what_only_the_runtime_refuses_is_one_error_that_names_the_culprit(path):
    module = irdump.load(path)
    assert check_well_formed(module) == []
    (fault,) = irdump.verify(module)
    assert fault.is_error
    assert re.search("# culprit: (.*)", path.read_text())[1] in fault.message


def stated_verdicts():
    for folder in DATA / "reports", DATA / "edge/odd":
        with (folder / "expected.tsv").open() as table:
            stated = {name: (int(status), words.split()) for name, status, words in csv.reader(table, delimiter="\t")}
        # Of those that the table leaves out, one has an illegal name, and one an attribute that the dialect reserves.
        stated |= {"renamed_argument_control.pbtxt": (1, ["'a b'"]), "reserved_name_attr.pbtxt": (1, ["_mlir_name"])}
        for path in sorted(set(folder.iterdir()) - {folder / "expected.tsv"}):
            yield pytest.param(path, *stated.get(path.name, (0, [])), id=path.stem)


@pytest.mark.parametrize(("path", "status", "words"), list(stated_verdicts()))
def test_reported_and_odd_inputs(path, status, words):
    result = run("verify", path)
    assert result.exit_code == status
    assert [word for word in words if word not in result.stdout.replace(str(path), "")] == []


@pytest.mark.parametrize("path", sorted((DATA / "models").glob("*/")), ids=lambda path: path.name)
def test_real_models_have_no_findings(path):
    assert irdump.verify(irdump.load(path / "saved_model.pb")) == []


def test_internal_passes_all_that_tensorflow_dumps_between_passes(tmp_path):
    with tarfile.open(DATA / "dump_folder/dumps.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    result = run("verify", "--internal", "--strict", tmp_path)
    assert result.stdout.splitlines()[-1].startswith("77 files, 0 failed, 4 skipped: 0 errors, 0 warnings")


@pytest.mark.parametrize(
    "graph",
    [
        out() + const("_a"),
        out(attr("_class", 'list { s: "loc:@gone" }')),
        out('device: "/device:CPU"'),
        X + call(),
        out() + library(function(), gradient("f", "gone")),
    ],
)
def test_internal_allows(graph):
    module = module_from(graph)
    assert findings(module)
    assert not findings(module, internal=True)


def test_internal_still_misses_a_function_of_a_library_that_is_there():
    assert findings(module_from(X + call("g") + function()), internal=True) == "missing-function"


def test_a_lone_function_may_call_what_its_file_leaves_out():
    module = module_from(function("f", call("g"), "out:output:0"))
    module.graph = None
    verdict = examine(module)
    assert verdict.diagnostics == []
    assert "functions that the file leaves out" in verdict.unchecked


def test_all_functions_of_a_saved_model_count_as_used():
    module = module_from(CASES["fault in an unused function"].graph)
    module.model = Model()
    assert findings(module) == "input-count"


@pytest.mark.parametrize(("tensor", "words"), [("outt:0", "did you mean 'out'?"), ("out:1", "has 1 result")])
def test_a_models_signature_names_tensors_that_exist(tensor, words):
    module = module_from(out())
    ends = [{"end": SignatureTensor(name, FLOAT32.tensor)} for name in ("x:0", tensor)]
    module.model = Model(signatures={"serve": ModelSignature(*ends)})
    assert findings(module) == "model-signature"
    assert words in report(module)
    assert not findings(module, internal=True)


ELIDED = "dense_resource<__elided__> : tensor<9xf32>"
PLACEHOLDER = '%x, %c = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)'


def test_text_needs_no_names_and_no_defaults():
    relu = "%y, %d = LeakyRelu(%x) : (tensor<*xf32>) -> (tensor<2x?xf32>)"
    assert findings(parsed(PLACEHOLDER, relu)) == ""


@pytest.mark.parametrize(("is_used", "expected"), [(False, "result-type?"), (True, "result-type")])
def test_stated_results_follow_from_the_attributes(is_used, expected):
    wrong = "%y, %d = Neg(%x) {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)"
    user = "%z, %e = Neg(%y) {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)"
    module = parsed(PLACEHOLDER, wrong, user * is_used)
    assert findings(module) == expected
    assert "states i32 as result 0, but with its attributes Neg gives f32" in report(module)


def test_stated_results_are_as_many_as_the_op_gives():
    assert "states 0 results, but Neg gives 1" in report(parsed(PLACEHOLDER, "%d = Neg(%x) {T = f32} : tensor<*xf32>"))


def test_nodes_in_regions_are_checked_and_a_cycle_may_run_through_one():
    module = parsed(
        '%p, %c = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)',
        "%r, %d = IfRegion %p then {",
        '  %n, %e = Neg(%r, %r) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)',
        "  yield(%n) : tensor<*xf32>",
        "} else {",
        "  yield(%r) : tensor<*xf32>",
        "} : (tensor<*xi1>) -> tensor<*xf32>",
    )
    assert findings(module) == "input-count cycle"


def test_two_users_of_an_unknown_op_must_agree():
    module = module_from(node("x", "Mystery") + NEG + node("m", "Neg", "x", dtype("INT32")))
    assert findings(module) == "input-type unknown-op?"
    assert "the one that another user takes" in report(module)


def test_an_unknown_op_may_give_a_variable():
    assert findings(module_from(node("v", "Mystery") + out(op="Assign", inputs="v x"))) == "unknown-op?"


OLD_RUNTIME = """
op { name: "Placeholder" output_arg { name: "output" type_attr: "dtype" } attr { name: "dtype" type: "type" } }
op { name: "LeakyRelu" input_arg { name: "x" type_attr: "T" } output_arg { name: "y" type_attr: "T" }
     attr { name: "T" type: "type" } }
"""


@pytest.mark.parametrize(
    ("nodes", "expected", "words"),
    [
        (node("y", "LeakyRelu", "x", T), "", ""),
        (node("y", "LeakyRelu", "x", T, attr("alpha", "f: 0.2")), "unknown-attribute", "irdump fix"),
        (node("y", "LeakyRelu", "x", T, attr("alpha", "f: 0.5")), "unknown-attribute", "needs a newer runtime"),
        (node("y", "LeakyRelu", "x", T, attr("beta", "f: 0.5")), "unknown-attribute", "in the given runtime"),
        (NEG + node("y", "Neg", "n", T), "unknown-op", "2 nodes use it"),
        (node("y", "LeakyRel", "x", T), "unknown-op", "did you mean 'LeakyRelu'?"),
    ],
)
def test_against_another_runtime_what_is_unknown_is_one_error(nodes, expected, words, tmp_path):
    (tmp_path / "ops.pbtxt").write_text(OLD_RUNTIME)
    (tmp_path / "graph.pbtxt").write_text(node("x", "Placeholder", "", dtype("FLOAT", "dtype")) + nodes)
    module = irdump.load(tmp_path / "graph.pbtxt", op_defs=[tmp_path / "ops.pbtxt"], builtin_ops=False)
    assert findings(module) == expected
    assert words in report(module)


def test_a_custom_op_is_checked_against_the_signature_that_its_model_has():
    module = module_from(X + node("y", "Twice", "x x"))
    ops = 'op { name: "Twice" input_arg { name: "x" type: DT_FLOAT } }'
    module.op_sources = OpSources(model=parse_text_proto("OpList", ops))
    assert findings(module) == "input-count unknown-op?"


def sized(name, size, kind="FLOAT"):
    return node(name, "Placeholder", "", dtype(kind, "dtype"), attr("shape", f"shape {{ dim {{ size: {size} }} }}"))


def test_shapes_are_checked_unless_they_only_echo_another_fault():
    misfit = sized("a", 2) + sized("b", 3) + node("sum", "AddV2", "a b", T)
    assert findings(module_from(misfit)) == "shape-mismatch"
    assert findings(module_from(misfit), shapes=False) == ""
    assert findings(module_from(misfit + const("_a"))) == "node-name shape-mismatch"
    miswired = sized("a", 2) + sized("i", 3, "INT32") + node("b", "Neg", "i", T) + node("sum", "AddV2", "a b", T)
    assert findings(module_from(miswired)) == "input-type"


@pytest.mark.parametrize(
    ("module", "unchecked"),
    [
        (lambda: module_from(out()), [DEVICE]),
        (lambda: module_from(out(inputs="gone")), ["shapes", "kernels"]),
        (lambda: module_from(out(op="Mystery")), ["nodes of unknown ops", DEVICE]),
        (lambda: module_from(generic()), ["types in generic functions", DEVICE]),
        (
            lambda: parsed(f"%x, %c = Const {{dtype = f32, value = {ELIDED}}} : () -> (tensor<*xf32>)"),
            ["elided constants", DEVICE],
        ),
    ],
)
def test_it_says_what_it_could_not_check(module, unchecked):
    assert examine(module()).unchecked == [*unchecked, "run-time values"]


def test_a_fault_goes_with_its_node():
    module = module_from(node("gate", "NoOp") + out(inputs="^gate x"))
    assert findings(module) == "input-order"
    module.graph.operations.pop()
    assert findings(module) == ""


def test_long_chains_and_deep_calls_need_no_recursion():
    module = module_from(X + NEG)
    _, first = module.graph.operations
    for number in range(3000):
        module.graph.operations.append(
            attrs.evolve(first, name=f"n{number}", inputs=module.graph.operations[-1].results)
        )
    first.inputs = module.graph.operations[-1].results
    (fault,) = irdump.verify(module, shapes=False)
    assert "3,001 nodes" in fault.message
    assert "'n6' -> (2,990 more) -> 'n2997'" in fault.notes[0]
    nested = library(*(function(f"f{n}", node("c", f"f{(n + 1) % 1200}", "x"), "c:y:0") for n in range(1200)))
    assert findings(module_from(nested), shapes=False) == "recursion"


def test_an_empty_module_has_no_faults():
    assert irdump.verify(Module()) == []
