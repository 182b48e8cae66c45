import gc
import os
import shutil
import weakref

import pytest

import irdump
from irdump.compare import follow, trace
from irdump.compare.history import survey
from irdump.compare.history.wording import story_lines, trace_lines
from irdump.dump.folder import INDEX_FILE
from irdump.errors import NotAGraphError
from tests.compare.graphs import SAMPLE, attr, call, function, library, node, placeholder, unpack_sample, write_folder
from tests.support import module_from

MAIN = "__inference_step_69"
X = placeholder("x")
ONE, TWO = X + node("a", "Neg", "x"), X + node("a", "Neg", "x") + node("b", "Neg", "a")
HISTORIES = {
    "unused_sin": [("model_pruner", "removed")],
    "result": [("model_pruner", "removed")],
    "folded_sum": [("common_subgraph_elimination", "swapped"), ("constant_folding", "AddV2 -> Const")],
    "times_one": [
        ("common_subgraph_elimination", "swapped"),
        ("constant_folding", "Mul -> Identity"),
        ("dependency_optimizer", "removed"),
    ],
    "loop": [("LowerFunctionalOpsPass", "While -> NoOp"), ("EncapsulateSubgraphsPass", "into function 'cluster_2'")],
}


@pytest.fixture(scope="module", params=["times", "names"])
def sample(request, tmp_path_factory):
    """The real folder, and a copy of it that has lost its times, each with a loader that reads a file once."""
    folder = unpack_sample(tmp_path_factory.mktemp("sample"))
    if request.param == "names":
        for second, path in enumerate(sorted(folder.iterdir(), key=lambda path: path.name[::-1])):
            os.utime(path, (second, second))
    modules = {}
    return folder, request.param, lambda path: modules.get(path) or modules.setdefault(path, irdump.load(path))


def files(timeline):
    return [os.path.basename(step.path) for step in timeline.steps]


def names(found):
    return [[step.name for step in timeline.steps] for timeline in found.timelines]


def test_the_sample_is_ordered_as_tensorflow_logged_it(sample):
    folder, source, load = sample
    found = trace(folder, load=load)
    assert (found.order.source, "guess" in found.order.warning, found.skipped) == (source, source == "names", ())
    true_order = [name for name in (SAMPLE / "order.txt").read_text().splitlines() if name.endswith(".pbtxt")]
    assert sorted(name for timeline in found.timelines for name in files(timeline)) == sorted(true_order)
    for timeline in found.timelines:
        assert files(timeline) == sorted(files(timeline), key=true_order.index)
    (main,) = [timeline for timeline in found.timelines if timeline.name == MAIN]
    assert files(main) == [name for name in true_order[12:-1] if "cluster_" not in name]
    assert [len(timeline.steps) for timeline in found.timelines if "__wrapped__" in timeline.name] == [4, 4, 4]
    assert not any(step.error_count for timeline in found.timelines for step in timeline.steps)
    wholes = [(c.kind, c.function) for step in main.steps[1:] for c in step.diff.changes if c.node is None]
    assert sorted(wholes) == [("added", f"cluster_{number}") for number in range(3)]


@pytest.mark.parametrize("name", HISTORIES)
def test_the_histories_of_the_sample(sample, name):
    folder, _, load = sample
    story = follow(folder, name, load=load, graph=MAIN)
    told = list(story_lines(story))
    for pass_name, words in HISTORIES[name]:
        assert any(f" {pass_name} " in line and words in line for line in told), told
    structural = [
        event.step.name
        for event in story.events[MAIN]
        if event.kind == "removed" or any(detail.kind in ("op", "input", "function") for detail in event.details)
    ]
    assert structural == [pass_name for pass_name, _ in HISTORIES[name]]


def test_a_hooks_folder_is_ordered_by_its_index_and_grouped_by_content(tmp_path):
    other = placeholder("p") + node("q", "Relu", "p")
    with irdump.use_mlir_for_graph_dump():
        for name, text in [("start", TWO), ("start", other), ("pruned", ONE), ("end", other), ("end", ONE)]:
            irdump.dump_graph_to_file(name, module_from(text), dirname=tmp_path)
    for path in tmp_path.iterdir():
        os.utime(path, (1, 1))
    found = trace(tmp_path)
    assert (found.order.source, found.order.warning) == ("index", "")
    assert names(found) == [["start", "pruned", "end_1"], ["start_1", "end"]]
    assert list(trace_lines(found))[2:] == [
        "unnamed graph: 3 dumps",
        "  start   3 nodes  first dump",
        "  pruned  2 nodes  1 node removed",
        "    (1 dump with no change)",
        "",
        "no change in 1 graph: 'unnamed graph #2'",
    ]


