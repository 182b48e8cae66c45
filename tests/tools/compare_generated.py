"""Compare irdump with TensorFlow's dumper on generated graphs: `tox -e compare-generated -- COUNT [SEED]`."""

import itertools
import pathlib
import random
import subprocess
import sys
import tempfile

import hypothesis

from tests.graphs import graph_defs
from tests.reference import cases
from tests.support import run

FLAGS = [cases.GENERIC, cases.LOCATIONS, cases.PRETTY, cases.LOCAL, cases.USERS, cases.UNIQUE, cases.NAMELOC]
FLAGS += [f"{cases.HEX}=2", f"{cases.HEX}=-1", f"{cases.ELIDE}=3"]


def main(count, seed=0):
    folder, choices, numbers = pathlib.Path(tempfile.mkdtemp()), random.Random(seed), itertools.count()
    differences = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(graph_defs(as_tensorflow=True))
    def compare(data):
        path = folder / f"{next(numbers)}.pb"
        path.write_bytes(data)
        flags = sorted(choices.sample(FLAGS, choices.choice([0, 1, 2, 3])), key=FLAGS.index)
        if (
            run("dump", *flags, path).stdout_bytes
            == subprocess.run([cases.TFREF, *flags, path], capture_output=True).stdout
        ):
            path.unlink()
        else:
            differences.append(path)
            print("differs:", *flags, path, flush=True)

    compare()
    print(f"{next(numbers)} graphs, {len(differences)} differences")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:] or ["1000"])))
