import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import irdump
from irdump.execution.state import GraphExecutionState
from irdump.ir import Versions
from irdump.passes import RefusalError
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import edges, kinds, unary_function
from tests.support import graph_bytes

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def base():
    b = Builder()
    b.placeholder("x", "float")
    f = b.function("both", ["a:float"], ["second:float", "first:float"])
    f.returns(f.op("Sin", *f.arguments), f.op("Cos", *f.arguments))
    return b


def negation(name, source="x"):
    return graph_bytes(f'node {{ name: "{name}" op: "Neg" input: "{source}" {FLOAT} }}')


def test_an_extension_uses_the_nodes_and_functions_that_are_there():
    state = GraphExecutionState(base().module)
    wrapper = """library { function {
      signature { name: "cosine" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }
      node_def { name: "call" op: "both" input: "a" } ret { key: "r" value: "call:first:0" } } }"""
    state.extend(graph_bytes(wrapper + 'node { name: "y" op: "cosine" input: "x" input: "^x" }'))
    state.extend(graph_bytes('node { name: "z" op: "both" input: "y" }'))
    assert edges(state.graph.graph) == {"x": [], "y": ["x", "^x"], "z": ["y"]}
    assert kinds(state.original_graph.graph) == {"x": "Placeholder"}
    returned = state.graph.functions[1].terminator.inputs[0]
    assert (returned.port, len(state.graph.graph.operations[-1].results)) == (1, 2)


def different_function():
    b = Builder()
    b.placeholder("new", "float")
    unary_function(b, "both")
    return b.module


def older_graph():
    b = Builder()
    b.placeholder("new", "float")
    b.graph.versions = Versions(27)
    return b.module


@pytest.mark.parametrize(
    ("addition", "error", "cause"),
    [
        (negation("new") + negation("x", "new"), RefusalError, "already has a node named 'x'"),
        (different_function(), RefusalError, "a different function named 'both'"),
        (older_graph(), RefusalError, "cannot take nodes of version 27"),
        (negation("new", "absent"), irdump.VerificationError, "absent"),
        (negation("new") + negation("new"), irdump.VerificationError, "would break the graph"),
    ],
    ids=["node", "function", "version", "missing input", "repeated name"],
)
def test_a_refused_extension_adds_nothing(addition, error, cause):
    state = GraphExecutionState(base().module)
    with pytest.raises(error, match=cause):
        state.extend(addition)
    assert irdump.to_text(state.graph) == irdump.to_text(base().module)


def test_the_same_function_may_come_again():
    state = GraphExecutionState(base().module)
    library = base().module
    library.graph = None
    library.functions[0].operations.reverse()
    state.extend(library)
    assert len(state.graph.functions) == 1


def test_no_module_that_comes_in_or_goes_out_is_shared():
    module = base().module
    state = GraphExecutionState(module)
    for each in module, state.graph, state.original_graph, state.create_optimized_graph().module:
        each.graph.operations.clear()
    assert kinds(state.graph.graph) == kinds(state.original_graph.graph) == {"x": "Placeholder"}


def test_threads_lose_no_extension():
    state = GraphExecutionState(base().module)

    def work(number):
        state.extend(negation(f"y{number}"))
        return list(kinds(state.create_optimized_graph("x", f"y{number}").module.graph))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(work, range(24))) == [["x", f"y{number}"] for number in range(24)]
    finally:
        sys.setswitchinterval(interval)
    assert len(state.graph.graph.operations) == 25


def optimised(name, **options):
    module, endpoints = programs.load(name)
    return GraphExecutionState(module, **options).create_optimized_graph(endpoints.feeds, endpoints.fetches)


def test_dumps_before_pruning_and_after_each_stage(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_DUMP_GRAPH_PREFIX", str(tmp_path))
    result = optimised("v2_must_compile", build_xla_launch=True)
    stages = "prune eliminate-ref-variables remove-input-shapes functionalize build-xla-launch"
    stages += " inline remove-identities fold-constants cse remove-dead-functions"
    expected = ["before_prune.pbtxt", *(f"after_{stage}.pbtxt" for stage in stages.split())]
    assert (tmp_path / "irdump_index.txt").read_text().split() == expected
    assert "XlaLaunch" in programs.op_types(result.module)
    assert result.functionalization_seconds > 0 < result.optimization_seconds


def test_functions_can_be_left_as_they_are():
    def identities(result):
        return sum(op.op_type == "Identity" for function in result.module.functions for op in function)

    assert identities(optimised("v2_control_flow", optimize_functions=False)) > identities(optimised("v2_control_flow"))


def test_a_failed_optimiser_gives_the_prepared_graph_and_a_warning(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    result = optimised("while_simple", use_grappler=True)
    assert not result.is_optimized
    assert programs.op_types(result.module).isdisjoint(programs.V1_OPS)
    assert "left unoptimised, because the optimiser failed: the pass 'grappler' needs TensorFlow" in caplog.text
