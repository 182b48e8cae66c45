"""The places where a node can stand, and whether TensorFlow then gives it a kernel.

Each graph is fed `x` = 1 and gives `out`. `test_devices.py` holds the verifier and TensorFlow to the same tables.
"""

from tests.verifier.cases import T, attr, const, dataset, dtype, dtypes, func, function, library, node

X = node("x", "Placeholder", "", dtype("FLOAT", "dtype"), attr("shape", "shape {}"))
COMPILED = attr("_XlaMustCompile", "b: true")
LOWERED = attr("_lower_using_switch_merge", "b: true")
ON_GPU = 'device: "/device:GPU:0"'


def nowhere(source="x"):
    """No device has a kernel for it."""
    return node("bad", "RiscAbs", source, T)


def pinned(source="x"):
    return node("bad", "Neg", source, T, ON_GPU)


def call(callee, inputs="x", *fields, name="out", results=1):
    takes, gives = dtypes("Tin", "FLOAT " * len(inputs.split())), dtypes("Tout", "FLOAT " * results)
    return node(name, "PartitionedCall", inputs, takes, gives, func("f", callee), *fields)


def identity(source):
    return node("out", "Identity", source, T)


def with_attributes(one, *attributes):
    return f"{one.strip().removesuffix('} }')} {' '.join(attributes)} }} }}"


def uses(bad, name="f"):
    return function(name, bad, "bad:y:0")


def gives_both(bad):
    """Its second result is sound."""
    both = function("f", bad, "bad:y:0", results="y z")
    return both.replace('key: "z" value: "bad:y:0"', 'key: "z" value: "x"')


def branches(taken, other, *fields, name="out", in_function=False):
    test = const("test", "BOOL") if in_function else node("test", "Equal", "x x", T)
    types = dtype("BOOL", "Tcond"), dtypes("Tin", "FLOAT"), dtypes("Tout", "FLOAT")
    callees = func("then_branch", taken), func("else_branch", other)
    inputs = "test:output:0 x" if in_function else "test x"
    return test + node(name, "StatelessIf", inputs, *types, *callees, *fields)


def loop(bad, port):
    """A function whose loop carries a counter, and a value that goes through `bad`."""
    test = const("zero") + node("more", "Greater", "x zero:output:0", T)
    cond = function("cond", test, "more:z:0", arguments="x w").replace('"y" type: DT_FLOAT', '"y" type: DT_BOOL')
    body = function("body", node("step", "Neg", "x", T) + bad, "step:y:0", arguments="x w", results="y z")
    body = body.replace('key: "z" value: "step:y:0"', 'key: "z" value: "bad:y:0"')
    run = node(
        "loop", "StatelessWhile", "x x", dtypes("T", "FLOAT FLOAT"), func("cond", "cond"), func("body", "body"), LOWERED
    )
    return X + call("g") + library(cond, body, function("g", run, f"loop:output:{port}"))


def implementation(one, device):
    return with_attributes(one, attr("api_implements", 's: "rnn"'), attr("api_preferred_device", f's: "{device}"'))


def by_device(*names):
    index = node("index", "DeviceIndex", "", attr("device_names", 'list { s: ["CPU", "GPU"] }'))
    listed = attr("branches", "list { " + " ".join(f'func {{ name: "{name}" }}' for name in names) + " }")
    return index + node("out", "Case", "index x", dtypes("Tin", "FLOAT"), dtypes("Tout", "FLOAT"), listed)


SOUND = function("sound")
FORWARD = with_attributes(function("forward"), attr("backward_function_name", 's: "backward"'))
CALLER = function("g", call("f", name="c"), "c:output:0")
SECOND_OF_CALL = function("g", call("f", name="c", results=2), "c:output:1")

