import click
import pytest

import irdump
from irdump.ir import Diagnostic
from irdump.protos.text_proto import parse_text_proto
from irdump.report.json_form import diagnostics_as_json
from irdump.report.rendering import render
from tests.support import module_from, run
from tests.verifier.cases import CASES, T, X, attr, const, dtype, function, node, out


def rendered(module, **options):
    return "".join(render(module, irdump.verify(module, shapes=False), **options))


def underlined(text):
    line, carets = text.splitlines()[1:3]
    return line[carets.index("^") : carets.rindex("^") + 1], carets.index("^")


def test_a_diagnostic_ends_the_search():
    module = module_from(const("bn/mean") + X + node("bn/AssignSub", "AssignSub", "bn/mean x", T))
    module.origin.file = "frozen.pb"
    assert rendered(module) == (
        "frozen.pb: error[ref-input]: 'bn/AssignSub' needs a variable as input 0, but 'bn/mean' is a constant\n"
        '    %AssignSub, %ctl_2 = AssignSub(%Const, %Const_0) name("bn/AssignSub") {T = f32, use_locking = false}\n'
        "                                   ^^^^^^ f32, expected f32ref\n"
        "  note: the graph was frozen with its training updates in it\n"
        "  help: make the uses of 'bn/mean' read its frozen value, and store nothing, as `irdump fix` does\n"
    )


@pytest.mark.parametrize(
    ("graph", "part"),
    [
        (out(inputs="x ^gone"), "%undefined.gone"),
        (node("self", "Neg", "self", T), "%Neg"),
        (out('device: "odd"'), 'device("odd")'),
        (const("a b"), 'name("a b")'),
        (X + node("y", "Cast", "x", dtype("FLOAT", "SrcT"), dtype("FLOAT", "DstT"), T), "T = f32"),
        (function("f", "", "gone"), "%undefined.gone"),
    ],
)
def test_the_part_at_fault_is_underlined(graph, part):
    text = rendered(module_from(graph))
    found, column = underlined(text)
    assert found == part
    assert text.splitlines()[1][column - 1] in " ([{"
    assert column > 4


def test_of_two_uses_of_a_value_the_right_one_is_underlined():
    text = rendered(module_from(out(inputs="x x")))
    assert underlined(text) == ("%Const", text.splitlines()[1].rindex("%Const"))


def test_parsed_text_has_its_line(tmp_path):
    (tmp_path / "g.mlir").write_text(str(module_from(out(inputs="x x"))))
    module = irdump.load(tmp_path / "g.mlir")
    assert rendered(module).startswith(f"{tmp_path / 'g.mlir'}:4: error[input-count]")
    assert diagnostics_as_json(module, irdump.verify(module))[0]["line"] == 4


@pytest.mark.parametrize("case", ["fault in a nested call", "recursion", "function named as an op"])
def test_a_function_is_named_once(case):
    assert rendered(module_from(CASES[case].graph)).splitlines()[0].count("function '") == 1


def test_a_thousand_alike_are_summed_up_and_hide_no_other():
    alike = "".join(node(f"n{number}", "Neg", "x x", T) for number in range(1000))
    module = module_from(X + alike + node("other", "AddV2", "x", T))
    headlines = [line for line in rendered(module).splitlines() if line.startswith("error")]
    assert len(headlines) == 7
    assert "'other'" in headlines[5]
    assert headlines[6] == "error[input-count]: 995 more of this kind, at 'n5', 'n6', 'n7' and 992 other nodes"


def test_control_characters_never_reach_the_terminal():
    module = module_from(const("\\033[2J", "FLOAT", 'device: "\\007"', attr("\\033", "i: 1")))
    module.origin.file = "\033]0;"
    assert rendered(module).replace("\n", "").isprintable()


def test_colour_adds_nothing_but_colour():
    module = module_from(out(inputs="x x"))
    assert "\033[31m" in rendered(module, color=True)
    assert click.unstyle(rendered(module, color=True)) == rendered(module)


