"""The `place` pass. TensorFlow's recorded verdicts hold its rules; the rest is what they cannot show."""

import attrs
import pytest

import irdump
from irdump.ir import Operation
from irdump.passes import PassManager, RefusalError, place_on
from tests.placement.judges import RECORDED, by_pass, by_session, by_state, devices_in, differences, verdict
from tests.placement.random_graphs import LOCAL, SCALAR, random_case
from tests.support import graph_bytes, module_from, node_named, run
from tests.verifier.cases import T, attr, const, dtype, dtypes, func, node

MACHINE = "CPU:0,CPU:1,GPU:0"
LOWERED = attr("_lower_using_switch_merge", "b: true")


def on(device):
    return f'device: "{device}"'


def beside(name):
    return attr("_class", f'list {{ s: "loc:@{name}" }}')


def variable(name, *fields):
    return node(name, "VarHandleOp", "", dtype("FLOAT", "dtype"), SCALAR, *fields)


def read(name, source, *fields):
    return node(name, "ReadVariableOp", source, dtype("FLOAT", "dtype"), *fields)


def function(name, body, returns, takes="RESOURCE", gives="FLOAT"):
    ends = [f'input_arg {{ name: "a{index}" type: DT_{kind} }}' for index, kind in enumerate(takes.split())]
    ends += [f'output_arg {{ name: "r{index}" type: DT_{kind} }}' for index, kind in enumerate(gives.split())]
    returned = " ".join(f'ret {{ key: "r{index}" value: "{one}" }}' for index, one in enumerate(returns.split()))
    signature = f'signature {{ name: "{name}" {" ".join(ends)} }}'
    return f"function {{ {signature} {body.replace('node {', 'node_def {')} {returned} }}"


def call(name, callee, inputs, *fields, takes="RESOURCE", gives="FLOAT"):
    types = dtypes("Tin", takes), dtypes("Tout", gives)
    return node(name, "StatefulPartitionedCall", inputs, *types, func("f", callee), *fields)


def library(*functions):
    return f"library {{ {' '.join(functions)} }}"


def placed(graph, devices=MACHINE, **options):
    module = module_from(graph) if isinstance(graph, str) else graph
    return PassManager([place_on(devices, **options)]).run(module).module


def where(body):
    return {name: device.removeprefix(f"{LOCAL}/device:") for name, device in devices_in(body).items()}


def refusal(graph, devices=MACHINE, **options):
    with pytest.raises(RefusalError) as caught:
        placed(graph, devices, **options)
    return str(caught.value).removeprefix("error[refused]: place: ").splitlines()


READER = function("reader", read("get", "a0") + node("neg", "Neg", "get:value:0", T), "neg:y:0")
TWO_VARIABLES = variable("v", on("/cpu:0")) + variable("w", on("/cpu:1"))


def test_random_graphs_are_placed_or_refused_as_tensorflow_did():
    recorded = dict(map(str.split, RECORDED.read_text().splitlines()))
    assert 10 < list(recorded.values()).count("refused") < len(recorded) / 2
    for seed, theirs in recorded.items():
        case = random_case(int(seed))
        ours = by_pass(module_from(case.whole), case.devices, case.soft)
        assert verdict(ours, case) == theirs, seed
        assert "with its group" not in ours, "a refusal names the nodes that cause it"


@pytest.mark.tensorflow
def test_a_session_on_virtual_cpus_places_and_extends_alike():
    extended = 0
    for seed in range(30):
        case = random_case(seed, cpus_only=True)
        for ours, theirs in zip(by_state(case), by_session(case), strict=True):
            assert differences(ours, theirs) == [], seed
        extended += isinstance(ours, dict)
    assert extended > 15


