"""`irdump fix`. What its edits compute is judged in test_fixes_in_tensorflow.py."""

import json
import shutil
import unittest.mock

import pytest

import irdump
from irdump.model.checkpoint import bundle
from irdump.protos.messages import message_class
from tests import whole_models
from tests.support import EXAMPLES, graph_bytes, module_from, node_named, run
from tests.verifier.cases import T, X, attr, dtype, node

FROZEN = EXAMPLES / "frozen_in_training.pbtxt"
ONE = node("c", "Const", "", dtype("FLOAT", "dtype"), attr("value", "tensor { dtype: DT_FLOAT float_val: 1 }"))
VARIABLE = node("v", "VariableV2", "", dtype("FLOAT", "dtype"), attr("shape", "shape {}"))
FLAG = node("p", "Placeholder", "", dtype("BOOL", "dtype"))
MATRIX = node("m", "Placeholder", "", dtype("FLOAT", "dtype"))
COUNT = node("n", "Placeholder", "", dtype("INT32", "dtype"))


def recorded(*sizes):
    return attr("_output_shapes", f"list {{ shape {{ {' '.join(f'dim {{ size: {size} }}' for size in sizes)} }} }}")


@pytest.fixture
def fixing(tmp_path):
    def fix(text, *flags):
        (tmp_path / "in.pb").write_bytes(graph_bytes(text))
        done = run("fix", tmp_path / "in.pb", "-o", tmp_path / "out.pb", *flags)
        is_written = (tmp_path / "out.pb").exists()
        return done, message_class("GraphDef").FromString((tmp_path / "out.pb").read_bytes()) if is_written else None

    return fix


def last(graph_def, name="y"):
    return next(one for one in graph_def.node if one.name == name)


def test_inputs_are_put_in_order(fixing):
    done, written = fixing(X + ONE + node("y", "Neg", "^c x", T))
    assert done.exit_code == 0 and list(last(written).input) == ["x", "^c"]


def test_only_the_missing_colocation_goes(fixing):
    _, written = fixing(X + node("y", "Neg", "x", T, attr("_class", 'list { s: "loc:@gone" s: "loc:@x" }')))
    assert list(last(written).attr["_class"].list.s) == [b"loc:@x"]


def test_a_long_chain_of_stale_shapes_goes_in_one_edit_and_a_true_shape_stays(fixing):
    chain = "".join(node(f"n{n + 1}", "Neg", f"n{n}", T, recorded(3)) for n in range(2000))
    done, written = fixing(ONE + node("n0", "Neg", "c", T, recorded()) + chain)
    assert done.exit_code == 0 and done.stdout.count("fixed[") == 1
    assert [one.name for one in written.node if "_output_shapes" in one.attr] == ["n0"]


@pytest.mark.parametrize(
    ("text", "flags", "risk"),
    [
        (X + node("y", "Neg", "x ^gone", T), [], "is not done first"),
        (COUNT + node("y", "Neg", "n", T), [], "may be rounded"),
        (X + node("y", "Neg", "x", T, attr("turbo", "b: true")), ["--runtime", "1.15"], "compute something else"),
        (
            X
            + ONE
            + COUNT
            + node("s", "ScatterAdd", "c n x", T, dtype("INT32", "Tindices"))
            + node("y", "Neg", "s", T),
            [],
            "not the updated one",
        ),
    ],
)
def test_a_fix_that_could_change_the_result_must_be_asked_for(fixing, text, flags, risk):
    done, written = fixing(text, *flags)
    assert (done.exit_code, written) == (1, None) and risk in done.stdout and "--unsafe` can mend 1" in done.stdout
    done, written = fixing(text, "--unsafe", *flags)
    assert done.exit_code == 0 and written and risk in done.stdout.partition("unsafe: ")[2]


@pytest.mark.parametrize(
    "text",
    [
        X + VARIABLE + node("r", "Identity", "v", T) + node("y", "Assign", "r x", T),
        X + ONE + VARIABLE + node("m", "RefMerge", "c v", T, attr("N", "i: 2")) + node("y", "Assign", "m x", T),
        X + ONE + VARIABLE + node("y", "ApplyMomentum", "v c x x x", T),
        ONE + node("y", "ReadVariableOp", "c", dtype("INT32", "dtype")),
        ONE + node("y", "LookupTableSizeV2", "c"),
        X + node("y", "Neg", "gone", T),
    ],
)
def test_no_live_variable_loses_an_update_and_nothing_is_made_up(fixing, text):
    done, written = fixing(text, "--unsafe")
    assert (done.exit_code, written) == (1, None) and "fixed[" not in done.stdout


