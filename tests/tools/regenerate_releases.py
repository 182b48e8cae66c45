"""Rewrite irdump/tfg/data/releases from the real wheels: `tox -e regenerate-releases -- [PROBES]`.

Each release's GPU wheel is installed in a scratch folder, probed and removed. PROBES is a folder that keeps the answers
from one run to the next. irdump/tfg/releases.py describes the files.
"""

import collections
import itertools
import json
import os
import pathlib
import subprocess
import sys
import tempfile

from tensorflow.core.framework import kernel_def_pb2, op_def_pb2

from tests.tools.regenerate_data import DATA, without_descriptions

ROOT = pathlib.Path(__file__).resolve().parents[2]
RELEASES = ROOT / "irdump/tfg/data/releases"
WHEELS = """1.15.5 2.0.4 2.1.4 2.2.3 2.3.4 2.4.4 2.5.3 2.6.5 2.7.4 2.8.4 2.9.3 2.10.1 2.11.0 2.12.1 2.13.1 2.14.1 2.15.1
    2.16.2 2.17.1 2.18.1 2.19.1 2.20.0 2.21.0 2.22.0""".split()  # noqa: SIM905
DEVICE_TYPES = "CPU", "GPU", "DEFAULT", "XLA_CPU_JIT", "XLA_GPU_JIT"


def probed(wheel, probes):
    folder = probes / wheel.rpartition(".")[0]
    if not (folder / "facts.json").exists():
        with tempfile.TemporaryDirectory() as scratch:
            package = "tensorflow-gpu" if wheel.startswith(("1.", "2.0.")) else "tensorflow"
            command = [ROOT / "tests/reference/tfat", wheel, ROOT / "tests/tools/probe_release.py", folder]
            subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": scratch, "TFAT_PACKAGE": package}, check=True)
    return folder


def ops_in(path):
    return {op.name: op for op in without_descriptions(op_def_pb2.OpList.FromString(path.read_bytes()).op).op}


def allowed_values(constraint):
    listed = constraint.allowed_values.list
    return frozenset(
        [*(("type", number) for number in listed.type), *listed.i, *listed.b, *map(bytes.decode, listed.s)]
    )


def merged(rows):
    """Joins the rows that differ in one attribute alone, until no two do."""
    rows, count = set(rows), None
    while count != len(rows):
        count = len(rows)
        for position in range(len(next(iter(rows)))):
            joined = collections.defaultdict(frozenset)
            for row in rows:
                joined[row[:position], row[position + 1 :]] |= row[position]
            rows = {(*before, values, *after) for (before, after), values in joined.items()}
    return rows


def encoded(values):
    if all(isinstance(value, tuple) for value in values):
        return sum(1 << number for _, number in values)
    return sorted(values)


def kernels_in(path, ops):
    alike = collections.defaultdict(list)
    for kernel in kernel_def_pb2.KernelList.FromString(path.read_bytes()).kernel:
        if kernel.device_type in DEVICE_TYPES and kernel.op in ops:
            constraints = {}
            for constraint in kernel.constraint:
                values = allowed_values(constraint)
                constraints[constraint.name] = constraints.get(constraint.name, values) & values
            names = tuple(sorted(constraints))
            key = f"{kernel.op} {kernel.device_type}", kernel.label, kernel.priority, names
            alike[key].append(tuple(map(constraints.get, names)))
    kernels = collections.defaultdict(list)
    for (key, label, priority, names), rows in alike.items():
        for row in merged(rows):
            extra = [label, priority] if label or priority else []
            kernels[key].append([dict(zip(names, map(encoded, row), strict=True)), *extra])
    return {key: sorted(rows, key=json.dumps) for key, rows in kernels.items()}


def write_json(name, facts, kernels):
    """A line a kernel table, so that a change can be read."""
    lines = [f"{json.dumps(key)}:{json.dumps(kernels[key], separators=(',', ':'))}" for key in sorted(kernels)]
    (RELEASES / f"{name}.json").write_text(json.dumps(facts)[:-1] + ', "kernels": {\n' + ",\n".join(lines) + "\n}}\n")


def main(probes):
    RELEASES.mkdir(parents=True, exist_ok=True)
    test_ops = ops_in(DATA / "python_ops.binpb")
    newer_ops, newer_kernels, newest_fields = ops_in(DATA / "ops.binpb"), {}, None
    for wheel in reversed(WHEELS):
        folder = probed(wheel, probes)
        facts = json.loads((folder / "facts.json").read_text())
        fields = set(facts.pop("fields"))
        ops = {name: op for name, op in ops_in(folder / "ops.pb").items() if name not in test_ops}
        if newest_fields is None:
            newest_fields, ops = fields, newer_ops
        kernels = kernels_in(folder / "kernels.pb", ops | test_ops)
        facts |= {"lacks_fields": sorted(newest_fields - fields), "lacks_ops": sorted(newer_ops.keys() - ops.keys())}
        keys = itertools.chain(kernels, newer_kernels)
        write_json(folder.name, facts, {k: kernels.get(k, []) for k in keys if kernels.get(k) != newer_kernels.get(k)})
        changed = op_def_pb2.OpList(op=[op for name, op in ops.items() if op != newer_ops.get(name)])
        (RELEASES / f"{folder.name}.binpb").write_bytes(changed.SerializeToString(deterministic=True))
        print(f"{wheel}: {len(ops):,} ops, of which {len(changed.op):,} differ from the next release's")
        newer_ops, newer_kernels = ops, kernels


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(pathlib.Path(sys.argv[1] if sys.argv[1:] else temporary))