@pytest.mark.parametrize(
    ("times", "expected", "source", "doubt"),
    [
        ({"c": 1, "a": 2, "b": 3}, "c a b", "times", ""),
        ({"c": 1, "a": 2, "b": 2}, "c a b", "times", "partly a guess"),
        ({"after_x": 1, "before_x": 1}, "before_x after_x", "names", "same modification time"),
        ({"s1": 1, "s10": 2, "s2": 3}, "s1 s2 s10", "names", "alphabetical"),
        ({"10_c": 1, "9_b": 2, "0_a": 3}, "0_a 9_b 10_c", "names", ""),
        ({"f.0001.main.b": 1, "f.0000.main.a": 2}, "a b", "names", ""),
    ],
)
def test_where_the_order_comes_from(tmp_path, times, expected, source, doubt):
    for name, second in times.items():
        (tmp_path / f"{name}.pbtxt").write_text(ONE)
        os.utime(tmp_path / f"{name}.pbtxt", (second, second))
    found = trace(tmp_path)
    assert (names(found), found.order.source) == ([expected.split()], source)
    assert doubt in found.order.warning and bool(doubt) == bool(found.order.warning)


def test_an_edited_index_may_have_stray_spaces_and_any_line_ends(tmp_path):
    write_folder(tmp_path, {"b.pbtxt": ONE, "a.pbtxt": ONE, "c.pbtxt": ONE, INDEX_FILE: "c.pbtxt \r\na.pbtxt\rb.pbtxt"})
    found = trace(tmp_path)
    assert (names(found), found.order.source) == ([["c", "a", "b"]], "index")


def test_a_folder_without_graphs_is_not_a_graph(tmp_path):
    with pytest.raises(NotAGraphError, match="no file in this folder holds a graph"):
        trace(tmp_path)


def test_an_index_that_lacks_a_dump_still_has_its_say(tmp_path):
    write_folder(tmp_path, {"b.pbtxt": ONE, "a.pbtxt": ONE, "c.pbtxt": ONE, INDEX_FILE: "c.pbtxt\ngone\nb.pbtxt\n"})
    found = trace(tmp_path)
    assert names(found) == [["c", "b", "a"]]
    assert "contradict" in found.order.warning


@pytest.mark.parametrize("keeps_times", [True, False])
def test_two_runs_of_grappler_at_one_address_go_to_their_own_graphs(tmp_path, keeps_times):
    other = placeholder("p") + node("q", "Relu", "p")
    dumps = {}
    for graph, before, after, suffixes in [
        ("f", TWO, ONE, ["", "", "_1"]),
        ("g", other + X, other, ["_1", "_2", "_3"]),
    ]:
        own, first, second = (f"140000000000{suffix}.pbtxt" for suffix in suffixes)
        dumps |= {
            f"{graph}.0000.main.before_placer.pbtxt": before,
            f"{graph}.0001.main.before_post_placement_passes.pbtxt": before,
            f"before_MetaOptimizer_iteration_0_{first}": before,
            f"after_MetaOptimizer_iteration_0_model_pruner_{own}": after,
            f"after_MetaOptimizer_iteration_0_{first}": after,
            f"before_MetaOptimizer_iteration_0_{second}": after,
            f"after_MetaOptimizer_iteration_0_{second}": after,
            f"after_MetaOptimizer_{own}": after,
        }
    found = trace(write_folder(tmp_path, dumps if keeps_times else dict(sorted(dumps.items()))))
    assert [files(timeline) for timeline in found.timelines] == [list(dumps)[:8], list(dumps)[8:]]
    assert names(found)[0][1] == "Placer"


def test_a_function_that_is_optimised_twice_has_two_timelines(tmp_path):
    tags = ["initial", "before_partition"] * 2
    found = trace(write_folder(tmp_path, {f"f.000{n}.main.{tag}.pbtxt": ONE for n, tag in enumerate(tags)}))
    assert [(timeline.name, len(timeline.steps)) for timeline in found.timelines] == [("f", 2), ("f #2", 2)]


