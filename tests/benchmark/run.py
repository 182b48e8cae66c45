"""Time irdump against TensorFlow's own dumper: `tox -e benchmark -- [--seconds N] [--match TEXT] [--inputs DIR]`.

The two run in turns as whole processes. A row gives the median wall time and the median peak memory, and their ratios.
Outputs are compared, and a difference or a missed target ends with status 1.
"""

import argparse
import filecmp
import os
import pathlib
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from typing import NamedTuple

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TFREF = [str(ROOT / "tests/reference/tfref")]
IRDUMP = [str(pathlib.Path(sys.executable).with_name("irdump"))]
ELIDE = "--mlir-elide-elementsattrs-if-larger=16"
LARGE = "train_100k.pb"
FEWEST_TURNS = 3
PASSES = ["prune", "remove-dead-functions", "eliminate-ref-variables", "functionalize", "remove-input-shapes"]
PASSES += ["build-xla-launch", "inline", "remove-identities", "cse", "fold-constants"]


class Row(NamedTuple):
    """`peer` is the command to compare with; with none, `most_time` is in seconds and `most_memory` in MB."""

    work: str
    ours: list
    peer: list | None
    most_time: float | None
    most_memory: float | None = None
    compare: str = ""
    """`text` if the outputs must be identical, `graph` if they must be the same graph to TensorFlow."""
    times_itself: bool = False
    """Whether `ours` prints the seconds that count."""


def dump(work, most_time, most_memory, *arguments):
    return Row(work, [*IRDUMP, "dump", *arguments], [*TFREF, *arguments], most_time, most_memory, "text")


def rows():
    their_dump, our_dump = [*TFREF, LARGE], [*IRDUMP, "dump", LARGE]
    yield dump("dump a five-node graph", 0.7, 0.2, str(ROOT / "docs/examples/dense.pbtxt"))
    yield dump("dump the ResNet-50 SavedModel", 0.9, 0.3, "resnet50/saved_model.pb")
    yield dump("dump `train_10k.pb`", 0.8, 0.3, "train_10k.pb")
    yield dump("dump `train_100k.pb`", 1.0, 0.5, LARGE)
    yield dump("dump `resnet50_frozen.pb` (103 MB)", 0.7, 0.6, "resnet50_frozen.pb")
    yield dump("dump `resnet50_frozen.pb`, elided", 0.7, 0.6, ELIDE, "resnet50_frozen.pb")
    yield dump("dump `train_10k.pbtxt`", 1.3, 0.3, "train_10k.pbtxt")
    yield dump("parse and print `train_100k.mlir`", 1.5, 0.7, "train_100k.mlir")
    yield dump("parse and print `resnet50_frozen.mlir`", 1.0, 0.8, "resnet50_frozen.mlir")
    export = [*IRDUMP, "export", "train_100k.mlir", "-o", "-"]
    yield Row("export `train_100k.mlir`", export, [*TFREF, "--emit=pb", "train_100k.mlir"], 2.0, 0.8, "graph")
    yield Row(
        "`verify --no-shapes train_100k.pb`, to its dump",
        [*IRDUMP, "verify", "--no-shapes", LARGE],
        their_dump,
        1.2,
        0.5,
    )
    yield Row("`verify train_100k.pb`, to its dump", [*IRDUMP, "verify", LARGE], their_dump, 2.5)
    their_load = [*TFREF, "python", "-c", "import tensorflow as tf; tf.saved_model.load('resnet50')"]
    verify = [*IRDUMP, "verify", "resnet50"]
    yield Row("`verify` the ResNet-50 SavedModel, to `tf.saved_model.load`", verify, their_load, 0.1, 0.2)
    their_freeze = [*TFREF, "python", str(HERE / "freeze_in_tensorflow.py"), "resnet50"]
    freeze = [*IRDUMP, "freeze", "resnet50", "-o", "-"]
    yield Row("`freeze` the ResNet-50 SavedModel, to TensorFlow's converter", freeze, their_freeze, 0.1, 0.3)
    yield Row("`verify` a model with 3 GB of weights", [*IRDUMP, "verify", "heavy"], None, None, 200)

    yield Row("dump a million nodes, to our dump of 100,000", [*IRDUMP, "dump", "train_1m.pb"], our_dump, 12, 12)
    yield Row(
        "`diff` with one node changed, to our dump", [*IRDUMP, "diff", LARGE, "train_100k_edited.pb"], our_dump, 3
    )
    yield Row("`trace --node` on the sample folder", [*IRDUMP, "trace", "dumps", "--node", "loop"], None, 3)
    for name in PASSES:
        yield Row(
            f"the pass `{name}` by itself, to our dump",
            [sys.executable, str(HERE / "time_pass.py"), name, LARGE],
            our_dump,
            2,
            times_itself=True,
        )
    opening = [sys.executable, str(HERE / "page_open.py"), "train_100k.html"]
    yield Row("open the page for `train_100k.pb` in Chromium", opening, None, 3, times_itself=True)


