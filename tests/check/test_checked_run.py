"""What `irdump check` asks of TensorFlow, and what it makes of the answers, with a stand-in for the sessions."""

import json
import os
import pathlib
import shutil
import zipfile

import numpy as np
import pytest

import irdump
from irdump.check import sessions
from irdump.check.outputs import Output
from irdump.protos.messages import message_class
from irdump.tfg.builder import Builder
from tests.model.mutations import meta_graph_in
from tests.support import DATA, EXAMPLES, node_named, run

DENSE, SCALER = EXAMPLES / "dense.pbtxt", EXAMPLES / "scaler"


class Sessions:
    """Keeps the jobs, and gives each its `answers` for every fetch."""

    def __init__(self):
        self.answers = [np.ones(2, np.float32)] * 2
        self.clusters = 1

    def __call__(self, jobs, flags, seconds):
        self.jobs, self.flags, self.seconds = jobs, flags, seconds
        outputs = [Output(answer.dtype.name, answer) for answer in self.answers[: len(jobs)]]
        return [
            sessions.Outcome([[output] * len(job.fetches)] * len(job.runs), self.clusters)
            for job, output in zip(jobs, outputs, strict=True)
        ]

    def shapes(self, side=0):
        return [{name: array.shape for name, array in feeds.items()} for feeds in self.jobs[side].runs]

    def graph(self, side=0):
        return irdump.import_graph(self.jobs[side].graph_def).graph


@pytest.fixture(autouse=True)
def fake(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sessions, "run_jobs", stand_in := Sessions())
    return stand_in


def check(*arguments, status=0):
    result = run("check", *arguments)
    assert result.exit_code == status, result.stderr
    return result


def saved(builder, name="graph.pb"):
    irdump.save(builder.module, name)
    return name


def passing_on(file="graph.pb", **inputs):
    """A graph that gives back each input, whose dtype and shape are given."""
    builder = Builder()
    for name, (dtype, shape) in inputs.items():
        builder.op("Identity", builder.placeholder(name, dtype, shape), name=f"{name}_out")
    return saved(builder, file)


def archive(**arrays):
    np.savez("inputs.npz", **arrays)
    return "--inputs", "inputs.npz"


