"""Whether a model has kernels on a device, and the devices that it asks for."""

import json

import attrs
import pytest

import irdump
from irdump.ir.types import FLOAT32, dtype_named
from irdump.tfg.kernels import has_kernel, takes_xla_module
from irdump.tfg.releases import release_named
from irdump.verifier.checks import examine
from tests.support import graph_bytes, module_from, run
from tests.verifier.cases import T, attr, const, dtype, dtypes, function, library, loop, node
from tests.verifier.device_cases import (
    CALLER,
    COMPILATIONS,
    COMPILED,
    LOWERED,
    ON_GPU,
    PLACES,
    SOUND,
    X,
    branches,
    call,
    identity,
    nowhere,
    pinned,
    through_text,
    uses,
)
from tests.whole_models import FOLDER, NAMES

VERSIONS = "versions { producer: 2474 }"


def verdict_on(graph, device=None, release="", **options):
    module = module_from(graph + VERSIONS)
    module.op_sources = attrs.evolve(module.op_sources, release=release)
    return examine(module, device=device, **options)


def findings(graph, device=None, release="", **options):
    verdict = verdict_on(graph, device, release, **options)
    return ", ".join(dict.fromkeys(f"{one.severity} {one.code}" for one in (*verdict.diagnostics, *verdict.notes)))


def fails(graph, x=1.0):
    """In a session as Serving makes it. Grappler takes these small graphs too, as it would a real model."""
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default():
        tf.import_graph_def(tf.GraphDef.FromString(graph_bytes(graph + VERSIONS)), name="")
        try:
            with tf.Session(
                config=tf.ConfigProto(graph_options={"rewrite_options": {"min_graph_nodes": -1}})
            ) as session:
                session.run("out:0", {"x:0": x})
        except tf.errors.OpError:
            return True
    return False


def one_op(op, kind, *fields, inputs="x"):
    return node("x", "Placeholder", "", dtype(kind, "dtype")) + node("out", op, inputs, dtype(kind), *fields)


@pytest.mark.parametrize("name", PLACES)
def test_a_node_counts_where_tensorflow_places_it(name):
    around, without_kernel, with_pin = PLACES[name]
    assert findings(around(nowhere), "cpu", fetches=["out"]) == (without_kernel and f"{without_kernel} no-kernel")
    assert findings(around(pinned), "cpu", fetches=["out"]) == (with_pin and f"{with_pin} pinned-device")
    assert findings(around(pinned), "gpu") == ""


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", PLACES)
def test_an_error_is_where_a_session_fails(name):
    around, without_kernel, with_pin = PLACES[name]
    assert not fails(around(lambda source="x": node("bad", "Neg", source, T)))
    assert (fails(around(nowhere)), fails(around(pinned))) == (without_kernel == "error", with_pin == "error")


@pytest.mark.parametrize("name", COMPILATIONS)
@pytest.mark.parametrize("device", [None, "cpu"])
def test_what_must_be_compiled_needs_xla_kernels(name, device):
    graph, is_refused = COMPILATIONS[name]
    assert findings(graph, device) == "error no-xla-kernel" * is_refused


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", COMPILATIONS)
def test_xla_refuses_just_those(name):
    graph, is_refused = COMPILATIONS[name]
    assert fails(graph) == is_refused


LIMITS = "limit:output:0 limit:output:0"


def compiled(body, returns="it:output:0"):
    return (
        node("x", "Placeholder", "", dtype("FLOAT", "dtype")) + call("f", "x", COMPILED) + function("f", body, returns)
    )


def ints(key, *numbers):
    return attr(key, f"list {{ i: {list(numbers)} }}")


def pooled(op, inputs, padding):
    explicit = ints("explicit_paddings", *[0] * 8 * (padding == "EXPLICIT"))
    window = ints("ksize", 1, 1, 1, 1), ints("strides", 1, 1, 1, 1), attr("padding", f's: "{padding}"')
    return compiled(node("it", op, inputs, T, *window, explicit)), [[[[1.0]]]]


