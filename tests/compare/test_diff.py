import math

import attrs
import pytest

import irdump
from irdump.compare import Elements, diff
from irdump.compare.differences import wording
from irdump.compare.differences.constants import compare_elements
from irdump.ir import Tensor, dtype_named
from tests.compare.graphs import FLOAT, attr, call, compared, const, function, library, lines, node, placeholder
from tests.support import DATA, EXAMPLES, module_from

X = placeholder("x")
VALID = sorted([*(DATA / "edge/valid").iterdir(), *(DATA / "edge/text").iterdir()])


def inner(name, op, *inputs, **options):
    return node(name, op, *inputs, field="node_def", **options)


def typed(body):
    return irdump.parse(f"tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {{\n{body}\n}}")


@pytest.mark.parametrize("path", VALID, ids=lambda path: path.name)
def test_a_trip_through_text_or_a_stripped_export_is_no_difference(path):
    module = irdump.load(path)
    assert diff(module, irdump.parse(irdump.to_text(module))).changes == ()
    if path.name == "literal_spellings.mlir":  # It has attributes that a GraphDef cannot hold.
        return
    exported = irdump.import_graph(irdump.export_graph(module, strip_default_attrs=True))
    assert diff(module, exported, ignore=[] if module.graph else ["version"]).changes == ()


def test_a_broken_graph_equals_itself():
    paths = [*(DATA / "edge/invalid").glob("*.pbtxt"), *(DATA / "edge/lax").iterdir()]
    for path in [*paths, DATA / "edge/invalid/while_region_wrong_terminator.mlir"]:
        if path.name != "text_proto_unknown_field.pbtxt":
            assert diff(irdump.load(path), irdump.load(path)).changes == (), path.name


def test_typed_text_needs_no_defaults_full_types_or_exact_spellings():
    text = typed("""
        %x, %c = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x2>} : () -> (tensor<?x2xf32>)
        %y, %d = LeakyRelu(%x) name("y") {alpha = 0.5 : f64} : (tensor<?x2xf32>) -> (tensor<*xf32>)
        %s, %e = AddN(%x) name("s") {N = 1 : i32, T = f32} : (tensor<?x2xf32>) -> (tensor<*xf32>)
        %l, %f = EmptyTensorList(%x, %x) name("l") {element_dtype = f32, shape_type = i32}
            : (tensor<?x2xf32>, tensor<?x2xf32>) -> (tensor<*x!tf_type.variant>)""")
    list_types = attr("element_dtype", "type: DT_FLOAT") + attr("shape_type", "type: DT_INT32")
    proto = module_from(
        placeholder("x", attr("shape", "shape { dim { size: -1 } dim { size: 2 } }"))
        + node("y", "LeakyRelu", "x", extra=attr("alpha", "f: 0.5"))
        + node("s", "AddN", "x", extra=FLOAT + attr("N", "i: 1"))
        + node("l", "EmptyTensorList", "x", "x", extra=list_types)
    )
    assert "_mlir_fulltype" in proto.graph.operations[-1].attributes
    assert diff(text, proto).changes == ()


def test_true_is_not_one():
    found = compared(placeholder("x", attr("_a", "b: true")), placeholder("x", attr("_a", "i: 1")))
    assert lines(found)[-1] == "_a: true -> 1"


def test_elided_constants_are_compared_by_type_with_a_note():
    module = module_from(const("w", "float_val: [1, 2, 3]", 3))
    elided = irdump.parse(irdump.to_text(module, irdump.PrintFlags(elide_larger_than=1)))
    found = diff(module, elided)
    assert found.is_equal
    assert "by type and shape only" in found.notes[0]
    other = module_from(const("w", "float_val: [1, 2]", 2))
    assert lines(diff(elided, other))[-1].startswith("value: tensor<3xf32> -> dense<[1.0")