def test_the_pass_that_breaks_a_graph_is_named(tmp_path):
    internal = TWO + node("_c", "Neg", "b", extra=attr("T", "type: DT_FLOAT") + attr("_class", 'list { s: "loc:@z" }'))
    broken = X + node("b", "Neg", "a")
    steps = {"0_in": TWO, "1_fine": internal, "2_bad": broken, "3_still": broken + placeholder("y"), "4_mend": TWO}
    found = trace(write_folder(tmp_path, {f"{name}.pbtxt": text for name, text in steps.items()}))
    (timeline,) = found.timelines
    assert [(step.breaks, step.error_count) for step in timeline.steps] == [(0, 0), (0, 0), (1, 1), (0, 1), (0, 0)]
    told = "\n".join(trace_lines(found))
    assert "! stops verifying here, with 1 error: error[" in told and "file: 2_bad.pbtxt" in told
    assert told.endswith("; verifies again")


def test_a_library_that_is_left_out_is_no_change_but_one_that_is_pruned_is(tmp_path):
    graph = X + call("p", "f", "x")
    steps = [graph + library(function("f"), function("spare")), graph + library(function("f")), graph]
    (timeline,) = trace(write_folder(tmp_path, {f"{n}.pbtxt": text for n, text in enumerate(steps)})).timelines
    assert [[(c.kind, c.function) for c in step.diff.changes] for step in timeline.steps[1:]] == [
        [("removed", "spare")],
        [],
    ]
    assert not timeline.steps[2].error_count


def test_bad_files_do_not_stop_the_rest(tmp_path):
    bad = {"2.pbtxt": "node { name: ", "3.mlir": "", "log.txt": "hello"}
    found = trace(write_folder(tmp_path, {"1.pbtxt": TWO, **bad, "4.pbtxt": ONE}))
    assert names(found) == [["1", "2 or 3 or 4"]]
    assert [os.path.basename(skipped.path) for skipped in found.skipped] == ["2.pbtxt", "3.mlir"]
    assert "line 1" in found.skipped[0].reason and "TF_DUMP_GRAPH_FMT" in found.skipped[1].reason


def test_few_modules_are_in_memory_at_once_and_a_file_may_vanish(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "_KEPT_BYTES", 0)
    write_folder(tmp_path, {f"{n}.pbtxt": ONE + placeholder(f"p{n}") for n in range(6)})
    graphs, alive = [], []

    def load(path):
        if len(graphs) == 9:
            gc.collect()
            alive.append(sum(graph() is not None for graph in graphs))
            (tmp_path / "5.pbtxt").unlink()
        module = irdump.load(path)
        graphs.append(weakref.ref(module.graph))
        return module

    found = trace(tmp_path, load=load)
    assert alive[0] <= 2
    assert (len(found.timelines[0].steps), len(found.skipped)) == (5, 1)


def story_of(folder, name, *steps):
    shutil.rmtree(folder)
    story = follow(write_folder(folder, {f"{n}.pbtxt": text for n, text in enumerate(steps)}), name)
    return [" ".join(line.split()) for line in story_lines(story)][3:]


def test_a_story_goes_on_through_a_rename(tmp_path):
    base = X + placeholder("y") + placeholder("z")
    a, b = (base + node(name, "Neg", "x") + node("out", "Abs", name) for name in "ab")
    steps = base, a, b, base + node("out", "Abs", "x")
    assert story_of(tmp_path, "a:0", *steps) == [
        "1 added as Neg 'a'",
        "2 Neg 'b':",
        "renamed from 'a'",
        "3 removed: Neg 'b'; its users now read 'x'",
    ]
    assert story_of(tmp_path, "b", *steps) == ["2 renamed from 'a'", "3 removed; its users now read 'x'"]
    assert story_of(tmp_path, "z", *steps) == ["0 in the first dump as Placeholder 'z'", "", "no pass changes it"]


def test_a_story_follows_a_node_out_of_a_renumbered_function(tmp_path):
    called = [X + call("p", name, "x") + library(function(name)) for name in ("f_1", "f_2")]
    inlined = X + node("p/inner", "Neg", "x") + node("p", "Identity", "p/inner")
    assert story_of(tmp_path, "inner", *called, inlined) == [
        "0 in the first dump as Neg 'inner' in function 'f_1'",
        "2 inlined as Neg 'p/inner'",
        "2 removed: Neg 'inner' in function 'f_2'",
    ]


def test_the_graphs_node_is_meant_and_not_its_namesake_in_a_function(tmp_path):
    rest = X + call("p", "f", "x") + library(function("f"))
    assert story_of(tmp_path, "inner", rest + node("inner", "Abs", "x"), rest) == [
        "0 in the first dump as Abs 'inner'",
        "1 removed",
    ]
