"""Compare `verify` with TensorFlow's loader on seeded one-edit mutants: `compare_graph_mutants.py COUNT [PATH...]`.

The graphs are those under the paths that TensorFlow loads and in which `verify` finds no error, or with `--one-node` a
small graph of each op. A mutant depends on its seed and on the graphs' contents, and not on where they are. Exits with
1 if `verify` refuses too few of the mutants that the loader refuses, or raises a false alarm on one that loads.

A mutant that loads may still fail when it runs, so not every error is false. One about a demand of the loader
is, and so is any diagnostic that the irdump of `--earlier` does not give.
"""

import argparse
import collections
import hashlib
import json
import logging
import pathlib
import random
import subprocess
import sys
from typing import NamedTuple

import tensorflow as tf

import irdump
from irdump.errors import IrdumpError
from irdump.ir import Module
from irdump.tfg.registry import Registry, builtin_signature
from irdump.verifier.shapes import LOADER_REFUSES
from tests.analysis.shapes.cases import Case
from tests.support import DATA
from tests.tools.compare_shapes import graph_files
from tests.tools.graph_edits import mutate
from tests.tools.isolation import isolated

NOT_ABOUT_LOADING = {"no-kernel", "no-xla-kernel", "xla-module", "pinned-device", "channels-first", "python-callback"}
"""The loader looks for no kernel, so these codes count neither as a find nor as an alarm."""
EARLIER = """
import json, sys, irdump
for line in sys.stdin:
    try:
        found = [[one.severity, one.code] for one in irdump.verify(irdump.import_graph(bytes.fromhex(line)))]
    except Exception:
        found = [["error", "import"]]
    print(json.dumps(found), flush=True)
"""
"""A program that gives the diagnostics of each graph that it is sent."""


class Mutant(NamedTuple):
    kind: str
    description: str
    data: bytes
    refusal: str
    """TensorFlow's reason, or nothing if it loads the graph."""


def refusal(graph_def):
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(graph_def, name="")
    except Exception as error:
        return " ".join(str(error).split()) or type(error).__name__
    return ""


def diagnostics(data):
    """Each as its severity, its code and whether it is about a demand of the loader."""
    try:
        found = irdump.verify(irdump.import_graph(data))
    except IrdumpError:
        return [("error", "import", False)]
    return [
        (one.severity, one.code, one.code == "shape-mismatch" and LOADER_REFUSES in one.notes)
        for one in found
        if one.code not in NOT_ABOUT_LOADING
    ]


def has_error(found):
    return any(severity == "error" for severity, *_ in found)


def loading_graph(source):
    """The GraphDef of a file or of a case, if TensorFlow loads it."""
    try:
        module = source.module() if isinstance(source, Case) else irdump.load(source)
        graph_def = tf.compat.v1.GraphDef.FromString(irdump.export_graph(module).SerializeToString())
    except (IrdumpError, ValueError, TypeError):
        return None
    return graph_def.SerializeToString(deterministic=True) if graph_def.node and not refusal(graph_def) else None


def one_node_cases():
    """The recorded cases whose inputs are known, and for every other op a node with a constant for each integer."""
    lines = [line.split(" | ") for line in (DATA / "shapes/cases.txt").read_text().splitlines()]
    cases = [Case.parse(line) for line, inferred, ran in lines if inferred != "refused" and ran != "fails"]
    cases = [case for case in cases if case.is_concrete]
    for name in sorted(set(Registry.of(Module()).names()) - {case.op_type for case in cases}):
        if hasattr(tf.raw_ops, name) and (inputs := builtin_signature(name).inputs):
            cases += [Case(name, (word,) * len(inputs), ()) for word in ("*", "s", "2")]
    return cases


def loading_graphs(sources):
    """Each with its name, once, in an order that follows from their contents."""
    named = {data: str(source) for source, data in isolated(loading_graph, sources) if data}
    return sorted(named.items(), key=lambda item: hashlib.sha256(item[0]).digest())


def mutant_of(seed, graphs):
    pick = random.Random(seed)
    # A large graph has more to edit, but should not crowd out the small ones.
    ((data, name),) = pick.choices(graphs, [min(len(data), 100_000) ** 0.5 for data, _ in graphs])
    graph_def = tf.compat.v1.GraphDef.FromString(data)
    kind, what = mutate(graph_def, pick)
    return Mutant(kind, f"{name}: {what}", graph_def.SerializeToString(deterministic=True), refusal(graph_def))


def outcome(is_refused, ours, earlier):
    if is_refused:
        return "found" if has_error(ours) else "missed"
    is_new = earlier is not None and any(
        [severity, code] not in earlier and ["error", code] not in earlier for severity, code, _ in ours
    )
    if is_new or any(for_loader for *_, for_loader in ours):
        return "false alarm"
    return "fails later" if has_error(ours) else "passed"


def asker(python):
    """A function that gives the diagnostics of another Python's irdump."""
    child = subprocess.Popen([python, "-I", "-c", EARLIER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(data):
        print(data.hex(), file=child.stdin, flush=True)
        return json.loads(child.stdout.readline())

    return ask


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", type=int)
    parser.add_argument("paths", nargs="*", type=pathlib.Path, default=[DATA / "models", DATA / "shapes/programs"])
    parser.add_argument("--one-node", action="store_true", help="mutate a small graph of each op instead")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--at-least", type=float, default=0.98, help="the share of refused mutants to be found")
    parser.add_argument("--earlier", metavar="PYTHON", help="a Python with an earlier irdump, to judge that too")
    options = parser.parse_args()
    logging.disable(logging.CRITICAL)
    ask = asker(options.earlier) if options.earlier else lambda _: None
    graphs, false_alarms = [], 0
    for data, name in loading_graphs(one_node_cases() if options.one_node else graph_files(parser, options.paths)):
        result = outcome("", diagnostics(data), ask(data))
        if result == "passed":
            graphs.append((data, name))
        elif result == "false alarm":
            false_alarms += 1
            print(f"false alarm: {name}, with no edit")
    tally, by_kind, found_earlier = collections.Counter(), collections.defaultdict(collections.Counter), 0
    seeds = range(options.first_seed, options.first_seed + options.count)
    for seed, mutant in isolated(lambda seed: mutant_of(seed, graphs), seeds, seconds=60):
        ours, earlier = diagnostics(mutant.data), ask(mutant.data)
        result = outcome(mutant.refusal, ours, earlier)
        tally[result] += 1
        by_kind[mutant.kind][result] += 1
        found_earlier += bool(mutant.refusal and earlier and has_error(earlier))
        if result in ("missed", "false alarm"):
            print(f"{result}: seed {seed}, {mutant.kind}, {mutant.description}", flush=True)
            print(" ", mutant.refusal[:300] or ours)
    for kind, counts in sorted(by_kind.items()):
        print(f"{kind}: {counts['found']} of {counts['found'] + counts['missed']}")
    refused = tally["found"] + tally["missed"]
    print(f"{tally.total():,} mutants of {len(graphs):,} graphs; TensorFlow crashed on {len(seeds) - tally.total()}")
    print(f"the loader refuses {refused:,}, and verify {tally['found']:,} of those ({tally['found'] / refused:.1%})")
    if options.earlier:
        print(f"the earlier verify refuses {found_earlier:,} of those ({found_earlier / refused:.1%})")
    loaded, later = tally.total() - refused, tally["fails later"]
    print(f"{loaded:,} load: {tally['false alarm']} false alarms, and {later:,} with an error that is not the loader's")
    return tally["found"] < options.at_least * refused or tally["false alarm"] + false_alarms > 0


if __name__ == "__main__":
    sys.exit(main())