@pytest.mark.parametrize(
    ("dtype", "count", "old", "new", "expected"),
    [
        ("float", 3, [1, 2, 3], [1, 2.5, 1], Elements(2, 3, 2)),
        ("float", 2, [0.0, math.nan], [-0.0, math.nan], Elements(1, 2, 0)),
        ("float", 1, [math.inf], [1], Elements(1, 1, None)),
        ("float", 10**15, [1], [1, 1, 4], Elements(10**15 - 2, 10**15, 3)),
        ("float", 10**15, [7, 1], [1], Elements(1, 10**15, 6)),
        ("bfloat16", 1, [1], [3], Elements(1, 1, 2)),
        ("int8", 1, [-128], [127], Elements(1, 1, 255)),
        ("int64", 1, [2**62], [2**62 + 1], Elements(1, 1, 1)),
        ("uint8", 1, [0], [200], Elements(1, 1, 200)),
        ("complex128", 2, [0j, 1j], [3 + 4j, 1j], Elements(1, 2, 5)),
        ("bool", 2, [True, False], [True], Elements(1, 2, None)),
        ("string", 3, ["a", "b"], ["a"], Elements(2, 3, None)),
    ],
)
def test_differing_elements_are_counted_without_expanding(dtype, count, old, new, expected):
    tensors = (Tensor.of_values(dtype_named(dtype), (count,), values) for values in (old, new))
    assert compare_elements(*tensors) == expected


def test_a_large_constant_is_described_and_not_printed():
    found = compared(const("w", f"float_val: {[*range(20)]}", 20), const("w", f"float_val: {[*range(19), 18.5]}", 20))
    assert lines(found)[-1] == "value: tensor<20xf32> (1 of 20 elements differs, by at most 0.5)"


def test_a_long_value_is_cut_around_the_difference():
    old, new = (placeholder("x", attr("_a", f's: "{"a" * 500}{middle}{"z" * 500}"')) for middle in ("OLD", "NEW"))
    line = lines(compared(old, new))[-1]
    assert "aOLDz" in line and "aNEWz" in line and len(line) < 250


def test_ignoring_devices_versions_and_attributes():
    old = X + "versions { producer: 1 }"
    new = placeholder("x", 'device: "/gpu:0"' + attr("_XlaCluster", 's: "c"')) + "versions { producer: 2 }"
    assert wording.summary(compared(old, new)) == (
        "1 node on another device, 1 changed (_XlaCluster); the graph's version changed"
    )
    assert compared(old, new, ignore=["device", "version"]).counts() == {"changed": 1}
    assert compared(old, new, ignore=["device", "version", "_Xla*"]).is_equal


def test_the_random_name_of_a_table_counts_only_for_which_nodes_share_it():
    def tables(*digits):
        names = (f"hash_table_{digit * 8}-0000-4000-8000-000000000000" for digit in digits)
        return "".join(
            node(f"t{n}", "HashTableV2", extra=attr("shared_name", f's: "{s}"')) for n, s in enumerate(names)
        )

    assert compared(tables("a", "b"), tables("d", "c")).is_equal
    assert compared(tables("a", "b"), tables("c", "c")).counts() == {"changed": 1}


def test_signatures_are_compared_where_both_have_them():
    old, new = irdump.load(EXAMPLES / "scaler"), irdump.load(EXAMPLES / "scaler")
    new.model = attrs.evolve(new.model, signatures={"other": new.signatures["serving_default"]})
    assert "signature other input x: (none) -> serving_default_x:0 tensor<?x2xf32>" in lines(diff(old, new))
    assert diff(old, new, ignore="signature").is_equal
    assert diff(old, irdump.parse(irdump.to_text(old))).is_equal


def test_a_node_that_is_renamed_and_changed_is_known_by_its_neighbours():
    old = const("w", "float_val: 1") + X + node("y", "Mul", "x", "w")
    new = const("v", "float_val: 2") + X + node("y", "Mul", "x", "v")
    assert compared(old, new).counts() == {"renamed": 1, "changed": 1}


def test_like_nodes_in_other_places_are_not_taken_for_a_rename():
    start = X + placeholder("z") + placeholder("u")
    old = start + const("c", "float_val: 1") + node("a", "Mul", "x", "z") + node("y", "AddV2", "a", "c")
    new = start + const("d", "float_val: 1") + node("b", "Mul", "x", "u") + node("y", "AddV2", "d", "x")
    assert compared(old, new).counts() == {"added": 2, "removed": 2, "rewired": 1}