class TestInputs:
    def test_both_sides_get_the_same_values_which_the_seed_decides(self, fake):
        graph = passing_on(a=("float", [None, 3]), b=("float", [None, 3]))
        check(graph, passing_on("other.pb", b=("float", [None, 3]), a=("float", None)))
        (first,), (second,) = (job.runs for job in fake.jobs)
        assert all(np.array_equal(first[name], second[name]) for name in ("a:0", "b:0"))
        assert first["a:0"].min() < 0 < first["a:0"].max()
        assert not np.array_equal(first["a:0"], first["b:0"])
        check(graph, graph, "--seed", 1)
        assert not np.array_equal(first["a:0"], fake.jobs[0].runs[0]["a:0"])

    @pytest.mark.parametrize(
        ("dtype", "expected"),
        [
            ("half", "f2"),
            ("bfloat16", "f4"),
            ("complex64", "c8"),
            ("uint8", "u1"),
            ("bool", "?"),
            ("qint8", "i1"),
            ("string", "O"),
        ],
    )
    def test_each_type(self, fake, dtype, expected):
        check(passing_on(x=(dtype, [50])), "--xla")
        values = fake.jobs[0].runs[0]["x:0"]
        assert (values.dtype, len(set(values.tolist())) > 1) == (np.dtype(expected), True)

    def test_batches_and_unknown_sizes(self, fake):
        graph = passing_on(a=("float", [None, None, 3]), b=("float", [5]), c=("float", None), d=("bool", None))
        result = check(graph, "--xla", "--batch", "1,4")
        assert fake.shapes() == [{"a:0": (n, 8, 3), "b:0": (5,), "c:0": (n,), "d:0": ()} for n in (1, 4)]
        assert "the rank of input 'c' is a guess" in result.stderr
        check(graph, "--xla", "--input-shape", "a:0=?,7,?")
        assert fake.shapes() == [{"a:0": (2, 7, 3), "b:0": (5,), "c:0": (), "d:0": ()}]

    def test_a_batch_that_changes_nothing_is_run_once(self, fake):
        assert "--batch changes nothing" in check(passing_on(x=("float", [3])), "--xla", "--batch", "1,2").stderr
        assert fake.shapes() == [{"x:0": (3,)}]

    def test_given_arrays_are_converted_cut_and_completed(self, fake):
        graph = passing_on(a=("float", [None]), b=("string", []), c=("uint8", [None]), d=("float", None))
        given = archive(a=np.arange(3), b="é", d=0.5)
        check(graph, "--xla", *given)
        (feeds,) = fake.jobs[0].runs
        assert (feeds["a:0"].dtype, feeds["b:0"].item(), feeds["c:0"].shape) == (np.float32, "é".encode(), (3,))
        check(graph, "--xla", *given, "--batch", "2")
        assert fake.jobs[1].runs[0]["a:0"].tolist() == [0, 1]
        assert "more than the 3 rows of 'a'" in check(graph, "--xla", *given, "--batch", "4", status=2).stderr

    def test_feeding_an_inner_tensor_cuts_off_what_is_before_it(self, fake):
        result = check(DENSE, DENSE, *archive(dense=np.ones((4, 2)), x=np.ones((1, 2))))
        assert fake.shapes() == [{"dense:0": (4, 2)}]
        assert "'x' is not fed, since no fetch depends on it" in result.stderr

    def test_an_old_graphs_empty_shape_is_unknown(self, fake):
        builder = Builder()
        builder.graph.versions = irdump.ir.Versions(21)
        builder.op("Neg", builder.placeholder("x", "float", []))
        check(saved(builder), "--xla", "--input-shape", "x=2,3")
        assert fake.shapes() == [{"x:0": (2, 3)}]

    @pytest.mark.parametrize(
        ("dtype", "array", "message"),
        [
            ("int32", [0.5], "'x' is int32, which cannot hold the given values of type float64"),
            ("int32", [2**40], "cannot hold"),
            ("float", ["1"], "cannot hold"),
            ("string", [1], "cannot hold"),
            ("float", [1, 2], "'x' is 1, but the given array is 2"),
            ("string", np.array([None]), "Object arrays cannot be loaded"),
        ],
    )
    def test_arrays_that_do_not_fit(self, dtype, array, message):
        assert message in check(passing_on(x=(dtype, [1])), "--xla", *archive(x=array), status=1).stderr

    def test_files_that_are_no_arrays(self):
        assert "not an .npz file" in check(DENSE, "--xla", "--inputs", DENSE, status=1).stderr
        assert "cannot open absent" in check(DENSE, "--xla", "--inputs", "absent", status=2).stderr
        with zipfile.ZipFile("other.zip", "w") as file:
            file.writestr("x", "text")
        assert "something else than arrays" in check(DENSE, "--xla", "--inputs", "other.zip", status=1).stderr

    @pytest.mark.parametrize(("other", "spelled"), [(("float", [3]), "float 3"), (("int32", [2]), "int32 2")])
    def test_the_sides_disagree_on_an_input(self, other, spelled):
        result = check(passing_on(x=("float", [2])), passing_on("other.pb", x=other), status=1)
        assert result.stderr == f"other.pb: error[run]: input 'x' is {spelled}, but float 2 in graph.pb\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([DENSE, "--feed", "x=1"], "give an input's values with --inputs"),
        ([DENSE, "--format", "json", "-o", "out.npz"], "cannot be written to an .npz file"),
        ([DENSE, "--timeout", "-1"], "not in the range"),
        ([DENSE, "--xla", "--fetch", "rellu"], "did you mean 'relu'?"),
        ([DENSE, "--xla", "--fetch", "relu:1"], "'relu' (Relu) has 1 result"),
        ([DENSE, "--xla", "--input-shape", "z=1"], "there is no input 'z'"),
        ([DENSE, "--xla", "--input-shape", "x=1,3"], "input 'x' is ?x2, but --input-shape says 1x3"),
        ([DENSE, "--xla", "--batch", "0"], "0 is not in the range"),
        ([DENSE, "--xla", "--batch", "10000000000"], "the most that is generated is"),
        ([DENSE, "--xla", "--tolerance", "nan"], "finite number"),
        ([DENSE, "--xla", "--signature", "s"], "--signature needs a SavedModel"),
        ([DENSE, "--xla", "--cache-dir", DENSE], "cannot create"),
        ([SCALER, "--xla", "--signature", "s"], "it has 'serving_default'"),
        ([SCALER, "--xla", "--fetch", "offset"], "'offset' is a resource"),
        ([DATA / "edge/valid/empty_graph.pbtxt", "--xla"], "no evident outputs"),
    ],
)
def test_wrong_usage(arguments, message):
    assert message in check(*arguments, status=2).stderr


