"""A real dump folder keeps its history when a file is touched, edited or damaged, and a doubt or a gap is said."""

import functools
import json
import os
import pathlib
import random

import pytest

import irdump
from irdump.compare import diff, follow, trace
from irdump.compare.history import tracing
from irdump.dump.folder import INDEX_FILE
from tests.compare.graphs import SAMPLE, node, placeholder, unpack_sample, write_folder
from tests.support import run

MAIN = "__inference_step_69"
LOGGED = [name for name in (SAMPLE / "order.txt").read_text().splitlines() if name.endswith(".pbtxt")]
MAINS = [name for name in LOGGED[12:-1] if "cluster_" not in name]
PRUNER = next(name for name in MAINS if "model_pruner" in name)
LATER = 4_000_000_000
X = placeholder("x")
ONE, TWO = X + node("a", "Neg", "x"), X + node("a", "Neg", "x") + node("b", "Neg", "a")


@pytest.fixture(scope="module")
def load():
    """Reads each distinct file once. Each distinct pair is compared once too, or these tests would take minutes."""
    modules, diffs = {}, {}

    def load_once(path):
        data = pathlib.Path(path).read_bytes()
        return modules.get(data) or modules.setdefault(data, irdump.load(path))

    def diff_once(old, new, ignore):
        key = tuple(old.bodies()), tuple(new.bodies())
        return diffs.get(key) or diffs.setdefault(key, diff(old, new, ignore=ignore))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tracing, "diff_graphs", diff_once)
        yield load_once


@pytest.fixture
def folder(tmp_path):
    return unpack_sample(tmp_path)


def history(folder, load):
    """The order, each graph's files, and the main graph's steps by file."""
    dumps = tracing.DumpFolder(str(folder), load, "", ())
    (main,) = [group for group in dumps.groups if group.name == MAIN]
    steps = {os.path.basename(step.path): step for step, _ in dumps.steps(main)}
    return dumps.order, {group.name: [dump.file for dump in group.dumps] for group in dumps.groups}, steps


def blame(steps, but=None):
    return [
        (step.name, change)
        for step in steps.values()
        if step.diff
        for change in step.diff.changes
        if change.node != but
    ]


def disturbed(folder, names, disturb):
    """Each name in turn, while just that file is disturbed."""
    for name in names:
        path = folder / name
        data, time = path.read_bytes(), path.stat().st_mtime_ns
        disturb(path)
        yield name
        path.write_bytes(data)
        os.utime(path, ns=(time, time))


def set_time(path, second):
    os.utime(path, (second, second))


def add_a_node(path):
    path.write_text(path.read_text() + node("edited", "NoOp", extra=""))
    set_time(path, LATER)


def damage(path):
    path.write_text('node { name: "')
    set_time(path, LATER)


@pytest.mark.parametrize(
    "disturb",
    [functools.partial(set_time, second=LATER), functools.partial(set_time, second=1), add_a_node],
    ids=["touched", "backdated", "edited"],
)
def test_any_one_dump_may_be_disturbed(folder, load, disturb):
    _, graphs, steps = history(folder, load)
    assert graphs[MAIN] == MAINS
    for name in disturbed(folder, MAINS, disturb):
        order, found_graphs, found_steps = history(folder, load)
        assert found_graphs == graphs, name
        assert blame(found_steps, but="edited") == blame(steps, but="edited"), name
        if name in MAINS[2:-1]:  # At the ends, the time may fit, or fit as badly as its neighbour's.
            assert f"names decided for {name}, where the modification times contradict" in order.warning


def test_any_one_dump_may_be_unreadable(folder, load):
    _, graphs, steps = history(folder, load)
    for name in disturbed(folder, MAINS, damage):
        _, found_graphs, found_steps = history(folder, load)
        assert found_graphs == graphs, name
        after = MAINS[MAINS.index(name) + 1 :][:1]
        assert {file: step.gap for file, step in found_steps.items() if step.gap} == {
            file: (str(folder / name),) for file in after
        }
        for file, step in found_steps.items():
            if step.gap and step.diff:
                assert set(step.name.split(" or ")) == {steps[name].name, steps[file].name}
            elif step.diff:
                assert (step.name, step.diff.changes) == (steps[file].name, steps[file].diff.changes), name