def test_one_change_is_found_among_nodes_that_are_all_renamed():
    def chain(prefix, odd_op):
        steps = (node(f"{prefix}{n + 1}", odd_op if n == 600 else "Neg", f"{prefix}{n}") for n in range(1200))
        return placeholder(f"{prefix}0") + "".join(steps)

    found = compared(chain("a", "Relu"), chain("b", "Tanh"))
    assert found.counts() == {"added": 1, "removed": 1, "renamed": 1200, "rewired": 1}
    assert all(change.details[0].old[1:] == change.node[1:] for change in found.changes if change.details)


def test_a_renamed_and_reversed_loop_is_matched():
    old, new = (irdump.load(DATA / "edge/valid/v1_loop.pbtxt") for _ in range(2))
    new.graph.operations.reverse()
    for number, op in enumerate(new.graph):
        op.name = f"n{number}"
    assert diff(old, new).counts() == {"renamed": len(old.graph.operations)}


def test_missing_inputs_and_repeated_names_are_compared():
    assert lines(compared(node("y", "Neg", "gone", "^lost"), node("y", "Neg", "away", "^lost")))[2:] == [
        "input 0: 'gone' -> 'away'"
    ]
    assert compared(X + node("x", "Neg", "u"), node("x", "Relu", "u") + X).counts() == {"replaced": 1}


def test_functions_are_matched_through_their_callers_whatever_their_numbers():
    def model(first, second):
        calls = call("p", first, "x") + call("q", second, "p")
        return X + calls + library(function(first), function(second))

    found = compared(model("f_1", "f_2"), model("f_9", "f_8"))
    assert found.is_equal
    assert compared(model("f_1", "f_2"), model("f_2", "f_3")).renumbered == (("f_1", "f_2"), ("f_2", "f_3"))
    assert found.renumbered == (("f_1", "f_9"), ("f_2", "f_8"))
    assert list(wording.notes(found)) == ["note: 2 functions were renumbered, such as 'f_1' -> 'f_9'"]


def test_functions_that_trade_numbers_are_told_apart():
    def model(first, second):
        relu = function(second, inner("inner", "Relu", "a"), returned="inner:activations:0")
        return X + node("p", first, "x", extra="") + call("q", second, "p") + library(function(first), relu)

    assert compared(model("f_1", "f_2"), model("f_2", "f_1")).is_equal


def test_a_call_to_another_function_is_a_change():
    both = library(function("f_1"), function("f_2"))
    found = compared(X + call("p", "f_1", "x") + both, X + call("p", "f_2", "x") + both)
    assert lines(found)[2:] == ["f: #tf_type.func<@f_1, {}> -> #tf_type.func<@f_2, {}>"]


def test_a_renumbered_function_shows_just_its_edit():
    def model(number, op):
        body = inner("inner", op, f"w_{number}", extra=FLOAT + attr("_gradient_op_type", f's: "Call-{number}"'))
        return X + call("p", f"f_{number}", "x") + library(function(f"f_{number}", body, arguments=[f"w_{number}"]))

    assert lines(compared(model(12, "Neg"), model(57, "Abs"))) == [
        "in function 'f_57'",
        "~ Abs 'inner'",
        "op: Neg -> Abs",
    ]


def test_a_renamed_function_is_one_change():
    found = compared(*(X + call("p", name, "x") + library(function(name)) for name in ("f", "g")))
    assert lines(found) == ["~ function 'g'", "renamed from 'f'"]
    other = function("g", inner("other", "Abs", "a"), returned="other:y:0")
    found = compared(X + call("p", "f", "x") + library(function("f")), X + call("p", "g", "x") + library(other))
    assert wording.summary(found) == "1 node changed (f); 1 function removed, 1 added"