PLACES = {
    "the graph": (lambda bad: X + bad() + identity("bad"), "error", "error"),
    "the graph, unneeded": (lambda bad: X + bad() + identity("x"), "error", "error"),
    "a function": (lambda bad: X + call("f") + uses(bad()), "error", "warning"),
    "a function that is not inlined": (
        lambda bad: X + call("f") + with_attributes(uses(bad()), attr("_noinline", "b: true")),
        "error",
        "error",
    ),
    "a function, unneeded": (lambda bad: X + call("f") + function("f", bad()), "warning", ""),
    "a function that nothing names": (lambda bad: X + identity("x") + uses(bad()), "", ""),
    "an unneeded call": (lambda bad: X + call("f", name="c") + identity("x") + uses(bad()), "warning", ""),
    "a nested call": (lambda bad: X + call("g") + library(CALLER, uses(bad())), "error", "warning"),
    "an unused result": (
        lambda bad: X + call("f", name="c", results=2) + identity("c:1") + gives_both(bad()),
        "error",
        "warning",
    ),
    "an unused result of a nested call": (
        lambda bad: X + call("g") + library(SECOND_OF_CALL, gives_both(bad())),
        "warning",
        "",
    ),
    "an unused argument of a nested call": (
        lambda bad: (
            X
            + call("g")
            + library(
                function("g", bad() + call("f", "x bad:y:0", name="c"), "c:output:0"), function("f", arguments="x w")
            )
        ),
        "warning",
        "",
    ),
    "a lowered branch, not taken": (
        lambda bad: X + branches("sound", "f", LOWERED) + library(SOUND, uses(bad())),
        "error",
        "error",
    ),
    "a lowered branch, unneeded": (
        lambda bad: (
            X + branches("sound", "f", LOWERED, name="if") + identity("x") + library(SOUND, function("f", bad()))
        ),
        "error",
        "error",
    ),
    "a lowered branch in a function": (
        lambda bad: (
            X
            + call("g")
            + library(
                SOUND,
                uses(bad()),
                function("g", branches("f", "sound", LOWERED, name="if", in_function=True), "if:output:0"),
            )
        ),
        "error",
        "warning",
    ),
    "a branch that stays a function": (
        lambda bad: X + branches("f", "sound") + library(SOUND, uses(bad())),
        "error",
        "",
    ),
    "a call from a branch": (
        lambda bad: X + branches("g", "sound", LOWERED) + library(SOUND, CALLER, uses(bad())),
        "error",
        "warning",
    ),
    "a call by name": (lambda bad: X + node("out", "f", "x") + uses(bad()), "error", ""),
    "a loop": (lambda bad: loop(bad("w"), 1), "error", "warning"),
    "a loop's unused value": (lambda bad: loop(bad("w"), 0), "warning", ""),
    "a dataset's function": (lambda bad: dataset(uses(bad())).replace(const("x"), X), "error", "error"),
    "a dataset's function, unneeded": (lambda bad: dataset(function("f", bad())).replace(const("x"), X), "warning", ""),
    "the GPU's implementation, beside the CPU's": (
        lambda bad: X + call("f") + library(implementation(uses(bad()), "GPU"), implementation(SOUND, "CPU")),
        "",
        "",
    ),
    "the CPU's implementation, beside its gradient's": (
        lambda bad: X + call("f") + library(implementation(uses(bad()), "CPU"), implementation(FORWARD, "CPU")),
        "error",
        "error",
    ),
    "the GPU's implementation, alone": (
        lambda bad: X + call("f") + implementation(uses(bad()), "GPU"),
        "error",
        "error",
    ),
    "the GPU's branch": (lambda bad: X + by_device("sound", "f", "sound") + library(SOUND, uses(bad())), "", ""),
    "the CPU's branch": (lambda bad: X + by_device("f", "sound", "sound") + library(SOUND, uses(bad())), "error", ""),
}
"""The graph around a node; then the finding on a CPU if the node has no kernel, and if it is pinned to a GPU."""


def through_text(source="x"):
    """It runs on a CPU, and XLA has no kernel for it."""
    number = node("number", "StringToNumber", "text:output:0")
    return node("text", "AsString", source, T) + number + node("bad", "Neg", "number:output:0", T)


def text_size(source, more):
    size = node("size", "Size", source, dtype("STRING"))
    number = node("number", "Cast", "size:output:0", dtype("INT32", "SrcT"), dtype("FLOAT", "DstT"))
    return more + size + number + node("bad", "Neg", "number:y:0", T)


V1_COND = (
    node("test", "Equal", "x x", T)
    + node("switch", "Switch", "x test:z:0", T)
    + node("minus", "Neg", "switch:output_true:0", T)
    + node("merge", "Merge", "switch:output_false:0 minus:y:0", T, attr("N", "i: 2"))
)
CONSTANT_CALLER = function("g", const("k") + call("f", "k:output:0", name="c"), "c:output:0")

COMPILATIONS = {
    "not compiled": (X + call("f") + uses(through_text()), False),
    "a function": (X + call("f", "x", COMPILED) + uses(through_text()), True),
    "a nested call": (X + call("g", "x", COMPILED) + library(CALLER, uses(through_text())), True),
    "one node": (X + node("out", "AsString", "x", T, COMPILED), True),
    "a call that says not to": (
        X + call("f", "x", attr("_XlaMustCompile", "b: false")) + with_attributes(uses(through_text()), COMPILED),
        False,
    ),
    "an unneeded node": (X + call("f", "x", COMPILED) + function("f", through_text()), False),
    "an unused result": (
        X + call("f", "x", COMPILED, name="c", results=2) + identity("c:1") + gives_both(through_text()),
        True,
    ),
    "an unused result of a nested call": (
        X + call("g", "x", COMPILED) + library(SECOND_OF_CALL, gives_both(through_text())),
        False,
    ),
    "a constant": (X + call("f", "x", COMPILED) + uses(const("k") + through_text("k:output:0")), False),
    "a constant that is passed on": (
        X + call("g", "x", COMPILED) + library(CONSTANT_CALLER, uses(through_text())),
        False,
    ),
    "a branch, not taken": (
        X
        + call("g", "x", COMPILED)
        + library(
            SOUND,
            uses(through_text()),
            function("g", branches("f", "sound", name="if", in_function=True), "if:output:0"),
        ),
        True,
    ),
    "the size of a constant": (
        X + call("f", "x", COMPILED) + uses(text_size("k:output:0", const("k", "STRING"))),
        False,
    ),
    "v1 control flow": (X + call("f", "x", COMPILED) + function("f", V1_COND, "merge:output:0"), True),
    "a pin": (X + call("f", "x", COMPILED) + uses(pinned()), False),
}
"""For each, whether it fails."""
