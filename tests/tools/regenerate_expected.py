"""Rewrite tests/data/expected with TensorFlow's own dumper: `tox -e regenerate-expected`.

Every input gets its default form. A telling handful gets a second file, with a section for each set of other flags.
"""

import shutil
import subprocess

from tests.reference.cases import EXPECTED, FLAG_CASES, INPUTS, TFREF, expected_path, flags_path
from tests.support import DATA


def tensorflow_prints(path, flags=()):
    return subprocess.run([TFREF, *flags, path], cwd=DATA, stdout=subprocess.PIPE, check=True).stdout


def main():
    shutil.rmtree(EXPECTED, ignore_errors=True)
    (EXPECTED / "flags").mkdir(parents=True)
    for path in INPUTS:
        expected_path(path).parent.mkdir(exist_ok=True)
        expected_path(path).write_bytes(tensorflow_prints(path))
    for path, flag_sets in FLAG_CASES.items():
        sections = [
            f"// ----- {flags}\n".encode() + tensorflow_prints(path, flags.split()) + b"\n" for flags in flag_sets
        ]
        flags_path(path).write_bytes(b"".join(sections))


if __name__ == "__main__":
    main()
