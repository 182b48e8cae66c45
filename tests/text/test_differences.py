"""The places where irdump differs from TensorFlow on purpose, as the manual's text-format.md lists them."""

import pytest

import irdump
from irdump.graphdef.exporter import export_bytes
from tests.support import DATA, module_from, run

ODD = DATA / "edge/odd"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("names_needing_escapes", 'device("odd\\22device") name("line\\0Abreak")'),
        ("names_needing_escapes", 'name("back\\\\slash")'),
        ("renamed_argument_control", "NoOp [%a_b.ctl_1]"),
        (
            "unstable_resource_unique_ids",
            "keys = dense<[0, 1, 2]> : tensor<3xi32>, resource_arg_unique_ids_values = dense<[10, 11, 12]>",
        ),
        (
            "unstable_generic_returns",
            '%0 = get_result(%Neg) "y" : 0\n    %1 = get_result(%Square) "y" : 0\n    return(%0, %1)',
        ),
        ("if_condition_not_bool", "Tcond = i32"),
        ("while_condition_not_bool", "cond = #tf_type.func<@not_a_test, {}>"),
        ("unsupported_dtype", "tensor<*xf8E4M3FNUZ>"),
        ("unknown_op", '%ctl_0 = Frobnicate(%Placeholder) name("mystery")'),
        ("full_type_unknown_id", "#tf_type.full_type<77777>"),
    ],
)
def test_dumps_what_tensorflow_refuses_or_garbles_and_reads_it_back(name, printed):
    result = run("dump", ODD / f"{name}.pbtxt")
    assert result.exit_code == 0
    assert printed in result.stdout
    assert str(irdump.import_graph(export_bytes(irdump.parse(result.stdout)))) == result.stdout


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("crash_negative_result_count", "'num'"),
        ("crash_tensor_unknown_dim", "unknown dimension"),
        ("reserved_name_attr", "_mlir_name"),
    ],
)
def test_diagnoses_what_tensorflow_aborts_on(name, words):
    result = run("dump", ODD / f"{name}.pbtxt")
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr


def test_a_call_that_the_custom_form_cannot_spell_takes_the_generic_form():
    module = module_from('node { name: "n" op: "a b" } library { function { signature { name: "a b" } } }')
    assert '%ctl = "tfg.a b"() {_mlir_name = "n"} : () -> !tf_type.control' in str(module)


def test_control_characters_never_reach_the_text_raw():
    text = str(module_from(r'node { name: "\033[2J\302\233" op: "Odd\033" device: "\007" input: "gone\033" }'))
    assert text.replace("\n", "").isprintable()


def test_a_broken_graph_keeps_the_custom_form_and_marks_its_faults():
    result = run("dump", "--no-verify", DATA / "edge/invalid/missing_data_input.pbtxt")
    comment, line = result.stdout.splitlines()[2:4]
    assert result.exit_code == 0
    assert comment.startswith("    // error[missing-input]: 'reader' reads 'ghost'")
    assert (
        line == '    %Neg, %ctl = Neg(%undefined.ghost) name("reader") {T = f32} : (!tf_type.tensor) -> (tensor<*xf32>)'
    )


@pytest.mark.parametrize("path", sorted((DATA / "edge/invalid").glob("*.pbtxt")), ids=lambda path: path.stem)
@pytest.mark.parametrize(
    "flags", [[], ["--mlir-print-op-generic", "--mlir-print-value-users"]], ids=["custom", "generic"]
)
def test_every_broken_graph_prints_with_its_fault_marked(path, flags):
    result = run("dump", "--no-verify", *flags, path)
    if "error[syntax]" not in result.stderr:
        assert (result.exit_code, "// error[" in result.stdout) == (0, True)
    else:
        assert (result.exit_code, path.stem) == (1, "text_proto_unknown_field")