def test_a_graph_that_was_half_mended_by_hand_is_finished(fixing):
    _, written = fixing(X + ONE + FLAG + node("s", "Switch", "c p", T) + node("y", "AssignSub", "s:1 x", T))
    assert (last(written).op, list(last(written).input)) == ("Sub", ["s:1", "x"])


def test_force_writes_what_could_be_mended_and_still_fails(fixing):
    done, written = fixing(X + ONE + node("y", "Assign", "c x", T) + node("z", "Neg", "x x", T), "--force")
    assert done.exit_code == 1 and last(written).op == "Identity" and "error[input-count]" in done.stdout


def test_no_default_attribute_is_added_for_an_old_release_to_refuse(fixing):
    _, written = fixing(X + ONE + MATRIX + node("a", "Assign", "c x", T) + node("y", "MatMul", "m m", T))
    assert list(last(written).attr) == ["T"]


def test_an_older_form_is_used_only_where_it_is_exact(fixing):
    product = node("y", "BatchMatMulV3", "x x", dtype("FLOAT", "Ta"), dtype("FLOAT", "Tb"), dtype("DOUBLE", "Tout"))
    done, written = fixing(X + product, "--runtime", "2.4", "--unsafe")
    assert (done.exit_code, written) == (1, None) and "fixed[" not in done.stdout


def files_of(path):
    return {file.relative_to(path): file.read_bytes() for file in (path, *path.rglob("*")) if file.is_file()}


@pytest.mark.parametrize("model", [EXAMPLES / "dense.pbtxt", *(whole_models.FOLDER / n for n in whole_models.NAMES)])
def test_a_sound_model_is_copied_byte_for_byte(model, tmp_path):
    done = run("fix", model, "-o", tmp_path / model.name)
    assert done.exit_code == 0 and ": 0 fixed" in done.stdout and files_of(tmp_path / model.name) == files_of(model)


@pytest.mark.parametrize("name", whole_models.NAMES)
def test_a_second_run_changes_nothing(name, tmp_path):
    assert run("fix", whole_models.FOLDER / name, "--runtime", "2.4", "-o", tmp_path / "once").exit_code == 0
    assert run("fix", tmp_path / "once", "--runtime", "2.4", "-o", tmp_path / "twice").exit_code == 0
    assert files_of(tmp_path / "once") == files_of(tmp_path / "twice")
    assert run("verify", tmp_path / "once", "--runtime", "2.4").exit_code == 0


def test_a_damaged_checkpoint_is_not_copied(tmp_path):
    shutil.copytree(EXAMPLES / "scaler", tmp_path / "model")
    (shard,) = (tmp_path / "model/variables").glob("*.data-*")
    shard.write_bytes(b"\xff" + shard.read_bytes()[1:])
    done = run("fix", tmp_path / "model", "--runtime", "2.8", "-o", tmp_path / "out")
    assert done.exit_code == 1 and "checkpoint-file" in done.stdout and not (tmp_path / "out").exists()


def test_a_dry_run_shows_the_change_and_writes_nothing(tmp_path):
    done = run("fix", FROZEN, "--dry-run", "-o", tmp_path / "out.pb")
    assert done.exit_code == 0 and "op: AssignAdd -> AddV2" in done.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [[], ["-o", "-"]])
def test_it_needs_somewhere_to_write(flags):
    assert run("fix", FROZEN, *flags).exit_code == 2


def test_verify_counts_what_fix_mends(tmp_path):
    report = json.loads(run("verify", FROZEN, "--format", "json").stdout)
    (fault,) = report["files"][0]["diagnostics"]
    assert (report["fixable"], report["files"][0]["fixable_unsafely"], fault["fix"]["safe"]) == (1, 0, True)
    assert (
        fault["help"].startswith(fault["fix"]["action"]) and "`irdump fix` can mend 1" in run("verify", FROZEN).stdout
    )
    mended = json.loads(run("fix", FROZEN, "--format", "json", "-o", tmp_path / "out.mlir").stdout)
    assert [one["fix"] for one in mended["fixed"]] == [fault["fix"]] and mended["ok"] and not mended["diagnostics"]


