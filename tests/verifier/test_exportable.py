"""Text that verifies exports to a graph that verifies."""

import contextlib

import pytest
from hypothesis import given

import irdump
from irdump.errors import ExportError, InputError
from irdump.graphdef.exporter import export_bytes
from irdump.verifier import checks
from irdump.verifier.well_formed import require_well_formed
from tests.edits import edited_text, randoms, sound_modules
from tests.support import DATA, module_from

GRAPH = "tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {\n%s\n}\n"
F32, I32, OPAQUE = "tensor<*xf32>", "tensor<*xi32>", "!tf_type.tensor"
ONE = '%one, %c0 = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>}'
MARKED_GENERIC = f"""tfg.func generic @f(%x: {OPAQUE} {{tfg.type = f32}}) {{
  %node, %c = Neg(%x) {{T = f32}} : ({OPAQUE}) -> ({OPAQUE})
  %y = get_result(%node) "y" : 0
  %z, %d = Identity(%y) {{T = f32}} : ({OPAQUE}) -> ({OPAQUE})
  return
}}"""
READS_A_NO_OP = f"""%y, %c = NoOp {{_a = #tf_type.placeholder<"T">}} : () -> ({OPAQUE})
%z, %d = Neg(%y) {{T = f32}} : ({OPAQUE}) -> ({OPAQUE})"""
LOOP = (DATA / "edge/text/while_region.mlir").read_text()


def errors(module):
    return [fault for fault in irdump.verify(module) if fault.is_error]


def errors_of_export(module):
    try:
        exported = irdump.import_graph(export_bytes(module))
    except ExportError as error:
        return [error]
    if module.graph is None:  # Lone functions come without their callees, and verify says that it cannot check those.
        exported.graph = None
    return errors(exported)


def function(body="", argument=F32, attributes="", kind=""):
    return f"tfg.func {kind} @f(%x: {argument}) attributes {{{attributes}}} {{\n{body}\nreturn\n}}"


def unused_function(*arguments, **keywords):
    """Beside a graph that does not call it, which spares it most other checks."""
    return GRAPH % 'NoOp name("n")' + function(*arguments, **keywords)


def read_by_neg(node):
    return f"%y, %c = {node} : ({F32}) -> ({F32})\n%z, %d = Neg(%y) {{T = f32}} : ({F32}) -> ({F32})"


def test_the_text_of_a_graph_that_verifies_verifies():
    for module in dict.fromkeys(sound_modules()):
        assert not errors(irdump.parse(str(module))), module.origin.file


@given(randoms())
def test_edited_text_that_verifies_exports_to_a_graph_that_verifies(random):
    for _ in range(8):
        text = edited_text(random)
        with contextlib.suppress(InputError):
            module = irdump.parse(text)
            assert errors(module) or not errors_of_export(module), text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GRAPH % "NoOp {_a = [[1]]}", "no place for a list"),
        (GRAPH % "NoOp {_a = {b = 1}}", "no place for a dictionary"),
        (GRAPH % "NoOp {_a = [unit]}", "no place for a unit"),
        (GRAPH % f"NoOp {{_a = {OPAQUE}}}", "data type is missing"),
        (GRAPH % 'NoOp {_a = #tf_type.func<@f, {"" = 1}>}', "an empty name"),
        (GRAPH % 'NoOp {"" = 1}', "an empty name"),
        (GRAPH % 'NoOp {"_\\FF" = 1}', "not UTF-8"),
        (GRAPH % 'NoOp {_mlir_fulltype = #tf_type.full_type<var "\\FF">}', "not UTF-8"),
        (GRAPH % 'NoOp name("n") loc("\\FF")', "not UTF-8"),
        (GRAPH % f"{ONE} : () -> ({OPAQUE})\n%y, %c = Neg(%one) {{T = i32}} : ({OPAQUE}) -> ({I32})", "takes i32"),
        (GRAPH % f"{ONE.replace('= f32', f'= {I32}')} : () -> ({I32})", "holds a tensor of f32"),
        (unused_function(argument=OPAQUE), "but is not generic"),
        (unused_function(argument=f"{F32} {{tfg.handle_data = [{OPAQUE}]}}"), "handle data"),
        (unused_function(argument=f"{F32} {{tf._a = [[1]]}}"), "no place for a list"),
        (unused_function(argument=f'{F32} {{tfg.description = "\\FF"}}'), "not UTF-8"),
        (unused_function(argument=f'{OPAQUE} {{tfg.type_attr = "T"}}', kind="generic"), "no node has a placeholder"),
        (function(READS_A_NO_OP, OPAQUE, kind="generic"), "without a get_result"),
        (
            function("%a = NoOp\n%b = NoOp").replace("return", 'return [%a {tfg.name = "c"}, %b {tfg.name = "c"}]'),
            "two control outputs",
        ),
        (MARKED_GENERIC.replace("{T = f32}", "{T = i32}"), "takes i32"),
        (MARKED_GENERIC.replace('"y" : 0', '"y" : 1'), "result"),
        (unused_function(attributes='"tf." = 1'), "an empty name"),
        (unused_function(attributes="tfg.func_attrs = {T = 1}"), "must be a dictionary"),
        (unused_function(attributes="tfg.func_attrs = {T = {default_value = {}}}"), "no place for a dictionary"),
        (unused_function(read_by_neg('Neg(%x) name("a:b") {T = f32}')), "`:` or `^`"),
        (unused_function(read_by_neg('Neg(%x) {T = "f32"}')), "cannot be worked out"),
        (function(read_by_neg("Custom(%x)")), "_irdump_output_names"),
        (LOOP.replace("parallel_iterations = 4 : i64", "parallel_iterations = true"), "parallel_iterations"),
    ],
    ids=lambda value: value[-30:],
)
def test_verify_refuses_what_would_fail_after_an_export(text, words):
    module = irdump.parse(text)
    assert errors_of_export(module)
    assert words in str(errors(module)[0])
    require_well_formed(module)  # So it can still be dumped.


def test_a_fault_that_shows_after_outlining_points_to_its_line():
    module = irdump.parse(LOOP.replace("parallel_iterations = 4 : i64", "parallel_iterations = true"))
    (fault,) = errors(module)
    assert fault.function is module.functions[0]
    assert fault.operation in fault.function.operations
    assert fault.operation.op_type == "WhileRegion"


@pytest.mark.parametrize(
    "text",
    [
        MARKED_GENERIC,
        function(argument=f'{F32} {{tfg.type = i32, tfg.type_attr = "T"}}', body=read_by_neg("Neg(%x) {T = f32}")),
        function(argument=f"{OPAQUE} {{tfg.type = f32}}"),
        function(read_by_neg('Neg(%x) {T = f32, _irdump_output_names = ["other"]}')),
        function(read_by_neg('Custom(%x) {_irdump_output_names = ["out"]}')),
    ],
    ids=lambda text: text[-70:],
)
def test_export_goes_by_what_verify_checked(text):
    module = irdump.parse(text)
    assert errors(module) == errors_of_export(module) == []


def test_an_elided_constant_verifies_though_it_cannot_be_exported():
    module = irdump.parse(GRAPH % "NoOp {_a = [dense_resource<__elided__> : tensor<9xf32>]}")
    assert not errors(module)
    assert errors_of_export(module)


def test_an_imported_graph_is_not_checked_twice(monkeypatch):
    monkeypatch.delattr(checks, "check_exportable")
    assert not errors(module_from('node { name: "n" op: "NoOp" }'))
