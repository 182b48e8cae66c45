"""Write tests/data/shapes/cases.txt: what TensorFlow infers for one-node graphs, and what they give when run.

The graphs are the lines of seeds.txt, a guess for each other op with a written rule, and variations on them: inputs
that are less well known, and inputs of a wrong size or rank. Needs TensorFlow. Name ops as arguments to record
just those again.
"""

import ast
import json
import pathlib
import random
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2]))

import numpy as np
import tensorflow as tf

import irdump
from irdump.analysis.shapes.rules.table import WRITTEN_RULES
from irdump.tfg.registry import builtin_signature
from tests.analysis.shapes.cases import Case, parse_shape, shape_word
from tests.support import DATA
from tests.tools.isolation import isolated

GUESSED_SHAPES = "2x3", "2x3x3", "2x4x4x3", "3", "s"


def graph_of(case):
    graph_def = tf.compat.v1.GraphDef.FromString(irdump.export_graph(case.module()).SerializeToString())
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(graph_def, name="")
        except (ValueError, tf.errors.OpError):
            return None
    return graph


def imported(case):
    """The shapes of the results, or None if TensorFlow refuses the node."""
    graph = graph_of(case)
    if not graph:
        return None
    outputs = graph.get_operation_by_name("it").outputs
    return [None if out.shape.rank is None else tuple(out.shape.as_list()) for out in outputs]


def ran(case):
    """The results on zeros, `fails`, or `-` where running tells nothing."""
    graph = graph_of(case)
    if not graph or not case.is_concrete:
        return "-"
    node = graph.get_operation_by_name("it")
    tensors = [*node.inputs, *node.outputs]
    if any(tensor.dtype._is_ref_dtype or not tensor.dtype.is_numpy_compatible for tensor in tensors):
        return "-"
    if node.type.startswith(("Collective", "Nccl")) or node.type in ("AvgPoolGrad", "ParseExample"):
        # The first wait for their peers, and the others crash on some wrong shapes.
        return "-"
    feeds = {
        tensor: np.full(tensor.shape, b"" if tensor.dtype == tf.string else 0, tensor.dtype.as_numpy_dtype)
        for tensor in node.inputs
        if tensor.op.type == "Placeholder"
    }
    config = tf.compat.v1.ConfigProto(operation_timeout_in_ms=2000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    try:
        with tf.compat.v1.Session(graph=graph, config=config) as session:
            results = [np.asarray(result) for result in session.run(list(node.outputs), feeds)]
    except tf.errors.OpError as error:
        return "fails" if isinstance(error, tf.errors.InvalidArgumentError) and "OpKernel" not in error.message else "-"
    is_fixed = not node.op_def.is_stateful and (not feeds or node.type in ("Shape", "ShapeN", "Rank", "Size"))
    return " ".join(
        f"={json.dumps(result.tolist(), separators=(',', ':'))}"
        if is_fixed and result.dtype.kind in "ibf" and 0 < result.size <= 16
        else shape_word(result.shape)
        for result in results
    )


def guess(op_type):
    """Inputs that TensorFlow takes: some alike, and scalars for the rest."""
    signature = builtin_signature(op_type)
    names = [arg.name for arg in signature.inputs]
    if "Apply" in op_type:
        scalars = ("lr", "rho", "eps", "beta", "l1", "l2", "alpha", "momentum", "global", "sign", "logbase")
        words = {name: "s" for name in names if name.startswith(scalars)} | {"indices": "2"}
        return Case(op_type, tuple(words.get(name, "2x3") for name in names), ())
    fixed = {"shape": "=[2,3]", "seed": "2", "key": "1", "counter": "2"}
    for shape in GUESSED_SHAPES:
        for alike in range(len(names), -1, -1) if len(names) < 3 else (1, 2, 3, len(names)):
            words = [fixed.get(name, shape if place < alike else "s") for place, name in enumerate(names)]
            if imported(case := Case(op_type, tuple(words), ())) is not None:
                return case
    return None


def variations(seed):
    """Vaguer cases, which stand for the seed among others, and wrong ones."""
    vaguer, wrong = [], []
    for place, word in enumerate(seed.inputs):
        if word[0] == "=":
            value = ast.literal_eval(word[1:])
            hidden = [shape_word(np.shape(value)), "*"]
            if np.ndim(value) == 1 and value:
                hidden.append(f"={[None, *value[1:]]}".replace(" ", ""))
            altered = []
        elif (shape := parse_shape(word)) is not None:
            hidden = ["*", *(shape_word((*shape[:axis], None, *shape[axis + 1 :])) for axis in range(len(shape)))]
            altered = [shape_word((2, *shape)), shape_word(shape[1:])]
            altered += [shape_word((*shape[:n], size + 1, *shape[n + 1 :])) for n, size in enumerate(shape) if size]
        else:
            continue
        for found, words in (vaguer, hidden), (wrong, altered):
            found += [
                seed._replace(inputs=(*seed.inputs[:place], new, *seed.inputs[place + 1 :]))
                for new in words
                if new != word
            ]
    return vaguer, wrong


def record(seed):
    is_guess = isinstance(seed, str)
    if not (seed := guess(seed) if is_guess else seed):
        return []
    pick = random.Random(str(seed))
    vaguer, wrong = (
        pick.sample(cases, min(len(cases), count))
        for cases, count in zip(variations(seed), (2, 1) if is_guess else (7, 4), strict=True)
    )
    outcome = ran(seed)
    lines = []
    for case in seed, *vaguer, *wrong:
        shapes = imported(case)
        if case in wrong:
            run = ran(case)
        elif case is not seed and outcome == "fails":
            run = "-"
        else:
            run = outcome
        lines.append(f"{case} | {'refused' if shapes is None else ' '.join(map(shape_word, shapes))} | {run}")
    return lines


def main(only):
    lines = (DATA / "shapes/seeds.txt").read_text().splitlines()
    seeds = [
        Case.parse(f"{op_type} {line.partition(' ')[2]}")
        for line in lines
        if line and not line.startswith("#")
        for op_type in line.split()[0].split(",")
    ]
    # Lists, queues and tables need several nodes, and are in the programs of record_shape_programs.py.
    others = sorted(set(WRITTEN_RULES) - {seed.op_type for seed in seeds} - {"Const", "HostConst"})
    others = [
        name
        for name in others
        if builtin_signature(name) and not name.startswith(("TensorList", "TensorArray", "Queue"))
    ]
    path = DATA / "shapes/cases.txt"
    recorded = [line for line in path.read_text().splitlines() if line.split()[0] not in only] if only else []
    wanted = [seed for seed in (*seeds, *others) if not only or str(seed).split()[0] in only]
    for seed, answers in isolated(record, wanted, seconds=30):
        recorded += answers
        if not answers:
            print(f"{seed} needs a line in seeds.txt", file=sys.stderr)
    recorded.sort(key=lambda line: line.split()[0])
    path.write_text("".join(f"{line}\n" for line in dict.fromkeys(recorded)))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