class TestGraphs:
    def test_a_broken_graph_is_not_run(self, fake):
        check(DENSE, DATA / "edge/invalid/missing_data_input.pbtxt", status=1)
        assert not hasattr(fake, "jobs")

    def test_modes_and_flags(self, fake):
        check(DENSE, DENSE)
        assert ([job.mode for job in fake.jobs], fake.flags) == (["as written"] * 2, None)
        result = check(DENSE, "--xla", "--cache-dir", "new/cache")
        assert [job.mode for job in fake.jobs] == ["plain", "xla"]
        assert os.path.abspath("new/cache") in fake.flags
        assert "cache entries in new/cache: 0 before, 0 written" in result.stdout

    def test_an_output_may_have_two_names(self, fake):
        check(DENSE, DENSE, "--fetch", "y=relu,dense:0")
        assert [job.fetches for job in fake.jobs] == [["y:0", "dense:0"], ["relu:0", "dense:0"]]

    def test_nothing_that_saves_or_restores_is_fetched_by_default(self, fake):
        irdump.save(irdump.load(SCALER), "graph.pb")
        check("graph.pb", "--xla")
        assert "StatefulPartitionedCall:0" in fake.jobs[0].fetches
        assert list(fake.jobs[0].runs[0]) == ["serving_default_x:0"]

    def test_nor_what_a_v1_branch_leaves_over(self, fake):
        builder = Builder()
        untaken, taken = builder.op("Switch", 1.0, builder.placeholder("p", "bool", [])).results
        builder.op("Cos", builder.op("Sin", taken))
        builder.op("Neg", builder.op("Merge", [untaken, taken]), name="y")
        check(saved(builder), "--xla")
        assert fake.jobs[0].fetches == ["y:0"]

    def test_a_dump_between_passes(self, fake):
        builder = Builder()
        x = builder.op("_Arg", name="_arg_x", T="float", index=0, device="/job:worker/task:3/device:CPU:0")
        x.attributes = {**x.attributes, "_output_shapes": (irdump.ir.Shape((3,)),)}
        noise = builder.op("RandomUniform", [3], dtype="float", name="noise", _class=["loc:@gone"])
        builder.op("_Retval", builder.op("Mul", x, noise), name="out", index=0)
        builder.op("Sin", x)
        check(saved(builder), "--xla")
        assert (fake.shapes(), fake.jobs[0].fetches) == ([{"internal_arg_x:0": (3,)}], ["out:0"])
        placeholder, noise = (node_named(fake.graph(), name) for name in ("internal_arg_x", "noise"))
        assert (placeholder.op_type, placeholder.device) == ("Placeholder", "/device:CPU:0")
        assert (noise.attributes["seed"], "_class" in noise.attributes) == (1, False)
        fake.answers = [np.zeros(1), np.ones(1)]
        assert "'noise' draws random numbers" in check("graph.pb", "--xla", status=1).stderr

    def test_a_lone_function_with_a_captured_variable(self, fake):
        module = irdump.load(SCALER)
        library, module.graph = module.functions, None
        module.functions = [function for function in library if "scale" in function.name]
        irdump.save(module, "function.mlir")
        check("function.mlir", "--xla")
        assert (fake.shapes(), fake.jobs[0].fetches) == ([{"x:0": (2, 2)}], ["identity:0"])
        assert [array.shape for array in fake.jobs[0].setup.assigned.values()] == [(2,)]
        module.functions = library
        irdump.save(module, "library.mlir")
        assert "nor just one outermost function" in check("library.mlir", "--xla", status=1).stderr

    def test_what_cannot_be_fed_or_would_hang(self, fake):
        builder = Builder()
        builder.op("QueueDequeueV2", builder.placeholder("queue", "resource"), name="next", component_types=["float"])
        builder.op("Neg", builder.graph.operations[-1], name="y")
        builder.op("QueueSizeV2", builder.graph.operations[0], name="size")
        assert "'next' would wait for ever" in check(saved(builder), "--xla", status=1).stderr
        assert "'queue' is of type resource" in check("graph.pb", "--xla", "--fetch", "size", status=1).stderr
        check("graph.pb", "--xla", "--fetch", "y", "--input-shape", "next=4")
        assert fake.shapes() == [{"next:0": (4,)}]