def dequantized(*fields):
    more = node("byte", "Cast", "x", dtype("FLOAT", "SrcT"), dtype("UINT8", "DstT")) + const("limit")
    more += node("q", "Bitcast", "byte:y:0", dtype("UINT8"), dtype("QUINT8", "type"))
    return compiled(more + node("it", "Dequantize", f"q:output:0 {LIMITS}", dtype("QUINT8"), *fields)), [1.0]


def suppressed(pads):
    scores = node("scores", "Sum", "x one:output:0", T, dtype("INT32", "Tidx")) + const("limit")
    one = node("one", "Const", "", dtype("INT32", "dtype"), attr("value", "tensor { dtype: DT_INT32 int_val: 1 }"))
    padded = attr("pad_to_max_output_size", f"b: {pads}")
    chosen = node("it", "NonMaxSuppressionV4", f"x scores:output:0 one:output:0 {LIMITS}", padded)
    number = node("number", "Cast", "it:selected_indices:0", dtype("INT32", "SrcT"), dtype("FLOAT", "DstT"))
    return compiled(scores + one + chosen + number, "number:y:0"), [[0.0, 0, 1, 1]]


def solved(pivots):
    return compiled(node("it", "TridiagonalSolve", "x x", T, attr("partial_pivoting", f"b: {pivots}"))), [
        [1.0, 2, 4]
    ] * 3


XLA_ATTRIBUTES = [
    (*pooled("MaxPool", "x", "VALID"), ""),
    (*pooled("MaxPool", "x", "EXPLICIT"), "padding"),
    (*pooled("MaxPoolGrad", "x x x", "EXPLICIT"), "padding"),
    (*dequantized(), ""),
    (*dequantized(attr("mode", 's: "SCALED"')), "mode"),
    (*dequantized(attr("narrow_range", "b: true")), "narrow_range"),
    (*suppressed("true"), ""),
    (*suppressed("false"), "pad_to_max_output_size"),
    (*solved("false"), ""),
    (*solved("true"), "partial_pivoting"),
]
"""A graph, what it is fed, and the attribute that XLA refuses."""


@pytest.mark.parametrize(("graph", "_", "refused"), XLA_ATTRIBUTES, ids=range(len(XLA_ATTRIBUTES)))
def test_an_xla_kernel_may_refuse_an_attribute(graph, _, refused):
    expected = [("no-xla-kernel", refused)] if refused else []
    for verdict in verdict_on(graph), verdict_on(graph.replace(COMPILED, ""), "xla"):
        assert [(fault.code, fault.attribute) for fault in verdict.diagnostics] == expected
    assert findings(graph.replace(COMPILED, ""), "cpu") == ""


@pytest.mark.tensorflow
@pytest.mark.parametrize(("graph", "fed", "refused"), XLA_ATTRIBUTES, ids=range(len(XLA_ATTRIBUTES)))
def test_xla_refuses_just_those_attributes(graph, fed, refused):
    assert fails(graph, fed) == bool(refused)


def test_xla_refuses_explicit_padding_from_2_7():
    graph, _ = pooled("MaxPool", "x", "EXPLICIT")
    assert [findings(graph, release=release) for release in ("2.6", "2.7")] == ["", "error no-xla-kernel"]


ONLY_GPU = one_op("NcclBroadcast", "FLOAT", attr("shape", "shape {}"))
ONLY_XLA = one_op("Round", "INT8")
ONLY_TPU = one_op("TPUReplicatedOutput", "FLOAT", attr("num_replicas", "i: 1"))
NOT_FOR_XLA = one_op("AsString", "FLOAT")
SOME_RUNS = X + branches("g", "sound", LOWERED) + library(SOUND, CALLER, uses(nowhere()))
NEEDS = "note needs-device"