def test_the_advice_has_the_flags_that_fix_needs():
    said = run("verify", EXAMPLES / "scaler", "--runtime", "2.8.4", "--device", "cpu").stdout
    assert "`irdump fix --runtime 2.8 --device cpu`" in said


def test_from_python_the_module_stays_as_it_was():
    module = module_from(X + ONE + node("y", "Assign", "c x", T))
    repair = irdump.fix(module)
    assert [node_named(one.graph, "y").op_type for one in (module, repair.module)] == ["Assign", "Identity"]


def test_a_sound_graph_is_converted_if_the_output_is_of_another_format_or_the_input_is_gone(tmp_path):
    dense = EXAMPLES / "dense.pbtxt"
    assert run("fix", dense, "-o", tmp_path / "a.pb").exit_code == 0
    assert run("fix", "-", "-o", tmp_path / "b.pb", stdin=(tmp_path / "a.pb").read_bytes()).exit_code == 0
    assert irdump.load(tmp_path / "a.pb").origin.format == "GraphDef (binary)"
    assert run("diff", dense, tmp_path / "b.pb").exit_code == 0


@pytest.mark.parametrize("flags", [[], ["--runtime", "2.8"]])
def test_an_archive_gives_a_folder(tmp_path, flags):
    archive = shutil.make_archive(tmp_path / "model", "gztar", EXAMPLES / "scaler")
    assert run("fix", archive, "-o", tmp_path / "out", *flags).exit_code == 0
    assert run("verify", tmp_path / "out", *flags).exit_code == 0
    assert (tmp_path / "out/fingerprint.pb").exists() == (not flags and (EXAMPLES / "scaler/fingerprint.pb").exists())


def test_text_that_the_release_cannot_read_is_written_only_as_binary(tmp_path):
    as_text = run("fix", FROZEN, "--runtime", "1.15", "-o", tmp_path / "out.pbtxt")
    assert as_text.exit_code == 2 and "name a .pb" in as_text.stderr and not list(tmp_path.iterdir())
    assert run("fix", FROZEN, "--runtime", "1.15", "-o", tmp_path / "out.pb").exit_code == 0
    assert run("verify", tmp_path / "out.pb", "--runtime", "1.15").exit_code == 0


def test_a_function_that_no_node_calls_is_mended_too(fixing):
    check = f'node_def {{ name: "n" op: "CheckNumericsV2" input: "a" {T} {attr("message", "s: " + repr("m"))} }}'
    product = f'node_def {{ name: "m" op: "MatMul" input: ["a", "a"] {T} {attr("grad_a", "b: true")} }}'
    signature = 'signature { name: "f" input_arg { name: "a" type: DT_FLOAT } }'
    done, _ = fixing(f"{X} library {{ function {{ {signature} {check} {product} }} }}", "--runtime", "1.15")
    assert "2 fixed, 0 errors and 0 warnings" in done.stdout


def test_the_weights_are_read_once_and_their_damage_remains(tmp_path, monkeypatch):
    folder = shutil.copytree(whole_models.FOLDER / "v1_nested", tmp_path / "m")
    shard = folder / "variables/variables.data-00000-of-00001"
    shard.write_bytes(b"\x01" + shard.read_bytes()[1:])
    module = irdump.load(folder)
    module.graph.operations[0].device = "/device:GPU:0"
    inspect = unittest.mock.Mock(wraps=bundle.inspect_entries)
    monkeypatch.setattr(bundle, "inspect_entries", inspect)
    repair = irdump.fix(module, device="cpu")
    assert [fault.code for fault in (*repair.fixed, *repair.remaining)] == ["pinned-device", "checkpoint-file"]
    assert inspect.call_count == 1


def test_many_like_edits_are_summed_up_in_text_and_listed_in_json(fixing):
    graph = X + "".join(node(f"n{n}", "Neg", "x", T, 'device: "/GPU:0"') for n in range(50))
    done, _ = fixing(graph, "--device", "cpu")
    assert done.stdout.splitlines()[2:4] == [
        "fixed[pinned-device]: 'n2': clear the node's device",
        "fixed[pinned-device]: 47 more: clear the node's device",
    ]
    assert len(json.loads(fixing(graph, "--device", "cpu", "--format", "json")[0].stdout)["fixed"]) == 50