@pytest.mark.parametrize(
    ("graph", "lines"),
    [
        (
            TWO_VARIABLES + read("a", "v") + read("b", "w", beside("a")),
            [
                "'w' asks for '/device:CPU:1', but 'v' asks for '/device:CPU:0', and they must share a device",
                "  note: 'b' takes a resource from 'w'",
                "  note: 'b' is colocated with 'a'",
                "  note: 'a' takes a resource from 'v'",
                "  help: soft placement would let the requests or the colocation give way",
            ],
        ),
        (
            const("a", "FLOAT", on("/job:ps")),
            [
                "'a' asks for '/job:ps', but there is no such device",
                f"  note: the devices are {LOCAL}/device:CPU:0, {LOCAL}/device:CPU:1, {LOCAL}/device:GPU:0",
            ],
        ),
        (
            const("a", "STRING") + node("b", "Add", "a a", dtype("STRING"), on("/gpu:0")),
            [
                "'b' asks for '/device:GPU:0', but 'b' (Add, T = string) runs only on a CPU",
                "  help: soft placement would choose another device",
            ],
        ),
        (
            const("a", "UINT8") + node("b", "Abs", "a", dtype("UINT8")),
            ["'b' (Abs, T = ui8) has no kernel for a GPU or a CPU in TensorFlow 2.22"],
        ),
        (const("a", "FLOAT", on("fpga")), ["'a' has the device 'fpga', which cannot be parsed"]),
        (
            library(function("f", call("again", "f", "a0", gives="RESOURCE"), "again:output:0", gives="RESOURCE"))
            + variable("v")
            + call("c", "f", "v", gives="RESOURCE"),
            ["'again' is a recursive call that returns a resource (in function 'f')"],
        ),
    ],
)
def test_a_refusal_names_its_cause(graph, lines):
    assert refusal(graph) == lines


def test_a_long_chain_is_shortened_and_does_not_recurse():
    module = module_from(node("c0", "NoOp", "", on("/cpu:0")) + node("end", "NoOp", "", on("/cpu:1"), beside("c2999")))
    chain = [Operation("NoOp", f"c{index + 1}", attributes={"_class": (f"loc:@c{index}",)}) for index in range(2999)]
    module.graph.operations[1:1] = chain
    lines = refusal(module)
    assert lines[0].startswith("'end' asks for '/device:CPU:1', but 'c0' asks for '/device:CPU:0'")
    assert lines[11] == "  note: ... 2,980 more links ..."
    assert lines[21] == "  note: 'c1' is colocated with 'c0'"


def test_kernels_are_those_of_the_modules_release():
    module = module_from(const("a", "INT16") + node("b", "Abs", "a", dtype("INT16")))
    assert where(placed(module).graph)["b"] == "GPU:0"
    module.op_sources = attrs.evolve(module.op_sources, release="1.15")
    assert where(placed(module).graph)["b"] == "CPU:0"


def test_a_custom_op_runs_on_a_cpu_unless_it_asks_for_a_gpu():
    graph = node("a", "Mine") + node("b", "Mine", "", on("/gpu:0"))
    assert where(placed(graph).graph) == {"a": "CPU:0", "b": "GPU:0"}


def test_an_assigned_device_stays():
    module = module_from(variable("v", on("/cpu:0")) + read("r", "v"))
    op = node_named(module.graph, "v")
    op.attributes = {**op.attributes, "_mlir_assigned_device": f"{LOCAL}/device:CPU:1"}
    assert where(placed(module).graph) == {"v": "CPU:1", "r": "CPU:1"}
    assert refusal(module, "CPU:0")[0].endswith("CPU:1', which is not a device")


def test_a_call_that_does_not_fit_its_function_is_still_placed():
    graph = library(function("f", "", "a0", "RESOURCE RESOURCE", "RESOURCE")) + variable("v")
    assert where(placed(graph + call("c", "f", "v", gives="RESOURCE")).graph) == {"v": "GPU:0", "c": "GPU:0"}


def test_functions_follow_their_resources_and_then_their_caller():
    graph = library(READER) + variable("v", on("/cpu:0")) + call("c", "reader", "v", on("/cpu:1"))
    assert where(placed(graph, functions=True).functions[0]) == {"get": "CPU:0", "neg": "CPU:1"}
    assert where(placed(graph).functions[0]) == {"get": "", "neg": ""}


@pytest.mark.parametrize(
    "calls",
    [
        call("c", "reader", "v") + call("d", "reader", "w"),
        call("c", "reader", "v") + node("d", "reader", "v"),
        call("c", "reader", "v", attr("_XlaMustCompile", "b: true")),
        call("c", "reader", "v") + call("d", "outer", "v") + call("e", "outer", "w"),
        call("c", "reader", "v") + call("d", "endless", "v"),
    ],
)
def test_a_function_is_left_to_the_runtime_unless_all_its_uses_agree(calls):
    outer = function("outer", call("inner", "reader", "a0"), "inner:output:0")
    endless = function("endless", call("inner", "reader", "a0") + call("again", "endless", "a0"), "again:output:0")
    module = placed(library(READER, outer, endless) + TWO_VARIABLES + calls, functions=True)
    assert {op.device for body in module.functions for op in body} == {""}