@pytest.mark.parametrize(
    ("graph", "anywhere", "cpu", "gpu", "xla"),
    [
        (one_op("Neg", "FLOAT"), "", "", "", ""),
        (one_op("MatMul", "UINT8", inputs="x x"), *["error no-kernel"] * 3, "error no-xla-kernel"),
        (ONLY_GPU, NEEDS, "error no-kernel", "", "error no-xla-kernel"),
        (ONLY_XLA, NEEDS, "error no-kernel", "error no-kernel", ""),
        (ONLY_TPU, NEEDS, "error no-kernel", "error no-kernel", "error no-xla-kernel"),
        (NOT_FOR_XLA, "", "", "", "error no-xla-kernel"),
        (SOME_RUNS, "note no-kernel", "error no-kernel", "error no-kernel", "error no-xla-kernel"),
        (one_op("Neg", "FLOAT", attr("_kernel", 's: "mine"')), *["error no-kernel"] * 3, "error no-xla-kernel"),
        (one_op("AccumulateNV2", "FLOAT", attr("N", "i: 1"), attr("shape", "shape {}")), "", "", "", ""),
        (one_op("Neg", "FLOAT", ON_GPU), NEEDS, "error pinned-device", "", ""),
        (one_op("Neg", "FLOAT", 'device: "/gpu:1"'), NEEDS, "error pinned-device", "", ""),
        (one_op("Neg", "FLOAT", 'device: "/job:localhost/cpu:0"'), "", "", "", ""),
        (one_op("Neg", "FLOAT", 'device: "/job:ps"'), "", "warning pinned-device", "warning pinned-device", ""),
        (one_op("Neg", "FLOAT", 'device: "/cpu:1"'), "", "warning pinned-device", "warning pinned-device", ""),
        (one_op("Neg", "FLOAT", 'device: "/device:TPU:0"'), "", "error pinned-device", "error pinned-device", ""),
        (
            one_op("AsString", "FLOAT", ON_GPU),
            NEEDS,
            "error pinned-device",
            "error pinned-device",
            "error no-xla-kernel",
        ),
    ],
)
def test_each_device_has_its_own_verdict(graph, anywhere, cpu, gpu, xla):
    assert [findings(graph, device) for device in (None, "cpu", "gpu", "xla")] == [anywhere, cpu, gpu, xla]


def test_it_lists_the_dtypes_that_have_a_kernel():
    (fault,) = verdict_on(ONLY_XLA, "cpu").diagnostics
    assert fault.message == "'out' is Round with T = i8, which has no CPU kernel in TensorFlow 2.22"
    assert fault.notes == ("the CPU kernels take T = bf16, f16, f32, f64, i32, i64", "XLA can run it")
    assert fault.attribute == "T"


def test_all_that_needs_a_gpu_is_one_note():
    (note,) = verdict_on(ONLY_GPU + node("a", "NoOp", "", ON_GPU) + node("b", "NoOp", "", ON_GPU)).notes
    assert note.message == "the model needs a GPU"
    assert [line.partition(": ")[2] for line in note.notes] == [
        "1 node, such as 'out' (NcclBroadcast)",
        "2 nodes, such as 'a' (NoOp)",
    ]


def test_a_node_with_another_error_gets_no_second_one():
    assert findings(one_op("Round", "STRING"), "cpu") == "error bad-attribute"


def test_a_pinned_call_of_a_function_by_its_name_is_found():
    assert findings(X + node("out", "sound", "x", ON_GPU) + SOUND, "cpu") == "error pinned-device"
    assert findings(X + node("out", "Mystery", "x", ON_GPU), "cpu") == "error pinned-device, warning unknown-op"


def laid_out(op, kind, layout):
    window = [attr(key, "list { i: [1, 1, 1, 1] }") for key in ("ksize", "strides")]
    fields = {"DepthToSpace": [attr("block_size", "i: 2")], "BiasAddGrad": []}.get(
        op, [*window, attr("padding", 's: "SAME"')]
    )
    return one_op(op, kind, attr("data_format", f's: "{layout}"'), *fields)


LAYOUTS = [
    ("MaxPool", "FLOAT", "warning channels-first"),
    ("AvgPool", "DOUBLE", "error channels-first"),
    ("DepthToSpace", "FLOAT", "error channels-first"),
    ("BiasAddGrad", "FLOAT", ""),
]


