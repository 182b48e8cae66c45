"""Edit SavedModels, and have TensorFlow judge the results: `tox -e compare-edited -- [--trials N] FOLDER...`.

Each SavedModel below the folders gets seeded renames, pins, shapes and passes, through `opt --saved-model`. The result
must load in a session, in `tf.saved_model.load` and in the C++ loader wherever the original does, and compute the same.
Refusals are listed. Anything else is a failure, and gives the exit status 1.
"""

import argparse
import collections
import functools
import logging
import os
import pathlib
import random
import sys
import tempfile

import irdump
from irdump.passes import PASSES
from irdump.tfg.dialect import INPUT_OPS, VARIABLE_OPS
from tests import edited_models
from tests.edited_models import Edit
from tests.tools.isolation import isolated


def seeded_edit(folder, seed):
    choose = random.Random(f"{folder.name} {seed}")
    module, signatures = irdump.load(folder), edited_models.signatures_of(folder)

    def some(names, most):
        return choose.sample(sorted(names), min(len(names), choose.randint(0, most)))

    ends = [pair for one in signatures.values() for side in (one.inputs, one.outputs) for pair in side.items()]
    nodes = {op.name: op for op in module.graph}
    named = {one.name.partition(":")[0] for one in module.model.references()} & nodes.keys()
    variables = {name for name, op in nodes.items() if op.op_type in VARIABLE_OPS}
    olds = [
        *some({key for key, _ in ends}, 2),
        *some(signatures, 1),
        *some(named, 3),
        *some(variables, 2),
        *some(nodes, 2),
    ]
    # The first letter changes the order of the keys, by which Python passes them.
    renames = {old: f"{choose.choice('Aamz')}_new{number}" for number, old in enumerate(olds)}

    # To fix an inner tensor would change the signatures that compute it.
    inputs = [
        (key, nodes.get(info.name.partition(":")[0])) for one in signatures.values() for key, info in one.inputs.items()
    ]
    examples = edited_models.examples(folder).values()
    kinds = {(key, one.shape, one.dtype) for feeds in examples for key, one in feeds.items()}
    keys = {key for key, count in collections.Counter(key for key, *_ in kinds).items() if count == 1}
    keys -= {key for key, op in inputs if op is None or op.op_type not in INPUT_OPS}
    passes = choose.sample(sorted(PASSES.keys() - {"prune", "freeze"}), choose.randint(1, 5))
    asked = [renames.get(name, name) for name in some(signatures, 2)]
    options = choose.choice([["-p", "none"], [], [], ["-p", ",".join(["prune"] * bool(asked) + passes)]])
    options += [word for name in asked for word in ("--signature", name)]
    pins = some(keys - renames.keys(), 1)
    return Edit(tuple(options), tuple(renames.items()), tuple(pins), tuple(some(keys, 2)))


def judge(folder, seeds):
    """Verdicts, each with its options and causes: one for each loader that runs the original, and one for each seed."""
    logging.disable(logging.WARNING)
    try:
        irdump.load(folder).model.references()
    except (irdump.IrdumpError, AttributeError):
        return [("no model", "", "")]
    verdicts = [(f"run in {loader}", "", "") for loader in edited_models.loaders_that_run(folder)]
    for seed in seeds:
        edit = seeded_edit(folder, seed)
        options = f"seed {seed}: " + " ".join(word[:60] for word in edited_models.arguments(folder, edit))
        with tempfile.TemporaryDirectory() as scratch:
            result = edited_models.apply(folder, edit, target := pathlib.Path(scratch, "out"))
            if not result.exit_code:
                faults = list(edited_models.faults(folder, edit, target))
                verdicts.append(("FAILED" if faults else "same", options, "; ".join(faults)))
            else:
                is_folded_away = edit.pins and "no node or key" in result.stderr
                is_refusal = ("error[refused]" in result.stderr or is_folded_away) and not target.exists()
                verdicts.append(("refused" if is_refusal else "FAILED", options, " ".join(result.stderr.split())[:300]))
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=pathlib.Path)
    parser.add_argument("--trials", type=int, default=2, help="for each model")
    parser.add_argument("--seed", type=int, default=0, help="of the first trial")
    given = parser.parse_args()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    models = sorted(file.parent for folder in given.folders for file in folder.rglob("saved_model.pb"))
    counts, unanswered = collections.Counter(), set(models)
    work = functools.partial(judge, seeds=range(given.seed, given.seed + given.trials))
    for folder, verdicts in isolated(work, models):
        unanswered.remove(folder)
        for verdict, options, causes in verdicts:
            counts[verdict] += 1
            if causes:
                print(verdict, folder, options, causes, sep="\t", flush=True)
    counts["FAILED"] += len(unanswered)
    print(f"{len(models)} models: {', '.join(f'{number} {verdict}' for verdict, number in sorted(counts.items()))}")
    return int(bool(counts["FAILED"]) or not counts["same"])


if __name__ == "__main__":
    sys.exit(main())
