"""Time irdump against TensorFlow, and against itself on smaller inputs: `tox -e benchmark -- [OPTION...]`.

Prints Markdown tables. A missed target, a wrong output or a failed command ends with status 1.
"""

import argparse
import pathlib
import subprocess
import sys

from tests.benchmark import table
from tests.benchmark.inputs import make_missing
from tests.benchmark.measuring import measure
from tests.benchmark.programs import ROOT
from tests.benchmark.rows import TABLES


def run_row(row, folder, *, turns, seconds):
    """The row's line, and whether all is well."""
    try:
        make_missing([*row.ours, *(row.peer or ())], folder)
        return table.line(row, measure(row, folder, turns=turns, seconds=seconds))
    except subprocess.CalledProcessError as error:
        print(error, error.stderr.decode(errors="replace"), sep="\n", file=sys.stderr)
        return f"| {row.work}: **a command failed** | | | |", False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3, metavar="N", help="the fewest turns on a row")
    parser.add_argument("--seconds", type=float, default=10, metavar="N", help="the least time on a row")
    parser.add_argument("--match", default="", metavar="TEXT", help="only the rows that hold TEXT")
    parser.add_argument("--inputs", type=pathlib.Path, default=ROOT / "build/benchmark", metavar="DIR")
    arguments = parser.parse_args()
    chosen = {title: [row for row in rows if arguments.match in row.work] for title, rows in TABLES.items()}
    if not any(chosen.values()):
        parser.error(f"no row holds {arguments.match!r}")
    folder = arguments.inputs.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    has_failed = False
    for title, rows in chosen.items():
        if rows:
            print(table.heading(title))
        for row in rows:
            line, is_well = run_row(row, folder, turns=arguments.turns, seconds=arguments.seconds)
            print(line, flush=True)
            has_failed |= not is_well
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