@pytest.mark.parametrize(("op", "kind", "expected"), LAYOUTS)
def test_channels_first_is_a_warning_only_if_onednn_runs_it(op, kind, expected):
    graph = laid_out(op, kind, "NCHW")
    assert (findings(graph, "cpu"), findings(graph)) == (expected, expected and NEEDS)
    assert findings(graph, "gpu") == findings(graph, "xla") == findings(laid_out(op, kind, "NHWC"), "cpu") == ""


@pytest.mark.tensorflow
@pytest.mark.parametrize(("op", "kind", "expected"), [case for case in LAYOUTS if "warning" not in case[2]])
def test_a_cpu_refuses_just_those_layouts(op, kind, expected):
    image = [[[[1.0] * 4] * 4] * 4]
    assert not fails(laid_out(op, kind, "NHWC"), image)
    assert fails(laid_out(op, kind, "NCHW"), image) == bool(expected)


def xla_module(version, platforms="CPU", *fields):
    listed = attr("platforms", f"list {{ s: {json.dumps(platforms.split())} }}")
    code = attr("module", 's: "func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"')
    types = dtypes("Tin", "FLOAT"), dtypes("Tout", "FLOAT"), attr("Sout", "list { shape {} }")
    return X + node("out", "XlaCallModule", "x", attr("version", f"i: {version}"), listed, code, *types, *fields)


REFUSED = "error xla-module"
MODULES = [
    (xla_module(10), "", "", "warning xla-module"),
    (xla_module(10, "CPU", 'device: "/cpu:0"'), "", "", ""),
    (xla_module(11), REFUSED, REFUSED, REFUSED),
    (xla_module(3), REFUSED, REFUSED, REFUSED),
    (xla_module(5, ""), "", "", ""),
    (xla_module(6, ""), REFUSED, REFUSED, REFUSED),
    (xla_module(9, "cpu"), REFUSED, REFUSED, REFUSED),
    (xla_module(9, "CUDA"), NEEDS, REFUSED, ""),
    (xla_module(9, "TPU"), NEEDS, REFUSED, REFUSED),
    (xla_module(9, "CUDA", attr("disabled_checks", 'list { s: "platform" }')), "", "", ""),
]


@pytest.mark.parametrize(("graph", "anywhere", "cpu", "gpu"), MODULES)
def test_an_xla_module_suits_the_release_and_the_device(graph, anywhere, cpu, gpu):
    assert [findings(graph, device) for device in (None, "cpu", "gpu")] == [anywhere, cpu, gpu]


@pytest.mark.tensorflow
def test_a_cpu_refuses_just_those_modules():
    assert [fails(graph) for graph, *_ in MODULES] == [cpu == REFUSED for _, _, cpu, _ in MODULES]


@pytest.mark.parametrize(
    ("graph", "device", "releases", "expected"),
    [
        (xla_module(9), None, ("2.15", "2.16"), (REFUSED, "")),
        (one_op("Round", "INT16"), "cpu", ("2.3", "2.4"), ("", "error no-kernel")),
        (X + call("f", "x", COMPILED) + uses(through_text()), None, ("2.1", "2.2"), ("", "error no-xla-kernel")),
        (
            laid_out("MaxPool", "FLOAT", "NCHW"),
            "cpu",
            ("2.4", "2.8"),
            ("error channels-first", "warning channels-first"),
        ),
    ],
)
def test_the_release_decides(graph, device, releases, expected):
    assert tuple(findings(graph, device, release) for release in releases) == expected


def test_what_a_release_can_run_somewhere():
    newest = release_named("2.22")
    assert has_kernel(newest, "Round", {"T": dtype_named("int8")})
    assert not has_kernel(newest, "MatMul", {"T": dtype_named("uint8")})
    assert has_kernel(newest, "TPUReplicatedOutput", {"T": FLOAT32})
    assert [has_kernel(release_named(name), "BoostedTreesBucketize", {}) for name in ("2.8", "2.22")] == [True, False]
    names = "2.12", "2.13", "2.14"
    assert [takes_xla_module(release_named(name), {"version": 5}) for name in names] == [False, True, True]
    assert [takes_xla_module(release_named(name), {"version": 2}) for name in names] == [True, True, False]


