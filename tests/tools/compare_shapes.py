"""Compare inferred shapes with TensorFlow's: `compare_shapes.py [-v] FILE_OR_FOLDER...`. Needs TensorFlow.

Every node's `_output_shapes` is stripped first. TensorFlow then gives two answers for a tensor: what it infers on
importing the stripped graph and each function, and what it had recorded in the attribute. Exits with 1 if an inferred
shape contradicts either, or if under 97% of the tensors whose rank TensorFlow knows get a shape as precise.
"""

import argparse
import collections
import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2]))

import tensorflow as tf
from tensorflow.python.framework.function_def_to_graph import function_def_to_graph

import irdump
from irdump.analysis.shapes import infer_shapes
from irdump.errors import IrdumpError
from tests.tools.isolation import isolated

TARGET = 0.97
SUFFIXES = (".pb", ".pbtxt", ".meta")


def dims_of(shape):
    return None if shape.rank is None else tuple(shape.as_list())


def verdict(ours, theirs):
    if ours is None:
        return "vaguer"
    if len(ours) != len(theirs) or any(None not in pair and pair[0] != pair[1] for pair in zip(ours, theirs)):  # noqa: B905
        return "contradicts"
    return "vaguer" if any(a is None and b is not None for a, b in zip(ours, theirs, strict=True)) else "as precise"


def strip(graph_def):
    """Remove the attribute, and give what it held by function, node and result."""
    recorded = {}
    bodies = [(None, graph_def.node), *((f.signature.name, f.node_def) for f in graph_def.library.function)]
    for function, nodes in bodies:
        for node in nodes:
            if "_output_shapes" in node.attr:
                for port, shape in enumerate(node.attr["_output_shapes"].list.shape):
                    recorded[function, node.name, port] = dims_of(tf.TensorShape(shape))
                del node.attr["_output_shapes"]
    return recorded


def imported_shapes(graph_def):
    """Raises one of several errors if TensorFlow does not load the graph. Functions that it cannot are left out."""
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
        graphs = {None: graph}
        for function in graph_def.library.function:
            try:
                graphs[function.signature.name] = function_def_to_graph(function)
            except (ValueError, KeyError, TypeError, tf.errors.OpError):
                continue
    return {
        (function, op.name, tensor.value_index): dims_of(tensor.shape)
        for function, body in graphs.items()
        for op in body.get_operations()
        for tensor in op.outputs
    }


def answers(path):
    """The stripped graph and TensorFlow's two answers, or None if the file is no graph that TensorFlow loads."""
    try:
        graph_def = tf.compat.v1.GraphDef.FromString(irdump.export_graph(irdump.load(path)).SerializeToString())
        if any("_output_shapes" in node.attr for node in graph_def.node):
            with tf.Graph().as_default():
                tf.import_graph_def(graph_def, name="")  # It refuses a record that is stale.
        recorded = strip(graph_def)
        return graph_def.SerializeToString(), {"imported": imported_shapes(graph_def), "recorded": recorded}
    except (IrdumpError, ValueError, TypeError, tf.errors.OpError):
        return None


def compare(module, references, path, tally, *, verbose):
    shapes = infer_shapes(module)
    tally["files"]["compared"] += 1
    for body in module.bodies():
        function = getattr(body, "name", None)
        for source, theirs in references.items():
            missed = set()
            for value in (value for op in (*body.arguments, *body) for value in op.results):
                if (wanted := theirs.get((function, value.op.name, value.port))) is None:
                    continue
                outcome = verdict(shapes.shape(value), wanted)
                tally[source][outcome] += 1
                is_first_miss = outcome == "vaguer" and missed.isdisjoint(value.op.sources())
                if outcome == "contradicts" or (verbose and is_first_miss):
                    place = f"{path} {function or ''} {value.op.name}:{value.port} {value.op.op_type}"
                    print(f"{outcome}: {place}: {shapes.shape(value)}, {source} {wanted}")
                if outcome == "vaguer":
                    missed.add(value.op)


def graph_files(parser, files_and_folders):
    paths = []
    for given in files_and_folders:
        if not given.exists():
            parser.error(f"{given} does not exist")
        paths += sorted(path for path in given.rglob("*") if path.suffix in SUFFIXES) if given.is_dir() else [given]
    return paths


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=pathlib.Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="list the nodes at which precision is lost")
    options = parser.parse_args(arguments)
    tally = collections.defaultdict(collections.Counter)
    for path, found in isolated(answers, graph_files(parser, options.paths)):
        if found:
            compare(irdump.import_graph(found[0]), found[1], path, tally, verbose=options.verbose)
    print(f"{tally.pop('files', {'compared': 0})['compared']} files that TensorFlow loads")
    passes = bool(tally)
    for source, counts in tally.items():
        share = counts["as precise"] / counts.total()
        print(f"{source}: {counts.total():,} tensors, {share:.2%} as precise, {counts['contradicts']} contradicted")
        passes = passes and share >= TARGET and not counts["contradicts"]
    return 0 if passes else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