class TestState:
    def restored_from(self, job):
        return [path.decode() for step in job.setup.steps for path in step.feeds.values()]

    def test_each_model_restores_its_own_checkpoint(self, fake):
        shutil.copytree(SCALER, "copy")
        check(SCALER, "copy")
        expected = [[os.path.abspath(f"{folder}/variables/variables")] for folder in (SCALER, "copy")]
        assert list(map(self.restored_from, fake.jobs)) == expected
        assert [job.setup.steps[-1].targets for job in fake.jobs] == [["NoOp"]] * 2

    def test_text_that_was_made_from_a_model_borrows_its_checkpoint_and_signature(self, fake):
        irdump.save(irdump.load(SCALER), "edited.mlir")
        assert "inputs: 'x' 2x2\n  'y' matches" in check("edited.mlir", SCALER).stdout
        assert self.restored_from(fake.jobs[0]) == [f"{SCALER}/variables/variables"]

    def test_a_pruned_graph_copies_the_variables_so_the_model_runs_first(self, fake):
        module = irdump.load(SCALER)
        kept = ("offset", "serving_default_x", "StatefulPartitionedCall")
        module.graph.operations = [op for op in module.graph if op.name in kept]
        irdump.save(module, "pruned.pb")
        fake.answers = [np.zeros(1), np.ones(1)]
        text = check("pruned.pb", SCALER, status=1).stdout
        assert (fake.jobs[1].file, fake.jobs[1].setup.copied) == ("pruned.pb", ["offset"])
        assert f"is 1.0 in pruned.pb and 0.0 in {SCALER}" in text

    def test_initialisers_run_once_and_are_copied(self, fake):
        check(DATA / "node_files/graph.pb", "--xla", "--fetch", "loss,dereferenced")
        first, second = (job.setup for job in fake.jobs)
        assert {f"{name}/Assign" for name in second.copied} == set(first.steps[0].targets) >= {"ref/Assign"}
        assert (len(second.copied), first.assigned, second.steps[0].targets) == (8, {}, [])

    def test_a_graph_with_no_checkpoint_gets_tame_values(self, fake):
        irdump.save(irdump.load(DATA / "models/convnet"), "graph.pb")
        text = check("graph.pb", "--xla").stdout
        assert "9 variables generated" in text
        assert text.endswith("0.001; graph.pb cannot run by itself, since it lacks the values of 9 variables\n")
        for array in fake.jobs[0].setup.assigned.values():
            assert array.min() > 0 if array.ndim == 1 else abs(array).max() < 1

    def test_a_variable_of_unknown_shape_cannot_be_generated(self):
        builder = Builder()
        builder.op("ReadVariableOp", builder.op("VarHandleOp", name="v", dtype="float", shape=[None]), dtype="float")
        assert "variable 'v' has no checkpoint and no initialiser" in check(saved(builder), "--xla", status=1).stderr

    def test_tables_are_filled(self, fake):
        irdump.save(module := irdump.load(DATA / "models/preprocess"), "graph.pb")
        check("graph.pb", "--xla")
        assert fake.jobs[0].setup.steps[-1].targets == [op.name for op in node_named(module.graph, "NoOp").controls]

    def test_a_meta_graph_with_a_checkpoint_assets_and_a_main_op(self, fake, tmp_path):
        meta_graph = message_class("SavedModel").FromString((SCALER / "saved_model.pb").read_bytes()).meta_graphs[0]
        del meta_graph.signature_def["__saved_model_init_op"]
        meta_graph.collection_def["legacy_init_op"].node_list.value.append("NoOp")
        asset = message_class("AssetFileDef")(tensor_info={"name": "saver_filename:0"}, filename="words.txt")
        packed = meta_graph.collection_def["saved_model_assets"].any_list.value.add(value=asset.SerializeToString())
        (tmp_path / "model.meta").write_bytes(meta_graph.SerializeToString())
        (tmp_path / "model.index").touch()
        check("model.meta", "--xla")
        assert self.restored_from(fake.jobs[0]) == [os.path.abspath("model"), os.path.abspath("assets/words.txt")]
        packed.value = b"\xff"
        (tmp_path / "model.meta").write_bytes(meta_graph.SerializeToString())
        assert "list of assets is damaged" in check("model.meta", "--xla", status=1).stderr


