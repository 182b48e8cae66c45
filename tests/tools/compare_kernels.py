"""Compare `verify --device` with TensorFlow on one-op graphs, for every op and allowed dtype that can be built.

`cpu` is judged by a session's placer, and `xla` by compiling the op in a function. probe_kernels.py asks TensorFlow.
"""

import argparse
import pathlib
import pickle
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict

import attrs

import irdump
from irdump.tfg.releases import release_name
from irdump.verifier.devices.checks import check_devices
from irdump.verifier.subject import Subject

ROOT = pathlib.Path(__file__).parents[2]
CODES = "no-kernel", "no-xla-kernel"


def verdicts(device, count, wheel):
    python = [ROOT / "tests/reference/tfat", wheel] if wheel else [sys.executable]
    with tempfile.TemporaryDirectory() as scratch:
        path = pathlib.Path(scratch, "verdicts")
        subprocess.run([*python, "-m", "tests.tools.probe_kernels", device, str(count), path], cwd=ROOT, check=True)
        return pickle.loads(path.read_bytes())


def our_reason(data, device, release):
    """Why the graph has no kernel, or "". None for the ops of TensorFlow's own tests, whose kernels are not checked.

    The other rules are left out. They rightly refuse a call that does not fit its function, which a placer ignores.
    """
    module = irdump.import_graph(data)
    module.op_sources = attrs.evolve(module.op_sources, release=release)
    subject = Subject(module)
    faults = check_devices(subject, device, ["start"] if device == "xla" else [], at_fault=())
    if "kernels of custom ops" in subject.skipped:
        return None
    return next((fault.message for fault in faults if fault.is_error and fault.code in CODES), "")


def compare(device, tried, found, release):
    """Prints each op on which the two differ, and the totals. Returns the share that agrees."""
    tally = Counter()
    differences = defaultdict(list)
    for title, data, theirs in found:
        ours = our_reason(data, device, release)
        if ours is None:
            tally["not judged"] += 1
        elif bool(ours) == bool(theirs):
            tally["both refuse" if ours else "both accept"] += 1
        else:
            tally[outcome := "false alarms" if ours else "missed"] += 1
            differences[outcome, title.split()[0]].append((title, ours or theirs))
    for (outcome, _), cases in differences.items():
        print(f"{outcome}: {len(cases)}, such as {cases[0][0]}\n  {cases[0][1]}")
    agreed, judged = tally["both refuse"] + tally["both accept"], len(found) - tally["not judged"]
    ops = len({title.split()[0] for title, _, _ in found})
    print(f"{device}: {agreed} of {judged} agree; {len(found)} of {tried} were built, of {ops} ops: {dict(tally)}")
    return agreed / judged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "xla"])
    parser.add_argument("--count", type=int, default=0, help="a seeded sample of this size, and not all")
    parser.add_argument("--wheel", default="", help="an earlier TensorFlow, such as 2.8.4")
    parser.add_argument("--at-least", type=float, default=0.995, help="the share that must agree")
    arguments = parser.parse_args()
    tried, found = verdicts(arguments.device, arguments.count, arguments.wheel)
    release = release_name(arguments.wheel) if arguments.wheel else ""
    return compare(arguments.device, tried, found, release) < arguments.at_least


if __name__ == "__main__":
    sys.exit(main())