class Run(NamedTuple):
    seconds: float
    megabytes: float


def measure(command, output, times_itself=False):
    with output.open("wb") as file:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != ("diff" in command):
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}")
    return Run(float(output.read_text()) if times_itself else seconds, usage.ru_maxrss / 1024)


def agree(row, ours, theirs):
    if row.compare == "graph":
        ours, theirs = ours.with_suffix(".mlir"), theirs.with_suffix(".mlir")
        for path in ours, theirs:
            measure([*TFREF, str(path.with_suffix(".pb"))], path)
    return not row.compare or filecmp.cmp(ours, theirs, shallow=False)


def ratio(ours, theirs, most):
    return f"{ours / theirs:.2f}" + ("" if most is None else f" ({'≤' if ours / theirs <= most else 'MISSES'} {most})")


def run_row(row, seconds, scratch):
    commands = {scratch / "ours.pb": row.ours} | ({scratch / "theirs.pb": row.peer} if row.peer else {})
    turns, deadline = [], time.monotonic() + (seconds if row.peer and row.peer[0] in TFREF else 0)
    while len(turns) < FEWEST_TURNS or time.monotonic() < deadline:
        turns.append(
            [measure(command, output, row.times_itself and command is row.ours) for output, command in commands.items()]
        )
    ours, *peer = (Run(*map(statistics.median, zip(*results, strict=True))) for results in zip(*turns, strict=True))
    cells = [row.work, f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB"]
    if not peer:
        seconds, megabytes = ratio(ours.seconds, 1, row.most_time), ratio(ours.megabytes, 1, row.most_memory)
        return [*cells, "", f"{seconds} s" if row.most_time else "", f"{megabytes} MB" if row.most_memory else ""]
    cells += [f"{peer[0].seconds:.2f} s, {peer[0].megabytes:.0f} MB" + ("" if agree(row, *commands) else " DIFFERS")]
    return [
        *cells,
        ratio(ours.seconds, peer[0].seconds, row.most_time),
        ratio(ours.megabytes, peer[0].megabytes, row.most_memory),
    ]


def prepare(inputs):
    """Make what is missing, in other processes, since a child inherits its parent's peak memory."""
    if not (inputs / "heavy").exists():
        subprocess.run([*TFREF, "python", HERE / "make_inputs.py", inputs], check=True)
    os.chdir(inputs)
    if not (inputs / "train_1m.pb").exists():
        subprocess.run([sys.executable, HERE / "derive_inputs.py"], check=True)
    for stem in "train_100k", "resnet50_frozen":
        measure([*TFREF, f"{stem}.pb"], inputs / f"{stem}.mlir")
    measure([*IRDUMP, "view", LARGE, "-o", "-"], inputs / "train_100k.html")
    with tarfile.open(ROOT / "tests/data/dump_folder/dumps.tar.gz") as archive:
        archive.extractall(filter="data")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=25, help="how long to keep taking turns with tfref on a row")
    parser.add_argument("--match", default="", metavar="TEXT", help="only the rows that hold TEXT")
    parser.add_argument("--inputs", type=pathlib.Path, default=ROOT / "build/benchmark", metavar="DIR")
    arguments = parser.parse_args()
    prepare(arguments.inputs.resolve())
    print("| work | irdump | compared with | time ratio | memory ratio |\n|---|---|---|---|---|")
    has_failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows():
            if arguments.match in row.work:
                line = f"| {' | '.join(run_row(row, arguments.seconds, pathlib.Path(scratch)))} |"
                has_failed |= "MISSES" in line or "DIFFERS" in line
                print(line, flush=True)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
