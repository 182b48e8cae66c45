"""All of a model's signatures at once: they do what each does alone, and what Serving's loader does."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irdump
from irdump import Builder
from irdump.analysis import running
from irdump.analysis.running import Runs
from irdump.analysis.signature_runs import Request, SignatureRuns
from irdump.analysis.uses import needed_by
from irdump.ir import Value
from tests.model.mutations import FLOAT, meta_graph_in
from tests.passes.graphs import ref_variable, variable
from tests.whole_models import FOLDER, served


def read(b, handle, *after):
    return b.op("ReadVariableOp", handle, dtype="float", after=after)


@st.composite
def graphs_with_requests(draw):
    b = Builder()
    own = b.function("own", ["x:float"], ["r:float"])
    own.returns(read(own, variable(own, "inner")))
    outer = b.function("outer", ["x:float"], ["r:float"])
    outer.returns(outer.op("own", *outer.arguments))
    handles, test = [variable(b, name) for name in "uvw"], b.placeholder("test", "bool")
    nodes = [b.placeholder(name, "float") for name in "xy"]

    def cycle(x, _):
        merge = b.op("Merge", [x, x])
        merge.inputs = [merge.inputs[0], Value(b.op("NextIteration", b.op("AddV2", merge.results[0], some(nodes))))]
        return b.op("Identity", merge.results[0])

    def some(items):
        return draw(st.sampled_from(items))

    makers = [
        lambda x, _: b.op("AddV2", x, some(nodes)),
        lambda x, _: b.op("outer", x),
        lambda x, _: b.op("PlaceholderWithDefault", x, shape=[]),
        lambda x, _: b.op("Identity", b.op("Switch", x, test).results[1]),
        lambda x, handle: read(b, handle, x),
        lambda x, handle: b.op("Identity", x, after=[b.op("AssignVariableOp", handle, 1.0)]),
        cycle,
    ]
    for _ in range(draw(st.integers(1, 12))):
        nodes.append(some(makers)(some(nodes), some(handles)))
    values = st.sets(st.sampled_from([Value(op) for op in nodes]), max_size=3)
    pairs = draw(st.lists(st.tuples(values, values), min_size=2, max_size=5))
    return b, [Request(fetched - fed, fed) for fetched, fed in pairs]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(graphs_with_requests())
def test_each_run_does_what_it_does_alone(drawn):
    b, requests = drawn
    together = SignatureRuns(Runs(b.module, b.graph), requests)
    for position, (fetched, fed) in enumerate(requests):
        needed = needed_by([value.op for value in fetched], fed)
        alone = Runs(b.module, b.graph).of(needed)
        readers = {source: together.readers(source) for source in together.read}
        assert {op for op in b.graph if together.needs(position, op)} == needed
        assert {source: runs[position] for source, runs in readers.items() if position in runs} == alone.reads
        assert {source for source in together.filled if together.fills(position, source)} == alone.fills


def test_a_node_that_runs_share_is_looked_at_once(monkeypatch):
    b = Builder()
    x = b.placeholder("x", "float")
    trunk = b.op("AddV2", x, read(b, handle := variable(b)))
    requests = [Request({Value(b.op("Relu", trunk))}, {Value(x)}) for _ in range(100)]
    steps, step = [], running._Walk.step
    monkeypatch.setattr(running._Walk, "step", lambda walk, op, summary: steps.append(op) or step(walk, op, summary))
    together = SignatureRuns(Runs(b.module, b.graph), requests)
    assert together.readers(handle) == dict.fromkeys(range(100), True)
    assert steps.count(trunk) == 1


def handle(b, name, **attributes):
    return b.op("VarHandleOp", name=name, dtype="float", shape=[], **attributes)


def read_after_assigning(read_one, assigned):
    return lambda b: read(b, handle(b, "a", **read_one), b.op("AssignVariableOp", handle(b, "b", **assigned), 1.0))


def looked_up_after_filling(**attributes):
    def build(b):
        types = {"key_dtype": "int32", "value_dtype": "float"}
        filling = b.op("LookupTableImportV2", b.op("HashTableV2", shared_name="a", **types), [1], [1.0])
        return b.op("LookupTableFindV2", b.op("HashTableV2", name="a", **types, **attributes), 1, 0.0, after=[filling])

    return build


UNFILLED_VARIABLE = ["uninitialized-variable"]
OUTPUTS = {
    "a ref": (ref_variable, UNFILLED_VARIABLE),
    "a forwarded ref": (lambda b: b.op("RefIdentity", ref_variable(b)), UNFILLED_VARIABLE),
    "an assigned ref": (lambda b: b.op("Assign", ref_variable(b), 1.0), []),
    "two handles with no name": (read_after_assigning({}, {}), []),
    "a handle with no name, and its node's name": (read_after_assigning({}, {"shared_name": "a"}), UNFILLED_VARIABLE),
    "the default container": (
        read_after_assigning({"shared_name": "a"}, {"shared_name": "a", "container": "localhost"}),
        [],
    ),
    "a handle with a ref's name": (
        lambda b: read(b, handle(b, "a", shared_name="v"), b.op("Assign", ref_variable(b), 1.0)),
        UNFILLED_VARIABLE,
    ),
    "a private table": (looked_up_after_filling(), ["uninitialized-table"]),
    "a table that is shared by its node's name": (looked_up_after_filling(use_node_name_sharing=True), []),
}


def model_with(name, tmp_path):
    b = Builder()
    output = OUTPUTS[name][0](b)
    folder = shutil.copytree(FOLDER / "v1_sliced", tmp_path / "model")
    with meta_graph_in(folder) as meta_graph:
        for node in irdump.export_graph(b.module).node:
            meta_graph.graph_def.node.add().MergeFromString(node.SerializeToString())
        meta_graph.signature_def["added"].outputs["y"].name = f"{output.name}:0"
        meta_graph.signature_def["added"].outputs["y"].dtype = FLOAT
    return folder


@pytest.mark.parametrize("name", OUTPUTS)
def test_which_outputs_have_no_value(name, tmp_path):
    assert [fault.code for fault in irdump.verify(irdump.load(model_with(name, tmp_path)))] == OUTPUTS[name][1]


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", OUTPUTS)
def test_serving_fails_on_just_those(name, tmp_path):
    folder = model_with(name, tmp_path)
    if OUTPUTS[name][1]:
        with pytest.raises(RuntimeError, match=r"uninitialized|not initialized|Could not find variable|wrong type"):
            served(folder)
    else:
        served(folder)