def edited_scaler(edit):
    shutil.copytree(SCALER, "model")
    with meta_graph_in(pathlib.Path("model")) as meta_graph:
        edit(meta_graph)
    return "model"


def sides(*arguments):
    return json.loads(check(*arguments, "--format", "json").stdout)["sides"]


BROKEN_MODELS = {
    "'offset': there is no model/variables/variables.index": lambda _: shutil.rmtree("model/variables"),
    "'offset': it has no saver": lambda meta: meta.ClearField("saver_def"),
    "its saver names 'gone'": lambda meta: setattr(meta.saver_def, "restore_op_name", "gone"),
    "its saver names 'gone:0'": lambda meta: setattr(meta.saver_def, "filename_tensor_name", "gone:0"),
    "its signature '__saved_model_init_op' names 'gone'": lambda meta: setattr(
        meta.signature_def["__saved_model_init_op"].outputs["__saved_model_init_op"], "name", "gone"
    ),
    "its asset names 'gone:0'": lambda meta: meta.asset_file_def.add(tensor_info={"name": "gone:0"}),
    "its object graph names 'gone'": lambda meta: meta.object_graph_def.nodes.add(constant={"operation": "gone"}),
    "no tensor 'gone:0', which its signature feeds": lambda meta: setattr(
        meta.signature_def["serving_default"].inputs["more"], "name", "gone:0"
    ),
}


