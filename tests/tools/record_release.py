"""Rewrite tests/data/released with the release itself, which is installed from this repository's history.

`inputs` is taken from the release's tree, `written` is what it wrote, and `answers.json` and `program.txt` are what it
gave for the commands and the program in tests/compatibility.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from tests.compatibility.commands import RUNS, WRITES, answer

RELEASE = "5a9b9dc"
ROOT = Path(__file__).resolve().parents[2]
RELEASED = ROOT / "tests/data/released"

CUSTOM_OP = 'op { name: "Rellu" input_arg { name: "x" type_attr: "T" } attr { name: "T" type: "type" } }\n'
MANUAL_EXAMPLE = re.compile(
    r'### `([\w-]+)`\n(?:(?!###).)*?title="model(\.\w+)"\n(.*?)```\n```shellsession\n\$ irdump ([^\n]*)', re.DOTALL
)


def install_release(scratch):
    """The release's tree, and the folder of its programs."""
    tree, archive, programs = scratch / "tree", scratch / "tree.zip", scratch / "venv/bin"
    subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, tree)
    venv.create(programs.parent, with_pip=True)
    subprocess.run([programs / "pip", "install", "-q", "-c", tree / "requirements.lock", tree], check=True)
    return tree, programs


def copy_inputs(tree, inputs):
    shutil.copytree(tree / "docs/examples", inputs)
    named = set(re.findall(r"inputs/(\w+\.\w+)", " ".join(WRITES)))
    for folder in "valid", "text":
        for path in (tree / "tests/data/edge" / folder).iterdir():
            if path.name in named:
                shutil.copy(path, inputs)
    (inputs / "ops.pbtxt").write_text(CUSTOM_OP)


def write_faults(tree, folder):
    """An input for each code in the release's manual. Gives the commands that report them."""
    faults = folder / "inputs/faults"
    faults.mkdir()
    (faults / "unreadable.pb").write_bytes((tree / "docs/examples/scaler/saved_model.pb").read_bytes()[:1000])
    (faults / "unknown-field.pb").write_bytes(b"\n\t\n\1x\22\4NoOp\170\1")
    shutil.copytree(tree / "docs/examples/scaler", faults / "debug-info")
    (faults / "debug-info/debug").mkdir()
    (faults / "debug-info/debug/saved_model_debug_info.pb").write_bytes(b"\377")
    commands = [f"verify inputs/faults/{path.name}" for path in sorted(faults.iterdir())]
    for code, suffix, content, command in MANUAL_EXAMPLE.findall((tree / "docs/diagnostics.md").read_text()):
        if not command.startswith("check"):  # That needs TensorFlow.
            (faults / f"{code}{suffix}").write_text(content)
            commands.append(command.replace(f"model{suffix}", f"inputs/faults/{code}{suffix}"))
    return [f"{command} --format json" if command.startswith("verify") else command for command in commands]


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tree, programs = install_release(scratch)
        folder, written = scratch / "work", scratch / "work/written"

        def run(program, *arguments, check):
            command = [programs / program, *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if check and done.returncode:
                sys.exit(f"{command} failed:\n{done.stderr}")
            return done

        copy_inputs(tree, folder / "inputs")
        commands = [*filter(None, RUNS.splitlines()), *write_faults(tree, folder)]
        shutil.copytree(folder / "inputs/xla_cache", written / "xla_cache")
        for command in WRITES:
            run("irdump", *command.split(), check=True)
        printed = run("python", ROOT / "tests/compatibility/program.py", check=True).stdout
        for made in "hook", "logged":
            shutil.move(folder / made, written)
        for path in written.glob("*/node_defs_*"):  # Their names end in a random number.
            path.rename(path.with_name(re.sub(r"\d+$", "1", path.name)))

        shutil.rmtree(RELEASED, ignore_errors=True)
        for kept in "inputs", "written":
            shutil.copytree(folder / kept, RELEASED / kept)
        (RELEASED / "program.txt").write_text(printed)
        lines = []
        for command in commands:
            done = run("irdump", *command.split(), check=False)
            lines.append(
                f"{json.dumps(command)}: {json.dumps(answer(command, done.returncode, done.stdout, done.stderr))}"
            )
        (RELEASED / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