def test_changes_to_a_signature():
    body = inner("inner", "Neg", "a")
    old = library(function("f", body, arguments="ab"))
    new = library(function("f", body, arguments="ba", returned="b", result="s", extra=attr("_noinline", "b: true")))
    assert lines(compared(old, new)) == [
        "~ function 'f'",
        "result 0: r: f32 -> s: f32",
        "result 0 value: inner -> b",
        "tf._noinline: (none) -> true",
        "~ argument 'a'",
        "position: 0 -> 1",
        "~ argument 'b'",
        "position: 1 -> 0",
    ]
    wider = library(function("f", body, arguments="cab")).replace('"b" type: DT_FLOAT', '"b" type: DT_INT32')
    assert lines(compared(old, wider))[1:] == ["+ argument 'c'", "~ argument 'b'", "type: f32 -> i32"]
    assert compared(old, library(function("f", body, arguments="az"))).counts() == {"renamed": 1}


def test_an_output_picked_in_a_generic_function():
    def generic(picked):
        body = inner("u", "Unique", "a", extra=attr("T", 'placeholder: "T"')) + inner("inner", "Neg", picked)
        return library(function("f", body))

    assert lines(compared(generic("u:y:0"), generic("u:idx:0")))[1:] == [
        "~ Neg 'inner'",
        "input 0: 'u:y:0' -> 'u:idx:0'",
    ]


def test_outlining_and_inlining_move_a_node():
    flat, outlined = X + node("inner", "Neg", "x"), X + call("p", "f", "x") + library(function("f"))
    assert lines(compared(flat, outlined))[-2:] == ["~ Neg 'inner'", "moved from the graph into function 'f'"]
    assert "moved from function 'f' into the graph" in lines(compared(outlined, flat))
    assert compared(flat, X + library(function("f"))).counts() == {"removed": 1}


def test_names_stay_text_on_a_terminal():
    found = compared(X, X + node(r"\033[2J", r"Op\n"))
    assert lines(found)[-1] == r"+ Op\n '\x1b[2J'"


def test_the_package_exports_what_it_lists():
    from irdump import compare

    assert all(getattr(compare, name).__name__ == name for name in compare.__all__)
    assert not hasattr(compare, "nothing")


def _table_makers(*names, op="HashTableV2"):
    """A function for each shared name. As in an export, their nodes all have one name."""
    tables = (inner("table", op, extra=attr("shared_name", f's: "{name}"')) for name in names)
    return library(*(function(f"make{n}", table, returned="a") for n, table in enumerate(tables)))


@pytest.mark.parametrize(
    "pattern",
    [
        "table_{}",
        "{}",
        "hash_table_words.txt_-2_-1_load_{0}_{0}",
        "table_{0}_load_{0}_load_{0}",
        "hash_table_0000000{}-0000-4000-8000-000000000000",
    ],
)
def test_the_numbers_in_a_shared_name_count_only_for_which_nodes_share_it(pattern):
    def tables(*numbers):
        return _table_makers(*map(pattern.format, numbers))

    assert compared(tables(1, 2, 1), tables(4, 1, 4)).is_equal
    for old, new in ((1, 2), (3, 3)), ((1, 1), (1, 2)), ((1, 2, 1), (1, 2, 2)):
        assert compared(tables(*old), tables(*new)).counts() == {"changed": 1}
        assert compared(tables(*old), tables(*new), ignore="shared_name").is_equal


def test_the_rest_of_a_shared_name_counts():
    assert not compared(_table_makers("words_1_load_5"), _table_makers("words_2_load_5")).is_equal
    assert not compared(*(_table_makers(name, op="VarHandleOp") for name in ("table_1", "table_2"))).is_equal
    by_node_name = node("table_1", "HashTableV2", extra=attr("use_node_name_sharing", "b: true"))
    assert not compared(*(by_node_name + _table_makers(name) for name in ("table_1", "table_2"))).is_equal


def test_the_number_of_a_table_initializer_is_no_new_name():
    def initializer(scope):
        body = inner(f"{scope}/Import", "Neg", f"{scope}_keys")
        return library(function("f", body, arguments=[f"{scope}_keys"], returned=f"{scope}/Import:y:0"))

    assert compared(initializer("key_value_init1982"), initializer("key_value_init1893")).is_equal
    assert compared(initializer("layer1"), initializer("layer2")).counts() == {"renamed": 2}