def test_a_huge_constant_is_not_expanded_to_be_quoted():
    huge = "tensor { dtype: DT_QINT8 tensor_shape { dim { size: 100000000 } } int_val: 1 }"
    text = rendered(module_from(node("q", "Const", "x", dtype("QINT8", "dtype"), attr("value", huge)) + X))
    assert text.startswith("error[input-count]")
    assert "dense_resource<__elided__>" in text


def test_a_fault_of_the_whole_module_is_one_line():
    assert list(render(irdump.Module(), [Diagnostic("version", "too new")])) == ["error[version]: too new\n"]


FILES = 'files: ["/usr/lib/site-packages/keras/layers.py", "model.py", "train.py"]'
LIBRARY, MODEL, MAIN = "file_index: 0 line: 900", 'file_index: 1 line: 12 code: " y = -x "', "file_index: 2 line: 3"


@pytest.mark.parametrize(
    "traces",
    [
        f'traces {{ key: "out@" value {{ file_line_cols: [{{ {LIBRARY} }}, {{ {MODEL} }}, {{ {MAIN} }}] }} }}',
        "".join(f"frames_by_id {{ key: {n} value {{ {f} }} }}" for n, f in enumerate([MAIN, MODEL, LIBRARY]))
        + 'traces_by_id { key: 7 value { frame_id: [0, 1, 2] } } name_to_trace_id { key: "out@" value: 7 }',
    ],
    ids=["innermost first", "outermost first"],
)
def test_the_source_is_the_users_innermost_frame(traces):
    module = module_from(out(inputs="x x"))
    module.origin.debug_info = parse_text_proto("GraphDebugInfo", f"{FILES} {traces}")
    assert "\n  source: model.py:12: y = -x\n" in rendered(module)
    (entry,) = diagnostics_as_json(module, irdump.verify(module))
    assert entry["source"] == {"file": "model.py", "line": 12, "code": "y = -x"}


def test_the_source_may_come_from_a_location_in_text():
    line = '%c = NoOp name("a b") loc(callsite("a"("model.py":12:1) at "train.py":3:1))'
    module = irdump.parse(f"tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {{\n{line}\n}}")
    assert "\n  source: model.py:12\n" in rendered(module)


def test_damaged_debug_info_hides_no_fault():
    module = module_from(out(inputs="x x"))
    module.origin.debug_info = b"\xff"
    assert rendered(module).startswith("error[input-count]")


@pytest.mark.tensorflow
def test_the_source_of_a_saved_models_node(tmp_path):
    import tensorflow as tf

    def wave(x):
        return tf.sin(x, name="wave")

    model = tf.Module()
    model.call = tf.function(lambda x: wave(x), input_signature=[tf.TensorSpec([2])], autograph=False)
    tf.saved_model.save(model, str(tmp_path), options=tf.saved_model.SaveOptions(save_debug_info=True))
    module = irdump.load(tmp_path)
    (op,) = [op for function in module.functions for op in function if op.name == "wave"]
    op.inputs = ()
    assert f"source: {__file__}:{wave.__code__.co_firstlineno + 1}\n" in rendered(module)


def test_a_broken_graph_prints_with_each_fault_marked():
    torn = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } tensor_content: 'abc' }"
    graph = out(inputs="gone") + node("torn", "Const", "", dtype("FLOAT", "dtype"), attr("value", torn)) + function("")
    result = run("dump", "--no-verify", "-", stdin=graph)
    lines = [line.strip() for line in result.stdout.splitlines()]
    marked = {line.split("]")[0]: lines[number + 1] for number, line in enumerate(lines) if line.startswith("//")}
    assert result.exit_code == 0
    assert 'name("out")' in marked["// error[missing-input"]
    assert 'name("torn")' in marked["// error[malformed-attribute"]
    assert marked["// error[function-name"].startswith("tfg.func")
