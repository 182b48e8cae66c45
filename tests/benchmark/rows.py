"""What is measured, and the targets."""

import sys
from typing import Literal, NamedTuple

from tests.benchmark.inputs import PAGE
from tests.benchmark.programs import HERE, IRDUMP, ROOT, TFREF

LARGE = "train_100k.pb"
MOST_GROWTH = 12
"""What ten times the input may cost."""


class Row(NamedTuple):
    """The targets are ratios to `peer`. With no peer, they are in seconds and in MB."""

    work: str
    ours: list[str]
    peer: list[str] | None
    most_time: float | None = None
    most_memory: float | None = None
    check: Literal["same text", "same graph", "changes its input", None] = None
    """What must be true of the two outputs. For the last, both commands start with `irdump opt FILE`."""
    status: int = 0
    """The exit status of `ours`."""
    times_itself: bool = False
    """Whether `ours` prints the seconds that count."""


def _dump(work, most_time, most_memory, *arguments):
    return Row(work, [IRDUMP, "dump", *arguments], [TFREF, *arguments], most_time, most_memory, "same text")


def _file(name, most_time, most_memory):
    return _dump(f"dump `{name}`", most_time, most_memory, name)


def _verify(path, most_time, most_memory):
    return Row(f"verify `{path.partition('/')[0]}`", [IRDUMP, "verify", path], [TFREF, path], most_time, most_memory)


AGAINST_THE_DUMPER = [
    _file("binary_string.mlir", 2.0, 1.0),
    _file("weights_and_comment.pbtxt", 2.0, 1.0),
    _file("indented_with_tabs.mlir", 1.5, 0.5),
    _file("many_functions.mlir", 1.5, 0.5),
    _dump("dump five nodes", 0.5, 0.2, str(ROOT / "docs/examples/dense.pbtxt")),
    _dump("dump `resnet50`", 0.7, 0.2, "resnet50/saved_model.pb"),
    _file("train_10k.pb", 0.65, 0.2),
    _file(LARGE, 0.75, 0.35),
    _file("resnet50_frozen.pb", 0.55, 0.45),
    _file("train_10k.pbtxt", 0.85, 0.2),
    _file("train_100k.mlir", 0.85, 0.5),
    _file("resnet50_frozen.mlir", 0.8, 0.6),
    _verify(LARGE, 1.1, 0.35),
    _dump("dump `v2_50k`", None, None, "v2_50k/saved_model.pb"),
    _verify("v2_50k/saved_model.pb", None, None),
    Row(
        "export `train_100k.mlir`",
        [IRDUMP, "export", "train_100k.mlir", "-o", "-"],
        [TFREF, "--emit=pb", "train_100k.mlir"],
        2.0,
        0.8,
        "same graph",
    ),
]

_PYTHON = [TFREF, "python"]
_OUR_DUMP = [IRDUMP, "dump", LARGE]
AGAINST_OTHER_WORK = [
    Row(
        "info `resnet50`, to `saved_model_cli show --all`",
        [IRDUMP, "info", "resnet50"],
        [*_PYTHON, "-m", "tensorflow.python.tools.saved_model_cli", "show", "--all", "--dir", "resnet50"],
    ),
    Row(
        "verify `resnet50`, to `tf.saved_model.load`",
        [IRDUMP, "verify", "resnet50"],
        [*_PYTHON, "-c", "import sys, tensorflow as tf; tf.saved_model.load(sys.argv[1])", "resnet50"],
        0.1,
        0.2,
    ),
    Row(
        "freeze `resnet50`, to `convert_variables_to_constants_v2`",
        [IRDUMP, "freeze", "resnet50", "-o", "-"],
        [*_PYTHON, str(HERE / "freeze_in_tensorflow.py"), "resnet50"],
        0.1,
        0.3,
    ),
    Row("dump `train_1m.pb`, to `train_100k.pb`", [IRDUMP, "dump", "train_1m.pb"], _OUR_DUMP, MOST_GROWTH, MOST_GROWTH),
    Row("diff `train_100k.pb`, to its dump", [IRDUMP, "diff", LARGE, "train_100k_edited.pb"], _OUR_DUMP, 3, status=1),
    Row("verify 3 GB of weights", [IRDUMP, "verify", "heavy"], None, None, 200),
    Row("trace a node through a dump folder", [IRDUMP, "trace", "sample/dumps", "--node", "loop"], None, 3),
    Row(f"open `{PAGE}` in Chromium", [sys.executable, str(HERE / "page_open.py"), PAGE], None, 3, times_itself=True),
]


def _opt(work, pattern, *options):
    """The whole command on the large input, to the same on the small one."""
    large, small = ([IRDUMP, "opt", pattern.format(size), *options] for size in ("50k", "5k"))
    return Row(f"{work} `{large[2]}`", large, small, MOST_GROWTH, MOST_GROWTH, "changes its input")


def _pass(name, pattern, *options):
    return _opt(name, pattern, "-p", name, *options)


_SERVING = "--signature", "serving_default"
PASSES = [
    _pass("prune", "v1_{}", *_SERVING),
    _pass("eliminate-ref-variables", "v1_{}"),
    _pass("remove-input-shapes", "v2_{}"),
    _pass("functionalize", "v1_{}_no_refs.pb"),
    _pass("build-xla-launch", "v2_{}"),
    _pass("inline", "v2_{}"),
    _pass("remove-identities", "v2_{}_inlined.pb"),
    _pass("fold-constants", "v1_{}"),
    _pass("cse", "v1_{}"),
    _pass("remove-dead-functions", "v2_{}_inlined.pb"),
    _pass("fold-conditions", "v1_{}"),
    _pass("clear-devices", "v1_{}"),
    _pass("freeze", "v2_{}"),
    _pass("place", "v2_{}", "--devices", "CPU:0,GPU:0", "--soft-placement", "--place-functions"),
    _opt("pin", "v2_{}", "-p", "none", "--pin", "training=false"),
    _opt("set-input-shapes", "v1_{}", "-p", "none", "--input-shape", "x=1,8"),
    _opt("rename", "v1_{}", "-p", "none", "--rename", "x=features", "--rename", "layer_0/kernel=first_kernel"),
    _opt("pipeline", "v1_{}", *_SERVING),
]

TABLES = {
    "to TensorFlow's dumper": AGAINST_THE_DUMPER,
    "other work": AGAINST_OTHER_WORK,
    "`opt`, to a tenth of the input": PASSES,
}
