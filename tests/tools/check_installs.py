"""Install the last commit as a wheel, as an sdist and from a git URL, and run every command outside the checkout.

Each install is in an empty environment with no TensorFlow, so the commands that need it must say so.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from tests.tools.public_surface import ROOT, commands

NO_TENSORFLOW = "needs TensorFlow, which cannot be imported"
DUMPING = "import irdump; irdump.dump_graph_to_file('one', irdump.load('dense.pbtxt'))"

RUNS = [
    ("irdump --version", 0, "irdump"),
    ("irdump --help", 0, "Find and mend faults:"),
    ("irdump dump scaler -o scaler.mlir", 0, ""),
    ("irdump dump scaler.mlir --shapes --color always", 0, "\033["),
    ("irdump dump dense.pbtxt --format dot", 0, "digraph"),
    ("irdump dump dumps -o texts", 0, "8 graphs converted"),
    ("irdump export scaler.mlir --into scaler -o copy", 0, ""),
    ("irdump verify copy --device cpu", 0, "0 errors"),
    ("irdump verify dense.pbtxt --runtime 1.15 --device gpu", 1, "in TensorFlow 1.15"),
    ("irdump verify frozen_in_training.pbtxt", 1, "error[ref-input]"),
    ("irdump verify frozen_in_training.pbtxt --format sarif", 1, '"ruleId": "ref-input"'),
    ("irdump precommit scaler/variables/variables.index", 0, "scaler/saved_model.pb: 0 errors"),
    ("irdump fix frozen_in_training.pbtxt -o fixed.pb", 0, "1 fixed"),
    ("irdump freeze scaler -o frozen.pb", 0, "serving_default_x"),
    ("irdump opt frozen.pb --devices CPU:0", 0, "device:CPU:0"),
    ("irdump info scaler", 0, "serving_default"),
    ("irdump variables scaler --stats", 0, "offset"),
    ("irdump resources scaler --all", 0, "VarHandleOp"),
    ("irdump audit scaler", 0, "scaler"),
    ("irdump audit scaler --format sarif", 0, '"results": []'),
    ("irdump diff scaler copy", 0, "no differences"),
    ("irdump trace dumps --node scaled", 0, "constant_folding"),
    ("irdump view scaler -o -", 0, "</script>"),
    ("irdump view dumps -o -", 0, "</script>"),
    ("irdump nodes write dense.pbtxt --input-shape x=4,2 -o nodes", 0, "2 records"),
    ("irdump nodes show nodes", 0, "MatMul"),
    ("irdump cache alter xla_cache", 0, "altered"),
    ("irdump cache list xla_cache", 0, "XLA_CPU_JIT"),
    (f'irdump capture -o captured -- python -c "{DUMPING}"', 0, "1 dump written"),
    ("irdump check dense.pbtxt", 2, NO_TENSORFLOW),
    ("irdump opt dense.pbtxt --grappler", 2, NO_TENSORFLOW),
    ("python -m irdump info dense.pbtxt", 0, "MatMul"),
    ("pygmentize -l tfg -f html scaler.mlir", 0, '<span class="nf">'),
]
"""In this order, in a copy of docs/examples: a command, its exit status, and something that it prints."""


def commands_left_out():
    names = [" ".join(["irdump", *path]) for path, command in commands() if not isinstance(command, click.Group)]
    return [name for name in names if not any(line.startswith(f"{name} ") for line, _, _ in RUNS)]


def build(scratch):
    """What pip is given for each kind of install. A clone is built, so that no untracked file can help."""
    clone, built = scratch / "clone", scratch / "dist"
    subprocess.run(["git", "-c", "advice.detachedHead=false", "clone", "-q", ROOT, clone], check=True)
    subprocess.run([sys.executable, "-m", "build", "-qq", "--sdist", "--wheel", "-o", built, clone], check=True)
    return {"wheel": next(built.glob("*.whl")), "sdist": next(built.glob("*.tar.gz")), "git": f"git+{clone.as_uri()}"}


def failures(source, folder):
    programs = folder / "venv/bin"
    venv.create(programs.parent, symlinks=True)
    subprocess.run([sys.executable, "-m", "pip", "--python", programs / "python", "install", "-q", source], check=True)
    work = shutil.copytree(ROOT / "docs/examples", folder / "work")
    for line, status, expected in RUNS:
        environment = {"PATH": str(programs), "HOME": str(folder)}
        done = subprocess.run(shlex.split(line), cwd=work, env=environment, capture_output=True, text=True)
        if done.returncode != status or expected not in done.stdout + done.stderr:
            printed = done.stdout[:1000] + done.stderr
            yield f"$ {line}\n{printed}exit status {done.returncode}; wanted {status} and {expected!r}"


def main():
    if left_out := commands_left_out():
        sys.exit(f"RUNS lacks {', '.join(left_out)}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        sources = build(Path(scratch))
        results = list(pool.map(lambda kind: list(failures(sources[kind], Path(scratch, kind))), sources))
    for kind, failed in zip(sources, results, strict=True):
        print(*failed, f"{kind}: {len(RUNS) - len(failed)} of {len(RUNS)} commands pass", sep="\n")
    sys.exit(any(results))


if __name__ == "__main__":
    main()