def test_a_lowered_loop_takes_resources_from_any_device_and_gives_them_back():
    both = "RESOURCE RESOURCE"
    functions = library(
        function("test", const("no", "BOOL"), "no:output:0", both, "BOOL"),
        function("step", read("first", "a0") + read("second", "a1"), "a0 a1", both, both),
    )
    fields = dtypes("T", both), func("cond", "test"), func("body", "step")
    graph = functions + TWO_VARIABLES + read("after", "loop:1")
    module = placed(graph + node("loop", "While", "v w", *fields, LOWERED), functions=True)
    assert where(module.graph)["after"] == "CPU:1"
    assert where(module.functions_by_name()["step"]) == {"first": "CPU:0", "second": "CPU:1"}
    assert "must share a device" in refusal(graph + node("loop", "While", "v w", *fields))[0]


def test_stateful_nodes_keep_their_devices_and_others_move():
    start = variable("v") + const("k")
    drawing = const("x", "FLOAT", on("/cpu:1"), beside("k")) + read("r", "v", on("/cpu:1"))
    assert where(placed(start + drawing).graph)["v"] == "CPU:1"
    state = irdump.GraphExecutionState(graph_bytes(start), devices=MACHINE)
    assert where(state.graph.graph) == {"v": "GPU:0", "k": "GPU:0"}
    state.extend(graph_bytes(drawing))
    assert where(state.graph.graph) == {"v": "GPU:0", "k": "CPU:1", "x": "CPU:1", "r": "GPU:0"}
    assert where(state.create_optimized_graph(fetches=["r"]).module.graph) == {"v": "GPU:0", "r": "GPU:0"}
    assert where(state.original_graph.graph) == {"v": "", "k": ""}


def test_an_extension_that_cannot_be_placed_adds_nothing():
    state = irdump.GraphExecutionState(graph_bytes(variable("v")), devices=MACHINE)
    with pytest.raises(RefusalError, match=f"'k' asks for '/device:CPU:1', but 'v' is already on '{LOCAL}/device:GPU"):
        state.extend(graph_bytes(const("k", "FLOAT", on("/cpu:1"), beside("v"))))
    state.extend(graph_bytes(const("k")))
    assert where(state.graph.graph) == {"v": "GPU:0", "k": "GPU:0"}


def test_the_pipeline_places_the_nodes_that_it_inlines():
    printer = function("f", read("get", "a0") + node("s", "AsString", "get:value:0", T), "s:output:0", gives="STRING")
    graph = graph_bytes(library(printer) + variable("v") + call("c", "f", "v", gives="STRING"))
    found = where(irdump.GraphExecutionState(graph, devices=MACHINE).create_optimized_graph(fetches="c").module.graph)
    assert (found["c/get"], found["c/s"]) == ("GPU:0", "CPU:0")
    assert set(where(irdump.GraphExecutionState(graph).create_optimized_graph().module.graph).values()) == {""}


@pytest.mark.parametrize("options", [{"devices": []}, {"devices": "CPU:x"}, {"soft_placement": True}], ids=str)
def test_bad_options_are_usage_errors(options):
    with pytest.raises(irdump.UsageError):
        irdump.GraphExecutionState(graph_bytes(const("k")), **options)


@pytest.mark.parametrize("passes", [["-p", "place"], ["--no-optimize-functions"]])
def test_the_command_takes_the_options(passes, tmp_path):
    kept = call("c", "reader", "v", on("/gpu:3"), attr("_noinline", "b: true"))
    (tmp_path / "in.pb").write_bytes(graph_bytes(library(READER) + variable("v", on("/cpu:1")) + kept))
    options = ["--devices", MACHINE, "--place-functions", "-o", tmp_path / "out.pb"]
    assert run("opt", tmp_path / "in.pb", *passes, *options).exit_code == 1
    assert run("opt", tmp_path / "in.pb", *passes, *options, "--soft-placement").exit_code == 0
    module = irdump.load(tmp_path / "out.pb")
    assert where(module.graph) == {"v": "CPU:1", "c": "GPU:0"}
    assert where(module.functions[0]) == {"get": "CPU:1", "neg": "GPU:0"}