class TestRunningByItself:
    @pytest.mark.parametrize("arguments", [("model", SCALER), (SCALER, "model"), ("model", "--xla")])
    @pytest.mark.parametrize("message", BROKEN_MODELS)
    def test_a_saved_model_borrows_nothing(self, message, arguments):
        edited_scaler(BROKEN_MODELS[message])
        result = check(*arguments, status=1)
        assert result.stderr.startswith("model/saved_model.pb: error[run]: ")
        assert message in result.stderr

    def test_a_saved_model_needs_no_checkpoint_for_what_reads_no_variable(self):
        edited_scaler(lambda _: shutil.rmtree("model/variables"))
        assert [side["runs_by_itself"] for side in sides("model", SCALER, "--fetch", "serving_default_x")] == [True] * 2

    def test_only_its_init_op_fills_a_saved_models_tables(self, fake, tmp_path):
        model = message_class("SavedModel").FromString((DATA / "models/preprocess/saved_model.pb").read_bytes())
        del model.meta_graphs[0].signature_def["__saved_model_init_op"]
        model.meta_graphs[0].ClearField("collection_def")
        (tmp_path / "variables").mkdir()
        (tmp_path / "variables/variables.index").touch()
        (tmp_path / "saved_model.pb").write_bytes(model.SerializeToString())
        check(tmp_path, "--xla")
        assert [step.targets for step in fake.jobs[0].setup.steps] == [[model.meta_graphs[0].saver_def.restore_op_name]]

    def test_a_signature_that_leaves_out_an_input(self):
        model = edited_scaler(lambda meta: meta.signature_def["serving_default"].ClearField("inputs"))
        assert "need 'serving_default_x', which is not among its inputs" in check(model, "--xla", status=1).stderr
        check(model, "--xla", "--feed", "serving_default_x")

    def test_a_saved_model_that_borrows_a_signature_says_so(self):
        model = edited_scaler(lambda meta: meta.signature_def.pop("serving_default"))
        assert "model/saved_model.pb lacks the signature" in check(SCALER, model).stderr

    @pytest.mark.parametrize("keeps_saver", [True, False])
    def test_a_bare_graph_that_borrows_says_so(self, keeps_saver):
        module = irdump.load(SCALER)
        kept = ("offset", "serving_default_x", "StatefulPartitionedCall")
        module.graph.operations = [op for op in module.graph if keeps_saver or op.name in kept]
        irdump.save(module, "graph.pb")
        verdict = check(SCALER, "graph.pb").stdout.splitlines()[-1]
        assert verdict.endswith("0.001; graph.pb cannot run by itself, since it lacks the values of 1 variable")
        assert [side["runs_by_itself"] for side in sides("graph.pb", SCALER)] == [False, True]

    def test_a_meta_graph_with_no_checkpoint_borrows_as_a_bare_graph_does(self, tmp_path):
        meta_graph = message_class("SavedModel").FromString((SCALER / "saved_model.pb").read_bytes()).meta_graphs[0]
        (tmp_path / "model.meta").write_bytes(meta_graph.SerializeToString())
        assert [side["runs_by_itself"] for side in sides("model.meta", SCALER)] == [False, True]

    def test_a_graph_that_initialises_its_variables_runs_by_itself(self):
        both = sides(DATA / "node_files/graph.pb", "--xla", "--fetch", "loss,dereferenced")
        assert [side["runs_by_itself"] for side in both] == [True, True]


def subtracting(file, left, right, unused=()):
    builder = Builder()
    inputs = {name: builder.placeholder(name, "float", [3]) for name in dict.fromkeys([left, right, *unused])}
    builder.op("Sub", inputs[left], inputs[right], name="out")
    return saved(builder, file)