@pytest.mark.parametrize("seed", [None, *range(5)])
def test_a_copy_with_equal_or_shuffled_times(folder, load, seed):
    _, graphs, _ = history(folder, load)
    shuffler = random.Random(seed)
    for name in LOGGED:
        set_time(folder / name, 1 if seed is None else shuffler.randrange(1000))
    order, found, _ = history(folder, load)
    assert (found, order.source) == (graphs, "names") and "the order is a guess" in order.warning


@pytest.mark.parametrize(
    ("listed", "doubt"),
    [
        (LOGGED, ""),
        ([*LOGGED, PRUNER], f"names decided for {PRUNER}, where {INDEX_FILE} contradicts them"),
        (sorted(LOGGED), f"a guess from the file names, because {INDEX_FILE} contradicts them"),
        ([name for name in LOGGED if name != PRUNER], "the same modification time"),
    ],
    ids=["right", "one-misplaced", "sorted", "one-missing"],
)
def test_names_win_over_an_index(folder, load, listed, doubt):
    _, graphs, _ = history(folder, load)
    for name in LOGGED:
        set_time(folder / name, 1)
    (folder / INDEX_FILE).write_text("\n".join(listed))
    order, found, _ = history(folder, load)
    assert found == graphs and doubt in order.warning and bool(doubt) == bool(order.warning)


def files(found):
    return [[os.path.basename(step.path) for step in timeline.steps] for timeline in found.timelines]


def grappler_runs(graph, number, before, after):
    """The dumps of the graph that is the `number`th to pass through Grappler at one address."""

    def name(words, clash):
        return f"{words}_140000000000{f'_{clash}' * bool(clash)}.pbtxt"

    return {
        f"{graph}.0000.main.before_post_placement_passes.pbtxt": before,
        f"{graph}.0001.main.before_graph_optimization.pbtxt": before,
        name("before_MetaOptimizer_iteration_0", 2 * number): before,
        name("after_MetaOptimizer_iteration_0_model_pruner", number): after,
        name("after_MetaOptimizer_iteration_0_remapper", number): after,
        name("after_MetaOptimizer_iteration_0", 2 * number): after,
        name("before_MetaOptimizer_iteration_0", 2 * number + 1): after,
        name("after_MetaOptimizer_iteration_0", 2 * number + 1): after,
        name("after_MetaOptimizer", number): after,
        f"{graph}.0002.main.after_graph_optimization.pbtxt": after,
    }


@pytest.mark.parametrize("disturb", [functools.partial(set_time, second=LATER), damage], ids=["touched", "damaged"])
def test_graphs_with_the_same_node_names_keep_their_own_runs_at_one_address(tmp_path, disturb):
    graphs = [
        grappler_runs(name, number, *(text.replace("Neg", op) for text in (TWO, ONE)))
        for number, (name, op) in enumerate([("g", "Neg"), ("f", "Abs"), ("h", "Exp")])
    ]
    write_folder(tmp_path, functools.reduce(dict.__or__, graphs))
    for name in disturbed(tmp_path, [name for graph in graphs for name in graph], disturb):
        groups = tracing.DumpFolder(str(tmp_path), irdump.load, "", ()).groups
        assert [[dump.file for dump in group.dumps] for group in groups] == list(map(list, graphs)), name


def test_equal_graphs_with_true_times_raise_no_doubt(tmp_path):
    graphs = [grappler_runs(name, number, TWO, ONE) for number, name in enumerate("gfh")]
    found = trace(write_folder(tmp_path, functools.reduce(dict.__or__, graphs)))
    assert (files(found), found.order.warning) == (list(map(list, graphs)), "")


