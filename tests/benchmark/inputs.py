"""How each input is made. Other processes make them, since a child inherits its parent's peak memory."""

import pathlib
import subprocess
import sys
import tempfile

from tests.benchmark.programs import HERE, IRDUMP, ROOT, TFREF

OUT = "OUT"
"""In a recipe, the path to write. A recipe without it writes to stdout."""
PAGE = "train_100k.html"


def _maker(function, *arguments):
    return [TFREF, "python", str(HERE / "makers"), function, *arguments, OUT]


def _after_passes(source, passes):
    return [IRDUMP, "opt", source, "-p", passes, "--signature", "serving_default", "-o", OUT]


RECIPES = {
    "resnet50": _maker("models:resnet"),
    "resnet50_frozen.pb": _maker("models:frozen_resnet"),
    "heavy": _maker("models:heavy_model"),
    "train_10k.pb": _maker("models:training_graph", "12"),
    "train_100k.pb": _maker("models:training_graph", "122"),
    "train_10k.pbtxt": _maker("derived:text_proto", "train_10k.pb"),
    "train_100k_edited.pb": _maker("derived:with_one_node_changed", "train_100k.pb"),
    "train_1m.pb": _maker("derived:ten_copies", "train_100k.pb"),
    "weights_and_comment.pbtxt": _maker("awkward:weights_and_comment"),
    "binary_string.pb": _maker("awkward:binary_string"),
    "many_functions.pb": _maker("awkward:many_functions"),
    "indented_with_tabs.mlir": _maker("awkward:indented_with_tabs", "train_10k.mlir"),
    "v1_5k": _maker("layered:v1_model", "55"),
    "v1_50k": _maker("layered:v1_model", "550"),
    "v2_5k": _maker("layered:v2_model", "16"),
    "v2_50k": _maker("layered:v2_model", "160"),
    "sample": [sys.executable, "-m", "tarfile", "--extract", str(ROOT / "tests/data/dump_folder/dumps.tar.gz"), OUT],
    PAGE: [IRDUMP, "view", "train_100k.pb", "-o", OUT],
}
for stem in "train_10k", "train_100k", "resnet50_frozen", "binary_string", "many_functions":
    RECIPES[f"{stem}.mlir"] = [TFREF, f"{stem}.pb"]
for size in "5k", "50k":
    RECIPES[f"v1_{size}_no_refs.pb"] = _after_passes(f"v1_{size}", "eliminate-ref-variables")
    RECIPES[f"v2_{size}_inlined.pb"] = _after_passes(f"v2_{size}", "inline")


def make_missing(command, folder):
    """Make the inputs that the command names, and those that they are made from."""
    for name in (argument.partition("/")[0] for argument in command):
        # The page is itself measured, so an earlier run's will not do.
        if name in RECIPES and (name == PAGE or not (folder / name).exists()):
            make_missing(RECIPES[name], folder)
            _make(name, folder)


def _make(name, folder):
    """An input gets its name only once it is complete."""
    print(f"making {name}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        out = pathlib.Path(scratch, name)
        command = [out if argument == OUT else argument for argument in RECIPES[name]]
        printed = pathlib.Path(scratch, "stdout")
        with printed.open("wb") as stdout:
            subprocess.run(command, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, check=True)
        (out if out in command else printed).replace(folder / name)