@pytest.mark.parametrize("name", NAMES)
def test_a_model_that_runs_on_a_cpu_has_no_more_findings_there(name):
    module = irdump.load(FOLDER / name)
    assert irdump.verify(module, device="cpu") == irdump.verify(module, device="gpu") == irdump.verify(module)


def test_xla_takes_the_signatures_and_not_the_saver():
    assert irdump.verify(irdump.load("docs/examples/scaler"), device="xla") == []
    faults = irdump.verify(irdump.load(FOLDER / "vocabulary"), device="xla")
    assert "LookupTableFindV2" in {fault.operation.op_type for fault in faults}
    assert not any("Restore" in fault.message or "Initialize" in fault.message for fault in faults)


def test_xla_takes_the_v1_control_flow_of_a_graph():
    assert findings(loop().replace(const("x"), X), "xla") == ""


def test_xla_takes_what_is_fetched():
    graph = graph_bytes(NOT_FOR_XLA + node("negative", "Neg", "x", T))
    assert run("verify", "-", "--device", "xla", stdin=graph).exit_code == 1
    assert run("verify", "-", "--device", "xla", "--fetch", "negative:0", stdin=graph).exit_code == 0
    misspelt = run("verify", "-", "--device", "xla", "--fetch", "negativ", stdin=graph)
    assert misspelt.exit_code == 2
    assert "did you mean 'negative'?" in misspelt.stderr
    assert run("verify", "-", "--fetch", "negative", stdin=graph).exit_code == 2


def test_a_branch_that_is_a_region_is_followed():
    module = irdump.parse("""
        tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
          %x, %a = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
          %p, %b = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
          %r, %c = IfRegion %p then {
            %y, %d = RiscAbs(%x) name("bad") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
            yield(%y) : tensor<*xf32>
          } else {
            yield(%x) : tensor<*xf32>
          } {_mlir_name = "out"} : (tensor<*xi1>) -> tensor<*xf32>
        }""")
    faults = examine(module, device="xla", fetches=["out"]).diagnostics
    assert [(fault.code, fault.operation.name) for fault in faults] == [("no-xla-kernel", "bad")]


def test_a_function_that_calls_itself_is_walked_once():
    endless = function("f", nowhere() + call("f", "bad:y:0", name="c"), "c:output:0")
    graph = X + call("f", name="c") + identity("c") + endless
    assert "no-kernel" in findings(graph, "cpu")


def test_it_says_when_kernels_are_not_known():
    graph = X + nowhere()
    assert verdict_on(graph, internal=True).diagnostics == []
    assert "kernels" in verdict_on(graph, internal=True).unchecked
    assert findings(graph, "cpu", internal=True) == "error no-kernel"
    assert verdict_on(X, "cpu").unchecked == ["run-time values"]
    assert "kernels of custom ops" in verdict_on(node("out", "KernelLabel"), "cpu").unchecked


def test_a_device_that_cannot_be_checked_is_refused():
    module = module_from(X)
    with pytest.raises(irdump.UsageError, match="'tpu' is no device"):
        irdump.verify(module, device="tpu")
    module.op_sources = attrs.evolve(module.op_sources, builtin=False)
    with pytest.raises(irdump.UsageError, match="names no kernels"):
        irdump.verify(module, device="cpu")


def test_no_cast_is_suggested_for_strings():
    text = attr("T", "type: DT_STRING")
    graph = node("s", "Placeholder", "", attr("dtype", "type: DT_STRING")) + node("out", "Squeeze", "s", text)
    (fault,) = [one for one in verdict_on(graph, "xla").diagnostics if one.operation.name == "out"]
    assert "Cast" not in fault.help and "strings" in fault.help
