"""`-o` never replaces an input with another kind of thing."""

import pathlib
import shutil

import click
import pytest

import irdump
from irdump.cli import options
from irdump.cli.main import main
from irdump.protos.text_proto import parse_text_proto
from tests.support import EXAMPLES, run

NODE = 'node { name: "a" op: "NoOp" }'


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "scaler", "dumps", "xla_cache":
        shutil.copytree(EXAMPLES / name, name)
    shutil.copytree(EXAMPLES / "scaler", "models/scaler")
    for name in "m.pb", "m.pbtxt", "m.mlir", "models/nameless":
        irdump.save(irdump.load(EXAMPLES / "dense.pbtxt"), name)
    files = {
        "ops.pbtxt": b'op { name: "Mine" }',
        "ops/m.mlir": b'op { name: "Mine" }',
        "graphs/m.pbtxt": NODE.encode(),
        "in.npz": b"PK",
        "scaler/assets/words.txt": b"hello",
        "weights": b"\0\1",
        "ckpt.meta": parse_text_proto("MetaGraphDef", f"graph_def {{ {NODE} }}"),
        "ckpt.data-00000-of-00001": b"\0\1",
        "text/saved_model.pbtxt": f"meta_graphs {{ graph_def {{ {NODE} }} }}".encode(),
        "train/graph.pbtxt": NODE.encode(),
        "train/checkpoint": b'model_checkpoint_path: "model-1"',
        "train/model-1.index": b"\0\1",
        "train/model-1.data-00000-of-00001": b"\0\1",
        "nodes/node_defs_1": b"\1\0\0\0",
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    shutil.copytree("scaler", "versions/1")
    shutil.make_archive("packed", "zip", ".", "scaler")
    (tmp_path / "link.pb").symlink_to("m.pb")
    (tmp_path / "graph_of_scaler.pb").symlink_to("scaler/saved_model.pb")
    (tmp_path / "scaler/variables/linked").symlink_to("../../weights")


def contents():
    return {path: path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()}


REFUSED = [
    "verify m.pbtxt m.pb -o m.pb",
    "audit scaler -o scaler/saved_model.pb",
    "freeze scaler -o scaler/saved_model.pb",
    "fix m.mlir --op-defs ops.pbtxt -o ops.pbtxt",
    "fix ckpt.meta -o ckpt.meta",
    "info m.pb -o ./m.pb",
    "info m.pb -o absent/../m.pb",
    "view m.pb -o link.pb",
    "resources link.pb -o m.pb",
    "diff m.pbtxt m.pb -o m.pb",
    "check m.pb m.pbtxt --inputs in.npz -o in.npz",
    "dump m.pb -o m.pb",
    "dump m.mlir --format dot -o m.mlir",
    "dump m.mlir --around x -o m.mlir",
    "dump m.mlir --mlir-elide-elementsattrs-if-larger 1 -o m.mlir",
    "opt m.mlir --mlir-print-skip-regions -o m.mlir",
    "opt scaler -o scaler/saved_model.pb",
    "opt scaler/saved_model.pb -o scaler/variables/variables.index",
    "opt text -o text/saved_model.pb",
    "opt m.pb --op-defs ops.pbtxt -o ops.pbtxt",
    "export scaler/saved_model.pb -o scaler/saved_model.pb",
    "export graph_of_scaler.pb -o scaler/fingerprint.pb",
    "export ckpt.meta -o ckpt.meta",
    "export ckpt.meta -o ckpt.data-00000-of-00001",
    "info scaler -o scaler/assets/words.txt",
    "info scaler -o weights",
    "variables scaler/variables/variables -o scaler/saved_model.pb",
    "export packed.zip -o packed.zip",
    "info packed.zip/scaler -o packed.zip",
    "info ckpt -o ckpt.meta",
    "dump train/model-1 -o train/graph.pbtxt",
    "info train/model-1.index -o train/model-1.data-00000-of-00001",
    "info train/checkpoint -o train/model-1.index",
    "verify train -o train/checkpoint",
    "export versions -o versions/1/saved_model.pb",
    "info m.pb --checkpoint train/model-1 -o train/model-1.index",
    "verify m.pb --checkpoint packed.zip -o packed.zip",
    "verify models -o models/nameless",
    "verify models -o models/scaler/variables/variables.index",
    "trace dumps -o dumps/irdump_index.txt",
    "view dumps -o dumps/__inference_step_9.0000.main.initial.pbtxt",
    "dump graphs --op-defs ops/m.mlir -o ops",
    "cache list xla_cache -o xla_cache/xla_compile_cache__1220303547954610873__2617311211128021172__XLA_CPU_JIT.pb",
    "cache alter xla_cache -o xla_cache/xla_compile_cache__1220303547954610873__2617311211128021172__XLA_CPU_JIT.pb",
    "nodes show nodes -o nodes/node_defs_1",
]
ONLY_ADD_FILES = {"capture", "nodes write"}


@pytest.mark.parametrize("command", REFUSED)
def test_an_input_is_not_replaced(command):
    before = contents()
    result = run(*command.split())
    assert (result.exit_code, "would replace" in result.stderr) == (2, True)
    assert contents() == before


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_with_an_output_is_tried_and_declares_its_inputs():
    for name, command in commands(main):
        if name not in ONLY_ADD_FILES and any("-o" in parameter.opts for parameter in command.params):
            assert any(line.startswith(f"{name} ") for line in REFUSED), name
        paths = {parameter.type for parameter in command.params if isinstance(parameter.type, click.Path)}
        assert paths <= {options.INPUT, options.OUTPUT}, name


@pytest.mark.parametrize(
    "command", ["opt m.pb -o link.pb", "opt m.mlir -o m.mlir", "export m.pbtxt -o m.pbtxt", "dump m.mlir -o m.mlir"]
)
def test_a_graph_may_be_rewritten_in_place(command):
    file = pathlib.Path(command.split()[1])
    before = file.stat().st_ino, irdump.load(file).origin.format
    assert run(*command.split()).exit_code == 0
    assert (file.stat().st_ino != before[0], irdump.load(file).origin.format) == (True, before[1])


@pytest.mark.parametrize(
    "command",
    [
        "verify models -o models/report.txt",
        "verify models --format json -o models/report",
        "info scaler -o scaler/info.txt",
        "view dumps -o dumps/page.html",
        "dump graphs -o graphs/out --mlir-print-skip-regions",
    ],
)
def test_an_earlier_result_among_the_inputs_may_be_replaced(command):
    assert [run(*command.split()).exit_code for _ in range(2)] == [0, 0]