def test_optimizers_in_an_order_of_their_own_are_believed_only_within_their_iteration(tmp_path):
    dumps = list(grappler_runs("f", 0, TWO, ONE).items())
    start, pruner, remapper, end = dumps[2:6]
    found = trace(write_folder(tmp_path / "whole", dict([start, remapper, pruner, end])))
    assert files(found) == [[start[0], remapper[0], pruner[0], end[0]]]
    assert "Grappler ran 'remapper' earlier than usual" in found.order.warning
    found = trace(write_folder(tmp_path / "cut", dict([start, remapper, pruner])))
    assert files(found) == [[start[0], pruner[0], remapper[0]]] and pruner[0] in found.order.warning


def test_a_number_at_the_end_of_a_name_wins_and_times_order_the_rest(tmp_path):
    found = trace(write_folder(tmp_path, {f"{name}.pbtxt": ONE for name in ["z", "g", "g_2", "a", "g_1"]}))
    assert files(found) == [["z.pbtxt", "g.pbtxt", "g_1.pbtxt", "g_2.pbtxt", "a.pbtxt"]]
    assert "names decided for g_1.pbtxt" in found.order.warning


@pytest.fixture
def gaps(tmp_path):
    """A folder whose first and last dumps are unreadable, and so is that of the pass that removes `b`."""
    texts = {"0_lost": "", "1_start": TWO, "2_prune": "node {", "3_idle": ONE}
    write_folder(tmp_path, {f"{name}.pbtxt": text for name, text in texts.items()})
    (tmp_path / "4_link.pbtxt").symlink_to("nowhere")
    return tmp_path


def test_gaps_in_the_text(gaps):
    done = run("trace", gaps)
    assert done.exit_code == 1 and done.stdout.splitlines()[2:] == [
        "unnamed graph: 2 dumps",
        "    ! gap: cannot read 0_lost.pbtxt",
        "  1_start            3 nodes  first readable dump",
        "    ! gap: cannot read 2_prune.pbtxt",
        "  2_prune or 3_idle  2 nodes  1 node removed",
        "    ! gap: cannot read 4_link.pbtxt",
    ]


def test_gaps_in_a_story(gaps):
    assert run("trace", gaps, "--node", "b").stdout.splitlines()[5:] == [
        "    ! gap: cannot read 2_prune.pbtxt",
        "  2_prune or 3_idle  removed",
        "",
        "! the story may have gaps: 3 dumps could not be read",
    ]
    assert "no pass changes it" not in run("trace", gaps, "--node", "a").stdout
    assert follow(gaps, "b").events["unnamed graph"][-1].step.gap == (str(gaps / "2_prune.pbtxt"),)


def test_gaps_in_json(gaps):
    lost, pruned, link = ([str(gaps / f"{name}.pbtxt")] for name in ("0_lost", "2_prune", "4_link"))
    wanted = [("1_start", lost), ("2_prune or 3_idle", pruned)]
    (graph,) = json.loads(run("trace", gaps, "--format", "json").stdout)["graphs"]
    assert ([(step["pass"], step["gap"]) for step in graph["steps"]], graph["gap"]) == (wanted, link)
    (graph,) = json.loads(run("trace", gaps, "--node", "b", "--format", "json").stdout)["graphs"]
    assert [(event["pass"], event["gap"]) for event in graph["events"]] == wanted


def test_a_gap_that_names_no_graph_is_marked_in_each_that_it_may_be_of(tmp_path):
    ended, other = placeholder("e"), placeholder("p")
    texts = [ended, TWO, other, "node {", other, ONE]
    found = trace(write_folder(tmp_path, {f"{number}.pbtxt": text for number, text in enumerate(texts)}))
    assert [[step.name for step in timeline.steps] for timeline in found.timelines] == [
        ["0"],
        ["1", "3 or 5"],
        ["2", "3 or 4"],
    ]
    assert not any(timeline.gap for timeline in found.timelines)


def test_a_long_gap_is_named_by_its_ends(tmp_path):
    texts = [TWO, "", "", "", ONE]
    (timeline,) = trace(write_folder(tmp_path, {f"{n}.pbtxt": text for n, text in enumerate(texts)})).timelines
    assert timeline.steps[1].name == "one of 4 passes, 1 to 4"