class TestPairing:
    def same_values(self, fake):
        (first,), (second,) = (job.runs for job in fake.jobs)
        return {f"{a[:-2]}={b[:-2]}" for a in first for b in second if np.array_equal(first[a], second[b])}

    @pytest.mark.parametrize(
        ("names", "options", "expected"),
        [
            ("pq", ["--feed", "a=q,b=p"], {"a=q", "b=p"}),
            ("ab", ["--feed", "a=b", "--feed", "b:0=a"], {"a=b", "b=a"}),
            ("ab", ["--feed", "a=b"], {"a=b", "b=a"}),
            ("pq", ["--feed", "a=p"], {"a=p", "b=q"}),
            ("aq", [], {"a=a", "b=q"}),
            ("aq", ["--feed", "q"], {"a=a"}),
        ],
    )
    def test_which_inputs_get_the_same_values(self, fake, names, options, expected):
        check(subtracting("a.pb", *"ab"), subtracting("b.pb", *names), *options)
        assert self.same_values(fake) == expected

    def test_a_guess_is_said_and_an_ambiguous_one_is_refused(self):
        first = subtracting("a.pb", *"ab")
        assert "input 'b' is taken to be 'q' in b.pb" in check(first, subtracting("b.pb", *"aq")).stderr
        refusal = check(first, subtracting("b.pb", *"pq"), status=2).stderr
        assert "only a.pb has 'a', 'b', and only b.pb has 'p', 'q'; pair inputs as in --feed a=p" in refusal

    def test_an_input_that_is_wired_wrongly_is_not_taken_for_a_renamed_one(self, fake):
        graphs = subtracting("a.pb", *"ab", unused="c"), subtracting("b.pb", *"ac", unused="b")
        result = check(*graphs, "--fetch", "out")
        assert self.same_values(fake) == {"a=a"}
        assert result.stdout.endswith("0.001; only a.pb was fed 'b'; only b.pb was fed 'c'\n")
        assert "input 'c' is used only by b.pb" in result.stderr
        assert [side["unpaired_inputs"] for side in sides(*graphs, "--fetch", "out")] == [["b"], ["c"]]

    def test_arrays_go_by_either_name(self, fake):
        graphs = subtracting("a.pb", *"ab"), subtracting("b.pb", *"pq")
        check(*graphs, "--feed", "a=p,b=q", *archive(a=[1, 2, 3], q=[4, 5, 6]))
        assert [[array[0] for array in job.runs[0].values()] for job in fake.jobs] == [[1, 4]] * 2
        given = archive(a=[1, 2, 3], b=[4, 5, 6], p=[4, 5, 6], q=[1, 2, 3])
        check(*graphs, *given)
        assert self.same_values(fake) == {"a=q", "b=p"}
        assert "two different arrays for input 'a=p'" in check(*graphs, "--feed", "a=p", *given, status=1).stderr

    @pytest.mark.parametrize(
        ("feeds", "message"), [("a=z", "no input 'z' in b.pb"), ("p=a", "no input 'p' in a.pb"), ("a=p,b=p", "twice")]
    )
    def test_wrong_pairs(self, feeds, message):
        graphs = subtracting("a.pb", *"ab"), subtracting("b.pb", *"pq")
        assert message in check(*graphs, "--feed", feeds, status=2).stderr


class TestReport:
    @pytest.mark.parametrize(
        ("first", "second", "words", "values"),
        [
            (
                [1.0, 2.0],
                [1.0, 2.5],
                "differs in 1 of 2 elements; the worst, [1], is 2.0 in the plain run and 2.5",
                [2, 2.5],
            ),
            ([1.0], [np.nan], "[0], is 1.0 in the plain run and nan in the XLA run", [1, "nan"]),
            ([1j], [2j], "is 1j in the plain run and 2j", ["1j", "2j"]),
            ([True], [False], "is true in the plain run and false", [True, False]),
            (
                np.array([b"\x1b"], object),
                np.array([b"\xff"], object),
                "is '\\x1b' in the plain run",
                ["\x1b", "\\xff"],
            ),
            ([1.0], [[1.0]], "'y' differs: it is float64 1 in the plain run and float64 1x1 in the XLA run", None),
        ],
    )
    def test_a_mismatch(self, fake, first, second, words, values):
        fake.answers = [np.array(first), np.array(second)]
        assert words in check(DENSE, "--xla", status=1).stdout
        report = json.loads(check(DENSE, "--xla", "--format", "json", status=1).stdout)
        (output,) = report["runs"][0]["outputs"]
        assert (report["matches"], output["name"], output["worst"] and output["worst"]["values"]) == (
            False,
            "y",
            values,
        )

    def test_the_tolerance(self, fake):
        fake.answers = [np.array(0.0), np.array(0.01)]
        check(DENSE, DENSE, status=1)
        assert "matches: float64 scalar, largest difference 0.01" in check(DENSE, DENSE, "--tolerance", 0.1).stdout

    def test_a_pass_that_says_little_says_so(self, fake):
        fake.answers, fake.clusters = [np.array([np.nan])] * 2, 0
        warnings = check(DENSE, "--xla").stderr
        assert "XLA found nothing to cluster" in warnings
        assert "'y' is all NaN on both sides" in warnings


