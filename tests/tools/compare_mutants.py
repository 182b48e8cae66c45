"""Compare `verify` with TensorFlow on seeded mutants of whole models: `compare_mutants.py COUNT [FOLDER...]`.

TensorFlow fails on a mutant if Serving's loader, a Python session's or `tf.saved_model.load` cannot load it, or cannot
run one of its signatures. Where `verify` says that one of them does not fail, that must be true too.
The models are those of tests/data/whole_models, and each SavedModel below a FOLDER that TensorFlow runs.
"""

import argparse
import logging
import pathlib
import random
import sys
import tempfile
from collections import Counter

import irdump
from irdump.verifier.model.loaders import ONLY_PYTHON_FAILS, ONLY_SERVING_FAILS
from tests.model.mutations import mutate
from tests.whole_models import FOLDER, called, in_session, served


def failures(folder):
    """The reason of each loader that fails."""
    found = {}
    for loader in served, in_session, called:
        try:
            loader(folder)
        except Exception as error:
            found[loader] = f"{loader.__name__}: {type(error).__name__}: {' '.join(str(error).split())[:200]}"
    return found


def errors(folder):
    return [fault for fault in irdump.verify(irdump.load(folder)) if fault.is_error]


def outcome(theirs, ours):
    if not theirs:
        return "false alarms" if ours else "both pass"
    if not ours:
        return "missed"
    for note, spared in (ONLY_SERVING_FAILS, called), (ONLY_PYTHON_FAILS, served):
        if spared in theirs and all(note in fault.notes for fault in ours):
            return "wrong about a loader"
    return "both fail"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("folders", nargs="*", type=pathlib.Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--at-least", type=float, default=1.0, help="the share that must agree")
    arguments = parser.parse_args()
    logging.disable(logging.CRITICAL)
    saved = []
    for top in *arguments.folders, FOLDER:  # In this order, so that a seed's model does not depend on where they are.
        saved += sorted(path.parent for path in top.rglob("saved_model.pb"))
    models = [folder for folder in saved if not failures(folder)]
    tally = Counter()
    for model in filter(errors, models):
        tally["false alarms"] += 1
        print(f"{model} itself: {errors(model)[0]}")
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
            model, mutant = models[seed % len(models)], pathlib.Path(scratch, str(seed))
            what = mutate(model, mutant, random.Random(seed))
            theirs, ours = failures(mutant), errors(mutant)
            tally[found := outcome(theirs, ours)] += 1
            if not found.startswith("both"):
                print(
                    f"{found}: seed {seed}, {model.name}, {what}", *theirs.values(), *ours[:1], sep="\n  ", flush=True
                )
    agreed = tally["both fail"] + tally["both pass"]
    counts = ", ".join(f"{count} {found}" for found, count in tally.most_common())
    print(f"{agreed} of {arguments.count} mutants of {len(models)} models agree: {counts}")
    return agreed < arguments.at_least * tally.total()


if __name__ == "__main__":
    sys.exit(main())