class TestOneGraph:
    def test_its_outputs_are_printed(self, fake):
        fake.answers = [np.array([[0.1, np.nan], [2, 3]], np.float32)]
        assert check(DENSE).stdout.splitlines() == [
            "inputs: 'x' 2x2",
            "  'y' float32 2x2",
            "    [[0.1, nan],",
            "     [2.0, 3.0]]",
            "generated values were fed to 'x'; --inputs gives yours",
        ]
        assert [job.mode for job in fake.jobs] == ["as written"]

    def test_json_has_every_value(self, fake):
        fake.answers = [np.array([[0.5, np.inf]] * 600, np.float32)]
        report = json.loads(check(DENSE, *archive(x=np.ones((1, 2))), "--format", "json").stdout)
        output = {"name": "y", "dtype": "float32", "shape": [600, 2], "values": [[0.5, "inf"]] * 600}
        assert report["runs"] == [{"batch": None, "inputs": {"x": [1, 2]}, "outputs": [output]}]
        assert report["generated_inputs"] == []

    def test_strings_stay_text_and_are_saved_with_no_pickle(self, fake):
        fake.answers = [np.array([b"a\x1b\n", b"\xff"], object)]
        assert r"['a\x1b\n', " in check(DENSE).stdout
        check(DENSE, "--batch", "1,3", "-o", "out.npz")
        with np.load("out.npz") as arrays:
            assert {name: arrays[name].tolist() for name in arrays} == {
                f"batch_{size}/y": [b"a\x1b\n", b"\xff"] for size in (1, 3)
            }
        fake.answers = [np.array(b"a\0", object)]
        assert "zero byte" in check(DENSE, "-o", "lossy.npz", status=2).stderr
        assert not os.path.exists("lossy.npz")

    def test_an_archive_cannot_replace_the_inputs(self):
        assert "would replace" in check(DENSE, *archive(x=np.ones((1, 2))), "-o", "inputs.npz", status=2).stderr

    def test_generated_weights_are_warned_of(self):
        assert "lacks the values of 1 variable" in check(reading("kernel", [2])).stderr


def reading(name, shape):
    builder = Builder()
    builder.op("Identity", builder.op("VariableV2", name=name, dtype="float", shape=shape), name="y")
    return saved(builder)


class TestCheckpoint:
    PREFIX = EXAMPLES / "diverged/model.ckpt"

    def test_a_model_restores_the_named_one(self, fake):
        shutil.copytree(SCALER / "variables", "other")
        check(SCALER, "--checkpoint", "other/variables")
        assert os.fsencode(os.path.abspath("other/variables")) in fake.jobs[0].setup.steps[0].feeds.values()

    @pytest.mark.parametrize("other", [[], ["--xla"]])
    def test_a_bare_graph_reads_it_by_name(self, fake, other):
        assert "1 variable read by name" in check(reading("kernel", [2]), *other, "--checkpoint", self.PREFIX).stdout
        for job in fake.jobs:
            np.testing.assert_array_equal(job.setup.assigned["kernel"], irdump.variables(self.PREFIX)["kernel"])

    @pytest.mark.parametrize(("name", "shape", "cause"), [("w", [2], "is not in"), ("kernel", [3], "is float 2")])
    def test_one_that_does_not_fit_is_an_error(self, name, shape, cause):
        assert cause in check(reading(name, shape), "--checkpoint", self.PREFIX, status=1).stderr


@pytest.mark.parametrize(("arguments", "seconds"), [([], 3600), (["--timeout", 5], 5), (["--timeout", 0], None)])
def test_the_time_limit(fake, arguments, seconds):
    check(DENSE, DENSE, *arguments)
    assert fake.seconds == seconds
